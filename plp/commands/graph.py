"""`plp graph`"""

import sys
import time
from functools import partial
from pathlib import Path

import click

from compile.monitor import Monitor
from plp.commands.export import whole_option
from plp.commands.options import Inputs, limit_options, output_options, program_options
from plp.interchange.rendering import Drawing, render
from plp.runtime.output import emit, require_writable
from plp.runtime.supervisor import Limits, supervise

KINDS = ("predicates", "ground", "network", "chain")
FORMATS = ("dot", "svg", "png", "pdf")


@click.command("graph")
@click.option("--kind", type=click.Choice(KINDS), default=KINDS[0], show_default=True, help="What to draw.")
@click.option("--format", "form", type=click.Choice(FORMATS), help="By default the output's suffix, or dot.")
@program_options
@whole_option
@output_options
@limit_options
def command(
    inputs: Inputs, kind: str, form: str | None, whole: bool, output: Path | None, force: bool, limits: Limits
) -> None:
    """Draw a program's dependencies or its graphical model.

    \b
    predicates  the signed dependency graph of the whole program
    ground      the same for ground atoms
    network     the Bayesian network of an acyclic program
    chain       the chain graph of a stratified program

    The last three cover what the queries and the evidence depend on, or every atom if there is no query.
    """
    form = form or _format_of(output)
    if form in ("png", "pdf") and output is None and sys.stdout.isatty():
        raise click.UsageError(f"a terminal cannot show a {form.upper()}: name a file with -o")
    require_writable(output, force)
    start = time.monotonic()
    drawing = supervise(partial(_draw, inputs, kind, whole), limits)
    left = limits.timeout and limits.timeout - (time.monotonic() - start)
    emit(render(drawing, form, left), output, force)


def _format_of(output: Path | None) -> str:
    suffix = output.suffix.lower().removeprefix(".") if output else "dot"
    if suffix not in (*FORMATS, "gv"):
        raise click.UsageError(f"the name {output} does not end in .dot, .svg, .png or .pdf: add --format")
    return "dot" if suffix == "gv" else suffix


def _draw(inputs: Inputs, kind: str, whole: bool, monitor: Monitor) -> Drawing:
    from plp.interchange.drawing import DRAWINGS
    from plp.interchange.exporting import Subject

    return DRAWINGS[kind](Subject(inputs.load(monitor), inputs.grounding, monitor, whole))
