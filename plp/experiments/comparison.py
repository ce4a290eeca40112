"""Run plp and ProbLog on one file, each in a process of its own, and set their answers side by side."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

from plp.experiments.peers.driver import PEERS, why_stopped
from plp.experiments.peers.problog import run_problog
from plp.experiments.solvers import EXIT_STATUS, diagnostics, run_plp
from plp.interchange.problog import original_query
from plp.runtime.process import Finished

SUFFIXES = (".pl", ".plp", ".problog")
TOLERANCE = 1e-6  # relative
NOISE = PEERS["problog"].noise  # absolute

Outcome = Literal["answered", "refused", "timeout", "limit"]
_OUTCOMES: dict[str, Outcome] = {
    "ok": "answered",
    "error": "refused",
    "timeout": "timeout",
    "memory": "limit",
}


@dataclass(frozen=True)
class Setup:
    reading: Sequence[str] = ()  # options that say how to read a program, such as --herbrand
    backend: str = "auto"
    compiler: str | None = None
    timeout: float | None = None
    memory: int | None = None
    tolerance: float = TOLERANCE


class Side(NamedTuple):
    outcome: Outcome
    seconds: float  # of the whole process
    answers: Mapping[str, float]
    message: str  # why it has no answers, or else its warnings
    stages: Sequence[tuple[str, float]] = ()  # and their seconds


class Pair(NamedTuple):
    query: str
    plp: float | None
    problog: float | None
    agree: bool | None  # None unless both sides have answered

    @property
    def difference(self) -> float | None:
        return None if self.plp is None or self.problog is None else abs(self.plp - self.problog)


@dataclass(frozen=True)
class Comparison:
    path: Path
    plp: Side
    problog: Side
    pairs: Sequence[Pair]

    @property
    def verdict(self) -> str:
        """`same`, `different`, `no query`, or what kept one side or both from answering."""
        plp, problog = self.plp.outcome, self.problog.outcome
        if plp == problog == "answered":
            return "same" if all(pair.agree for pair in self.pairs) else "different"
        if problog == "answered" and not self.pairs and " has no query" in self.plp.message:
            return "no query"
        if plp == problog:
            return f"both {plp}"
        sides = (("plp", plp), ("problog", problog))
        return ", ".join(f"{name} {outcome}" for name, outcome in sides if outcome != "answered")


def program_files(paths: Sequence[Path]) -> Iterator[Path]:
    """These files, and the programs anywhere in these folders."""
    for path in paths:
        if path.is_dir():
            yield from sorted(p for p in path.rglob("*") if p.suffix.lower() in SUFFIXES and p.is_file())
        else:
            yield path


def compare(path: Path, setup: Setup) -> Comparison:
    plp, problog = _plp_side(path, setup), _problog_side(path, setup)
    return Comparison(path, plp, problog, list(_pairs(plp, problog, setup.tolerance)))


def _run_plp(arguments: Sequence[str], path: Path, setup: Setup) -> Finished:
    line = [*arguments, "--dialect=problog", *setup.reading, "--", str(path)]
    return run_plp(line, setup.timeout, setup.memory)


def _plp_side(path: Path, setup: Setup) -> Side:
    done = _run_plp(["query", "--format", "json", "--stats", "--backend", setup.backend], path, setup)
    if done.status == "ok":
        reply = json.loads(done.stdout)
        answers = {answer["query"]: answer["probability"] for answer in reply["answers"]}
        stages = [(stage["stage"], stage["seconds"]) for stage in reply["stats"]]
        return Side("answered", done.seconds, answers, "\n".join(diagnostics("warning", done)), stages)
    outcome = "limit" if EXIT_STATUS.get(done.exit_code) == "limit" else _OUTCOMES[done.status]
    return Side(outcome, done.seconds, {}, next(iter(diagnostics("error", done)), why_stopped(done)))


def _problog_side(path: Path, setup: Setup) -> Side:
    """A file that plp cannot translate goes to ProbLog as it is, unless it was to be changed."""
    translation = _run_plp(["export", "--to", "problog"], path, setup)
    if translation.status != "ok" and any(option.startswith("--set") for option in setup.reading):
        return Side("refused", 0.0, {}, "--set reaches ProbLog only in a program that plp can translate")
    with TemporaryDirectory(prefix="plp-") as scratch:
        if translation.status == "ok":
            path = Path(scratch, "translated.pl")
            path.write_text(translation.stdout, encoding="utf-8")
        allow_python = "--allow-python" in setup.reading
        run = run_problog(path, setup.timeout, setup.memory, setup.compiler, allow_python=allow_python)
    message = run.message.replace(f"{scratch}/", "").partition("\n")[0]
    return Side(_OUTCOMES[run.status], run.seconds, run.answers, message, list(run.stages.items()))


def _pairs(plp: Side, problog: Side, tolerance: float) -> Iterator[Pair]:
    """A side that has answered gives 0 to a query that it does not list."""
    ours, theirs = dict(plp.answers), dict(problog.answers)
    spelt_alike = ours.keys() & theirs.keys()
    ours, theirs = (
        {name if name in spelt_alike else original_query(name): value for name, value in answers.items()}
        for answers in (ours, theirs)
    )
    for query in dict.fromkeys([*ours, *(name for name, value in theirs.items() if value or not ours)]):
        left = ours.get(query, 0.0) if plp.outcome == "answered" else None
        right = theirs.get(query, 0.0) if problog.outcome == "answered" else None
        if left is None or right is None:
            yield Pair(query, left, right, None)
        else:
            yield Pair(query, left, right, math.isclose(left, right, rel_tol=tolerance, abs_tol=NOISE))
