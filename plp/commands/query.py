"""`plp query`"""

from collections.abc import Callable
from functools import partial

import click

from backends.protocol import Settings
from compile.monitor import Monitor
from plp.commands import formats
from plp.commands.options import (
    Inputs,
    exact_option,
    format_option,
    limit_options,
    program_options,
)
from plp.commands.semantics import inconsistent_option, semantics_option
from plp.language.program import Program
from plp.runtime.output import emit
from plp.runtime.supervisor import Limits, supervise
from plp.tasks.marginals import BACKEND_NAMES, infer
from plp.tasks.semantics import SEMANTICS, settings_for


@click.command("query")
@program_options
@semantics_option(*SEMANTICS)
@inconsistent_option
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
    semantics: str | None,
    inconsistent: str,
    backend: str,
    exact: bool,
    samples: int,
    seed: int,
    form: str,
    limits: Limits,
) -> None:
    """Give the probability of each query, given the evidence."""
    settings = Settings(exact=exact, samples=samples, seed=seed)
    choose = partial(settings_for, semantics=semantics, inconsistent=inconsistent, base=settings)
    emit(supervise(partial(_query, inputs, choose, backend, form, limits.stats), limits))


def _query(
    inputs: Inputs,
    choose: Callable[[Program], Settings],
    backend: str,
    form: str,
    stats: bool,
    monitor: Monitor,
) -> str:
    program = inputs.load(monitor)
    answers = infer(program, inputs.grounding, choose(program), backend, monitor)
    if form == "json":
        return formats.as_json(answers, monitor.stages if stats else None)
    return formats.as_csv(answers) if form == "csv" else formats.as_text(answers)
