"""Rows of differing lengths, in two flat arrays."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]

HALF = 32  # two numbers below 2³¹ share one sort key


def offsets_of(lengths: Ints) -> Ints:
    """Where each row starts, and then where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """The ranges with these starts and lengths, one after another."""
    offsets = offsets_of(lengths)
    found: Ints = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
    return found


def run_starts(values: Ints) -> Mask:
    """Whether each value differs from the one before it."""
    starts = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def distinct(values: Ints) -> Ints:
    """In order. Sorting is quicker than the hashing of `np.unique`."""
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def paired(major: Ints, minor: Ints) -> Ints:
    """Keys that sort as the pairs do."""
    keys: Ints = (major.astype(np.int64, copy=False) << HALF) | minor
    return keys


def unpaired(keys: Ints) -> tuple[Ints, Ints]:
    return keys >> HALF, keys & ((1 << HALF) - 1)


@dataclass(frozen=True, eq=False)
class Ragged:
    """Row `i` is `values[offsets[i]:offsets[i + 1]]`."""

    offsets: Ints
    values: NDArray[Any]

    @classmethod
    def of(cls, rows: Sequence[Sequence[Any]], dtype: DTypeLike = np.int32) -> Ragged:
        offsets = offsets_of(np.fromiter(map(len, rows), np.int64, len(rows)))
        return cls(offsets, np.fromiter(chain.from_iterable(rows), dtype, offsets[-1]))

    @classmethod
    def from_matrix(cls, matrix: NDArray[Any]) -> Ragged:
        return cls(np.arange(len(matrix) + 1) * matrix.shape[1], matrix.ravel())

    @classmethod
    def grouped(cls, keys: Ints, values: NDArray[Any], count: int) -> Ragged:
        """Row `k` holds the values whose key is `k`, in their order."""
        # A plain sort of each key with its place is up to ten times as quick as a stable `argsort`.
        _, places = unpaired(np.sort(paired(keys, np.arange(len(keys)))))
        return cls(offsets_of(np.bincount(keys, minlength=count)), values[places])

    @classmethod
    def concatenate(cls, parts: Iterable[Ragged]) -> Ragged:
        lengths, values = zip(*((part.lengths, part.values) for part in parts), strict=True)
        return cls(offsets_of(np.concatenate(lengths)), np.concatenate(values))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> NDArray[Any]:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def owners(self) -> Ints:
        """The row of each value."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    @property
    def positions(self) -> Ints:
        """The place of each value within its row."""
        found: Ints = np.arange(len(self.values)) - self.offsets[self.owners]
        return found

    def with_values(self, values: NDArray[Any]) -> Ragged:
        return Ragged(self.offsets, values)

    def take(self, rows: Ints) -> Ragged:
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        return Ragged(offsets_of(lengths), self.values[ranges(starts, lengths)])

    def keep(self, wanted: Mask) -> Ragged:
        """The same rows, with only these values."""
        if wanted.all():
            return self
        return Ragged(offsets_of(self.count(wanted)), self.values[wanted])

    def count(self, flagged: Mask) -> Ints:
        """How many of each row's values are flagged."""
        return np.bincount(self.owners[flagged], minlength=len(self))

    def first_peaks(self) -> Ints:
        """Where in the values each row has its first maximum. No row may be empty."""
        peaks = np.maximum.reduceat(self.values, self.offsets[:-1])
        places: Ints = np.flatnonzero(self.values == peaks[self.owners])
        return np.take(places, np.searchsorted(places, self.offsets[:-1]))

    def tuples(self) -> list[tuple[Any, ...]]:
        values = tuple(self.values.tolist())
        return [values[start:end] for start, end in pairwise(self.offsets.tolist())]
