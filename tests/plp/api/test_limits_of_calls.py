"""The library in someone else's process: limits, threads, and modules that hide plp's own."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import plp
from plp.api.calling import call

ROOT = Path(__file__).parents[3]
WET = "0.3::rain. 0.5::sprinkler. wet :- rain ; sprinkler."


def python(folder, *arguments):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    return subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True
    )


def test_the_time_limit_leaves_no_process_or_thread():
    before = psutil.Process().children(), threading.active_count()
    with pytest.raises(plp.LimitError, match=r"time limit of 0\.7 s"):
        call(lambda monitor: threading.Event().wait(60), timeout=0.7)
    assert (psutil.Process().children(), threading.active_count()) == before


def test_the_memory_limit():
    with pytest.raises(plp.LimitError, match="memory limit of 100 MB"):
        call(lambda monitor: [b"x" * (200 << 20), threading.Event().wait(60)], memory="100M")


def test_the_callers_own_memory_does_not_count():
    held = b"x" * (200 << 20)
    assert plp.query(plp.parse(WET), "wet", memory=len(held) // 2)["wet"].probability == 0.65


def test_a_solver_that_exits_is_a_limit_error():
    with pytest.raises(plp.LimitError, match=r"stopped .* with code 1"):
        call(lambda monitor: os._exit(1), timeout=60)


def test_running_out_of_memory_in_place_is_a_limit_error():
    with pytest.raises(plp.LimitError, match="not enough memory"):
        call(lambda monitor: bytes(1 << 60))


@pytest.mark.parametrize("timeout", [None, 60])
def test_a_limit_keeps_the_best_result_so_far(timeout):
    def search(monitor):
        monitor.interim("good")
        monitor.interim("better")
        if timeout:
            os._exit(1)
        raise MemoryError

    with pytest.raises(plp.LimitError) as raised:
        call(search, timeout)
    assert raised.value.best == "better"


def test_threads_get_their_own_answers():
    def ask(tenths):
        return plp.query(plp.parse(f"0.{tenths}::a."), "a", timeout=60)["a"].probability

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(ask, range(1, 5))) == [0.1, 0.2, 0.3, 0.4]


def test_warnings_and_errors_cross_over():
    undecided = plp.parse("0.3::a. p :- a, not q. q :- a, not p.")
    with pytest.warns(plp.PlpWarning, match="cycle through negation") as caught:
        plp.query(undecided, "p", timeout=60)
    assert caught[0].filename == __file__
    with pytest.raises(plp.ImpossibleEvidence) as raised:
        plp.query(plp.parse(f"{WET}\nevidence(rain). evidence(wet, false)."), "rain", timeout=60)
    assert raised.value.location.line == 2
    assert plp.belief(undecided, "p", timeout=60).plausibility({"p": "true"}) == 0.3


def test_what_the_work_prints_stays_out_of_the_result(capfd):
    assert call(lambda monitor: print("noise") or 7, timeout=60) == 7
    assert capfd.readouterr() == ("", "noise\n")


def test_work_that_cannot_be_copied_is_named():
    lock = threading.Lock()
    with pytest.raises(plp.InputError, match=r"another process.*lock"):
        call(lambda monitor: lock.locked(), timeout=60)


@pytest.mark.parametrize(
    "limit",
    [{"timeout": 0}, {"timeout": float("nan")}, {"timeout": "5"}, {"memory": 500}, {"memory": "lots"}],
)
def test_a_senseless_limit_is_refused(limit):
    with pytest.raises(plp.InputError, match=f"{next(iter(limit))} must be"):
        plp.query(plp.parse(WET), "wet", **limit)


def test_a_script_with_no_guard_runs_once(tmp_path):
    (tmp_path / "ask.py").write_text(f"import plp\nprint(plp.query(plp.parse({WET!r}), 'wet', timeout=60))")
    assert python(tmp_path, "ask.py").stdout == "Answers({'wet': 0.65})\n"


@pytest.mark.parametrize("name", ["compile.py", "backends.py", "bn.py", "backends/__init__.py"])
def test_a_module_that_hides_one_of_plps_is_named(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).touch()
    network = str(ROOT / "programs/graphical/frost.bif")
    last_lines = python(tmp_path, "-c", f"import plp; plp.load({network!r})").stderr.splitlines()[-2:]
    assert last_lines[0].startswith(f"ImportError: {tmp_path / Path(name).parts[0]} hides")
    assert last_lines[1].startswith("Rename it")
    assert python(tmp_path, "-m", "plp", "query", network, "-q", "frost").stdout == "frost:\t0.35\n"
