"""Which row of a file is its header, when titles or notes may stand above it."""

from collections.abc import Sequence
from typing import NamedTuple

from compile.errors import InputError
from compile.source import Location
from plp.language.tables.cells import looks_like_quantity
from plp.language.tables.sheets import PROBABILITY_HEADINGS, folded

_MISSING = {"", "-", "?", "na", "n/a", "#n/a", "nan", "none", "null", "unknown"}


class Line(NamedTuple):
    """A row that is not empty."""

    cells: list[str]
    location: Location
    follows_gap: bool

    @property
    def width(self) -> int:
        return sum(map(bool, self.cells))


def find_header(lines: Sequence[Line], named: Sequence[str]) -> int:
    """The index of the header among the first rows of a file, given the headings that the user has named.

    It is the first row, unless another is plain to see.
    """
    for index, line in enumerate(lines):
        if _has_known_headings(line, lines[index + 1 :], named):
            return index
    if any(folded(cell) in PROBABILITY_HEADINGS for cell in lines[0].cells):
        return 0
    for index, line in enumerate(lines):
        if any(map(looks_like_quantity, line.cells)) or not index:
            continue
        above, below = lines[:index], lines[index + 1 :]
        if _heads_numbers(line, below):
            starts_block = line.follows_gap and len(below) > 1 and not any(row.follows_gap for row in below)
            if starts_block or all(title.width < line.width for title in above):
                return index
            if (index == 1 or line.follows_gap) and line.width > 1:
                raise _two_headers(lines[0], line)
        elif line.width >= max([2, *(row.width for row in below[:1])]) and all(t.width == 1 for t in above):
            return index
    return 0


def _has_known_headings(line: Line, below: Sequence[Line], named: Sequence[str]) -> bool:
    cells = list(map(folded, line.cells))
    if named:
        is_title = line.width == 1 and bool(below) and below[0].width > 1
        return set(cells).issuperset(map(folded, named)) and not is_title
    # A value or a note may be the word too, but it does not stand above a number.
    columns = [column for column, cell in enumerate(cells) if cell in PROBABILITY_HEADINGS]
    if not columns or any(map(looks_like_quantity, cells)):
        return False
    return looks_like_quantity(_cell(below[0], columns[0])) if below else False


def _heads_numbers(line: Line, below: Sequence[Line]) -> bool:
    """Whether a row of text has a word above each column of numbers, of which there are some."""
    columns = range(len(line.cells)) if below else ()
    numeric = [column for column in columns if all(looks_like_quantity(_cell(row, column)) for row in below)]
    return bool(numeric) and not any(folded(line.cells[column]) in _MISSING for column in numeric)


def _cell(line: Line, column: int) -> str:
    return line.cells[column] if column < len(line.cells) else ""


def _two_headers(first: Line, second: Line) -> InputError:
    return InputError(
        f"this row has text above the numbers, so either it or line {first.location.line} is the header\n"
        "Remove the title or the row of units, or name the columns, as in load_facts(road(from, to), ...).",
        second.location,
    )
