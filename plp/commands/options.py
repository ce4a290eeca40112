"""The options that several commands share. Each group reaches the command as one value."""

import re
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import Any, get_args

import click

from backends.protocol import Semantics
from compile.monitor import Monitor
from plp.grounding.options import DEFAULT_MAX_GROWTH, GroundingOptions
from plp.language.asking import with_evidence, with_queries
from plp.language.loader import load_files
from plp.language.program import Program
from plp.runtime.supervisor import Limits

Command = Callable[..., None]
Decorator = Callable[[Command], Command]


@dataclass(frozen=True)
class Inputs:
    files: tuple[Path, ...]
    queries: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    facts: tuple[tuple[str, str | None, Path], ...] = ()  # a predicate, a probability column and a file
    herbrand: bool = False
    domain: int | None = None
    max_growth: int = DEFAULT_MAX_GROWTH

    @property
    def grounding(self) -> GroundingOptions:
        return GroundingOptions(self.herbrand, self.domain, self.max_growth)

    def load(self, monitor: Monitor) -> Program:
        is_network = self.files[0].suffix.lower() == ".bif"
        with monitor.stage("parse") as details:
            if is_network:
                from plp.interchange.questions import load_network

                program = load_network(self.files, self.queries, self.evidence)
            else:
                program = load_files(self.files)
            for name, column, path in self.facts:
                from plp.language.csv_facts import read_facts

                program += read_facts(name, path, column, None)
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


def _size(_: click.Context, __: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:([kmgt])i?b?)?", text.lower())
    if not match or not float(match[1]):
        raise click.BadParameter("write a size such as 500M or 4G")
    return int(float(match[1]) * 1024 ** " kmgt".index(match[2] or "m"))


def _group(name: str, kind: type[Any], *decorators: Decorator) -> Decorator:
    """Add these options to a command, and pass their values as one `kind`, under `name`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def grouped(**values: Any) -> None:
            own = {field.name: values.pop(field.name) for field in fields(kind) if field.name in values}
            command(**{name: kind(**own)}, **values)

        result: Command = grouped
        for decorator in reversed(decorators):
            result = decorator(result)
        return result

    return decorate


_READING = (
    click.option(
        "-e", "--evidence", multiple=True, metavar="LITERAL", help="Observe 'a', 'not a' or 'a=false'."
    ),
    click.option(
        "--facts", multiple=True, metavar="NAME[:COLUMN]=CSV", callback=_facts, help="Load a table."
    ),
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
    *_READING,
)
atom_options = _group(
    "inputs",
    Inputs,
    click.argument("files", type=_PATH, metavar="FILE", callback=lambda _, __, path: (path,)),
    click.argument("queries", nargs=-1, required=True, metavar="ATOM..."),
    *_READING,
)
limit_options = _group(
    "limits",
    Limits,
    click.option(
        "--timeout", type=click.FloatRange(0, min_open=True), metavar="SECONDS", help="Stop after so long."
    ),
    click.option("--memory", metavar="SIZE", callback=_size, help="Stop at so much memory, such as 4G."),
    click.option("--stats", is_flag=True, help="Report each stage's time and size on standard error."),
)
semantics_option = click.option(
    "--semantics",
    type=click.Choice(get_args(Semantics)),
    default="well-founded",
    show_default=True,
    help="What a cycle through negation means.",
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
    command = click.option("--force", is_flag=True, help="Replace the output file if it exists.")(command)
    return click.option(
        "-o", "--output", type=_PATH, metavar="FILE", help="Write here, not to the terminal."
    )(command)
