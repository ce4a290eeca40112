import json
from fractions import Fraction
from pathlib import Path

import pytest

import bn
from tests.terminal import run


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p.plp").write_text("0.3::a. 0.2::b. p :- a, not q. q :- a, not p. p :- b. query(a).")


def test_the_file_has_the_named_atoms_and_not_the_programs_queries():
    assert json.loads(run("belief p.plp p q").stdout) == {
        "version": 1,
        "variables": {"p": ["true", "false"], "q": ["true", "false"]},
        "masses": [
            {"set": [["false", "false"]], "mass": 0.56},
            {"set": [["true", "false"]], "mass": 0.2},
            {"set": [["true", "false"], ["false", "true"]], "mass": 0.24},
        ],
    }


def test_exact_masses_given_evidence():
    masses = bn.loads(run("belief p.plp b -e p --exact").stdout).masses
    assert masses == {frozenset(["true"]): Fraction(5, 11), frozenset(["false"]): Fraction(6, 11)}


def test_the_file_can_be_conditioned_and_combined():
    run("belief p.plp b q -o bq.json")
    line = "bn query bq.json --given q=false --target b --rule fagin-halpern --format json"
    answer = json.loads(run(line).stdout)
    assert (answer["belief"]["true"], answer["plausibility"]["true"]) == pytest.approx((0.2, 0.2 / 0.76))
    bn.save(bn.BasicAssignment({"q": ["true", "false"]}, {"true": 0.5, ...: 0.5}), "witness.json")
    assert run("bn combine bq.json witness.json -o both.json").stdout == "conflict: 0.38\n"


def test_no_file_is_replaced_by_accident_or_by_a_failure():
    Path("out.json").write_text("mine")
    assert "--force" in run("belief p.plp p -o out.json", code=1).stderr
    assert "rain" in run("belief p.plp rain -o out.json --force", code=1).stderr
    assert Path("out.json").read_text() == "mine"
    run("belief p.plp p -o out.json --force")
    assert bn.load("out.json").plausibility("true") == Fraction(11, 25)


def test_an_atom_is_required():
    assert "ATOM" in run("belief p.plp", code=2).stderr
