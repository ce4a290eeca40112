"""Sets of configurations in the user's own names.

A configuration is a tuple with one value for each variable, or a bare value if there is only one
variable. Wherever a set is wanted, these will do:

    [("a0", "b0"), ("a1", "b1")]     a collection of configurations
    ("a0", "b0")                     one configuration
    {"A": "a0", "B": ["b0", "b1"]}   a product; variables left out may take any value
    ...                              the whole frame
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from types import EllipsisType
from typing import TypeAlias

from bn.errors import BeliefError, listing
from bn.sets import bitsets
from bn.sets.bitsets import Bitset
from bn.sets.frame import Frame, Variable, Variables, declare, look_up

Configuration = str | tuple[str, ...]
SetLike: TypeAlias = Iterable[Sequence[str]] | Mapping[str, Iterable[str]] | EllipsisType


class Subset:
    """A set of configurations of some variables. It need not be a Cartesian product.

    >>> same = Subset({"A": ["0", "1"], "B": ["0", "1"]}, [("0", "0"), ("1", "1")])
    >>> list(same.project("A"))
    ['0', '1']
    >>> list(same.join(Subset({"B": ["0", "1"]}, "1")))
    [('1', '1')]
    """

    def __init__(self, variables: Variables, configurations: SetLike) -> None:
        self._frame = Frame(declare(variables).values())
        self._bitset = encode(self._frame, configurations)

    @classmethod
    def _of(cls, frame: Frame, bitset: Bitset) -> "Subset":
        subset = cls.__new__(cls)
        subset._frame, subset._bitset = frame, bitset
        return subset

    @property
    def variables(self) -> dict[str, tuple[str, ...]]:
        return values_by_name(self._frame.variables)

    def project(self, *names: str) -> "Subset":
        """The projection A↓names."""
        onto = self._frame.part(names)
        return Subset._of(onto, self._frame.projection(onto)(self._bitset))

    def join(self, other: "Subset") -> "Subset":
        """The join A ⊗ B: a product on different variables, an intersection on the same ones."""
        frame = aligned(other._frame, self._frame.by_name)
        union, join = self._frame.join(frame)
        return Subset._of(union, join(self._bitset, recode(other._bitset, other._frame, frame)))

    def __iter__(self) -> Iterator[Configuration]:
        return iter(decode(self._frame, self._bitset))

    def __len__(self) -> int:
        return bitsets.size(self._bitset)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Subset):
            return NotImplemented
        return same_variables(self._frame, other._frame) and self._bitset == encode(self._frame, other)

    def __hash__(self) -> int:
        return hash((frozenset(self._frame.names), len(self)))

    def __repr__(self) -> str:
        return f"Subset({self.variables!r}, {list(self)!r})"


def encode(frame: Frame, given: SetLike) -> Bitset:
    """Read a set in any of the forms above."""
    if given is ...:
        return frame.whole
    if isinstance(given, Subset):
        part = aligned(given._frame, frame.part(given._frame.names).by_name)
        return _cylinder(frame, [(part, recode(given._bitset, given._frame, part))])
    if isinstance(given, Mapping) and given:
        sides = [(look_up(frame.by_name, name), values) for name, values in given.items()]
        return _cylinder(frame, [(Frame([variable]), variable.subset(values)) for variable, values in sides])
    items = [given] if _is_configuration(frame, given) else given
    return bitsets.of([index_of(frame, item) for item in items])


def index_of(frame: Frame, configuration: object) -> int:
    return frame.index(configuration if isinstance(configuration, tuple | list) else [configuration])


def decode(frame: Frame, bitset: Bitset) -> list[Configuration]:
    return [values[0] if len(values) == 1 else values for values in frame.configurations(bitset)]


def _is_configuration(frame: Frame, given: object) -> bool:
    if isinstance(given, tuple | list):
        return len(frame.names) > 1 and bool(given) and isinstance(given[0], str)
    return isinstance(given, str) or not isinstance(given, Iterable)


def _cylinder(frame: Frame, sides: Iterable[tuple[Frame, Bitset]]) -> Bitset:
    cylinder = frame.whole
    for part, bitset in sides:
        _, join = frame.join(part)
        cylinder = join(cylinder, bitset)
    return cylinder


def values_by_name(variables: Iterable[Variable]) -> dict[str, tuple[str, ...]]:
    return {variable.name: variable.values for variable in variables}


def same_variables(a: Frame, b: Frame) -> bool:
    """Whether the frames differ only in the order of their variables and values."""
    return {v.name: set(v.values) for v in a.variables} == {v.name: set(v.values) for v in b.variables}


def aligned(frame: Frame, known: Mapping[str, Variable]) -> Frame:
    """The same frame, with each known variable's values in their known order."""
    for variable in frame.variables:
        if (other := known.get(variable.name)) and set(other.values) != set(variable.values):
            raise BeliefError(
                f"variable {variable.name} has the values ({listing(other.values)}) in one place "
                f"and ({listing(variable.values)}) in the other"
            )
    return Frame(known.get(variable.name, variable) for variable in frame.variables)


def recode(bitset: Bitset, old: Frame, new: Frame) -> Bitset:
    """Carry a set over to an aligned frame."""
    return bitset if old == new else bitsets.of([new.index(values) for values in old.configurations(bitset)])
