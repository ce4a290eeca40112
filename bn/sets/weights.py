"""The numbers that inference works in: fractions, or floats whose exponent cannot run out.

A thousand observations take a double below its least value. Rescaling each message is not enough:
one hypothesis can fall that far behind its rival and still win when later evidence rules the rival
out. Decimal floating point has 18 digits of exponent and is written in C, so the algorithms need no
scaling at all, and a weight is zero only if its exact value is.
"""

import decimal
from collections.abc import Callable
from contextlib import AbstractContextManager
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

from bn.sets.masses import Mass
from compile.digits import printable

# A Fraction, a float or a Decimal. One computation uses one kind throughout.
Weight: TypeAlias = Any
Weigh = Callable[[Fraction], Weight]

_CONTEXT = decimal.Context(prec=28, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)


def wide_floats() -> AbstractContextManager[object]:
    """The context in which all arithmetic on weights runs."""
    return decimal.localcontext(_CONTEXT)


def weigher(*, exact: bool) -> Weigh:
    return Fraction if exact else lambda mass: _CONTEXT.divide(mass.numerator, mass.denominator)


def as_mass(weight: Weight) -> Mass:
    """The number that a caller sees."""
    mass: Mass = float(weight) if isinstance(weight, Decimal) else weight
    return printable(mass) if isinstance(mass, Fraction) else mass
