"""Frames of discernment, and the projection and join of their subsets.

A frame numbers its configurations in mixed radix, the last variable changing fastest. Projection and
join depend only on the shapes of the frames, so the links of a long chain share one set of tables.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from math import prod

from bn.errors import BeliefError, BeliefLimitError, listing, located, unknown
from bn.sets import bitsets
from bn.sets.bitsets import Bitset
from bn.sets.limits import MAX_CONFIGURATIONS, count_text

Variables = Mapping[str, Sequence[str]]
Projection = Callable[[Bitset], Bitset]
Join = Callable[[Bitset, Bitset], Bitset]
Shape = tuple[int, ...]

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Variable:
    name: str
    values: tuple[str, ...]
    positions: Mapping[str, int] = field(compare=False, repr=False)

    def position(self, value: object) -> int:
        if not isinstance(value, str):
            raise BeliefError(f"a value of {self.name} is a string in quotes, not {value!r}")
        if value not in self.positions:
            raise unknown(f"value of {self.name}:", value, self.values)
        return self.positions[value]

    def subset(self, values: str | Iterable[str]) -> Bitset:
        """One value, or a collection of them, as a subset of this variable's frame."""
        several = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
        return bitsets.of([self.position(value) for value in several])


def declare(variables: Variables) -> dict[str, Variable]:
    """Check the user's variables and their values."""
    if not isinstance(variables, Mapping) or not variables:
        raise BeliefError("the variables must map one or more names to their lists of values")
    declared = {}
    for name, values in variables.items():
        _check_name(name)
        with located(f"variable {name}"):
            declared[name] = _variable(name, values)
    return declared


def _variable(name: str, values: Sequence[str]) -> Variable:
    if isinstance(values, str) or not isinstance(values, Sequence) or not values:
        raise BeliefError("it needs a list of one or more values")
    positions: dict[str, int] = {}
    for value in values:
        _check_name(value)
        if value in positions:
            raise BeliefError(f"the value {value!r} is listed twice")
        positions[value] = len(positions)
    return Variable(name, tuple(values), positions)


def _check_name(name: object) -> None:
    if not isinstance(name, str):
        raise BeliefError(f"names and values are strings in quotes, not {name!r}")
    if not name or _UNPRINTABLE.search(name):
        raise BeliefError(f"the name {name!r} is empty or holds a control character")


def look_up(variables: Mapping[str, Variable], name: object) -> Variable:
    if not isinstance(name, str) or name not in variables:
        raise unknown("variable", name, variables)
    return variables[name]


def braces(names: Iterable[str]) -> str:
    return f"{{{listing(names, most=30)}}}"


