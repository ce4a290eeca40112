"""The one reader of CSV files: facts, examples and the records of belief networks all start as a `Sheet`.

>>> sheet = read_sheet(Source("roads.csv", "Roads of 2024\\n\\nfrom;km\\nGhent;12,5\\n"))
>>> sheet.headings, sheet.columns, sheet.locations[0].line
(['from', 'km'], [['Ghent'], ['12,5']], 4)
"""

import csv
import re
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, compress, islice, repeat
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple

from compile.errors import InputError
from compile.source import Location, Source, Spans

# A heading may hold a comma where the comma does not delimit, but hardly a tab or a semicolon.
DELIMITERS = "\t;,|"
SAMPLE = 60  # rows, in which the delimiter and the header are looked for
WINDOW = 10  # rows, which must agree on the delimiter
CHUNK = 2_000  # rows, whose equal cells are merged before more are read
PROBABILITY_HEADINGS = ("probability", "prob")
NO_HEADER = "The first row must name the columns."

_LINE = re.compile(r".*\n|.+")
_QUANTITY = re.compile(
    r"-?(?:(?:0|[1-9]\d*)?[.,]\d+(?:[eE][-+]?\d+)?|0|[1-9]\d*(?:[eE][-+]\d+)?)\s*(?:%|/\s*\d+)?"
)
_MISSING = {"", "-", "?", "na", "n/a", "#n/a", "nan", "none", "null", "unknown"}


class Sheet(NamedTuple):
    """Columns under headings, before they mean anything.

    From a file, every cell is text without the spaces round it. From Python, a missing one is None.
    """

    headings: Sequence[str]  # "" for a column that has none
    columns: Sequence[Sequence[Any]]
    header: Location
    locations: Spans  # of the rows
    delimiter: str | None = None  # None if it is not from a file
    has_headings: bool = True  # otherwise they are the columns' positions, from 0

    def find(self, *headings: str) -> list[int]:
        """The positions of the columns that have one of these headings, in any case and spacing."""
        wanted = set(map(folded, headings))
        return [position for position, heading in enumerate(self.headings) if folded(heading) in wanted]

    def position(self, heading: str | int) -> int:
        """The one column with this heading. An integer is a position, as in a Python list."""
        count = len(self.headings)
        if isinstance(heading, str):
            found = self.find(heading)
        else:
            found = [heading % count] if -count <= heading < count else []
        if len(found) > 1:
            found = [position for position in found if self.headings[position] == heading] or found
        if len(found) > 1:
            raise InputError(f"more than one column is headed {heading!r}: rename one", self.header)
        if not found:
            listed = ", ".join(map(repr, filter(None, self.headings)))
            raise InputError(f"there is no column {heading!r} among {listed}", self.header)
        return found[0]

    def require_heading(self, position: int) -> None:
        """Refuse a cell under no heading. It may come from an unquoted delimiter, which shifts the others."""
        if not self.headings[position] and any(column := self.columns[position]):
            raise InputError(
                f"this row has a cell under no heading: the header, on line {self.header.line}, "
                f"has {sum(map(bool, self.headings))}\n"
                f"{NO_HEADER} Put quotes round a cell that holds the delimiter.",
                self.locations[next(row for row, cell in enumerate(column) if cell)],
            )


def folded(heading: str) -> str:
    return " ".join(heading.casefold().split())


def looks_like_quantity(text: str) -> bool:
    """Whether it is a number, a percentage or a ratio."""
    return bool(_QUANTITY.fullmatch(text))


