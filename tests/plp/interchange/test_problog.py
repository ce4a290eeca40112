import pytest

from compile.errors import InputError
from compile.monitor import Monitor
from plp.grounding.options import GroundingOptions
from plp.interchange.problog import to_problog
from plp.language.loader import load_files, load_text
from tests.plp.dialect import close_to, plp_answers, problog_answers

SOME = "0.3::a(1). 0.4::a(2). 0.2::b(1). "


def translated(text, **options):
    return to_problog(load_text(text), GroundingOptions(**options), Monitor())


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("1/3 :: a . 0.4::b. c ← a, not b . d <- 'c' ; b. query(d).", {}),
        (SOME + "query((a(X), not b(X))). query((a(X), not b(_))). evidence((a(1);b(1))).", {}),
        (SOME + "query((a(X), b(1))) :- between(1,2,X). query(not a(_)). query(not not b(1)).", {}),
        (
            SOME + "0.5::w :- not a(X). query(w). query(not a(X)). query((not b(X), a(X))).",
            {"herbrand": True},
        ),
        (SOME + "0.5::c(X). all(X). w(X) :- not a(X), c(X), all(X). query(w(_)).", {"domain": 3}),
        (SOME + "0.5::c(_). w :- not a(_), c(_). query(w). query(c(_)).", {"herbrand": True}),
        (SOME + "query((a(_), b(_))).", {}),
        ("0.3::r(X,Y). s(a). s(b). p(X) :- r(X,_). query(p(a)).", {}),
        (":- dynamic p/1. succ(a,b). 0.5::error(x). q(X) :- not p(1), succ(a,X), error(_). query(q(_)).", {}),
        ("0.5::length(a,b). table(t). query(length(_,_)). query(table(_)).", {}),
        ("q(X) :- msort([2,1,1],X) ; sumlist([1,2],X) ; maplist(succ,[1],X). query(q(_)).", {}),
        ("0.3333334::a; 0.3333334::b; 0.3333334::c. 0.5::not a. query(a).", {}),
        ("P*2::a(P) :- P = 0.2. q(X) :- a(Y), X is (-Y - -1)*(2^3), not (X > 9 ; X < -2). query(q(_)).", {}),
        (":- unknown(fail). 0.5::plp_goal1(x). q :- not p. query((q, plp_goal1(x))).", {}),
    ],
)
def test_both_systems_read_it_to_the_same_answers(text, options):
    expected, translation = plp_answers(text, **options), translated(text, **options)
    assert expected
    assert problog_answers(translation) == close_to(expected)
    assert plp_answers(translation) == close_to(expected)


def test_plain_problog_stays_as_it_is():
    text = "0.5::coin(C).\n0.1::a; 1/3::b :- coin(1), \\+coin(2).\nevidence(a,false).\nquery(b).\n"
    assert translated(text) == text


def test_other_files_are_written_out(tmp_path):
    (tmp_path / "t.csv").write_text("name,prob\nO'Hare,30%\n")
    (tmp_path / "more.pl").write_text("query(t(_)).")
    (tmp_path / "main.pl").write_text(":- load_facts(t, 't.csv'). :- consult(more).")
    text = to_problog(load_files([tmp_path / "main.pl"]), GroundingOptions(), Monitor())
    assert problog_answers(text) == close_to({"t('O\\'Hare')": 0.3})


def test_a_library_that_only_problog_has_is_kept():
    text = translated(":- use_module(library(cut)). r(1,a). r(2,b). q(X) :- cut(r(X)). query(q(_)).")
    assert problog_answers(text) == {"q(a)": 1}


def test_a_constraint_is_refused():
    with pytest.raises(InputError, match="no integrity constraints"):
        translated("0.5::a. :- a.")
