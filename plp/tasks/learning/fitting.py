"""Expectation maximisation, accelerated by a quasi-Newton method.

A plain step is the gradient, scaled as if the data were complete, so it is too short wherever much is
hidden. L-BFGS corrects that scaling from the last few steps (after Jamshidian and Jennrich, 1997). Its step
is kept only if it gains, and otherwise a plain one is taken. So the likelihood never falls.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Generator, Iterator
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from compile.monitor import Monitor
from compile.program.ragged import Ints, Mask
from plp.tasks.learning.expectation import Counter, Expectation, Survey
from plp.tasks.learning.parameters import Space
from plp.tasks.learning.results import LearningOptions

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

FEW_RESTARTS = 4
CHEAP = 200_000  # the work of a first fit, as rows times outcome columns, that is worth repeating unasked
PASS_OVERHEAD = 500  # for each batch, in the same unit
NUDGE = 0.01  # the share of a random point that is mixed into a start under which an example is impossible
BETTER = 1e-6  # by which a later start must win, so that among equal fits the user's own start is kept
NEGLIGIBLE = 1e-9  # a loss of log-likelihood
DUST = 1e-4  # a probability, and its count as a share of the rarest example's
IDLE = 1e-6  # of the rarest example: a choice that is made less often is not determined by the data
MAX_RESETS = 16  # passes, to give such choices their starts back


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


class Found(NamedTuple):
    fit: Fit
    values: Floats  # the fit's, tidied
    expectation: Expectation  # at those
    informed: Mask  # the families that some example bears on there


def search(
    space: Space,
    counter: Counter,
    refuse: Callable[[int], Exception],
    options: LearningOptions,
    monitor: Monitor,
) -> Found:
    """The best of the fits from one or more starts. `refuse` words the error for an impossible example."""
    random, starts = np.random.default_rng(options.seed), space.even_start()
    with monitor.stage("learn: survey"):
        anywhere = space.draw(random)
        if len(impossible := counter.impossible(anywhere)):
            raise refuse(int(impossible[0]))
        survey = counter.survey(anywhere)
        reached = space.totals(survey.counts) > 0
        space = _with_whole_disjunctions(space, counter, survey, anywhere)
    with monitor.stage("learn: fit") as details:
        pseudo_counts = options.prior * (space.free & space.spread(reached & (space.mass > 0)))
        climber = Climber(space, counter.expect, pseudo_counts)

        def show(fit: Fit) -> None:
            likelihood = fit.point.expectation.log_likelihood
            monitor.current = f"learn: iteration {fit.iterations:,}, log-likelihood {likelihood:,.4f}"
            monitor.progress(0, 0)

        def fit_from(start: Floats) -> Fit:
            point = climber.at(start)
            if point.expectation.log_likelihood == -math.inf:
                point = climber.at((1 - NUDGE) * start + NUDGE * space.draw(random))
            return climber.fit(point, options.max_iterations, options.tolerance, show)

        best = fit_from(space.start(space.draw(random)))
        restarts = _restarts(space, counter, best) if options.restarts is None else options.restarts
        for _ in range(restarts):
            draw = space.draw(random)
            fit = fit_from(space.shares(np.where(space.stated.values == 0, 0, draw), draw))
            best = fit if fit.point.score > best.point.score + BETTER else best
        details.update(starts=restarts + 1, iterations=best.iterations)
        rarest = min(1.0, *(batch.rows.counts.min() for batch in counter.batches))
        point = _without_dust(best.point, space, climber, rarest) if best.converged else best.point
        found = Found(best, np.where(space.spread(reached), point.values, starts), point.expectation, reached)
        return _with_idle_reset(found, space, starts, counter, IDLE * rarest)


def _with_whole_disjunctions(space: Space, counter: Counter, survey: Survey, anywhere: Floats) -> Space:
    """Some head of a disjunction holds, unless an example shows that none does."""
    whole = (space.totals(survey.counts) > 0) & (space.stated.lengths > 2) & (survey.forced[space.rests] == 0)
    if whole.any():
        # An example may show that one of several disjunctions has no head, without showing which.
        doubtful = counter.impossible(space.without_rests(whole).shares(anywhere, anywhere))
        whole &= counter.survey(anywhere, doubtful).counts[space.rests] == 0
    return space.without_rests(whole)


def _restarts(space: Space, counter: Counter, first: Fit) -> int:
    """Random starts are tried again if that is cheap. Complete data takes one step, and has one peak."""
    is_random = np.isnan(space.stated.values).sum() > len(space.rests)
    work = first.iterations * (counter.work + PASS_OVERHEAD * len(counter.batches))
    return FEW_RESTARTS if is_random and first.iterations > 1 and work <= CHEAP else 0


def _without_dust(point: Point, space: Space, climber: Climber, rarest: float) -> Point:
    """A probability on its way to 0 never gets there, so it is taken there, unless that loses."""
    is_dust = (
        space.free & (point.values > 0) & (point.values < DUST) & (point.expectation.counts < DUST * rarest)
    )
    if not is_dust.any():
        return point
    tidy = climber.at(space.shares(np.where(is_dust, 0, point.values), point.values))
    return tidy if tidy.score >= point.score - NEGLIGIBLE else point


def _with_idle_reset(found: Found, space: Space, starts: Floats, counter: Counter, least: float) -> Found:
    """A family that no longer bears on any example, as when its body has become impossible, gets its start.

    Two may each be idle only because of the other's value, so a reset that loses likelihood is halved.
    """
    values, expectation = found.values, found.expectation
    pending: list[Ints] = [np.flatnonzero(found.informed & (space.totals(expectation.counts) < least))]
    floor = expectation.log_likelihood - NEGLIGIBLE * max(1, abs(expectation.log_likelihood))
    for _ in range(MAX_RESETS):
        if not pending or not len(idle := pending.pop()):
            break
        reset = np.where(np.isin(space.stated.owners, idle), starts, values)
        if (trial := counter.expect(reset)).log_likelihood >= floor:
            values, expectation = reset, trial
        elif len(idle) > 1:
            pending += np.array_split(idle, 2)
    return Found(found.fit, values, expectation, space.totals(expectation.counts) >= least)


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
