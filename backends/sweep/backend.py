"""The `sweep` backend."""

import numpy as np

from backends.circuit.layers import ONE
from backends.circuit.model import CircuitModel, Draft
from backends.circuit.worlds import CircuitWorlds, best_world
from backends.model import Model, Optimum, Request
from backends.protocol import Unsuitable
from backends.sweep.sweeping import EPOCH_SECONDS, Outcomes, Sweep
from compile.monitor import Monitor
from compile.passes.folding import detach_choices
from compile.program.columns import NO_CHOICE
from compile.program.dependency import dependencies
from compile.program.ground import NO_HEAD, GroundProgram
from compile.program.ragged import Ints, Mask, Ragged, offsets_of, ranges
from compile.program.structure import is_stratified

SCHEDULE_SECONDS = 2e-6  # for a literal


def build(request: Request, monitor: Monitor) -> Model:
    model = _circuit(request, monitor)
    return CircuitWorlds.of(model, request.program.choice_table) if request.sampled else model


def maximise(request: Request, monitor: Monitor) -> Optimum:
    """A sweep branches on a choice just where its body holds, unless the choice has been detached."""
    plain = set(request.program.used_choices) - _awkward_choices(request.program)
    return best_world(request, _circuit, monitor, plain)


def _circuit(request: Request, monitor: Monitor) -> CircuitModel:
    program, table, choices = request.program, request.program.table, request.program.choice_table
    facts = int(((table.choices != NO_CHOICE) & (table.bodies.lengths == 0)).sum())
    monitor.spend(SCHEDULE_SECONDS * program.literal_count, ahead=EPOCH_SECONDS * facts)
    if program.constraints or not is_stratified(program):
        raise Unsuitable("sweep takes no cycle through negation, and no constraint\nUse --backend sdd.")
    with monitor.stage("sweep") as details:
        draft = Draft(len(choices.weights.values), len(request.observable))
        swept = detach_choices(program, _awkward_choices(program))
        outcomes = _outcomes(swept, draft.weights, request.varying | ~choices.is_zero)
        sweep = Sweep(swept, request.observable, outcomes, draft, monitor)
        model = draft.finish(sweep.run())
        details.update(states=sweep.effort.rows, terms=sweep.effort.terms)
    model.announce(request, monitor)
    return model


def _awkward_choices(program: GroundProgram) -> set[int]:
    """Those that several rules share, or that are made on a cycle."""
    graph, choices = dependencies(program), program.table.choices
    is_shared = np.bincount(choices + 1)[choices + 1] > 1
    return set(choices[is_shared | graph.on_cycle[graph.first_rule :]].tolist()) - {NO_CHOICE}


def _outcomes(program: GroundProgram, weights: Ints, is_possible: Mask) -> Outcomes:
    table, choosing = program.table, program.table.choices != NO_CHOICE
    lengths = np.where(choosing, table.heads.lengths + 1, 0)
    columns = ranges(program.choice_table.weights.offsets[table.choices], lengths)
    heads = np.insert(
        table.heads.values[choosing[table.heads.owners]], np.cumsum(table.heads.lengths[choosing]), NO_HEAD
    )
    by_rule = Ragged(offsets_of(np.append(lengths, 1)), np.arange(len(columns) + 1))
    kept = by_rule.keep(np.append(is_possible[columns], True))
    return Outcomes(kept, np.append(heads, [NO_HEAD]), np.append(weights[columns], [ONE]))
