"""library(db): the rows of a CSV file or of an SQLite database as certain facts. Nothing is written."""

import csv
import io
import math
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from compile.errors import InputError
from compile.files import read_text
from compile.source import Location
from plp.language.terms import Indicator, Real, Term

NULL = "None"  # as ProbLog shows it


class Relation(NamedTuple):
    predicate: Indicator
    rows: list[tuple[Term, ...]]


def csv_relation(path: Path, name: str, asked_at: Location) -> Relation:
    """The rows below the header. A column has the first type that all its cells fit: integer, float, atom."""
    reader = csv.reader(io.StringIO(read_text(path, asked_at)))
    try:
        numbered = [(reader.line_num, row) for row in reader if any(map(str.strip, row))]
    except csv.Error as error:
        raise InputError(f"{path}:{reader.line_num} is not CSV: {error}", asked_at) from None
    if not numbered:
        raise InputError(f"{path} is empty: it needs a header", asked_at)
    (_, header), *body = numbered
    for line, row in body:
        if len(row) != len(header):
            cause = f"{path}:{line} has {len(row)} cells, and the header has {len(header)}"
            raise InputError(
                f"{cause}\ncsv_load takes commas only. load_facts reads other tables too.", asked_at
            )
    columns = zip(*(row for _, row in body), strict=True)
    typed = [_typed(cells, heading, path, asked_at) for cells, heading in zip(columns, header, strict=False)]
    return Relation((name, len(header)), list(zip(*typed, strict=True)))


def _typed(cells: tuple[str, ...], heading: str, path: Path, asked_at: Location) -> list[Term]:
    kinds: list[Callable[[str], Term]] = [int, _real]
    for kind in kinds:
        try:
            return list(map(kind, cells))
        except ValueError:
            continue
    if _is_number(cells[0]):
        stray = next(cell for cell in cells if not _is_number(cell))
        raise InputError(f"the column {heading!r} of {path} starts with numbers, and has {stray!r}", asked_at)
    return [cell.strip() for cell in cells]


def _real(cell: str) -> Real:
    if not math.isfinite(value := float(cell)):
        raise ValueError(cell)
    return Real(value)


def _is_number(cell: str) -> bool:
    try:
        _real(cell)
    except ValueError:
        return False
    return True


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
