"""Run work in a child process, which can be stopped even inside PySDD or clingo."""

import gc
import math
import os
import pickle
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, TypeVar

from compile.errors import LimitError
from compile.monitor import Monitor
from plp.runtime.limits import MEGABYTE, Limits
from plp.runtime.watchdog import Verdict, kill_family, watch
from plp.runtime.worker import Worker, fork_worker, spawn_worker

__all__ = ["Limits", "exit_on_terminate", "supervise", "supervise_call"]

T = TypeVar("T")

CAN_FORK = sys.platform == "linux"
QUIET = 0.5  # seconds before the work counts as long
DEFAULT_MEMORY_SHARE = 0.8
NEARLY = 0.9  # The system counts time in ticks, and reports a little less than it has counted.


def supervise(work: Callable[[Monitor], T], limits: Limits, live: Callable[[Any], str] | None = None) -> T:
    """The result of a command's work, whose warnings and progress go to standard error.

    `live` words the work's best result so far, to be shown beside its progress.
    """
    from plp.runtime.display import Display

    gc.freeze()  # spares this process a last pass over every module, on its way out
    worker = fork_worker(work) if CAN_FORK else spawn_worker(work)
    with exit_on_terminate(), Display(limits.stats, live) as display:
        result: T = _Supervision(worker, display.update, display.animate).result(limits)
    return result


@contextmanager
def exit_on_terminate() -> Iterator[None]:
    """Turn a request to terminate into an exception, so that what is under way cleans up after itself."""
    usual = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, usual)


def supervise_call(work: Callable[[Monitor], T], limits: Limits, warn: Callable[[str], None]) -> T:
    """The result of a library call's work. Any thread may call this, and it changes no global state."""

    def listen(kind: str, content: Any) -> None:
        if kind == "warning":
            warn(content)

    result: T = _Supervision(spawn_worker(work), listen, lambda: None).result(limits)
    return result


class _Supervision:
    def __init__(
        self, worker: Worker, listen: Callable[[str, Any], None], animate: Callable[[], None]
    ) -> None:
        self._worker, self._listen, self._animate = worker, listen, animate
        self._start = time.perf_counter()
        self._reports: SimpleQueue[tuple[str, Any]] = SimpleQueue()
        self._stage = "start"
        self._best: object = None
        self._last: tuple[str, Any] | None = None

    def result(self, limits: Limits) -> Any:
        reader = Thread(target=self._read, daemon=True)
        try:
            reader.start()
            limits, verdict = self._watch(limits)
        finally:
            if self._last is None:
                kill_family(self._worker.pid)
            earlier = _processor_time_of_children()
            code = self._worker.end()
            used = _processor_time_of_children() - earlier
        reader.join(QUIET)
        kind, content = self._last or ("stopped", None)
        if kind == "result":
            return content
        error: Any = content or LimitError(self._why_stopped(verdict, limits, code, used))
        if isinstance(error, LimitError):
            error.best = self._best
        raise error

    def _watch(self, limits: Limits) -> tuple[Limits, Verdict]:
        """Short work is spared the loading of psutil, which the default limit on memory needs."""
        pid = self._worker.pid
        if not limits.memory:
            brief = replace(limits, timeout=min(limits.timeout or QUIET, QUIET))
            if not (verdict := watch(pid, self._wait, brief, self._start, grace=2 * QUIET)).passed:
                return limits, verdict
            import psutil

            limits = replace(limits, memory=int(psutil.virtual_memory().total * DEFAULT_MEMORY_SHARE))
        return limits, watch(pid, self._wait, limits, self._start)

    def _read(self) -> None:
        """A thread of its own waits on the pipes, so that nothing keeps the watchdog from its looks."""
        with self._worker.reports as pipe:
            try:
                self._worker.begin()
                while (report := pickle.load(pipe))[0] not in ("result", "error"):
                    self._reports.put(report)
            except (EOFError, pickle.UnpicklingError, MemoryError):
                report = "stopped", None
            except Exception as error:
                report = "error", error
        self._reports.put(report)

    def _wait(self, seconds: float) -> bool:
        if time.perf_counter() - self._start > QUIET:
            self._animate()
        try:
            kind, content = self._reports.get(timeout=seconds)
        except Empty:
            return False
        if kind in ("result", "error", "stopped"):
            self._last = kind, content
            return True
        if kind == "interim":
            self._best = content
        elif kind == "progress":
            self._stage = content[0]
        self._listen(kind, content)
        return False

    def _why_stopped(self, verdict: Verdict, limits: Limits, code: int, used: float) -> str:
        where = f"in the stage '{self._stage}'"
        if verdict.passed == "timeout":
            return (
                f"the time limit of {limits.timeout:g} s was reached {where}\nAllow more time with --timeout."
            )
        if verdict.passed == "memory" and limits.memory:
            most = f"{limits.memory / MEGABYTE:,.0f} MB"
            return f"the memory limit of {most} was reached {where}\nAllow more with --memory."
        # At a hard limit the system sends the same signal as when memory runs out, so the time must tell.
        allowed = _processor_limit()
        if used >= NEARLY * allowed or (allowed < math.inf and -code == signal.SIGXCPU):
            return f"the system's limit of {allowed:g} s of CPU time (ulimit -t) was reached {where}"
        if code < 0 and -code not in (signal.SIGKILL, signal.SIGABRT, signal.SIGSEGV):
            return f"the solver stopped {where} on the signal {-code} ({signal.strsignal(-code)})"
        return f"the solver stopped {where} with code {code}, most likely for lack of memory"


def _processor_time_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _processor_limit() -> float:
    """The seconds that the system allows each process."""
    if sys.platform == "win32":
        return math.inf
    import resource

    seconds, _ = resource.getrlimit(resource.RLIMIT_CPU)
    return math.inf if seconds == resource.RLIM_INFINITY else seconds
