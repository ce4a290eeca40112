"""The `clingo` backend: the semantics as they are defined, one total choice at a time.

It shares no inference with the other backends, which makes it their cross-check. It counts in integers.
"""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from backends.enumeration.worlds import Atoms, World, Worlds
from backends.protocol import Bounds, Marginal, Result, Settings, credal_bounds
from compile.errors import ImpossibleEvidence
from compile.monitor import Monitor
from compile.program.choices import no_stable_model
from compile.program.ground import GroundProgram

MAX_TOTAL_CHOICES = 2**18
FEW_MODELS = 8
ADVICE = "The clingo backend takes them one by one. The default backend does not."


def solve(program: GroundProgram, settings: Settings, monitor: Monitor) -> Sequence[Result]:
    with monitor.stage("clingo: enumerate") as details:
        worlds = Worlds(program, program.targets, int(settings.budget or MAX_TOTAL_CHOICES), ADVICE)
        details.update(choices=len(worlds.choices))
        return (_bounds if settings.semantics == "credal" else _marginals)(program, worlds, monitor)


def fits(program: GroundProgram, true: Atoms, possible: Atoms) -> bool:
    """Whether a model agrees with the evidence. An undefined atom agrees with neither value."""
    return all(e.atom in true if e.value else e.atom not in possible for e in program.evidence)


def _marginals(program: GroundProgram, worlds: Worlds, monitor: Monitor) -> list[Marginal]:
    total, holds, undefined = 0, Counter[int](), Counter[int]()
    for world in worlds.each(monitor):
        true, possible = worlds.well_founded_model(world)
        if fits(program, true, possible):
            total += world.weight
            for atom in possible:
                (holds if atom in true else undefined)[atom] += world.weight
    if not total:
        raise ImpossibleEvidence
    return [
        Marginal(Fraction(holds[q.atom], total), Fraction(undefined[q.atom], total)) for q in program.queries
    ]


def _bounds(program: GroundProgram, worlds: Worlds, monitor: Monitor) -> list[Bounds]:
    # By literal: the weight of the worlds where some stable model has it and the evidence, and where all do.
    some, every, is_possible = Counter[int](), Counter[int](), False
    atoms = {query.atom for query in program.queries}
    for world in worlds.each(monitor):
        models = _witnesses(program, worlds, world)
        fitting = [model for model in models if fits(program, model, model)]
        is_possible = is_possible or bool(fitting)
        literals = {atom if atom in model else -atom for model in fitting for atom in atoms}
        for literal in literals:
            some[literal] += world.weight
            if len(fitting) == len(models) and -literal not in literals:
                every[literal] += world.weight
    if not is_possible:
        raise ImpossibleEvidence
    return [
        credal_bounds(*map(Fraction, (every[atom], some[atom], some[-atom], every[-atom])))
        for _, atom in program.queries
    ]


def _witnesses(program: GroundProgram, worlds: Worlds, world: World) -> list[Atoms]:
    """Enough of a world's stable models, of which there may be very many, to show all that can happen."""
    models = worlds.stable_models(world, FEW_MODELS)
    if not models:
        raise no_stable_model(program, dict(zip(worlds.choices, world.outcomes, strict=True)))
    if len(models) == FEW_MODELS:
        evidence = [e.atom if e.value else -e.atom for e in program.evidence]
        wishes = [[*evidence, sign * query.atom] for query in program.queries for sign in (1, -1)]
        for wish in [evidence, *wishes, *([-literal] for literal in evidence)]:
            models += worlds.stable_models(world, 1, wish)
    return models
