"""The total choices as an arithmetic circuit, with one product for each."""

from dataclasses import replace
from fractions import Fraction
from functools import partial, reduce

import numpy as np

from backends.circuit.layers import ONE
from backends.circuit.model import Draft, Outputs
from backends.circuit.worlds import CircuitWorlds
from backends.enumeration.worlds import ADVICE, MAX_TOTAL_CHOICES, Atoms, Worlds, fits, forecast
from backends.model import Model, Request
from compile.monitor import Monitor
from compile.program.choices import alternatives
from compile.program.ground import Distribution, GroundProgram
from compile.program.ragged import Ints, Mask


def build(request: Request, monitor: Monitor) -> Model:
    program, offsets = request.program, request.program.choice_table.weights.offsets
    forecast(program, monitor)
    listed = _with_every_outcome(program)
    with monitor.stage("clingo: enumerate") as details:
        shown = [*program.targets, *request.observable]
        worlds = Worlds(listed, shown, MAX_TOTAL_CHOICES, ADVICE)
        details.update(choices=len(worlds.choices))
        models = [(world.outcomes, *worlds.well_founded_model(world)) for world in worlds.each(monitor)]
    models = [model for model in models if fits(program, *model[1:])]
    true, possible = partial(_holds, [m[1] for m in models]), partial(_holds, [m[2] for m in models])
    draft = Draft(offsets[-1], len(request.observable))
    factors, options = [np.full(len(models), ONE)], alternatives(listed)
    for place, choice in enumerate(worlds.choices):
        columns = draft.weights[offsets[choice] : offsets[choice + 1]]
        outcomes = np.array([-1 if model[0][place] is None else model[0][place] for model in models], int)
        others = np.delete(columns, [outcome for outcome in options[choice] if outcome is not None])
        nodes = np.append(columns[:-1], draft.sums(np.zeros(len(others), int), 1, others))[outcomes]
        factors.append(nodes)
    for atom, (allows_false, allows_true) in zip(request.observable, draft.allows, strict=True):
        factors += [np.where(true(atom), ONE, allows_false), np.where(possible(atom), allows_true, ONE)]
    weights = reduce(draft.products, factors)
    atoms = [query.atom for query in program.queries]
    regions = [
        np.ones(len(models), bool),
        *map(true, atoms),
        *(possible(atom) & ~true(atom) for atom in atoms),
    ]
    sums = _sums(draft, weights, np.array(regions))
    holds, undefined = sums[1:].reshape(2, -1)
    model = draft.finish(Outputs(holds, undefined, np.full(len(atoms), sums[0]), sums[0]))
    model.announce(request, monitor)
    return CircuitWorlds.of(model, program.choice_table) if request.sampled else model


def _with_every_outcome(program: GroundProgram) -> GroundProgram:
    """No outcome has probability 0."""
    sizes = [len(chances.floats) for chances in program.choices]
    uniform = {size: Distribution([Fraction(1, size)] * (size - 1)) for size in set(sizes)}
    return replace(program, choices=[uniform[size] for size in sizes])


def _holds(models: list[Atoms], atom: int) -> Mask:
    return np.array([atom in model for model in models], bool)


def _sums(draft: Draft, weights: Ints, regions: Mask) -> Ints:
    groups, members = np.nonzero(regions)
    return draft.sums(groups, len(regions), weights[members])
