"""The expected utility as a sum of tables, each over the few decisions that one of its terms reads.

Decisions that no term reads together get one colour, and change together. So a single batch, with a
strategy for each combination of colours, fills every table, however many decisions there are.
"""

from collections.abc import Sequence
from math import inf, prod
from typing import NamedTuple

import numpy as np

from backends.model import Floats
from backends.protocol import Unsuitable
from compile.monitor import Monitor
from plp.tasks.decision.evaluation import Evaluator
from plp.tasks.decision.problem import Problem, Term


class Tables(NamedTuple):
    """A scope has indices into the problem's decisions, one for each axis of its table. -inf forbids."""

    scopes: list[tuple[int, ...]]
    tables: list[Floats]


class Colouring:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.colours: dict[int, int] = {}  # by choice
        self.radices: list[int] = []
        scopes = dict.fromkeys([*(t.scope for t in problem.terms), *(c.scope for c in problem.constraints)])
        self.is_complete = None not in scopes
        if self.is_complete:
            self._colour([scope for scope in scopes if scope])

    @property
    def strategies(self) -> float:
        """How many it takes to fill the tables."""
        return prod(self.radices) if self.is_complete else inf

    def _colour(self, scopes: list[frozenset[int]]) -> None:
        sizes = dict(zip(self.problem.decisions, self.problem.sizes.tolist(), strict=True))
        taken: dict[int, set[int]] = {choice: set() for choice in sizes}
        neighbours: dict[int, set[int]] = {choice: set() for choice in sizes}
        for scope in scopes:
            for choice in scope:
                neighbours[choice] |= scope
        for choice in (choice for scope in sorted(scopes, key=len, reverse=True) for choice in sorted(scope)):
            if choice not in self.colours:
                colour = self.colours[choice] = min(set(range(len(self.radices) + 1)) - taken[choice])
                self.radices += [1] * (colour == len(self.radices))
                self.radices[colour] = max(self.radices[colour], sizes[choice])
                for other in neighbours[choice]:
                    taken[other].add(colour)


def tabulate(colouring: Colouring, backend: str, monitor: Monitor) -> Tables:
    """The utility, less its constant part. Raises `Unsuitable` as `probability_tables` does."""
    problem = colouring.problem
    rules = [constraint for constraint in problem.constraints if not constraint.is_random]
    asked = [*problem.terms, *(Term(rule.seen.atom, 0.0, rule.scope) for rule in rules)]
    scopes, chances = probability_tables(colouring, asked, backend, monitor)
    worth = [term.value * table for term, table in zip(problem.terms, chances, strict=False)]
    for rule, table in zip(rules, chances[len(worth) :], strict=True):
        worth.append(np.where((table > 0.5) == rule.seen.value, 0.0, -inf))
    sums: dict[tuple[int, ...], Floats] = {}
    for scope, table in zip(scopes, worth, strict=True):
        sums[scope] = sums.get(scope, 0) + table
    sums.pop((), None)
    return Tables(list(sums), list(sums.values()))


def probability_tables(colouring: Colouring, terms: Sequence[Term], backend: str, monitor: Monitor) -> Tables:
    """Each term's probability. Raises `Unsuitable` if some strategy leaves the evidence no chance."""
    problem, radices = colouring.problem, colouring.radices or [1]
    digits = np.indices(radices, np.int16).reshape(len(radices), -1).T
    strategies = digits[:, [colouring.colours.get(choice, 0) for choice in problem.decisions]]
    # Asking about an observed atom shows the impossible strategies, even if nothing else is asked.
    witnesses = [constraint.seen.atom for constraint in problem.constraints if constraint.is_random][:1]
    evaluator = Evaluator(problem, [*(term.atom for term in terms), *witnesses], backend, monitor)
    chances = evaluator.probabilities(np.minimum(strategies, problem.sizes.astype(np.int16) - 1))
    if np.isnan(chances).any():
        raise Unsuitable("some strategies make the evidence impossible")
    places, found = {choice: index for index, choice in enumerate(problem.decisions)}, Tables([], [])
    for term, column in zip(terms, chances.T.reshape(-1, *radices), strict=False):
        axes = {colouring.colours[choice]: places[choice] for choice in term.scope or ()}
        cut = tuple(slice(problem.sizes[axes[c]]) if c in axes else 0 for c in range(len(radices)))
        found.scopes.append(tuple(axes[colour] for colour in sorted(axes)))
        found.tables.append(column[cut])
    return found
