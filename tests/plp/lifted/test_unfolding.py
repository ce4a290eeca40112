"""Parameters, comparisons and forall, as people write them around a two-variable model."""

import pytest

import plp

pytestmark = pytest.mark.filterwarnings("ignore::plp.PlpWarning")

MODEL = """
person(X) :- size(N), between(1,N,X).
0.3::smokes(X) :- person(X).
P::knows(X,Y) :- size(N), P is 2/N, person(X), person(Y).
ill(X) :- knows(X,Y), smokes(Y).
"""


def answers(text, backend, **keywords):
    found = plp.query(plp.parse(text), backend=backend, **keywords)
    assert found.backend == ("lifted" if backend == "auto" else backend)
    return [(query, answer.probability) for query, answer in found.items()]


@pytest.mark.parametrize(
    "more",
    [
        "query(ill(X)) :- person(X).",
        "query(ill(X)) :- size(N), M is N - 1, between(2,M,X).",
        "query(smokes(X)) :- person(X), X > 1, X < 4. evidence(ill(X)) :- person(X), X mod 2 =:= 0.",
        "query(ill(1)). evidence(ill(X), false) :- size(N), person(X), X > N - 1.",
        "young(X) :- person(X), X =< 2. 0.5::q :- young(X), ill(X). query(q). query(ill(X)) :- young(X).",
        "q :- person(X), X > 9, ill(X). query(q).",
        "q :- forall(person(X), ill(X)). query(q).",
        "q :- forall(smokes(X), knows(X,_)), forall(ill(X), smokes(X)). query(q).",
        "q :- forall(smokes(X), forall(knows(X,Y), smokes(Y))). query(q).",
        "0.5::fan(X) :- person(X), forall(smokes(Y), knows(X,Y)). query(fan(_)).",
        "odds(0.1, 0.6). A::t(X); B::u(X) :- odds(A,B), ill(X). q :- t(X), u(X). query(q). query(u(1)).",
        "rate(0.2). P::q :- rate(P), ill(_X). query(q).",
        "top(N) :- size(N), between(1,2,X), ill(X). query(top(_)).",
    ],
)
def test_lifting_gives_what_grounding_gives(more):
    text = f"size(4). {MODEL} {more}"
    assert answers(text, "lifted", exact=True) == answers(text, "sdd", exact=True)


def test_a_thousand_are_lifted_unasked():
    found = answers(f"size(1000). {MODEL} query(ill(X)) :- person(X), X > 500.", "auto")
    assert found == [(f"ill({n})", pytest.approx(1 - (1 - 0.3 * 0.002) ** 1000)) for n in range(501, 1001)]


def test_variables_may_range_over_the_constants_too():
    text = "rate(0.2). n(1). n(2). P::r(X,Y) :- rate(P). q :- n(X), X > 1, \\+ r(X,_Y). query(q)."
    lifted, grounded = (answers(text, backend, exact=True, domain=4) for backend in ("lifted", "sdd"))
    assert lifted == grounded


@pytest.mark.parametrize(
    "more",
    [
        "size(3). q :- ill(1).",
        "0.5::limit(2). q :- limit(N), between(1,N,X), ill(X).",
        "q :- X > 1, person(X), ill(X).",
        "q :- knows(X,Y), X < Y.",
        "person(ann). q :- person(X), X > 1, ill(X).",
        "q :- \\+ smokes(N), size(N), between(1,N,X), ill(X).",
        "forall(_, _). q :- forall(person(X), ill(X)).",
        "rate(2). P::q :- rate(P), ill(1).",
    ],
)
def test_what_is_not_settled_is_left_to_the_grounder(more):
    with pytest.raises(plp.PlpError, match="the lifted backend does not take this program"):
        answers(f"size(4). {MODEL} {more} query(q).", "lifted")
