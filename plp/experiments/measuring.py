"""One run, on whichever machine it is sent to, with the software and the hardware that it had."""

import platform
import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import NamedTuple

import psutil

from plp.experiments.instances import prepare
from plp.experiments.outcome import Outcome
from plp.experiments.solvers import peer_of, solve
from plp.experiments.sweep import Run


class Measured(NamedTuple):
    outcome: Outcome
    input: str = ""  # a digest
    versions: str = ""
    hardware: str = ""
    finished: str = ""


def measure(run: Run, cancel: Event | None = None) -> Measured:
    """A solver's failure is an outcome. A failure to make its input is an `InputError`."""
    with TemporaryDirectory(prefix="plp-") as scratch:
        instance = prepare(run, Path(scratch), cancel)
        digest = instance.digest
        outcome = solve(run, instance, Path(scratch), cancel)
    now = datetime.now(UTC).isoformat(timespec="seconds")
    return Measured(outcome, digest, versions(run.solver), hardware(), now)


@cache
def versions(solver: str) -> str:
    packages = [peer.package] if (peer := peer_of(solver)) else ["plp", "clingo", "pysdd", "numpy"]
    found = [f"{name} {version(name)}" for name in packages + ["pysdd"] * ("problog" in packages)]
    return ", ".join([*found, f"Python {platform.python_version()}"])


@cache
def hardware() -> str:
    memory = psutil.virtual_memory().total / 2**30
    system = f"{platform.system()} {platform.machine()}"
    return f"{_processor()}, {psutil.cpu_count()} cores, {memory:.0f} GB, {system}"


def _processor() -> str:
    with suppress(OSError):  # on Linux, `platform` knows only the architecture
        if match := re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE):
            return match[1]
    return platform.processor() or "unknown processor"
