"""`plp learn`"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from compile.errors import InputError
from compile.files import read_text
from compile.monitor import Monitor
from plp.commands import formats
from plp.commands.fields import aligned, word
from plp.commands.jobs import backend_option
from plp.commands.options import (
    Inputs,
    format_option,
    limit_options,
    model_options,
    not_negative,
    output_options,
)
from plp.language.networks import is_network
from plp.language.program import Program
from plp.runtime.output import emit, require_writable, to_csv
from plp.runtime.supervisor import Limits, supervise
from plp.tasks.learning.results import OBJECTIVES, Learned, LearnedParameter, LearningOptions

EXAMPLE_SUFFIXES = (".ev", ".csv", ".tsv")
SUMMARY = ("log_likelihood", "objective", "iterations", "converged")


@click.command("learn")
@model_options
@click.option(
    "--count", metavar="COLUMN", help="The column that says how often each row was seen.  [default: count]"
)
@click.option("--target", metavar="NAME(HEADING,...)", help="Read each row as one instance of this relation.")
@click.option("--label", metavar="HEADING", help="The column that says whether that instance is true.")
@click.option("--closed-world", is_flag=True, help="Take the target's other instances as false.")
@click.option(
    "--objective",
    type=click.Choice(OBJECTIVES),
    default=LearningOptions.objective,
    show_default=True,
    help="The likelihood, or one of two approximations.",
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
@backend_option
@format_option("text", "json", "csv")
@output_options
@limit_options
def command(
    inputs: Inputs,
    form: str,
    output: Path | None,
    force: bool,
    limits: Limits,
    **fitting: Any,
) -> None:
    """Learn the probabilities that are written t(_), from examples.

    EXAMPLES is a CSV table with a column for each atom, or clauses of evidence between lines of ---.
    The report goes to the terminal, and -o writes the program with its numbers filled in.
    If MODEL is a .bif file, its tables are learned, from a column for each variable.
    """
    models = inputs.files[:-1]
    while models and models[-1].suffix.lower() in EXAMPLE_SUFFIXES:
        models = models[:-1]
    if not models:
        raise click.UsageError("give a program, and then a file of examples")
    require_writable(output, force)
    try:
        examples, options = inputs.files[len(models) :], LearningOptions(**fitting)
    except InputError as error:
        raise click.UsageError(error.message) from None
    run = _learn_network if len(models) == 1 and is_network(models[0]) else _learn
    if run is _learn_network and (inputs.facts or inputs.changes):
        raise click.UsageError("a network's tables come from the examples alone: leave out --facts and --set")
    work = partial(_work, partial(run, replace(inputs, files=models), examples, options), form, limits.stats)
    report, text = supervise(work, limits)
    if output:
        emit(text, output, force)
    emit(report)


def _work(
    run: Callable[[Monitor], tuple[Learned, str]], form: str, stats: bool, monitor: Monitor
) -> tuple[str, str]:
    """The report, and the text for `-o`."""
    learned, text = run(monitor)
    return _report(learned, form, monitor if stats else None), text


def _learn(
    inputs: Inputs, examples: tuple[Path, ...], options: LearningOptions, monitor: Monitor
) -> tuple[Learned, str]:
    from plp.tasks.learning.learner import learn

    program = inputs.load(monitor)
    if inputs.output:
        _check_rewritable(program, inputs.files, inputs.output, monitor)
    learned = learn(program, examples, inputs.grounding, options, monitor)
    changed = dict(learned.sources)
    texts = (changed.get(str(path)) or read_text(path) for path in dict.fromkeys(inputs.files))
    return learned, "\n".join(texts) if inputs.output else ""


def _learn_network(
    inputs: Inputs, examples: tuple[Path, ...], options: LearningOptions, monitor: Monitor
) -> tuple[Learned, str]:
    """The output is a BIF file if it is named so, and otherwise the network's program."""
    from plp.tasks.learning.networks import learn_network

    learned = learn_network(inputs.files[0], examples, options, monitor)
    is_bif = inputs.output is not None and inputs.output.suffix.lower() == ".bif"
    return learned, learned.text if is_bif else learned.program.outline[0].location.source.text


def _check_rewritable(program: Program, files: tuple[Path, ...], output: Path, monitor: Monitor) -> None:
    """The output joins the files of the command line, and leaves alone those that they consult."""
    from plp.tasks.learning.parameters import find_learnables

    names = set(map(str, files))
    for clause in (learnable.clause for learnable in find_learnables(program)):
        if clause.location.source.name not in names:
            advice = "Name it on the command line, in place of the directive that consults it."
            raise InputError(f"-o cannot fill in a file that is consulted\n{advice}", clause.location)
    others = {clause.location.source.name for clause in program.outline} - names
    if others and {path.resolve().parent for path in files} != {output.resolve().parent}:
        monitor.warn(f"{output} is in another folder than the program: check how it reaches {min(others)}")


def _report(learned: Learned, form: str, stats: Monitor | None) -> str:
    records = [vars(parameter) for parameter in learned.parameters]
    if form == "csv":
        cells = (list((record | {"informed": word(record["informed"])}).values()) for record in records)
        return to_csv([list(LearnedParameter.__annotations__), *cells])
    if form == "json":
        summary = {name: getattr(learned, name) for name in SUMMARY}
        extra = {"stats": formats.stats_records(stats.stages)} if stats else {}
        return formats.to_json(summary | {"parameters": records} | extra)
    rows = [("line", "head", "probability", "expected count")]
    for p in learned.parameters:
        counted = f"{p.count:,.6g} of {p.trials:,.6g}" if p.informed else "no example bears on it"
        rows.append((str(p.line), p.name, formats.show_number(p.probability), counted))
    table = aligned(rows) if learned.parameters else ""
    steps = f"{learned.iterations:,} iteration{'' if learned.iterations == 1 else 's'}"
    ending = f"converged in {steps}" if learned.converged else f"not converged after {steps}"
    score = (
        "log-likelihood"
        if learned.objective == "joint"
        else f"approximate ({learned.objective}) log-likelihood"
    )
    return f"{table}{score} {learned.log_likelihood:.10g}, {ending}\n"
