"""What tables look like, apart from their probabilities. All tables of one template are filled at once.

The `parameters` of a template have a row for each outcome of each of its rules, with its rest, and a column
for each table in each row of the batch. A table has an axis for each ordinary variable, one for the state
of any atoms on a cycle, and then those columns.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from itertools import compress
from math import prod
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from backends.jtree.states import Kind, States
from backends.kernels import Array
from backends.numbers import PLAIN, Maxima, Numbers
from compile.program.ragged import Ints, Ragged, offsets_of, ranges

T = TypeVar("T")
# For each axis that a body reads, a bit for each value that it allows.
Masks: TypeAlias = tuple[int | None, ...]

NONE = -1  # the value of a variable when none of its atoms holds


class Pattern(NamedTuple):
    """A rule, in terms of a table's axes and values."""

    masks: Masks
    values: tuple[int, ...]  # one for each outcome
    is_total: bool  # some outcome happens, and it is not `NONE`


class Layout:
    """Which rules apply in each cell, that is, for each joint value of the parents."""

    def __init__(self, sizes: tuple[int, ...], patterns: Sequence[Pattern]) -> None:
        self.sizes = sizes
        self.patterns = patterns
        self.value_count = 1 + max(max(pattern.values) for pattern in patterns)
        self.rules: dict[int, list[int]] = {}
        for number, pattern in enumerate(patterns):
            for cell in cells(sizes, pattern.masks):
                self.rules.setdefault(cell, []).append(number)
        # Two rules that apply together must have the same sole head, or two atoms could hold at once.
        self.is_exclusive = self.value_count == 1 or all(
            len({value for number in numbers for value in patterns[number].values} - {NONE}) == 1
            for numbers in self.rules.values()
            if len(numbers) > 1
        )
        totals = {number for number, pattern in enumerate(patterns) if pattern.is_total}
        self.is_total = len(self.rules) == prod(sizes) and not any(
            map(totals.isdisjoint, self.rules.values())
        )

    @cached_property
    def outcomes(self) -> Ragged:
        """For each rule, the value that each of its parameters leads to."""
        return Ragged.of([(*pattern.values, NONE) for pattern in self.patterns])

    @cached_property
    def rounds(self) -> list[tuple[Ints, Ints]]:
        """Round n has the cells in which an nth rule applies, and those rules."""
        applying, places = Ragged.of(list(self.rules.values())), np.fromiter(self.rules, np.intp)
        turns = Ragged.grouped(applying.positions, np.arange(len(applying.values)), 0)
        return [(places[applying.owners[turns[n]]], applying.values[turns[n]]) for n in range(len(turns))]


def masked(items: Iterable[T], mask: int) -> Iterator[T]:
    """The items whose bits are set. Shifting a long mask once for each item would take quadratic time."""
    return compress(items, map("1".__eq__, reversed(f"{mask:b}")))


def values_of(mask: int, size: int) -> list[int]:
    return [mask.bit_length() - 1] if mask.bit_count() == 1 else list(masked(range(size), mask))


def cells(sizes: tuple[int, ...], masks: Masks) -> list[int]:
    found = [0]
    for size, mask in zip(sizes, masks, strict=True):
        if mask and len(found) == 1 == mask.bit_count():  # as in the row of a table
            found[0] = found[0] * size + mask.bit_length() - 1
        else:
            values = range(size) if mask is None else values_of(mask, size)
            found = [cell * size + value for cell in found for value in values]
    return found


class Placing(NamedTuple):
    """How a table holds its atoms of a cycle."""

    states: Callable[[Kind], States]
    places: tuple[int, ...]  # of each among the atoms of a state


class Round(NamedTuple):
    """For each outcome of the nth rule of each cell, its parameter, and two places in the flat table."""

    parameters: Ints
    nones: Ints
    targets: Ints


