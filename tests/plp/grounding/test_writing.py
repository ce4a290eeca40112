import pytest

import plp
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions
from plp.grounding.writing import write_ground
from plp.language.loader import load_text
from tests.plp.dialect import close_to, plp_answers, problog_answers, random_program

SOME = "1/3::a(1). 0.4::a(2). 0.2::b(1). e. "


def grounded(text, **options):
    return write_ground(ground(load_text(text), GroundingOptions(**options)))


@pytest.mark.parametrize(
    "text",
    [
        SOME + "0.5::c; 0.3::d :- a(1) ; a(2). both :- c, d. query(c). query(d). query(both).",
        SOME + "0.5::c :- a(_). 0.5::not c :- b(1). query(c). evidence(a(3),false). evidence(e).",
        SOME + "query((a(X), not b(_))). query(not a(1)). query(not e). query(e). evidence((a(1);b(1))).",
        SOME + "c :- not (a(1), b(1)). query(c). query(not a(3)). query(1 < 2). query(member(_,[1])).",
        "0.5::succ(a,b). 0.5::plp_atom1. c :- not (succ(_,_), plp_atom1). query(c). query(succ(a,b)).",
        "q(X) :- select_uniform(id,[a,'B c',d],X,_). query(q(_)). evidence(q(d),false).",
    ],
)
def test_both_systems_read_it_back(text):
    expected, written = plp_answers(text), grounded(text)
    assert not any(clause.variables for clause in load_text(written).clauses)
    assert plp_answers(written) == close_to(expected)
    assert problog_answers(written) == close_to(expected)


@pytest.mark.parametrize("seed", range(200, 225))
def test_random_programs_read_back(seed):
    text = random_program(seed).replace("evidence(", "observed(")
    assert plp_answers(grounded(text), exact=True) == plp_answers(text, exact=True)


def test_only_what_is_needed_is_written():
    text = "0.5::a(1). 0.5::a(2). d(1). d(2). b(X) :- d(X), a(X). query(not b(1)). query(b(3))."
    lines = ["0.5::a(1).", "b(1) :- a(1).", "b(3) :- fail.", "query(\\+b(1)).", "query(b(3))."]
    assert grounded(text).splitlines() == lines


def test_constraints_are_kept_for_the_credal_semantics():
    text = "0.3::c. a :- not b. b :- not a. :- c, b. query(a)."
    answer = plp.query(plp.parse(grounded(text, stable=True)), semantics="credal")["a"]
    assert (answer.lower, answer.upper) == (0.3, 1)


def test_rules_are_written_in_the_order_of_their_clauses():
    lines = ["0.7::b.", "0.2::e.", "a :- b, e.", "0.5::c(1) :- a.", "a :- \\+b.", "query(c(1))."]
    assert write_ground(ground(plp.parse(" ".join(lines)))).splitlines() == lines
