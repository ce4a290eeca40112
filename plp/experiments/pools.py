"""Where runs go: threads here, or a Dask cluster. Either way, a thread only watches the run's process."""

from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event
from typing import NamedTuple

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
    except ImportError:
        raise InputError("Dask is not installed\nInstall it with: pip install 'plp[dask]'") from None
    try:
        client = Client(address, timeout=CONNECT_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None

    def slots() -> int:
        return jobs or sum(client.nthreads().values())

    with client:
        executor = client.get_executor(pure=False)  # or Dask would take repeats for one task
        try:
            yield Pool(lambda run: executor.submit(measure, run), slots)
        except (CancelledError, KilledWorker, ImportError, OSError, RuntimeError) as error:
            advice = "Its workers need this version of plp. Run the command again to resume."
            raise InputError(f"the cluster at {address} failed: {error!r}\n{advice}") from None
