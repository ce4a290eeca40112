"""The `sweep` backend. How many states it reaches is known only by sweeping, so its offer does the work."""

from collections.abc import Sequence

import numpy as np

from backends.circuit.layers import ONE
from backends.circuit.model import CircuitModel, Draft
from backends.circuit.worlds import CircuitWorlds
from backends.model import Offer, Request
from backends.protocol import Bounds, Result, Settings, Unsuitable
from backends.sweep.effort import Effort, require_time
from backends.sweep.states import Outcomes
from backends.sweep.sweeping import Sweep
from compile.monitor import Monitor
from compile.passes.folding import detach_choices
from compile.passes.one_hot import UNWEIGHTED, one_hot
from compile.program.columns import NO_CHOICE
from compile.program.dependency import dependencies
from compile.program.ground import NO_HEAD, GroundProgram
from compile.program.ragged import Ints, Mask, Ragged, offsets_of, ranges

TERM = 2e-8  # seconds
RATIONAL_TERM = 2e-6


def solve(program: GroundProgram, settings: Settings, monitor: Monitor) -> Sequence[Result]:
    return offer(Request(program, settings), monitor).solve()


def offer(request: Request, monitor: Monitor) -> Offer:
    program, settings = request.program, request.settings
    table = program.table
    require_time(int(((table.choices != NO_CHOICE) & (table.bodies.lengths == 0)).sum()), 0, request.seconds)
    if program.constraints or not dependencies(program).is_stratified:
        raise Unsuitable("sweep takes no cycle through negation, and no constraint\nUse --backend sdd.")
    with monitor.stage("sweep") as details:
        model, effort = _compile(request, monitor)
        details.update(states=effort.rows, terms=effort.terms)

    def answers() -> Sequence[Result]:
        with monitor.stage("sweep: count"):
            found = model.marginals(program.choices, np.zeros(0, np.int8), settings.exact)
        return [Bounds(p, p) for p, _ in found] if settings.semantics == "credal" else found

    seconds = effort.terms * (RATIONAL_TERM if settings.exact else TERM)
    return Offer(seconds, f"a sweep reaches at most {effort.rows:,} states at a time", lambda: model, answers)


def _compile(request: Request, monitor: Monitor) -> tuple[CircuitModel, Effort]:
    choices = request.program.choice_table
    draft = Draft(len(choices.weights.values), len(request.observable))
    swept, columns = _with_plain_choices(request)
    weights = np.where(columns == UNWEIGHTED, ONE, draft.weights[columns])
    is_possible = request.varying | (columns == UNWEIGHTED) | ~choices.is_zero[columns]
    sweep = Sweep(swept, request.observable, _outcomes(swept, weights, is_possible), draft, request.seconds)
    model = draft.finish(sweep.run(monitor))
    if request.worlds:
        model = CircuitWorlds.of(model, choices.weights.offsets, np.zeros(len(choices), bool))
    return model, sweep.effort


def _with_plain_choices(request: Request) -> tuple[GroundProgram, Ints]:
    """A program in which no choice is shared or on a cycle, and the outcome column of each of its weights."""
    program, graph = request.program, dependencies(request.program)
    choices = program.table.choices
    is_shared = np.bincount(choices + 1)[choices + 1] > 1
    awkward = set(choices[is_shared | graph.on_cycle[graph.first_rule :]].tolist()) - {NO_CHOICE}
    if awkward and request.worlds:
        changed, columns = one_hot(program, awkward, unmade=True)
        return changed, np.array(columns)
    return detach_choices(program, awkward), np.arange(len(program.choice_table.weights.values))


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
