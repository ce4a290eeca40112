"""Run a command under limits on time and memory, and leave nothing of it behind."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
from typing import Literal

from plp.runtime.limits import Limits
from plp.runtime.watchdog import kill_family, watch

Status = Literal["ok", "error", "timeout", "memory"]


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
        with outputs[0].open("wb") as stdout, outputs[1].open("wb") as stderr, _process_group() as group:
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
                verdict = watch(process.pid, _waiting(process, cancel), Limits(timeout, memory), start)
            finally:
                if process.returncode is None:
                    kill_family(process.pid)
                process.wait()
        out, err = (path.read_text(encoding="utf-8", errors="replace") for path in outputs)
    status: Status = verdict.passed or ("error" if process.returncode else "ok")
    return Finished(status, process.returncode, out, err, verdict.seconds, verdict.peak_memory)


@contextmanager
def _process_group() -> Iterator[int | None]:
    """A process group whose leader kills it when a pipe closes, which happens however we leave or die."""
    if sys.platform == "win32":
        yield None
    else:
        script = "read _; kill -s KILL 0"
        with subprocess.Popen(["/bin/sh", "-c", script], stdin=subprocess.PIPE, process_group=0) as leader:
            yield leader.pid


def _waiting(process: subprocess.Popen[bytes], cancel: Event | None) -> Callable[[float], bool]:
    # Joining a thread wakes at the very exit, where `Popen.wait` with a timeout would poll for it.
    waiter = Thread(target=process.wait, daemon=True)
    waiter.start()

    def wait(seconds: float) -> bool:
        if cancel and cancel.is_set():
            raise Cancelled
        waiter.join(seconds)
        return not waiter.is_alive()

    return wait
