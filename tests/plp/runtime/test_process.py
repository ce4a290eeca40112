"""Processes end at their limits, and take their descendants with them."""

import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest

from plp.runtime.process import Cancelled, run_limited

# Starts a sleeper, says which, and sleeps too.
PARENT = """
import os, pathlib, subprocess, sys, time
child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(600)"])
pathlib.Path(sys.argv[1] + ".draft").write_text(f"{os.getpid()} {child.pid}")
os.rename(sys.argv[1] + ".draft", sys.argv[1])
time.sleep(float(sys.argv[2]))
"""


def python(script, *arguments):
    return [sys.executable, "-S", "-c", script, *map(str, arguments)]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def all_end(note):
    eventually(lambda: all(is_gone(int(pid)) for pid in note.read_text().split()))


def test_output_and_exit_code():
    done = run_limited(python("import sys; print('a' * 10**6); print('b', file=sys.stderr); sys.exit(3)"), 60)
    assert (done.status, done.exit_code, len(done.stdout), done.stderr) == ("error", 3, 10**6 + 1, "b\n")


def test_time_limit():
    done = run_limited(python("import time; time.sleep(600)"), 0.1)
    assert (done.status, done.exit_code) == ("timeout", -signal.SIGKILL)


def test_memory_of_descendants_counts():
    hog = python("import time; held = b'x' * (150 << 20); time.sleep(600)")
    done = run_limited(python(f"import subprocess; subprocess.run({hog!r})"), 60, 100 << 20)
    assert done.status == "memory"
    assert done.peak_memory > 100 << 20


def test_temporary_files_are_removed():
    done = run_limited(python("import tempfile; print(tempfile.mkstemp()[1])"), 60)
    assert done.status == "ok"
    assert not Path(done.stdout.strip()).exists()


def test_orphans_end_with_the_run(tmp_path):
    assert run_limited(python(PARENT, tmp_path / "pids", 0), 60).status == "ok"
    all_end(tmp_path / "pids")


def test_cancelling(tmp_path):
    note, cancel = tmp_path / "pids", threading.Event()
    threading.Thread(target=lambda: (eventually(note.exists), cancel.set())).start()
    with pytest.raises(Cancelled):
        run_limited(python(PARENT, note, 600), None, cancel=cancel)
    all_end(note)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_nothing_outlives_the_caller(tmp_path, number):
    note = tmp_path / "pids"
    script = f"""
import os, signal
from plp.runtime.process import run_limited
signal.signal(signal.SIGINT, signal.default_int_handler)
os.environ["TMPDIR"] = {str(tmp_path)!r}
run_limited({python(PARENT, note, 600)!r}, None)
"""
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.DEVNULL) as caller:
        eventually(note.exists)
        caller.send_signal(number)
    all_end(note)
