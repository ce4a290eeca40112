"""Find the terms of a count that matter, and bound the sum of all the others.

The size of a class seldom strays from its mean by more than a few times the square root of the domain's.
Boxes of sizes are halved until they are points, and a box is dropped once a Chernoff bound shows that its
terms are negligible. All magnitudes here are natural logarithms.
"""

from collections.abc import Sequence
from fractions import Fraction
from math import inf, log, log1p
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from backends.lifted.two_variable.classes import Count
from backends.lifted.two_variable.terms import Sizes

Floats = NDArray[np.float64]
Components = Sequence[tuple[list[int], int]]

BEAM = 32  # the boxes kept while looking for the greatest term
TILTS = 4  # rounds of improving a Chernoff bound
ROUNDING = 1e-14  # more than the relative error of any logarithm here
DEPTH = 1e4  # a class that is less likely than this, beside the likeliest, counts as only so unlikely
BATCH = 100_000  # boxes, times groups and types


class Pruned(NamedTuple):
    sizes: Sizes
    rest: float  # bounds the sum of the other terms' absolute values


def prune(count: Count, depth: float, scale: float, most: int) -> Pruned | None:
    """The terms that may lie within `depth` of the greatest and of `scale`, or None if over `most` do."""
    bound = _Bound(count)
    components, peak = count.components(), scale
    low, high = _whole(count)
    while len(low):
        bounds, points = bound(low, high), (low == high).all(1)
        peak = max(peak, bounds[points].max(initial=-inf))
        best = np.argsort(-np.where(points, -inf, bounds), kind="stable")[:BEAM]
        best = best[~points[best]]
        low, high = _halves(low[best], high[best], components)
    found, rest = list[Sizes](), -inf
    low, high = _whole(count)
    while len(low):
        if len(low) + sum(map(len, found)) > 2 * most:
            return None
        bounds, points = bound(low, high), (low == high).all(1)
        kept = bounds > peak - depth
        rest = np.logaddexp.reduce(bounds[~kept], initial=rest)
        found.append(low[kept & points])
        low, high = _halves(low[kept & ~points], high[kept & ~points], components)
    sizes = np.concatenate(found)
    return Pruned(sizes[np.lexsort(sizes.T[::-1])], rest)


def _whole(count: Count) -> tuple[Sizes, Sizes]:
    least, most = count.ranges()
    return _tightened(np.array([least]), np.array([most]), count.components())


def _halves(low: Sizes, high: Sizes, components: Components) -> tuple[Sizes, Sizes]:
    widest = np.arange(len(low)), (high - low).argmax(1)
    middle = (low[widest] + high[widest]) // 2
    upper_low, lower_high = low.copy(), high.copy()
    upper_low[widest], lower_high[widest] = middle + 1, middle
    return _tightened(np.concatenate([low, upper_low]), np.concatenate([lower_high, high]), components)


def _tightened(low: Sizes, high: Sizes, components: Components) -> tuple[Sizes, Sizes]:
    """Narrow the boxes in place, since the sizes in each component have a known total."""
    for places, size in components:
        least, most = low[:, places], high[:, places]
        spare, lacking = size - least.sum(1, keepdims=True), most.sum(1, keepdims=True) - size
        low[:, places], high[:, places] = np.maximum(least, most - lacking), np.minimum(most, least + spare)
    return low, high


def _log(number: Fraction) -> float:
    if not number:
        return -inf
    return log1p(number - 1) if 0.5 < number < 2 else log(number.numerator) - log(number.denominator)


def _products(exponents: Floats, logs: Floats) -> Floats:
    """Products of powers, as a product of matrices, in which 0 to the power 0 is 1."""
    zeros = np.isinf(logs)
    products = exponents @ np.where(zeros, 0, logs)
    return np.where(exponents @ zeros > 0, -inf, products) if zeros.any() else products


class _Bound:
    """Bounds the sum of the absolute values of the terms in each of many boxes."""

    def __init__(self, count: Count) -> None:
        self._classes = [list(types) for types in count.classes]
        self._group_sizes = np.array([group.size for group in count.groups], float)
        self._weights = np.array([[_log(abs(w)) for w in group.weights] for group in count.groups])
        self._negative = np.array([[w < 0 for w in group.weights] for group in count.groups])
        self._feels = np.array([list(map(_log, row)) for row in count.feels])
        self._between = np.array([list(map(_log, row)) for row in count.between])

    def __call__(self, low: Sizes, high: Sizes) -> Floats:
        step = max(1, BATCH // self._weights.size)
        with np.errstate(divide="ignore"):
            return np.concatenate(
                [
                    self._bounds(low[at : at + step].astype(float), high[at : at + step].astype(float))
                    for at in range(0, len(low), step)
                ]
            )

    def _bounds(self, low: Floats, high: Floats) -> Floats:
        """No factor is above 1, so each is greatest at the low corner."""
        pairs = np.zeros(len(low))
        for c, own in enumerate(np.eye(len(self._classes))):
            exponents = low[:, [c]] * np.maximum(low - own, 0) / 2
            pairs += _products(exponents, self._between[:, [c]])[:, 0]
        weights = np.stack([self._class_weights(c, low, high) for c in range(len(self._classes))])
        return pairs * (1 - ROUNDING) + self._chernoff(weights, low.T, high.T)

    def _class_weights(self, c: int, low: Floats, high: Floats) -> Floats:
        """For each group and box, the greatest absolute value of an element's weight in class c."""
        types, own = self._classes[c], np.arange(len(self._classes)) == c
        most, least = (
            self._weights.T[types, :, None]
            + _products(np.maximum(corner - own, 0), self._feels[types].T).T[:, None]
            for corner in (low, high)
        )
        scale = np.nan_to_num(most.max(0), neginf=0)
        most, least, negative = np.exp(most - scale), np.exp(least - scale), self._negative.T[types, :, None]
        above, below = np.where(negative, -least, most).sum(0), np.where(negative, most, -least).sum(0)
        weights: Floats = scale + np.log(np.maximum(above, below) + ROUNDING * (1 + abs(scale)) * most.sum(0))
        return weights

    def _chernoff(self, weights: Floats, low: Floats, high: Floats) -> Floats:
        """For any positive x, the coefficients within a box add up to at most P(x) / min x^K.

        P is the product of the elements' polynomials. The best x moves the mean of K into the box.
        """
        top = weights.max(0)
        weights = np.maximum(weights - np.nan_to_num(top, neginf=0), -DEPTH)
        tilt, best = np.zeros_like(low), np.full(low.shape[1], inf)
        for _ in range(TILTS):
            tilted = weights + tilt[:, None]
            greatest = tilted.max(0)
            shares = np.exp(tilted - greatest)
            totals = shares.sum(0)
            logs = greatest + np.log(totals)
            powers = np.minimum(low * tilt, high * tilt)
            error = ROUNDING * (self._group_sizes @ abs(logs) + abs(powers).sum(0))
            best = np.minimum(best, self._group_sizes @ logs - powers.sum(0) + error)
            means = np.log(self._group_sizes @ (shares / totals) + 1e-300)
            tilt = np.clip(0, tilt + np.log(low) - means, tilt + np.log(np.maximum(high, 0.01)) - means)
        bounds: Floats = best + self._group_sizes @ top + ROUNDING * self._group_sizes.sum() + 1
        return bounds
