"""Run a command under limits on time and memory, and leave nothing of it behind."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
from typing import Literal

import psutil

Status = Literal["ok", "error", "timeout", "memory"]

SHORTEST_TICK, LONGEST_TICK = 0.02, 0.25  # seconds between looks at the memory


@dataclass(frozen=True)
class Finished:
    status: Status  # "error" if the exit code is not 0
    exit_code: int  # negative for a signal
    stdout: str
    stderr: str
    seconds: float
    peak_memory: int  # in bytes: the resident sizes of the process and its descendants, summed and sampled


class Cancelled(Exception):
    """Another thread asked for the run to end."""


def run_limited(
    argv: Sequence[str | Path],
    timeout: float | None,
    memory: int | None = None,
    *,
    folder: Path | None = None,
    cancel: Event | None = None,
) -> Finished:
    """Run `argv` in `folder`, with no shell and no input. Raises `OSError` if it cannot start.

    Whatever it starts ends with it: at a limit, on Ctrl-C, when `cancel` is set, and if the caller is killed.
    """
    with TemporaryDirectory(prefix="plp-", ignore_cleanup_errors=True) as scratch:
        outputs = Path(scratch, "stdout"), Path(scratch, "stderr")
        with outputs[0].open("wb") as stdout, outputs[1].open("wb") as stderr, _doomed_group() as group:
            start = time.perf_counter()
            process = subprocess.Popen(
                argv,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                cwd=folder,
                env=os.environ | {"TMPDIR": scratch},  # a killed process cannot remove its own files
                process_group=group,
            )
            try:
                status, peak = _watch(process, start, timeout, memory, cancel)
                seconds = time.perf_counter() - start
            finally:
                _end(process)
        out, err = (path.read_text(encoding="utf-8", errors="replace") for path in outputs)
    return Finished(status, process.returncode, out, err, seconds, peak)


@contextmanager
def _doomed_group() -> Iterator[int | None]:
    """A process group whose leader kills it when a pipe closes, which happens however we leave or die."""
    if sys.platform == "win32":
        yield None
    else:
        script = "read _; kill -s KILL 0"
        with subprocess.Popen(["/bin/sh", "-c", script], stdin=subprocess.PIPE, process_group=0) as leader:
            yield leader.pid


def _watch(
    process: subprocess.Popen[bytes],
    start: float,
    timeout: float | None,
    memory: int | None,
    cancel: Event | None,
) -> tuple[Status, int]:
    # Joining a thread wakes at the very exit, where `Popen.wait` with a timeout would poll for it.
    waiter = Thread(target=process.wait, daemon=True)
    waiter.start()
    peak = 0
    while waiter.is_alive():
        peak = max(peak, _resident(process.pid))
        elapsed = time.perf_counter() - start
        if cancel and cancel.is_set():
            raise Cancelled
        if memory and peak > memory:
            return "memory", peak
        if timeout and elapsed >= timeout:
            return "timeout", peak
        tick = min(max(elapsed / 20, SHORTEST_TICK), LONGEST_TICK)
        waiter.join(min(tick, timeout - elapsed) if timeout else tick)
    return "error" if process.returncode else "ok", peak


def _family(pid: int) -> list[psutil.Process]:
    try:
        root = psutil.Process(pid)
        return [root, *root.children(recursive=True)]
    except psutil.Error:
        return []


def _resident(pid: int) -> int:
    total = 0
    for member in _family(pid):
        with suppress(psutil.Error):
            total += member.memory_info().rss
    return total


def _end(process: subprocess.Popen[bytes]) -> None:
    """Kill by descent too: Windows has no process groups, and elsewhere a child may leave its group."""
    if process.returncode is None:
        for member in _family(process.pid):
            with suppress(psutil.Error):
                member.kill()
    process.wait()
