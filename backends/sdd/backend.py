"""The `sdd` backend."""

from collections.abc import Sequence

from backends.protocol import Result, Settings
from backends.sdd.credal import StableModels
from backends.sdd.diagram import Diagram
from backends.sdd.encoding import Request
from backends.sdd.manager import on_large_stack
from compile.monitor import Monitor
from compile.program.ground import GroundProgram


def solve(program: GroundProgram, settings: Settings, monitor: Monitor) -> Sequence[Result]:
    return on_large_stack(lambda: _solve(program, settings, monitor))


def _solve(program: GroundProgram, settings: Settings, monitor: Monitor) -> Sequence[Result]:
    atoms = [query.atom for query in program.queries]
    if settings.semantics == "credal":
        models = StableModels(program, settings, monitor)
        with monitor.stage("sdd: count"):
            return models.bounds(atoms)
    diagram = Diagram(Request(program, budget=settings.budget), monitor)
    with monitor.stage("sdd: count"):
        return diagram.marginals(atoms, settings.exact)
