"""`plp query`"""

from functools import partial

import click

from backends.protocol import Semantics, Settings
from compile.monitor import Monitor
from plp.commands import formats
from plp.commands.options import (
    Inputs,
    exact_option,
    format_option,
    limit_options,
    program_options,
    semantics_option,
)
from plp.runtime.output import emit
from plp.runtime.supervisor import Limits, supervise
from plp.tasks.marginals import BACKEND_NAMES, infer


@click.command("query")
@program_options
@semantics_option
@click.option(
    "--backend",
    type=click.Choice(BACKEND_NAMES),
    default="auto",
    show_default=True,
    help="The method of inference.",
)
@exact_option
@click.option(
    "--samples",
    type=click.IntRange(1),
    default=Settings.samples,
    metavar="N",
    show_default=True,
    help="How many worlds --backend sample draws.",
)
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="The seed of --backend sample.")
@format_option("text", "json", "csv")
@limit_options
def command(
    inputs: Inputs,
    semantics: Semantics,
    backend: str,
    exact: bool,
    samples: int,
    seed: int,
    form: str,
    limits: Limits,
) -> None:
    """Give the probability of each query, given the evidence."""
    settings = Settings(semantics, exact, samples, seed)
    emit(supervise(partial(_query, inputs, settings, backend, form, limits.stats), limits))


def _query(inputs: Inputs, settings: Settings, backend: str, form: str, stats: bool, monitor: Monitor) -> str:
    answers = infer(inputs.load(monitor), inputs.grounding, settings, backend, monitor)
    if form == "json":
        return formats.as_json(answers, monitor.stages if stats else None)
    return formats.as_csv(answers) if form == "csv" else formats.as_text(answers)
