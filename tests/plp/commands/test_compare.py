import csv
import io
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import plp
from plp.commands.main import main
from plp.experiments import comparison
from plp.experiments.peers import driver
from tests.plp.dialect import close_to, plp_answers, problog_answers

EXAMPLES = sorted((Path(__file__).parents[3] / "programs/problog").glob("*.pl"))
SMALL = "1/4 :: a. 0.5::b('=x'). c ← a, not b('=x') . query(c). query((a, b(_)))."

MODULE = """
import pathlib, problog.extern
pathlib.Path(__file__).with_name("ran").touch()
problog.extern.problog_export("-int", functor="one")(lambda: 1)
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    def run(text, *options, command="compare"):
        Path("a.plp").write_text(text, encoding="utf-8")
        return CliRunner().invoke(main, [command, "a.plp", *options])

    monkeypatch.chdir(tmp_path)
    return run


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_the_examples_get_problogs_answers(path):
    text = path.read_text(encoding="utf-8")
    assert plp_answers(text) == close_to(problog_answers(text))


def test_a_folder_in_arrow_syntax(run):
    Path("more").mkdir()
    Path("more/rules.pl").write_text("a.")
    Path("more/notes.txt").write_text("not a program")
    result = run(SMALL, "more", "--format", "json")
    first, second = json.loads(result.stdout)["files"]
    assert (result.exit_code, first["verdict"], second["verdict"]) == (0, "same", "no query")
    assert {a["query"]: a["problog"] for a in first["answers"]} == close_to({"c": 0.125, "a,b('=x')": 0.125})
    assert first["plp"]["seconds"] > 0 and first["problog"]["seconds"] > 0


def test_both_systems_get_a_changed_probability(run):
    (file,) = json.loads(run(SMALL, "--set", "b('=x')=0.2", "--format", "json").stdout)["files"]
    assert (file["verdict"], file["answers"][0]["problog"]) == ("same", pytest.approx(0.2))
    assert "both refused" in run(SMALL, "--set", "d=0.2").stdout


@pytest.mark.parametrize("asks", [":- use_module('code.py'). q :- one(1).", "q :- use_module('FILE')."])
def test_neither_system_runs_a_python_module_unless_it_is_allowed(run, asks):
    Path("code.py").write_text(MODULE)
    result = run(f"{asks} query(q).".replace("FILE", str(Path("code.py").resolve())))
    assert "both refused" in result.stdout
    assert "ProbLog: UserError: the Python module code.py runs only with --allow-python" in result.stdout
    assert not Path("ran").exists()


def test_an_allowed_python_module_runs_in_both(run):
    Path("code.py").write_text(MODULE)
    text = ":- use_module('code.py'). 0.5::q(X) :- one(X), member(X,[1]). query(q(_))."
    assert "1 file: 1 same" in run(text, "--allow-python").stdout
    assert Path("ran").exists()


def test_a_difference_exits_with_4_and_shows_the_warning(run):
    result = run("q :- 9 @< 10. r. query(q). query(r).")
    rows = [line.split() for line in result.stdout.splitlines()]
    assert result.exit_code == 4
    assert ["q", "1", "0", "1", "DIFFERENT"] in rows and ["r", "1", "1", "0"] in rows
    assert "9 comes before 10" in result.stdout


def test_a_refusal_is_no_difference(run):
    result = run("0.5::a. q :- a, seq(_). query(q).", "--format", "csv")
    (row,) = csv.DictReader(io.StringIO(result.stdout))
    assert result.exit_code == 1
    assert (row["verdict"], row["plp"], float(row["problog"])) == ("plp refused", "", pytest.approx(0.5))
    assert "seq/1 is not supported" in row["message"]


def test_nor_is_a_timeout(run):
    result = run("0.5::a. query(a).", "--timeout", "0.001")
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (3, "1 file: 1 both timeout")


def test_a_query_that_one_side_does_not_list_is_0_there(monkeypatch):
    ours = comparison.Side("answered", 1, {"p((a,b))": 0.5, "p(c)": 1e-5}, "")
    theirs = ours._replace(answers={"p((a, b))": 0.5 + 1e-9, "p(X2)": 0.0, "p(d)": 0.1})
    monkeypatch.setattr(comparison, "_plp_side", lambda *_: ours)
    monkeypatch.setattr(comparison, "_problog_side", lambda *_: theirs)
    pairs = comparison.compare(Path(), comparison.Setup()).pairs
    assert {pair.query: pair.agree for pair in pairs} == {"p((a,b))": True, "p(c)": False, "p(d)": False}


def test_it_says_what_is_missing(run, monkeypatch):
    assert "cannot read absent.pl" in run(SMALL, "absent.pl").stderr
    monkeypatch.setattr(driver, "find_spec", lambda _: None)
    result = run(SMALL)
    assert result.exit_code == 1
    assert 'pip install "problog' in result.stderr


def test_plp_ground(run):
    assert run(SMALL, "-e", "a", "-o", "out.pl", command="ground").exit_code == 0
    assert float(plp.query(plp.load("out.pl"))["c"]) == 0.5
    assert run(SMALL, "-o", "a.plp", command="ground").exit_code == 1
    assert Path("a.plp").read_text(encoding="utf-8") == SMALL