def read_sheet(
    source: Source,
    named: Sequence[str] = (),
    asked_at: Location | None = None,
    *,
    delimiters: str = DELIMITERS,
    short_rows: bool = True,
) -> Sheet:
    """The table in a file, less any titles above it.

    `named` are headings that it is known to have, and its delimiter is one of `delimiters`. With
    `short_rows`, a row may leave out its last cells, which are then empty.
    """
    stated = re.match(r"sep=(.)\n", source.text)  # as Excel reads it
    start, delimiter = (stated.end(), stated[1]) if stated else (0, _delimiter(source.text, delimiters))
    chunks = _chunks(source, start, delimiter)
    first = next(chunks, None)
    if first is None:
        raise InputError(f"{source.name} is empty\n{NO_HEADER}", asked_at)
    lines = [
        _Line([cell.strip() for cell in cells], Location(source, start, end), start > previous)
        for cells, start, end, previous in zip(*first, [first.starts[0], *first.ends][:SAMPLE], strict=False)
    ]
    index = _find_header(lines, named)
    headings, header, _ = lines[index]
    width = max(position for position, heading in enumerate(headings, 1) if heading)
    below = chain([_Rows._make(part[index + 1 :] for part in first)], chunks)
    columns, locations = _columns(below, width, source, short_rows)
    sheet = Sheet(headings[:width] + [""] * (len(columns) - width), columns, header, locations, delimiter)
    for position in range(width, len(columns)):
        sheet.require_heading(position)
    sheet = sheet._replace(headings=headings[:width], columns=columns[:width])
    _refuse_second_header(sheet)
    return sheet


def _delimiter(text: str, delimiters: str) -> str:
    """The delimiter of the first rows that agree on one, as those below any titles do."""
    # The sniffer is shown no quotes, since it would take an apostrophe for one.
    unquoted = re.sub(r""""[^"]*"|['"]""", "_", text[:100_000])
    lines = re.findall(r"^.*\w.*$", unquoted, re.MULTILINE)[:SAMPLE]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(delimiters)
    for start, line in enumerate(lines[:-1]):
        if any(delimiter in line for delimiter in delimiters):
            with suppress(csv.Error):
                return sniffer.sniff("\n".join(lines[start : start + WINDOW]), delimiters).delimiter
    fallback = "," if "," in delimiters else delimiters[0]
    return next((delimiter for delimiter in delimiters if lines and delimiter in lines[0]), fallback)


class _Rows(NamedTuple):
    """Some rows that are not empty, and the offsets where each starts and ends."""

    cells: list[list[str]]
    starts: list[int]
    ends: list[int]


def _chunks(source: Source, start: int, delimiter: str) -> Iterator[_Rows]:
    """The rows, many at a time, so that no loop in Python visits each."""
    offsets = array("q", chain([start], map(re.Match.end, _LINE.finditer(source.text, start))))
    lines = map(itemgetter(0), _LINE.finditer(source.text, start))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    numbered = zip(reader, map(attrgetter("line_num"), repeat(reader)), strict=False)
    while True:
        chunk: list[tuple[list[str], int]] = []
        try:
            chunk += islice(numbered, CHUNK)
        except csv.Error as error:
            place = Location(source, offsets[chunk[-1][1]] if chunk else start, offsets[reader.line_num])
            raise InputError(f"this row is not valid CSV: {error}\nCheck its quotes.", place) from None
        if not chunk:
            return
        cells, last_lines = zip(*chunk, strict=True)
        ends = list(map(offsets.__getitem__, last_lines))
        starts, start = [start, *ends[:-1]], ends[-1]
        filled = list(map(str.strip, map("".join, cells)))
        if any(filled):
            yield _Rows._make(list(compress(part, filled)) for part in (cells, starts, ends))


def _columns(
    chunks: Iterator[_Rows], width: int, source: Source, short_rows: bool
) -> tuple[list[list[str]], Spans]:
    """The columns, as many as the header or the widest row has."""
    columns: list[list[str]] = [[] for _ in range(width)]
    starts, ends, known = array("q"), array("q"), dict[str, str]()
    for cells, chunk_starts, chunk_ends in filter(attrgetter("cells"), chunks):
        columns += [[""] * len(starts) for _ in range(max(map(len, cells)) - len(columns))]
        if (least := min(map(len, cells))) < width and not short_rows:
            row = list(map(len, cells)).index(least)
            place = Location(source, chunk_starts[row], chunk_ends[row])
            raise InputError(f"this row has only {least} of the header's {width} cells", place)
        if least < len(columns):
            cells = [row + [""] * (len(columns) - len(row)) for row in cells]
        for column, texts in zip(columns, zip(*cells, strict=True), strict=True):
            stripped = list(map(str.strip, texts))
            repeats = len(set(stripped)) < len(stripped)
            column += map(known.setdefault, stripped, stripped) if repeats else stripped
        starts.extend(chunk_starts)
        ends.extend(chunk_ends)
    return columns, Spans(source, starts, ends)


