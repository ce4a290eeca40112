"""`plp learn`"""

from __future__ import annotations

from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from compile.errors import InputError
from compile.files import read_text
from compile.monitor import Monitor
from plp.commands import formats
from plp.commands.fields import aligned, word
from plp.commands.options import (
    Inputs,
    format_option,
    limit_options,
    model_options,
    not_negative,
    output_options,
)
from plp.language.program import Program
from plp.runtime.output import emit, require_writable, to_csv
from plp.runtime.supervisor import Limits, supervise
from plp.tasks.learning.options import BACKENDS, LearningOptions
from plp.tasks.learning.results import Learned, LearnedParameter

EXAMPLE_SUFFIXES = (".ev", ".csv", ".tsv")


@click.command("learn")
@model_options
@click.option(
    "--count", metavar="COLUMN", help="The column that says how often each row was seen.  [default: count]"
)
@click.option(
    "--prior",
    type=float,
    default=0.0,
    callback=not_negative,
    metavar="N",
    help="Add this pseudo-count to every outcome.",
)
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="The seed of the random starts.")
@click.option("--restarts", type=click.IntRange(0), metavar="N", help="Fit N more times, and keep the best.")
@click.option(
    "-n",
    "--max-iterations",
    type=click.IntRange(0),
    default=LearningOptions.max_iterations,
    metavar="N",
    show_default=True,
    help="Stop a fit after so many passes.",
)
@click.option(
    "--tolerance",
    type=float,
    default=LearningOptions.tolerance,
    callback=not_negative,
    metavar="SHARE",
    show_default=True,
    help="Stop when the log-likelihood gains less.",
)
@click.option(
    "--backend", type=click.Choice(BACKENDS), default="auto", show_default=True, help="The compiler."
)
@format_option("text", "json", "csv")
@output_options
@limit_options
def command(
    inputs: Inputs,
    count: str | None,
    form: str,
    output: Path | None,
    force: bool,
    limits: Limits,
    **fitting: Any,
) -> None:
    """Learn the probabilities that are written t(_), from examples.

    EXAMPLES is a CSV table with a column for each atom, or clauses of evidence between lines of ---.
    The report goes to the terminal, and -o writes the program with its numbers filled in.
    """
    models = inputs.files[:-1]
    while models and models[-1].suffix.lower() in EXAMPLE_SUFFIXES:
        models = models[:-1]
    if not models:
        raise click.UsageError("give a program, and then a file of examples")
    require_writable(output, force)
    examples, options = inputs.files[len(models) :], LearningOptions(**fitting)
    work = partial(_learn, replace(inputs, files=models), examples, count, options, form, limits.stats)
    report, text = supervise(work, limits)
    if output:
        emit(text, output, force)
    emit(report)


def _learn(
    inputs: Inputs,
    examples: tuple[Path, ...],
    count: str | None,
    options: LearningOptions,
    form: str,
    stats: bool,
    monitor: Monitor,
) -> tuple[str, str]:
    from plp.tasks.learning.learner import learn

    program = inputs.load(monitor)
    if inputs.output:
        _check_rewritable(program, inputs.files, inputs.output, monitor)
    learned = learn(program, examples, count, inputs.grounding, options, monitor)
    changed = dict(learned.sources)
    texts = (changed.get(str(path)) or read_text(path) for path in dict.fromkeys(inputs.files))
    return _report(learned, form, monitor if stats else None), "\n".join(texts) if inputs.output else ""


def _check_rewritable(program: Program, files: tuple[Path, ...], output: Path, monitor: Monitor) -> None:
    """The output joins the files of the command line, and leaves alone those that they consult."""
    from plp.tasks.learning.labels import find_learnables

    names = set(map(str, files))
    for clause in (learnable.clause for learnable in find_learnables(program)):
        if clause.location.source.name not in names:
            advice = "Name it on the command line, in place of the directive that consults it."
            raise InputError(f"-o cannot fill in a file that is consulted\n{advice}", clause.location)
    others = {clause.location.source.name for clause in program.outline} - names
    if others and {path.resolve().parent for path in files} != {output.resolve().parent}:
        monitor.warn(f"{output} is in another folder than the program: check how it reaches {min(others)}")


def _report(learned: Learned, form: str, stats: Monitor | None) -> str:
    records = [asdict(parameter) for parameter in learned.parameters]
    if form == "csv":
        cells = (list((record | {"informed": word(record["informed"])}).values()) for record in records)
        return to_csv([list(LearnedParameter.__annotations__), *cells])
    if form == "json":
        summary = {name: getattr(learned, name) for name in ("log_likelihood", "iterations", "converged")}
        extra = {"stats": formats.stats_records(stats.stages)} if stats else {}
        return formats.to_json(summary | {"parameters": records} | extra)
    rows = [("line", "head", "probability", "expected count")]
    for p in learned.parameters:
        counted = f"{p.count:,.6g} of {p.trials:,.6g}" if p.informed else "no example bears on it"
        rows.append((str(p.line), p.name, formats.show_number(p.probability), counted))
    table = aligned(rows) if learned.parameters else ""
    steps = f"{learned.iterations:,} iteration{'' if learned.iterations == 1 else 's'}"
    ending = f"converged in {steps}" if learned.converged else f"not converged after {steps}"
    return f"{table}log-likelihood {learned.log_likelihood:.10g}, {ending}\n"
