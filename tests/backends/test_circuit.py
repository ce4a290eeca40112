"""Circuits that are built by hand, against arithmetic done another way."""

from fractions import Fraction
from math import log

import numpy as np
import pytest

from backends.circuit.layers import ONE
from backends.circuit.model import Draft, Outputs
from backends.model import Evaluation
from compile.program.ground import Distribution

NO_EVIDENCE = np.zeros((1, 0), np.int8)


def random_circuit(random):
    draft = Draft(6, 0)
    for _ in range(4):
        terms = random.integers(1, 40)
        left, right = random.integers(ONE, draft.size, (2, terms))
        draft.sums(np.minimum(random.geometric(0.3, terms), 6), 7, left, right)
    parts, others = random.integers(2, draft.size, (2, 3))
    totals = draft.sums(np.tile(np.arange(3), 2), 3, np.concatenate([parts, others]))
    return draft.finish(Outputs(parts, None, totals, draft.size - 1))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("rows", [1, 9])
def test_the_gradient_is_the_slope_of_the_answers(seed, rows):
    random = np.random.default_rng(seed)
    model, weights = random_circuit(random), random.uniform(0.1, 1, (rows, 6))
    adjoint = Evaluation(random.normal(size=(rows, 3)), random.normal(size=rows))

    def objective(at):
        found = model.evaluate(at, NO_EVIDENCE)
        return (found[0] * adjoint[0]).sum(axis=1) + found[1] * adjoint[1]

    slopes = [(objective(weights + step) - objective(weights - step)) / 2e-6 for step in np.eye(6) * 1e-6]
    assert model.gradient(weights, NO_EVIDENCE, adjoint) == pytest.approx(np.transpose(slopes), abs=1e-6)


@pytest.mark.parametrize("rows", [1, 9])
def test_a_product_far_below_the_range_of_floats_keeps_its_digits(rows):
    draft = Draft(2, 0)
    product = draft.product(np.repeat(draft.weights[0], 1000))
    model = draft.finish(Outputs(np.array([product]), None, np.array([ONE]), product))
    chances = [Distribution([Fraction(1, 10)])]
    ((probability, _),) = model.marginals(chances, NO_EVIDENCE, exact=False)
    assert float(probability * 10**1000) == pytest.approx(1, rel=1e-12)
    assert model.marginals(chances, NO_EVIDENCE, exact=True)[0].probability == Fraction(1, 10**1000)
    weights = np.tile([0.1, 0.9], (rows, 1))
    assert model.evaluate(weights, NO_EVIDENCE).log_evidence == pytest.approx([1000 * log(0.1)] * rows)
    slopes = model.gradient(weights, NO_EVIDENCE, Evaluation(np.zeros((rows, 1)), np.ones(rows)))
    assert slopes == pytest.approx(np.tile([10_000, 0], (rows, 1)))
