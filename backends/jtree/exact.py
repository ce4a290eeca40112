"""Numbers that lose nothing, as arrays of FLINT's objects. They take some 200 times as long as floats."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from sys import float_info
from typing import Any

import numpy as np

from backends.jtree.arithmetic import Floats, logarithm
from backends.jtree.kernels import Array
from backends.protocol import Number
from compile.program.columns import ChoiceTable
from compile.program.ragged import Ints


class Rationals(Floats):
    name = "rationals"
    zero, one = 0, 1

    def encode(self, plain: Array) -> Array:
        from flint import fmpq

        return _each(lambda number: fmpq(*number.as_integer_ratio()), plain)

    def weights(self, choices: ChoiceTable) -> Array:
        return self.encode(choices.exact_weights())

    def scaled(self, values: Array, integers: Ints) -> Array:
        """Most coefficients are 1, and a product by 1 takes as long as any other."""
        factors = integers[..., None]
        products = np.broadcast_arrays(values, factors)[0].copy()
        np.multiply(products, factors.astype(object), out=products, where=factors != 1)
        return products

    def divide(self, left: Array, right: Array) -> Array:
        from flint import fmpq

        return _each(lambda part, whole: fmpq(part) / (whole or 1), left, right)

    def log(self, values: Array) -> Array:
        return _each(logarithm, values).astype(float)

    def rescale(self, tables: Array) -> tuple[Array, Array]:
        return tables, np.zeros(1)

    def answers(self, shares: Array) -> Sequence[Number]:
        return [Fraction(int(share.numerator), int(share.denominator)) for share in shares.tolist()]


class Balls(Rationals):
    """Long floats, each with a bound on its error, at the precision that FLINT is set to.

    A quotient or a logarithm that would not have a float's digits raises `FloatingPointError`.
    """

    name = "long floats"

    def encode(self, plain: Array) -> Array:
        from flint import arb

        return _each(arb, super().encode(plain))

    def divide(self, left: Array, right: Array) -> Array:
        return _each(lambda part, whole: _midpoint(part) / (_midpoint(whole) or 1), left, right)

    def log(self, values: Array) -> Array:
        return super().log(_each(_midpoint, values))

    def answers(self, shares: Array) -> Sequence[Number]:
        return [share if 0 < share < float_info.min else min(float(share), 1.0) for share in shares.tolist()]


def _each(function: Callable[..., Any], *arrays: Array) -> Array:
    return np.asarray(np.frompyfunc(function, len(arrays), 1)(*arrays), object)


def _midpoint(number: Any) -> Fraction:
    """To about twice a float's digits."""
    from flint import arb

    if (ball := arb(number)).rel_accuracy_bits() < float_info.mant_dig:
        raise FloatingPointError
    mantissa, exponent = map(int, ball.mid().man_exp())
    excess = max(0, mantissa.bit_length() - 2 * float_info.mant_dig)
    return Fraction(mantissa >> excess) * Fraction(2) ** (exponent + excess)
