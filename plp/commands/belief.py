"""`plp belief`"""

from dataclasses import replace
from functools import partial
from pathlib import Path

import click

import bn
from compile.monitor import Monitor
from plp.commands.options import Inputs, atom_options, exact_option, limit_options, output_options
from plp.commands.semantics import inconsistent_option
from plp.language.asking import with_queries
from plp.language.program import QUERY
from plp.runtime.output import emit, require_writable
from plp.runtime.supervisor import Limits, supervise
from plp.tasks.masses import mass_function


@click.command("belief")
@atom_options
@inconsistent_option
@exact_option
@output_options
@limit_options
def command(
    inputs: Inputs, inconsistent: str, exact: bool, output: Path | None, force: bool, limits: Limits
) -> None:
    """Write the mass function that the stable models give some atoms.

    Each total choice puts its probability on the set of joint values that the atoms take in its stable
    models. The result is a JSON file for `plp bn`.
    """
    require_writable(output, force)
    emit(supervise(partial(_belief, inputs, inconsistent, exact), limits), output, force)


def _belief(inputs: Inputs, inconsistent: str, exact: bool, monitor: Monitor) -> str:
    program = with_queries(replace(inputs, queries=()).load(monitor).without(QUERY), inputs.queries, "ATOM")
    return bn.dumps(mass_function(program, inputs.grounding, exact, monitor, inconsistent == "condition"))
