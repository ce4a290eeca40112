"""`plp learn`: the files that it reads, and what it prints and writes."""

import doctest
import json
import math
from pathlib import Path

import pandas
import polars
import pytest

import plp
import plp.api.learning
from tests.terminal import run

MODEL = "t(_)::frost.\nt(_)::slips(ann,path) :- frost.\n"
ROWS = [(True, True), (True, False), (True, None), (False, False), (False, None)]
HEADINGS = ["frost", "slips(ann,path)"]
LIKELIHOOD = 3 * math.log(0.6) + 2 * math.log(0.4) + 2 * math.log(0.5)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("model.plp").write_text(MODEL)


def learn(name, content, options="", code=0):
    Path(name).write_bytes(content.encode())
    return run(f"learn model.plp {name} {options}", code)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'frost,"slips(ann,path)"\nTRUE,TRUE\nTRUE,FALSE\nTRUE,\nFALSE,FALSE\nFALSE,\n'),
        ("a.csv", "frost,slips(ann,path)\n1,1.0\n1,0.0\n1,NA\n0,0\n0\n,\n"),
        (
            "a.csv",
            "\ufeffFrost;slips(ann, path)\r\nWAHR;WAHR\r\nWAHR;FALSCH\r\nWAHR;\r\n"
            "FALSCH;FALSCH\r\nFALSCH;\r\n",
        ),
        ("a.csv", 'Falls,2024\nby,Ann\n,frost,"slips(ann,path)"\n0,T,T\n1,T,F\n2,T,\n3,F,F\n4,F,\n'),
        ("a.tsv", "Count\tfrost\tslips(ann,path)\n1\tyes\tyes\n1\tyes\tno\n1\tyes\t\n2\tno\t?\n0\tno\tyes\n"),
        (
            "a.ev",
            """---
            evidence(frost). evidence(slips(ann,path), true).
            -----
            % evidence(frost,false). evidence(slips(ann,path)).
            evidence(frost,
                true).  /* a remark). */ evidence(\\+slips(ann,path)).
            --- the third
            observe(frost). evidence(frost). evidence(slips(ann,path), none).
            ---
            seen(frost). seen(slips(ann,path)). evidence(X,false) :- seen(X).
            ---
            evidence(frost,false).""",
        ),
    ],
)
def test_every_form_of_the_examples_gives_one_result(name, content):
    result = learn(name, content, "--format json")
    found = json.loads(result.stdout)
    assert (found["iterations"], found["converged"], result.stderr) == (1, True, "")
    assert found["log_likelihood"] == pytest.approx(LIKELIHOOD)
    assert found["parameters"] == [
        {
            "head": "frost",
            "line": 1,
            "probability": 0.6,
            "count": 3,
            "trials": 5,
            "informed": True,
            "where": "",
        },
        {
            "head": HEADINGS[1],
            "line": 2,
            "probability": 0.5,
            "count": 1,
            "trials": 2,
            "informed": True,
            "where": "",
        },
    ]


@pytest.mark.parametrize(
    "examples",
    [
        pandas.DataFrame(ROWS, columns=HEADINGS),
        pandas.DataFrame(ROWS, columns=HEADINGS).astype("boolean"),
        pandas.DataFrame(ROWS, columns=HEADINGS).astype(float),
        pandas.DataFrame(ROWS, columns=HEADINGS).to_dict(),
        pandas.DataFrame(ROWS, columns=HEADINGS).to_records(index=False),
        [row for _, row in pandas.DataFrame(ROWS, columns=HEADINGS).iterrows()],
        polars.DataFrame(ROWS, schema=HEADINGS, orient="row"),
        dict(zip(HEADINGS, zip(*ROWS, strict=True), strict=True)),
        [dict(zip(HEADINGS, row, strict=True)) for row in ROWS],
        [list(zip(HEADINGS, row, strict=True)) for row in ROWS],
    ],
)
def test_python_data(examples):
    learned = plp.learn(plp.parse(MODEL), examples)
    assert learned.log_likelihood == pytest.approx(LIKELIHOOD)
    assert plp.query(learned.program, HEADINGS[1])[HEADINGS[1]].probability == 0.3


def test_a_rule_among_the_examples_reads_the_models_facts_unless_it_has_its_own():
    Path("model.plp").write_text(
        "path(1). path(2). path(3). wide(P) :- path(P), P > 1. t(_)::icy(P) :- path(P)."
    )
    examples = [
        "evidence(icy(1)). evidence(icy(P),false) :- wide(P).",
        "path(2). shut(2). evidence(icy(P)) :- path(P).",
        "evidence(icy(3)). evidence(icy(P),false) :- shut(P).",
    ]
    assert "0.6          3 of 5" in learn("a.ev", "\n---\n".join(examples)).stdout


def test_the_function_under_a_limit_and_its_docstring():
    examples = (dict(zip(HEADINGS, row, strict=True)) for row in ROWS)
    assert plp.learn(plp.parse(MODEL), examples, timeout=60).text.startswith("0.6::frost.\n0.5::")
    results = doctest.testmod(plp.api.learning)
    assert results.attempted and not results.failed


def test_a_column_of_values_and_one_of_names():
    Path("model.plp").write_text("t(_)::sky(sun); t(_)::sky('Rain'); t(_)::sky(3).")
    result = learn("a.csv", "Day,Sky\n1,sun\n2,Rain\n3,sun\n4,3\n5,\n", "--format csv")
    assert [line.split(",")[2] for line in result.stdout.splitlines()] == [
        "probability",
        "0.5",
        "0.25",
        "0.25",
    ]
    assert "the column 'Day' is ignored" in result.stderr


