"""Whether a polynomial or an exponential fits a curve better.

Both models have a constant, for fixed costs, and so three parameters: c + a·n^k and c + a·b^n. Errors are
measured between logarithms, as the values span orders of magnitude and their noise is relative.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

FEWEST_POINTS = 4
FLAT = 2  # a curve is flat unless it rises by this factor
MARGIN = 1.5  # the better model's error must be smaller by this factor
NOISE = 0.05  # errors below this say nothing
STEEPEST = 5  # the highest degree: over a short range, a higher one would mimic any exponential


@dataclass(frozen=True)
class Fit:
    kind: Literal["polynomial", "exponential"]
    rate: float  # k, or the logarithm of b
    constant: float
    scale: float  # the growing term's value at `unit`
    unit: float
    error: float  # the root mean square of the logarithmic errors

    def __call__(self, sizes: Array) -> Array:
        return self.constant + self.scale * _term(self.kind, self.rate, sizes, self.unit)

    def __str__(self) -> str:
        if self.kind == "polynomial":
            return f"polynomial, n^{self.rate:.1f}"
        return (
            f"exponential, ×2 every {np.format_float_positional(np.log(2) / self.rate, 2, False, False, '-')}"
        )


@dataclass(frozen=True)
class Growth:
    verdict: Literal["polynomial", "exponential", "unclear", "flat", "too few sizes"]
    fit: Fit | None = None  # the better one

    def __str__(self) -> str:
        if self.fit and self.verdict == "unclear":
            return f"unclear, leans {self.fit.kind}"
        return str(self.fit or self.verdict)


def growth(sizes: Sequence[int], values: Sequence[float], passed: tuple[int, float] | None = None) -> Growth:
    """`passed` is a further size and a value that it is known to exceed, as by a time-out."""
    if len(sizes) < FEWEST_POINTS:
        return Growth("too few sizes")
    rises = values[-1] >= FLAT * min(values)
    if not rises and not passed:
        return Growth("flat")
    x, y = np.array(sizes, float), np.array(values, float)
    polynomial = _best("polynomial", np.linspace(0.1, STEEPEST, 246), x, y, passed)
    exponential = _best("exponential", np.geomspace(0.05, 200, 600) / x[-1], x, y, passed)
    better, worse = sorted((polynomial, exponential), key=lambda fit: fit.error)
    # A flat curve that ends in a time-out has too little shape to judge.
    decided = rises and worse.error > MARGIN * max(better.error, NOISE)
    return Growth(better.kind if decided else "unclear", better)


def _term(kind: str, rate: float, sizes: Array, unit: float) -> Array:
    """The growing term, scaled to 1 at `unit`, and capped short of overflow."""
    exponent = rate * (np.log(sizes / unit) if kind == "polynomial" else sizes - unit)
    return np.asarray(np.exp(np.clip(exponent, -300, 300)))


def _best(
    kind: Literal["polynomial", "exponential"],
    rates: Array,
    x: Array,
    y: Array,
    passed: tuple[int, float] | None,
) -> Fit:
    """Given its rate a model is linear, so only the rate needs a search."""
    fits = []
    for rate in rates:
        constant, scale = _line(_term(kind, rate, x, x[-1]), y)
        model = Fit(kind, rate, constant, scale, x[-1], 0)
        errors = np.log(model(x) / y)
        if passed:  # a bound counts only against a model that stays under it
            errors = np.append(errors, np.minimum(0, np.log(model(np.array([passed[0]], float)) / passed[1])))
        fits.append(Fit(kind, float(rate), constant, scale, x[-1], float(np.sqrt(np.mean(errors**2)))))
    return min(fits, key=lambda fit: fit.error)


def _line(term: Array, y: Array) -> tuple[float, float]:
    """The c ≥ 0 and a ≥ 0 for which c + a·term has the least squared relative error."""
    columns = np.stack([1 / y, term / y], axis=1)
    both = np.linalg.lstsq(columns, np.ones_like(y))[0]
    alone = np.diag(columns.sum(axis=0) / (columns**2).sum(axis=0))
    feasible = [weights for weights in (both, *alone) if (weights >= 0).all()]
    constant, scale = min(feasible, key=lambda weights: float(((columns @ weights - 1) ** 2).sum()))
    return float(constant), float(scale)
