"""`plp mpe`"""

from functools import partial

import click

from compile.monitor import Monitor
from plp.commands.fields import cell, numbers, word
from plp.commands.formats import show_number, show_upper_bound
from plp.commands.jobs import Invocation, backend_option
from plp.commands.options import Inputs, exact_option, format_option, limit_options, program_options
from plp.runtime.limits import Limits
from plp.runtime.output import emit, to_csv
from plp.runtime.supervisor import supervise
from plp.tasks.precision import from_logarithm
from plp.tasks.results import Assignment


@click.command("mpe")
@program_options
@backend_option
@exact_option
@format_option("text", "json", "csv")
@limit_options
def command(inputs: Inputs, backend: str, exact: bool, form: str, limits: Limits) -> None:
    """Give the most probable world, given the evidence."""
    emit(supervise(partial(_mpe, Invocation(inputs, backend, exact, form, limits)), limits))


def _mpe(call: Invocation, monitor: Monitor) -> str:
    from plp.tasks.best_world import most_probable_world

    return show_assignment(call, most_probable_world(call.job(monitor), monitor), monitor)


def show_assignment(call: Invocation, found: Assignment, monitor: Monitor | None = None) -> str:
    """The assignment in the chosen format, with a label if a search has not proved it to be the best."""
    log_bound = found.log_bound
    if call.form == "json":
        document = numbers(probability=found.probability)
        document |= {"log_probability": found.log_probability, "world": found.world}
        if log_bound is not None:
            document = {"optimal": False, "bound": from_logarithm(log_bound), "log_bound": log_bound} | {
                "best_found": document
            }
        return call.json(document, monitor)
    if call.form == "csv":
        fields = {"probability": cell(found.probability), "log_probability": found.log_probability}
        fields |= {} if log_bound is None else {"optimal": "false", "log_bound": log_bound}
        rows = ([atom, word(value), *fields.values()] for atom, value in found.world.items())
        return to_csv([["atom", "value", *fields], *rows])
    title = f"Probability, with the evidence: {show_number(found.probability)}"
    if log_bound is not None:
        bound = show_upper_bound(from_logarithm(log_bound))
        title = f"BEST FOUND, NOT PROVED OPTIMAL. {title}. Upper bound: {bound}"
    return "".join([f"{title}\n", *(f"{atom}:\t{word(value)}\n" for atom, value in found.world.items())])
