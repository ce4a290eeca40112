"""What surrounds the fit: which outcomes may happen, where to start, and which start did best."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from compile.monitor import Monitor
from compile.program.ragged import Mask
from plp.tasks.learning.counting import Survey
from plp.tasks.learning.fitting import Climber, Fit
from plp.tasks.learning.options import LearningOptions
from plp.tasks.learning.problem import Problem
from plp.tasks.learning.space import Space

if TYPE_CHECKING:
    from backends.model import Floats

FEW_RESTARTS = 4
CHEAP = 200_000  # the work of a first fit, as rows times outcome columns, that is worth repeating unasked
PASS_OVERHEAD = 500  # for each batch, in the same unit
NUDGE = 0.01  # the share of a random point that is mixed into a start under which an example is impossible
BETTER = 1e-6  # by which a later start must win, so that among equal fits the user's own start is kept
NEGLIGIBLE = 1e-9  # an expected count


class Found(NamedTuple):
    fit: Fit
    values: Floats  # the fit's, tidied
    informed: Mask  # the families that some example bears on


def search(problem: Problem, options: LearningOptions, monitor: Monitor) -> Found:
    random = np.random.default_rng(options.seed)
    with monitor.stage("learn: survey"):
        anywhere = problem.space.draw(random)
        if len(impossible := problem.counter.impossible(anywhere)):
            problem.refuse(int(impossible[0]))
        survey = problem.counter.survey(anywhere)
        informed = problem.space.totals(survey.counts) > 0
        space = _with_whole_disjunctions(problem, survey, informed, anywhere)
    with monitor.stage("learn: fit") as details:
        pseudo_counts = options.prior * (space.free & space.spread(informed & (space.mass > 0)))
        climber = Climber(space, problem.counter.expect, pseudo_counts)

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
        restarts = _restarts(problem, best) if options.restarts is None else options.restarts
        for _ in range(restarts):
            draw = space.draw(random)
            fit = fit_from(space.shares(np.where(space.stated.values == 0, 0, draw), draw))
            best = fit if fit.point.score > best.point.score + BETTER else best
        details.update(starts=restarts + 1, iterations=best.iterations)
    values = _without_dust(space, best.point.values, best.point.expectation.counts + pseudo_counts)
    return Found(best, np.where(space.spread(informed), values, problem.space.even_start()), informed)


def _with_whole_disjunctions(problem: Problem, survey: Survey, informed: Mask, anywhere: Floats) -> Space:
    """Some head of a disjunction holds, unless an example shows that none does."""
    space = problem.space
    whole = informed & (space.stated.lengths > 2) & (survey.forced[space.rests] == 0)
    if whole.any():
        # An example may show that one of several disjunctions has no head, without showing which.
        doubtful = problem.counter.impossible(space.without_rests(whole).shares(anywhere, anywhere))
        whole &= problem.counter.survey(anywhere, doubtful).counts[space.rests] == 0
    return space.without_rests(whole)


def _restarts(problem: Problem, first: Fit) -> int:
    """Random starts are tried again if that is cheap. Complete data takes one step, and has one peak."""
    space, counter = problem.space, problem.counter
    is_random = np.isnan(space.stated.values).sum() > len(space.rests)
    work = first.iterations * (counter.work + PASS_OVERHEAD * len(counter.batches))
    return FEW_RESTARTS if is_random and first.iterations > 1 and work <= CHEAP else 0


def _without_dust(space: Space, values: Floats, counts: Floats) -> Floats:
    """A probability on its way to 0 never gets there, so it is taken the rest of the way."""
    is_dust = (values < NEGLIGIBLE) & (
        counts < NEGLIGIBLE * np.minimum(space.spread(space.totals(counts)), 1)
    )
    return space.shares(np.where(is_dust, 0, values), values)
