"""The width of plp's bounds against time, beside that of ProbLog's `-k kbest`, as a Markdown table.

    python benchmarks/bounds.py [SECONDS ...]

Each solver runs once on each program, in a process of its own, and is stopped after the last of those times.
They are seconds of CPU from the start of that process, with those of ProbLog's MaxSAT solver.
"""

import logging
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from random import Random
from tempfile import TemporaryFile

import psutil

TIMES = 2.0, 5.0, 20.0
MOST_MEMORY = 4 * 2**30


def lattice(side: int) -> str:
    from plp.experiments.families import FAMILIES

    return FAMILIES["reliability"].text(side, 0)


def contagion(people: int) -> str:
    """Each meets four others, on average."""
    rng = Random(0)
    pairs = {tuple(sorted(rng.sample(range(people), 2))) for _ in range(2 * people)}
    lines = [f"meets({a},{b}). meets({b},{a})." for a, b in sorted(pairs)]
    lines += [f"0.3::ill(P) :- between(0,{people - 1},P).", "0.2::ill(P) :- meets(P,Q), ill(Q)."]
    return "\n".join([*lines, "query(ill(0))."])


def routes(layers: int, width: int) -> str:
    """A network with no cycles, in which each node has three links to the next layer."""
    rng = Random(0)
    lines = [
        f"0.{rng.randint(30, 70)}::link(n{layer}_{a},n{layer + 1}_{b})."
        for layer in range(layers)
        for a in range(width)
        for b in rng.sample(range(width), 3)
    ]
    lines += [f"arrives(n{layers}_{a})." for a in range(0, width, 3)]
    return "\n".join([*lines, "arrives(A) :- link(A,B), arrives(B).", "query(arrives(n0_0))."])


def programs() -> Iterator[tuple[str, str]]:
    yield "reliability of a 4 × 4 lattice", lattice(4)
    yield "reliability of a 20 × 20 lattice", lattice(20)
    yield "contagion among 2,000 people", contagion(2000)
    yield "routes through 4 layers of 20 nodes", routes(4, 20)
    yield "routes through 8 layers of 60 nodes", routes(8, 60)


def report(lower: float, upper: float) -> None:
    print(sum(os.times()[:4]), upper - lower, flush=True)


def run_plp(text: str) -> None:
    import plp
    from backends.bounds import Aim
    from backends.protocol import Settings, Width
    from compile.monitor import Monitor
    from plp.grounding.options import GroundingOptions
    from plp.tasks.marginals import infer

    class Reporter(Monitor):
        def interim(self, result: object) -> None:
            assert isinstance(result, plp.Answers)
            (answer,) = result.values()
            report(float(answer.lower or 0), float(answer.upper or 0))

    reporter = Reporter()
    reporter.interim(infer(plp.parse(text), GroundingOptions(), Settings(), "auto", reporter, Aim(Width(0))))


def run_problog(text: str) -> None:
    from problog.kbest import KBestFormula
    from problog.program import PrologString

    class Reporter(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if found := re.search(r"update: \w+ (\S+) < p < (\S+)", record.getMessage()):
                report(*map(float, found.groups()))

    logging.getLogger("problog").addHandler(Reporter())
    logging.getLogger("problog").setLevel(logging.DEBUG)
    (answer,) = KBestFormula.create_from(PrologString(text)).evaluate().values()
    report(*(answer if isinstance(answer, tuple) else (answer, answer)))


def widths(solver: str, text: str, times: list[float]) -> list[float]:
    """The least that the solver has reported by each of those times, or else 1."""
    with TemporaryFile("w+") as program, TemporaryFile("w+") as log:
        program.write(text)
        program.seek(0)
        process = psutil.Popen([sys.executable, __file__, solver], stdin=program, stdout=log)
        while process.poll() is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                family = [process, *process.children(recursive=True)]
                seconds = sum(sum(member.cpu_times()[:4]) for member in family)
                if seconds > max(times) or sum(member.memory_info().rss for member in family) > MOST_MEMORY:
                    for member in family:
                        member.kill()
                process.wait(0.2)
        log.seek(0)
        reports = [tuple(map(float, line.split())) for line in log]
    return [min((width for when, width in reports if when <= time), default=1) for time in times]


def main(times: list[float]) -> None:
    print("| program |", *(f"{solver}: {time:g} s |" for solver in SOLVERS for time in times))
    print("|---" * (1 + len(SOLVERS) * len(times)) + "|")
    for name, text in programs():
        cells = [f"{width:.2g} |" for solver in SOLVERS for width in widths(solver, text, times)]
        print(f"| {name} |", *cells, flush=True)


SOLVERS = {"plp": run_plp, "ProbLog": run_problog}

if __name__ == "__main__":
    if sys.argv[1:] and sys.argv[1] in SOLVERS:
        SOLVERS[sys.argv[1]](sys.stdin.read())
    else:
        main([float(time) for time in sys.argv[1:]] or list(TIMES))
