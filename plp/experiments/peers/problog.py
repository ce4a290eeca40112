"""ProbLog's answers to a file, from a process of its own."""

from pathlib import Path
from threading import Event

from plp.experiments.peers.driver import PeerRun, run_driver

# ProbLog's exact compilers that work with what the extra installs. Its two BDD ones need PyEDA as well.
COMPILERS = ("ddnnf", "sdd", "sddx", "fsdd")


def run_problog(
    path: Path,
    timeout: float | None,
    memory: int | None = None,
    compiler: str | None = None,
    *,
    allow_python: bool = False,
    cancel: Event | None = None,
) -> PeerRun:
    """Do what `problog -k COMPILER PATH` does. The answers are keyed by ProbLog's text for each query."""
    options = (["-k", compiler] if compiler else []) + ["--allow-python"] * allow_python
    return run_driver("problog", [*options, str(Path(path).absolute())], timeout, memory, cancel)
