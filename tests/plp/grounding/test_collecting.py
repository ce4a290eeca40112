"""Lists of uncertain solutions, and conditions that are decided in each world."""

from functools import reduce
from math import comb

import numpy as np
import pytest

import plp
from plp.grounding.grounder import ground
from tests.plp.collectors import answers_by_worlds, random_collectors
from tests.plp.dialect import close_to, plp_answers

GUESTS = """:- use_module(library(aggregate)).
0.4::comes(G) :- between(1,40,G).
guests(L) :- findall(G,comes(G),L).
size([],0). size([_|T],N) :- size(T,M), N is M+1.
total([],S,S). total([H|T],A,S) :- B is A+H, total(T,B,S).
"""


def at_least(count):
    return sum(comb(40, k) * 0.4**k * 0.6 ** (40 - k) for k in range(count, 41))


@pytest.mark.parametrize("seed", range(80))
def test_each_world_gets_what_prolog_finds_in_it(seed):
    text = random_collectors(seed)
    assert plp_answers(text) == close_to(dict(answers_by_worlds(text))), text


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("q :- findall(G,comes(G),L), length(L,N), N >= 18.", at_least(18)),
        ("q :- guests(L), size(L,N), N >= 18.", at_least(18)),
        ("q :- findall(1,comes(_),L), total(L,0,N), N >= 18.", at_least(18)),
        ("q :- all(2,comes(_),L), sum_list(L,S), length(L,N), S + N >= 54.", at_least(18)),
        ("q :- findall(G,(comes(G) ; comes(G)),L), sort(L,S), \\+ (length(S,N), N < 18).", at_least(18)),
        ("q :- guests(L), L = [_,_|_].", at_least(2)),
        ("q :- findall(G,comes(G),[_,_,_|_]).", at_least(3)),
        ("q :- findall(G,comes(G),[_]).", at_least(1) - at_least(2)),
        ("q :- findall(G,comes(G),[F|_]), F =:= 3.", 0.6**2 * 0.4),
        ("q :- guests(L), length(L,N), N > 17, N =< 20.", at_least(18) - at_least(21)),
        ("q :- guests(L), L = [_|T], length(T,N), N < 17.", at_least(1) - at_least(18)),
        ("q :- guests(L), sort(L,S), reverse(S,[39|_]).", 0.6 * 0.4),
        ("q :- guests(L), max_list(L,39).", 0.6 * 0.4),
        ("q :- guests(L), sort(L,[2|_]).", 0.6 * 0.4),
        ("n(length<G>) :- comes(G). q :- n(N), N >= 18.", at_least(18)),
        ("top(max<G>) :- comes(G). q :- top(39).", 0.6 * 0.4),
        (
            "v(G,1) :- comes(G). v(G,0) :- \\+comes(G). "
            "q :- numlist(1,40,Gs), maplist(v,Gs,L), sum_list(L,40).",
            0.4**40,
        ),
        ("q :- guests([1,40]).", 0.4**2 * 0.6**38),
    ],
)
def test_a_list_that_is_only_measured_is_never_built(rule, expected):
    assert plp_answers(f"{GUESTS}{rule} query(q).") == pytest.approx({"q": expected}, rel=1e-7, abs=0)


@pytest.mark.parametrize(
    "rule",
    [
        "q :- guests(L), length(L,1), L = [G], G = 2.",
        "q :- guests(L), length(L,1), member(2,L).",
        "q :- length(L,1), guests(L), L = [2].",
        "q :- guests(L), length(L,1), call(guests,[2]).",
        "is_two([2]). q :- guests(L), length(L,1), is_two(L).",
        "1.0::keep(L,L). q :- guests(L), keep(L,[2]).",
        "has(X,[X|_]). has(X,[_|T]) :- has(X,T). q :- guests(L), has(2,L), length(L,1).",
    ],
)
def test_a_list_that_is_read_is_the_real_one(rule):
    assert plp_answers(f"{GUESTS.replace('40', '3')}{rule} query(q).") == close_to({"q": 0.4 * 0.6**2})


