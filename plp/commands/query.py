"""`plp query`"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import click

from backends.bounds import Aim, advice
from backends.protocol import Settings, Width
from compile.errors import InputError
from compile.monitor import Monitor
from plp.commands import formats
from plp.commands.jobs import run_anytime
from plp.commands.options import (
    Inputs,
    exact_option,
    format_option,
    limit_options,
    program_options,
)
from plp.commands.semantics import inconsistent_option, semantics_option
from plp.language.program import Program
from plp.runtime.limits import Limits
from plp.tasks.answers import ORDERS, Answers
from plp.tasks.marginals import BACKEND_NAMES, infer, read_width
from plp.tasks.semantics import SEMANTICS, settings_for


def _width(_: click.Context, __: click.Parameter, text: str | None) -> Width | None:
    try:
        return None if text is None else read_width(text)
    except InputError as error:
        raise click.BadParameter(error.message) from None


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
    "--within", metavar="W", callback=_width, help="Accept bounds so far apart, such as 0.01 or 5%."
)
@click.option(
    "--samples",
    type=click.IntRange(1),
    metavar="N",
    help="How many worlds --backend sample draws; by default 100,000, or 5,000 if each is ground by itself.",
)
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="The seed of --backend sample.")
@click.option("--sort", type=click.Choice(ORDERS), help="List the most probable first, or by the arguments.")
@click.option("--top", type=click.IntRange(1), metavar="N", help="List only the N most probable answers.")
@click.option("--arguments", is_flag=True, help="In CSV and JSON, give the predicate and each argument too.")
@format_option("text", "json", "csv")
@limit_options
def command(
    inputs: Inputs,
    semantics: str | None,
    inconsistent: str,
    backend: str,
    exact: bool,
    within: Width | None,
    samples: int | None,
    seed: int,
    sort: str | None,
    top: int | None,
    arguments: bool,
    form: str,
    limits: Limits,
) -> None:
    """Give the probability of each query, given the evidence."""
    if arguments and form == "text":
        raise click.UsageError("--arguments needs --format csv or --format json")
    listing = _Listing(sort, top, arguments, form, limits.stats)
    settings = Settings(exact=exact, samples=samples, seed=seed)
    choose = partial(settings_for, semantics=semantics, inconsistent=inconsistent, base=settings)
    work = partial(_query, inputs, choose, backend, Aim(within, limits.timeout, limits.memory), listing)
    instead = "" if backend == "sample" else advice(within, exact)
    run_anytime(work, listing.show, _summary, limits, live=_widest, advice=instead)


class _Listing(NamedTuple):
    """Which answers to show, and how."""

    sort: str | None
    top: int | None
    with_arguments: bool
    form: str
    stats: bool

    def show(self, answers: Answers, monitor: Monitor | None = None) -> str:
        answers = answers.top(self.top) if self.top else answers
        answers = answers.sorted(self.sort) if self.sort else answers
        if self.form == "json":
            return formats.as_json(
                answers, monitor.stages if monitor and self.stats else None, self.with_arguments
            )
        return (
            formats.as_csv(answers, self.with_arguments) if self.form == "csv" else formats.as_text(answers)
        )


def _query(
    inputs: Inputs,
    choose: Callable[[Program], Settings],
    backend: str,
    aim: Aim,
    listing: _Listing,
    monitor: Monitor,
) -> str:
    program = inputs.load(monitor)
    return listing.show(infer(program, inputs.grounding, choose(program), backend, monitor, aim), monitor)


def _summary(answers: Answers) -> str:
    if answers.backend == "sample":
        return "The estimates are from the samples so far."
    if len(answers) == 1:
        return "Only bounds are known of the answer."
    count = sum(answer.inexact for answer in answers.values())
    return f"Only bounds are known of {count:,} of the {len(answers):,} answers."


def _widest(answers: Answers) -> str:
    """For a terminal to show while the intervals narrow."""
    ends = {query: a.interval or (float(a.lower or 0), float(a.upper or 0)) for query, a in answers.items()}
    query = max(ends, key=lambda query: ends[query][1] - ends[query][0])
    return f"{'widest: ' * (len(answers) > 1)}{query[:30]} {ends[query][0]:.5g} to {ends[query][1]:.5g}"
