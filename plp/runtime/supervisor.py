"""Run a command's work in a child process, which can be stopped even inside PySDD or clingo."""

import gc
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from compile.errors import InputError, LimitError, PlpError
from compile.monitor import Monitor, Notice, Stage
from plp.runtime.display import Display

T = TypeVar("T")

TICK = 0.05  # seconds
QUIET = 0.5  # seconds before the work counts as long
DEFAULT_MEMORY_SHARE = 0.8
MAX_WARNINGS = 20


@dataclass(frozen=True)
class Limits:
    timeout: float | None = None
    memory: int | None = None  # in bytes
    stats: bool = False


def supervise(work: Callable[[Monitor], T], limits: Limits) -> T:
    """The work's result. Where there is no `fork`, the work must be picklable: use `functools.partial`."""
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_work, args=(work, sender))  # type: ignore[attr-defined]
    gc.freeze()  # spares this process a last pass over every module, on its way out
    child.start()
    sender.close()
    usual = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with Display(limits.stats) as display:
            result: T = _watch(child, receiver, limits, display)
            return result
    finally:
        child.kill()
        child.join()
        signal.signal(signal.SIGTERM, usual)


def _watch(child: BaseProcess, receiver: Connection, limits: Limits, display: Display) -> Any:
    start = time.monotonic()
    while True:
        if receiver.poll(TICK):
            try:
                kind, content = receiver.recv()
            except EOFError:
                child.join()
                raise LimitError(
                    f"the solver stopped in the stage '{display.stage}' with code {child.exitcode}, "
                    "most likely for lack of memory"
                ) from None
            if kind == "result":
                return content
            if kind == "error":
                raise content
            display.update(kind, content)
        elapsed = time.monotonic() - start
        if limits.timeout and elapsed > limits.timeout:
            raise LimitError(
                f"the time limit of {limits.timeout:g} s was reached in the stage '{display.stage}'"
            )
        if limits.memory or elapsed > QUIET:
            _check_memory(child, limits.memory, display.stage)
        if elapsed > QUIET:
            display.animate()


def _check_memory(child: BaseProcess, limit: int | None, stage: str) -> None:
    import psutil

    limit = limit or int(psutil.virtual_memory().total * DEFAULT_MEMORY_SHARE)
    try:
        used = psutil.Process(child.pid).memory_info().rss
    except psutil.NoSuchProcess:  # it has just ended, and the pipe says how
        return
    if used > limit:
        raise LimitError(f"the memory limit of {limit / 2**20:,.0f} MB was reached in the stage '{stage}'")


def _work(work: Callable[[Monitor], object], sender: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent takes Ctrl-C, and ends this process
    _die_with_parent()
    gc.disable()  # the stages build millions of objects and next to no cycles
    try:
        sender.send(("result", work(_Reporter(sender))))
    except PlpError as error:
        sender.send(("error", error.detached()))
    except MemoryError:
        sender.send(("error", LimitError("there is not enough memory")))
    except RecursionError:
        sender.send(("error", LimitError("the program is nested too deeply")))
    except OSError as error:
        sender.send(("error", InputError(str(error))))
    except Exception as error:
        sender.send(("error", PlpError(f"this is a fault in plp, please report it: {error!r}")))


def _die_with_parent() -> None:
    """Even if the parent is killed outright, and so cannot end this process."""
    if sys.platform == "linux" and (parent := multiprocessing.parent_process()):
        import fcntl

        # The kernel then sends a fatal signal when the parent's end of this pipe closes.
        fcntl.fcntl(parent.sentinel, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(parent.sentinel, fcntl.F_SETFL, os.O_ASYNC)


class _Reporter(Monitor):
    def __init__(self, sender: Connection) -> None:
        super().__init__()
        self._sender = sender
        self._last = 0.0

    def progress(self, done: int, total: int) -> None:
        if not total or time.monotonic() - self._last > TICK:
            self._last = time.monotonic()
            self._sender.send(("progress", (self.current, done, total)))

    def finished(self, stage: Stage) -> None:
        self._sender.send(("stage", stage))

    def show(self, notice: Notice) -> None:
        if len(self.warnings) <= MAX_WARNINGS:
            self._sender.send(("warning", str(notice)))
        elif len(self.warnings) == MAX_WARNINGS + 1:
            self._sender.send(("warning", str(Notice("further warnings are not shown"))))
