"""What `plp mpe`, `map`, `explain`, `decide` and `sample` share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import click

from compile.errors import LimitError
from compile.monitor import Monitor
from plp.commands.formats import ratio_cell, stats_records, to_json
from plp.commands.options import Inputs
from plp.language.printing import show_ratio
from plp.runtime.limits import Limits
from plp.runtime.output import emit
from plp.runtime.supervisor import supervise
from plp.tasks.precision import Reported, tidy
from plp.tasks.preparing import BACKENDS, DEFAULT_MAX_NODES, Job

backend_option = click.option(
    "--backend",
    type=click.Choice(BACKENDS),
    default="auto",
    show_default=True,
    help="The method of inference.",
)
max_nodes_option = click.option(
    "--max-nodes",
    type=click.IntRange(1),
    default=DEFAULT_MAX_NODES,
    metavar="N",
    show_default=True,
    help="Stop a search after so many nodes.",
)


@dataclass(frozen=True)
class Order:
    """What the command line asks for."""

    inputs: Inputs
    backend: str
    exact: bool
    form: str
    limits: Limits

    def job(self, monitor: Monitor) -> Job:
        return Job(self.inputs.load(monitor), self.inputs.grounding, self.backend, self.exact)

    def json(self, document: dict[str, Any], monitor: Monitor | None) -> str:
        stats = {"stats": stats_records(monitor.stages)} if monitor and self.limits.stats else {}
        return to_json(document | stats)


def run_search(
    work: Callable[[Monitor], str],
    show: Callable[[Any], str],
    summarise: Callable[[Any], str],
    limits: Limits,
) -> None:
    """Print the work's result. At a limit, print the best that it found, and say so in the error."""
    try:
        emit(supervise(work, limits))
    except LimitError as error:
        if error.best is None:
            raise
        emit(show(error.best))
        cause, *advice = error.message.split("\n")
        raise LimitError("\n".join([cause, summarise(error.best), *advice])) from None


def numbers(**named: Reported) -> dict[str, Any]:
    """Fields for JSON. Exact numbers are also given as ratios, under the key `exact`."""
    ratios = {name: show_ratio(number) for name, number in named.items() if isinstance(number, Fraction)}
    return {name: _plain(number) for name, number in named.items()} | ({"exact": ratios} if ratios else {})


def cell(number: Reported | None) -> object:
    """A number for CSV. A whole one stays a number, since text that starts with a minus is escaped."""
    if not isinstance(number, Fraction):
        return number
    return int(number) if number.denominator == 1 else ratio_cell(show_ratio(number))


def word(value: bool) -> str:
    return "true" if value else "false"


def aligned(rows: Iterable[Sequence[str]], indent: str = "") -> str:
    """Lines whose columns line up. The last column may be of any length."""
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    padded = ([text.ljust(width) for text, width in zip(row, widths, strict=True) if width] for row in rows)
    return "".join(f"{indent}{'  '.join(row)}".rstrip() + "\n" for row in padded)


def _plain(number: Reported) -> Reported:
    if not isinstance(number, Fraction):
        return number
    return tidy(number) if 0 < number < 1 else float(number)
