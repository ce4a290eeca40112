"""The standard streams may be pipes, closed or full, under either way of starting the worker."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses /dev/stdin and /dev/full")

PROGRAM, ANSWER = "0.3::a. query(a).", "a:\t0.3\n"

# The worker of macOS and Windows: a fresh interpreter, with a thread that waits for its parent's end.
SPAWNING = """
from plp.__main__ import main
from plp.runtime import supervisor, worker
supervisor.CAN_FORK = False
switch = "import plp.runtime.worker as worker; worker.SIGNALS_ON_CLOSE = False\\n"
worker._BOOTSTRAP = worker._BOOTSTRAP.replace("from plp.runtime", switch + "from plp.runtime")
main()
"""


@pytest.fixture(params=[["-m", "plp"], ["-c", SPAWNING]], ids=["fork", "spawn"])
def shell(request, tmp_path):
    (tmp_path / "a.plp").write_text(PROGRAM)
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}

    def run(words):
        line = ["bash", "-c", f'"$@" {words}', "bash", sys.executable, *request.param]
        done = subprocess.run(
            line, input=PROGRAM, capture_output=True, text=True, cwd=tmp_path, env=buffered, timeout=60
        )
        return done.returncode, done.stdout, done.stderr

    return run


@pytest.mark.parametrize("words", ["/dev/stdin", "/dev/stdin <a.plp", "<(cat a.plp)", "a.plp <&- 2>&-"])
def test_a_program_comes_by_any_route(shell, words):
    assert shell(f"query {words}") == (0, ANSWER, "")


@pytest.mark.parametrize("words", ["query a.plp", "--help", "--version", "bn query --help"])
@pytest.mark.parametrize(("output", "cause"), [(">&-", "Bad file descriptor"), (">/dev/full", "No space")])
def test_output_that_cannot_be_written_is_one_line_of_error(shell, words, output, cause):
    code, _, message = shell(f"{words} {output}")
    assert (code, message.count("\n")) == (1, 1)
    assert message.startswith("error: ") and cause in message


def test_a_file_is_written_with_no_standard_output(shell, tmp_path):
    assert shell("ground a.plp -o out.plp >&-") == (0, "", "")
    assert "0.3::a." in (tmp_path / "out.plp").read_text()
