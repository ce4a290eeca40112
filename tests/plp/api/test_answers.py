"""Answers as Python values and as tables, their order, and how they are looked up."""

import json
import pickle
from fractions import Fraction

import pytest

import plp
from tests.terminal import run

LINKS = "0.2::link(a,10). 0.9::link('Le Havre',-1.5). 0.2::link(a,9). 0.5::link('=1+1',f(x)). 0.7::open."
QUERIES = ("link(_,_)", "open")


@pytest.fixture
def answers():
    return plp.query(plp.parse(LINKS), *QUERIES)


def test_an_answer_has_its_predicate_and_arguments():
    (answer,) = plp.query(
        plp.parse("'My p'('a b', -2, 0.5, \"s\", [1,[x]], f(y))."), "'My p'(_,_,_,_,_,_)"
    ).values()
    *plain, compound = answer.arguments
    assert (answer.predicate, plain) == ("My p", ["a b", -2, 0.5, "s", [1, ["x"]]])
    assert (compound.functor, str(compound.args[0])) == ("f", "y")


def test_order(answers):
    assert [a.arguments[1:] for a in answers.top(5).values()][3:] == [(10,), (9,)]  # ties keep their order
    assert list(answers.top(2)) == ["link('Le Havre',-1.5)", "open"]
    assert list(answers.sorted("query"))[2:] == ["link(a,9)", "link(a,10)", "open"]
    assert answers.top(1).backend == answers.backend


def test_tiny_exact_and_credal_answers_are_ranked_too():
    tiny = plp.parse("1.0e-200::a. 1.0e-190::b. 1.0e-180::c. p(1) :- a, b. p(2) :- b, c. p(3) :- a.")
    for exact in False, True:
        assert list(plp.query(tiny, "p(_)", exact=exact).sorted()) == ["p(3)", "p(2)", "p(1)"]
    credal = plp.parse("0.3::a. 0.1::b. p :- a, not q. q :- a, not p. r :- p, b.")
    assert list(plp.query(credal, "r", "p", "b", semantics="credal").sorted()) == ["b", "p", "r"]


def test_frames(answers):
    columns = answers.top(2).to_columns("town")
    assert columns == {
        "query": ["link('Le Havre',-1.5)", "open"],
        "predicate": ["link", "open"],
        "town": ["Le Havre", None],
        "arg2": [-1.5, None],
        "probability": [0.9, 0.7],
    }
    assert answers.top(2).to_polars("town").to_dict(as_series=False) == columns
    assert answers.to_pandas().set_index("query").loc["link(a,10)"].tolist() == ["link", "a", 10, 0.2]
    assert "f(x)" in answers.to_polars()["arg2"]
    assert list(answers.top(0).to_pandas("a", "b")) == ["query", "predicate", "a", "b", "probability"]


def test_a_frame_of_answers_is_a_table_of_facts():
    first = plp.query(plp.parse("1/3::p(a,1). 0.5::p('B c',2.5)."), "p(_,_)", exact=True)
    again = plp.load_facts("p", first.to_polars(), "exact_probability", columns=["arg1", "arg2"])
    assert plp.query(again, "p(_,_)", exact=True) == first
    assert first["p(a,1)"].probability == Fraction(1, 3)


@pytest.mark.parametrize("names", [("a", "a"), ("probability",), ("a", "b", "c"), ("arg2",)])
def test_names_that_would_lose_a_column_are_refused(answers, names):
    with pytest.raises(plp.InputError, match="name"):
        answers.to_columns(*names)


def test_the_command(tmp_path):
    (tmp_path / "a.plp").write_text(f"{LINKS} query(link(_,_)). query(open).")
    command = f"query {tmp_path}/a.plp"
    assert run(f"{command} --top 3 --sort query --format csv --arguments").stdout.splitlines() == [
        "query,predicate,arg1,arg2,probability",
        "\"link('=1+1',f(x))\",link,'=1+1,f(x),0.5",
        "\"link('Le Havre',-1.5)\",link,Le Havre,-1.5,0.9",
        "open,open,,,0.7",
    ]
    listed = json.loads(run(f"{command} --sort probability --format json --arguments").stdout)["answers"]
    assert [answer["arguments"] for answer in listed[:3]] == [["Le Havre", -1.5], [], ["=1+1", "f(x)"]]
    assert "--format csv" in run(f"{command} --arguments", 2).stderr


def test_every_result_is_looked_up_whatever_the_spacing():
    program = plp.parse("0.6::p(a,'b c'). q(1,2) :- p(a,'b c'). query(q(1,2)).")
    explained = plp.explain(program)
    decided = plp.decide(plp.parse("?::q(1,2). utility(q(1,2), 3)."))
    for found in (
        plp.query(program),
        explained,
        plp.map(program).world,
        plp.sample(program)[0],
        pickle.loads(pickle.dumps(decided)).decisions,
        decided.shares,
    ):
        assert found["q( 1, 2 )"] == found.get("q(1, 2)") == found["q(1,2)"]
        assert "q(1, 2)" in found and "q(1 2)" not in found and found.get("q(2,1)") is None
    influence = explained["q(1, 2)"].influence
    assert influence["p(a, 'b c')"] == 1 and "p(a,'bc')" not in influence
    assert plp.mpe(program).world["p(a, 'b c')"]


def test_the_answers_of_an_answer_set_program_too():
    text = "0.5::p(1,2). 0.4::e. #query(p(1,2) | e). #query(not e). #query(p(1,2), e)."
    answers = plp.query(plp.parse(text, dialect="asp"))
    assert [answers[goal].lower for goal in ("p(1, 2)|e", "\\+ e", "p(1,2),e")] == [0.5, 0.6, 0.2]
