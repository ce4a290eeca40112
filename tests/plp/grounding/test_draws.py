"""The library's draws from a list."""

from fractions import Fraction

import pytest

import plp
from plp.grounding.grounder import ground
from tests.plp.dialect import close_to, plp_answers, problog_answers


@pytest.mark.parametrize(
    "body",
    [
        "select_uniform(i,[a,b,a,c],X,Y)",
        "select_weighted(i,[0,2,0.5,1+1,0],[a,b,c,d,e],X,Y)",
        "select_uniform(i,[a,b,c],X,_), select_uniform(i,[a,b,c],Y,_)",
        "select_uniform(i,[a,b,c],X,R), select_uniform(i,R,Y,_)",
        "select_weighted(i,[1,2,3,4],[a,b,c,d],X,_), select_weighted(i,[5,3,4],[e,c,d],Y,_)",
        "select_weighted(i,[(1,a),(2,b),(3,c)],X,R), select_weighted(j,[1,4],R,Y,_)",
        "select_weighted(i,[1,2,3],[a,b],X,Y)",
        "select_weighted(i,[1,2],[a,b,c],X,Y)",
        "select_uniform(i,[a,b,c],b,X), findall(Z,select_uniform(j,X,Z,_),Y)",
    ],
)
def test_a_draw_is_problogs(body):
    text = f":- use_module(library(lists)). q(X,Y) :- {body}. query(q(_,_))."
    assert plp_answers(text) == close_to(problog_answers(text))


@pytest.mark.parametrize("draw", ["select_uniform(P,L,D,_)", "select_uniform(P,L,D,R), R \\= []"])
def test_a_draw_from_a_long_list_is_exact_and_is_one_choice(draw):
    program = plp.parse(f"day(P,D) :- numlist(1,365,L), {draw}. q :- day(ann,D), day(bob,D). query(q).")
    assert len(ground(program).used_choices) == 2
    assert plp.query(program, exact=True)["q"].probability == Fraction(1, 365)


def test_a_draw_whose_other_values_are_unread_takes_linear_time():
    text = "q :- numlist(1,20000,L), select_uniform(i,L,X,_), X > 15000. query(q)."
    assert plp_answers(text) == close_to({"q": 0.25})


@pytest.mark.parametrize("other", ["", "q(d) :- select_weighted(i,[35,25],[b,c],b,_), fail."])
def test_the_best_world_has_the_likeliest_value(other):
    text = f"q(X) :- select_weighted(i,[40,35,25],[a,b,c],X,_). query(q(_)). {other}"
    assert plp.mpe(plp.parse(text)).world["q(a)"]


def test_a_negative_weight_is_refused():
    with pytest.raises(plp.InputError, match="the weight -1 is negative"):
        plp_answers("q :- select_weighted(i,[-1,2],[a,b],a,_). query(q).")
