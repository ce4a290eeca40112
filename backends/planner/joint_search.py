"""The jointly most probable values of the queries, by branch and bound over any compiled model."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import inf, log
from operator import itemgetter

import numpy as np

from backends import registry
from backends.model import EXPECTED_RUNS, Model, Optimum, Relaxed, Request
from backends.planner.noisy_ors import Diagnosis
from backends.protocol import Unsuitable
from backends.race import Allowance, Meter
from backends.search import FREE, Findings, Problem, Search, run_searches
from compile.errors import ImpossibleEvidence, LimitError
from compile.monitor import Monitor
from compile.passes.parts import Splitter
from compile.program.ragged import Ints

ROUNDING = 1e-12  # by which a model's probability may be too small
GROWTH = 2.0  # a search grows about as this power of its bound
BRIEF, BRIEF_FOR_A_LITERAL = 1.0, 1e-4  # the seconds that a part, or a relaxation, is worth
SPLITTING_SECONDS = 1e-5  # for a literal
FEW_NODES = 16  # they mostly settle queries that exclude each other, with no need for a relaxation


def search(
    request: Request,
    monitor: Monitor,
    *,
    maximise: Callable[[Request, Monitor], Optimum],
    build: Callable[[Request, Monitor], Model],
) -> Optimum:
    """Independent parts are searched apart, unless a method can `maximise` them quickly."""
    program = request.program
    monitor.spend(SPLITTING_SECONDS * program.literal_count)
    parts = [(part.program, part.queries) for part in Splitter(program).independent(len(program.rules) + 1)]
    if max((len(queries) for _, queries in parts), default=len(program.queries)) <= 1:
        return _by_marginals(request, build(Request(program, request.settings), monitor))
    settled, known, searches = 0.0, np.zeros(len(program.queries), int), list[tuple[Ints, Search]]()
    for part, queries in parts or [(program, np.arange(len(known)))]:
        own = replace(request, program=part)
        optimum = None
        if len(queries) <= 1:
            optimum = _by_marginals(own, build(Request(part, request.settings), monitor))
        elif parts:
            with suppress(Unsuitable, LimitError):
                optimum = maximise(own, _briefly(own, monitor))
        if optimum:
            settled, known[queries] = settled + optimum.value, optimum.values
        else:
            searches.append((queries, Search(_problem(own, build, monitor))))

    def best_so_far() -> Optimum:
        for queries, search in searches:
            known[queries] = search.solution
        value, bound = sum(s.value for _, s in searches), sum(s.bound for _, s in searches)
        return Optimum(settled + value, known.copy(), settled + bound)

    if not run_searches([search for _, search in searches], best_so_far, request.settings.max_nodes, monitor):
        raise ImpossibleEvidence
    return best_so_far()._replace(bound=None)


def _by_marginals(request: Request, model: Model) -> Optimum:
    """Queries that are independent of each other each take their likelier value."""
    weights = request.program.choice_table.weights.values[None]
    (chances,), (logarithm,) = model.evaluate(weights, np.zeros((1, 0), np.int8))
    if logarithm == -inf:
        raise ImpossibleEvidence
    doubts = np.minimum(chances, 1 - chances).clip(0)
    return Optimum(float(logarithm + np.log1p(-doubts).sum()), (chances > 0.5 + ROUNDING).astype(int))


def _briefly(request: Request, monitor: Monitor) -> Monitor:
    return Allowance(monitor, BRIEF + BRIEF_FOR_A_LITERAL * request.program.literal_count)


def _problem(request: Request, build: Callable[[Request, Monitor], Model], monitor: Monitor) -> Problem:
    with suppress(Unsuitable):
        return Diagnosis(request.program)
    return _JointValues(request, build, monitor)


def _best_relaxed(request: Request, monitor: Monitor) -> Relaxed | None:
    """The bounds that promise the shortest search, by their value at its root and their cost."""
    found, root = list[tuple[float, Relaxed]](), np.full((1, len(request.program.queries)), FREE)
    for method in map(registry.module, registry.EXACT):
        if hasattr(method, "relax"):
            with suppress(Unsuitable, LimitError):
                relaxed = method.relax(request, _briefly(request, monitor))
                found.append((relaxed(root)[0] + log(relaxed.seconds) / GROWTH, relaxed))
    return min(found, key=itemgetter(0))[1] if found else None


class _JointValues:
    """The search problem of MAP, in which a node gives values to some of the queries.

    No completion of a node is more probable than the node together with one more value.
    A junction tree or a diagram gives a second and closer bound, by taking some maxima before the sums.
    """

    def __init__(
        self, request: Request, build: Callable[[Request, Monitor], Model], monitor: Monitor
    ) -> None:
        program, meter = request.program, Meter(monitor)
        self._model = build(Request(program, observable=[query.atom for query in program.queries]), meter)
        self.seconds = 2 * meter.sure_seconds / EXPECTED_RUNS
        self._weights = program.choice_table.weights.values[None]
        self.sizes: Ints = np.full(len(program.queries), 2)
        self.cost = 1 + len(program.rules)
        self._relax, self._examined = partial(_best_relaxed, request, monitor), 0
        self._relaxed: Relaxed | None = None

    def examine(self, nodes: Ints, best: float) -> Findings:
        if self._examined <= FEW_NODES < self._examined + len(nodes):
            self._relaxed = self._relax()
            self.seconds += self._relaxed.seconds if self._relaxed else 0
        self._examined += len(nodes)
        chances, logs = self._model.evaluate(self._weights, nodes.astype(np.int8))
        chances = np.nan_to_num(chances)
        is_free, likelier = nodes == FREE, (chances > 0.5 + ROUNDING).astype(nodes.dtype)
        doubt = np.where(is_free, np.minimum(chances, 1 - chances), 0).clip(0)
        guesses = np.where(is_free, likelier, nodes)
        values = self._model.evaluate(self._weights, guesses.astype(np.int8)).log_evidence
        best = max(best, values.max())
        # The less likely value is ruled out if it alone is too improbable.
        is_settled = is_free & (logs[:, None] + np.log(doubt + ROUNDING) < best) if best > -inf else False
        bounds = logs + np.log1p(-doubt.max(axis=1, initial=0))
        nodes = np.where(is_settled, likelier, nodes)
        if self._relaxed:
            bounds = np.minimum(bounds, self._relaxed(nodes))
        return Findings(nodes, bounds, doubt, guesses, values)
