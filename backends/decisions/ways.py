"""The ways to the best strategy, as entries of the planner's race. All of them are exact."""

from collections import deque
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from backends.decisions import diagrams
from backends.decisions.coverage import has_diminishing_returns
from backends.decisions.evaluation import Build, Evaluator
from backends.decisions.induction import best_by_induction
from backends.decisions.problem import Problem, independent_problems, joined
from backends.decisions.strategies import best_by_search
from backends.decisions.tables import Colouring, best_by_tables
from backends.model import UNMADE, Optimum, Request
from backends.race import Entry, Halt, race
from backends.sdd.orders import LAST_STEPS_FIRST, TALLEST_FIRST
from compile.monitor import Monitor, Relay

# Parts whose tables take about as many strategies share a model. Up to the last of these numbers, filling
# the tables takes hardly longer than compiling that model.
BUNDLES = 64, 4_096
# The way that is likeliest to win has a head start, in seconds.
HEAD_START, HEAD_START_FOR_A_LITERAL, HEAD_START_FOR_A_PART = 0.05, 3e-5, 0.02
SWEEP_PACE, UNLIKELY, HOPELESS = 0.5, 3.0, 10.0  # paces; a sweep that will lose soon forecasts that itself


class Planner(NamedTuple):
    """What the ways need of the planner: the names of the methods that it may use, and two of its tasks."""

    methods: Collection[str]
    build: Build
    maximise: Callable[[Request, Monitor], Optimum]


def entries(request: Request, planner: Planner) -> list[Entry[Optimum]]:
    parts = independent_problems(request)
    if len(parts) == 1:
        return _ways_for_a_part(request, parts[0], planner)
    bundles: dict[int, list[Problem]] = {}
    for number, part in enumerate(parts, len(BUNDLES)):
        strategies = Colouring(part).strategies
        key = next((rank for rank, most in enumerate(BUNDLES) if strategies <= most), number)
        bundles.setdefault(key, []).append(part)

    def by_parts(problems: Sequence[Problem], start: float = 0.0) -> Entry[Optimum]:
        return Entry("independent parts", partial(_by_parts, request, problems, planner), start)

    if len(bundles) != 1:
        return [by_parts([joined(bundles[key]) for key in sorted(bundles)])]

    def by_tables(monitor: Monitor) -> Optimum:
        whole = joined(parts)
        return best_by_tables(
            Colouring(whole), _evaluator(whole, planner, monitor), request.settings, monitor
        )

    later = _head_start(request) + HEAD_START_FOR_A_PART * len(parts)
    return [Entry("tables", by_tables), by_parts(parts, later)._replace(pace=HOPELESS)]


def _ways_for_a_part(request: Request, problem: Problem, planner: Planner) -> list[Entry[Optimum]]:
    colouring, later = Colouring(problem), _head_start(request)

    def by_model(monitor: Monitor) -> Optimum:
        evaluator = _evaluator(problem, planner, monitor)
        tables = partial(best_by_tables, colouring, evaluator, request.settings)
        search = partial(best_by_search, problem, evaluator, request.settings, planner.build)
        return race([Entry("tables", tables), Entry("search", search, later / 2)], monitor, "decide")[1]

    model, inductions = Entry("tables or a search", by_model), _inductions(problem, planner.methods, later)
    if colouring.strategies <= BUNDLES[-1]:
        lag = HOPELESS
    elif not inductions or (not problem.constraints and has_diminishing_returns(problem)):
        lag = UNLIKELY
    else:
        return [model._replace(start=2 * later, pace=UNLIKELY), *inductions]
    return [model, *(way._replace(start=lag * later, pace=lag * way.pace) for way in inductions)]


def _inductions(problem: Problem, methods: Collection[str], later: float) -> list[Entry[Optimum]]:
    """A walk that starts with the tallest goals meets each decision where it acts, and not where it costs."""

    def run(draw: Callable[[Problem, Monitor], diagrams.Diagram], monitor: Monitor) -> Optimum:
        return problem.optimum(best_by_induction(draw(problem, monitor), monitor))

    ways = []
    if "sweep" in methods and not problem.steers_evidence:
        ways.append(Entry("induction on a sweep", partial(run, diagrams.swept), 0.0, SWEEP_PACE))
    if "sdd" in methods and not problem.steers_evidence:
        for walk, pace in (TALLEST_FIRST, UNLIKELY), (LAST_STEPS_FIRST, 1.0):
            draw = partial(diagrams.compiled, walk)
            ways.append(Entry(f"induction on a BDD, {walk.name}", partial(run, draw), pace * later, pace))
    return ways


def _head_start(request: Request) -> float:
    return HEAD_START + HEAD_START_FOR_A_LITERAL * request.program.literal_count


def _evaluator(problem: Problem, planner: Planner, monitor: Monitor) -> Evaluator:
    program = problem.asking(term.atom for term in problem.terms)
    return Evaluator(program, problem.decisions, planner.build, monitor)


def _by_parts(request: Request, parts: Sequence[Problem], planner: Planner, monitor: Monitor) -> Optimum:
    """A part that needs a search waits, once it has some strategy, until all the others have one too."""
    gathering, waiting = _Gathering(monitor, request, len(parts)), deque(enumerate(parts))
    while waiting:
        gathering.part, part = waiting.popleft()
        try:
            gathering.found[gathering.part] = planner.maximise(part.narrowing(request), gathering)
        except _Postponed:
            waiting.append((gathering.part, part))
    return gathering.whole()._replace(bound=None)


class _Postponed(Halt):
    """Ends the race of one part, which is run again later."""


class _Gathering(Relay):
    """Makes the best strategy so far of one `part` into one of the whole."""

    def __init__(self, parent: Monitor, request: Request, count: int) -> None:
        super().__init__(parent)
        self.part, self.found = 0, dict[int, Optimum]()
        self._count, self._choices = count, len(request.program.choices)

    def whole(self) -> Optimum:
        outcomes = np.full(self._choices, UNMADE)
        for optimum in self.found.values():
            np.maximum(outcomes, optimum.values, out=outcomes)
        return Optimum(0.0, outcomes, gap=sum(optimum.gap or 0.0 for optimum in self.found.values()))

    def interim(self, result: object) -> None:
        if isinstance(result, Optimum):
            self.found[self.part] = result
            if len(self.found) < self._count:
                raise _Postponed("the other parts come first")
            super().interim(self.whole())
