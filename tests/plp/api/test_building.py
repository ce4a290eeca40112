"""Programs that are built from Python values."""

import pickle
from fractions import Fraction

import numpy as np
import pytest

import plp
from plp import Term, Var

X, Y, P = Var("X"), Var("Y"), Var("P")
road, trip, q = Term("road"), Term("trip"), Term("q")


def test_rules_disjunctions_and_arithmetic():
    a, b, n = Term("a"), Term("b"), Term("n")
    program = plp.build(
        (n(number) for number in np.arange(3)),
        (a(X, p=Fraction(1, 3)) | b(X, p=0.25)) << (n(X) & (2 * X - 1 > 0)),
        q(p=P) << ((a(1) | b(1)) & ~a(2) & Term("member", X, [4]) & Term("is", P, 1 / X)),
        Term("query", q),
    )
    assert plp.query(program, exact=True)[q].probability == Fraction(7, 12) * Fraction(2, 3) / 4


@pytest.mark.parametrize(
    "name", ["Le Havre", "X", "a). evil. b(", "it's", "7", "\\", "a\nb", "not", "-", "é"]
)
def test_text_is_one_atom_and_the_same_as_in_a_table(name):
    program = plp.build(trip(X, p=0.5) << road(X), Term(name + "!")) + plp.load_facts(
        "road", [(name, 0.2)], 1
    )
    assert plp.query(program, trip(name))[trip(name)].probability == 0.1
    assert len(program.clauses) == 3


def test_a_term_stands_wherever_a_goal_does():
    program = plp.build(road(1, p=0.5), road(2, p=0.5), q << road(Var()))
    assert plp.query(program, road(1), evidence={q: True})[road(1)].probability == pytest.approx(2 / 3)
    model = plp.compile(program, q, observable=[road(X)])
    assert model.query({road(1): False})[q].probability == 0.5
    assert pickle.loads(pickle.dumps(road(1, "a"))).args == (Term(1), Term("a"))


@pytest.mark.parametrize(
    ("make", "error"),
    [
        (lambda: Var("x"), plp.InputError),
        (lambda: road(object()), plp.InputError),
        (lambda: road(1)(2), plp.InputError),
        (lambda: plp.build(q(p=2)), plp.InputError),
        (lambda: plp.build("q."), TypeError),
        (lambda: road(X) and road(Y), TypeError),
    ],
)
def test_mistakes(make, error):
    with pytest.raises(error):
        make()
