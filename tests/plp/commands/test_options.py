"""What every command shares: limits, output files, Ctrl-C, and the advice on extras."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from plp.runtime.packages import EXTRAS
from tests.terminal import run

FILES = {
    "main.plp": ":- consult(part). :- load_facts(row, 'rows.csv'). query(a).",
    "part.plp": "0.5::a :- row(_).",
    "rows.csv": "name\nx\n",
    "more.csv": "name\ny\n",
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)
    Path("link.plp").symlink_to("main.plp")


@pytest.mark.parametrize("command", ["graph --format dot", "ground", "export --to cnf"])
@pytest.mark.parametrize("output", [*FILES, "link.plp"])
def test_no_input_is_replaced(command, output):
    result = run(f"{command} main.plp --facts more=more.csv -o {output} --force", 1)
    assert f"{output} is also an input" in result.stderr
    assert {name: Path(name).read_text() for name in FILES} == FILES


def test_another_file_is_replaced():
    Path("old.plp").write_text("old.")
    run("ground main.plp -o old.plp --force")
    assert run("query old.plp").stdout == "a:\t0.5\n"


@pytest.mark.parametrize(
    "limit", ["--timeout nan", "--timeout 0", "--timeout -1", "--memory 0", "--memory nan"]
)
def test_a_senseless_limit_is_refused(limit):
    assert limit.split()[0] in run(f"query main.plp {limit}", 2).stderr


def test_an_infinite_timeout_is_no_limit():
    assert run("query main.plp --timeout inf").stdout == "a:\t0.5\n"


@pytest.mark.parametrize("module", ["click", "compile.errors", "plp.language.program"])
def test_ctrl_c_during_the_imports(module):
    script = f"""
import runpy, sys
def interrupt(event, arguments):
    if event == "import" and arguments[0] == {module!r}:
        raise KeyboardInterrupt
sys.path.append({str(Path(__file__).parents[3])!r})
sys.addaudithook(interrupt)
runpy.run_module("plp", run_name="__main__")
"""
    done = subprocess.run([sys.executable, "-c", script, "query", "main.plp"], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (130, "", "interrupted\n")


def test_the_advice_on_extras_installs_what_they_require():
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())["project"]
    assert {name: project["optional-dependencies"][name] for name in EXTRAS} == {
        name: [requirement] for name, requirement in EXTRAS.items()
    }
