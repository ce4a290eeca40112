"""The `clingo` backend: the semantics as they are defined, one total choice at a time.

It shares no inference with the other backends, which makes it their cross-check. It counts in integers.
Only the best world is not found by enumeration, but by clasp's search.
"""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from backends.enumeration.model import build
from backends.enumeration.optimisation import maximise
from backends.enumeration.worlds import ADVICE, MAX_TOTAL_CHOICES, Worlds, fits, forecast
from backends.model import Request
from backends.protocol import Marginal, Result
from compile.errors import ImpossibleEvidence
from compile.monitor import Monitor
from compile.program.ground import GroundProgram

__all__ = ["build", "maximise", "solve"]


def solve(request: Request, monitor: Monitor) -> Sequence[Result]:
    program = request.program
    forecast(program, monitor)
    with monitor.stage("clingo: enumerate") as details:
        worlds = Worlds(program, program.targets, MAX_TOTAL_CHOICES, ADVICE)
        details.update(choices=len(worlds.choices))
        return _marginals(program, worlds, monitor)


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
