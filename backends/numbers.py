"""The kinds of number that every method computes in. Each keeps one number in one element of an array.

The last axis of an array runs over the rows of a batch. Floats and logarithms may be complex: a tiny
imaginary part then carries a derivative along.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from math import floor, inf, log, prod
from sys import float_info
from threading import RLock
from typing import Any, Literal

import numpy as np

from backends.kernels import BLOCK, LARGE, Array, stretched, total
from backends.protocol import Number
from compile.program.columns import ChoiceTable
from compile.program.ragged import Ints, Ragged

NEAR_ONE = 1e9  # a large table that is within this factor of 1 is not worth a division
LOG_FLOOR = -1e300  # stands for the logarithm of 0 where that is subtracted
NOISE = 1e-8
EXPONENT_OF_ZERO = -(2.0**50)  # below that of any other number, so that 0 never sets the scale of a sum
VANISHING = 1_100  # a shift by so many bits takes any mantissa out of a float's range
# A product of two residues fits in 63 bits. About one number in 10²⁸ is a multiple of all three primes.
PRIMES = 2_718_281_831, 2_645_751_323, 2_236_067_989

_PRECISION = RLock()  # FLINT has one precision for all threads


class Numbers:
    """The operations of a kind of number, as NumPy does them on plain floats, which are the quickest."""

    name = "floats"
    on_range_error: Literal["ignore", "raise"] = "raise"  # an underflow may matter later
    multiply: Any = np.multiply
    add: np.ufunc = np.add
    zero: Any = 0.0
    one: Any = 1.0

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Within this, numbers that leave their range raise `FloatingPointError`."""
        with np.errstate(all="ignore", under=self.on_range_error, over=self.on_range_error):
            yield

    def encode(self, plain: Array) -> Array:
        return plain

    def distributions(self, weights: Array, offsets: Ints) -> Array:
        """Encode the outcome columns of some choices, which start at the offsets along the first axis."""
        return self.encode(weights)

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

    def add_runs(self, terms: Array, starts: Ints) -> Array:
        """The sums, along the first axis, of the runs that begin at these places."""
        return self.add.reduceat(terms, starts)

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
        """Bring each table's size near 1. The second result is the logarithm of all the divisors.

        The axes run over the tables, their entries and the rows.
        """
        peaks = np.maximum(self._sizes(tables.real), float_info.min)
        if tables.shape[1] > LARGE and peaks.min() > 1 / NEAR_ONE and peaks.max() < NEAR_ONE:
            return tables, np.zeros(1)
        return tables / peaks, np.log(peaks).sum(axis=(0, 1))

    def answers(self, shares: Array) -> Sequence[Number]:
        """Probabilities as the caller sees them. Rounding may not lift one above 1."""
        return list(np.minimum(shares, 1.0).tolist())

    def _sizes(self, tables: Array) -> Array:
        """Sums serve as well as maxima, and NumPy finds them several times as quickly."""
        return np.asarray(np.einsum("ter->tr", tables)[:, None])


PLAIN = Numbers()  # for any numbers that are added and multiplied as they are


class SignedFloats(Numbers):
    """For sums that may cancel. With noise in every coefficient, a second run shows whether they did."""

    def __init__(self, noisy: bool) -> None:
        self._noise = np.random.default_rng(0).uniform(1 - NOISE, 1 + NOISE, BLOCK + 1) if noisy else None

    def coefficients(self, integers: Ints) -> Array:
        if self._noise is None:
            return super().coefficients(integers)
        noise = self._noise if integers.size <= BLOCK else np.resize(self._noise, integers.size)
        return np.asarray(integers * noise[: integers.size].reshape(integers.shape))

    def _sizes(self, tables: Array) -> Array:
        return np.asarray(
            np.maximum(total(np.maximum, tables, (1,)), -total(np.minimum, tables, (1,)))[:, None]
        )


class Logarithms(Numbers):
    """For tables whose entries are too far apart for floats. They cannot be negative."""

    name = "logarithms"
    on_range_error = "ignore"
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
        peaks = total(np.maximum, tables.real, (1,))[:, None]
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
    total = Numbers.total
    add_at = Numbers.add_at


class Gains(Maxima):
    """Floats or fractions that are added, of which the greatest sum is kept. They are never scaled."""

    one = 0

    def rescale(self, tables: Array) -> tuple[Array, Array]:
        return tables, np.zeros(1)


class WideFloats(Numbers):
    """Floats that never underflow, for circuits. They keep more digits than logarithms, and have signs.

    A complex number holds the mantissa and, as its imaginary part, the exponent, so one index moves both.
    """

    name = "wide floats"
    on_range_error = "ignore"

    def encode(self, plain: Array) -> Array:
        return _normal(plain, 0.0)

    def decode(self, values: Array) -> Array:
        return _shifted(values.real, values.imag)

    def weights(self, choices: ChoiceTable) -> Array:
        if not choices.has_tiny_weight:
            return self.encode(choices.weights.values)
        fractions = choices.exact_weights()
        exponents = [f.numerator.bit_length() - f.denominator.bit_length() for f in fractions]
        mantissas = [float(f / Fraction(2) ** e) for f, e in zip(fractions, exponents, strict=True)]
        return _normal(np.array(mantissas), np.array(exponents))

    def multiply(self, left: Array, right: Array, out: Array) -> Array:
        np.multiply(left.real, right.real, out=out.real)
        np.add(left.imag, right.imag, out=out.imag)
        return out

    def total(self, table: Array, axes: tuple[int, ...]) -> Array:
        peaks = table.imag.max(axes, keepdims=True)
        return _normal(_shifted(table.real, table.imag - peaks).sum(axes), peaks.squeeze(axes))

    def add_runs(self, terms: Array, starts: Ints) -> Array:
        if len(starts) == len(terms):
            return _normal(terms.real, terms.imag)
        peaks = np.maximum.reduceat(terms.imag, starts)
        lengths = np.append(starts[1:], [len(terms)]) - starts
        aligned = _shifted(terms.real, terms.imag - peaks.repeat(lengths, axis=0))
        return _normal(np.add.reduceat(aligned, starts), peaks)

    def divide(self, left: Array, right: Array) -> Array:
        return _normal(super().divide(left.real, right.real), left.imag - right.imag)

    def log(self, values: Array) -> Array:
        return np.asarray(np.log(values.real) + values.imag * log(2))

    def answers(self, shares: Array) -> Sequence[Number]:
        found = list(super().answers(self.decode(shares)))
        for index in np.flatnonzero((shares.real != 0) & (shares.imag < float_info.min_exp)).tolist():
            found[index] = Fraction(shares[index].real) / (1 << -int(shares[index].imag))
        return found


