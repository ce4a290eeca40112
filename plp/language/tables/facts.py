"""What a table of facts is made of: a tuple for each, where a clause would be a dozen objects."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from operator import itemgetter
from typing import Any, TypeAlias

from compile.program.ground import Distribution
from plp.language import tokens
from plp.language.probabilities import distribution
from plp.language.terms import Struct, Term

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
