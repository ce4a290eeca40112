"""Where runs go: threads here, or a Dask cluster. Either way, a thread only watches the run's process."""

import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event
from typing import Any, NamedTuple

import click

from compile.errors import InputError
from compile.monitor import Notice
from plp.experiments.measuring import Measured, measure
from plp.experiments.outcome import Outcome
from plp.experiments.sweep import Run
from plp.runtime.packages import install_command

CONNECT_TIMEOUT = 10  # seconds
WORKER_TIMEOUT = 60  # seconds for a cluster that has lost every worker to get one back
RESUME = "To resume, run the command again without --force."


class Pool(NamedTuple):
    submit: Callable[[Run], Future[Measured]]
    slots: Callable[[], int]  # how many runs may be under way at once; 0 for a cluster with no workers yet
    result: Callable[[Future[Measured]], Measured] = Future.result
    check: Callable[[], None] = lambda: None  # raises if waiting for the runs has become pointless


@contextmanager
def local_pool(jobs: int) -> Iterator[Pool]:
    cancel = Event()  # Ctrl-C reaches only the main thread
    with ThreadPoolExecutor(jobs) as executor:
        try:
            yield Pool(lambda run: executor.submit(measure, run, cancel), lambda: jobs)
        finally:
            cancel.set()


@contextmanager
def dask_pool(address: str, jobs: int | None) -> Iterator[Pool]:
    """Without `jobs`, a run for each thread that the cluster has at the time."""
    try:
        from distributed import Client, KilledWorker
        from distributed.utils import silence_logging_cmgr
    except ImportError:
        raise InputError(f"Dask is not installed\nInstall it with: {install_command('dask')}") from None
    try:
        client: Any = Client(address, timeout=CONNECT_TIMEOUT, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None

    def slots() -> int:
        return jobs or sum(client.nthreads().values())

    def result(future: Future[Measured]) -> Measured:
        try:
            return future.result()
        except KilledWorker:  # it needs a row, or a resumed sweep would send it again
            message = "the cluster's workers died while running it"
            return Measured(Outcome("error", message=message))

    # Dask logs a lost connection with tracebacks, where the error below says enough.
    with silence_logging_cmgr(logging.CRITICAL), client:
        executor = client.get_executor(pure=False)  # or Dask would take repeats for one task
        try:
            yield Pool(
                lambda run: executor.submit(measure, run), slots, result, _Attendance(client, address).check
            )
        except (CancelledError, ImportError, OSError, RuntimeError) as error:
            advice = f"Its workers need this version of plp. {RESUME}"
            raise InputError(f"the cluster at {address} failed: {error!r}\n{advice}") from None


class _Attendance:
    """Dask waits for a worker for ever. That suits a cluster that is starting, but not one that has died."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._had_workers = bool(client.nthreads())
        self._empty_since: float | None = None

    def check(self) -> None:
        if self._client.nthreads():
            self._had_workers, self._empty_since = True, None
        elif self._had_workers and self._empty_since is None:
            self._empty_since = time.monotonic()
            waiting = f"the cluster has lost every worker, so the sweep waits {WORKER_TIMEOUT} s for one"
            click.echo(Notice(waiting), err=True)
        elif self._empty_since is not None and time.monotonic() - self._empty_since > WORKER_TIMEOUT:
            raise InputError(f"the cluster at {self._address} has lost every worker\n{RESUME}")
