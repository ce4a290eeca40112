from fractions import Fraction
from itertools import product
from math import exp

import flint
import pytest

from backends.lifted.cover import exact_cover, rounded_cover
from compile.errors import LimitError


def enumerated(rows, columns, size, density):
    total = Fraction(0)
    for cells in product((0, 1), repeat=size * size):
        full_rows = all(any(cells[row * size : (row + 1) * size]) for row in range(rows))
        if full_rows and all(any(cells[column::size]) for column in range(columns)):
            total += density ** sum(cells) * (1 - density) ** cells.count(0)
    return total


@pytest.mark.parametrize("size", [1, 2, 3])
def test_the_formula_equals_a_sum_over_all_matrices(size):
    for rows, columns in product(range(size + 1), repeat=2):
        shape = rows, columns, size, Fraction(3, 10)
        assert exact_cover(*shape) == enumerated(*shape)


@pytest.mark.parametrize("density", [Fraction(1, 10**9), Fraction(1, 1000), Fraction(999, 1000)])
def test_rounding_survives_cancellation(density):
    shape = 40, 35, 45, density
    assert abs(Fraction(rounded_cover(*shape)) / exact_cover(*shape) - 1) < 1e-25


def test_lines_of_a_huge_matrix_are_all_but_independent():
    size = 10**30
    assert float(rounded_cover(7, 5, size, Fraction(2, size))) == pytest.approx(
        (1 - exp(-2)) ** 12, rel=1e-12
    )


def test_an_exact_answer_of_too_many_digits_is_refused():
    with pytest.raises(LimitError, match="limit is 100,000"):
        exact_cover(1, 1, 10**9, Fraction(1, 10))


def test_the_precision_of_flint_is_left_as_it_was():
    before = flint.ctx.prec
    rounded_cover(30, 30, 30, Fraction(1, 10**6))
    assert flint.ctx.prec == before
