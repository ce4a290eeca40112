"""The numbers in the tables. The last axis of every array runs over the rows of a batch.

Floats and logarithms may be complex. A tiny imaginary part then carries a derivative along.
"""

from collections.abc import Sequence
from fractions import Fraction
from math import floor, inf, log, prod
from sys import float_info
from typing import Any

import numpy as np

from backends.jtree.kernels import BLOCK, LARGE, Array, stretched, total
from backends.protocol import Number
from compile.program.columns import ChoiceTable
from compile.program.ragged import Ints

DRIFT = 1e9  # a large table that is this near to 1 is not worth a division
LOG_FLOOR = -1e300  # stands for the logarithm of 0 where that is subtracted
NOISE = 1e-8


class Floats:
    """The quickest. Run them under `np.errstate(under="raise")`, since an underflow may matter later."""

    name = "floats"
    multiply: np.ufunc = np.multiply
    add: np.ufunc = np.add
    zero: Any = 0.0
    one: Any = 1.0

    def encode(self, plain: Array) -> Array:
        return plain

    def decode(self, values: Array) -> Array:
        return values

    def weights(self, choices: ChoiceTable) -> Array:
        if choices.has_tiny_weight:
            raise FloatingPointError
        return choices.weights.values

    def coefficients(self, integers: Ints) -> Array:
        return integers.astype(float)

    def scaled(self, values: Array, integers: Ints) -> Array:
        """The values times these coefficients, in all rows alike."""
        return np.asarray(self.multiply(values, self.coefficients(integers)[..., None]))

    def total(self, table: Array, axes: tuple[int, ...]) -> Array:
        return total(self.add, table, axes)

    def add_at(self, table: Array, index: Ints, values: Array) -> None:
        """Add each of the values to its place along the table's first axis."""
        _at(self.add, table, index, values)

    def gather(self, values: Array, index: Ints, length: int) -> Array:
        """For each place up to the length, the sum of the values whose index is that place."""
        sums = np.full((length, *values.shape[1:]), self.zero, values.dtype)
        self.add_at(sums, index, values)
        return sums

    def divide(self, left: Array, right: Array) -> Array:
        """0 over 0 is 0."""
        quotients: Array = left / np.where(right == 0, 1, right)
        return quotients

    def log(self, values: Array) -> Array:
        logarithms: Array = np.log(np.abs(values.real))
        return logarithms

    def rescale(self, tables: Array) -> tuple[Array, Array]:
        """Bring each table's greatest entry near 1. The second result is the logarithm of all the divisors.

        The axes run over the tables, their entries and the rows.
        """
        peaks = np.maximum(self._peaks(tables.real), float_info.min)
        if tables.shape[1] > LARGE and peaks.min() > 1 / DRIFT and peaks.max() < DRIFT:
            return tables, np.zeros(1)
        return tables / peaks, np.log(peaks).sum(axis=(0, 1))

    def answers(self, shares: Array) -> Sequence[Number]:
        """Probabilities as the caller sees them. Rounding may not lift one above 1."""
        return list(np.minimum(shares, 1.0).tolist())

    def _peaks(self, tables: Array) -> Array:
        return total(np.maximum, tables, (1,))[:, None]


PLAIN = Floats()  # for any numbers that are added and multiplied as they are


class SignedFloats(Floats):
    """For sums that may cancel. With noise in every coefficient, a second run shows whether they did."""

    def __init__(self, noisy: bool) -> None:
        self._noise = np.random.default_rng(0).uniform(1 - NOISE, 1 + NOISE, BLOCK + 1) if noisy else None

    def coefficients(self, integers: Ints) -> Array:
        if self._noise is None:
            return super().coefficients(integers)
        noise = self._noise if integers.size <= BLOCK else np.resize(self._noise, integers.size)
        return np.asarray(integers * noise[: integers.size].reshape(integers.shape))

    def _peaks(self, tables: Array) -> Array:
        return np.asarray(np.maximum(super()._peaks(tables), -total(np.minimum, tables, (1,))[:, None]))


class Logarithms(Floats):
    """For tables whose entries are too far apart for floats. They cannot be negative."""

    name = "logarithms"
    multiply = np.add
    add: np.ufunc = np.logaddexp
    zero, one = -inf, 0.0

    def encode(self, plain: Array) -> Array:
        return np.asarray(np.log(plain))

    def decode(self, values: Array) -> Array:
        return np.asarray(np.exp(values))

    def weights(self, choices: ChoiceTable) -> Array:
        logarithms = self.encode(choices.weights.values)
        if choices.has_tiny_weight:
            tiny = choices.weights.values < float_info.min
            logarithms[tiny] = list(map(logarithm, choices.exact_weights()[tiny]))
        return logarithms

    def coefficients(self, integers: Ints) -> Array:
        return self.encode(integers.astype(float))

    def total(self, table: Array, axes: tuple[int, ...]) -> Array:
        peaks = np.maximum(total(np.maximum, table.real, axes), LOG_FLOOR)
        return np.asarray(np.log(total(np.add, np.exp(table - np.expand_dims(peaks, axes)), axes)) + peaks)

    def add_at(self, table: Array, index: Ints, values: Array) -> None:
        peaks = np.maximum(table.real, LOG_FLOOR)
        _at(np.maximum, peaks, index, values.real)
        sums = np.exp(table - peaks)
        _at(np.add, sums, index, np.exp(values - peaks.take(index, 0)))
        table[:] = np.log(sums) + peaks

    def divide(self, left: Array, right: Array) -> Array:
        return np.asarray(left - np.where(right.real == -inf, 0, right))

    def log(self, values: Array) -> Array:
        return values.real

    def rescale(self, tables: Array) -> tuple[Array, Array]:
        peaks = self._peaks(tables.real)
        return tables - np.maximum(peaks, LOG_FLOOR), peaks.sum(axis=(0, 1))

    def answers(self, shares: Array) -> Sequence[Number]:
        found = list(super().answers(np.exp(shares)))
        for index in np.flatnonzero((shares > -inf) & (shares < log(float_info.min))).tolist():
            bits = float(shares[index]) / log(2)
            found[index] = Fraction(2 ** (bits - floor(bits))) / (1 << -floor(bits))
        return found


class Maxima(Logarithms):
    """Logarithms, with the greatest term in place of each sum."""

    add = np.maximum
    total = Floats.total
    add_at = Floats.add_at


def _at(operation: np.ufunc, table: Array, index: Ints, values: Array) -> None:
    """`ufunc.at` is quick only in one dimension. The table must be contiguous."""
    width = prod(table.shape[1:])
    places = index if width == 1 else (index.astype(np.intp)[:, None] * width + np.arange(width)).ravel()
    operation.at(table.reshape(-1), places, stretched(values, (len(index), *table.shape[1:])).ravel())


def logarithm(number: Any) -> float:
    """Of a rational number's size, however small that is."""
    return log(abs(int(number.numerator))) - log(int(number.denominator)) if number else -inf
