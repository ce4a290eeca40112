"""The race: who gets a turn, and that nothing outlives it."""

import threading
import time

import pytest

from backends.protocol import Unsuitable
from backends.race import SURE, Allowance, Entry, Halt, NoWinner, race
from backends.sdd import stack
from backends.sdd.bdd import Bdds
from compile.errors import ImpossibleEvidence, LimitError
from compile.monitor import Monitor


class Worker:
    def __init__(self, steps, failure=None, **hints):
        self.steps, self.failure, self.hints, self.done = steps, failure, hints, 0

    def __call__(self, monitor):
        while self.done < self.steps:
            monitor.spend(1.0, **self.hints)
            self.done += 1
        if self.failure:
            raise self.failure
        return self.done


def run(*workers, monitor=None):
    return race([Entry(str(n), worker) for n, worker in enumerate(workers)], monitor or Monitor(), "race")


def test_the_least_work_wins_and_no_work_is_repeated():
    threads, slow, quick = threading.active_count(), Worker(10_000), Worker(100)
    assert run(slow, quick) == ("1", 100)
    assert 80 <= slow.done <= 125
    assert threading.active_count() == threads


def test_the_rivals_of_sure_work_get_a_small_share():
    assert run(rival := Worker(10_000), Worker(1_000, sure=True))[0] == "1"
    assert rival.done == pytest.approx(SURE * 1_000, rel=0.25)


def test_a_forecast_holds_a_way_back_until_the_others_have_caught_up():
    assert run(gloomy := Worker(5, ahead=50), Worker(30))[0] == "1" and gloomy.done == 0
    assert run(Worker(5, ahead=50), Worker(300))[0] == "0"


def test_a_race_within_a_race_shares_its_turns():
    inner, threads = [Worker(10_000), Worker(10_000)], threading.active_count()
    assert run(lambda monitor: run(*inner, monitor=monitor), Worker(200))[0] == "1"
    assert 160 <= sum(worker.done for worker in inner) <= 250
    assert threading.active_count() == threads


def test_a_refusal_ends_one_way_and_any_other_failure_ends_all():
    assert run(Worker(1, Unsuitable("no")), Worker(2, MemoryError()), Worker(9))[0] == "2"
    with pytest.raises(NoWinner) as caught:
        run(Worker(1, Unsuitable("no\nadvice")), Worker(2, LimitError("full")))
    assert caught.value.reasons == {"0": "no", "1": "full"}
    for failure in ImpossibleEvidence(), Halt("stop"), KeyboardInterrupt():
        with pytest.raises(type(failure)):
            run(Worker(1, failure), Worker(9))


def test_an_allowance_ends_all_the_ways():
    with pytest.raises(NoWinner):
        run(*(workers := [Worker(99), Worker(99)]), monitor=Allowance(Monitor(), 20))
    assert sum(worker.done for worker in workers) == 20


def test_a_step_of_the_library_that_stalls_does_not_hold_up_a_rival(monkeypatch):
    monkeypatch.setattr("backends.sdd.bdd.STALL_SECONDS", 0.05)
    released = threading.Event()

    class Stuck:
        def __and__(self, _):
            while not released.is_set():
                pass

    def stalling(monitor):
        bdds = Bdds(1, 1_000, monitor)
        return stack.on_large_stack(lambda: bdds.conjoin(Stuck(), None), 0, watch=bdds.notice_stall)

    threads = threading.active_count()
    assert run(stalling, Worker(3)) == ("1", 3)
    released.set()
    while threading.active_count() > threads:
        time.sleep(0.01)
