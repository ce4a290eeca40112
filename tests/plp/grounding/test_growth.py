"""A recursion is stopped by the work that it does, but only while it makes new terms."""

import pytest

from compile.errors import LimitError
from tests.plp.dialect import close_to, plp_answers


@pytest.mark.parametrize(
    "text",
    [
        "n(1). n(Z) :- n(X), n(Y), Z is X+Y.",
        "0.5::n(1). n(Z) :- n(X), n(Y), n(W), Z is X+Y+W.",
        "n(1.5). n(Z) :- n(X), n(Y), Z is X+Y.",
        "n(1). n(Z) :- n(X), H is X+1, between(0,H,Z).",
        "n([]). n(M) :- n(L), append(L,[a],M).",
    ],
)
def test_work_stops_a_recursion_long_before_its_new_terms_would(text):
    with pytest.raises(LimitError, match="n/1 keeps growing: it works ever longer"):
        plp_answers(f"{text} query(n(_)).", max_growth=5_000)


def test_trees_are_stopped_before_they_are_deep():
    with pytest.raises(LimitError, match="t/1 keeps growing"):
        plp_answers("t(a). t(n(L,R)) :- t(L), t(R). query(t(_)).", max_growth=200)


def test_a_recursion_that_has_stopped_making_numbers_may_work_on():
    text = "n(X) :- between(0,299,X). n(Z) :- n(X), n(Y), Z is (X+Y) mod 300. q :- n(X), X > 298. query(q)."
    assert plp_answers(text, max_growth=10) == {"q": 1}


def test_a_recursion_may_walk_all_of_the_data():
    steps = " ".join(f"step({n})." for n in range(1, 501))
    text = f"{steps} 0.5::at(0). at(T) :- step(T), S is T-1, at(S). query(at(500))."
    assert plp_answers(text, max_growth=10) == close_to({"at(500)": 0.5})
