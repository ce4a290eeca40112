"""`plp sample`"""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from compile.monitor import Monitor
from plp.commands.fields import word
from plp.commands.jobs import Invocation, backend_option
from plp.commands.options import Inputs, limit_options, output_options, program_options
from plp.runtime.limits import Limits
from plp.runtime.output import emit, require_writable, to_csv
from plp.runtime.supervisor import supervise

if TYPE_CHECKING:
    from plp.tasks.sampling import Samples

FORMATS = ("text", "json", "csv", "examples")
SUFFIXES = {".json": "json", ".csv": "csv", ".ev": "examples", ".pl": "examples", ".plp": "examples"}


@click.command("sample")
@program_options
@click.option(
    "-n",
    "-N",
    "count",
    type=click.IntRange(0),
    default=1,
    metavar="N",
    show_default=True,
    help="How many worlds.",
)
@click.option("--seed", type=click.IntRange(0), metavar="S", help="Draw the same worlds each time.")
@backend_option
@click.option("--format", "form", type=click.Choice(FORMATS), help="By default the output's suffix, or text.")
@output_options
@limit_options
def command(
    inputs: Inputs,
    count: int,
    seed: int | None,
    backend: str,
    form: str | None,
    output: Path | None,
    force: bool,
    limits: Limits,
) -> None:
    """Draw independent worlds, exactly, given the evidence.

    'plp learn' reads the formats csv and examples, the second of which is ProbLog's.
    """
    form = form or SUFFIXES.get(output.suffix.lower() if output else "", "text")
    require_writable(output, force)
    call = Invocation(inputs, backend, False, form, limits)
    emit(supervise(partial(_sample, call, count, seed), limits), output, force)


def _sample(call: Invocation, count: int, seed: int | None, monitor: Monitor) -> str:
    from plp.tasks.sampling import sample

    found = sample(call.job(monitor), count, seed, monitor)
    if call.form == "json":
        return call.json({"samples": found.worlds(), "seed": found.seed}, monitor)
    if call.form == "csv":
        return to_csv([found.atoms, *(list(map(word, row)) for row in found.values.tolist())])
    return _as_examples(found) if call.form == "examples" else _as_text(found)


def _as_text(found: Samples) -> str:
    atoms = list(map(_operand, found.atoms))
    true = ([atom for atom, value in zip(atoms, row, strict=True) if value] for row in found.values.tolist())
    return "".join(f"{{{', '.join(world)}}}\n" for world in true)


def _as_examples(found: Samples) -> str:
    lines = [[f"evidence({_operand(atom)},{word(v)}).\n" for v in (False, True)] for atom in found.atoms]
    worlds = ([pair[value] for pair, value in zip(lines, row, strict=True)] for row in found.values.tolist())
    return "-----\n".join(map("".join, worlds))


def _operand(query: str) -> str:
    """A query as it is written in a list. A conjunction needs brackets there."""
    from plp.language.asking import read_goal
    from plp.language.terms import indicator

    is_conjunction = "," in query and indicator(read_goal(query, "<query>")[0])[0] in (",", ";")
    return f"({query})" if is_conjunction else query
