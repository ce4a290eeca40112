import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.compile.graphical.support import PROGRAMS
from tests.plp.interchange.readers import cnf_count
from tests.plp.interchange.test_drawing import needs_graphviz


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(PROGRAMS / "basics", tmp_path / "basics"))


def run(line, code=0):
    done = subprocess.run(
        [sys.executable, "-m", "plp", *shlex.split(line)], capture_output=True, encoding="utf-8"
    )
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr
    return done


def test_a_program_goes_to_bif_and_back():
    run("export alarm.plp --to bif -o alarm.bif")
    assert "calls(1):\t0.58\n" in run("query alarm.bif").stdout
    run("import alarm.bif --no-queries -o back.plp")
    assert run("query back.plp -q 'calls(2)'").stdout == "calls(2):\t0.58\n"


def test_evidence_on_the_command_line_is_what_the_cnf_counts():
    assert cnf_count(run("export smokers.plp --to cnf -e 'smokes(a)'").stdout) == pytest.approx(0.24)


def test_the_program_for_problog_has_its_arrows():
    assert "smokes(X) :- stress(X)." in run("export smokers.plp --to problog").stdout


def test_a_file_is_replaced_only_by_force_and_only_by_a_result():
    Path("out").write_text("mine")
    assert "--force" in run("export alarm.plp --to uai -o out", 1).stderr
    assert "cyclic" in run("export smokers.plp --to bif -o out --force", 1).stderr
    assert Path("out").read_text() == "mine"
    run("export alarm.plp --to uai -o out --force")
    assert Path("out").read_text().startswith("MARKOV")


def test_a_limit_has_its_own_exit_code():
    assert "limit" in run("export tractable.plp --to uai --domain 30", 3).stderr


def test_a_graph_is_dot_unless_the_name_says_otherwise():
    assert run("graph alarm.plp").stdout.startswith("digraph")
    assert "add --format" in run("graph alarm.plp -o alarm.jpg", 2).stderr


@needs_graphviz
def test_a_picture():
    run("graph smokers.plp --kind chain -o chain.PNG")
    assert Path("chain.PNG").read_bytes().startswith(b"\x89PNG")
