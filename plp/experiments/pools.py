"""Where runs go: threads here, or a Dask cluster. Either way, a thread only watches the run's process."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event
from typing import Any, NamedTuple

from compile.errors import InputError
from plp.experiments.measuring import Measured, measure
from plp.experiments.sweep import Run

CONNECT_TIMEOUT = 10  # seconds


class Pool(NamedTuple):
    submit: Callable[[Run], Future[Measured]]
    slots: Callable[[], int]  # how many runs may be under way at once; 0 for a cluster with no workers yet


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
        raise InputError("Dask is not installed\nInstall it with: pip install 'plp[dask]'") from None
    try:
        client: Any = Client(address, timeout=CONNECT_TIMEOUT, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None

    def slots() -> int:
        return jobs or sum(client.nthreads().values())

    # Dask logs a lost connection with tracebacks, where the error below says enough.
    with silence_logging_cmgr(logging.CRITICAL), client:
        executor = client.get_executor(pure=False)  # or Dask would take repeats for one task
        try:
            yield Pool(lambda run: executor.submit(measure, run), slots)
        except (CancelledError, KilledWorker, ImportError, OSError, RuntimeError) as error:
            advice = "Its workers need this version of plp. To resume, run the command again without --force."
            raise InputError(f"the cluster at {address} failed: {error!r}\n{advice}") from None
