from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compile.graphical.decimals import decimal, decimals
from tests.generate import seeded


@seeded(100)
@given(st.lists(st.integers(0, 10**30), min_size=1, max_size=8).filter(any))
def test_a_row_sums_to_one_and_keeps_its_small_entries(shares):
    row = [Fraction(share, sum(shares)) for share in shares]
    written = list(map(Fraction, decimals(row)))
    assert sum(written) == 1
    assert all(abs(new - old) <= old / 10**13 for new, old in zip(written, row, strict=True))


def test_a_row_of_decimals_is_unchanged():
    row = ["0.12345678901234567891", "0", "0.87654321098765432109"]
    assert decimals(list(map(Fraction, row))) == row


@pytest.mark.parametrize(
    ("number", "text"),
    [("0", "0"), ("1", "1"), ("7/10", "0.7"), ("2/3", "0.66666666666666667"), ("1e-400", "1e-400")],
)
def test_a_single_number_is_short(number, text):
    assert decimal(Fraction(number)) == text
