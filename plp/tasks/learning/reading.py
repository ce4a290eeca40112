"""Examples from wherever users keep them: files, data frames, and Python's own collections."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from compile.errors import InputError
from compile.files import read_text
from compile.monitor import Monitor
from compile.source import Location, Source, Spans
from compile.tables import DELIMITERS, Sheet, read_sheet
from plp.language.program import Program
from plp.language.tables.frames import as_record, named_columns, sheet_of
from plp.tasks.learning.examples import Examples, read_evidence
from plp.tasks.learning.tables import TableReader

TABLE_SUFFIXES = (".csv", ".tsv")
HEADER_REACH = 10_000  # characters


def read_examples(
    sources: Sequence[object], program: Program, count: str | None, monitor: Monitor
) -> Examples:
    """Each source is a path, a data frame, a mapping of columns, or an iterable of mappings."""
    examples = Examples()
    tables = TableReader(examples, {*program.predicates, *program.declared}, count, monitor)
    with monitor.stage("read examples") as details:
        for source in sources:
            if not isinstance(source, str | PathLike):
                _read_data(source, tables)
            elif (path := Path(source)).suffix.lower() in TABLE_SUFFIXES:
                _read_file(Source(str(path), read_text(path)), tables)
            else:
                read_evidence(Source(str(path), read_text(path)), examples, monitor)
        details.update(examples=len(examples), atoms=len(examples.columns))
    if not examples:
        raise InputError(
            "the examples observe nothing\n"
            "Give clauses such as evidence(rain, true). with a line of --- between examples,\n"
            "or a .csv file with a column for each atom."
        )
    return examples


def _read_file(source: Source, tables: TableReader) -> None:
    # The first cell that names one of the program's predicates shows the header, if titles stand above it.
    names = {name for name, _ in tables.predicates}
    cells = (cell.strip() for cell in re.split(rf'[{DELIMITERS}"\n]', source.text[:HEADER_REACH]))
    known = (cell for cell in cells if cell.partition("(")[0].casefold() in names)
    sheet = read_sheet(source, list(islice(known, 1)))
    headings = _rejoined(sheet.headings)
    tables.read(sheet._replace(headings=headings + [""] * (len(sheet.columns) - len(headings))))


def _rejoined(cells: Sequence[str]) -> list[str]:
    """The headings, of which one such as `edge(a,b)` has come apart unless it was in quotes."""
    headings: list[str] = []
    for cell in cells:
        if headings and headings[-1].count("(") > headings[-1].count(")"):
            headings[-1] += f",{cell}"
        else:
            headings.append(cell)
    return headings


def _read_data(data: Any, tables: TableReader) -> None:
    """Examples that are listed one by one may each be about other atoms, so they are not made a table."""
    if not isinstance(data, list | tuple) and named_columns(data) is not None:
        tables.read(sheet_of(data, "<examples>"))
        return
    rows = list(data)
    source = Source("<examples>", "\n" * len(rows))
    for number, row in enumerate(rows):
        record = as_record(row)
        pairs = list(record.items() if record is not None else row if isinstance(row, Iterable) else [row])
        if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
            raise TypeError(f"expected an example such as {{'rain': True}}, not {row!r:.60}")
        headings, columns = [str(atom) for atom, _ in pairs], [[value] for _, value in pairs]
        tables.read(Sheet(headings, columns, Location(source, 0, 0), Spans(source, [number], [number])))
