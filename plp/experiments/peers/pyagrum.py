"""pyAgrum's marginals of a Bayesian network, from a process of its own."""

from importlib.util import find_spec
from pathlib import Path
from threading import Event

from compile.errors import InputError
from plp.experiments.peers.driver import PeerRun, run_driver
from plp.runtime.packages import install_command


def require_pyagrum() -> None:
    if find_spec("pyagrum") is None:
        raise InputError(f"pyAgrum is not installed\nInstall it with: {install_command('pyagrum')}")


def run_pyagrum(
    path: Path, timeout: float | None, memory: int | None = None, *, cancel: Event | None = None
) -> PeerRun:
    """Every marginal of a BIF file. The answers are keyed by `variable=state`."""
    require_pyagrum()
    return run_driver("pyagrum_driver", [str(Path(path).absolute())], timeout, memory, cancel)
