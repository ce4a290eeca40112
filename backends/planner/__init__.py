"""The choice of a method, and the running of it.

`planning` races the methods, `splitting` and `pieces` take a request apart and put its results together.
`joint_search` finds the best values of queries for which no method has a maximum of its own, and
`noisy_ors` bounds those of a diagnosis. `proving` finds minimal proofs. `credal` takes the questions about
stable models, and `one_model` makes an ordinary program of one that has a single model in each world.
"""

from collections.abc import Sequence

from backends.planner import planning
from backends.planner.credal import masses, solve_stable
from backends.planner.planning import AUTO, build, maximise, named_model
from backends.protocol import Result, Settings
from compile.errors import ImpossibleEvidence
from compile.monitor import Monitor
from compile.program.ground import GroundProgram

__all__ = ["AUTO", "build", "masses", "maximise", "named_model", "solve", "solve_stable"]


def solve(
    program: GroundProgram, settings: Settings, monitor: Monitor, backend: str = AUTO
) -> tuple[str, Sequence[Result]]:
    """The names of the methods that were used, and a result for each of the program's queries."""
    if settings.semantics == "well-founded":
        return planning.solve(program, settings, monitor, backend)
    methods, (results, _) = solve_stable(program, settings, monitor, backend)
    if None in results:
        raise ImpossibleEvidence
    return methods, [result for result in results if result is not None]
