"""Python's data as a sheet: a frame, columns by name, or rows. It imports neither pandas nor polars."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from compile.errors import InputError
from compile.source import Location, Source, Spans
from plp.language.tables.sheets import PROBABILITY_HEADINGS, Sheet, folded


def sheet_of(data: Any, name: str, named: Sequence[str] = ()) -> Sheet:
    """The data, which messages call `name`. `named` are headings that it is known to have."""
    if hasattr(data, "get_columns"):  # polars
        return _sheet(name, data.columns, [column.to_list() for column in data.get_columns()])
    if hasattr(data, "iloc") and hasattr(data, "columns"):  # pandas
        return _sheet(name, data.columns, [_values(column) for _, column in data.items()])
    if isinstance(data, Mapping):
        return _sheet(name, data, [_cells(column, f"the column {key!r}") for key, column in data.items()])
    rows = _cells(data, "a path, an open file, a data frame or rows")
    if rows and all(isinstance(row, Mapping) for row in rows):
        headings = list(dict.fromkeys(key for row in rows for key in row))
        return _sheet(name, headings, [[row.get(key) for row in rows] for key in headings])
    return _from_rows(name, rows, named)


def _from_rows(name: str, rows: list[Any], named: Sequence[str]) -> Sheet:
    headings = getattr(rows[0], "_fields", None) if rows else named
    rows = [row if isinstance(row, Iterable) and not isinstance(row, str) else (row,) for row in rows]
    rows = [row if type(row) is tuple else tuple(row) for row in rows]
    if headings is None and _is_header(rows, named):
        headings = rows.pop(0)
    width = len(rows[0]) if headings is None else len(headings)
    if odd := next((number for number, row in enumerate(rows, 1) if len(row) != width), None):
        raise InputError(f"row {odd} of {name} has {len(rows[odd - 1])} values, where the first has {width}")
    columns = list(zip(*rows, strict=True)) or [()] * width
    return _sheet(name, range(width) if headings is None else headings, columns)._replace(
        has_headings=headings is not None
    )


def _is_header(rows: list[tuple[Any, ...]], named: Sequence[str]) -> bool:
    """Rows are all data, unless the first has the headings that were named, or that of the probabilities."""
    if not all(isinstance(cell, str) for cell in rows[0]):
        return False
    if named:
        return set(map(folded, rows[0])).issuperset(map(folded, named))
    below = rows[1] if len(rows) > 1 else ()
    pairs = zip(rows[0], below, strict=False)
    return any(folded(cell) in PROBABILITY_HEADINGS and not str(value)[:1].isalpha() for cell, value in pairs)


def _cells(values: Any, expected: str) -> list[Any]:
    if not isinstance(values, Iterable) or isinstance(values, str | bytes):
        raise TypeError(f"expected values for {expected}, not {type(values).__name__}")
    if hasattr(values, "iloc"):
        return _values(values)
    return list(values.tolist() if hasattr(values, "tolist") else values)


def _values(series: Any) -> list[Any]:
    """A pandas column, which has several ways to mark a missing value."""
    values = series.tolist()
    if not series.hasnans:
        return list(values)
    return [None if missing else value for value, missing in zip(values, series.isna().tolist(), strict=True)]


def _sheet(name: str, headings: Iterable[Any], columns: Sequence[Sequence[Any]]) -> Sheet:
    """Its source has an empty line for each row, so that a message's line is the row's number."""
    lengths = set(map(len, columns))
    if len(lengths) > 1:
        raise InputError(f"the columns of {name} differ in length, from {min(lengths):,} to {max(lengths):,}")
    rows = range(max(lengths, default=0))
    source = Source(name, "\n" * len(rows))
    return Sheet(
        [str(h).strip() for h in headings], columns, Location(source, 0, 0), Spans(source, rows, rows)
    )
