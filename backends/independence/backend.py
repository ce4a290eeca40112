"""The method of independence: see docs/internals/independence.md."""

from collections.abc import Sequence

import numpy as np

from backends.circuit.model import Draft, Outputs
from backends.independence.evidence import MAX_CONNECTED, Ratios, ratios
from backends.independence.gates import MISSING
from backends.independence.model import ConditionedModel
from backends.independence.search import search
from backends.model import UNOBSERVED, Model, Offer, Request
from backends.protocol import Bounds, Result, Settings, Unsuitable
from compile.monitor import Monitor
from compile.program import searches
from compile.program.dependency import dependencies
from compile.program.ground import GroundProgram

# The credit counts literals that are worked on, beyond a fixed multiple of each atom's own.
LITERAL_SECONDS = 3e-7
LEAST_CREDIT = 20_000
LONGEST_SECONDS = 15
MANY_GOALS, GOAL_SECONDS = 20_000, 3e-5

PRODUCT_SECONDS, LAYER_SECONDS, ANSWER_SECONDS = 1e-8, 4e-6, 5e-7
EXACT_FACTOR = 100


def solve(program: GroundProgram, settings: Settings, monitor: Monitor) -> Sequence[Result]:
    """A result for every query, or else `Unsuitable`, which names one that the method cannot answer."""
    found = offer(Request(program, settings), monitor)
    if found.covers is not None:
        left = min(set(range(len(program.queries))).difference(found.covers))
        raise _refusal(program.queries[left].name)
    return found.solve()


def offer(request: Request, monitor: Monitor) -> Offer:
    """Builds the circuit at once, since only that shows which queries it covers.

    The estimate is of what is left, the evaluation. The model and the results are of the covered queries, in
    their order. The request's `seconds` limit only the work on goals that depend on each other.
    """
    program, settings = request.program, request.settings
    with monitor.stage("independence: decompose") as details:
        definitions, observations, true, totals, evidence = _accepted(request)
        credit = LEAST_CREDIT + min(request.seconds, LONGEST_SECONDS) / LITERAL_SECONDS
        gates = search(definitions, true >> 1, evidence >> 1, credit, monitor)
        draft = Draft(int(definitions.columns[-1]), 0)
        del definitions  # it is as large as the circuit will be
        nodes = gates.circuit(draft, np.concatenate([true, totals, evidence]))
        true, totals, evidence = np.split(nodes, [len(true), 2 * len(true)])
        covers = np.flatnonzero(true != MISSING)
        products = sum(len(layer.left) for layer in draft.layers)
        details.update(answers=len(covers), products=products, layers=len(draft.layers))
    if (evidence == MISSING).any():
        raise _refusal("the evidence")
    if program.queries and not len(covers):
        raise _refusal(program.queries[0].name)
    circuit = draft.finish(Outputs(true[covers], None, totals[covers], draft.product(evidence)))
    is_direct = request.observable or len(observations.choices)
    model: Model = ConditionedModel(circuit, observations) if is_direct else circuit
    seconds = PRODUCT_SECONDS * products * (EXACT_FACTOR if settings.exact else 1)
    return Offer(
        seconds + LAYER_SECONDS * len(draft.layers) + ANSWER_SECONDS * len(covers),
        f"independence gives {len(covers):,} of {len(true):,} answers by {products:,} products",
        lambda: model,
        lambda: _results(model, request, monitor),
        covers.tolist() if len(covers) < len(true) else None,
    )


def _accepted(request: Request) -> Ratios:
    program = request.program
    if request.worlds:
        raise Unsuitable("the independence backend gives probabilities, and no worlds")
    if program.constraints or not program.is_normal:
        raise Unsuitable("the independence backend takes no constraints and no answer-set rules")
    if _is_mostly_evidence(request):
        raise Unsuitable("the evidence depends on most of the program")
    asked = ratios(request)
    # A cycle may rule out stable models even if no query reads it.
    if request.settings.semantics == "credal" and (asked.definitions.levels == searches.UNREACHED).any():
        raise Unsuitable("under the credal semantics, the independence backend takes no cycles")
    return asked


def _is_mostly_evidence(request: Request) -> bool:
    """Many questions then nearly always tangle with it, and a large program has no time to make sure."""
    program, observed = request.program, [*(e.atom for e in request.program.evidence), *request.observable]
    goals = program.table.bodies.lengths
    if not observed or len(observed) + len(program.queries) <= MAX_CONNECTED:
        return False
    if goals.sum() < max(MANY_GOALS, request.seconds / GOAL_SECONDS):
        return False
    graph = dependencies(program)
    return bool(
        2 * goals[searches.reachable(graph.edges, np.array(observed))[graph.first_rule :]].sum() > goals.sum()
    )


def _refusal(subject: str) -> Unsuitable:
    return Unsuitable(
        f"the independence backend cannot answer {subject}: it rests on a cycle, or on goals that share "
        "too many choices\nLeave out --backend to have another method chosen."
    )


def _results(model: Model, request: Request, monitor: Monitor) -> Sequence[Result]:
    evidence = np.full((1, len(request.observable)), UNOBSERVED, np.int8)
    with monitor.stage("independence: evaluate"):
        marginals = model.marginals(request.program.choice_table, evidence, request.settings.exact)
    if request.settings.semantics == "credal":
        return [Bounds(probability, probability) for probability, _ in marginals]
    return marginals
