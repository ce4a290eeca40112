"""Work that would not end is stopped, even inside a solver, and no process is left behind."""

import os
import select
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses process groups and terminals")

PATIENCE = 60  # seconds, only so that a failure does not hang the suite

# Reachability in a complete graph, and a join of 10^12 rows.
IN_PYSDD = """
n(X) :- between(1,40,X). 0.1::e(X,Y) :- n(X), n(Y).
r(1). r(Y) :- r(X), e(X,Y). query(r(40)).
"""
IN_CLINGO = "".join(f"0.5::n({number}). " for number in range(100)) + (
    "m(A,B,C,D,E,F) :- n(A), n(B), n(C), n(D), n(E), n(F). some :- m(_,_,_,_,_,_). query(some)."
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@contextmanager
def started(program, options, stderr=subprocess.PIPE, before=()):
    Path("hard.plp").write_text(program)
    line = [*before, sys.executable, "-m", "plp", "query", "hard.plp", "--backend", "sdd", *options.split()]
    with subprocess.Popen(
        line,
        stdout=subprocess.PIPE,
        stderr=stderr,
        text=True,
        start_new_session=True,
        env=os.environ | {"TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def ended(process, code):
    output, message = process.communicate(timeout=PATIENCE)
    assert process.returncode == code, message
    assert not output or (code == 3 and "(bounds: " in output)
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)
    return message


def wait_for(process, stage):
    """With --stats, each stage is reported as it ends."""
    assert any(line.startswith(stage) for line in process.stderr)


@pytest.mark.parametrize("program", [IN_PYSDD, IN_CLINGO], ids=["pysdd", "clingo"])
def test_the_time_limit(program):
    with started(program, "--timeout 1") as process:
        message = ended(process, 3)
    assert message.startswith("error: the time limit of 1 s was reached in the stage")
    assert "\x1b" not in message  # there is no progress off a terminal


def test_the_memory_limit():
    with started(IN_CLINGO, "--memory 100M") as process:
        assert "the memory limit of 100 MB was reached in the stage 'ground'" in ended(process, 3)


def test_ctrl_c():
    with started(IN_PYSDD, "--stats") as process:
        wait_for(process, "simplify")
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        message = ended(process, 130)
    assert message.endswith("interrupted\n")
    assert "Traceback" not in message


def test_a_request_to_terminate():
    with started(IN_CLINGO, "--stats") as process:
        wait_for(process, "parse")
        process.terminate()
        assert ended(process, 128 + signal.SIGTERM) == ""


def test_the_worker_does_not_outlive_a_killed_command():
    with started(IN_PYSDD, "--stats") as process:
        wait_for(process, "parse")
        process.kill()
        assert process.communicate(timeout=PATIENCE)[0] == ""  # the pipes close once nobody holds them


def test_a_killed_worker_is_reported():
    with started(IN_CLINGO, "--stats") as process:
        wait_for(process, "parse")
        (worker,) = psutil.Process(process.pid).children()
        worker.kill()
        assert "the solver stopped" in ended(process, 3)


def test_a_signal_that_says_nothing_of_memory_is_named():
    with started(IN_CLINGO, "--stats") as process:
        wait_for(process, "parse")
        psutil.Process(process.pid).children()[0].send_signal(signal.SIGUSR1)
        assert f"on the signal {signal.SIGUSR1:d} (" in ended(process, 3)


@pytest.mark.parametrize("kind", ["", "-S"], ids=["hard", "soft"])
def test_the_systems_limit_on_cpu_time(kind):
    shell = "/bin/sh", "-c", f'ulimit -c 0; ulimit {kind} -t 2; exec "$@"', "sh"
    with started(IN_CLINGO, "", before=shell) as process:
        assert "the system's limit of 2 s of CPU time (ulimit -t) was reached" in ended(process, 3)


@pytest.mark.parametrize(("options", "wanted"), [("", b"sdd:"), ("--within 0", b"r(40) 0.")])
def test_long_work_shows_its_stage_or_its_bounds_on_a_terminal(options, wanted):
    screen, terminal = os.openpty()
    shown = b""
    with started(IN_PYSDD, options, stderr=terminal) as process:
        while wanted not in shown:
            assert select.select([screen], [], [], PATIENCE)[0], shown
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        ended(process, 130)
    os.close(screen)
    os.close(terminal)
