"""library(db): the rows of a CSV file or of an SQLite database as certain facts. Nothing is written."""

import math
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from compile.errors import InputError
from compile.files import read_text
from compile.source import Location, Source
from compile.tables import Sheet, read_sheet
from plp.language.tables.cells import Cells
from plp.language.terms import Indicator, Real, Term

NULL = "None"  # as ProbLog shows it


class Relation(NamedTuple):
    predicate: Indicator
    rows: list[tuple[Term, ...]]


def csv_relation(path: Path, name: str, asked_at: Location) -> Relation:
    """The rows below the header. A column has the first type that all its cells fit: integer, float, atom."""
    sheet = read_sheet(Source(str(path), read_text(path, asked_at)), (), asked_at, short_rows=False)
    cells = Cells(chain.from_iterable(sheet.columns), sheet.delimiter or ",")
    typed = [_typed(sheet, position, cells) for position in range(len(sheet.columns))]
    return Relation((name, len(typed)), list(zip(*typed, strict=True)))


def _typed(sheet: Sheet, position: int, cells: Cells) -> Sequence[Term]:
    column = sheet.columns[position]
    with suppress(ValueError):
        return list(map(int, column))
    numbers: list[Term] = []
    for row, text in enumerate(column):
        try:
            number = _real(text, cells)
        except InputError as error:
            raise InputError(error.message, sheet.locations[row].at(text)) from None
        if number is None and numbers:
            message = f"the column {sheet.headings[position]!r} starts with numbers, and has {text!r}"
            raise InputError(message, sheet.locations[row].at(text))
        if number is None:
            return column
        numbers.append(number)
    return numbers


def _real(text: str, cells: Cells) -> Real | None:
    """The number in a cell, as other tables write one or as Python does."""
    if type(term := cells.term(text)) is Real:
        return term
    with suppress(ValueError, OverflowError):
        if math.isfinite(value := float(term if type(term) is int else text)):
            return Real(value)
    return None


def sqlite_relations(path: Path, asked_at: Location) -> Iterator[Relation]:
    """Each table as a predicate of its name."""
    try:
        path.open("rb").close()  # SQLite's own message would not say why a file cannot be read
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as connection:
            for (table,) in connection.execute(
                "SELECT name FROM sqlite_master WHERE type = 'table'"
            ).fetchall():
                quoted = table.replace('"', '""')
                cursor = connection.execute(f'SELECT * FROM "{quoted}"')
                yield Relation((table, len(cursor.description)), [tuple(map(_term, row)) for row in cursor])
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}", asked_at) from None
    except sqlite3.Error as error:
        raise InputError(f"cannot read {path} as an SQLite database: {error}", asked_at) from None


def _term(value: int | float | str | bytes | None) -> Term:
    if isinstance(value, float):
        return Real(value)
    return NULL if value is None else value.hex() if isinstance(value, bytes) else value
