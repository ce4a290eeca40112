"""Expectation maximisation, accelerated by squared extrapolation.

After two steps it tries a longer one along the curve that they describe, and keeps it only if it is no
worse (Varadhan and Roland's SQUAREM, 2008). So the likelihood never falls.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from plp.tasks.learning.counting import Expectation
from plp.tasks.learning.space import Space

if TYPE_CHECKING:
    from backends.model import Floats

STILL = 1e-12  # a step that moves no parameter by more than this share of it has reached a fixed point
REACH_FACTOR = 4  # by which the longest extrapolation grows on a success, and shrinks on a failure
LEAST_KEPT = 0.01  # of a probability, by an extrapolation: one that reached 0 could never leave it
LIFTED = 1e-4
HALVINGS = 5


class Point(NamedTuple):
    values: Floats
    expectation: Expectation
    score: float  # the log-likelihood, plus the logarithm of the prior
    target: Floats  # where a plain step from here leads


class Fit(NamedTuple):
    point: Point
    iterations: int  # the passes over the examples, after that at the start
    converged: bool


class Climber:
    """`pseudo_counts` are added to the expected counts, which is to maximise under a Dirichlet prior."""

    def __init__(self, space: Space, expect: Callable[[Floats], Expectation], pseudo_counts: Floats) -> None:
        self._space, self._expect, self._pseudo_counts = space, expect, pseudo_counts

    def at(self, values: Floats) -> Point:
        expectation, counted = self._expect(values), self._pseudo_counts > 0
        with np.errstate(divide="ignore"):
            score = expectation.log_likelihood + self._pseudo_counts[counted] @ np.log(values[counted])
        target = self._space.shares(expectation.counts + self._pseudo_counts, values)
        return Point(values, expectation, float(score), target)

    def fit(self, point: Point, max_iterations: int, tolerance: float, show: Callable[[Fit], None]) -> Fit:
        """It has converged at a fixed point, or when a round gains under `tolerance` times the score."""
        fit, passes = Fit(point, 0, _is_fixed(point)), self._passes(point, tolerance)
        while not fit.converged and fit.iterations < max_iterations:
            reached = next(passes, None)
            if reached is None:
                return fit._replace(converged=True)
            fit = Fit(reached, fit.iterations + 1, _is_fixed(reached))
            show(fit)
        return fit

    def _passes(self, point: Point, tolerance: float) -> Iterator[Point]:
        """The best point after each pass, until a round gains too little."""
        reach = float(REACH_FACTOR)
        while True:
            origin = point
            for point in self._step(origin):
                yield point
            values, length = self._extrapolated(origin, point, reach)
            if (trial := self.at(values)).score >= point.score:
                point, reach = trial, reach * REACH_FACTOR if length == reach else reach
            else:
                reach = max(1, length / REACH_FACTOR)
            yield point
            for point in self._step(point):  # noqa: B020
                yield point
            if point.score - origin.score <= (least := tolerance * max(1, abs(point.score))):
                if (freed := self._freed(point)) is None or freed.score - point.score <= least:
                    return
                yield (point := freed)

    def _freed(self, point: Point) -> Point | None:
        """A probability that is near 0 and rising gains next to nothing at each step, so it is lifted."""
        rising = (point.values < LIFTED) & (point.target > (1 + LIFTED) * point.values)
        lifted = self._space.shares(np.where(rising, LIFTED, point.values), point.values)
        return self.at(lifted) if rising.any() else None

    def _step(self, point: Point) -> Iterator[Point]:
        """A plain step. It can lose only where a slope was flat by chance, and a shorter one then gains."""
        values = point.target
        for _ in range(HALVINGS):
            if (reached := self.at(values)).score >= point.score - STILL * abs(point.score):
                yield reached
                return
            yield point
            values = (values + point.values) / 2

    def _extrapolated(self, origin: Point, point: Point, reach: float) -> tuple[Floats, float]:
        first = point.values - origin.values
        bend = point.target - point.values - first
        curvature = float(np.linalg.norm(bend))
        length = min(max(float(np.linalg.norm(first)) / curvature, 1), reach) if curvature else reach
        values = origin.values + 2 * length * first + length**2 * bend
        kept = np.where(point.target > 0, np.maximum(values, LEAST_KEPT * point.target), 0)
        return self._space.shares(kept, point.target), length


def _is_fixed(point: Point) -> bool:
    return bool((np.abs(point.target - point.values) <= STILL * point.target).all())
