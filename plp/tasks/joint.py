"""The jointly most probable values of the queries, with everything else summed out: marginal MAP."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from math import inf

import numpy as np

from backends import planner
from backends.jtree import maxima
from backends.model import Request
from backends.protocol import Marginal, Settings, Unsuitable
from backends.sample.bits import Floats
from compile.errors import ImpossibleEvidence, LimitError
from compile.monitor import Monitor
from compile.passes.parts import Splitter
from compile.program.ground import GroundProgram, Query, Rule
from compile.program.ragged import Ints
from plp.grounding.grounder import ground
from plp.tasks import joint_tables
from plp.tasks.marginals import require_query
from plp.tasks.precision import Reported, from_logarithm, logarithm, tidy
from plp.tasks.preparing import Job, naming_conflicts, own_row, require_stratified
from plp.tasks.results import Assignment
from plp.tasks.searching import FREE, Findings, Search, run_searches

WITH_TREE = ("auto", "jtree")  # the backends that may use a junction tree
WITH_TABLES = ("sdd", "independence")  # those whose cost does not double with each guess at a query
ROUNDING = 1e-12  # by which a model's probability may be too small


def most_probable_values(job: Job, max_nodes: int, monitor: Monitor) -> Assignment:
    """The best values of the queries. If a limit stops the search, the monitor has the best so far."""
    require_query(job.program)
    asked = ground(job.program, replace(job.options, merge=True), monitor)
    require_stratified(asked, "map")
    program = replace(asked, queries=list({query.atom: query for query in asked.queries}.values()))

    def assignment(log: float, values: Ints, log_bound: float | None = None) -> Assignment:
        truth = {query.atom: bool(value) for query, value in zip(program.queries, values, strict=True)}
        world = {query.name: truth[query.atom] for query in asked.queries}
        return Assignment(from_logarithm(log), min(log, 0.0), world, log_bound)

    with naming_conflicts(program):
        log, values = _eliminate(program, job, monitor) or _search(
            program, assignment, job, max_nodes, monitor
        )
    if not job.exact:
        return assignment(log, values)
    probability = _exact_probability(program, values, job.backend, monitor)
    return replace(assignment(logarithm(probability), values), probability=probability)


def _eliminate(program: GroundProgram, job: Job, monitor: Monitor) -> tuple[float, Ints] | None:
    """Sum out the rest before any query is maximised, if that order is narrow."""
    with suppress(Unsuitable, LimitError):
        if job.backend in WITH_TREE:
            return maxima.most_probable(program, monitor)
        if job.backend in WITH_TABLES and program.queries:
            return joint_tables.most_probable(program, job.backend, monitor)
    return None


def _search(
    program: GroundProgram,
    assignment: Callable[[float, Ints, float], Assignment],
    job: Job,
    max_nodes: int,
    monitor: Monitor,
) -> tuple[float, Ints]:
    parts = [(part.program, part.queries) for part in Splitter(program).independent(len(program.rules) + 1)]
    settled, known, searches = 0.0, np.zeros(len(program.queries), int), list[tuple[Ints, Search]]()
    with monitor.stage("compile"):
        for part, queries in parts or [(program, np.arange(len(known)))]:
            if parts and (found := _eliminate(part, job, Monitor())):
                settled, known[queries] = settled + found[0], found[1]
            else:
                searches.append((queries, Search(_JointValues(part, job.backend))))

    def best() -> tuple[float, Ints]:
        for queries, search in searches:
            known[queries] = search.solution
        return settled + sum(search.value for _, search in searches), known

    def best_so_far() -> Assignment:
        return assignment(*best(), settled + sum(search.bound for _, search in searches))

    if not run_searches([search for _, search in searches], best_so_far, max_nodes, monitor):
        raise ImpossibleEvidence
    return best()


class _JointValues:
    """The search problem of MAP, in which a node gives values to some of the queries.

    No completion of a node is more probable than the node together with one more value.
    A junction tree gives a second and closer bound, by taking some maxima before the sums.
    """

    def __init__(self, program: GroundProgram, backend: str) -> None:
        request = Request(program, observable=[query.atom for query in program.queries])
        self._model, self._weights = planner.build(request, Monitor(), backend), own_row(program)[0]
        self.sizes: Ints = np.full(len(program.queries), 2)
        self.cost = 1 + len(program.rules)
        self._relaxed: Callable[[Ints], Floats] | None = None
        if backend in WITH_TREE:
            with suppress(Unsuitable, LimitError):
                self._relaxed = maxima.Relaxation(program, Monitor())

    def examine(self, nodes: Ints, best: float) -> Findings:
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


def _exact_probability(program: GroundProgram, values: Ints, backend: str, monitor: Monitor) -> Reported:
    literals = [
        query.atom if value else -query.atom for query, value in zip(program.queries, values, strict=True)
    ]
    literals += [seen.atom if seen.value else -seen.atom for seen in program.evidence]
    together = program.atom_count + 1
    rules: Sequence[Rule] = [*program.rules, Rule((together,), tuple(dict.fromkeys(literals)))]
    joint = replace(program, atom_count=together, rules=rules, queries=[Query("", together)], evidence=())
    (result,) = planner.solve(joint, Settings(exact=True), monitor, backend)[1]
    assert isinstance(result, Marginal)
    return tidy(result.probability, exact=True)
