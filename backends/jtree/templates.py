"""What tables look like, apart from their probabilities. All tables of one template are filled at once.

`fill` takes a row of `parameters` for each outcome of each rule, with its rest, and a column for each table.
It gives an axis for each ordinary variable, then one for any atoms on a cycle, then one for the tables.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from math import prod
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from backends.jtree.levels import FALSE, Small

T = TypeVar("T")
Array: TypeAlias = NDArray[Any]
Masks: TypeAlias = tuple[
    int | None, ...
]  # for each axis that a body reads, a bit for each value that it allows

NONE = -1  # the value of a variable when none of its atoms holds


class Pattern(NamedTuple):
    """A rule, in terms of a table's axes and values."""

    masks: Masks
    values: tuple[int, ...]  # one for each outcome
    is_total: bool  # some outcome happens, and it is not `NONE`


class Layout:
    """Which rules apply in each cell, that is, for each joint value of the parents."""

    def __init__(self, sizes: tuple[int, ...], rules: Sequence[tuple[Masks, tuple[int, ...], bool]]) -> None:
        self.sizes = sizes
        self.patterns = patterns = [Pattern(*rule) for rule in rules]
        self.value_count = 1 + max(max(pattern.values) for pattern in patterns)
        self.rules: dict[int, list[int]] = {}
        for number, pattern in enumerate(patterns):
            for cell in cells(sizes, pattern.masks):
                self.rules.setdefault(cell, []).append(number)
        applying = [[patterns[number] for number in numbers] for numbers in self.rules.values()]
        # Two rules that apply together must have the same sole head, or two atoms could hold at once.
        self.is_exclusive = all(
            len(rules) == 1 or len({value for rule in rules for value in rule.values} - {NONE}) == 1
            for rules in applying
        )
        self.is_total = len(applying) == prod(sizes) and all(any(r.is_total for r in rs) for rs in applying)


def masked(items: Iterable[T], mask: int) -> Iterator[T]:
    """The items whose bits are set. Shifting a long mask once for each item would take quadratic time."""
    return compress(items, map("1".__eq__, reversed(f"{mask:b}")))


def cells(sizes: tuple[int, ...], masks: Masks) -> list[int]:
    found = [0]
    for size, mask in zip(sizes, masks, strict=True):
        if mask and mask.bit_count() == 1:
            values = [mask.bit_length() - 1]
        else:
            values = list(range(size) if mask is None else masked(range(size), mask))
        found = [cell * size + value for cell in found for value in values]
    return found


@dataclass(frozen=True, eq=False)
class Conditional:
    """A variable given its parents. If the evidence leaves it one value, it has no axis."""

    layout: Layout
    values: tuple[int, ...]

    def fill(self, parameters: Array, _: Small) -> Array:
        layout, count = self.layout, parameters.shape[1]
        table = np.zeros((prod(layout.sizes), layout.value_count + 1, count), parameters.dtype)
        table[:, NONE] = 1
        # Each rule shares out what the rules before it have left, so nothing is ever subtracted.
        for cell, value, parameter in self._rounds():
            shares = table[cell, NONE] * parameters[parameter]
            table[cell, NONE] = 0
            np.add.at(table, (cell, value), shares)
        own = [len(self.values)] if len(self.values) > 1 else []
        return table[:, self.values].reshape(*layout.sizes, *own, count)

    def _rounds(self) -> list[Array]:
        """Round n has each cell's nth rule, as the cell, the value and the parameter of each outcome."""
        patterns = self.layout.patterns
        starts = np.cumsum([0, *(len(pattern.values) + 1 for pattern in patterns)]).tolist()
        rounds: dict[int, tuple[list[int], list[int], list[int]]] = {}
        for cell, numbers in self.layout.rules.items():
            for turn, number in enumerate(numbers):
                cells, values, parameters = rounds.setdefault(turn, ([], [], []))
                cells += [cell] * (starts[number + 1] - starts[number])
                values += (*patterns[number].values, NONE)
                parameters += range(starts[number], starts[number + 1])
        return [np.array(columns) for columns in rounds.values()]


@dataclass(frozen=True)
class Closure:
    """A rule on a cycle: if it holds, then its head's level is not above all of its body's.

    A symmetric one stands for its mirror image too.
    """

    sizes: tuple[int, ...]
    masks: Masks
    is_symmetric: bool

    def fill(self, parameters: Array, levels: Small) -> Array:
        head, body = levels[:, 0], levels[:, 1:].max(axis=1, initial=0)
        broken = np.flatnonzero(head != body if self.is_symmetric else head > body)
        table = np.ones((prod(self.sizes), len(levels), parameters.shape[1]), parameters.dtype)
        table[np.array(cells(self.sizes, self.masks))[:, None], broken] = parameters[-1]
        return table.reshape(*self.sizes, *table.shape[1:])


@dataclass(frozen=True)
class Truth:
    """Whether an atom on a cycle holds, as an ordinary variable with these values."""

    values: tuple[bool, ...]

    def fill(self, parameters: Array, levels: Small) -> Array:
        agrees = np.equal.outer(self.values, levels[:, 0] != FALSE).astype(int).astype(parameters.dtype)
        return np.repeat((agrees if len(self.values) > 1 else agrees[0])[..., None], parameters.shape[1], -1)


Template: TypeAlias = Conditional | Closure | Truth
