"""The search for the best strategy, by branch and bound over a compiled model."""

from contextlib import suppress
from fractions import Fraction
from functools import cache, cached_property
from math import inf
from typing import NamedTuple

import numpy as np

from backends.decisions.coverage import has_diminishing_returns
from backends.decisions.evaluation import Build, Evaluator, Rounding
from backends.decisions.problem import Problem
from backends.decisions.relaxation import Relaxation
from backends.model import Floats, Optimum
from backends.protocol import Settings, Unsuitable
from backends.race import SURE
from backends.search import FREE, Findings, Search, run_searches
from compile.errors import ImpossibleEvidence, LimitError
from compile.monitor import Monitor
from compile.program.ragged import Ints

MAX_CLIMBS = 200


class _Outlook(NamedTuple):
    nodes: Ints
    bounds: Floats
    errors: Floats  # of the bounds
    urgency: Floats
    leaning: Ints  # a promising option for each free decision


def best_by_search(
    problem: Problem, evaluator: Evaluator, settings: Settings, build: Build, monitor: Monitor
) -> Optimum:
    """The monitor hears of the best strategy so far."""
    strategies = _Strategies(problem, evaluator, Rounding(problem, settings.exact), build, monitor)
    search = Search(strategies)

    def best_so_far() -> Optimum:
        return problem.optimum(strategies.best, search.bound - search.value)

    if not run_searches([search], best_so_far, settings.max_nodes, monitor):
        raise ImpossibleEvidence
    return problem.optimum(strategies.best)


