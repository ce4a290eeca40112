"""Run a driver: a script that asks another system for its answers, and imports nothing of plp.

A driver's first argument is a file, to which it writes JSON: `answers` and `stages`, or `error`.
Standard output would not do, as the program that it runs may print.
"""

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

from plp.runtime.process import Finished, Status, run_limited


@dataclass(frozen=True)
class PeerRun:
    status: Status
    seconds: float  # of the whole process
    peak_memory: int  # in bytes
    message: str = ""  # why there are no answers
    answers: Mapping[str, float] = field(default_factory=dict)
    stages: Mapping[str, float] = field(default_factory=dict)  # seconds


def run_driver(
    name: str, arguments: Sequence[str], timeout: float | None, memory: int | None, cancel: Event | None
) -> PeerRun:
    script = Path(__file__).with_name(f"{name}.py")
    with TemporaryDirectory(prefix="plp-") as scratch:
        reply = Path(scratch, "reply.json")
        # Without -P, the script would import its neighbour problog.py in place of ProbLog.
        done = run_limited([sys.executable, "-P", script, reply, *arguments], timeout, memory, cancel=cancel)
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
