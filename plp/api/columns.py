"""The inputs of a batch, as arrays or as columns by name."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from compile.errors import InputError

Floats: TypeAlias = NDArray[np.float64]


class Columns(NamedTuple):
    """Some columns of a wider table, and their places in it. A single row serves for every row."""

    places: list[int]
    values: NDArray[Any]

    def rows(self, chunk: slice) -> Floats:
        return np.asarray(self.values[chunk] if len(self.values) != 1 else self.values, float)


def read_columns(given: Any, what: str, names: Sequence[str], place: Callable[[Any], int | None]) -> Columns:
    """`given` is None, an array with a column for each name, a mapping, or a pandas or polars frame.

    `place` finds the column of a key, or gives None for one that is to be ignored.
    """
    if given is None:
        return Columns([], np.empty((1, 0)))
    keys = list(given if isinstance(given, Mapping) else getattr(given, "columns", ()))
    if not isinstance(given, Mapping) and not any(isinstance(key, str) for key in keys):
        values = np.atleast_2d(numbers(given, what))
        if values.shape[1:] != (len(names),):
            raise InputError(f"the {what} must have the shape (rows, {len(names)}), not {values.shape}")
        return Columns(list(range(len(names))), values)
    columns = [np.atleast_1d(numbers(given[key], f"{what} for {key}")) for key in keys]
    if any(column.ndim > 1 for column in columns):
        raise InputError(f"each column of the {what} must be one value, or a list of them")
    rows, found = row_count(*columns), dict[int, NDArray[Any]]()
    for key, column in zip(keys, columns, strict=True):
        if (index := place(key)) in found:
            raise InputError(f"the {what} has two columns for {names[index]}")
        if index is not None:
            found[index] = np.broadcast_to(column, rows)
    return Columns(list(found), np.array(list(found.values())).reshape(len(found), rows).T)


def row_count(*arrays: NDArray[Any]) -> int:
    counts = sorted({len(array) for array in arrays} - {1})
    if len(counts) > 1:
        raise InputError(f"the inputs differ in their numbers of rows: {counts[0]:,} and {counts[-1]:,}")
    return counts[0] if counts else 1


def numbers(given: Any, what: str) -> NDArray[Any]:
    """None, and a frame's own mark for a missing value, become NaN. An array of numbers is not copied."""
    try:
        values = np.asarray(given)
        if values.dtype.kind in "biuf":
            return values
        if hasattr(given, "isna"):
            values = np.where(given.isna(), np.nan, values)
        return values.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"the {what} must be numbers: {error}") from None
