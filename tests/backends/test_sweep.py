"""Programs that are wide and yet reach few states, against the algorithm for each."""

from itertools import product
from math import comb, prod

import numpy as np
import pytest

import plp
from plp.experiments.families import FAMILIES


def swept(text, **options):
    return {
        name: float(answer) for name, answer in plp.query(plp.parse(text), backend="sweep", **options).items()
    }


def test_a_count_given_evidence_on_its_end_is_hypergeometric():
    text = """0.3::hit(N) :- between(1,60,N). count(0,0).
        count(N,K) :- between(1,60,N), M is N-1, count(M,J), (hit(N), K is J+1 ; \\+hit(N), K = J).
        evidence(count(60,10)). query(count(20,_))."""
    expected = {
        f"count(20,{k})": comb(20, k) * comb(40, 10 - k) / comb(60, 10) if k <= 10 else 0 for k in range(21)
    }
    assert swept(text) == pytest.approx(expected, rel=1e-9, abs=0)


def test_a_filter_whose_evidence_is_far_below_the_range_of_floats():
    text = """at(0,0). 0.6::turn(T,1); 0.4::turn(T,3) :- between(1,400,T).
        at(T,C) :- between(1,400,T), S is T-1, at(S,B), turn(T,D), C is (B+D) mod 11.
        P::seen(T) :- at(T,C), T > 0, P is (C+1)/1000.
        evidence(seen(T)) :- between(1,400,T). query(at(400,_))."""
    belief = np.eye(11)[0]
    for _ in range(400):
        belief = (0.6 * np.roll(belief, 1) + 0.4 * np.roll(belief, 3)) * np.arange(1, 12)
        belief /= belief.sum()
    assert swept(text) == pytest.approx({f"at(400,{cell})": p for cell, p in enumerate(belief)}, rel=1e-9)


def test_a_list_of_outcomes():
    text = """0.2::coin(C,1); 0.5::coin(C,2); 0.3::coin(C,5).
        tossed([],[]). tossed([C|Cs],[V|Vs]) :- coin(C,V), tossed(Cs,Vs).
        total(S) :- tossed([a,b,c,d,e],Vs), sum_list(Vs,S). query(total(_))."""
    expected, chances = {}, {1: 0.2, 2: 0.5, 5: 0.3}
    for values in product(chances, repeat=5):
        name = f"total({sum(values)})"
        expected[name] = expected.get(name, 0) + prod(map(chances.get, values))
    assert swept(":- use_module(library(lists)). " + text) == pytest.approx(expected)


def test_a_choice_waits_for_every_fact_of_the_cycle_that_it_reads():
    assert swept("0.5::a. a :- b. b :- a. 0.4::c :- b. query(c).") == {"c": pytest.approx(0.2)}


def test_the_planner_picks_it_for_a_wide_filter():
    answers = plp.query(plp.parse(FAMILIES["robot"].text(100, 0)))
    assert (answers.backend, sum(map(float, answers.values()))) == ("sweep", pytest.approx(1))


def test_too_many_states_are_refused():
    facts = "".join(f"0.5::f({i}).\n" for i in range(40))
    rules = f"all :- {', '.join(f'f({i})' for i in range(40))}. query(all)."
    with (
        pytest.MonkeyPatch.context() as patch,
        pytest.raises(plp.LimitError, match=r"a sweep reaches \d+ states"),
    ):
        patch.setattr("backends.sweep.sweeping.MAX_CELLS", 1_000)
        swept(facts + rules)