def test_a_count_is_kept_only_as_far_as_it_is_compared():
    program = plp.parse(
        "0.001::p(X) :- between(1,2000,X). q :- findall(X,p(X),L), length(L,N), 1 < N. query(q)."
    )
    assert len(ground(program).rules) < 10 * 2000
    assert plp.query(program)["q"].probability == pytest.approx(1 - 0.999**2000 - 2 * 0.999**1999)


@pytest.mark.parametrize(
    "use", ["length(L,1998)", "length(L,N), N >= 1997", "L = [_,_]", "sort(L,S), last(S,X), X > 5"]
)
def test_a_fold_drops_what_can_no_longer_matter(use):
    program = plp.parse(f"0.5::p(X) :- between(1,2000,X). q :- findall(X,p(X),L), {use}. query(q).")
    assert len(ground(program).rules) < 15 * 2000


@pytest.mark.parametrize(("chance", "faces"), [("1/3", [1, 1, 1]), ("1/4", [1, 1, 1, 1])])
def test_the_outcomes_of_a_choice_are_one_step_of_a_sum(chance, faces):
    heads = "; ".join(f"{chance}::die(D,{face})" for face in (1, 2, 3))
    text = f"{heads} :- between(1,12,D). q(S) :- findall(F,die(_,F),L), sum_list(L,S). query(q(_))."
    ways = reduce(np.convolve, [np.array(faces) / len(faces)] * 12)
    assert plp_answers(text) == close_to({f"q({36 - k})": p for k, p in enumerate(ways[::-1])})


def test_too_many_lists_are_refused_with_advice():
    with pytest.raises(plp.LimitError, match=r"(?s)40 uncertain solutions.*length, sum_list") as caught:
        plp_answers(GUESTS + "query(guests(_)).", max_growth=1000)
    assert caught.value.location.line == 3


def test_items_that_settle_each_other_make_few_lists():
    faces = "; ".join(f"1/20::die(D,{face})" for face in range(20))
    text = f"""
        {faces} :- between(1,2,D). 0.3::storm. late(T) :- between(1,50,T), storm.
        rolls(L) :- findall(F,die(_,F),L). delays(L) :- findall(T,late(T),L).
    """
    assert plp_answers(text + "query(rolls(_)).")["rolls([3, 7])"] == pytest.approx(2 / 400)
    assert len(ground(plp.parse(text + "query(delays(_)).")).queries) == 2


def test_on_a_cycle_each_answer_counts_once():
    text = "e(a,b). e(b,a). 0.5::e(b,c). p(X,Y) :- e(X,Y). p(X,Y) :- e(X,Z), p(Z,Y)."
    with pytest.warns(plp.PlpWarning, match="p/2 is on a cycle"):
        answers = plp.query(plp.parse(text + " q(N) :- findall(Y,p(a,Y),L), length(L,N)."), "q(_)")
    assert {name: float(answer) for name, answer in answers.items()} == {"q(2)": 0.5, "q(3)": 0.5}


def test_a_ground_condition_may_be_on_a_cycle_and_deep():
    text = "0.5::e(1,2). e(2,1). p(X) :- X = 2 ; e(X,Y), once(p(Y)). query(p(1))."
    assert plp_answers(text) == close_to({"p(1)": 0.5})
    text = "0.5::n(0,0). n(I,M) :- I > 0, J is I-1, (n(J,K) -> M is K+1). query(n(3000,_))."
    assert plp_answers(text) == close_to({"n(3000,3000)": 0.5})


def test_a_query_for_a_list_that_never_exists_is_listed():
    answers = plp.query(plp.parse("0.5::p(1). q(L) :- findall(X,p(X),L)."), "q([_,_])")
    assert [float(answer) for answer in answers.values()] == [0]


def test_a_query_keeps_the_names_of_its_local_variables():
    assert list(plp.query(plp.parse("0.5::p(1)."), "forall(p(Item), Item > 1)")) == ["forall(p(Item),Item>1)"]
