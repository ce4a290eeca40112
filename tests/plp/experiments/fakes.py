"""Sweeps whose solvers are functions, so that a test decides every time and answer."""

from concurrent.futures import Future

from plp.experiments.description import quick_sweep
from plp.experiments.measuring import Measured
from plp.experiments.outcome import Outcome
from plp.experiments.pools import Pool
from plp.experiments.runner import run_sweep
from plp.experiments.store import open_store


def sweep_of(**settings):
    return quick_sweep([{"family": "grid"}], {"sizes": [2, 3, 4]} | settings)


def answered(seconds=1.0, probability=0.5):
    stages = {"ground": {"seconds": seconds / 2, "atoms": 3, "rules": 5}}
    return Outcome("ok", seconds, 2**25, answers={"a": {"probability": probability}}, stages=stages)


def carry_out(sweep, folder, solver=lambda run: answered(), slots=1, force=False):
    """All the rows, and the keys of the runs that this call started."""
    started = []

    def submit(run):
        started.append(run.key)
        future = Future()
        future.set_result(Measured(solver(run), "h0", "solver 1.0", "a machine", "2026-01-01T00:00:00+00:00"))
        return future

    with open_store(folder, sweep, force) as store:
        run_sweep(sweep, store, Pool(submit, lambda: slots), lambda row: None)
        return store.rows, started
