"""The other systems, and how to run one of them through `script.py`."""

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Literal, NamedTuple

from compile.errors import InputError
from plp.runtime.packages import install_command
from plp.runtime.process import Finished, Status, run_limited


class Peer(NamedTuple):
    title: str
    package: str
    reads: Literal["problog", "cnf", "network"]  # what a program is translated to
    tasks: tuple[str, ...]
    noise: float = 0  # the absolute error that its answers may have


# Each has a function in `script.py`, and an extra, of the same name.
PEERS = {
    # Where an answer is 0, ProbLog's logarithms may leave a little.
    "problog": Peer("ProbLog", "problog", "problog", ("query",), 1e-12),
    "pyagrum": Peer("pyAgrum", "pyagrum", "network", ("query", "map")),
    "ganak": Peer("Ganak", "pyganak", "cnf", ("query",)),
    "toulbar2": Peer("toulbar2", "pytoulbar2", "network", ("mpe",)),
}


@dataclass(frozen=True)
class PeerRun:
    status: Status
    seconds: float  # of the whole process
    peak_memory: int  # in bytes
    message: str = ""  # why there are no answers
    answers: Mapping[str, float] = field(default_factory=dict)
    stages: Mapping[str, float] = field(default_factory=dict)  # seconds


def require_peer(name: str) -> None:
    if find_spec(PEERS[name].package) is None:
        raise InputError(f"{PEERS[name].title} is not installed\nInstall it with: {install_command(name)}")


def run_driver(
    name: str, arguments: Sequence[str], timeout: float | None, memory: int | None, cancel: Event | None
) -> PeerRun:
    require_peer(name)
    with TemporaryDirectory(prefix="plp-") as scratch:
        reply = Path(scratch, "reply.json")
        # Without -P, the script would import its neighbour problog.py in place of ProbLog.
        line = [
            sys.executable,
            "-P",
            str(Path(__file__).with_name("script.py")),
            name,
            str(reply),
            *arguments,
        ]
        done = run_limited(line, timeout, memory, cancel=cancel)
        if done.status != "ok":
            return PeerRun(done.status, done.seconds, done.peak_memory, why_stopped(done))
        if not reply.exists():
            return PeerRun("error", done.seconds, done.peak_memory, "it ended without an answer")
        content = json.loads(reply.read_text(encoding="utf-8"))
    if "error" in content:
        return PeerRun("error", done.seconds, done.peak_memory, content["error"])
    return PeerRun("ok", done.seconds, done.peak_memory, "", content["answers"], content["stages"])


def why_stopped(done: Finished) -> str:
    if done.status in ("timeout", "memory"):
        return f"the {'time' if done.status == 'timeout' else 'memory'} limit was reached"
    return done.stderr.strip().rpartition("\n")[2] or f"the process ended with code {done.exit_code}"
