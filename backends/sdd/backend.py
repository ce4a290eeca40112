"""The `sdd` backend."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import inf, log2

from backends.model import Model, Offer, Request, require_two_values
from backends.protocol import Result, Settings
from backends.sdd import encoding
from backends.sdd.diagram import Diagram, encoded
from backends.sdd.stack import on_large_stack
from backends.sdd.tables import tables_of
from compile.monitor import Monitor
from compile.program.ground import GroundProgram

ELEMENTS_A_SECOND = 4e5
FEW_BITS = 16  # of a total choice: an SDD over the choices alone then stays small, whatever the width
MANY_RULES = 100


def offer(request: Request, monitor: Monitor) -> Offer:
    """An SDD profits from structure that no count shows, so all that it can offer is a trial."""
    require_two_values(request)
    budget = None if request.seconds == inf else request.seconds * ELEMENTS_A_SECOND
    once = partial(solve, request.program, replace(request.settings, budget=budget), monitor)

    def build() -> Model:
        from backends.sdd.model import build

        return build(request, budget, _has_few_worlds(request.program), monitor)

    return Offer(
        0.0,
        f"an SDD gets up to {budget:,.0f} elements" if budget else "an SDD takes any program",
        build,
        once,
    )


def solve(program: GroundProgram, settings: Settings, monitor: Monitor) -> Sequence[Result]:
    atoms = [query.atom for query in program.queries]
    if settings.semantics == "credal":
        return on_large_stack(partial(_bounds, program, settings, atoms, monitor))
    request = encoding.Request(
        program, budget=settings.budget, inline=_has_few_worlds(program), tables=tables_of(program)
    )
    gates = encoded(request, monitor)

    def marginals() -> Sequence[Result]:
        diagram = Diagram(request, monitor, gates)
        with monitor.stage("sdd: count"):
            return diagram.marginals(atoms, settings.exact)

    return on_large_stack(marginals, gates.vtree.height)


def _bounds(
    program: GroundProgram, settings: Settings, atoms: list[int], monitor: Monitor
) -> Sequence[Result]:
    from backends.sdd.credal import StableModels

    models = StableModels(program, settings, monitor)
    with monitor.stage("sdd: count"):
        return models.bounds(atoms)


def _has_few_worlds(program: GroundProgram) -> bool:
    """Whether the program is large, and yet has few total choices."""
    bits = (log2(len(program.choices[choice].floats)) for choice in program.used_choices)
    return len(program.rules) > MANY_RULES and sum(bits) <= FEW_BITS
