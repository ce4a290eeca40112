"""The arithmetic that both lifted methods share."""

from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from sys import float_info
from typing import cast

from backends.protocol import Number
from compile.errors import LimitError

MAX_EXACT_DIGITS = 100_000

# No product underflows in this context, and a billion roundings do not reach a float's last digit.
WIDE = Context(prec=30, Emin=MIN_EMIN, Emax=MAX_EMAX)


def reported(probability: Decimal) -> Number:
    """A float, unless that would lose digits. Answers take a `Decimal` too, and print it as it is."""
    return (
        cast(Number, probability)
        if probability and float(probability) < float_info.min
        else float(probability)
    )


def require_few_digits(digits: float) -> None:
    """Refuse an exact answer whose fractions would be this long, if that is too long."""
    if digits > MAX_EXACT_DIGITS:
        raise LimitError(
            f"the exact answer would take fractions of about {Decimal(int(digits)):,} digits, "
            f"and the limit is {MAX_EXACT_DIGITS:,}\nLeave out --exact: every digit shown is still right."
        )
