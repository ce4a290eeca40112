"""Probabilities as decimals, for formats that have no fractions."""

from collections.abc import Sequence
from decimal import MAX_PREC, Context, Decimal
from fractions import Fraction
from functools import reduce

_EXACT = Context(prec=MAX_PREC)
_DOUBLE = Context(prec=17)  # all that a reader's floats can hold
_SHORT = Context(prec=15)


def decimal(probability: Fraction) -> str:
    """The number to 17 significant digits, however small it is."""
    return _text(_DOUBLE.divide(*probability.as_integer_ratio()))


def decimals(distribution: Sequence[Fraction]) -> list[str]:
    """Decimals that sum to exactly 1, as the fractions do. The largest makes up for any rounding."""
    values = [_exact_if_finite(probability) for probability in distribution]
    if excess := _EXACT.subtract(reduce(_EXACT.add, values), 1):
        largest = values.index(max(values))
        values[largest] = _EXACT.subtract(values[largest], excess)
    return [_text(value) for value in values]


def _exact_if_finite(number: Fraction) -> Decimal:
    numerator, denominator = number.as_integer_ratio()
    places = denominator.bit_length()  # enough for any decimal that ends
    if pow(10, places, denominator):
        return _SHORT.divide(numerator, denominator)
    return Decimal(numerator * 10**places // denominator).scaleb(-places, _EXACT)


def _text(value: Decimal) -> str:
    return f"{value.normalize(_EXACT):g}"
