"""Labels from 1e-30 to 1 − 1e-15, on cycles whose sums have signs, against exact enumeration."""

from fractions import Fraction
from math import log

import numpy as np
import pytest
from hypothesis import given

import plp
from backends import planner
from backends.model import Evaluation, Request
from compile.monitor import Monitor
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions
from tests import generate
from tests.backends.test_models import Listed, columns, randoms
from tests.generate import cases, seeded

NO_EVIDENCE = np.zeros((1, 0), np.int8)


pytestmark = pytest.mark.filterwarnings("ignore::plp.PlpWarning")


def force_signs(patch):
    """Small programs would get sums without signs."""
    patch.setattr("backends.jtree.fallbacks.Fallbacks.starts_signed", True)
    patch.setattr("backends.jtree.fallbacks.Fallbacks.stays_signed", True)


def exact_slope(listed, weights, choice):
    """Of the logarithm of the evidence's probability, from the choice's rest to its first head."""
    start, end = listed.starts[choice : choice + 2]
    step = [0] * len(weights)
    step[start], step[end - 1] = 1, -1
    moved = listed.sums([w + s for w, s in zip(weights, step, strict=True)], ())[0]
    return moved / listed.sums(weights, ())[0] - 1


@pytest.mark.parametrize("method", ["jtree", "jtree with signs", "sdd", "sweep", "auto"])
@seeded(30)
@given(case=cases(generate.nonlinear_cycle), random=randoms)
def test_rows_of_floats_and_their_gradients(method, case, random):
    text = generate.source(generate.extreme(case, random))
    program = ground(plp.parse(text), GroundingOptions(keep_choices=True))
    listed, exact = Listed(program, ()), columns(program.choices)
    weights, (total, true, _) = np.array([exact], float), listed.sums(exact, ())
    with pytest.MonkeyPatch.context() as patch:
        if method.endswith("signs"):
            force_signs(patch)
        model = planner.build(Request(program, varying=True), Monitor(), method.split()[0])
        found = model.evaluate(weights, NO_EVIDENCE)
        slopes = model.gradient(weights, NO_EVIDENCE, Evaluation(np.zeros((1, len(true))), np.ones(1)))[0]
    if not total:
        assert found.log_evidence[0] == -np.inf
        return
    assert found.log_evidence[0] == pytest.approx(log(total), abs=1e-9)
    assert found.probabilities[0] == pytest.approx(
        [float(Fraction(t) / total) for t in true], rel=1e-8, abs=0
    )
    for choice in program.used_choices:
        first, *_, rest = slopes[listed.starts[choice] : listed.starts[choice + 1]]
        expected = float(exact_slope(listed, exact, choice))
        assert first - rest == pytest.approx(
            expected, rel=1e-7, abs=1e-7 * max(1, min(abs(first), abs(rest)))
        )
