"""Numbers, truth values and columns, as the commands' text, JSON and CSV show them."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from plp.commands.formats import ratio_cell
from plp.language.printing import show_ratio
from plp.tasks.precision import Reported, tidy


def numbers(**named: Reported) -> dict[str, Any]:
    """Fields for JSON. Exact numbers are also given as ratios, under the key `exact`."""
    ratios = {name: show_ratio(number) for name, number in named.items() if isinstance(number, Fraction)}
    return {name: _plain(number) for name, number in named.items()} | ({"exact": ratios} if ratios else {})


def cell(number: Reported | None) -> object:
    """A number for CSV. A whole one stays a number, since text that starts with a minus is escaped."""
    if not isinstance(number, Fraction):
        return number
    return int(number) if number.denominator == 1 else ratio_cell(show_ratio(number))


def word(value: bool) -> str:
    return "true" if value else "false"


def aligned(rows: Iterable[Sequence[str]], indent: str = "") -> str:
    """Lines whose columns line up. The last column may be of any length."""
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    padded = ([text.ljust(width) for text, width in zip(row, widths, strict=True) if width] for row in rows)
    return "".join(f"{indent}{'  '.join(row)}".rstrip() + "\n" for row in padded)


def _plain(number: Reported) -> Reported:
    if not isinstance(number, Fraction):
        return number
    return tidy(number) if 0 < number < 1 else float(number)
