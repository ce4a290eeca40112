"""What a proof is made of, and what it costs."""

from collections.abc import Collection, Iterable
from fractions import Fraction
from math import prod
from typing import NamedTuple, TypeAlias

from compile.graphs.components import reachable
from compile.program.ground import GroundProgram, Rule
from plp.tasks.precision import logarithm

COST_UNITS = 2**44  # for each unit of the natural logarithm


class Pick(NamedTuple):
    """An outcome of a choice, or its denial."""

    choice: int
    outcome: int
    holds: bool


Picks: TypeAlias = frozenset[Pick]


class OutOfBudget(Exception):
    """A search for proofs has done all the work that it was allowed."""


def cost(probability: Fraction) -> int:
    """Minus the logarithm, as a positive integer, so that equal sums are equal in any order."""
    return max(1, round(-logarithm(probability) * COST_UNITS))


def chance(program: GroundProgram, picks: Collection[Pick]) -> Fraction:
    """The probability of an outcome, or of some denials, of one choice."""
    choice, _, holds = next(iter(picks))
    total = sum((program.choices[choice].probabilities[pick.outcome] for pick in picks), Fraction(0))
    return total if holds else 1 - total


def prior(program: GroundProgram, proof: Iterable[Pick]) -> Fraction:
    by_choice: dict[int, list[Pick]] = {}
    for pick in proof:
        by_choice.setdefault(pick.choice, []).append(pick)
    return prod((chance(program, picks) for picks in by_choice.values()), start=Fraction(1))


def picks_of(rule: Rule, literal: int) -> list[Pick]:
    """The outcomes with which a rule derives an atom, or their denials if the literal is negative."""
    if rule.choice is None:
        return []
    return [Pick(rule.choice, i, literal > 0) for i, head in enumerate(rule.heads) if head == abs(literal)]


def goals_of(program: GroundProgram, literal: int) -> list[int]:
    """The literals whose truth can help to make this one true."""
    rules = program.definitions.get(abs(literal), ())
    return [goal if literal > 0 else -goal for rule in rules for goal in rule.body]


def useful_picks(program: GroundProgram, query: int) -> dict[int, set[Pick]]:
    """By choice, the outcomes that the query reads, and the denials of those that it reads negated."""
    found: dict[int, set[Pick]] = {}
    for literal in reachable([query], lambda literal: goals_of(program, literal)):
        for rule in program.definitions.get(abs(literal), ()):
            for pick in picks_of(rule, literal):
                found.setdefault(pick.choice, set()).add(pick)
    return found
