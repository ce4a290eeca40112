"""`plp import`"""

from functools import partial
from pathlib import Path

import click

from compile.monitor import Monitor
from plp.commands.options import limit_options, output_options
from plp.runtime.output import emit, require_writable
from plp.runtime.supervisor import Limits, supervise


@click.command("import")
@click.argument("file", type=click.Path(path_type=Path, readable=False), metavar="NETWORK")
@click.option("--no-queries", is_flag=True, help="Leave out the queries for every marginal.")
@output_options
@limit_options
def command(file: Path, no_queries: bool, output: Path | None, force: bool, limits: Limits) -> None:
    """Write a Bayesian network as a program. It may be in BIF, UAI, NET, XMLBIF, XDSL or DSL."""
    require_writable(output, force)
    emit(supervise(partial(_import, file, not no_queries), limits), output, force)


def _import(file: Path, queries: bool, monitor: Monitor) -> str:
    from plp.language.networks.importing import network_as_program

    with monitor.stage("import"):
        return network_as_program(file, queries)
