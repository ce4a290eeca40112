"""One run, on whichever machine it is sent to."""

from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import NamedTuple

from plp.experiments.instances import prepare
from plp.experiments.machine import hardware, versions
from plp.experiments.outcome import Outcome
from plp.experiments.solvers import solve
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
