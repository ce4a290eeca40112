import pytest

from plp.language.loader import load_text
from plp.lifted import fragment
from plp.lifted.forms import Obstacle
from plp.lifted.fragment import Fragment, recognise

BASE = "0.5::a(X). 0.3::r(X,Y). s(X) :- r(X,_). 0.2::f. c(k).\n"


@pytest.mark.parametrize(
    ("clause", "cause"),
    [
        ("0.3::x; 0.4::y.", "annotated disjunction"),
        (":- f.", "integrity constraint"),
        ("x :- not f.", "definite, but f is negated"),
        ("0.5::\\+f.", "head is negated"),
        ("x :- f ; c(k).", "disjunction"),
        ("x :- 1 < 2.", "</2 is built in"),
        ("x :- member(k, k).", "no clause defines member/2"),
        ("x :- missing.", "no clause defines missing/0"),
        (":- unknown(fail). x :- query(f).", "no clause defines query/1"),
        ("x(G) :- G.", "G is not one"),
        ("P::x(P).", "probabilities must be numbers"),
        ("x(_).", "fact with variables"),
        ("0.5::x(X,X).", "fact with variables"),
        ("0.5::x(X,k).", "fact with variables"),
        ("0.5::x(X,Y,Z).", "fact with variables"),
        ("x(X) :- r(X,Y), a(Y).", "rule with variables"),
        ("x(X) :- r(X,X).", "rule with variables"),
        ("x(X) :- r(X,k).", "rule with variables"),
        ("x :- a(_).", "rule with variables"),
        ("0.5::x(X) :- r(X,_).", "must have no probability"),
        ("0.4::f.", "f heads this one and the one at line 1"),
        ("s(X) :- a(X).", "s.X. heads this one"),
        ("0.4::s(k).", "s.k. heads this one"),
        ("a(k) :- f.", "a.k. heads this one"),
        ("0.4::r(k,k).", "probability of its own"),
        ("x(X) :- e(X,_). 0.4::e(k,k).", "probability of its own"),
        ("r(k,k) :- f.", "rule of its own"),
        ("query(s(f(k))).", "no functions"),
        ("query(not f).", "must be positive"),
        ("query(r(X,k)).", "must be ground"),
        ("query((a(X), s(X))).", "must be ground"),
        ("query(a(X)) :- c(X).", "must be facts"),
        ("evidence(f, false).", "says that f is false"),
        ("evidence(\\+f).", "says that f is false"),
        ("evidence(a(_)).", "must be ground"),
    ],
)
def test_an_obstacle_names_its_condition_and_its_line(clause, cause):
    program = load_text(BASE + clause)
    with pytest.raises(Obstacle, match=cause) as caught:
        Fragment(program)
    assert caught.value.location.line == 2
    assert recognise(program) is None


@pytest.mark.parametrize(
    "clause", ["0.9::a(k).", "s(k).", "r(k,k). r(k,k).", "0.5::x(X) :- a(X), s(X).", "x :- s(k), f."]
)
def test_what_the_fragment_takes(clause):
    assert recognise(load_text(BASE + clause))


@pytest.mark.parametrize(
    "spoiler",
    ["path(X,Y) :- edge(X,Y).\n{0}", "p :- edge(1,2). p :- edge(2,3).\n{0}", "{0}query(not edge(1,2))."],
)
def test_a_large_table_is_turned_down_unread(spoiler, monkeypatch):
    table = "".join(f"0.5::edge({n},{n + 1}).\n" for n in range(1000))
    program, checked, check = load_text(table + spoiler.format(table)), [], fragment.check_form
    monkeypatch.setattr(fragment, "check_form", lambda clause: check(checked.append(clause) or clause))
    assert recognise(program) is None
    assert len(checked) <= 2 * fragment.ENDS + 2
