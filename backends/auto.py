"""The choice among the backends."""

from collections.abc import Sequence

from backends.protocol import Result, Settings, backend
from compile.ground import GroundProgram
from compile.monitor import Monitor


def solve(program: GroundProgram, settings: Settings, monitor: Monitor) -> tuple[str, Sequence[Result]]:
    return "sdd", backend("sdd").solve(program, settings, monitor)
