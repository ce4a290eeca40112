"""Python's data as columns. A kind of data that is not known here is refused, and never guessed at.

It imports none of NumPy, pandas and polars: whoever has their data has imported them.
"""

import sys
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

from compile.errors import InputError
from compile.source import Location, Source, Spans
from compile.tables import PROBABILITY_HEADINGS, Sheet, folded


def is_a(value: object, library: str, kind: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(library), kind, ()))


def as_record(row: Any) -> Mapping[Any, Any] | None:
    """A row's values by their names, if it has names."""
    if is_a(row, "pandas", "Series") and list(row.index) != list(range(len(row))):
        if not row.index.is_unique:
            raise InputError(f"a series has the label {row.index[row.index.duplicated()][0]!r} twice")
        return dict(zip(row.index, cells_of(row), strict=True))
    return row if isinstance(row, Mapping) else None


def named_columns(data: Any) -> list[tuple[Any, Any]] | None:
    """The headings and columns of a frame, a structured array, a mapping, or a list of records. Else None."""
    if is_a(data, "polars", "DataFrame"):
        return list(data.to_dict().items())
    if is_a(data, "pandas", "DataFrame"):
        return list(data.items())
    if is_a(data, "numpy", "ndarray") and data.dtype.names:
        return [(name, data[name]) for name in data.dtype.names]
    if isinstance(data, Mapping):
        if data and all(isinstance(column, Mapping) for column in data.values()):
            return _nested(data)
        require_aligned(data.values())
        return list(data.items())
    if hasattr(data, "columns"):
        raise TypeError(f"a {type(data).__name__} is not a pandas or polars data frame: convert it to one")
    if isinstance(data, list | tuple) and data and as_record(data[0]) is not None:
        records = [record for record in map(as_record, data) if record is not None]
        if len(records) < len(data):
            raise InputError("some rows name their values, and some do not")
        headings = dict.fromkeys(key for record in records for key in record)
        return [(key, [record.get(key) for record in records]) for key in headings]
    return None


def _nested(data: Mapping[Any, Mapping[Any, Any]]) -> list[tuple[Any, Any]] | None:
    """As a frame's `to_dict` gives. The keys that are text are the headings, and the others label rows."""
    labels = dict.fromkeys(key for inner in data.values() for key in inner)
    outer, inner = (any(isinstance(key, str) for key in keys) for keys in (data, labels))
    if outer == inner:
        raise InputError(
            "in this mapping of mappings, either set of keys could be the headings\n"
            'Pass the data frame itself, or its to_dict("list") or to_dict("records").'
        )
    if inner:
        return named_columns(list(data.values()))
    return [(heading, list(map(column.get, labels))) for heading, column in data.items()]


def require_aligned(tables: Iterable[Any]) -> None:
    """Rows are paired by position, where pandas would pair them by label, so the two must agree."""
    labels = [t.index for t in tables if is_a(t, "pandas", "Series") or is_a(t, "pandas", "DataFrame")]
    for other in (other for other in labels[1:] if len(other) == len(labels[0])):
        if not other.equals(labels[0]) and set(other) == set(labels[0]):
            raise InputError(
                "the inputs have their rows in different orders\nAlign them, as sort_index() does."
            )


def cells_of(column: Any) -> list[Any]:
    """A column's values, with None for the missing. A narrow float keeps the digits that it prints with."""
    if is_a(column, "polars", "Series"):
        kind = column.dtype
        loses_digits = kind.is_float() or getattr(kind, "time_zone", "") is None  # floats and plain datetimes
        return cells_of(column.to_numpy()) if loses_digits else list(column.to_list())
    if is_a(column, "pandas", "Series") or is_a(column, "pandas", "Index"):
        is_float = getattr(column.dtype, "categories", column).dtype.kind == "f"
        known = column.dropna() if column.hasnans else column
        values = cells_of(known.to_numpy()) if is_float else list(known.tolist())
        return values if known is column else _with_gaps(values, column.isna().tolist())
    if not hasattr(column, "__array__"):
        return list(column)
    import numpy as np

    if is_a(column, "numpy.ma", "MaskedArray") and column.ndim == 1:
        return _with_gaps(cells_of(column.compressed()), np.ma.getmaskarray(column).tolist())
    array = np.asanyarray(column)
    if array.dtype.kind in "mM":  # `tolist` would give the nanoseconds as integers
        return _with_gaps(list(array[~np.isnat(array)]), np.isnat(array).tolist())
    if array.dtype.kind == "f" and array.dtype.itemsize < 8:
        array = array.astype(str).astype(float)
    return list(array.tolist())


def _with_gaps(values: list[Any], missing: list[bool]) -> list[Any]:
    remaining = iter(values)
    return [None if is_missing else next(remaining) for is_missing in missing]


def sheet_of(data: Any, name: str, named: Sequence[str] = ()) -> Sheet:
    """The data, which messages call `name`. `named` are headings that it is known to have."""
    if (columns := named_columns(data)) is None:
        _require_values(data, "a path, an open file, a data frame or rows")
        rows = (
            list(zip(*map(cells_of, data.T), strict=True))
            if getattr(data, "ndim", 1) == 2
            else cells_of(data)
        )
        if (columns := named_columns(rows)) is None:
            return _from_rows(name, rows, named)
    for heading, column in columns:
        _require_values(column, f"the column {heading!r}", in_order=len(columns) > 1)
    return _sheet(name, [heading for heading, _ in columns], [cells_of(column) for _, column in columns])


def _require_values(values: Any, what: str, in_order: bool = False) -> None:
    is_unordered = in_order and isinstance(values, Set)
    if not isinstance(values, Iterable) or isinstance(values, str | bytes | Mapping) or is_unordered:
        raise TypeError(f"expected values for {what}, not {type(values).__name__}")


def _from_rows(name: str, rows: list[Any], named: Sequence[str]) -> Sheet:
    headings = getattr(rows[0], "_fields", None) if rows else named
    rows = [tuple(row) if isinstance(row, tuple | list) else _row(row) for row in rows]
    if headings is None and _is_header(rows, named):
        headings = rows.pop(0)
    width = len(rows[0]) if headings is None else len(headings)
    if odd := next((number for number, row in enumerate(rows, 1) if len(row) != width), None):
        raise InputError(f"row {odd} of {name} has {len(rows[odd - 1])} values, where the first has {width}")
    columns = list(zip(*rows, strict=True)) or [()] * width
    return _sheet(name, range(width) if headings is None else headings, columns)._replace(
        has_headings=headings is not None
    )


def _row(row: Any) -> tuple[Any, ...]:
    """Whatever is not a sequence of values is one value, and is refused later if it is no number or text."""
    is_single = isinstance(row, str | bytes | bytearray | Set | Mapping) or not isinstance(row, Iterable)
    return (row,) if is_single else tuple(cells_of(row))


def _is_header(rows: list[tuple[Any, ...]], named: Sequence[str]) -> bool:
    """Rows are all data, unless the first has the headings that were named, or that of the probabilities."""
    if not all(isinstance(cell, str) for cell in rows[0]):
        return False
    if named:
        return set(map(folded, rows[0])).issuperset(map(folded, named))
    below = rows[1] if len(rows) > 1 else ()
    pairs = zip(rows[0], below, strict=False)
    return any(folded(cell) in PROBABILITY_HEADINGS and not str(value)[:1].isalpha() for cell, value in pairs)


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
