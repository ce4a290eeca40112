"""`--set` and `plp.what_if`, against the program as it would have been written."""

import json
import re

import pytest

import plp
from tests.terminal import run


def answers(program, **options):
    return {name: answer.numbers() for name, answer in plp.query(program, exact=True, **options).items()}


@pytest.mark.parametrize(
    ("text", "changes", "written"),
    [
        ("0.1::p(a). 0.2::p(b).", {"p( a )": "50%"}, "0.5::p(a). 0.2::p(b)."),
        ("p(a). 0.2::p(b).", {"p(a)": "1/3", "p(b)": 1}, "1/3::p(a). p(b)."),
        ("0.1::p(a). 0.2::p(b).", {"p(_)": 0.3, "p(b)": 1e-30}, "0.3::p(a). 1.0e-30::p(b)."),
        ("0.1::p(a). 0.5::p(a) :- p(b). 0.2::p(b).", {"p(a)": 0}, "0.5::p(a) :- p(b). 0.2::p(b)."),
        ("0.1::p(X).", {"p(a)": 0.5, "p(b)": 0.7}, "0.5::p(a). 0.7::p(b)."),
        ("0.1::p(X).", {"p(a)": 0.5, "p( a)": 0.7}, "0.7::p(a). 0.1::p(b)."),
        ("0.1::p(X).", {"p(a)": 0.5, "p(_)": 0.7}, "0.7::p(a). 0.7::p(b)."),
        ("P::p(X) :- r(X,P). r(a,0.1). r(b,0.2).", {"p(a)": 0.5}, "0.5::p(a). 0.2::p(b)."),
        ("0.5::p(a); 0.5::p(b).", {"p(a)": 0.9, "p(b)": 0.1}, "0.9::p(a); 0.1::p(b)."),
        ("0.5::p(X); 0.5::r(X).", {"p(a)": 0.9, "r(a)": 0.1}, "0.9::p(a). 0.5::p(b)."),
        ("0.1::r(X,Y). p(X) :- r(X,1) ; r(X,2).", {"r(a,_)": 0.5}, "0.75::p(a). 0.19::p(b)."),
    ],
)
def test_it_gives_what_the_changed_text_would(text, changes, written):
    asked = " both :- p(a), p(b). query(p(a)). query(p(b)). query(both)."
    program = plp.parse(text + asked)
    before = answers(program)
    assert answers(plp.what_if(program, changes)) == answers(plp.parse(written + asked))
    assert answers(program) == before


def test_an_instance_of_a_fact_that_is_called_with_a_variable(tmp_path):
    (tmp_path / "a.plp").write_text("0.1::p(X). k(a). k(b). some :- p(X), k(X). query(some).")
    arguments = f"{tmp_path}/a.plp --herbrand --set p(a)=0.5"
    assert run(f"query {arguments}").stdout == "some:\t0.55\n"
    assert plp.query(plp.parse(run(f"export --to problog {arguments}").stdout))["some"].probability == 0.55


def test_an_instance_among_many_that_are_alike():
    program = plp.parse("n(X) :- between(1,2000,X). 0.001::p(X) :- n(X). some :- p(_). query(some).")
    found = plp.query(plp.what_if(program, {"p(7)": 0.5}))["some"].probability
    assert found == pytest.approx(1 - 0.5 * 0.999**1999)


def test_rows_of_a_table():
    table = plp.load_facts("e", {"a": [1, 1, 2], "b": [2, 3, 2]}) + plp.parse("query(e(_,_)).")
    changed = plp.what_if(table, {"e(1,_)": 0.5, "e(X,X)": 0.25, "e(1,3)": 0.75})
    assert [answer.probability for answer in plp.query(changed).values()] == [0.5, 0.75, 0.25]
    assert [answer.probability for answer in plp.query(table).values()] == [1, 1, 1]


def test_an_answer_set_program():
    program = plp.parse("[0.1,0.2]::p(1). 0.5::r(1..2). q :- p(1), r(1). #query(q).", dialect="asp")
    assert repr(plp.query(plp.what_if(program, {"p(1)": 0.5}))) == "Answers({'q': (0.25, 0.25)})"


def test_a_disjunction_that_no_longer_sums_to_one():
    with pytest.warns(plp.PlpWarning, match="now holds with probability 0.3"):
        plp.what_if(plp.parse("0.5::a; 0.5::b."), {"a": 0.2})


@pytest.mark.parametrize(
    ("change", "code", "message"),
    [
        ("a=0.9", 1, "sum to 1.4, which is more than 1"),
        ("a=2", 1, "2 is outside"),
        ("a=often", 1, "'often' is not a probability"),
        ("c=0.5", 1, "c has 2 probabilities"),
        ("d=0.5", 1, "no fact, and no rule with a probability, has the head d"),
        ("a", 2, "as in rain=0.5"),
    ],
)
def test_mistakes_are_named(change, code, message, tmp_path):
    (tmp_path / "a.plp").write_text("0.5::a; 0.5::b. 0.1::c. 0.2::c. d :- a. query(d).")
    assert message in run(f"query {tmp_path}/a.plp --set {change}", code).stderr


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        *((command, "") for command in ("query", "mpe", "map", "explain", "models", "ground", "graph")),
        ("export --to cnf", ""),
        ("sample --seed 1 -n 50", ""),
        ("decide", "?::d. e :- d, q. utility(e, 10). utility(d, -2)."),
    ],
)
def test_every_command_takes_it(command, extra, tmp_path):
    path, rules = tmp_path / "a.plp", f"0.5::r. q :- p('a=b'), r. query(q). {extra}"
    path.write_text(f"0.9::p('a=b'). {rules}")
    expected = run(f"{command} {path}").stdout
    path.write_text(f"0.1::p('a=b'). {rules}")
    assert run(f"{command} {path} --set \"p('a=b')=0.9\"").stdout == expected


def test_it_fixes_a_probability_that_would_be_learned(tmp_path):
    (tmp_path / "a.plp").write_text("t(_)::a. t(_)::b :- a.")
    (tmp_path / "a.csv").write_text("b,count\n1,1\n0,3\n")
    found = json.loads(run(f"learn {tmp_path}/a.plp {tmp_path}/a.csv --set a=0.5 --format json").stdout)
    assert [p["probability"] for p in found["parameters"]] == pytest.approx([0.5], abs=1e-4)


@pytest.mark.parametrize("dialect", ["problog", "asp"])
def test_evidence_with_a_probability_is_refused_with_a_recipe_that_works(dialect):
    model = "0.5::smoke(1). query(smoke(1)). "
    with pytest.raises(
        plp.InputError, match=r"(?s)true or false, not 0\.7.*--set 'smoke\(1\)=0.7'"
    ) as caught:
        plp.query(plp.parse(f"{model} evidence(smoke(1), 0.7).", dialect=dialect))
    recipe = re.search(r"0.7::report.*", caught.value.message)[0]
    assert set(plp.query(plp.parse(model + recipe, dialect=dialect))["smoke(1)"].numbers().values()) == {0.7}
    with pytest.raises(plp.InputError, match="noisy observation"):
        plp.query(plp.parse(model), evidence={"smoke(1)": 0.7})