class Frame:
    """The product of some variables' values, in a fixed order."""

    __slots__ = ("names", "shape", "size", "variables")

    def __init__(self, variables: Iterable[Variable]) -> None:
        self.variables = tuple(variables)
        self.names = tuple(variable.name for variable in self.variables)
        self.shape = tuple(len(variable.values) for variable in self.variables)
        self.size = prod(self.shape)
        if self.size > MAX_CONFIGURATIONS:
            raise BeliefLimitError(
                f"the clique {braces(self.names)} has {count_text(self.size)} configurations, and the "
                f"limit is {MAX_CONFIGURATIONS:,}; use fewer variables, values or parents"
            )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Frame) and self.variables == other.variables

    def __hash__(self) -> int:
        return hash(self.variables)

    @property
    def whole(self) -> Bitset:
        return bitsets.first(self.size)

    @property
    def by_name(self) -> dict[str, Variable]:
        return dict(zip(self.names, self.variables, strict=True))

    def part(self, names: Sequence[str]) -> "Frame":
        """The frame of some of these variables, in the order given."""
        return subframe(self.by_name, names)

    def shared_with(self, other: "Frame") -> "Frame":
        return Frame(variable for variable in self.variables if variable.name in other.names)

    def index(self, configuration: Sequence[object]) -> int:
        if len(configuration) != len(self.variables):
            raise BeliefError(
                f"the tuple {list(configuration)!r} has length {len(configuration)}, not "
                f"{len(self.variables)}: it needs one value for each of ({listing(self.names)})"
            )
        index = 0
        for variable, value in zip(self.variables, configuration, strict=True):
            index = index * len(variable.values) + variable.position(value)
        return index

    def configuration(self, index: int) -> tuple[str, ...]:
        values = []
        for variable in reversed(self.variables):
            index, digit = divmod(index, len(variable.values))
            values.append(variable.values[digit])
        return tuple(reversed(values))

    def configurations(self, bitset: Bitset) -> list[tuple[str, ...]]:
        return [self.configuration(index) for index in bitsets.members(bitset)]

    def offsets(self, part: "Frame") -> list[int]:
        """What each configuration of some of the variables adds to the number of a whole configuration."""
        strides = {name: prod(self.shape[at + 1 :]) for at, name in enumerate(self.names)}
        return _sums(part.shape, [strides[name] for name in part.names])

    def projection(self, onto: "Frame") -> Projection:
        """The function A ↦ A↓onto."""
        return _projection(self.shape, tuple(map(self.names.index, onto.names)))

    def join(self, other: "Frame") -> tuple["Frame", Join]:
        """The frame of both, with these variables first, and the function A, B ↦ A ⊗ B."""
        shared = [name for name in other.names if name in self.names]
        new = [variable for variable in other.variables if variable.name not in shared]
        here, there = tuple(map(self.names.index, shared)), tuple(map(other.names.index, shared))
        union = Frame((*self.variables, *new)) if new else self
        return union, _join(self.shape, here, other.shape, there)


def subframe(variables: Mapping[str, Variable], names: Sequence[str]) -> Frame:
    frame = Frame(look_up(variables, name) for name in names)
    if len(set(names)) < len(names):
        raise BeliefError(f"a variable is listed twice in ({listing(names)})")
    return frame


def _sums(shape: Shape, strides: Sequence[int]) -> list[int]:
    """For each configuration of this shape, the sum of its digits times their strides."""
    sums = [0]
    for size, stride in zip(shape, strides, strict=True):
        sums = [total + digit * stride for total in sums for digit in range(size)]
    return sums


def _renumbering(shape: Shape, kept: Shape) -> Callable[[Bitset], list[int]]:
    """Number each member of a set in the frame of the variables at the positions `kept`."""
    strides = [
        prod(shape[q] for q in kept[kept.index(p) + 1 :]) if p in kept else 0 for p in range(len(shape))
    ]
    # One table for each half of the variables: together about the square root of the frame's size.
    middle = len(shape) // 2
    slow, fast = _sums(shape[:middle], strides[:middle]), _sums(shape[middle:], strides[middle:])
    period = len(fast)
    return lambda bitset: [slow[i // period] + fast[i % period] for i in bitsets.members(bitset)]


@lru_cache(maxsize=512)
def _projection(shape: Shape, kept: Shape) -> Projection:
    if kept == tuple(range(len(shape))):
        return lambda bitset: bitset
    renumber = _renumbering(shape, kept)
    return _remembered(lambda bitset: bitsets.of(renumber(bitset)), prod(shape))


@lru_cache(maxsize=512)
def _join(left: Shape, shared_left: Shape, right: Shape, shared_right: Shape) -> Join:
    new = tuple(p for p in range(len(right)) if p not in shared_right)
    block = prod(right[p] for p in new)
    left_keys, right_keys = _renumbering(left, shared_left), _renumbering(right, shared_right)
    tails = _renumbering(right, new)

    def join(a: Bitset, b: Bitset) -> Bitset:
        matches = defaultdict(list)
        for key, tail in zip(right_keys(b), tails(b), strict=True):
            matches[key].append(tail)
        heads = zip(bitsets.members(a), left_keys(a), strict=True)
        return bitsets.of([head * block + tail for head, key in heads for tail in matches[key]])

    return _remembered(join, prod(left) * block)


def _remembered(operation: Callable[..., Bitset], size: int) -> Callable[..., Bitset]:
    """Small frames have few subsets, which recur from clique to clique."""
    return lru_cache(maxsize=512)(operation) if size <= 64 else operation
