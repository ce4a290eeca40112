import json
from collections import Counter
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given

import plp
from compile.monitor import Monitor
from plp.grounding.options import GroundingOptions
from plp.tasks import total_choices as models
from tests import generate, oracle
from tests.terminal import run

SMALL = "0.7::a. 0.4::b. c :- a. d :- not b. query(c)."
UNDECIDED = "0.3::a. p :- a, not q. q :- a, not p. r."


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(text, options="", code=0):
    Path("p.plp").write_text(text)
    return run(f"models p.plp {options}", code)


def lines(text, options=""):
    return [" ".join(line.split()) for line in table(text, options).stdout.splitlines()]


def test_the_table_is_of_the_whole_program():
    assert lines(SMALL) == [
        "a b model probability",
        "true true {c} 0.28",
        "true false {c, d} 0.42",
        "false true {} 0.12",
        "false false {d} 0.18",
    ]


def test_a_goal_cuts_the_table_down():
    assert lines(SMALL, "-q d --exact") == ["b model probability", "true {} 2/5", "false {d} 3/5"]


def test_evidence_drops_rows_and_adds_the_posterior():
    rows = ["a b model probability posterior", "true true {c} 0.28 0.4", "true false {c, d} 0.42 0.6"]
    assert lines(SMALL, "-e c") == rows
    assert "cannot all hold" in table(SMALL, "-e c -e 'not a'", code=1).stderr


def test_three_valued_models():
    assert lines(UNDECIDED) == ["a model UNDEFINED probability", "true {r} {p, q} 0.3", "false {r} 0.7"]


def test_stable_models():
    rows = ["a model probability", "true {p, r} 0.3", "{q, r}", "false {r} 0.7"]
    assert lines(UNDECIDED, "--semantics credal") == rows


def test_a_total_choice_without_a_stable_model_is_listed():
    result = table("0.3::a. :- a, a.", "--semantics credal")
    assert "true   no stable model  0.3" in result.stdout
    assert "no credal semantics" in result.stderr


def test_every_choice_has_a_title_of_its_own():
    text = "0.5::x; 0.25::y.\nn(1). n(2).\n0.5::z :- x, n(_)."
    document = json.loads(table(text, "--format json").stdout)
    assert sorted(document["choices"]) == ["x;y", "z@3", "z@3#2"]
    column = document["choices"].index("x;y")
    assert {row["outcomes"][column] for row in document["rows"]} == {"x", "y", "none"}


def test_json_and_csv():
    assert json.loads(table(UNDECIDED, "--format json --exact").stdout)["rows"][0] == {
        "outcomes": ["true"],
        "models": [{"true": ["r"], "undefined": ["p", "q"]}],
        "probability": 0.3,
        "exact": {"probability": "3/10"},
    }
    assert lines(UNDECIDED, "--format csv --exact")[:2] == [
        "a,model,undefined,probability,exact_probability",
        'true,{r},"{p, q}",0.3,3 / 10',
    ]


def test_a_program_without_choices_has_one_row():
    assert lines("a. b :- a.") == ["model probability", "{a, b} 1"]


def test_tables_that_are_too_long_are_refused(monkeypatch):
    assert "1,048,576 total choices" in table("0.5::a(X) :- between(1,20,X).", code=3).stderr
    monkeypatch.setattr(models, "MAX_MODELS", 3)
    program = plp.parse("a :- not b. b :- not a. c :- not d. d :- not c.")
    with pytest.raises(plp.LimitError, match="more than 3 stable models"):
        models.tabulate(program, True, GroundingOptions(), "credal", Monitor())


def test_a_program_with_endless_atoms_needs_a_goal():
    text = "0.5::a. double(X,Y) :- Y is 2*X. b :- a, double(1,2)."
    assert "With -q GOAL" in table(text, code=1).stderr
    assert lines(text, "-q b")[1:] == ["true {b} 0.5", "false {} 0.5"]


@pytest.mark.filterwarnings("ignore::plp.PlpWarning")
@pytest.mark.parametrize("semantics", ["well-founded", "credal"])
@generate.seeded(20)
@given(case=generate.cases(*generate.UNSTRATIFIED, generate.bayesian_network, evidence=False))
def test_the_table_is_the_oracles_distribution_over_models(semantics, case):
    found = models.tabulate(plp.parse(generate.source(case)), True, GroundingOptions(), semantics, Monitor())
    expected, listed = Counter(), Counter()
    for row in found.rows:
        facts = [title for title, value in zip(found.choices, row.outcomes, strict=True) if value == "true"]
        facts = [title for title in facts if "@" not in title]
        key = frozenset((frozenset(m.true + facts), frozenset(m.undefined)) for m in row.models)
        listed[key] += row.probability
    for weight, rules in oracle.worlds(case.clauses):
        stable = [(model, model) for model in oracle.stable_models(rules)] if semantics == "credal" else None
        pairs = [oracle.well_founded(rules)] if stable is None else stable
        expected[frozenset((names(true), names(possible - true)) for true, possible in pairs)] += weight
    assert listed == expected, generate.source(case)
    assert sum(listed.values()) == Fraction(1)


def names(atoms):
    return frozenset(map(generate.show_atom, atoms))
