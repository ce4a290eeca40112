"""`plp models`"""

import json
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, get_args

import click

from backends.protocol import Semantics
from bn.views.display import Sheet
from compile.monitor import Monitor
from plp.commands.formats import ratio_cell, show_number
from plp.commands.options import (
    Inputs,
    exact_option,
    format_option,
    limit_options,
    program_options,
)
from plp.commands.semantics import semantics_option
from plp.language.asking import with_queries
from plp.language.printing import show_ratio
from plp.language.program import QUERY
from plp.runtime.output import emit, to_csv
from plp.runtime.supervisor import Limits, supervise
from plp.tasks.semantics import settings_for
from plp.tasks.total_choices import Row, TotalChoices, tabulate

NO_MODEL = "no stable model"


@click.command("models")
@program_options
@semantics_option(*get_args(Semantics))
@exact_option
@format_option("text", "json", "csv")
@limit_options
def command(inputs: Inputs, semantics: str | None, exact: bool, form: str, limits: Limits) -> None:
    """List each total choice, with its model and its probability.

    The table is of the whole program or, with -q, of what those goals depend on.
    """
    emit(supervise(partial(_models, inputs, semantics, exact, form), limits))


def _models(inputs: Inputs, chosen: str | None, exact: bool, form: str, monitor: Monitor) -> str:
    program = with_queries(replace(inputs, queries=()).load(monitor).without(QUERY), inputs.queries, "-q")
    semantics = settings_for(program, chosen).semantics
    table = tabulate(program, not inputs.queries, inputs.grounding, semantics, monitor)
    if form == "json":
        rows = [_record(row, exact) for row in table.rows]
        return json.dumps({"semantics": semantics, "choices": table.choices, "rows": rows}) + "\n"
    return _as_csv(table, exact) if form == "csv" else _as_text(table, exact)


def _numbers(row: Row) -> dict[str, Fraction]:
    if row.interval:
        return dict(zip(("lower", "upper"), row.interval, strict=True))
    return {"probability": row.probability} | ({} if row.posterior is None else {"posterior": row.posterior})


def _braces(atoms: list[str]) -> str:
    return f"{{{', '.join(atoms)}}}"


def _record(row: Row, exact: bool) -> dict[str, Any]:
    record: dict[str, Any] = {"outcomes": row.outcomes, "models": [model._asdict() for model in row.models]}
    record |= {name: float(number) for name, number in _numbers(row).items()}
    return record | ({"exact": {name: show_ratio(n) for name, n in _numbers(row).items()}} if exact else {})


def _as_text(table: TotalChoices, exact: bool) -> str:
    """A total choice's further stable models go on lines of their own, with the other cells blank."""
    width = 2 if any(model.undefined for row in table.rows for model in row.models) else 1
    lines = []
    for row in table.rows:
        numbers = [show_number(number if exact else float(number)) for number in _numbers(row).values()]
        models = [[_braces(m.true), _braces(m.undefined) if m.undefined else ""][:width] for m in row.models]
        first, *others = models or [[NO_MODEL]]
        lines.append([*row.outcomes, *first, *numbers])
        lines += [[*[""] * len(row.outcomes), *model, *[""] * len(numbers)] for model in others]
    header = [*table.choices, *["model", "UNDEFINED"][:width], *_numbers(table.rows[0])]
    return Sheet(header, lines).text() + "\n"


def _as_csv(table: TotalChoices, exact: bool) -> str:
    """One line for each total choice, so that the probabilities add up."""
    names = list(_numbers(table.rows[0]))
    lines: list[list[object]] = [[*table.choices, "model", "undefined", *names]]
    lines[0] += [f"exact_{name}" for name in names if exact]
    for row in table.rows:
        models = " ".join(_braces(model.true) for model in row.models) or NO_MODEL
        undefined = _braces([atom for model in row.models for atom in model.undefined])
        numbers = _numbers(row).values()
        ratios = [ratio_cell(show_ratio(number)) for number in numbers if exact]
        lines.append([*row.outcomes, models, undefined, *map(float, numbers), *ratios])
    return to_csv(lines)
