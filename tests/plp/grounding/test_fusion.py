"""Lists that one goal builds and others walk, against the resolver, which makes them."""

import random
from math import comb

import pytest

from plp.grounding.datalog import fusion
from tests.plp.dialect import close_to, plp_answers
from tests.plp.grounding.routes import RESOLVER, grounding_by
from tests.plp.grounding.test_projection import size
from tests.plp.grounding.test_relevance import choices

pytestmark = pytest.mark.filterwarnings("ignore::plp.PlpWarning")

SHARED = """
0.5::on(_). 0.2::roll(I,1); 0.3::roll(I,2); 0.5::roll(I,3). pick(I) :- between(1,{n},I), on(I).
rolls(0,[]). rolls(N,[D|L]) :- N > 0, roll(N,D), M is N-1, rolls(M,L).
late(0,[]). late(N,[D|L]) :- N > 0, M is N-1, late(M,L), roll(N,D).
kept([],[]). kept([I|T],L) :- (on(I) -> L = [I|U] ; L = U), kept(T,U).
pairs(0,[]). pairs(N,[1,D|L]) :- N > 0, roll(N,D), M is N-1, pairs(M,L).
collected(L) :- findall(I,pick(I),L).
size([],0). size([_|T],N) :- size(T,M), N is M+1.
total(L,S) :- total(L,0,S). total([],S,S). total([H|T],A,S) :- B is A+H, total(T,B,S).
rising([]). rising([_]). rising([A,B|T]) :- A =< B, rising([B|T]).
threes([],0). threes([3|T],N) :- threes(T,M), N is M+1. threes([H|T],N) :- H \\= 3, threes(T,N).
top([H|T],M) :- top(T,H,M). top([],M,M). top([H|T],A,M) :- (H > A -> top(T,H,M) ; top(T,A,M)).
spelt(L,N) :- L = [], N = 0. spelt(L,N) :- L = [H|T], spelt(T,M), N is (M+H) mod 3.
double(X,Y) :- Y is 2*X. lucky([],0). lucky([H|T],N) :- lucky(T,M), (on(H) -> N is M+1 ; N = M).
"""
BUILDERS = [
    "rolls({n},L)",
    "late({n},L)",
    "pairs({n},L)",
    "rolls({n},[_|L])",
    "numlist(1,{n},Is), kept(Is,L)",
    "numlist(1,{n},Is), include(on,Is,L)",
    "numlist(1,{n},Is), maplist(roll,Is,L)",
    "rolls({n},K), maplist(double,K,L)",
    "findall(I,pick(I),L)",
    "collected(L)",
]
WALKERS = [
    "length(L,X)",
    "sum_list(L,X)",
    "max_list(L,X)",
    "min_list(L,X)",
    "last(L,X)",
    "member(X,L)",
    "foldl(plus,L,0,X)",
    "size(L,X), total(L,S), S mod 2 =:= 0",
    "rising(L), X = 1",
    "threes(L,X)",
    "top(L,X)",
    "spelt(L,X)",
    "L = [_,X|_]",
    "X = 0",
]
UNFUSED = ["\\+ member(2,L), X = 1", "msort(L,[_,X|_])", "X = L", "lucky(L,X)", "nth1(2,L,X)"]


def program(builder, walker, n):
    return f"{SHARED} q(X) :- {builder}, {walker}. query(q(_)).".replace("{n}", str(n))


@pytest.mark.parametrize("builder", BUILDERS)
def test_the_answers_and_the_choices_are_those_of_the_lists(builder):
    for walker in random.Random(builder).sample(WALKERS + UNFUSED, 7):
        text = program(builder, walker, 3)
        with grounding_by(RESOLVER):
            expected = plp_answers(text), choices(text)
        assert plp_answers(text) == close_to(expected[0]), walker
        assert choices(text) == expected[1], walker


@pytest.mark.parametrize("builder", BUILDERS)
def test_the_lists_are_not_made(builder):
    for walker in WALKERS:
        assert size(program(builder, walker, 14)) < (50_000 if "total" in walker else 2_000), walker


def test_a_count_of_a_programs_own_list():
    text = program("numlist(1,{n},Is), kept(Is,L)", "size(L,X)", 40)
    assert plp_answers(text) == close_to({f"q({k})": comb(40, k) / 2**40 for k in range(41)})


@pytest.mark.parametrize(
    "rules",
    [
        "low([X],X,[]). low([X,Y|T],M,[B|R]) :- order(X,Y,A,B), low([A|T],M,R). "
        "s([],[]). s(L,[M|S]) :- low(L,M,R), s(R,S).",
        "cut([],_,[],[]). cut([X|T],P,[X|A],B) :- order(X,P,X,P), cut(T,P,A,B). "
        "cut([X|T],P,A,[X|B]) :- order(X,P,P,X), cut(T,P,A,B). "
        "s([],[]). s([P|T],S) :- cut(T,P,A,B), s(A,C), s(B,D), append(C,[P|D],S).",
    ],
)
def test_a_sort_is_soon_given_up(rules, monkeypatch):
    steps, advanced = [], fusion._Fusion._advanced
    monkeypatch.setattr(fusion._Fusion, "_advanced", lambda *args: steps.append(1) or advanced(*args))
    order = "0.9::ok(_,_). order(X,Y,X,Y) :- ok(X,Y). order(X,Y,Y,X) :- \\+ok(X,Y)."
    assert sum(plp_answers(f"{order} {rules} query(s([1,2,3],_)).").values()) == pytest.approx(1)
    assert 0 < len(steps) < 2_000


def test_a_history_that_nothing_reads_is_not_kept():
    text = """0.5::up(_). at(0,[0]). query(now(_)). now(P) :- at(40,[P|_]).
        at(T,[P,Q|H]) :- T > 0, S is T-1, at(S,[Q|H]), (up(T) -> P is Q+1 ; P = Q)."""
    assert plp_answers(text) == close_to({f"now({k})": comb(40, k) / 2**40 for k in range(41)})


@pytest.mark.parametrize(
    "rules",
    [
        # The walker's head must not bind the builder's variable early.
        "b(0,[]). b(N,[X|L]) :- N > 0, X \\== 3, roll(N,X), M is N-1, b(M,L). q(X) :- b(2,L), threes(L,X).",
        "b(0,[]). b(N,[X|L]) :- N > 0, var(X), roll(N,X), M is N-1, b(M,L). q(X) :- b(2,L), threes(L,X).",
        # A list that is never finished is never walked.
        "b(0,[]) :- fail. b(N,[x|L]) :- N > 0, on(N), M is N-1, b(M,L). q(0). q(X) :- b(2,L), total(L,X).",
        # A condition with several solutions keeps only its first.
        "b(0,[]). b(N,L) :- N > 0, (pick(I) -> L = [I|U] ; L = U), M is N-1, b(M,U). "
        "q(X) :- b(2,L), total(L,X).",
        # Each list has a choice of its own.
        "0.5::q(X) :- rolls(2,L), size(L,X).",
    ],
)
def test_what_fusion_must_not_change(rules):
    text = f"{SHARED} {rules} query(q(_)).".replace("{n}", "3")
    with grounding_by(RESOLVER):
        expected = plp_answers(text)
    assert plp_answers(text) == close_to(expected)