class _Strategies:
    """The search's problem. It keeps the `best` strategy itself, since floats may not tell which that is.

    Wherever rounding matters, the search is given values that are too low and bounds that are too high.
    """

    def __init__(
        self, problem: Problem, evaluator: Evaluator, rounding: Rounding, build: Build, monitor: Monitor
    ) -> None:
        self._problem, self._evaluator, self._rounding = problem, evaluator, rounding
        self._build, self._monitor = build, monitor
        self._values = np.array([term.value for term in problem.terms], float)
        self._is_submodular = has_diminishing_returns(problem)
        self._exact_utility = cache(self._in_fractions)
        self.sizes, self.cost = problem.sizes, evaluator.cost
        self.seconds = (9 if self._is_submodular else 3) * evaluator.seconds
        self.best: Ints = np.zeros(len(self.sizes), np.int16)
        self._least = self._most = -inf  # that its utility may be
        self._has_begun = False

    def examine(self, nodes: Ints, best: float) -> Findings:
        if not self._has_begun:  # the first solution does not wait for the bounds
            self._has_begun, guesses = True, self._climb()[None]
            ceiling, errors = self._weigh(self._hopes(nodes))
            return Findings(nodes, ceiling + 2 * errors, None, guesses, self._offer(guesses, nodes))
        nodes, bounds, errors, urgency, leaning = (
            self._between_extremes(nodes) if self._is_submodular else self._relax(nodes)
        )
        guesses = np.where(nodes == FREE, leaning, nodes)
        values, bounds = self._offer(guesses, nodes), self._if_allowed(nodes, bounds)
        doubt = self._doubt(bounds, errors)
        is_close = (doubt > 0) & (bounds + doubt > self._least) & (bounds - doubt <= self._most)
        for row in np.flatnonzero(is_close & (nodes == FREE).any(axis=1)).tolist():
            self._monitor.spend(self._evaluator.exact_seconds / SURE, sure=True)
            if self._can_relax and self._relaxation.exact_bound(nodes[row]) <= self._best_exactly():
                bounds[row] = -inf
        return Findings(nodes, np.where(doubt > 0, bounds + doubt, bounds - errors), urgency, guesses, values)

    def _offer(self, guesses: Ints, nodes: Ints) -> Floats:
        """Keep the best of the guesses, and give their values. A close one waits until it is a whole node."""
        utilities, errors = self._utilities(guesses)
        doubt = self._doubt(utilities, errors)
        least, most, top = utilities - doubt, utilities + doubt, int((utilities - doubt).argmax())
        if least[top] > self._most + errors[top]:
            self.best, self._least, self._most = guesses[top], least[top], most[top]
        is_close = (most > self._least) & (guesses == nodes).all(axis=1) & (guesses != self.best).any(axis=1)
        for row in np.flatnonzero(is_close & ((doubt > 0) | (self._least < self._most))).tolist():
            if self._exact_utility(tuple(guesses[row].tolist())) > self._best_exactly():
                self.best, self._least, self._most = guesses[row], least[row], most[row]
        return np.minimum(least, self._least)

    def _doubt(self, utilities: Floats, errors: Floats) -> Floats:
        """0 where the error is negligible. It is doubled, to cover the search's own tolerance."""
        return np.where(self._rounding.is_negligible(errors, utilities) | np.isinf(utilities), 0, 2 * errors)

    def _utilities(self, strategies: Ints) -> tuple[Floats, Floats]:
        """With -inf for those that are not allowed, and their errors."""
        utilities, errors = self._weigh(self._evaluator.probabilities(self._problem.outcomes(strategies)))
        return self._if_allowed(strategies, np.nan_to_num(utilities, nan=-inf)), np.nan_to_num(errors)

    def _weigh(self, chances: Floats) -> tuple[Floats, Floats]:
        return chances @ self._values, self._rounding.error(chances @ np.abs(self._values))

    def _best_exactly(self) -> Fraction:
        return self._exact_utility(tuple(self.best.tolist()))

    def _in_fractions(self, strategy: tuple[int, ...]) -> Fraction:
        self._monitor.spend(self._evaluator.exact_seconds / SURE, sure=True)
        chances = self._evaluator.exactly(self._problem.outcomes(np.array(strategy)))
        return sum(
            (t.value * Fraction(p) for t, p in zip(self._problem.terms, chances, strict=True)), Fraction(0)
        )

    def _if_allowed(self, nodes: Ints, values: Floats) -> Floats:
        if not self._problem.hard_constraints:
            return values
        return np.where(self._relaxation.may_be_allowed(nodes), values, -inf)

    def _relax(self, nodes: Ints) -> _Outlook:
        chances = self._relaxation.probabilities(nodes) if self._can_relax else self._hopes(nodes)
        return _Outlook(nodes, *self._weigh(chances), self._stakes, self.best)

    def _hopes(self, nodes: Ints) -> Floats:
        """Every gain, and no loss."""
        return np.tile(self._values > 0, (len(nodes), 1)).astype(float)

    def _between_extremes(self, nodes: Ints) -> _Outlook:
        """A decision gains most when no other open one is taken, and least when all are."""
        is_free = nodes == FREE
        corners = np.concatenate([np.where(is_free, 0, nodes), np.where(is_free, 1, nodes)])
        utilities, errors = self._weigh(self._evaluator.probabilities(self._problem.outcomes(corners)))
        (none, every), errors = np.split(utilities, 2), errors.reshape(2, -1).sum(axis=0)
        most, least = np.split(np.diff(self._slopes(corners, self._values))[..., 0], 2)
        gains, losses = (most * is_free).clip(0), (-least * is_free).clip(0)
        bounds = np.minimum(none + gains.sum(axis=1), every + losses.sum(axis=1))
        if not self._problem.constraints:
            doubt = self._doubt(bounds, errors)[:, None]
            nodes = np.where(is_free & (most <= -doubt), 0, np.where(is_free & (least > doubt), 1, nodes))
        urgency = np.minimum(gains, losses)
        return _Outlook(nodes, bounds, errors, urgency, (gains > losses).astype(nodes.dtype))

    def _slopes(self, strategies: Ints, values: Floats) -> Floats:
        """By strategy, decision and option."""
        options = np.minimum(np.arange(self.sizes.max())[:, None], self.sizes - 1)
        outcomes = self._problem.outcomes
        return np.nan_to_num(
            self._evaluator.slopes(outcomes(strategies), values, outcomes(options))
        ).swapaxes(1, 2)

    def _climb(self) -> Ints:
        """A local optimum. Each step tries the most promising change, the best two, four, and so on."""
        strategy, places = self.best, np.arange(len(self.sizes))
        utility = self._utilities(strategy[None])[0][0]
        for _ in range(MAX_CLIMBS):
            slopes = self._slopes(strategy[None], self._values)[0]
            ranks = np.argsort(np.argsort(slopes[places, strategy] - slopes.max(axis=1), kind="stable"))
            changed = ranks < 2 ** np.arange(len(strategy).bit_length() + 1)[:, None]
            trials = np.where(changed, slopes.argmax(axis=1).astype(np.int16), strategy)
            found, errors = self._utilities(trials)
            if (found - errors).max() <= utility:
                break
            strategy, utility = trials[found.argmax()], found.max()
        return strategy

    @cached_property
    def _stakes(self) -> Floats:
        """How much each decision can change the terms, near the first solution."""
        stakes: Floats = np.ptp(self._slopes(self.best[None], np.abs(self._values))[0], axis=1)
        return stakes

    @cached_property
    def _relaxation(self) -> Relaxation:
        return Relaxation(self._problem, self._build, self._monitor)

    @cached_property
    def _can_relax(self) -> bool:
        with suppress(Unsuitable, LimitError):
            self._relaxation.probabilities(self.best[None])
            return True
        return False
