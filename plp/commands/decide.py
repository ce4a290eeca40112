"""`plp decide`, which is also called `plp dt`"""

from functools import partial

import click

from compile.monitor import Monitor
from plp.commands.fields import aligned, cell, numbers, word
from plp.commands.formats import show_number, show_upper_bound
from plp.commands.jobs import Invocation, backend_option, max_nodes_option, run_anytime
from plp.commands.options import Inputs, exact_option, format_option, limit_options, program_options
from plp.runtime.limits import Limits
from plp.runtime.output import to_csv
from plp.tasks.results import Strategy


@click.command("decide")
@program_options
@backend_option
@exact_option
@max_nodes_option
@format_option("text", "json", "csv")
@limit_options
def command(inputs: Inputs, backend: str, exact: bool, max_nodes: int, form: str, limits: Limits) -> None:
    """Give the strategy of greatest expected utility."""
    call = Invocation(inputs, backend, exact, form, limits)
    run_anytime(partial(_decide, call, max_nodes), partial(_show, call), _summary, limits)


def _decide(call: Invocation, max_nodes: int, monitor: Monitor) -> str:
    from plp.tasks.decision.deciding import decide

    return _show(call, decide(call.job(monitor), max_nodes, monitor), monitor)


def _show(call: Invocation, found: Strategy, monitor: Monitor | None = None) -> str:
    if call.form != "json":
        return _as_csv(found) if call.form == "csv" else _as_text(found)
    document = numbers(utility=found.utility) | {"decisions": found.decisions}
    if found.bound is not None:
        return call.json({"optimal": False, "bound": found.bound, "best_found": document}, monitor)
    shares = {literal: numbers(**share._asdict()) for literal, share in found.shares.items()}
    return call.json(document | {"shares": shares}, monitor)


def _as_text(found: Strategy) -> str:
    title = f"Expected utility: {show_number(found.utility)}"
    if found.bound is not None:
        title = f"BEST FOUND, NOT PROVED OPTIMAL. {title}. Upper bound: {show_upper_bound(found.bound)}"
    text = "".join([f"{title}\n", *(f"{name}:\t{word(value)}\n" for name, value in found.decisions.items())])
    rows = [
        (show_number(expected), show_number(value), show_number(probability), literal)
        for literal, (value, probability, expected) in found.shares.items()
    ]
    return f"{text}\n{aligned([('share', 'utility', 'probability', 'literal'), *rows])}" if rows else text


def _as_csv(found: Strategy) -> str:
    rows: list[list[object]] = [["kind", "name", "value", "probability", "expected"]]
    rows.append(["optimum" if found.bound is None else "best found", "", "", "", cell(found.utility)])
    rows += [] if found.bound is None else [["upper bound", "", "", "", found.bound]]
    rows += [["decision", name, word(value), "", ""] for name, value in found.decisions.items()]
    return to_csv([*rows, *(["utility", name, *map(cell, share)] for name, share in found.shares.items())])


def _summary(best: Strategy) -> str:
    return (
        f"The best found has the expected utility {show_number(best.utility)}, and is not proved optimal: "
        f"the upper bound is {show_upper_bound(best.bound or 0.0)}."
    )
