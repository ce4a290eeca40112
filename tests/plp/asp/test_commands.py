"""The commands on answer-set programs."""

import json
from pathlib import Path

import pytest

from tests.terminal import run

HEAD_CYCLE = "0.5::start. 0.3::tied.\na ; b :- start.\na :- b, tied.\nb :- a, tied.\nquery(a).\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def document(command, text):
    Path("x.lp").write_text(text)
    return json.loads(run(f"{command} x.lp --format json").stdout)


def test_query_reports_the_lost_mass():
    found = document("query --inconsistent condition", "0.2::a. 0.5::b. :- a, b. query(a).")
    assert (found["semantics"], found["inconsistent"]) == ("credal", 0.1)
    assert found["answers"] == [{"query": "a", "lower": 0.111111111111, "upper": 0.111111111111}]
    assert "no stable model when a is true, b is true" in run("query x.lp", 1).stderr


@pytest.mark.parametrize(
    ("text", "disjunctive", "holds", "scope"),
    [
        (HEAD_CYCLE, True, False, "ground"),
        ("0.5::s. a ; b :- s. a :- b.", True, True, "predicates"),
        ("0.5::s. p(1) ; p(2) :- s. p(X + 1) :- p(X), X < 2.", True, True, "ground"),
        ("0.5::s. { a; b } :- s. a :- b. b :- a.", False, True, "predicates"),
    ],
)
def test_check_finds_disjunctions_and_head_cycles(text, disjunctive, holds, scope):
    found = document("check", text)
    verdict = found["properties"]["head-cycle-free"]
    assert (found["disjunctive"], verdict["holds"], verdict["scope"]) == (disjunctive, holds, scope)
    steps = [
        (step["head"], step["goal"], step["line"]) for path in verdict["counterexample"] for step in path
    ]
    assert sorted(steps) == ([] if holds else [("a", "b", 3), ("b", "a", 4)])


def test_models_lists_what_is_shown():
    found = document("models", "[0.1, 0.4]::s. a ; b :- s. c. d. #show a/0. #show d/0. #show t(1) : b.")
    rows = [([m["true"] for m in row["models"]], row["lower"], row["upper"]) for row in found["rows"]]
    assert rows == [([["a", "d"], ["d", "t(1)"]], 0.1, 0.4), ([["d"]], 0.6, 0.9)]


def test_belief_refuses_intervals():
    Path("x.lp").write_text("[0.1, 0.4]::s.")
    assert "no single mass function" in run("belief x.lp s", 1).stderr


@pytest.mark.parametrize("command", ["decide", "export --to problog", "graph --kind predicates"])
def test_other_tasks_refuse_the_dialect(command):
    Path("x.lp").write_text("0.5::a. b :- a. query(b).")
    assert "only the ProbLog dialect" in run(f"{command} x.lp -q b", 1).stderr


def test_an_experiment_grows_a_program():
    Path("x.lp").write_text("0.5::p(1..N) :- size(N). { q } :- p(_). :- not p(1). query(q).")
    series = (
        'program = "x.lp"\naxis = "program"\nsizes = [2]\nsemantics = "maxent"\ninconsistent = "condition"'
    )
    Path("sweep.toml").write_text(f"[[series]]\n{series}\n")
    run("experiment sweep.toml -o out")
    assert ",ok," in Path("out/results.csv").read_text()
