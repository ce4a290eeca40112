"""Sorting and grouping of integers that are not negative, and of rows of them."""

import numpy as np
from numpy.typing import NDArray

from compile.program.ragged import Ints, Mask, Ragged, offsets_of, paired, ranges, run_starts, unpaired


def stable_order(keys: Ints) -> Ints:
    """The keys here come in long ascending runs, which only the stable sort profits from."""
    return np.argsort(keys, kind="stable")


def sorted_rows(rows: Ragged) -> Ragged:
    return rows.with_values(unpaired(np.sort(paired(rows.owners, rows.values), kind="stable"))[1])


def ranked(values: Ints) -> tuple[Ints, Ints]:
    """The distinct values in order, and the index of each value among them."""
    order, ranks = stable_order(values), np.empty(len(values), np.int64)
    ordered = values[order]
    starts = run_starts(ordered)
    ranks[order] = renumbering(starts)
    return ordered[starts], ranks


def renumbering(kept: Mask) -> Ints:
    """The index of each kept item among those that are kept."""
    return np.cumsum(kept) - 1


def flagged(indices: Ints, count: int) -> Mask:
    mask = np.zeros(count, bool)
    mask[indices] = True
    return mask


def least(groups: Ints, values: Ints, count: int) -> Ints:
    """The least value of each group. For an empty one it is greater than any."""
    found = np.full(count, np.iinfo(values.dtype).max, values.dtype)
    np.minimum.at(found, groups, values)
    return found


def greatest(groups: Ints, values: Ints, count: int) -> Ints:
    """The greatest value of each group, or -1 for an empty one."""
    found = np.full(count, -1, values.dtype)
    np.maximum.at(found, groups, values)
    return found


def uniform(groups: Ints, values: Ints, count: int) -> Mask:
    """Whether each group has values, and they are all the same."""
    same: Mask = least(groups, values, count) == greatest(groups, values, count)
    return same


def best(groups: Ints, scores: NDArray[np.float64] | Ints, count: int) -> Ints:
    """The index of each group's first item of the highest score. No group may be empty."""
    peaks = np.full(count, -1, scores.dtype)
    np.maximum.at(peaks, groups, scores)
    places = np.flatnonzero(scores == peaks[groups])
    return least(groups[places], places, count)


def side_by_side(left: Ragged, right: Ragged) -> Ragged:
    """Each row of `left`, followed by the same row of `right`."""
    offsets = left.offsets + right.offsets
    values = np.empty(offsets[-1], np.result_type(left.values, right.values))
    values[ranges(offsets[:-1], left.lengths)] = left.values
    values[ranges(offsets[:-1] + left.lengths, right.lengths)] = right.values
    return Ragged(offsets, values)


def pairs_within(rows: Ragged) -> tuple[Ints, Ints]:
    """Cut each row into pairs, of which the last may be short: their offsets, and each value's pair."""
    offsets = offsets_of((rows.lengths + 1) >> 1)
    return offsets, offsets[rows.owners] + (rows.positions >> 1)


def row_ranks(rows: Ragged) -> Ints:
    """Numbers that are equal for equal rows, and sort as the rows do in a dictionary. An empty row has 0."""
    while rows.lengths.max(initial=0) > 1:
        offsets, pairs = pairs_within(rows)
        halves = np.zeros((2, offsets[-1]), np.int64)
        halves[rows.positions & 1, pairs] = rows.values + 1
        rows = Ragged(offsets, ranked(paired(halves[0], halves[1]))[1])
    ranks = np.zeros(len(rows), np.int64)
    ranks[rows.owners] = rows.values + 1
    return ranks
