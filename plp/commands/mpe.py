"""`plp mpe`"""

from functools import partial

import click

from compile.monitor import Monitor
from plp.commands.fields import cell, numbers, word
from plp.commands.formats import show_number
from plp.commands.jobs import Order, backend_option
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
    emit(supervise(partial(_mpe, Order(inputs, backend, exact, form, limits)), limits))


def _mpe(order: Order, monitor: Monitor) -> str:
    from plp.tasks.best_world import most_probable_world

    return show_assignment(order, most_probable_world(order.job(monitor), monitor), monitor)


def show_assignment(order: Order, found: Assignment, monitor: Monitor | None = None) -> str:
    """The assignment in the order's format, with a label if a search has not proved it to be the best."""
    log_bound = found.log_bound
    if order.form == "json":
        document = numbers(probability=found.probability)
        document |= {"log_probability": found.log_probability, "world": found.world}
        if log_bound is not None:
            document = {"optimal": False, "bound": from_logarithm(log_bound), "log_bound": log_bound} | {
                "best_found": document
            }
        return order.json(document, monitor)
    if order.form == "csv":
        fields = {"probability": cell(found.probability), "log_probability": found.log_probability}
        fields |= {} if log_bound is None else {"optimal": "false", "log_bound": log_bound}
        rows = ([atom, word(value), *fields.values()] for atom, value in found.world.items())
        return to_csv([["atom", "value", *fields], *rows])
    title = f"Probability, with the evidence: {show_number(found.probability)}"
    if log_bound is not None:
        title = (
            f"BEST FOUND, NOT PROVED OPTIMAL. {title}. Upper bound: {show_number(from_logarithm(log_bound))}"
        )
    return "".join([f"{title}\n", *(f"{atom}:\t{word(value)}\n" for atom, value in found.world.items())])
