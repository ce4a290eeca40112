"""A ground program's rules and choices as arrays.

Each table is also a sequence of its rows, so a pass that reads a few rules need not know the columns.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from math import lcm
from sys import float_info
from typing import Any, Generic, NamedTuple, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from compile.program.ragged import Ints, Mask, Ragged
from compile.source import Location

NO_HEAD = 0
NO_CHOICE = -1

T = TypeVar("T")


class Distribution:
    """The probabilities of a choice's outcomes. With probability `rest`, it has none of them.

    Instances of one clause share one object, so the conversions below are paid once.
    """

    __slots__ = ("floats", "has_certainty", "probabilities", "rest")

    def __init__(self, probabilities: Iterable[Fraction]) -> None:
        self.probabilities = tuple(probabilities)
        scale = lcm(*[p.denominator for p in self.probabilities])
        shares = [p.numerator * (scale // p.denominator) for p in self.probabilities]
        left = scale - sum(shares)
        self.rest = Fraction(left, scale)
        self.floats = tuple([share / scale for share in (*shares, left)])  # the rest comes last
        self.has_certainty = 0 in shares or scale in shares  # some outcome never or always happens

    def __repr__(self) -> str:
        return f"Distribution({', '.join(map(str, self.probabilities))})"


EVEN = Distribution([Fraction(1, 2)])


class Rule(NamedTuple):
    """When the body holds, so does the head for the outcome of the choice.

    A rule with no choice has one head. Otherwise it has one for each outcome, and `NO_HEAD` for an
    outcome that derives nothing of interest. Several rules may share a choice.
    """

    heads: tuple[int, ...]
    body: tuple[int, ...]
    choice: int | None = None
    location: Location | None = None


class Rows(Sequence[T]):
    """A sequence whose items are made when they are asked for."""

    def row(self, index: int) -> T:
        raise NotImplementedError

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[T]: ...
    def __getitem__(self, index: int | slice) -> T | Sequence[T]:
        found = range(len(self))[index]
        return [self.row(i) for i in found] if isinstance(found, range) else self.row(found)


class Chained(Rows[T], Generic[T]):
    """Several sequences as one, with nothing copied."""

    def __init__(self, parts: Sequence[Sequence[T]]) -> None:
        self._parts = parts
        self.starts = list(accumulate(map(len, parts), initial=0))

    def __len__(self) -> int:
        return self.starts[-1]

    def row(self, index: int) -> T:
        part = bisect_right(self.starts, index) - 1
        return self._parts[part][index - self.starts[part]]


@dataclass(frozen=True, eq=False)
class RuleTable(Rows[Rule]):
    """The columns of `Rule`. `places` index `locations`, so that the instances of a clause share one."""

    heads: Ragged
    bodies: Ragged
    choices: Ints  # NO_CHOICE for a certain rule
    places: Ints
    locations: Sequence[Location | None]

    @classmethod
    def of(cls, rules: Sequence[Rule]) -> RuleTable:
        if isinstance(rules, RuleTable):
            return rules
        heads, bodies, choices, locations = zip(*rules, strict=True) if rules else ((), (), (), ())
        numbers = np.array([NO_CHOICE if choice is None else choice for choice in choices], np.int32)
        table = cls(Ragged.of(heads), Ragged.of(bodies), numbers, np.arange(len(rules)), locations)
        vars(table)["_rules"] = list(rules)  # so that a walk does not make them again
        return table

    @classmethod
    def concatenate(cls, tables: Sequence[RuleTable]) -> RuleTable:
        locations = Chained([table.locations for table in tables])
        return cls(
            Ragged.concatenate(table.heads for table in tables),
            Ragged.concatenate(table.bodies for table in tables),
            np.concatenate([table.choices for table in tables]),
            np.concatenate([t.places + start for t, start in zip(tables, locations.starts, strict=False)]),
            locations,
        )

    def __len__(self) -> int:
        return len(self.choices)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._rules)

    def row(self, index: int) -> Rule:
        choice = int(self.choices[index])
        return Rule(
            tuple(self.heads[index].tolist()),
            tuple(self.bodies[index].tolist()),
            None if choice == NO_CHOICE else choice,
            self.locations[self.places[index]],
        )

    def take(self, rows: Ints) -> RuleTable:
        return RuleTable(
            self.heads.take(rows),
            self.bodies.take(rows),
            self.choices[rows],
            self.places[rows],
            self.locations,
        )

    @cached_property
    def _rules(self) -> list[Rule]:
        choices = [None if choice == NO_CHOICE else choice for choice in self.choices.tolist()]
        locations = map(self.locations.__getitem__, self.places.tolist())
        return list(map(Rule, self.heads.tuples(), self.bodies.tuples(), choices, locations))


@dataclass(frozen=True, eq=False)
class ChoiceTable(Rows[Distribution]):
    """The distribution of each choice, as an index into the distinct ones, which are its `kinds`.

    The *outcome columns* list every choice's outcomes in turn, with its rest last. Models take their
    weights in that order.
    """

    kinds: Ints
    distributions: Sequence[Distribution]
    floats: Ragged  # those of each of `distributions`

    @classmethod
    def of(cls, choices: Sequence[Distribution]) -> ChoiceTable:
        if isinstance(choices, ChoiceTable):
            return choices
        numbers = {chances: number for number, chances in enumerate(dict.fromkeys(choices))}
        kinds = np.fromiter(map(numbers.__getitem__, choices), np.int32, len(choices))
        return cls(kinds, list(numbers), Ragged.of([chances.floats for chances in numbers], np.float64))

    @classmethod
    def concatenate(cls, tables: Sequence[ChoiceTable]) -> ChoiceTable:
        distributions = Chained([table.distributions for table in tables])
        kinds = [table.kinds + start for table, start in zip(tables, distributions.starts, strict=False)]
        return cls(np.concatenate(kinds), distributions, Ragged.concatenate(table.floats for table in tables))

    def __len__(self) -> int:
        return len(self.kinds)

    def row(self, index: int) -> Distribution:
        return self.distributions[int(self.kinds[index])]

    def take(self, choices: Ints) -> ChoiceTable:
        return ChoiceTable(self.kinds[choices], self.distributions, self.floats)

    def changed(self, distributions: Mapping[int, Distribution]) -> ChoiceTable:
        """The table with other distributions for some choices."""
        if not distributions:
            return self
        rows = np.arange(len(self))
        rows[list(distributions)] = np.arange(len(distributions)) + len(self)
        return ChoiceTable.concatenate([self, ChoiceTable.of(list(distributions.values()))]).take(rows)

    @cached_property
    def weights(self) -> Ragged:
        """A row for each choice. Its `values` are the outcome columns, and its `offsets` find them."""
        return self.floats.take(self.kinds)

    @property
    def is_zero(self) -> Mask:
        """For each outcome column, whether it is exactly 0."""
        return self.floats.with_values(self._zeros).take(self.kinds).values

    @property
    def has_tiny_weight(self) -> bool:
        """Whether a weight is not 0, and yet is too small for a float."""
        is_tiny = (self.floats.values < float_info.min) & ~self._zeros
        return bool(self.floats.count(is_tiny)[self.kinds].any())

    @cached_property
    def _zeros(self) -> Mask:
        """A float of 0 may stand for a tiny probability, so the exact one decides."""
        floats = self.floats
        found: Mask = floats.values == 0
        places = zip(floats.owners[found].tolist(), floats.positions[found].tolist(), strict=True)
        found[found] = [not _exact(self.distributions[kind], outcome) for kind, outcome in places]
        return found

    def exact_weights(self) -> NDArray[Any]:
        """The outcome columns as `Fraction`s."""
        used, kinds = np.unique(self.kinds, return_inverse=True)
        distributions = map(self.distributions.__getitem__, used.tolist())
        return Ragged.of([(*d.probabilities, d.rest) for d in distributions], object).take(kinds).values


def _exact(chances: Distribution, outcome: int) -> Fraction:
    return chances.probabilities[outcome] if outcome < len(chances.probabilities) else chances.rest
