"""`plp compare`"""

import json
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from bn.views.display import Sheet
from compile.errors import InputError
from plp.commands.formats import show_number
from plp.commands.main import EXIT_INPUT, EXIT_LIMIT
from plp.commands.options import format_option, limit_options, set_option
from plp.experiments.comparison import (
    SUFFIXES,
    TOLERANCE,
    Comparison,
    Pair,
    Setup,
    Side,
    compare,
    program_files,
)
from plp.experiments.peers.driver import require_peer
from plp.experiments.peers.problog import COMPILERS
from plp.runtime.output import emit, to_csv
from plp.runtime.supervisor import Limits
from plp.tasks.marginals import BACKEND_NAMES

EXIT_DIFFERENT = 4
DEFAULT_TIMEOUT = 60


@click.command("compare")
@click.argument(
    "paths", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="FILE_OR_FOLDER..."
)
@set_option
@click.option("--herbrand", is_flag=True, help="Let every variable range over the constants.")
@click.option("--domain", type=click.IntRange(0), metavar="N", help="As --herbrand, with N constants.")
@click.option("--max-growth", type=click.IntRange(1), metavar="N", help="As for plp query.")
@click.option("--allow-python", is_flag=True, help="Let both run the Python modules that a program names.")
@click.option("--backend", type=click.Choice(BACKEND_NAMES), default="auto", show_default=True, help="plp's.")
@click.option(
    "-k", "--compiler", type=click.Choice(COMPILERS), help="ProbLog's; it has a default of its own."
)
@click.option(
    "--tolerance",
    type=click.FloatRange(0, 1),
    default=TOLERANCE,
    show_default=True,
    help="The relative difference that still counts as none.",
)
@format_option("text", "json", "csv")
@limit_options
def command(
    paths: tuple[Path, ...],
    changes: tuple[tuple[str, str], ...],
    herbrand: bool,
    domain: int | None,
    max_growth: int | None,
    allow_python: bool,
    backend: str,
    compiler: str | None,
    tolerance: float,
    form: str,
    limits: Limits,
) -> None:
    """Run plp and ProbLog on each program, and compare their answers and times.

    The limits are for each system on each file; the timeout is 60 seconds unless it is given.
    Exits with 4 if two answers differ, else with 1 if a side refused, else with 3 if one reached a limit.
    """
    require_peer("problog")
    numbers = {"--domain": domain, "--max-growth": max_growth}
    reading = [*["--herbrand"] * herbrand, *(f"{flag}={n}" for flag, n in numbers.items() if n is not None)]
    reading += ["--allow-python"] * allow_python + [f"--set={atom}={chance}" for atom, chance in changes]
    setup = Setup(reading, backend, compiler, limits.timeout or DEFAULT_TIMEOUT, limits.memory, tolerance)
    files, results = _files(paths), []
    hidden = not sys.stderr.isatty() or form == "text"  # the tables show progress themselves
    with click.progressbar(files, file=sys.stderr, hidden=hidden, show_pos=True) as progress:
        for path in progress:
            results.append(compare(path, setup))
            if limits.stats:
                click.echo(_stats(results[-1]), err=True)
            if form == "text":
                emit(_as_text(results[-1]))
    emit({"text": _summary, "json": _as_json, "csv": _as_csv}[form](results))
    sys.exit(_exit_code(results))


def _files(paths: Sequence[Path]) -> list[Path]:
    if missing := next((path for path in paths if not path.exists()), None):
        raise InputError(f"cannot read {missing}: No such file or directory")
    if files := list(dict.fromkeys(program_files(paths))):
        return files
    raise InputError(f"no file in {', '.join(map(str, paths))} ends in {' or '.join(SUFFIXES)}")


def _exit_code(results: Sequence[Comparison]) -> int:
    if any(result.verdict == "different" for result in results):
        return EXIT_DIFFERENT
    asking = [result for result in results if result.verdict != "no query"] or results
    outcomes = {side.outcome for result in asking for side in (result.plp, result.problog)}
    return EXIT_INPUT if "refused" in outcomes else EXIT_LIMIT if outcomes != {"answered"} else 0


def _as_text(result: Comparison) -> str:
    times = f"plp {result.plp.seconds:.2f} s, ProbLog {result.problog.seconds:.2f} s"
    lines = [f"{result.path}: {result.verdict} ({times})"]
    if result.verdict != "no query":
        for name, side in (("plp", result.plp), ("ProbLog", result.problog)):
            lines += [f"  {name}: {line}" for line in side.message.splitlines()]
    if result.pairs:
        lines.append(Sheet(["query", "plp", "ProbLog", "difference"], list(map(_cells, result.pairs))).text())
    return "\n".join(lines) + "\n\n"


def _stats(result: Comparison) -> str:
    return "\n".join(
        f"{result.path}: {name:<8}{stage:<20}{seconds:8.3f} s"
        for name, side in (("plp", result.plp), ("ProbLog", result.problog))
        for stage, seconds in side.stages
    )


def _cells(pair: Pair) -> list[str]:
    numbers = ["-" if number is None else show_number(number) for number in (pair.plp, pair.problog)]
    difference = "-" if pair.difference is None else f"{pair.difference:.2g}"
    return [pair.query, *numbers, f"{difference} DIFFERENT" if pair.agree is False else difference]


def _summary(results: Sequence[Comparison]) -> str:
    counts = Counter(result.verdict for result in results)
    files = f"{len(results):,} file{'s' * (len(results) != 1)}"
    return f"{files}: {'; '.join(f'{count:,} {verdict}' for verdict, count in counts.most_common())}\n"


def _as_json(results: Sequence[Comparison]) -> str:
    def side(run: Side) -> dict[str, Any]:
        return {"outcome": run.outcome, "seconds": round(run.seconds, 3), "message": run.message}

    files = [
        {
            "file": str(result.path),
            "verdict": result.verdict,
            "plp": side(result.plp),
            "problog": side(result.problog),
            "answers": [pair._asdict() | {"difference": pair.difference} for pair in result.pairs],
        }
        for result in results
    ]
    return json.dumps({"files": files}) + "\n"


def _as_csv(results: Sequence[Comparison]) -> str:
    """A row for each query, or a single one for a file that has no answers."""
    rows: list[Sequence[object]] = [
        [
            "file",
            "query",
            "plp",
            "problog",
            "difference",
            "verdict",
            "plp_seconds",
            "problog_seconds",
            "message",
        ]
    ]
    for result in results:
        sides = result.plp, result.problog
        shared = [*(round(side.seconds, 3) for side in sides), "\n".join(s.message for s in sides).strip()]
        for pair in result.pairs or [Pair("", None, None, None)]:
            verdict = "same" if pair.agree else result.verdict
            rows.append(
                [str(result.path), pair.query, pair.plp, pair.problog, pair.difference, verdict, *shared]
            )
    return to_csv(rows)
