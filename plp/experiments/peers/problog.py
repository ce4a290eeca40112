"""ProbLog's answers to a file, from a process of its own."""

from importlib.util import find_spec
from pathlib import Path
from threading import Event

from compile.errors import InputError
from plp.experiments.peers.driver import PeerRun, run_driver
from plp.runtime.packages import install_command

# ProbLog's exact compilers that work with what the extra installs. Its two BDD ones need PyEDA as well.
COMPILERS = ("ddnnf", "sdd", "sddx", "fsdd")


def require_problog() -> None:
    if find_spec("problog") is None:
        raise InputError(f"ProbLog is not installed\nInstall it with: {install_command('problog')}")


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
    require_problog()
    options = (["-k", compiler] if compiler else []) + ["--allow-python"] * allow_python
    return run_driver("problog_driver", [*options, str(Path(path).absolute())], timeout, memory, cancel)
