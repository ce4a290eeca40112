"""A thread with a stack that is deep enough for the SDD library, which recurses down the vtree."""

import threading
import traceback
from collections.abc import Callable
from typing import TypeVar

from compile.errors import LimitError

T = TypeVar("T")

BYTES_FOR_A_LEVEL = 64 << 10  # apply takes 48 kB
BYTES_FOR_PYTHON = 4 << 20
WATCH_SECONDS = 0.1

_starting = threading.Lock()  # the size of new stacks is one setting for the whole process


def on_large_stack(work: Callable[[], T], levels: int, watch: Callable[[], None] | None = None) -> T:
    """The result of work on a vtree of so many levels.

    Meanwhile `watch` is called at intervals. If that raises, the work is told to stop and left to itself.
    """
    results: list[T] = []
    failures: list[BaseException] = []
    done = threading.Event()

    def run() -> None:
        try:
            results.append(work())
        except BaseException as failure:
            traceback.clear_frames(failure.__traceback__)  # their variables would keep the manager alive
            failures.append(failure)
        finally:
            done.set()

    thread = threading.Thread(target=run, daemon=True)
    try:
        _start(thread, levels)
        while not done.wait(WATCH_SECONDS if watch else None):
            assert watch
            watch()
    finally:
        if thread.is_alive():
            if not done.is_set():
                _interrupt(thread)
            thread.join(None if done.is_set() or not watch else 0)
    if failures:
        raise failures.pop()
    return results[0]


def _start(thread: threading.Thread, levels: int) -> None:
    size = BYTES_FOR_PYTHON + BYTES_FOR_A_LEVEL * levels
    with _starting:
        usual = threading.stack_size()
        try:
            threading.stack_size(size)
            thread.start()
        except (ValueError, RuntimeError):
            cause = f"the SDD needs a stack of {size >> 20:,} MB, which the system refuses"
            raise LimitError(f"{cause}\nLeave the choice of backend to plp, or allow more memory.") from None
        finally:
            threading.stack_size(usual)


def _interrupt(thread: threading.Thread) -> None:
    """Pass Ctrl-C on, since only the main thread receives it."""
    import ctypes

    ctypes.pythonapi.PyThreadState_SetAsyncExc(
        ctypes.c_ulong(thread.ident or 0), ctypes.py_object(KeyboardInterrupt)
    )
