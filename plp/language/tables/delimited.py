"""The text of a CSV file as a sheet."""

import csv
import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice

from compile.errors import InputError
from compile.source import Location, Source, Spans
from plp.language.tables.headers import Line, find_header
from plp.language.tables.memo import Memo
from plp.language.tables.sheets import Sheet

# A heading may hold a comma where the comma does not delimit, but hardly a tab or a semicolon.
DELIMITERS = "\t;,|"
SAMPLE = 60  # rows, in which the delimiter and the header are looked for
CHUNK = 10_000  # rows, whose equal cells are merged before more are read
NO_HEADER = "The first row must name the columns."

_LINE = re.compile(r".*\n|.+")
_Row = tuple[list[str], int, int]  # its cells, and where it starts and ends


def read_sheet(source: Source, named: Sequence[str] = (), asked_at: Location | None = None) -> Sheet:
    """The table in a file, less any titles above it. `named` are headings that it is known to have."""
    start, delimiter = _dialect(source.text)
    rows = _rows(source, start, delimiter)
    sample = list(islice(rows, SAMPLE))
    if not sample:
        raise InputError(f"{source.name} is empty\n{NO_HEADER}", asked_at)
    ends = [sample[0][1], *(end for _, _, end in sample)]
    lines = [
        Line([cell.strip() for cell in cells], Location(source, start, end), start > previous)
        for (cells, start, end), previous in zip(sample, ends, strict=False)
    ]
    index = find_header(lines, named)
    headings, header, _ = lines[index]
    columns, locations = _columns(chain(sample[index + 1 :], rows), len(headings), source)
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


def _rows(source: Source, start: int, delimiter: str) -> Iterator[_Row]:
    """The rows that are not empty."""
    end = start

    def lines() -> Iterator[str]:
        nonlocal end
        for match in _LINE.finditer(source.text, start):
            end = match.end()
            yield match[0]

    try:
        for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True, strict=True):
            if "".join(cells).strip():
                yield cells, start, end
            start = end
    except csv.Error as error:
        raise InputError(
            f"this row is not valid CSV: {error}\nCheck its quotes.", Location(source, start, end)
        ) from None


def _columns(rows: Iterator[_Row], width: int, source: Source) -> tuple[list[list[str]], Spans]:
    """The columns, as many as the widest row has."""
    columns: list[list[str]] = [[] for _ in range(width)]
    starts, ends, stripped = array("q"), array("q"), Memo(str.strip).__getitem__
    while chunk := list(islice(rows, CHUNK)):
        cells, chunk_starts, chunk_ends = zip(*chunk, strict=True)
        columns += [[""] * len(starts) for _ in range(max(map(len, cells)) - len(columns))]
        if min(map(len, cells)) < len(columns):
            cells = tuple(row + [""] * (len(columns) - len(row)) for row in cells)
        for column, texts in zip(columns, zip(*cells, strict=True), strict=True):
            column += map(stripped, texts)
        starts.extend(chunk_starts)
        ends.extend(chunk_ends)
    return columns, Spans(source, starts, ends)
