"""The options that several commands share. Each group reaches the command as one value."""

import math
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from compile.monitor import Monitor
from plp.grounding.options import DEFAULT_MAX_GROWTH, GroundingOptions
from plp.language import networks
from plp.language.asking import with_evidence, with_queries
from plp.language.asp.program import DIALECTS
from plp.language.loader import load_files
from plp.language.program import Program
from plp.runtime.limits import Limits, parse_size
from plp.runtime.output import forbid_reading, require_distinct
from plp.tasks.subquery import Subqueries

Command = Callable[..., None]
Decorator = Callable[[Command], Command]


@dataclass(frozen=True)
class Inputs:
    files: tuple[Path, ...]
    queries: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    facts: tuple[tuple[str, str | None, Path], ...] = ()  # a predicate, a probability column and a file
    changes: tuple[tuple[str, str], ...] = ()  # an atom and its new probability
    herbrand: bool = False
    domain: int | None = None
    max_growth: int = DEFAULT_MAX_GROWTH
    output: Path | None = None  # where the result will go, which the program must not read
    allow_python: bool = False
    dialect: str | None = None

    @property
    def grounding(self) -> GroundingOptions:
        return GroundingOptions(self.herbrand, self.domain, self.max_growth, subqueries=Subqueries)

    def load(self, monitor: Monitor) -> Program:
        forbid_reading(self.output)
        is_network = networks.is_network(self.files[0])
        with monitor.stage("parse") as details:
            if is_network:
                from plp.interchange.questions import load_network

                program = load_network(self.files, self.queries, self.evidence)
            else:
                program = load_files(self.files, self.dialect)
            if self.allow_python:
                from plp.language.python.modules import with_python_modules

                sys.stdout = sys.stderr  # in this worker only: what a module prints is no part of the result
                program = with_python_modules(program)
            for name, column, path in self.facts:
                from plp.language.csv_facts import read_facts

                program += read_facts(name, path, column, None)
            if self.changes:
                from plp.language.what_if import with_probabilities

                program = with_probabilities(program, self.changes, "--set")
            details.update(clauses=len(program.clauses))
        for notice in program.warnings:
            monitor.warn(*notice)
        if is_network:
            return program
        program = with_queries(program, self.queries, "-q")
        return with_evidence(program, [(text, True) for text in self.evidence], "-e")


def _facts(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> tuple[object, ...]:
    matches = [re.fullmatch(r"([^:=]+)(?::([^=]+))?=(.+)", value) for value in values]
    if not all(matches):
        raise click.BadParameter("write a predicate and a file, as in edge=roads.csv")
    return tuple((match[1], match[2], Path(match[3])) for match in matches if match)


def _changes(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> tuple[object, ...]:
    pairs = tuple(value.rpartition("=")[::2] for value in values)
    if not all(map(all, pairs)):
        raise click.BadParameter("write an atom and its probability, as in rain=0.5")
    return pairs


def _size(_: click.Context, __: click.Parameter, text: str | None) -> int | None:
    if text is not None and not parse_size(text):
        raise click.BadParameter("write a size such as 500M or 4G")
    return None if text is None else parse_size(text)


def _seconds(_: click.Context, __: click.Parameter, seconds: float | None) -> float | None:
    if seconds is not None and not seconds > 0:  # so written to refuse NaN too
        raise click.BadParameter("write a number of seconds, above 0")
    return seconds


def not_negative(_: click.Context, __: click.Parameter, number: float) -> float:
    if not 0 <= number < math.inf:
        raise click.BadParameter("write a number, 0 or more")
    return number


def _group(name: str, kind: type[Any], *decorators: Decorator) -> Decorator:
    """Add these options to a command, and pass their values as one `kind`, under `name`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def grouped(**values: Any) -> None:
            own = {field.name: values[field.name] for field in fields(kind) if field.name in values}
            values = {key: value for key, value in values.items() if key not in own or key == "output"}
            command(**{name: kind(**own)}, **values)

        result: Command = grouped
        for decorator in reversed(decorators):
            result = decorator(result)
        return result

    return decorate


_EVIDENCE = click.option(
    "-e", "--evidence", multiple=True, metavar="LITERAL", help="Observe 'a', 'not a' or 'a=false'."
)
set_option = click.option(
    "--set",
    "changes",
    multiple=True,
    metavar="ATOM=P",
    callback=_changes,
    help="Replace the probability of this fact.",
)
_READING = (
    click.option(
        "--dialect",
        type=click.Choice(DIALECTS),
        help="The language.  [default: problog; by the text for .lp]",
    ),
    click.option(
        "--facts",
        multiple=True,
        metavar="NAME[:COLUMN]=CSV",
        callback=_facts,
        help="Load a table. NAME(HEADING,...) picks its columns.",
    ),
    set_option,
    click.option("--allow-python", is_flag=True, help="Run the Python modules that the program names."),
    click.option("--herbrand", is_flag=True, help="Let every variable range over the constants."),
    click.option("--domain", type=click.IntRange(0), metavar="N", help="As --herbrand, with N constants."),
    click.option(
        "--max-growth",
        type=click.IntRange(1),
        default=DEFAULT_MAX_GROWTH,
        metavar="N",
        show_default=True,
        help="Stop a recursion that makes more new numbers or terms.",
    ),
)
_PATH = click.Path(path_type=Path, readable=False)

program_options = _group(
    "inputs",
    Inputs,
    click.argument("files", nargs=-1, required=True, type=_PATH, metavar="FILE..."),
    click.option("-q", "--query", "queries", multiple=True, metavar="GOAL", help="Ask this too."),
    _EVIDENCE,
    *_READING,
)
atom_options = _group(
    "inputs",
    Inputs,
    click.argument("files", type=_PATH, metavar="FILE", callback=lambda _, __, path: (path,)),
    click.argument("queries", nargs=-1, required=True, metavar="ATOM..."),
    _EVIDENCE,
    *_READING,
)
model_options = _group(
    "inputs",
    Inputs,
    click.argument("files", nargs=-1, required=True, type=_PATH, metavar="MODEL... EXAMPLES"),
    *_READING,
)
limit_options = _group(
    "limits",
    Limits,
    click.option("--timeout", type=float, metavar="SECONDS", callback=_seconds, help="Stop after so long."),
    click.option("--memory", metavar="SIZE", callback=_size, help="Stop at so much memory, such as 4G."),
    click.option("--stats", is_flag=True, help="Report each stage's time and size on standard error."),
)
exact_option = click.option("--exact", is_flag=True, help="Give rational numbers, with no rounding.")


def format_option(*formats: str) -> Decorator:
    return click.option(
        "--format",
        "form",
        type=click.Choice(formats),
        default=formats[0],
        show_default=True,
        help="The form of the result.",
    )


def output_options(command: Command) -> Command:
    """`-o FILE` and `--force`, for `emit`."""
    force = click.option("--force", is_flag=True, help="Replace the output file if it exists.")
    output = click.option(
        "-o", "--output", type=_PATH, metavar="FILE", help="Write here, not to the terminal."
    )
    return output(force(sparing_inputs(command)))


def sparing_inputs(command: Command) -> Command:
    """Refuse an `output` that is one of the other files on the command line, even with `--force`."""

    @wraps(command)
    def checked(**values: Any) -> None:
        given = dict(click.get_current_context().params)
        require_distinct(given.pop("output", None), _paths(tuple(given.values())))
        command(**values)

    return checked


def _paths(value: object) -> list[Path]:
    if isinstance(value, tuple):
        return [path for item in value for path in _paths(item)]
    return [value] if isinstance(value, Path) else []
