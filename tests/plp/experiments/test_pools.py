"""A cluster that fails loses no finished run, and never leaves the sweep waiting for ever."""

import csv
import os
import shlex
import subprocess
import sys
from concurrent.futures import CancelledError, Future
from pathlib import Path

import dask
import pytest
from distributed import LocalCluster

from plp.experiments import pools, runner
from plp.experiments.measuring import Measured
from plp.experiments.store import open_store
from tests.plp.experiments.fakes import answered, sweep_of
from tests.terminal import run

LOCAL = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard": False}}

# A generator that, at size 2, kills the Dask worker that started it.
KILLER = """
import os, sys
assert os.getppid() != {tests}
if sys.argv[1] == "2":
    os.kill(os.getppid(), 9)
print("0.5::a. query(a).")
"""


@pytest.fixture
def sweep_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("killer.py").write_text(KILLER.format(tests=os.getpid()))
    generator = shlex.join([sys.executable, str(tmp_path / "killer.py"), "{size}"])
    return f"experiment --generator {shlex.quote(generator)} --sizes 1,2,3 -o out --scheduler "


def statuses():
    with open("out/results.csv", newline="") as file:
        return [row["status"] for row in csv.DictReader(file)]


def test_a_cancelled_run_loses_none_that_finished_with_it(tmp_path):
    def submit(run):
        future = Future()
        if run.size == 2:
            future.cancel()
            future.set_running_or_notify_cancel()
        else:
            future.set_result(Measured(answered()))
        return future

    with open_store(tmp_path, sweep := sweep_of()) as store, pytest.raises(CancelledError):
        runner.run_sweep(sweep, store, pools.Pool(submit, lambda: 3), lambda row: None)
    assert [row.size for row in store.rows] == [3, 4]


def test_a_run_that_kills_its_workers_gets_a_row(sweep_line):
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        LocalCluster(n_workers=1, threads_per_worker=1, **LOCAL) as cluster,
    ):
        assert "died while running it" in run(sweep_line + cluster.scheduler_address).stderr
    assert statuses() == ["ok", "error", "ok"]


def test_losing_every_worker_ends_the_sweep(sweep_line, monkeypatch):
    monkeypatch.setattr(pools, "WORKER_TIMEOUT", 0)
    monkeypatch.setattr(runner, "CHECK_INTERVAL", 0.05)
    with LocalCluster(n_workers=0, **LOCAL) as cluster:
        alone = "--no-nanny --no-dashboard --nthreads 1 --host 127.0.0.1 --death-timeout 60"
        line = [
            sys.executable,
            "-m",
            "distributed.cli.dask_worker",
            cluster.scheduler_address,
            *alone.split(),
        ]
        with subprocess.Popen(line, stderr=subprocess.DEVNULL) as worker:
            try:
                cluster.wait_for_workers(1, timeout=60)
                message = run(sweep_line + cluster.scheduler_address, 1).stderr
            finally:
                worker.kill()
    assert "warning: the cluster has lost every worker" in message
    assert "To resume" in message
    assert statuses() == ["ok"]