class Rationals(Numbers):
    """FLINT's fractions, which lose nothing. They take some 200 times as long as floats."""

    name = "rationals"
    zero, one = 0, 1

    def encode(self, plain: Array) -> Array:
        from flint import fmpq

        return _each(lambda number: fmpq(*number.as_integer_ratio()), plain)

    def distributions(self, weights: Array, offsets: Ints) -> Array:
        """Floats rarely sum to exactly 1, and a signed sum would take the excess for a probability.

        So the likeliest outcome of each choice, whose rounding is the greatest, gets what the others leave.
        """
        exact = self.encode(weights)
        for column, row in zip(exact.T, weights.T, strict=True):
            column[Ragged(offsets, row).first_peaks()] += 1 - np.add.reduceat(column, offsets[:-1])
        return exact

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

    def distributions(self, weights: Array, offsets: Ints) -> Array:
        from flint import arb

        return _each(arb, Rationals().distributions(weights, offsets))

    def encode(self, plain: Array) -> Array:
        from flint import arb

        return _each(arb, super().encode(plain))

    def divide(self, left: Array, right: Array) -> Array:
        return _each(lambda part, whole: _midpoint(part) / (_midpoint(whole) or 1), left, right)

    def log(self, values: Array) -> Array:
        return super().log(_each(_midpoint, values))

    def answers(self, shares: Array) -> Sequence[Number]:
        return [share if 0 < share < float_info.min else min(float(share), 1.0) for share in shares.tolist()]


class Residues(Numbers):
    """Arithmetic modulo a prime. No precision shows that a signed sum is exactly 0, but a few primes do.

    A quotient says only whether the dividend is not 0, and a logarithm is -inf for 0 and otherwise 0.
    """

    name = "residues"
    zero, one = 0, 1

    def __init__(self, prime: int) -> None:
        self._prime = prime
        self.multiply = self._product

    def encode(self, plain: Array) -> Array:
        return plain.astype(np.int64)

    def weights(self, choices: ChoiceTable) -> Array:
        prime, ratios = self._prime, [weight.as_integer_ratio() for weight in choices.exact_weights()]
        denominators = {denominator for _, denominator in ratios}
        if not all(denominator % prime for denominator in denominators):
            raise FloatingPointError
        inverses = {denominator: pow(denominator, -1, prime) for denominator in denominators}
        return np.array([part * inverses[whole] % prime for part, whole in ratios], np.int64)

    def coefficients(self, integers: Ints) -> Array:
        return integers.astype(np.int64)

    def divide(self, left: Array, right: Array) -> Array:
        return np.asarray(self._reduced(left) != 0, float)

    def log(self, values: Array) -> Array:
        return np.where(self._reduced(values) == 0, -np.inf, 0.0)

    def rescale(self, tables: Array) -> tuple[Array, Array]:
        return tables, np.zeros(1)

    def _product(self, left: Array, right: Array, **options: Any) -> Array:
        """Sums are left as they are, so the operands are reduced here."""
        product: Array = np.multiply(self._reduced(left), self._reduced(right), **options)
        product -= product // self._prime * self._prime
        return product

    def _reduced(self, values: Array) -> Array:
        """NumPy finds a quotient far more quickly than a remainder."""
        return np.asarray(values - values // self._prime * self._prime)


@contextmanager
def working_precision(bits: int) -> Iterator[None]:
    """Do ball arithmetic with so many bits."""
    import flint

    with _PRECISION, flint.ctx.workprec(bits):
        yield


def _at(operation: np.ufunc, table: Array, index: Ints, values: Array) -> None:
    """`ufunc.at` is quick only in one dimension. The table must be contiguous."""
    width = prod(table.shape[1:])
    places = index if width == 1 else (index.astype(np.intp)[:, None] * width + np.arange(width)).ravel()
    operation.at(table.reshape(-1), places, stretched(values, (len(index), *table.shape[1:])).ravel())


def logarithm(number: Any) -> float:
    """Of a rational number's size, however small that is."""
    return log(abs(int(number.numerator))) - log(int(number.denominator)) if number else -inf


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


def _normal(mantissas: Array, exponents: Array | float) -> Array:
    values = np.empty(mantissas.shape, complex)
    values.real, shifts = np.frexp(mantissas)
    values.imag = np.where(mantissas, exponents + shifts, EXPONENT_OF_ZERO)
    return values


def _shifted(mantissas: Array, bits: Array) -> Array:
    shifted: Array = np.ldexp(mantissas, np.minimum(np.maximum(bits, -VANISHING), VANISHING).astype(np.int32))
    return shifted
