"""What is special to the clingo backend. `test_agreement` checks its answers."""

from fractions import Fraction

import pytest

import plp

FREE = "in(X) :- between(1,60,X), not out(X). out(X) :- between(1,60,X), not in(X). "


@pytest.mark.parametrize(("facts", "count"), [(19, "524,288"), (2_000, r"about 1\.1e602")])
def test_too_many_total_choices_are_refused_with_their_count(facts, count):
    program = plp.parse(f"0.5::a(X) :- between(1,{facts},X). some :- a(_).")
    with pytest.raises(plp.LimitError, match=f"{count} total choices"):
        plp.query(program, "some", backend="clingo")


def test_outcomes_that_derive_nothing_count_as_one():
    heads = "; ".join(f"0.01::die(X,{face})" for face in range(100))
    program = plp.parse(f"{heads} :- between(1,5,X). lucky :- die(_,6).")
    answer = plp.query(program, "lucky", backend="clingo", exact=True)["lucky"]
    assert answer.probability == 1 - Fraction(99, 100) ** 5


@pytest.mark.parametrize("evidence", [{}, {"most": True}, {"most": False}, {"q": False}])
def test_the_stable_models_of_a_total_choice_are_not_all_listed(evidence):
    rules = "0.3::a. 0.6::b. most :- a. most :- not any_out. any_out :- out(_). q :- most, b."
    program = plp.parse(FREE + rules + "query(q). query(a). query(in(7)).")
    by_clingo, by_sdd = (
        dict(plp.query(program, evidence=evidence, semantics="credal", backend=name, exact=True))
        for name in ("clingo", "sdd")
    )
    assert by_clingo == by_sdd