@dataclass(frozen=True, eq=False)
class Conditional:
    """A variable given its parents. If the evidence leaves it one value, it has no axis."""

    layout: Layout
    values: tuple[int, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        return (*self.layout.sizes, len(self.values)) if len(self.values) > 1 else self.layout.sizes

    @property
    def widths(self) -> Ints:
        """How many parameters each rule has."""
        return self.layout.outcomes.lengths

    def fill(self, parameters: Array, numbers: Numbers, _: Placing) -> Array:
        """Each rule shares out what the rules before it have left, so nothing is ever subtracted."""
        table = self._blank(parameters, numbers)
        flat = table.reshape(-1, table.shape[-1])
        for (places, rules), turn in zip(self.layout.rounds, self._rounds, strict=True):
            shares = numbers.multiply(flat[turn.nones], parameters[turn.parameters])
            if isinstance(numbers, Maxima):  # where an earlier rule has fired, this choice is still made
                table[places] += np.maximum.reduceat(parameters, self.layout.outcomes.offsets[:-1])[
                    rules, None
                ]
            flat[turn.nones] = numbers.zero
            numbers.add_at(flat, turn.targets, shares)
        return table.take(self.values, axis=1).reshape(*self.shape, 1, -1)

    def slopes(self, parameters: Array, pulls: Array, _: Placing) -> Array:
        """The gradient in the parameters of the sum of the pulls times the table. All are plain numbers."""
        numbers, width = PLAIN, self.layout.value_count + 1
        left, lefts = np.ones((prod(self.layout.sizes) * width, parameters.shape[1]), parameters.dtype), []
        for turn in self._rounds:
            lefts.append(left[turn.nones])
            if len(lefts) < len(self._rounds):
                left[turn.nones] = 0
                numbers.add_at(left, turn.targets, lefts[-1] * parameters[turn.parameters])
        table = np.zeros((prod(self.layout.sizes), width, pulls.shape[-1]), pulls.dtype)
        table[:, self.values] = pulls.reshape(len(table), len(self.values), -1)
        flat, slopes = table.reshape(-1, table.shape[-1]), np.zeros(parameters.shape, pulls.dtype)
        for turn in reversed(self._rounds):
            pull = flat[turn.targets]
            numbers.add_at(slopes, turn.parameters, pull * lefts.pop())
            if lefts:
                flat[turn.nones] = 0
                numbers.add_at(flat, turn.nones, pull * parameters[turn.parameters])
        return slopes

    def _blank(self, parameters: Array, numbers: Numbers) -> Array:
        shape = prod(self.layout.sizes), self.layout.value_count + 1, parameters.shape[1]
        table = np.full(shape, numbers.zero, parameters.dtype)
        table[:, NONE] = numbers.one
        return table

    @cached_property
    def _rounds(self) -> list[Round]:
        outcomes, width, found = self.layout.outcomes, self.layout.value_count + 1, []
        for places, rules in self.layout.rounds:
            parameters = ranges(outcomes.offsets[rules], outcomes.lengths[rules])
            starts = np.repeat(places * width, outcomes.lengths[rules])
            found.append(Round(parameters, starts + width - 1, starts + outcomes.values[parameters] % width))
        return found


@dataclass(frozen=True)
class Closure:
    """A rule on a cycle, with one head. A mirrored one stands for its reverse too."""

    shape: tuple[int, ...]
    masks: Masks
    kind: Kind
    is_mirrored: bool

    @property
    def widths(self) -> Ints:
        return np.array([2])

    def fill(self, parameters: Array, numbers: Numbers, placing: Placing) -> Array:
        zero, one = (np.full_like(parameters[:1], value) for value in (numbers.zero, numbers.one))
        return np.asarray(np.concatenate([zero, parameters, one])[self._sources(placing)])

    def slopes(self, parameters: Array, pulls: Array, placing: Placing) -> Array:
        sources = self._sources(placing)
        return np.stack([pulls[sources == source].sum(axis=0) for source in (1, 2)])

    def _sources(self, placing: Placing) -> Ints:
        """For each entry, a bit for the outcome in which the rule fires, and one for its rest."""
        fired, silent = placing.states(self.kind).rule(placing.places, self.is_mirrored)
        sources = np.tile(3 * silent.astype(np.int8), (prod(self.shape), 1))
        sources[cells(self.shape, self.masks)] = fired + 2 * silent
        return sources.reshape(*self.shape, -1)


@dataclass(frozen=True)
class Truth:
    """Whether an atom on a cycle holds, as an ordinary variable with these values."""

    values: tuple[bool, ...]
    kind: Kind

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self.values),) if len(self.values) > 1 else ()

    @property
    def widths(self) -> Ints:
        return np.zeros(0, np.intp)

    def fill(self, parameters: Array, numbers: Numbers, placing: Placing) -> Array:
        agrees = np.array([placing.states(self.kind).truth(value) for value in self.values])
        return np.array([numbers.zero, numbers.one], parameters.dtype)[agrees.astype(np.intp)].reshape(
            *self.shape, -1, 1
        )


class Source(Enum):
    """The inputs of a run."""

    PARAMETERS = auto()  # those of the rules
    ASKED = auto()  # the entries of the tables whose contexts are the answers
    OBSERVED = auto()  # the entries of the tables that bring in a row's evidence


@dataclass(frozen=True)
class Given:
    """A table whose entries come with each run. They are its parameters."""

    shape: tuple[int, ...]
    source: Source

    @property
    def widths(self) -> Ints:
        return np.array([prod(self.shape)])

    def fill(self, parameters: Array, numbers: Numbers, _: Placing) -> Array:
        return parameters.reshape(*self.shape, 1, -1)


Template: TypeAlias = Conditional | Closure | Truth | Given


def parameter_columns(template: Template, starts: Ints) -> Ints:
    """Where each parameter of each table is, given where each of its rules' parameters start."""
    rules = Ragged(offsets_of(template.widths), np.zeros(template.widths.sum()))
    return np.asarray(starts.T[rules.owners] + rules.positions[:, None])
