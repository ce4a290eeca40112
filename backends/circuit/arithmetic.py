"""The numbers that a circuit is evaluated in. Each kind keeps one number in one element of an array."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from math import log
from sys import float_info
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from backends.protocol import Number
from compile.program.ragged import Ints

Array: TypeAlias = NDArray[Any]

EXPONENT_OF_ZERO = -(2.0**50)  # below that of any other number, so that 0 never sets the scale of a sum
VANISHING = 1_100  # a shift by so many bits takes any mantissa out of a float's range


class Floats:
    """The quickest. Run them under `np.errstate(under="raise")`, since an underflow may matter later."""

    def encode(self, floats: Array) -> Array:
        return floats

    def decode(self, values: Array) -> Array:
        return values

    def multiply(self, left: Array, right: Array) -> Array:
        """The result may take the place of `left`."""
        left *= right
        return left

    def divide(self, left: Array, right: Array) -> Array:
        quotients: Array = left / right
        return quotients

    def add_runs(self, terms: Array, starts: Ints) -> Array:
        return np.add.reduceat(terms, starts)

    def add_along(self, terms: Array) -> Array:
        """The sums along the first axis."""
        sums: Array = np.add.reduce(terms)
        return sums

    def log(self, values: Array) -> Array:
        logarithms: Array = np.log(values)
        return logarithms

    def shares(self, parts: Array, wholes: Array) -> Sequence[Number]:
        """The quotients, as the caller sees them. Rounding may not lift one above 1."""
        return list(np.minimum(parts / wholes, 1.0).tolist())


class WideFloats(Floats):
    """Floats that never underflow. A complex number holds the mantissa and, as its imaginary part, the
    exponent, so that one index moves both.
    """

    def encode(self, floats: Array) -> Array:
        return _normal(floats, 0.0)

    def encode_fractions(self, fractions: Array) -> Array:
        exponents = [f.numerator.bit_length() - f.denominator.bit_length() for f in fractions]
        mantissas = [float(f / Fraction(2) ** e) for f, e in zip(fractions, exponents, strict=True)]
        return _normal(np.array(mantissas), np.array(exponents))

    def decode(self, values: Array) -> Array:
        return _shifted(values.real, values.imag)

    def multiply(self, left: Array, right: Array) -> Array:
        left.real *= right.real
        left.imag += right.imag
        return left

    def divide(self, left: Array, right: Array) -> Array:
        return _normal(left.real / right.real, left.imag - right.imag)

    def add_runs(self, terms: Array, starts: Ints) -> Array:
        if len(starts) == len(terms):
            return _normal(terms.real, terms.imag)
        peaks = np.maximum.reduceat(terms.imag, starts)
        lengths = np.append(starts[1:], [len(terms)]) - starts
        aligned = _shifted(terms.real, terms.imag - peaks.repeat(lengths, axis=0))
        return _normal(np.add.reduceat(aligned, starts), peaks)

    def add_along(self, terms: Array) -> Array:
        peaks = terms.imag.max(axis=0)
        return _normal(_shifted(terms.real, terms.imag - peaks).sum(axis=0), peaks)

    def log(self, values: Array) -> Array:
        logarithms: Array = np.log(values.real) + values.imag * log(2)
        return logarithms

    def shares(self, parts: Array, wholes: Array) -> Sequence[Number]:
        quotients = self.divide(parts, wholes)
        found: list[Number] = np.minimum(self.decode(quotients), 1.0).tolist()
        for index in np.flatnonzero((quotients.real != 0) & (quotients.imag < float_info.min_exp)).tolist():
            found[index] = Fraction(quotients[index].real) / (1 << -int(quotients[index].imag))
        return found


class Rationals(Floats):
    def encode(self, floats: Array) -> Array:
        """Only for whole numbers."""
        return floats.astype(int).astype(object)

    def encode_fractions(self, fractions: Array) -> Array:
        from flint import fmpq

        return np.fromiter((fmpq(f.numerator, f.denominator) for f in fractions), object, len(fractions))

    def shares(self, parts: Array, wholes: Array) -> Sequence[Number]:
        return [_fraction(part) / _fraction(whole) for part, whole in zip(parts, wholes, strict=True)]


class Maxima(Floats):
    """Logarithms, with the greatest term in place of each sum."""

    def encode(self, floats: Array) -> Array:
        return self.log(floats)

    def multiply(self, left: Array, right: Array) -> Array:
        left += right
        return left

    def add_runs(self, terms: Array, starts: Ints) -> Array:
        return np.maximum.reduceat(terms, starts)


def _normal(mantissas: Array, exponents: Array | float) -> Array:
    values = np.empty(mantissas.shape, complex)
    values.real, shifts = np.frexp(mantissas)
    values.imag = np.where(mantissas, exponents + shifts, EXPONENT_OF_ZERO)
    return values


def _shifted(mantissas: Array, bits: Array) -> Array:
    shifted: Array = np.ldexp(mantissas, np.minimum(np.maximum(bits, -VANISHING), VANISHING).astype(np.int32))
    return shifted


def _fraction(number: Any) -> Fraction:
    return Fraction(int(number.numerator), int(number.denominator))
