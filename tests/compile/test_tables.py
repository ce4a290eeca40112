import doctest

import pytest

from compile import tables
from compile.source import Source


def test_the_example_in_the_docstring():
    results = doctest.testmod(tables)
    assert results.attempted and not results.failed


@pytest.mark.parametrize(
    ("text", "delimiter"),
    [
        ("name\nann\nbob\n", ","),
        ("name;town\n", ";"),
        ("name;town\n'ann', 'jr';'t Zand\nO'Hare, sr;x\n", ";"),
        ("a,tags\n" + "x,u;v\n" * 30, ","),
        ("Rates, by town\n" + "town\trate\n" + "x\t1,5\n" * 30, "\t"),
        ("a;b;c\n1;2\n1\n1;2;3\n", ";"),
        ('a|b\n"1,2,3"|"x\ny,z"\n', "|"),
    ],
)
def test_the_delimiter(text, delimiter):
    assert tables.read_sheet(Source("t.csv", text)).delimiter == delimiter


def test_the_header_is_the_first_row_with_the_most_of_the_named_headings():
    sheet = tables.read_sheet(Source("t.csv", "Rain,March\nday,rain,wind\n1,rain,wind\n"), ["rain", "wind"])
    assert (sheet.header.line, sheet.columns) == (2, [["1"], ["rain"], ["wind"]])
