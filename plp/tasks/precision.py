"""Probabilities at the precision in which plp reports them, however small they are."""

import math
import sys
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction
from typing import TypeAlias

from compile.digits import printable

Reported: TypeAlias = float | Fraction | Decimal

DIGITS = 12  # beyond these, a float shows only the rounding of the backend that computed it
_GUARD_BITS = 128


def tidy(number: Reported, exact: bool = False) -> Reported:
    """A `Fraction` if `exact`. Otherwise 12 digits: a float, or a `Decimal` if a float cannot hold them."""
    if exact:
        return printable(Fraction(number))
    if is_tiny(number):
        return to_decimal(number, DIGITS)
    return rounded(float(number)) if number else 0.0


def rounded(probability: float) -> float:
    return min(1.0, float(f"{probability:.{DIGITS}g}"))


def is_tiny(number: Reported) -> bool:
    """Whether it is positive, and below the floats that have all of their digits."""
    return float(number) < sys.float_info.min and number > 0


def to_decimal(number: Reported, digits: int) -> Decimal:
    """The number to so many significant digits, with no trailing zeros."""
    if isinstance(number, Fraction):
        # Only the leading bits are converted, since converting a huge integer takes quadratic time.
        shift = max(0, number.denominator.bit_length() - number.numerator.bit_length() + _GUARD_BITS)
        wide = _context(digits + 20)
        number = wide.multiply((number.numerator << shift) // number.denominator, wide.power(2, -shift))
    return _context(digits).create_decimal(number).normalize(_context(digits))


def logarithm(number: Reported) -> float:
    """The natural logarithm, which is -inf for 0."""
    if is_tiny(number):
        return float(to_decimal(number, 20).ln(_context(20)))
    return math.log(number) if number else -math.inf


def from_logarithm(log: float) -> Reported:
    """The probability with this natural logarithm, tidied."""
    return tidy(_context(20).exp(Decimal.from_float(log)))


def _context(digits: int) -> Context:
    return Context(digits, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])
