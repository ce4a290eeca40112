"""The probability that m rows and n columns of a random N×N matrix each hold a true cell.

With q the probability of a false cell, inclusion-exclusion over the j columns that stay empty gives

    Σⱼ (−1)ʲ C(n,j) q^(jN) (1 − q^(N−j))^m

Its terms can be thousands of digits larger than their sum, so floats will not do.
"""

from decimal import Decimal
from fractions import Fraction
from math import log10
from typing import Any

import flint

from backends.lifted.precision import require_few_digits
from backends.numbers import working_precision

DIGITS = 30
ACCURATE_BITS = 100


def exact_cover(rows: int, columns: int, size: int, density: Fraction) -> Fraction:
    cells = (rows + columns) * size - rows * columns
    require_few_digits(int(cells * Fraction(log10(density.denominator))))
    total = _alternating_sum(rows, columns, size, _emptiness(density))
    return Fraction(int(total.p), int(total.q))


def rounded_cover(rows: int, columns: int, size: int, density: Fraction) -> Decimal:
    """Right to `DIGITS` digits however small it is: ball arithmetic says when the precision has sufficed."""
    precision = 2 * ACCURATE_BITS
    while True:
        with working_precision(precision):
            total = _alternating_sum(rows, columns, size, flint.arb(_emptiness(density)))
            if total.rel_accuracy_bits() >= ACCURATE_BITS:
                return Decimal(total.mid().str(DIGITS, radius=False))
        precision *= 2


def _emptiness(density: Fraction) -> Any:
    return 1 - flint.fmpq(density.numerator, density.denominator)


def _alternating_sum(rows: int, columns: int, size: int, q: Any) -> Any:
    """In the arithmetic of `q`, by Horner's rule from the last term to the first."""
    m, n = max(rows, columns), min(rows, columns)  # the transposed matrix has the same probability
    empty_line, empty_rest, total = q**size, q ** (size - n), 0 * q
    for j in range(n, -1, -1):
        total = (1 - empty_rest) ** m - total * empty_line * (n - j) / (j + 1)
        empty_rest *= q
    return total
