"""`plp map`"""

from functools import partial

import click

from compile.monitor import Monitor
from plp.commands.formats import show_number, show_upper_bound
from plp.commands.jobs import Invocation, backend_option, max_nodes_option, run_anytime
from plp.commands.mpe import show_assignment
from plp.commands.options import Inputs, exact_option, format_option, limit_options, program_options
from plp.runtime.limits import Limits
from plp.tasks.precision import from_logarithm
from plp.tasks.results import Assignment


@click.command("map")
@program_options
@backend_option
@exact_option
@max_nodes_option
@format_option("text", "json", "csv")
@limit_options
def command(inputs: Inputs, backend: str, exact: bool, max_nodes: int, form: str, limits: Limits) -> None:
    """Give the jointly most probable values of the queries."""
    call = Invocation(inputs, backend, exact, form, limits)
    run_anytime(partial(_map, call, max_nodes), partial(show_assignment, call), _summary, limits)


def _map(call: Invocation, max_nodes: int, monitor: Monitor) -> str:
    from plp.tasks.joint import most_probable_values

    return show_assignment(call, most_probable_values(call.job(monitor), max_nodes, monitor), monitor)


def _summary(best: Assignment) -> str:
    return (
        f"The best found has the probability {show_number(best.probability)}, and is not proved optimal: "
        f"the upper bound is {show_upper_bound(from_logarithm(best.log_bound or 0.0))}."
    )
