"""Variables range over the constants that the user wrote, whatever program a task makes of theirs."""

import pytest

import plp

# `some` has probability 1 - 0.5^n over n constants. Here a is in a fact, b in a query and c in evidence.
MODEL = "0.5::r(_X). some :- r(_X). known(a). 0.5::other(_X). query(other(b)). evidence(other(c)). "
SOME = 1 - 0.5**3


def test_a_query_counts_every_constant():
    assert plp.query(plp.parse(MODEL + "query(some)."), herbrand=True)["some"].probability == SOME


def test_a_subquery_counts_the_constants_of_queries_and_evidence():
    program = plp.parse(MODEL + "p(P) :- subquery(some, P). query(p(_)).")
    assert f"p({SOME})" in plp.query(program, herbrand=True)


def test_a_subquery_counts_the_constants_of_its_goal():
    program = plp.parse("0.5::r(_X). some(_Y) :- r(_X). p(P) :- subquery(some(a), P). query(p(_)).")
    assert "p(0.5)" in plp.query(program, herbrand=True)


@pytest.mark.parametrize("decision", ["?::go.", "decision(go)."])
def test_utilities_and_declarations_are_not_constants(decision):
    program = plp.parse(MODEL + decision + " won :- go, some. utility(won, 8). utility(go, -1).")
    assert plp.decide(program, herbrand=True).utility == pytest.approx(8 * SOME - 1)


@pytest.mark.parametrize(
    ("reading", "constants"), [({"herbrand": True}, 3), ({"domain": 3}, 3), ({"domain": 5}, 5)]
)
def test_a_utility_has_an_instance_for_each_constant(reading, constants):
    program = plp.parse(MODEL + "?::go. paid(_X) :- go. utility(paid(_X), 10). utility(go, 0).")
    assert plp.decide(program, **reading).utility == pytest.approx(10 * constants)
