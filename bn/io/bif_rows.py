"""The rows of one table in a BIF file: wildcards, defaults, and numbers that were rounded."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import product
from types import MappingProxyType

from bn.errors import BeliefError, unknown
from bn.sets.masses import read_mass, rescaled

Row = tuple[Fraction, ...]
States = tuple[str, ...]

ANY = "*"
MAX_ROUNDING = Fraction(2, 100)  # a row that misses 1 by more is a mistake, however short its numbers are


class TableRows:
    """Collects the rows for `count` states, under parents with these `frames`. `doubts` are for warnings."""

    def __init__(self, frames: Sequence[States], count: int) -> None:
        self._frames, self._count = frames, count
        self._rows: dict[States | None, Row] = {}  # None stands for the default
        self._written: set[States | None] = set()
        self.doubts: list[str] = []

    def add(self, given: States | None, numbers: Sequence[str]) -> None:
        """As in pyAgrum, `*` stands for every state of a parent, and a later row replaces an earlier."""
        covered = [None] if given is None else self._covered(given)
        if given in self._written:
            raise BeliefError(f"{_name(given)} is given twice")
        if replaced := [key for key in covered if key in self._written]:
            self.doubts.append(f"{_name(given)} replaces {_name(replaced[0])}, which comes before it")
        self._written.add(given)
        self._rows.update(dict.fromkeys(covered, self._row(numbers)))

    def complete(self) -> Mapping[States, Row]:
        complete = {}
        for given in product(*self._frames):
            row = self._rows.get(given, self._rows.get(None))
            if row is None:
                raise BeliefError(f"{_name(given)} is missing")
            complete[given] = row
        return MappingProxyType(complete)

    def _covered(self, given: States) -> list[States | None]:
        if given == (ANY,) and len(self._frames) != 1:
            return list(product(*self._frames))
        if len(given) != len(self._frames):
            raise BeliefError(f"{_name(given)} has {len(given)} states for {len(self._frames)} parents")
        options = []
        for state, frame in zip(given, self._frames, strict=True):
            if state not in frame and state != ANY:
                raise unknown("state", state, frame)
            options.append((state,) if state in frame else frame)
        return list(product(*options))

    def _row(self, numbers: Sequence[str]) -> Row:
        if len(numbers) != self._count:
            raise BeliefError(f"a row has {len(numbers)} probabilities for {self._count} states")
        masses = [read_mass(number) for number in numbers]
        try:
            return rescaled(masses, "probabilities")
        except BeliefError:
            total = sum(masses, Fraction())
            if abs(total - 1) > min(sum(map(_rounding, numbers)), MAX_ROUNDING):
                raise
        self.doubts.append(f"a row sums to {float(total):.9g}, so it is taken as rounded, and rescaled")
        return tuple(mass / total for mass in masses)


def _rounding(number: str) -> Fraction:
    """The most that can have been cut from a number. One with under two places is taken to be whole."""
    places = -int(Decimal(number).as_tuple().exponent)
    return Fraction(1, 10**places) if places >= 2 else Fraction(0)


def _name(given: States | None) -> str:
    if given is None:
        return "the default"
    return f"the row ({', '.join(given)})" if given else "the table"
