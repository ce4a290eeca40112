"""A child process that does one piece of work, and reports on it through a pipe.

Each report is a pickled pair of a kind and its content. The last is of the kind "result" or "error".
"""

import gc
import os
import pickle
import signal
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Thread
from typing import IO, NamedTuple, NoReturn, TypeAlias

from compile.errors import InputError, LimitError, PlpError
from compile.monitor import Monitor, Notice, Stage
from plp.runtime.packages import require_own

Work: TypeAlias = Callable[[Monitor], object]

PROGRESS_INTERVAL = 0.05  # seconds
MAX_WARNINGS = 20
SIGNALS_ON_CLOSE = sys.platform == "linux"  # The kernel can tell a process that a pipe has closed.

# The parent takes Ctrl-C, and ends the worker. The arguments are a file descriptor, and the module path.
_BOOTSTRAP = """\
import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.path[:] = sys.argv[2:]
from plp.runtime.worker import serve_standard_input
serve_standard_input(int(sys.argv[1]))
"""
_NO_INPUT = -1
_M_ARENA_MAX = -8  # from malloc.h


class Worker(NamedTuple):
    pid: int
    reports: IO[bytes]
    begin: Callable[[], None]  # hands the work over, which may block
    end: Callable[[], int]  # kills the process if need be, and gives its exit code


def fork_worker(work: Work) -> Worker:
    """A copy of this process. It starts at once, but is safe only on Linux, and with no other threads."""
    (reports, sender), (lifeline, holder) = os.pipe(), os.pipe()
    _flush()
    usual = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])  # the child never unblocks it
    if not (pid := os.fork()):
        os.close(reports)
        os.close(holder)
        _serve(work, sender, lifeline)
    signal.pthread_sigmask(signal.SIG_SETMASK, usual)
    os.close(sender)
    os.close(lifeline)

    def end() -> int:
        os.kill(pid, signal.SIGKILL)
        os.close(holder)
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

    return Worker(pid, os.fdopen(reports, "rb"), lambda: None, end)


def spawn_worker(work: Work) -> Worker:
    """A fresh interpreter with a copy of the work. It shares no lock and no memory with this process."""
    from subprocess import DEVNULL, PIPE, Popen

    pickled = _pickled(work)
    with _input_to_inherit() as own_input:
        process = Popen(
            [sys.executable, "-P", "-c", _BOOTSTRAP, str(own_input), *map(str, sys.path)],
            stdin=PIPE,
            stdout=PIPE,
            stderr=None if sys.stderr else DEVNULL,
            close_fds=sys.platform == "win32",  # A shell passes <(command) as an open file.
        )
    lifeline, reports = process.stdin, process.stdout
    assert lifeline and reports

    def begin() -> None:
        with suppress(OSError, ValueError):  # the worker has ended, which its reports will show
            pickle.dump(pickled, lifeline)
            lifeline.flush()

    def end() -> int:
        process.kill()
        code = process.wait()
        with suppress(OSError):
            lifeline.close()
        return code

    return Worker(process.pid, reports, begin, end)


@contextmanager
def _input_to_inherit() -> Iterator[int]:
    """A copy of our standard input, which a program may read as /dev/stdin. Windows has no such file."""
    if sys.platform == "win32" or not os.path.exists("/dev/stdin"):
        yield _NO_INPUT
    else:
        with open(os.dup(0), "rb") as copy:
            os.set_inheritable(copy.fileno(), True)
            yield copy.fileno()


def _pickled(work: Work) -> bytes:
    import cloudpickle  # unlike pickle, it takes the functions that a script or a notebook defines

    try:
        pickled: bytes = cloudpickle.dumps(work)
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"with a limit the work runs in another process, and cannot be sent there: {error}\n"
            "Let Python predicates open their own files and connections, or leave out timeout and memory."
        ) from None
    return pickled


def serve_standard_input(parents_input: int) -> NoReturn:
    """The main function of a spawned worker, whose work comes through its standard input.

    That pipe then moves aside. It stays open with a thread blocked on it, and so would hang whatever else
    touched the standard input, as importing NumPy does on Windows.
    """
    pickled = pickle.load(sys.stdin.buffer)
    lifeline, sender = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY) if parents_input == _NO_INPUT else parents_input, 0)
    os.dup2(2, 1)  # what the work prints must stay out of the reports
    _serve(lambda monitor: pickle.loads(pickled)(monitor), sender, lifeline)


@contextmanager
def plain_failures() -> Iterator[None]:
    """Name the cause of the failures that are no fault of plp's, wherever in the work they happen."""
    try:
        yield
    except MemoryError:
        raise LimitError("there is not enough memory") from None
    except RecursionError:
        raise LimitError("the program is nested too deeply") from None
    except (ImportError, AttributeError):
        require_own("bn")  # only some calls load it, so a user's own bn.py is no harm until now
        raise


def _serve(work: Work, sender: int, lifeline: int) -> NoReturn:
    try:
        _die_with_parent(lifeline)
        gc.disable()  # the stages build millions of objects and next to no cycles
        _keep_one_heap()
        reporter = _Reporter(os.fdopen(sender, "wb"))
        warnings.showwarning = lambda message, *_, **__: reporter.warn(str(message))
        try:
            with plain_failures():
                result = work(reporter)
                _flush()
                reporter.send("result", result)
        except Exception as error:
            _flush()
            reporter.send("error", _as_plp_error(error))
    finally:
        os._exit(0)


def _keep_one_heap() -> None:
    """glibc gives each thread a heap, so a race's threads could not reuse what grounding has freed."""
    if sys.platform == "linux":
        import ctypes

        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):  # musl has none
            mallopt(_M_ARENA_MAX, 1)


def _as_plp_error(error: Exception) -> PlpError:
    if isinstance(error, PlpError):
        return error.detached()
    if isinstance(error, OSError | ImportError):
        return InputError(str(error))
    return PlpError(f"this is a fault in plp, please report it: {error!r}")


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()


def _die_with_parent(lifeline: int) -> None:
    """End this process when the parent's end of the pipe closes, as it does if the parent is killed."""
    if SIGNALS_ON_CLOSE:
        import fcntl

        # The kernel then sends a fatal signal, which needs no turn from a solver that holds the interpreter.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    else:
        Thread(target=lambda: os.read(lifeline, 1) or os._exit(1), daemon=True).start()


class _Reporter(Monitor):
    def __init__(self, pipe: IO[bytes]) -> None:
        super().__init__()
        self._pipe = pipe
        self._last = 0.0

    def send(self, kind: str, content: object) -> None:
        self._pipe.write(pickle.dumps((kind, content)))  # a failure to pickle must leave no half report
        self._pipe.flush()

    def progress(self, done: int, total: int) -> None:
        if not total or time.monotonic() - self._last > PROGRESS_INTERVAL:
            self._last = time.monotonic()
            self.send("progress", (self.current, done, total))

    def interim(self, result: object) -> None:
        super().interim(result)
        self.send("interim", result)

    def finished(self, stage: Stage) -> None:
        self.send("stage", stage)

    def show(self, notice: Notice) -> None:
        if len(self.warnings) <= MAX_WARNINGS:
            self.send("warning", str(notice))
        elif len(self.warnings) == MAX_WARNINGS + 1:
            self.send("warning", str(Notice("further warnings are not shown")))
