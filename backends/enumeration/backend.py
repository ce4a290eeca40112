"""The `clingo` backend: the semantics as they are defined, one total choice at a time.

It shares no inference with the other backends, which makes it their cross-check. It counts in integers.
"""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from backends.enumeration import credal
from backends.enumeration.worlds import ADVICE, MAX_TOTAL_CHOICES, Atoms, Worlds
from backends.protocol import Marginal, Result, Settings
from compile.errors import ImpossibleEvidence
from compile.monitor import Monitor
from compile.program.ground import GroundProgram

__all__ = ["ADVICE", "MAX_TOTAL_CHOICES", "fits", "solve"]


def solve(program: GroundProgram, settings: Settings, monitor: Monitor) -> Sequence[Result]:
    if settings.semantics == "credal":
        results = credal.solve(program, settings, monitor).results
        if None in results:
            raise ImpossibleEvidence
        return [result for result in results if result is not None]
    with monitor.stage("clingo: enumerate") as details:
        worlds = Worlds(program, program.targets, int(settings.budget or MAX_TOTAL_CHOICES), ADVICE)
        details.update(choices=len(worlds.choices))
        return _marginals(program, worlds, monitor)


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
