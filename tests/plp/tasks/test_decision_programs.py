"""What decisions and utilities mean as they are written, and which are refused."""

from fractions import Fraction

import pytest

import plp
from tests.plp.tasks.deciding import decide

pytestmark = pytest.mark.filterwarnings("ignore:.*occurs only once", "ignore:.*no decision")


def test_utilities_of_one_literal_add_up_and_have_a_share():
    found = decide(
        "?::a. 0.5::b :- a. utility(b, 6). utility(b, 6). utility(\\+a, 1). utility(a, -2*2).", exact=True
    )
    assert (found.utility, found.decisions) == (2, {"a": True})
    assert found.shares == {"b": (12, Fraction(1, 2), 6), "\\+a": (1, 0, 0), "a": (-4, 1, -4)}


def test_a_disjunction_takes_exactly_one_head_even_at_a_loss():
    found = decide("?::a; ?::b; ?::c. utility(a, -3). utility(b, -1). utility(c, -2).")
    assert found.decisions == {"a": False, "b": True, "c": False}


def test_a_decision_that_makes_no_difference_is_not_taken():
    assert decide("?::a. ?::b. ?::c. utility(a, 1). utility(b, 0).").decisions == {
        "a": True,
        "b": False,
        "c": False,
    }


def test_each_instance_is_a_decision_with_a_name_of_its_own():
    text = "0.3::sky(grey); 0.7::sky(blue). ?::coat :- sky(_). wet :- sky(grey), \\+coat."
    found = decide(f"{text} utility(wet, -9). utility(coat, -1).")
    assert found.decisions == {"coat :- sky(grey)": True, "coat :- sky(blue)": False}


def test_a_utility_with_a_variable_holds_for_each_instance():
    assert (
        decide("n(1). n(2). ?::a(X) :- n(X). utility(a(X), X) :- n(X). utility(a(_), -1.5).").utility == 0.5
    )


@pytest.mark.parametrize(
    "declared",
    [
        "decision(ad(1)). decision(ad(2)).",
        "0.5::ad(1). 0.5::ad(2). decision(ad(1)). decision(ad(2)).",
        "0.5::ad(N) :- town(N). decision(ad(T)) :- town(T).",
        "0.5::ad(1). 0.5::ad(2). option(ad(1)). option(ad(2)). decision(D) :- option(D).",
    ],
)
def test_decisions_may_be_declared_as_in_early_problog(declared):
    found = decide(f"{declared} town(1). town(2). utility(ad(1), 3). utility(ad(2), -1).")
    assert (found.utility, found.decisions) == (3, {"ad(1)": True, "ad(2)": False})


def test_beside_a_marked_decision_that_predicate_is_the_programs_own():
    assert decide("?::a. 0.5::b. decision(b). utility(a, 1). utility(b, 2).").utility == 2


@pytest.mark.parametrize("body", ["b", "a, b"])
def test_an_uncertain_body_of_a_utility_draws_a_warning(body):
    with pytest.warns(plp.PlpWarning, match="counts even where the body fails"):
        assert decide(f"?::a. 0.5::b. utility(a, 4) :- {body}.").utility == 4


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("body", ["a(_X), price(V)", "price(V)"])
def test_the_literal_itself_does_not_make_a_body_uncertain(body):
    assert decide(f"?::a(1). ?::a(2). price(4). utility(a(_X), V) :- {body}.").utility == 8


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("?::a.", "no utility"),
        ("?::a. 0.5::b :- a. c :- subquery(b, P), P > 0.4. utility(c, 5).", "subquery"),
        ("0.5::a; 0.5::b. decision(a). utility(a, 1).", "leaves it to chance"),
        ("a. decision(3). utility(a, 1).", "not an atom"),
        ("?::a. utility(a, much).", "not a number"),
        ("?::a. utility(a, 10**400).", "beyond ±1e300"),
        ("?::a. utility(3, 3).", "not a literal"),
        ("?::a; 0.5::b. utility(a, 1).", "mark all its heads"),
        ("?::a. 0.5::utility(a, 1).", "cannot have a probability"),
        ("?::a. p :- a, \\+p. utility(p, 1).", "cycle through negation"),
        ("?::a. t(_)::b :- a. utility(b, 1).", "plp learn"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(plp.InputError, match=cause):
        decide(text)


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
