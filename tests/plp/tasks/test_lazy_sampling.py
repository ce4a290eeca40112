"""Samples of programs whose grounding has no end, against distributions that are known in closed form."""

from collections import Counter

import pytest

import plp
from plp.tasks import lazy_sampling

WORLDS = 400
TRIES = "0.5::hit(_). first(N,N) :- hit(N). first(N,M) :- \\+hit(N), K is N+1, first(K,M). "


def shares(text, worlds=WORLDS):
    drawn = plp.sample(plp.parse(text), n=worlds, seed=1, max_growth=200)
    counts = Counter(tuple(atom for atom, holds in world.items() if holds) for world in drawn)
    return {atoms: count / worlds for atoms, count in counts.items()}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            TRIES + "query(first(1,_)).",
            {("first(1,1)",): 1 / 2, ("first(1,2)",): 1 / 4, ("first(1,3)",): 1 / 8},
        ),
        (
            TRIES + "odd :- first(1,N), N mod 2 =:= 1. evidence(odd). from(1). query(first(N,_)) :- from(N).",
            {("first(1,1)",): 3 / 4, ("first(1,2)",): 0, ("first(1,3)",): 3 / 16},
        ),
        (
            "P::stop(N); 0.25::skip(N) :- P is 1/2. w(N,N) :- stop(N). w(N,none) :- skip(N). "
            "w(N,M) :- \\+stop(N), \\+skip(N), K is N+1, w(K,M). query(w(0,_)).",
            {("w(0,0)",): 1 / 2, ("w(0,none)",): 1 / 3, ("w(0,0)", "w(0,none)"): 0},
        ),
        (
            "roll(N,M) :- select_uniform(N,[a,b,again],V,_), "
            "(V \\= again, M = V ; V = again, K is N+1, roll(K,M)). query(roll(0,_)).",
            {("roll(0,a)",): 1 / 2, ("roll(0,b)",): 1 / 2},
        ),
    ],
)
def test_worlds_follow_the_distribution(text, expected):
    found = shares(text)
    for atoms, share in expected.items():
        assert found.get(atoms, 0) == pytest.approx(share, abs=4 * (share * (1 - share) / WORLDS) ** 0.5)


@pytest.mark.parametrize(
    "text",
    [
        "n(0). n(M) :- n(N), M is N+1. query(n(_)).",
        TRIES + "0.5::coin. query(first(1,_)) :- coin.",
        TRIES + "evidence(first(1,_),false). query(hit(1)).",
        TRIES + "query(\\+first(1,_)).",
        TRIES + "q(N,P) :- first(1,N), subquery(hit(N),P). query(q(_,_)).",
    ],
)
def test_what_one_world_cannot_answer_is_still_refused(text):
    with pytest.raises(plp.LimitError, match="keeps growing"):
        shares(text, 1)


def test_evidence_that_no_world_fits_is_refused(monkeypatch):
    monkeypatch.setattr(lazy_sampling, "MAX_REJECTIONS", 20)
    with pytest.raises(plp.LimitError, match="none of 20 worlds"):
        shares(TRIES + "bad :- first(1,N), N < 0. evidence(bad). query(hit(1)).")


CARDS = """
deal(0,_,[]).
deal(N,Deck,[Card|Hand]) :- N > 0, select_uniform(N,Deck,Card,Rest), M is N-1, deal(M,Rest,Hand).
deck(Deck) :- findall(R-S, (between(1,6,R), member(S,[a,b])), Deck).
pair :- deck(Deck), deal(4,Deck,Hand), member(R-a,Hand), member(R-b,Hand).
"""


def test_a_hand_of_cards_is_estimated_from_fewer_worlds_by_default(monkeypatch):
    monkeypatch.setattr(lazy_sampling, "SLOW_SAMPLES", 200)
    answer = plp.query(plp.parse(CARDS), "pair", backend="sample", max_growth=200)["pair"]
    assert answer.effective_samples == 200
    assert answer.interval[0] < 1 - 10 / 11 * 8 / 10 * 6 / 9 < answer.interval[1]


@pytest.mark.parametrize(
    ("text", "query", "is_advised"),
    [
        (CARDS, "pair", True),
        (TRIES, "first(1,_)", True),
        ("0.5::n(0). n(Y) :- n(X), Y is X+1.", "n(_)", False),
    ],
    ids=["cards", "tries", "endless in some worlds"],
)
def test_the_limit_on_growth_advises_sampling_where_that_works(text, query, is_advised):
    with pytest.raises(plp.LimitError, match="--max-growth") as caught:
        plp.query(plp.parse(text), query, max_growth=200)
    assert ("--backend sample" in caught.value.message) == is_advised