def test_the_output_keeps_the_users_own_text():
    Path("model.plp").write_text(
        "% t(_)::frost. is learned\n"
        "t( 0.9 ) :: frost.  % so is this\n"
        "0.5::sky(sun);  t(_)::sky(rain); t(_)::sky('t(_)::').\n"
        "  t(0.2,P)::slips(P) :- frost, % P's own\n    person(P).\n"
    )
    Path("people.plp").write_text("person(ann). person('Bo'). person(cy).\nquery(slips(_)).\n")
    Path("a.csv").write_text("frost,slips(ann),slips('Bo'),sky(rain)\n1,1,0,1\n1,1,1,0\n0,0,0,0\n0,,,\n")
    run("lfi model.plp people.plp a.csv -o out.plp")
    assert Path("out.plp").read_text() == (
        "% t(_)::frost. is learned\n"
        "0.5 :: frost.  % so is this\n"
        "0.5::sky(sun);  0.33333333::sky(rain); 0.16666667::sky('t(_)::').\n"
        "  0.5::slips('Bo') :- frost, % P's own\n    person('Bo').\n"
        "  1.0::slips(ann) :- frost, % P's own\n    person(ann).\n"
        "  0.2::slips(P) :- frost, person(P), P\\='Bo', P\\=ann.\n"
        "\nperson(ann). person('Bo'). person(cy).\nquery(slips(_)).\n"
    )
    answers = sorted(run("query out.plp").stdout.splitlines())
    assert answers == ["slips('Bo'):\t0.25", "slips(ann):\t0.5", "slips(cy):\t0.1"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.ev",
            "evidence(frost).\n---\nevidence(frost,false).\nevidence(slips(ann,path)).",
            "a.ev:3:1: error: example 2 is impossible",
        ),
        ("a.csv", "frost,slips(ann,path)\n1,1\n0,0\n0,1\n0,1\n", "a.csv:4:1: error: example 3 is impossible"),
        ("a.ev", "evidence(slips(bob,path)).", "It cannot be that slips(bob,path) is true."),
        ("a.ev", "evidence(frost). evidence(frost,false).", "It has frost both true and false."),
        ("a.ev", "evidence(frost).\n---\nevidence(frots).", "a.ev:3:10: error: no clause defines frots/0"),
        (
            "a.ev",
            "evidence(frost).\n---\nevidence(frost,maybe).",
            "a.ev:3:16: error: evidence is true or false",
        ),
        ("a.ev", "evidence(frost).\n---\nevidence(slips(X,path)).", "evidence must be ground"),
        ("a.ev", "evidence(frost).\n---\nevidence(frost)", "a.ev:3:16: error: a full stop is missing"),
        ("a.ev", "evidence(frost) :- cold.", "a.ev:1:20: error: no clause defines cold/0"),
        ("a.ev", "evidence(slips(ann,path)) :- frost.", "the body of this evidence rule is uncertain"),
        ("a.ev", "% nothing\n", "the examples observe nothing"),
        ("a.csv", "frost\nTRUE\n0.7\n", "a.csv:3:1: error: '0.7' is not a truth value"),
        ("a.csv", "frots\nTRUE\n", "Did you mean frost/0?"),
        ("a.csv", "frost,count\nTRUE,-1\n", "'-1' is not a count"),
        ("a.csv", "id,frost\n1,TRUE,TRUE\n", "under no heading"),
    ],
)
def test_a_bad_example_is_named(name, content, message):
    assert message in learn(name, content, "-o out.plp", 1).stderr
    assert not Path("out.plp").exists()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("t(1.5)::frost.", "the start of t(1.5) is outside"),
        ("t(_,X)::frost.", "X occurs only in the label"),
        ("0.7::a; 0.7::b; t(_)::frost.", "more than 1"),
        ("t(_)::a. frost :- subquery(a,P), P > 0.4.", "subquery is not available"),
        (":- consult(other).", "-o cannot fill in a file that is consulted"),
    ],
)
def test_a_bad_model_is_named(model, message):
    Path("other.plp").write_text(MODEL)
    Path("model.plp").write_text(model)
    assert message in learn("a.ev", "evidence(frost).", "-o out.plp", 1).stderr


@pytest.mark.parametrize("output", ["model.plp", "a.ev"])
def test_no_input_is_replaced(output):
    assert "is also an input" in learn("a.ev", "evidence(frost).", f"-o {output} --force", 1).stderr


def test_a_start_that_the_body_computes_serves_where_no_example_reaches():
    program = plp.parse("t(P)::slips(X) :- risk(X,P). risk(ann,0.2). risk(bob,0.7).")
    learned = plp.learn(program, [{"slips(ann)": True}, {"slips(ann)": False}])
    for filled in learned.program, plp.parse(learned.text):
        assert repr(plp.query(filled, "slips(_)")) == "Answers({'slips(ann)': 0.5, 'slips(bob)': 0.7})"


def test_wrong_usage():
    assert "and then a file of examples" in run("learn model.plp", 2).stderr
    assert "--prior" in run("learn model.plp a.ev --prior nan", 2).stderr


def test_parameters_with_one_head_are_told_apart():
    program = plp.parse("0.5::sky(grey); 0.5::sky(blue). t(_,S)::rain :- sky(S).")
    rows = [{"sky(grey)": True, "rain": True}, {"sky(blue)": True, "rain": False}]
    found = {p.name: p.probability for p in plp.learn(program, rows).parameters}
    assert found == {"rain where S=grey": 1, "rain where S=blue": 0}
