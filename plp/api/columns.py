"""The inputs of a batch, as arrays or as columns by name."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from compile.errors import InputError
from plp.language.tables.frames import as_record, is_a, named_columns

Floats: TypeAlias = NDArray[np.float64]


class Columns(NamedTuple):
    """Some columns of a wider table, and their places in it. A single row serves for every row."""

    places: list[int]
    values: NDArray[Any]

    def rows(self, chunk: slice) -> Floats:
        return np.asarray(self.values[chunk] if len(self.values) != 1 else self.values, float)


def read_columns(given: Any, what: str, names: Sequence[str], place: Callable[[Any], int | None]) -> Columns:
    """`given` is None, an array with a column for each name, or any table whose columns have names.

    `place` finds the column of a key, or gives None for one that is to be ignored.
    """
    if given is None:
        return Columns([], np.empty((1, 0)))
    if (named := by_name(given)) is None:
        values = np.atleast_2d(numbers(given, what))
        if values.shape[1:] != (len(names),):
            raise InputError(f"the {what} must have the shape (rows, {len(names)}), not {values.shape}")
        return Columns(list(range(len(names))), values)
    columns = [np.atleast_1d(numbers(column, f"{what} for {key}")) for key, column in named]
    if any(column.ndim > 1 for column in columns):
        raise InputError(f"each column of the {what} must be one value, or a list of them")
    rows, found = row_count(*columns), dict[int, NDArray[Any]]()
    for (key, _), column in zip(named, columns, strict=True):
        if (index := place(key)) in found:
            raise InputError(f"the {what} has two columns for {names[index]}")
        if index is not None:
            found[index] = np.broadcast_to(column, rows)
    return Columns(list(found), np.array(list(found.values())).reshape(len(found), rows).T)


def by_name(given: Any) -> list[tuple[Any, Any]] | None:
    """The names and the columns, or None if they go by position.

    A series is one row if it has names for labels, and otherwise the one column that it is named for.
    """
    if is_a(given, "pandas", "Series") or is_a(given, "polars", "Series"):
        is_named = isinstance(given.name, str) and bool(given.name)
        is_row = not is_named or any(isinstance(label, str) for label in getattr(given, "index", ()))
        given = as_record(given) if is_row else {given.name: given}
    named = named_columns(given)
    return None if named and [key for key, _ in named] == list(range(len(named))) else named


def row_count(*arrays: NDArray[Any]) -> int:
    counts = sorted({len(array) for array in arrays} - {1})
    if len(counts) > 1:
        raise InputError(f"the inputs differ in their numbers of rows: {counts[0]:,} and {counts[-1]:,}")
    return counts[0] if counts else 1


def numbers(given: Any, what: str) -> NDArray[Any]:
    """None, a masked value and a frame's mark for a missing one become NaN. Plain arrays are not copied."""
    try:
        parts = given if isinstance(given, list | tuple) else [given]
        is_masked = any(isinstance(part, np.ma.MaskedArray) for part in parts)
        values = np.ma.array(given, float).filled(np.nan) if is_masked else np.asarray(given)
        if values.dtype.kind in "biuf":
            return values
        if values.dtype.kind not in "OU":
            raise TypeError(f"they have the type {values.dtype}")
        if hasattr(given, "isna"):
            values = np.where(given.isna(), np.nan, values)
        return values.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"the {what} must be numbers: {error}") from None
