import json
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from compile.errors import LimitError
from plp.analysis.report import GroundSize
from plp.commands.main import main
from tests.terminal import run

SMOKERS = (Path(__file__).parents[3] / "programs/basics/smokers.plp").read_text(encoding="utf-8")
FRIENDS = "0.1::friend(X,Y).\nmutual(X) :- friend(X,Y), friend(Y,X).\nquery(mutual(a)).\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check(text, options="", code=0):
    Path("p.plp").write_text(text, encoding="utf-8")
    return run(f"check p.plp {options}", code)


def record(text, options=""):
    return json.loads(check(text, f"{options} --format json").stdout)


def test_text_shows_the_cycle_with_its_source_lines():
    text = " ".join(check("0.5::a.\np :- a, not q.\nq :- p.\nquery(p).").stdout.split())
    assert "class: not locally stratified" in text
    assert "p depends on not q p.plp:2: p :- a, not q. q depends on p p.plp:3: q :- p." in text
    assert "order-consistent: no" in text


def test_json():
    found = record(SMOKERS)
    assert (found["class"], found["max_arity"], found["tractable"]) == ("stratified", 2, False)
    assert sorted(found["strata"][0]) == ["influences/2", "smokes/1", "stress/1"]
    assert (found["ground"]["choices"], found["ground"]["cycles"], found["incomplete"]) == (3, 1, None)
    ((step,),) = found["properties"]["acyclic"]["counterexample"]
    assert step["clause"] == SMOKERS.splitlines()[step["line"] - 1] == found["obstacle"]["clause"]


def test_questions_on_the_command_line_decide_tractability():
    program = "0.5::a. b :- a."
    assert record(program, "-q b")["tractable"]
    assert "must be positive" in record(program, "-q b -e 'not a'")["obstacle"]["message"]


@pytest.mark.parametrize("text", ["", "query(true).", ":- a. 0.5::a.", "p(X) :- not q(X). q(a).", "a :- b."])
def test_a_program_with_little_to_ground_still_gets_a_report(text):
    assert "acyclic" in check(text).stdout


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (FRIENDS, "--domain 1000000000", "too large to ground"),
        ("n(0). n(Y) :- n(X), Y is X+1. query(n(_)).", "--max-growth 50", "could not be grounded"),
    ],
)
def test_what_is_known_is_reported_when_grounding_cannot_finish(text, options, cause):
    found = record(text, options)
    assert found["ground"] is None and cause in found["incomplete"]
    assert found["properties"]["stratified"]["holds"]


@pytest.mark.skipif(sys.platform != "linux", reason="the worker must be forked to see the patch")
def test_what_was_found_before_the_time_ran_out_is_kept(monkeypatch):
    def interrupted(report, *_):
        yield replace(report, ground=GroundSize(1, 2, 3, 0, 0, 0))
        raise LimitError("the time limit was reached")

    monkeypatch.setattr("plp.analysis.checking.refinements", interrupted)
    found = record(SMOKERS)
    assert (found["ground"]["rules"], found["ground"]["width"]) == (2, None)
    assert "time limit" in found["incomplete"]


def test_grounding_is_stopped_even_without_a_timeout(monkeypatch):
    monkeypatch.setattr("plp.commands.check.GROUNDING_SECONDS", 0.2)
    monkeypatch.setattr("plp.commands.check.GROUNDING_FACTOR", 0)
    assert "time limit" in record("0.1::e(X,Y). q :- e(_,_). query(q).", "--domain 90000")["incomplete"]


def test_a_mistake_that_a_query_would_meet_fails_after_the_report():
    Path("p.plp").write_text("0.5::rain. wet :- rian. query(wet).")
    result = CliRunner().invoke(main, ["check", "p.plp"])
    assert result.exit_code == 1 and "acyclic" in result.stdout
    assert "Did you mean rain/0?" in result.stderr


def test_a_syntax_error_gives_no_report():
    result = check("a :- ", code=1)
    assert not result.stdout and "p.plp:1" in result.stderr


def test_a_warning_is_given_once():
    assert check("q(a,b). p(X) :- q(X,Y). query(p(a)).").stderr.count("warning:") == 1
