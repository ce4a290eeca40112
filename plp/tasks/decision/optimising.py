"""The choice of a method for each independent decision problem. All of them are exact."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from math import inf

import numpy as np

from backends.jtree.maxima import best_sum
from backends.protocol import Unsuitable
from compile.errors import ImpossibleEvidence, LimitError
from compile.monitor import Monitor
from compile.program.ragged import Ints
from plp.tasks.decision.budgets import best_within
from plp.tasks.decision.coverage import has_diminishing_returns
from plp.tasks.decision.induction import best_policy
from plp.tasks.decision.policies import split_by_occasion
from plp.tasks.decision.problem import Problem, joined
from plp.tasks.decision.tables import Colouring, tabulate

FEW_STRATEGIES = 64  # problems that need no more share one model
MANY_STRATEGIES = 2**12  # beyond these, a method that uses the problem's structure comes first
MAX_STRATEGIES, MAX_WORK = 2**20, 2**30  # the work is the strategies times the rules
MAX_BUDGETED_ENTRIES = 50_000


def solve_directly(
    problems: Sequence[Problem], backend: str, monitor: Monitor
) -> tuple[dict[int, int], list[Problem]]:
    """The best value of each decision, by its choice, and the problems that are left for a search."""
    values, left = dict[int, int](), list[Problem]()
    is_small = [Colouring(problem).strategies <= FEW_STRATEGIES for problem in problems]
    small = [problem for problem, flag in zip(problems, is_small, strict=True) if flag]
    if (
        len(small) > 1
        and (found := _by_tables(Colouring(together := joined(small)), backend, monitor)) is not None
    ):
        values.update(zip(together.decisions, found.tolist(), strict=True))
        problems = [problem for problem, flag in zip(problems, is_small, strict=True) if not flag]
    for problem in problems:
        if (found := _solve(problem, backend, monitor if len(problems) == 1 else Monitor())) is None:
            left.append(problem)
        else:
            values.update(zip(problem.decisions, found.tolist(), strict=True))
    return values, left


def _solve(problem: Problem, backend: str, monitor: Monitor) -> Ints | None:
    colouring = Colouring(problem)
    if colouring.strategies > MANY_STRATEGIES:
        with suppress(Unsuitable, LimitError):
            colouring = min(
                colouring, Colouring(split_by_occasion(problem, backend)), key=lambda c: c.strategies
            )
    if colouring.strategies > MANY_STRATEGIES:
        if (found := _within_budget(problem, backend, monitor)) is not None:
            return found
        if not problem.constraints and has_diminishing_returns(problem):
            return None
        with suppress(Unsuitable):
            return best_policy(problem)
    return _by_tables(colouring, backend, monitor)


def _by_tables(colouring: Colouring, backend: str, monitor: Monitor) -> Ints | None:
    problem, count = colouring.problem, colouring.strategies
    if count > FEW_STRATEGIES:
        rules = len(problem.asking(term.atom for term in problem.terms).rules) + len(problem.constraints)
        if count > MAX_STRATEGIES or count * rules > MAX_WORK:
            return None
    try:
        value, values, _ = best_sum(problem.sizes.tolist(), *tabulate(colouring, backend, monitor), monitor)
    except (Unsuitable, LimitError):
        return None
    if value == -inf:
        raise ImpossibleEvidence
    return np.asarray(values)


def _within_budget(problem: Problem, backend: str, monitor: Monitor) -> Ints | None:
    if not problem.constraints or any(constraint.is_random for constraint in problem.constraints):
        return None
    colouring = Colouring(replace(problem, constraints=()))
    if colouring.strategies * len(problem.terms) > MAX_BUDGETED_ENTRIES or not colouring.is_complete:
        return None
    with suppress(Unsuitable, LimitError):
        return best_within(problem, tabulate(colouring, backend, monitor), backend, monitor)
    return None
