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


def test_an_unbound_utility_is_named_where_it_stands():
    program = plp.parse("?::go. k(a). paid(_) :- go.\nutility(k(X), 1) :- k(X).\nutility(paid(Y), 10).")
    with pytest.raises(plp.InputError, match=r"(?s)3:14.*nothing binds Y"):
        plp.decide(program)


@pytest.mark.parametrize("body", ["V = 5, k(2)", "k(V), V > 3", "findall(X, k(X), [V, _])"])
@pytest.mark.parametrize("herbrand", [False, True])
def test_a_utility_whose_body_fails_has_no_instance(body, herbrand):
    program = plp.parse(f"?::go. a :- go. b :- go. k(1). utility(a, V) :- {body}. utility(b, 1) :- k(1).")
    assert plp.decide(program, herbrand=herbrand).utility == 1


def test_a_ground_utility_whose_body_fails_has_no_instance():
    assert plp.decide(plp.parse("?::go. k(1). utility(go, 5) :- k(2). utility(go, 1) :- k(1).")).utility == 1
