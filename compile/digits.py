"""Fractions of any length as text. Python's own `str` refuses an integer of over 4,300 digits."""

import sys
from decimal import Decimal
from fractions import Fraction

_ALWAYS_PRINTED = 10**sys.int_info.str_digits_check_threshold  # Python's limit cannot be set below this.


def fraction_text(number: Fraction) -> str:
    numerator, denominator = Decimal(number.numerator), Decimal(number.denominator)
    return f"{numerator}" if denominator == 1 else f"{numerator}/{denominator}"


def printable(number: Fraction) -> Fraction:
    """The same number, for a caller who may well print it."""
    return _Long(number) if max(abs(number.numerator), number.denominator) >= _ALWAYS_PRINTED else number


class _Long(Fraction):
    __slots__ = ()

    def __str__(self) -> str:
        return fraction_text(self)

    def __repr__(self) -> str:
        return f"Fraction({Decimal(self.numerator)}, {Decimal(self.denominator)})"

    def __format__(self, specification: str) -> str:
        return super().__format__(specification) if specification else str(self)

    def __reduce__(self) -> tuple[type[Fraction], tuple[int, int]]:
        return _Long, (self.numerator, self.denominator)  # Early releases of Python 3.11 pickle the text.
