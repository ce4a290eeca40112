"""`plp ground`"""

from functools import partial
from pathlib import Path

import click

from compile.monitor import Monitor
from compile.program.extended import Scope
from plp.commands.options import Inputs, limit_options, output_options, program_options
from plp.commands.semantics import semantics_option
from plp.grounding.asp.writing import write_answer_sets
from plp.grounding.grounder import ground
from plp.grounding.writing import write_ground
from plp.language.asp.program import AnswerSetProgram
from plp.runtime.output import emit, require_writable
from plp.runtime.supervisor import Limits, supervise
from plp.tasks.marginals import require_query
from plp.tasks.semantics import SEMANTICS, settings_for
from plp.tasks.stable import ground_stable


@click.command("ground")
@program_options
@semantics_option(*SEMANTICS)
@output_options
@limit_options
def command(inputs: Inputs, semantics: str | None, output: Path | None, force: bool, limits: Limits) -> None:
    """Print the ground program that the queries and the evidence need.

    It is in the program's own dialect, and reads back to the same answers, in ProbLog too.
    """
    require_writable(output, force)
    emit(supervise(partial(_ground, inputs, semantics), limits), output, force)


def _ground(inputs: Inputs, semantics: str | None, monitor: Monitor) -> str:
    program = inputs.load(monitor)
    require_query(program)
    settings = settings_for(program, semantics)
    if settings.semantics == "credal" or isinstance(program, AnswerSetProgram):
        scope: Scope = "counts" if settings.maxent else "questions"
        grounded = ground_stable(program, inputs.grounding, monitor, scope)
    else:
        grounded = ground(program, inputs.grounding, monitor)
    with monitor.stage("write"):
        if isinstance(program, AnswerSetProgram):
            return write_answer_sets(grounded, settings.maxent)
        return write_ground(grounded)
