import pytest

from compile.errors import LimitError
from plp.grounding.grounder import ground
from plp.language.loader import load_text
from tests.plp.dialect import close_to, plp_answers


@pytest.mark.parametrize(
    ("text", "culprit"),
    [
        ("0.5::go. n(0). n(M) :- n(N), go, M is N+1. query(n(_)).", "n/1"),
        ("0.5::a(N). p(N) :- a(N). p(N) :- next(N,M), p(M). next(N,M) :- M is N+1. query(p(0)).", "p/1"),
        ("n(1). n(Z) :- n(X), n(Y), Z is X+Y. query(n(_)).", "n/1"),
        ("p(N) :- N > 0, M is N+1, p(M). query(p(1)).", "p/1"),
        ("n(1). n(M) :- n(N), M is N+1, numlist(1,M,_). query(n(_)).", "n/1"),
        ("nat(0). nat(s(X)) :- nat(X). query(nat(_)).", "nat/1"),
        ("nat(0). nat(Y) :- nat(X), Y = s(X). query(nat(_)).", "nat/1"),
        ("t(a). t(b). t(T) :- t(L), t(R), T =.. [n,L,R]. query(t(_)).", "t/1"),
        ("p(X) :- p(f(X)). query(p(a)).", "p/1"),
        ("l([]). l(M) :- l(L), append(L,[a],M). query(l(_)).", "l/1"),
        ("q :- append(_,_,Z), Z = a. query(q).", "q/0"),
        ("t(0). t(N) :- N > 0, M is N-1, (t(M) ; t(M)). q(L) :- findall(x,t(40),L). query(q(_)).", "t/1"),
    ],
)
def test_endless_grounding_names_its_predicate_and_the_option(text, culprit):
    with pytest.raises(LimitError) as caught:
        plp_answers(text, max_growth=200)
    assert culprit in caught.value.message
    assert "--max-growth" in caught.value.message


def test_the_limit_can_be_raised():
    text = "0.5::p(0). p(N) :- N \\= 0, M is N-1, p(M). query(p(300))."
    with pytest.raises(LimitError):
        plp_answers(text, max_growth=200)
    assert plp_answers(text, max_growth=300) == close_to({"p(300)": 0.5})


def test_work_without_recursion_is_never_stopped():
    assert plp_answers("q :- between(1,500,N), M is N*N, M > 249999. query(q).", max_growth=10) == {"q": 1}


@pytest.mark.parametrize("text", ["q :- _ is 9**(9**9).", "q :- f(_). f(2). f(Y) :- f(X), Y is X*X."])
def test_huge_numbers_are_refused(text):
    with pytest.raises(LimitError, match="bits"):
        plp_answers(text + " query(q).")


def test_a_list_of_5000_items():
    text = f"""
        items({list(range(5000))}).
        size([],0). size([_|T],N) :- size(T,M), N is M+1.
        0.5::q :- items(L), size(L,5000), member(4999,L), sum_list(L,12497500).
        query(q).
    """
    assert plp_answers(text) == close_to({"q": 0.5})


def test_a_chain_of_100000_rules():
    text = "0.5::a0.\n" + "".join(f"a{n + 1} :- a{n}.\n" for n in range(100_000)) + "query(a100000)."
    assert len(ground(load_text(text)).rules) == 100_001


@pytest.mark.parametrize(
    "text",
    [
        "p(0). p(N) :- N > 0, M is N-1, p(M). q :- p(3000).",
        "n(0,0). n(M,K) :- n(N,J), N < 3000, M is N+1, K is J-2. q :- n(N,_), N > 2999.",
        "q :- numlist(1,1000,L), last(L,_), maplist(integer,L), delete(L,7,_).",
        "q :- numlist(1,150,L), select(X,L,R), X > 149, length(R,149).",
        "out(X,[X|T],T). out(X,[H|T],[H|R]) :- out(X,T,R). q :- numlist(1,150,L), out(X,L,_), X > 149.",
        "out(X,[X|T],T). out(X,[H|T],[H|R]) :- out(X,T,R). down(0,[]). "
        "down(N,[N|L]) :- N > 0, M is N-1, down(M,L). q :- down(150,L), out(X,L,_), X > 149.",
    ],
)
def test_a_count_to_a_bound_or_a_walk_of_a_list_may_pass_the_limit(text):
    assert plp_answers(f"{text} query(q).", max_growth=200) == {"q": 1}


def test_a_recursion_that_ends_is_not_said_to_grow_for_ever():
    text = "bits(0,[]). bits(N,[B|L]) :- N > 0, M is N-1, bits(M,L), member(B,[0,1]). query(bits(40,_))."
    with pytest.raises(LimitError, match="bits/2 ends, but makes too many terms"):
        plp_answers(text, max_growth=200)
