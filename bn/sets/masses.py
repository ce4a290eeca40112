"""Masses as numbers: how they are read and checked, and the weights that inference works in.

A weight is a fraction, or a float whose exponent cannot run out.

A thousand observations take a double below its least value. Rescaling each message is not enough:
one hypothesis can fall that far behind its rival and still win when later evidence rules the rival
out. Decimal floating point has 18 digits of exponent and is written in C, so the algorithms need no
scaling at all, and a weight is zero only if its exact value is.
"""

import decimal
import numbers
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from math import lcm
from typing import Any, TypeAlias

from bn.errors import BeliefError
from compile.digits import printable

Mass = Fraction | float
MassLike = Mass | Decimal | str
# A Fraction, a float or a Decimal. One computation uses one kind throughout.
Weight: TypeAlias = Any
Weigh = Callable[[Fraction], Weight]

# Published tables are rounded, so their rows miss 1 by about this much.
TOLERANCE = Fraction(1, 10**6)
MAX_EXPONENT = 100_000
_CONTEXT = decimal.Context(prec=28, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)


def read_number(number: object, what: str) -> Fraction:
    """The exact value of a number, or of a string such as "3/7". A float counts as the decimal it prints."""
    if isinstance(number, Fraction):
        return number
    is_numeric = isinstance(number, str | Decimal | numbers.Real) and not isinstance(number, bool)
    if not is_numeric or (value := _parse(str(number))) is None:
        shown = str(number) if is_numeric else number
        raise BeliefError(f'{what} is a number or a fraction such as "3/7", not {shown!r}')
    return value


def read_mass(mass: object) -> Fraction:
    value = read_number(mass, "a mass")
    if value.numerator < 0:
        raise BeliefError(f"the mass {mass} is negative")
    return value


def read_share(share: object, what: str) -> Fraction:
    """A number from 0 to 1."""
    value = read_number(share, what)
    if not 0 <= value <= 1:
        raise BeliefError(f"{what} must be from 0 to 1, not {share}")
    return value


@lru_cache(maxsize=4096)
def _parse(text: str) -> Fraction | None:
    # Decimal, unlike int, reads any number of digits, and shows the exponent before expanding it.
    above, slash, below = text.partition("/")
    try:
        numerator, denominator = Decimal(above), Decimal(below if slash else 1)
        if max(abs(numerator.adjusted()), abs(denominator.adjusted())) > MAX_EXPONENT + len(text):
            raise BeliefError(f"the exponent of {text} is beyond {MAX_EXPONENT:,}")
        return (
            Fraction(numerator) / Fraction(denominator) if slash else Fraction(*numerator.as_integer_ratio())
        )
    except (ArithmeticError, ValueError):
        return None


def rescaled(masses: Sequence[Fraction], what: str = "masses") -> tuple[Fraction, ...]:
    """Make masses that sum to 1 within the tolerance do so exactly."""
    scale = lcm(*[mass.denominator for mass in masses])  # integers add many times faster than fractions
    shares = [mass.numerator * (scale // mass.denominator) for mass in masses]
    total = sum(shares)
    if total == scale:
        return tuple(masses)
    if abs(total - scale) * TOLERANCE.denominator > scale * TOLERANCE.numerator:
        raise BeliefError(f"the {what} sum to {Decimal(total) / scale:.9g}, not 1")
    return tuple([Fraction(share, total) for share in shares])


def wide_floats() -> AbstractContextManager[object]:
    """The context in which all arithmetic on weights runs."""
    return decimal.localcontext(_CONTEXT)


def weigher(*, exact: bool) -> Weigh:
    return Fraction if exact else lambda mass: _CONTEXT.divide(mass.numerator, mass.denominator)


def as_mass(weight: Weight) -> Mass:
    """The number that a caller sees."""
    mass: Mass = float(weight) if isinstance(weight, Decimal) else weight
    return printable(mass) if isinstance(mass, Fraction) else mass
