"""Probabilities as decimals, for formats that have no fractions."""

from collections.abc import Sequence
from decimal import MAX_PREC, Context, Decimal
from fractions import Fraction
from functools import reduce

SIGNIFICANT_DIGITS = 15

_EXACT = Context(prec=MAX_PREC)
_ROUNDED = Context(prec=SIGNIFICANT_DIGITS)


def decimals(distribution: Sequence[Fraction]) -> list[str]:
    """Decimals that sum to exactly 1, as the fractions do. The largest makes up for any rounding."""
    values = [_decimal(probability) for probability in distribution]
    if excess := _EXACT.subtract(reduce(_EXACT.add, values), 1):
        largest = values.index(max(values))
        values[largest] = _EXACT.subtract(values[largest], excess).normalize(_EXACT)
    return [f"{value:f}" for value in values]


def _decimal(number: Fraction) -> Decimal:
    numerator, denominator = number.as_integer_ratio()
    places = denominator.bit_length()  # enough for any decimal that ends
    if pow(10, places, denominator):
        return _ROUNDED.divide(numerator, denominator).normalize(_ROUNDED)
    return Decimal(numerator * 10**places // denominator).scaleb(-places, _EXACT).normalize(_EXACT)
