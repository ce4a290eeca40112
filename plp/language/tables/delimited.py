"""The text of a CSV file as a sheet."""

import csv
import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import chain, compress, groupby, islice, repeat
from operator import attrgetter, itemgetter
from typing import NamedTuple

from compile.errors import InputError
from compile.source import Location, Source, Spans
from plp.language.tables.headers import Line, find_header
from plp.language.tables.sheets import Sheet

# A heading may hold a comma where the comma does not delimit, but hardly a tab or a semicolon.
DELIMITERS = "\t;,|"
SAMPLE = 60  # rows, in which the delimiter and the header are looked for
CHUNK = 2_000  # rows, whose equal cells are merged before more are read
NO_HEADER = "The first row must name the columns."

_LINE = re.compile(r".*\n|.+")


class _Rows(NamedTuple):
    """Some rows that are not empty, and the offsets where each starts and ends."""

    cells: list[list[str]]
    starts: list[int]
    ends: list[int]


def read_sheet(source: Source, named: Sequence[str] = (), asked_at: Location | None = None) -> Sheet:
    """The table in a file, less any titles above it. `named` are headings that it is known to have."""
    start, delimiter = _dialect(source.text)
    chunks = _chunks(source, start, delimiter)
    first = next(chunks, None)
    if first is None:
        raise InputError(f"{source.name} is empty\n{NO_HEADER}", asked_at)
    lines = [
        Line([cell.strip() for cell in cells], Location(source, start, end), start > previous)
        for cells, start, end, previous in zip(*first, [first.starts[0], *first.ends][:SAMPLE], strict=False)
    ]
    index = find_header(lines, named)
    headings, header, _ = lines[index]
    below = _Rows(first.cells[index + 1 :], first.starts[index + 1 :], first.ends[index + 1 :])
    columns, locations = _columns(chain([below], chunks), len(headings), source)
    headings += [""] * (len(columns) - len(headings))
    return Sheet(headings, columns, header, locations, delimiter)


def _dialect(text: str) -> tuple[int, str]:
    """Where the rows start, and the delimiter: the one that Excel's `sep=` names, or the most regular."""
    if stated := re.match(r"sep=(.)\n", text):
        return stated.end(), stated[1]
    lines = re.findall(r"^.*\w.*$", re.sub(r'"[^"]*"', "_", text[:100_000]), re.MULTILINE)[:SAMPLE]

    def regularity(delimiter: str) -> int:
        """The most lines in a row that have it equally often."""
        runs = groupby(line.count(delimiter) for line in lines)
        return max((len(list(run)) for count, run in runs if count), default=0)

    best = max(DELIMITERS, key=regularity)
    if regularity(best) > 1 and (best in lines[-1] or 2 * regularity(best) > len(lines)):
        return 0, best
    return 0, next((delimiter for delimiter in DELIMITERS if lines and delimiter in lines[0]), ",")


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


def _columns(chunks: Iterator[_Rows], width: int, source: Source) -> tuple[list[list[str]], Spans]:
    """The columns, as many as the widest row has."""
    columns: list[list[str]] = [[] for _ in range(width)]
    starts, ends, known = array("q"), array("q"), dict[str, str]()
    for cells, chunk_starts, chunk_ends in filter(attrgetter("cells"), chunks):
        columns += [[""] * len(starts) for _ in range(max(map(len, cells)) - len(columns))]
        if min(map(len, cells)) < len(columns):
            cells = [row + [""] * (len(columns) - len(row)) for row in cells]
        for column, texts in zip(columns, zip(*cells, strict=True), strict=True):
            stripped = list(map(str.strip, texts))
            repeats = len(set(stripped)) < len(stripped)
            column += map(known.setdefault, stripped, stripped) if repeats else stripped
        starts.extend(chunk_starts)
        ends.extend(chunk_ends)
    return columns, Spans(source, starts, ends)
