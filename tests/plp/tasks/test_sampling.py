"""`plp.sample` follows the exact joint distribution."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

import plp
from tests import oracle
from tests.generate import seeded, source
from tests.plp.tasks import reference

pytestmark = pytest.mark.filterwarnings("ignore:.*occurs only once")

COUNT = 3_000
SURPRISE = 1e-7  # a count that is less likely than this fails


@pytest.mark.parametrize("backend", reference.BACKENDS)
@seeded(15)
@given(data=st.data())
def test_samples_follow_the_joint_distribution(backend, data):
    case = data.draw(reference.cases_for(backend))
    try:
        joint = reference.joint(case)
    except oracle.Impossible:
        with pytest.raises(plp.ImpossibleEvidence):
            reference.solve(plp.sample, source(case), backend)
        return
    counts = Counter(
        reference.values(case, w) for w in reference.solve(plp.sample, source(case), backend, n=COUNT, seed=1)
    )
    assert counts.keys() <= joint.keys(), source(case)
    for values, weight in joint.items():
        low, high = binom.interval(1 - SURPRISE, COUNT, float(weight / joint.total()))
        assert low <= counts[values] <= high, source(case)


def test_rare_evidence_is_no_obstacle():
    program = plp.parse("1e-9::a. 3e-9::b. 0.5::c. rare :- a ; b. evidence(rare).")
    worlds = plp.sample(program, "a", "c", n=COUNT, seed=0)
    assert sum(world["a"] for world in worlds) / COUNT == pytest.approx(0.25, abs=0.03)
    assert sum(world["c"] for world in worlds) / COUNT == pytest.approx(0.5, abs=0.03)


def test_a_seed_repeats_the_worlds_and_no_seed_does_not():
    program = plp.parse("0.5::c(X) :- between(1, 64, X). query(c(_)).")
    assert plp.sample(program, seed=7) == plp.sample(program, seed=7) != plp.sample(program, seed=8)
    assert plp.sample(program) != plp.sample(program)


def test_with_no_query_the_uncertain_atoms_are_drawn():
    (world,) = plp.sample(plp.parse("person(ann). 0.5::ill(X) :- person(X). rests(X) :- ill(X)."))
    assert world in ({"ill(ann)": value, "rests(ann)": value} for value in (False, True))
