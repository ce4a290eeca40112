"""Factoring products keeps every answer."""

import random
from fractions import Fraction
from itertools import product

import pytest

import plp
from backends import planner
from backends.protocol import Settings
from compile.monitor import Monitor
from compile.passes.factoring import factor_products
from compile.program.ground import Distribution, GroundProgram, Query, Rule
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions, Technique

FACTS, HEAD, OTHER = 8, 9, 10


def _halves(chooser, count):
    """Conjunctions of facts, and of an atom that depends on the head in turn."""
    literals = [sign * atom for atom in (*range(1, FACTS + 1), OTHER) for sign in (1, -1)]
    return [tuple(chooser.sample(literals, chooser.randint(2, 4))) for _ in range(count)]


@pytest.mark.parametrize("semantics", ["well-founded", "credal"])
@pytest.mark.parametrize("seed", range(8))
def test_the_answers_stay_the_same(seed, semantics):
    chooser = random.Random(seed)
    bodies = [sum(parts, ()) for parts in product(*(_halves(chooser, 5) for _ in range(3)))]
    rules = [Rule((atom,), (), atom - 1) for atom in range(1, FACTS + 1)]
    rules += [Rule((HEAD,), body) for body in (*bodies, *_halves(chooser, 2))]
    rules += [Rule((OTHER,), (1, -2)), *([Rule((OTHER,), (-HEAD, 3))] if semantics == "well-founded" else [])]
    choices = [Distribution([Fraction(n + 1, 10)]) for n in range(FACTS)]
    program = GroundProgram(OTHER, {}, rules, choices, [Query("head", HEAD), Query("other", OTHER)])
    factored = factor_products(program)
    assert len(factored.rules) < 60 < len(rules)
    before, after = (
        planner.solve(p, Settings(semantics=semantics), Monitor(), "clingo")[1] for p in (program, factored)
    )
    assert [tuple(result) for result in after] == [pytest.approx(tuple(result)) for result in before]


@pytest.mark.parametrize(("size", "rules"), [(20, 40), (80, 160)])
def test_a_product_becomes_a_sum(size, rules):
    facts = "".join(f"0.1::{name}(X) :- between(1,{size},X). " for name in "abcd")
    text = facts + "q :- a(X), b(X), c(Y), d(Y). query(q)."
    program = ground(plp.parse(text), GroundingOptions(techniques=Technique.COMPILING))
    assert len(factor_products(program).rules) == 4 * size + rules


def test_a_join_is_left_alone():
    facts = "".join(f"0.1::{name}(X) :- between(1,50,X). " for name in "abc")
    program = ground(plp.parse(facts + "q :- a(X), b(X), c(X). query(q)."))
    assert factor_products(program) is program
