"""The jointly most probable values of the queries, with everything else summed out: marginal MAP."""

from dataclasses import replace

from backends import planner
from backends.model import Optimum, Request
from backends.protocol import Marginal, Settings
from compile.monitor import Monitor
from compile.program.ground import GroundProgram, Query, Rule
from compile.program.ragged import Ints
from plp.grounding.grounder import ground
from plp.tasks.marginals import require_query
from plp.tasks.precision import Reported, from_logarithm, logarithm, tidy
from plp.tasks.preparing import Job, Naming, naming_conflicts, require_float_weights, require_stratified
from plp.tasks.results import Assignment


def most_probable_values(job: Job, max_nodes: int, monitor: Monitor) -> Assignment:
    """The best values of the queries. If a limit stops the search, the monitor has the best so far."""
    require_query(job.program)
    asked = ground(job.program, replace(job.options, merge=True), monitor)
    require_stratified(asked, "map")
    program = replace(asked, queries=list({query.atom: query for query in asked.queries}.values()))

    require_float_weights(program)

    def assignment(optimum: Optimum) -> Assignment:
        log, values, log_bound, _ = optimum
        truth = {query.atom: bool(value) for query, value in zip(program.queries, values, strict=True)}
        world = {query.name: truth[query.atom] for query in asked.queries}
        return Assignment(from_logarithm(log), min(log, 0.0), world, log_bound)

    request = Request(program, Settings(max_nodes=max_nodes), maximised="queries")
    with naming_conflicts(program):
        best = planner.maximise(request, Naming(monitor, assignment), job.backend)
    monitor.interim(None)
    if not job.exact:
        return assignment(best)
    probability = _exact_probability(program, best.values, job.backend, monitor)
    return replace(assignment(best._replace(value=logarithm(probability))), probability=probability)


def _exact_probability(program: GroundProgram, values: Ints, backend: str, monitor: Monitor) -> Reported:
    literals = [
        query.atom if value else -query.atom for query, value in zip(program.queries, values, strict=True)
    ]
    literals += [seen.atom if seen.value else -seen.atom for seen in program.evidence]
    together = program.atom_count + 1
    rules = [*program.rules, Rule((together,), tuple(dict.fromkeys(literals)))]
    joint = replace(program, atom_count=together, rules=rules, queries=[Query("", together)], evidence=())
    (result,) = planner.solve(joint, Settings(exact=True), monitor, backend)[1]
    assert isinstance(result, Marginal)
    return tidy(result.probability, exact=True)
