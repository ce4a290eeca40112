"""Set the planner's estimates beside measured times, to check or refit the constants behind them.

    python benchmarks/calibrate.py [FAMILY:SIZE ...]

For each program and method it prints what asking cost for each literal, which the planner's ladder prices,
and the offer's estimate beside the time that solving took. Run it while the machine is otherwise idle.
"""

from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from time import process_time

import click
from rich.console import Console
from rich.table import Table

import plp
from backends.model import Request
from backends.planner import METHODS
from compile.errors import PlpError
from compile.monitor import Monitor
from compile.program.ground import GroundProgram
from plp.experiments.families import FAMILIES
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions

USUAL = ("alarm:20000", "hmm:3000", "diagnosis:3000", "grid:14", "reliability:7", "smokers:20")
ASKED = ("independence", "sweep", "jtree", "sdd")
HEADINGS = ("program", "literals", "method", "asking, µs a literal", "estimate, s", "solving, s")


@click.command(help=__doc__)
@click.argument("programs", nargs=-1)
@click.option("--seconds", default=3.0, show_default=True, help="The allowance of each trial.")
def main(programs: tuple[str, ...], seconds: float) -> None:
    for module in (*METHODS.values(), "scipy.sparse.csgraph"):
        import_module(module)  # so that no method is charged for it
    table = Table(*HEADINGS)
    for name in programs or USUAL:
        family, size = name.split(":")
        program = ground(plp.parse(FAMILIES[family].text(int(size), 0)), GroundingOptions(merge=True))
        literals = len(program.table.heads.values) + len(program.table.bodies.values)
        for method in ASKED:
            table.add_row(name, f"{literals:,}", method, *measured(program, method, literals, seconds))
    Console().print(table)


def measured(program: GroundProgram, method: str, literals: int, seconds: float) -> Iterator[str]:
    start, offer = process_time(), None
    with suppress(PlpError):
        offer = import_module(METHODS[method]).offer(Request(program, seconds=seconds), Monitor())
    yield f"{(process_time() - start) / literals * 1e6:.1f}"
    yield "declined" if offer is None else f"{offer.seconds:.3f}"
    if offer is None or offer.seconds > 10 * seconds:
        return
    start = process_time()
    try:
        offer.solve()
        yield f"{process_time() - start:.3f}"
    except PlpError:
        yield f"gave up at {process_time() - start:.1f}"


if __name__ == "__main__":
    main()
