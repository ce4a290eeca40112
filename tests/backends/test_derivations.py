"""Sums of products are used only where they are proved, and then finish dynamic programs."""

from collections import Counter
from fractions import Fraction
from random import Random

import numpy as np
import pytest

import plp
from backends.independence.derivations import sums_of_products
from backends.model import Request
from backends.protocol import Unsuitable
from compile.monitor import Monitor
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions
from tests import generate, oracle

pytestmark = pytest.mark.filterwarnings("ignore::plp.PlpWarning")

# A list is an item, or an item and a list. An item is a word, or a word and a list.
GRAMMAR = """
0.6::last(I); 0.4::more(I) :- between(0,99,I).
0.7::plain(I); 0.3::nested(I) :- between(0,99,I).
list(I,J) :- last(I), item(I,J).
list(I,K) :- more(I), item(I,J), list(J,K).
item(I,J) :- I < {words}, plain(I), J is I+1.
item(I,K) :- I < {words}, nested(I), J is I+1, list(J,K).
query(list(0,{words}))."""


def summed(text):
    program = ground(plp.parse(text), GroundingOptions())
    model = sums_of_products(Request(program), Monitor())
    found = model.marginals(program.choices, np.zeros(0, np.int8), True)
    return {query.name: probability for query, (probability, _) in zip(program.queries, found, strict=True)}


def inside(words):
    lists, items = Counter(), Counter({1: Fraction(7, 10)})
    for n in range(1, words + 1):
        items[n] += Fraction(3, 10) * lists[n - 1]
        lists[n] = Fraction(6, 10) * items[n] + Fraction(4, 10) * sum(
            items[k] * lists[n - k] for k in range(1, n)
        )
    return lists[words]


def test_an_ambiguous_grammar_is_the_inside_algorithm():
    assert summed(GRAMMAR.format(words=7)) == {"list(0,7)": inside(7)}
    answers = plp.query(plp.parse(GRAMMAR.format(words=50)), backend="independence", exact=True)
    assert answers["list(0,50)"].probability == inside(50)


def test_a_long_disjunction_that_repeats_its_heads():
    heads = "; ".join(f"{n}/1000::v({n % 30})" for n in range(1, 41))
    found = summed(f"{heads}. 0.5::a. q :- v(3), a. q :- v(20). query(q). query(v(_)).")
    assert (found["q"], found["v(1)"]) == (Fraction(38, 1000), Fraction(32, 1000))


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("q :- a. q :- b.", "may hold together"),
        ("q :- a, b. q :- a.", "may hold together"),
        ("r :- a, b. s :- a, c. q :- r, s.", "share a choice"),
        ("r :- a, b. q :- c, \\+r.", "negates only facts"),
        ("q :- a, b. evidence(a).", "depends on the evidence"),
    ],
)
def test_what_is_not_proved_is_refused(rules, cause):
    with pytest.raises(Unsuitable, match=cause):
        summed(f"0.5::a. 0.5::b. 0.5::c. {rules} query(q).")


def test_whatever_is_proved_on_random_programs_is_right():
    random, proved = Random(0), 0
    for _ in range(400):
        case = generate.random_case(random, random.choice(generate.STRATIFIED), evidence=False)
        case = case._replace(queries=case.queries[:1])
        try:
            (found,) = summed(generate.source(case)).values()
        except Unsuitable:
            continue
        proved += 1
        assert found == oracle.marginals(case)[0][0], generate.source(case)
    assert proved > 100
