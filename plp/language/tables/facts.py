"""Ground facts as a relation: a tuple for each, where a clause would be a dozen objects."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from operator import itemgetter
from typing import Any, TypeAlias

from compile.program.ground import Distribution
from compile.source import Location, Spans
from plp.language import tokens
from plp.language.probabilities import distribution
from plp.language.program import Clause
from plp.language.terms import Indicator, Struct, Term, compound

Row: TypeAlias = tuple[Term, ...]
Index: TypeAlias = Mapping[Any, Sequence[int]]  # from the values in some columns to the rows that have them


class Chance(Distribution):
    """The probability of a fact. Each row may have its own, so the exact fractions wait until asked for."""

    __slots__ = ("_denominator", "_numerator", "_written")

    def __init__(self, numerator: int, denominator: int, written: str = "") -> None:
        if not 0 <= numerator <= denominator:
            distribution([Fraction(numerator, denominator)])  # which words the refusal
        self._numerator, self._denominator, self._written = numerator, denominator, written
        self.floats = (numerator / denominator, (denominator - numerator) / denominator)
        self.has_certainty = numerator == 0 or numerator == denominator

    def __getattr__(self, name: str) -> Any:
        if name not in Distribution.__slots__:
            raise AttributeError(name)
        super().__init__([Fraction(self._numerator, self._denominator)])
        return getattr(self, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return Chance, (self._numerator, self._denominator, self._written)

    @property
    def label(self) -> Term:
        if self._written:
            return tokens.number(self._written)
        return Struct("/", self.probabilities[0].as_integer_ratio())


@dataclass(frozen=True, eq=False, repr=False)
class FactTable:
    """Facts of one predicate, from one source. A row whose chance is None is certain."""

    predicate: Indicator
    rows: Sequence[Row]
    chances: Sequence[Chance | None]
    locations: Spans
    _indexes: dict[tuple[int, ...], Index] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Clause]:
        return map(self.clause, range(len(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        return FactTable, (self.predicate, self.rows, self.chances, self.locations)

    @property
    def location(self) -> Location:
        return next(iter(self.locations))

    @cached_property
    def is_certain(self) -> bool:
        return not any(self.chances)

    @cached_property
    def without_certain_labels(self) -> "FactTable":
        """The same facts, where those of probability 1 are certain."""
        ones = {c for c in set(self.chances) if c and c.has_certainty and c.floats[0]}
        return replace(self, chances=[None if c in ones else c for c in self.chances]) if ones else self

    def clause(self, row: int) -> Clause:
        head, chance = compound(self.predicate[0], self.rows[row]), self.chances[row]
        clause = Clause((head,), (), self.locations[row], (), (chance.label,) if chance else (), chance)
        clause.row = self, row
        return clause

    def index(self, columns: tuple[int, ...]) -> Index:
        """The `index_of` these columns. It is kept, so later queries of the same program are quick."""
        if columns not in self._indexes:
            self._indexes[columns] = index_of(self.rows, columns)
        return self._indexes[columns]


def index_of(rows: Sequence[Row], columns: tuple[int, ...]) -> Index:
    """The numbers of the rows, by their values in these columns. The key for one column is not a tuple."""
    if not columns:
        return {(): range(len(rows))}
    keys = rows if rows and len(columns) == len(rows[0]) > 1 else list(map(itemgetter(*columns), rows))
    if len(set(keys[:100])) == len(keys[:100]):
        unique = dict(zip(keys, zip(range(len(keys))), strict=True))
        if len(unique) == len(keys):
            return unique
    index: defaultdict[Any, list[int]] = defaultdict(list)
    for number, key in enumerate(keys):
        index[key].append(number)
    index.default_factory = None
    return index
