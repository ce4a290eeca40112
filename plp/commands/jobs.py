"""What the commands of inference share: some options, and the printing of the best so far at a limit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import click

from backends.protocol import DEFAULT_MAX_NODES
from compile.errors import LimitError
from compile.monitor import Monitor
from plp.commands.formats import stats_records, to_json
from plp.commands.options import Inputs
from plp.runtime.limits import Limits
from plp.runtime.output import emit
from plp.runtime.supervisor import supervise
from plp.tasks.preparing import BACKENDS, Job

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
class Invocation:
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


def run_anytime(
    work: Callable[[Monitor], str],
    show: Callable[[Any], str],
    summarise: Callable[[Any], str],
    limits: Limits,
    live: Callable[[Any], str] | None = None,
    advice: str = "",
) -> None:
    """Print the work's result. At a limit, print the best that it found, and say so in the error.

    `live` words the best so far for a terminal. The `advice` follows that of the limit itself.
    """
    try:
        emit(supervise(work, limits, live))
    except LimitError as error:
        if error.best is None:
            raise
        emit(show(error.best))
        cause, *own = error.message.split("\n")
        lines = dict.fromkeys([cause, summarise(error.best), *own, *advice.splitlines()])
        raise LimitError("\n".join(lines)) from None
