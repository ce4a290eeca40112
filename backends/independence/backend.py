"""The method of independence: see docs/internals/independence.md."""

from contextlib import suppress
from typing import cast

import numpy as np

from backends.circuit.model import CircuitModel, Draft, Outputs
from backends.circuit.worlds import CircuitWorlds, best_world
from backends.independence.decomposition import LITERAL_SECONDS, search
from backends.independence.derivations import sums_of_products
from backends.independence.evidence import MAX_CONNECTED, Ratios, ratios
from backends.independence.gates import MISSING
from backends.independence.model import ConditionedModel
from backends.model import Model, Optimum, PartlySuitable, Request
from backends.protocol import Unsuitable
from compile.monitor import Monitor
from compile.program import searches
from compile.program.dependency import dependencies
from compile.program.ragged import Ints

# The credit counts literals that are worked on, beyond a fixed multiple of each atom's own.
LEAST_CREDIT, CREDIT_FOR_A_LITERAL, MOST_CREDIT = 120_000, 3, 50_000_000
CREDIT_GROWTH = 8
GOAL_SECONDS = 3e-5  # what it may take to find out that a goal is tangled with the evidence
WORTH_SPLITTING = 0.8  # the share of the rules that the queries which are not covered may need


def build(request: Request, monitor: Monitor) -> Model:
    """Only trying shows which formulas come apart, so the credit grows until all do."""
    program = request.program
    if program.constraints or not program.is_normal:
        raise Unsuitable("the independence backend takes no constraints and no answer-set rules")
    monitor.spend(2 * LITERAL_SECONDS * program.literal_count, ahead=_likely_waste(request))
    with monitor.stage("independence: translate"):
        asked = ratios(request)
    credit = least = LEAST_CREDIT + CREDIT_FOR_A_LITERAL * program.literal_count
    while True:
        try:
            return _model(request, asked, credit, monitor)
        except Unsuitable as refusal:
            if isinstance(refusal, PartlySuitable) or credit >= MOST_CREDIT:
                raise
        if credit == least:
            with suppress(Unsuitable), monitor.stage("independence: derivations"):
                return _finished(sums_of_products(request, monitor), request, monitor)
        credit *= CREDIT_GROWTH
        monitor.spend(0, ahead=LITERAL_SECONDS * credit)


def maximise(request: Request, monitor: Monitor) -> Optimum:
    return best_world(request, lambda own, within: cast(CircuitModel, build(own, within)), monitor)


def _model(request: Request, asked: Ratios, credit: float, monitor: Monitor) -> Model:
    program, (definitions, observations, true, totals, evidence) = request.program, asked
    with monitor.stage("independence: decompose") as details:
        gates = search(definitions, true >> 1, evidence >> 1, credit, monitor)
        draft = Draft(int(definitions.columns[-1]), 0)
        nodes = gates.circuit(draft, np.concatenate([true, totals, evidence]))
        true, totals, evidence = np.split(nodes, [len(true), 2 * len(true)])
        covered, missing = np.flatnonzero(true != MISSING), np.flatnonzero(true == MISSING)
        details.update(answers=len(covered), products=sum(len(layer.left) for layer in draft.layers))
    if (evidence == MISSING).any():
        raise Unsuitable(_refusal("the evidence"))
    if len(missing) and (not len(covered) or _needed_share(request, missing) > WORTH_SPLITTING):
        raise Unsuitable(_refusal(program.queries[missing[0]].name))
    circuit = draft.finish(Outputs(true[covered], None, totals[covered], draft.product(evidence)))
    model: Model = _finished(circuit, request, monitor)
    if request.observable or len(observations.choices):
        model = ConditionedModel(circuit, observations)
    if len(missing):
        some = PartlySuitable(_refusal(program.queries[missing[0]].name))
        some.queries, some.model = covered, model
        raise some
    return model


def _finished(circuit: CircuitModel, request: Request, monitor: Monitor) -> CircuitModel:
    circuit.announce(request, monitor)
    return CircuitWorlds.of(circuit, request.program.choice_table) if request.needs_worlds else circuit


def _needed_share(request: Request, queries: Ints) -> float:
    """Of the rules, by these queries and the evidence."""
    program, graph = request.program, dependencies(request.program)
    roots = [
        *(program.queries[q].atom for q in queries),
        *(e.atom for e in program.evidence),
        *request.observable,
    ]
    needed = searches.reachable(graph.edges, np.array(roots, int))[graph.first_rule :]
    return float(np.average(needed, weights=1 + program.table.bodies.lengths))


def _likely_waste(request: Request) -> float:
    """Where the evidence reads most of the program, many questions nearly always tangle with it."""
    program = request.program
    observed = len(program.evidence) + len(request.observable)
    if not observed or observed + len(program.queries) <= MAX_CONNECTED or not len(program.rules):
        return 0.0
    is_tangled = _needed_share(request, np.zeros(0, int)) > 0.5
    return is_tangled * GOAL_SECONDS * len(program.table.bodies.values)


def _refusal(subject: str) -> str:
    return (
        f"the independence backend cannot answer {subject}: it rests on a cycle, or on goals that share "
        "too many choices\nLeave out --backend to have another method chosen."
    )
