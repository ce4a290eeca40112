"""Minimal proofs: what they are made of, and how they are asked for and handed back.

A proof is a set of picks that makes the query true whatever the other choices do, and has no such subset.
Its picks are *useful*: outcomes that the query reads, and denials of outcomes that it reads under a negation.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction
from itertools import groupby
from math import inf, log, prod
from typing import NamedTuple

from compile.graphs.components import reachable
from compile.program.ground import GroundProgram, Rule
from compile.program.ragged import Ragged

MAX_PROOFS = 2_000_000  # that are listed
COST_UNITS = 2**44  # for each unit of the natural logarithm
ROUNDING = 1 << 10  # in those units: a proof that is exactly as probable as a limit must stay within it


class Pick(NamedTuple):
    """An outcome of a choice, or its denial."""

    choice: int
    outcome: int
    holds: bool


class Assumption(NamedTuple):
    """All that a proof says about one choice: an outcome, or some denials."""

    picks: tuple[Pick, ...]
    chance: Fraction

    @classmethod
    def of(cls, program: GroundProgram, picks: Iterable[Pick]) -> Assumption:
        first, *_ = own = tuple(picks)
        chances = program.choices[first.choice].probabilities
        total = sum([chances[pick.outcome] for pick in own[1:]], chances[first.outcome])
        return cls(own, total if first.holds else 1 - total)


class Wanted(NamedTuple):
    """The most probable proofs, among those that have at most so many picks and at least this probability."""

    most: int
    max_length: int | None = None
    min_probability: Fraction = Fraction(0)

    @property
    def max_cost(self) -> float:
        return cost(self.min_probability) + ROUNDING if self.min_probability else inf


class Proofs(NamedTuple):
    """Each of the `rows` is a proof, as indices of `assumptions`. The most probable comes first."""

    assumptions: Sequence[Assumption]
    rows: Ragged
    total: int | None = None  # how many minimal proofs there are, wanted or not, if that is known
    is_best: bool = True  # if not, they do make the query true, but may be neither minimal nor the best
    is_searched: bool = False  # they were found without a diagram, so one may yet count them

    @classmethod
    def of(cls, program: GroundProgram, proofs: Iterable[Iterable[Pick]]) -> Proofs:
        numbers: dict[tuple[Pick, ...], int] = {}
        by_choice = (groupby(sorted(proof), lambda pick: pick.choice) for proof in proofs)
        rows = [[numbers.setdefault(tuple(own), len(numbers)) for _, own in groups] for groups in by_choice]
        return cls([Assumption.of(program, picks) for picks in numbers], Ragged.of(rows))

    def probability(self, row: int) -> Fraction:
        chances = [self.assumptions[number].chance for number in self.rows[row].tolist()]
        return Fraction(prod(c.numerator for c in chances), prod(c.denominator for c in chances))


def cost(probability: Fraction) -> int:
    """Minus the logarithm, as a positive integer, so that equal sums are equal in any order."""
    return max(1, round((log(probability.denominator) - log(probability.numerator)) * COST_UNITS))


def picks_of(rule: Rule, literal: int) -> list[Pick]:
    """The outcomes with which a rule derives an atom, or their denials if the literal is negative."""
    if rule.choice is None:
        return []
    return [Pick(rule.choice, i, literal > 0) for i, head in enumerate(rule.heads) if head == abs(literal)]


def goals_of(program: GroundProgram, literal: int) -> list[int]:
    """The literals whose truth can help to make this one true."""
    rules = program.definitions.get(abs(literal), ())
    return [goal if literal > 0 else -goal for rule in rules for goal in rule.body]


def useful_picks(program: GroundProgram) -> dict[int, set[Pick]]:
    """Those of the program's one query, by choice."""
    found: dict[int, set[Pick]] = {}
    for literal in reachable([program.queries[0].atom], lambda literal: goals_of(program, literal)):
        for rule in program.definitions.get(abs(literal), ()):
            for pick in picks_of(rule, literal):
                found.setdefault(pick.choice, set()).add(pick)
    return found


def is_two_sided(program: GroundProgram, picks: Collection[Pick]) -> bool:
    """Whether a proof may go by the cases of a choice with these useful picks. Not if they can all fail."""
    return len(picks) > 1 and (not all(p.holds for p in picks) or Assumption.of(program, picks).chance == 1)
