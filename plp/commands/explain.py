"""`plp explain`"""

import sys
from fractions import Fraction
from functools import partial
from pathlib import Path

import click

from compile.errors import InputError, LimitError
from compile.monitor import Monitor, Stage
from plp.commands import explain_output
from plp.commands.jobs import Invocation, backend_option
from plp.commands.options import Inputs, exact_option, limit_options, output_options, program_options
from plp.interchange.rendering import Drawing, render
from plp.runtime.limits import Limits
from plp.runtime.output import emit, require_writable
from plp.runtime.supervisor import supervise
from plp.tasks.explanation.scope import DEFAULT_PROOFS, Scope, least_probability
from plp.tasks.results import Explanation

DATA, PICTURES = ("json", "csv"), ("dot", "svg", "png", "pdf")
READABLE_ANSWERS = 10
AT_ONCE = 1_000  # pieces of text


def _count(_: click.Context, __: click.Parameter, text: str) -> int | None:
    if text != "all" and not (text.isascii() and text.isdigit()):
        raise click.BadParameter("write a whole number, 0 or more, or 'all'")
    return None if text == "all" else int(text)


def _probability(_: click.Context, __: click.Parameter, text: str) -> Fraction:
    try:
        return least_probability(text)
    except InputError:
        raise click.BadParameter("write a number from 0 to 1") from None


@click.command("explain")
@program_options
@click.option(
    "--proofs",
    default=str(DEFAULT_PROOFS),
    callback=_count,
    metavar="K|all",
    show_default=True,
    help="How many proofs of each answer.",
)
@click.option("--max-length", type=click.IntRange(0), metavar="N", help="Only proofs of at most N literals.")
@click.option(
    "--min-probability", default="0", callback=_probability, metavar="P", help="Only proofs so probable."
)
@click.option("--no-steps", is_flag=True, help="Give just the literals of each proof, as a cut set.")
@click.option(
    "--answers",
    type=click.IntRange(1),
    metavar="N",
    help=f"Explain only the N most probable. By default {READABLE_ANSWERS}, but all in JSON and CSV.",
)
@click.option("--full", is_flag=True, help="Leave out no answer, step or influence.")
@backend_option
@exact_option
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", *DATA, *PICTURES]),
    help="By default the output's suffix, or text.",
)
@output_options
@limit_options
def command(
    inputs: Inputs,
    proofs: int | None,
    max_length: int | None,
    min_probability: Fraction,
    no_steps: bool,
    answers: int | None,
    full: bool,
    backend: str,
    exact: bool,
    form: str | None,
    output: Path | None,
    force: bool,
    limits: Limits,
) -> None:
    """Give each answer's best proofs, and the probabilities that matter most to it."""
    suffix = output.suffix.lower().removeprefix(".") if output else ""
    form = form or (suffix if suffix in DATA + PICTURES else "text")
    if form in ("png", "pdf") and output is None and sys.stdout.isatty():
        raise click.UsageError(f"a terminal cannot show a {form.upper()}: name a file with -o")
    require_writable(output, force)
    call = Invocation(inputs, backend, exact, form, limits)
    answers = answers or (None if full or form in DATA else READABLE_ANSWERS)
    if no_steps and form in PICTURES:
        raise click.UsageError("a drawing is made of steps: leave out --no-steps")
    scope = Scope(proofs, max_length, min_probability, answers, not no_steps and form != "csv")
    try:
        shown = supervise(partial(_explain, call, scope, full), limits)
    except LimitError as error:
        if isinstance(error.best, dict) and form not in PICTURES and output is None:
            _print(_text(call, error.best, full))
        raise
    if isinstance(shown, Drawing):
        emit(render(shown, form, limits.timeout), output, force)
    elif output:
        emit("".join(shown), output, force)
    else:
        _print(shown)


def _explain(call: Invocation, scope: Scope, full: bool, monitor: Monitor) -> list[str] | Drawing:
    from plp.tasks.explanation.explaining import explain

    found = explain(call.job(monitor), scope, monitor)
    if call.form not in PICTURES:
        return _text(call, found, full, monitor.stages if call.limits.stats else None)
    from plp.tasks.explanation.picture import draw_proofs

    return draw_proofs(found.values())


def _text(
    call: Invocation, found: dict[str, Explanation], full: bool, stages: list[Stage] | None = None
) -> list[str]:
    """In pieces, since the whole may be a hundred times as large as the distinct ones."""
    if call.form == "json":
        return explain_output.as_json(found.values(), stages)
    if call.form == "csv":
        return [explain_output.as_csv(found.values())]
    return ["\n".join(explain_output.as_text(explanation, full) for explanation in found.values())]


def _print(pieces: list[str]) -> None:
    for start in range(0, len(pieces), AT_ONCE):
        emit("".join(pieces[start : start + AT_ONCE]))
