"""A body with disjunctions, as the conjunctions that it multiplies out to."""

from collections.abc import Sequence
from itertools import product
from math import prod

from plp.grounding.auxiliary import GROUND, NONE
from plp.language.goals import ARITHMETIC_TESTS
from plp.language.terms import Struct, Term, indicator, indicators, operands

MAX_BRANCHES = 16

_CONDITIONALS = indicators("->/2 *->/2")
_TESTS = ARITHMETIC_TESTS | indicators(r"=/2 \=/2 ==/2 \==/2")


def branches(body: Sequence[Term], on_any_condition: bool = False, depth: int = 0) -> list[list[Term]] | None:
    """The conjunctions, or None if there are too many. `on_any_condition` supposes that each is ground."""
    options: list[list[list[Term]]] = []
    for goal in (part for whole in body for part in operands(whole, ",") if part != "true"):
        options.append([])
        for alternative in _alternatives(goal, on_any_condition):
            if alternative == [goal]:
                options[-1].append(alternative)
            elif (
                depth < MAX_BRANCHES
                and (found := branches(alternative, on_any_condition, depth + 1)) is not None
            ):
                options[-1] += found
            else:
                return None
    if prod(len(option) for option in options) > MAX_BRANCHES:
        return None
    return [[goal for part in parts for goal in part] for parts in product(*options)]


def _alternatives(goal: Term, on_any_condition: bool) -> list[list[Term]]:
    """An if-then-else is a disjunction if its condition has one solution at most. Others stay whole."""
    match goal:
        case Struct(name="call", args=(Struct(name=";", args=(Struct(name="->"), _)) as inner,)):
            found = _alternatives(inner, on_any_condition)
            return found if found != [[inner]] else [[goal]]
        case Struct(name=";", args=(Struct(name="->", args=(test, then)), other)):
            if indicator(test) in _TESTS or on_any_condition:
                check = [] if indicator(test) in _TESTS else [Struct(GROUND, (test,))]
                return [[*check, test, then], [*check, Struct(NONE, (test,)), other]]
        case Struct(name=";", args=(left, right)) if indicator(left) not in _CONDITIONALS:
            return [[left], [right]]
    return [[goal]]
