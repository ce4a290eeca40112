"""`plp export`"""

from functools import partial
from pathlib import Path

import click

from compile.monitor import Monitor
from plp.commands.options import Inputs, limit_options, output_options, program_options
from plp.runtime.output import emit, require_writable
from plp.runtime.supervisor import Limits, supervise

whole_option = click.option(
    "--all", "whole", is_flag=True, help="Cover every atom, whatever the queries are."
)


@click.command("export")
@click.option(
    "--to",
    "form",
    type=click.Choice(["bif", "completion", "uai", "cnf", "problog", "lpad"]),
    required=True,
    help="The format.",
)
@program_options
@whole_option
@output_options
@limit_options
def command(inputs: Inputs, form: str, whole: bool, output: Path | None, force: bool, limits: Limits) -> None:
    """Write a program as a graphical model, as formulas, or for ProbLog or cplint.

    \b
    bif         the Bayesian network of an acyclic program
    completion  the Clark completion and the loop formulas
    uai         the factors of a stratified program's chain graph
    cnf         weighted DIMACS, whose count is the probability of the evidence
    problog     the whole program, in ProbLog's dialect
    lpad        the whole program, for cplint

    A model covers what the queries and the evidence depend on, or every atom if there is no query.
    """
    require_writable(output, force)
    emit(supervise(partial(_export, inputs, form, whole), limits), output, force)


def _export(inputs: Inputs, form: str, whole: bool, monitor: Monitor) -> str:
    from plp.interchange.exporting import EXPORTS, Subject

    return EXPORTS[form](Subject(inputs.load(monitor), inputs.grounding, monitor, whole))
