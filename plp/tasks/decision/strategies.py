"""The search for the best strategy, where the utility does not fall into small tables."""

from contextlib import suppress
from functools import cached_property
from math import inf
from typing import NamedTuple

import numpy as np

from backends.model import Floats
from backends.protocol import Unsuitable
from backends.search import FREE, TOLERANCE, Findings
from compile.errors import LimitError
from compile.monitor import Monitor
from compile.program.ragged import Ints
from plp.tasks.decision.coverage import has_diminishing_returns
from plp.tasks.decision.evaluation import Evaluator
from plp.tasks.decision.problem import Problem
from plp.tasks.decision.relaxation import Relaxation
from plp.tasks.decision.windows import Windows

MAX_CLIMBS = 200


class _Outlook(NamedTuple):
    nodes: Ints
    bounds: Floats
    urgency: Floats
    leaning: Ints  # a promising value for each free decision


class Strategies:
    def __init__(self, problem: Problem, backend: str, monitor: Monitor) -> None:
        # Asking about an observed atom shows the impossible strategies, even if nothing else is asked.
        witnesses = [constraint.seen.atom for constraint in problem.constraints if constraint.is_random][:1]
        atoms = [*(term.atom for term in problem.terms), *witnesses]
        self._values = np.array([*(term.value for term in problem.terms), *(0.0 for _ in witnesses)])
        self._evaluator = Evaluator(problem, atoms, backend, monitor)
        self._problem, self._backend = problem, backend
        self._is_submodular = has_diminishing_returns(problem)
        self._root: Ints = np.full((1, len(problem.sizes)), FREE, np.int16)
        self._best: Ints | None = None
        self.sizes, self.cost = problem.sizes, self._evaluator.cost
        self.seconds = 1e-8 * self.cost

    def examine(self, nodes: Ints, best: float) -> Findings:
        if self._best is None:  # the first solution does not wait for the bounds
            self._best = self._climb()
            ceiling = np.array([self._values.clip(0).sum()])
            return Findings(nodes, ceiling, None, self._best[None], self._utilities(self._best[None]))
        nodes, bounds, urgency, leaning = (self._between_extremes if self._is_submodular else self._relax)(
            nodes
        )
        guesses = np.where(nodes == FREE, leaning, nodes)
        values = self._utilities(guesses)
        if values.max() > best:
            self._best = guesses[values.argmax()]
        return Findings(nodes, self._if_allowed(nodes, bounds), urgency, guesses, values)

    def _utilities(self, strategies: Ints) -> Floats:
        found = self._evaluator.probabilities(strategies) @ self._values
        return self._if_allowed(strategies, np.where(np.isnan(found), -inf, found))

    def _if_allowed(self, nodes: Ints, values: Floats) -> Floats:
        return (
            np.where(self._relaxation.may_be_allowed(nodes), values, -inf)
            if self._problem.constraints
            else values
        )

    def _relax(self, nodes: Ints) -> _Outlook:
        assert self._best is not None
        if not self._can_relax:
            return _Outlook(nodes, np.full(len(nodes), inf), self._stakes, self._best)
        terms = self._relaxation.term_bounds(nodes)
        if self._windows is None:
            return _Outlook(nodes, terms.sum(axis=1), self._stakes, self._best)
        bounds = np.minimum(terms.sum(axis=1), self._windows.bounds(nodes, terms))
        return _Outlook(nodes, bounds, -self._windows.ranks.astype(float), self._windows.complete(nodes))

    def _between_extremes(self, nodes: Ints) -> _Outlook:
        """A decision gains most when no other open one is taken, and least when all are."""
        is_free = nodes == FREE
        corners = np.concatenate([np.where(is_free, 0, nodes), np.where(is_free, 1, nodes)])
        none, every = np.split(self._evaluator.probabilities(corners) @ self._values, 2)
        most, least = np.split(np.diff(self._evaluator.slopes(corners, self._values))[..., 0], 2)
        gains, losses = (most * is_free).clip(0), (-least * is_free).clip(0)
        if not self._problem.constraints:
            nodes = np.where(is_free & (most <= 0), 0, np.where(is_free & (least > 0), 1, nodes))
        bounds = np.minimum(none + gains.sum(axis=1), every + losses.sum(axis=1))
        return _Outlook(nodes, bounds, np.minimum(gains, losses), (gains > losses).astype(nodes.dtype))

    def _climb(self) -> Ints:
        """A local optimum. Each step tries the most promising change, the best two, four, and so on."""
        strategy: Ints = np.zeros(len(self.sizes), np.int16)
        utility, places = self._utilities(strategy[None])[0], np.arange(len(strategy))
        for _ in range(MAX_CLIMBS):
            slopes = np.nan_to_num(self._evaluator.slopes(strategy[None], self._values)[0])
            ranks = np.argsort(np.argsort(slopes[places, strategy] - slopes.max(axis=1), kind="stable"))
            changed = ranks < 2 ** np.arange(len(strategy).bit_length() + 1)[:, None]
            trials = np.where(changed, slopes.argmax(axis=1).astype(np.int16), strategy)
            found = self._utilities(trials)
            if found.max() == -inf or found.max() - TOLERANCE * abs(found.max()) <= utility:
                break
            strategy, utility = trials[found.argmax()], found.max()
        return strategy

    @cached_property
    def _stakes(self) -> Floats:
        """How much each decision can change the terms, near the first solution."""
        assert self._best is not None
        slopes = self._evaluator.slopes(self._best[None], np.abs(self._values))[0]
        stakes: Floats = np.ptp(np.nan_to_num(slopes), axis=1)
        return stakes

    @cached_property
    def _relaxation(self) -> Relaxation:
        return Relaxation(self._problem, self._backend)

    @cached_property
    def _can_relax(self) -> bool:
        with suppress(Unsuitable, LimitError):
            self._relaxation.term_bounds(self._root)
            return True
        return False

    @cached_property
    def _windows(self) -> Windows | None:
        """They dictate the order of the search, so they must close at least half of the gap."""
        with suppress(Unsuitable):
            windows, terms = (
                Windows(self._problem, self._relaxation),
                self._relaxation.term_bounds(self._root),
            )
            reached = self._utilities(windows.complete(self._root))[0]
            return windows if 2 * windows.bounds(self._root, terms)[0] <= terms.sum() + reached else None
        return None
