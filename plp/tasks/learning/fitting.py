"""Expectation maximisation, accelerated by a quasi-Newton method.

A plain step is the gradient, scaled as if the data were complete, so it is too short wherever much is
hidden. L-BFGS corrects that scaling from the last few steps (after Jamshidian and Jennrich, 1997). Its step
is kept only if it gains, and otherwise a plain one is taken. So the likelihood never falls.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterator
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from plp.tasks.learning.counting import Expectation
from plp.tasks.learning.space import Space

if TYPE_CHECKING:
    from backends.model import Floats

STILL = 1e-12  # a step that moves no parameter by more than this share of it has reached a fixed point
PLAIN_STEPS = 3  # at first, where they gain the most
MEMORY = 20  # steps
LONGEST = 3.0  # step, in the logarithm of any one probability
STRETCH = 4  # the factor by which a step that proves too short, or too long, is changed
STEEP = 0.9  # a step is too short if this share of the slope is left at its end
ROUND = 3  # steps, whose gain together is held against the tolerance
LIFTED = 1e-4  # the probability to which one that is stuck near 0 is raised
HALVINGS = 5  # of a plain step that loses


class Point(NamedTuple):
    values: Floats
    expectation: Expectation
    score: float  # the log-likelihood, plus the logarithm of the prior
    target: Floats  # where a plain step from here leads
    gradient: Floats  # of the score, in the logarithms of the values before they are normalised
    scale: Floats  # what a plain step multiplies the gradient by, to first order


class Fit(NamedTuple):
    point: Point
    iterations: int  # the passes over the examples, after that at the start
    converged: bool


class Climber:
    """`pseudo_counts` are added to the expected counts, which is to maximise under a Dirichlet prior."""

    def __init__(self, space: Space, expect: Callable[[Floats], Expectation], pseudo_counts: Floats) -> None:
        self._space, self._expect, self._pseudo_counts = space, expect, pseudo_counts

    def at(self, values: Floats) -> Point:
        space, expectation, counted = self._space, self._expect(values), self._pseudo_counts > 0
        with np.errstate(divide="ignore"):
            score = expectation.log_likelihood + self._pseudo_counts[counted] @ np.log(values[counted])
        counts = np.where(space.free, expectation.counts + self._pseudo_counts, 0)
        usual = np.where(space.free, values, 0) * space.spread(space.totals(counts) * _inverse(space.mass))
        target = space.shares(counts, values)
        return Point(
            values, expectation, float(score), target, counts - usual, _inverse(np.maximum(usual, counts))
        )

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
        curvature, scores = Curvature(), [point.score]
        while True:
            origin = point
            if len(scores) > PLAIN_STEPS:
                point = yield from self._long_step(origin, curvature.direction(origin))
            if point is origin:
                if len(scores) > PLAIN_STEPS:
                    curvature = Curvature()
                point = yield from self._plain_step(origin)
            curvature.add(origin, point)
            scores.append(point.score)
            least = tolerance * max(1, abs(point.score))
            if len(scores) > PLAIN_STEPS + ROUND and point.score - scores[-1 - ROUND] <= least:
                if (lifted := self._lifted(point)) is None or lifted.score - point.score <= least:
                    yield from self._plain_step(point)  # which makes exact whatever is simply counted
                    return
                curvature, scores = Curvature(), [lifted.score]
                yield (point := lifted)

    def _long_step(self, origin: Point, direction: Floats) -> Steps:
        """Along the direction, further while the slope stays steep, or less far if that is needed to gain."""

        def along(length: float) -> Point:
            step = np.clip(length * direction, -LONGEST, LONGEST)
            return self.at(self._space.shares(origin.values * np.exp(step), origin.values))

        best, length, slope = origin, 1.0, origin.gradient @ direction
        while (trial := along(length)).score > best.score:
            yield (best := trial)
            if trial.gradient @ direction < STEEP * slope:
                return best
            length *= STRETCH
        yield best
        if best is origin:
            shortened = min(1, LONGEST / (np.abs(direction).max() or 1)) / STRETCH
            best = trial if (trial := along(shortened)).score > best.score else best
            yield best
        return best

    def _plain_step(self, origin: Point) -> Steps:
        """It can lose only where a slope was flat by chance, and a shorter one then gains."""
        values = origin.target
        for _ in range(HALVINGS):
            if (reached := self.at(values)).score >= origin.score - STILL * abs(origin.score):
                yield reached
                return reached
            yield origin
            values = (values + origin.values) / 2
        return origin

    def _lifted(self, point: Point) -> Point | None:
        """A probability that is near 0 and rising gains next to nothing at each step, so it is lifted."""
        rising = (point.values < LIFTED) & (point.target > (1 + LIFTED) * point.values)
        lifted = self._space.shares(np.where(rising, LIFTED, point.values), point.values)
        return self.at(lifted) if rising.any() else None


Steps: TypeAlias = Generator[Point, None, Point]  # the best point after each pass, and then the last of them


class Curvature:
    """The last few steps, and how much the gradient fell over each."""

    def __init__(self) -> None:
        self._pairs: deque[tuple[Floats, Floats]] = deque(maxlen=MEMORY)

    def add(self, origin: Point, point: Point) -> None:
        moved = (origin.values > 0) & (point.values > 0)
        step = np.log(point.values * _inverse(origin.values), out=np.zeros(len(moved)), where=moved)
        if step @ (fall := origin.gradient - point.gradient) > 0:
            self._pairs.append((step, fall))

    def direction(self, point: Point) -> Floats:
        """The two loops of L-BFGS."""
        direction, shares = point.gradient.copy(), []
        for step, fall in reversed(self._pairs):
            shares.append(step @ direction / (step @ fall))
            direction -= shares[-1] * fall
        direction *= point.scale
        for (step, fall), share in zip(self._pairs, reversed(shares), strict=True):
            direction += (share - fall @ direction / (step @ fall)) * step
        return direction


def _inverse(numbers: Floats) -> Floats:
    """It is 0 for a number that is too small to have one."""
    return np.divide(1, numbers, out=np.zeros(len(numbers)), where=numbers > 1e-200)


def _is_fixed(point: Point) -> bool:
    return bool((np.abs(point.target - point.values) <= STILL * point.target).all())
