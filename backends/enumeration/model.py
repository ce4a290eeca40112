"""The total choices as an arithmetic circuit, with one product for each."""

from dataclasses import replace
from fractions import Fraction
from functools import partial, reduce
from math import inf

import numpy as np

from backends.circuit.layers import ONE
from backends.circuit.model import Draft, Outputs
from backends.circuit.worlds import CircuitWorlds
from backends.enumeration.backend import ADVICE, MAX_TOTAL_CHOICES, fits, solve
from backends.enumeration.worlds import Atoms, Worlds
from backends.model import Model, Offer, Request, require_two_values
from compile.monitor import Monitor
from compile.program.choices import alternatives
from compile.program.ground import Distribution, GroundProgram, Rule
from compile.program.ragged import Ints, Mask


def build(request: Request, monitor: Monitor) -> Model:
    program, offsets = request.program, request.program.choice_table.weights.offsets
    made = {choice: program.atom_count + 1 + choice for choice in program.used_choices if request.worlds}
    listed = _with_every_outcome(program, made)
    with monitor.stage("clingo: enumerate") as details:
        shown = [*program.targets, *request.observable, *made.values()]
        worlds = Worlds(listed, shown, MAX_TOTAL_CHOICES, ADVICE)
        details.update(choices=len(worlds.choices))
        models = [(world.outcomes, *worlds.well_founded_model(world)) for world in worlds.each(monitor)]
    models = [model for model in models if fits(program, *model[1:])]
    true, possible = partial(_holds, [m[1] for m in models]), partial(_holds, [m[2] for m in models])
    draft, counted = Draft(offsets[-1], len(request.observable)), np.ones(len(models), bool)
    factors, options = [np.full(len(models), ONE)], alternatives(listed)
    for place, choice in enumerate(worlds.choices):
        columns = draft.weights[offsets[choice] : offsets[choice + 1]]
        outcomes = np.array([-1 if model[0][place] is None else model[0][place] for model in models], int)
        others = np.delete(columns, [outcome for outcome in options[choice] if outcome is not None])
        nodes = np.append(columns[:-1], draft.sums(np.zeros(len(others), int), 1, others))[outcomes]
        if choice in made:  # the worlds that differ only in an unmade choice count once
            counted &= true(made[choice]) | (outcomes == -1)
            nodes = np.where(true(made[choice]), nodes, ONE)
        factors.append(nodes)
    for atom, (allows_false, allows_true) in zip(request.observable, draft.allows, strict=True):
        factors += [np.where(true(atom), ONE, allows_false), np.where(possible(atom), allows_true, ONE)]
    weights = reduce(draft.products, factors)
    atoms = [query.atom for query in program.queries]
    regions = [counted, *map(true, atoms), *(possible(atom) & ~true(atom) for atom in atoms)]
    sums = _sums(draft, weights, np.array(regions) & counted)
    holds, undefined = sums[1:].reshape(2, -1)
    model = draft.finish(Outputs(holds, undefined, np.full(len(atoms), sums[0]), sums[0]))
    return CircuitWorlds.of(model, offsets, np.zeros(len(offsets) - 1, bool)) if request.worlds else model


def _with_every_outcome(program: GroundProgram, made: dict[int, int]) -> GroundProgram:
    """No outcome has probability 0, and each of the atoms in `made` holds where its choice is made."""
    sizes = [len(chances.floats) for chances in program.choices]
    uniform = {size: Distribution([Fraction(1, size)] * (size - 1)) for size in set(sizes)}
    marks = [Rule((made[rule.choice],), rule.body) for rule in program.rules if rule.choice in made]
    count, choices = program.atom_count + len(sizes), [uniform[size] for size in sizes]
    return replace(program, atom_count=count, rules=[*program.rules, *marks], choices=choices)


def _holds(models: list[Atoms], atom: int) -> Mask:
    return np.array([atom in model for model in models], bool)


def _sums(draft: Draft, weights: Ints, regions: Mask) -> Ints:
    groups, members = np.nonzero(regions)
    return draft.sums(groups, len(regions), weights[members])


def offer(request: Request, monitor: Monitor) -> Offer:
    require_two_values(request)
    once = partial(solve, request.program, request.settings, monitor)
    return Offer(inf, "it takes the total choices one by one", partial(build, request, monitor), once)