def _refuse_second_header(sheet: Sheet) -> None:
    """Such as two files leave when they are joined."""
    if sheet.headings[-1] in sheet.columns[-1]:
        for row, cells in enumerate(zip(*sheet.columns, strict=True)):
            if list(cells) == sheet.headings:
                raise InputError("this row repeats the header", sheet.locations[row])


class _Line(NamedTuple):
    """A row that is not empty, and may be the header."""

    cells: list[str]
    location: Location
    follows_gap: bool

    @property
    def width(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def has_quantity(self) -> bool:
        return any(map(looks_like_quantity, self.cells))

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def _find_header(lines: Sequence[_Line], named: Sequence[str]) -> int:
    """The index of the header among the first rows. It is the first, unless another is plain to see."""
    known = [_known_headings(line, lines[index + 1 :], named) for index, line in enumerate(lines)]
    if any(known):
        return known.index(max(known))
    first = lines[0]
    has_index = not first.cells[0] and all(first.cells[1:])  # as pandas writes it
    if has_index or any(folded(cell) in PROBABILITY_HEADINGS for cell in first.cells):
        return 0
    for index, line in enumerate(lines):
        above, below = lines[:index], lines[index + 1 :]
        if above and not line.has_quantity and _is_under_titles(line, above, below):
            return index
    return 0


def _known_headings(line: _Line, below: Sequence[_Line], named: Sequence[str]) -> int:
    """How many of the named headings it has, or with none named, whether it heads the probabilities."""
    cells = list(map(folded, line.cells))
    if named:
        is_title = line.width == 1 and bool(below) and below[0].width > 1
        return 0 if is_title else len(set(cells).intersection(map(folded, named)))
    # A value or a note may be the word too, but it does not stand above a number.
    columns = [column for column, cell in enumerate(cells) if cell in PROBABILITY_HEADINGS]
    return bool(
        columns and below and not line.has_quantity and looks_like_quantity(below[0].cell(columns[0]))
    )


def _is_under_titles(line: _Line, above: Sequence[_Line], below: Sequence[_Line]) -> bool:
    """Whether a row of text is the header. It is refused if the rows above it could be a table too."""
    columns = range(len(line.cells)) if below else ()
    numeric = [column for column in columns if all(looks_like_quantity(row.cell(column)) for row in below)]
    heads_numbers = bool(numeric) and not any(folded(line.cells[column]) in _MISSING for column in numeric)
    if heads_numbers and line.follows_gap and len(below) > 1 and not any(row.follows_gap for row in below):
        return True
    if max(title.width for title in above) >= (line.width if heads_numbers else min(line.width, 2)):
        if heads_numbers and line.width > 1 and (len(above) == 1 or line.follows_gap):
            raise _two_headers(above[0], line)
        return False
    if not (1 < below[0].width <= line.width if below else line.follows_gap):
        return False
    first, is_apart = above[0], any(row.follows_gap for row in (*above[1:], line))
    is_title = first.width == 1 and (len(above) == 1 or heads_numbers)
    if not (is_apart or is_title or first.has_quantity or first.cells[0].startswith("#")):
        raise _two_headers(first, line)
    return True


def _two_headers(first: _Line, second: _Line) -> InputError:
    return InputError(
        f"this row has other columns than those above it, so either it or line {first.location.line} is the "
        "header\nIf it is data, give it the header's columns. Otherwise remove the titles or the units, or\n"
        "name the columns, as in load_facts(road(from, to), ...).",
        second.location,
    )
