"""`plp ground`"""

from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from backends.protocol import Semantics
from compile.monitor import Monitor
from plp.commands.options import Inputs, limit_options, output_options, program_options, semantics_option
from plp.grounding.grounder import ground
from plp.grounding.writing import write_ground
from plp.runtime.output import emit, require_writable
from plp.runtime.supervisor import Limits, supervise
from plp.tasks.marginals import require_query


@click.command("ground")
@program_options
@semantics_option
@output_options
@limit_options
def command(inputs: Inputs, semantics: Semantics, output: Path | None, force: bool, limits: Limits) -> None:
    """Print the ground program that the queries and the evidence need.

    Both plp and ProbLog read it back to the same answers.
    """
    require_writable(output, force)
    emit(supervise(partial(_ground, inputs, semantics), limits), output, force)


def _ground(inputs: Inputs, semantics: Semantics, monitor: Monitor) -> str:
    program = inputs.load(monitor)
    require_query(program)
    grounded = ground(program, replace(inputs.grounding, stable=semantics == "credal"), monitor)
    with monitor.stage("write"):
        return write_ground(grounded)
