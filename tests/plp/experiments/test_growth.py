"""The verdict on curves whose law is known."""

from random import Random

import numpy as np
import pytest

from plp.experiments.growth import growth

STEPS, DOUBLINGS = range(4, 21, 2), [10 * 2**i for i in range(9)]


def noisy(law, sizes, seed):
    rng = Random(seed)
    return [(0.3 + law(n)) * rng.lognormvariate(0, 0.03) for n in sizes]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("law", "sizes", "verdict", "rate"),
    [
        (lambda n: n / 300, DOUBLINGS, "polynomial", 1),
        (lambda n: (n / 500) ** 2, DOUBLINGS, "polynomial", 2),
        (lambda n: (n / 4) ** 3, STEPS, "polynomial", 3),
        (lambda n: 2**n / 10**5, STEPS, "exponential", np.log(2)),
        (lambda n: 1.5**n / 30, STEPS, "exponential", np.log(1.5)),
    ],
)
def test_laws_are_recovered(law, sizes, verdict, rate, seed):
    found = growth(sizes, noisy(law, sizes, seed))
    assert (found.verdict, found.fit.rate) == (verdict, pytest.approx(rate, rel=0.1))


def test_no_verdict_without_evidence():
    assert str(growth([1, 2, 3], [1, 10, 100])) == "too few sizes"
    assert str(growth([3, 10**3, 10**6, 10**9], [0.3, 0.32, 0.29, 0.35])) == "flat"
    assert growth([10, 11, 12, 13], [1, 1.4, 1.8, 2.4]).verdict == "unclear"
    assert growth([10, 11, 12, 13], [1, 1, 1, 1.2], passed=(14, 20)).verdict == "unclear"


def test_a_time_out_counts_as_a_lower_bound():
    assert growth([10, 11, 12, 13], [1, 1.4, 1.8, 2.4], passed=(30, 400)).verdict == "exponential"


def test_wording():
    assert str(growth(STEPS, [2 ** (n / 2) for n in STEPS])) == "exponential, ×2 every 2"
    assert str(growth(DOUBLINGS, [n**2 for n in DOUBLINGS])) == "polynomial, n^2.0"
