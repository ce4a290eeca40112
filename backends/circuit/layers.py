"""A circuit in which each node is a sum of products of two earlier nodes.

Nodes come in layers, and a layer reads only the nodes before it, so it is computed by a few array
operations. Nothing is ever subtracted. The derivatives of a circuit are more layers of the same kind.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from compile.program import searches
from compile.program.ragged import Ints, Mask, Ragged, offsets_of

ZERO, ONE = 0, 1  # the nodes that hold the constants


class Layer(NamedTuple):
    """Node `first + i` adds up `left * right` from `starts[i]` to the next start. No sum is empty."""

    first: int
    starts: Ints
    left: Ints
    right: Ints

    @property
    def nodes(self) -> slice:
        return slice(self.first, self.first + len(self.starts))


class Terms(NamedTuple):
    """The products of several layers, in the order of the nodes that add them up."""

    owners: Ints
    left: Ints
    right: Ints

    @classmethod
    def of(cls, layers: Sequence[Layer]) -> Terms:
        if not layers:
            return cls(*np.zeros((3, 0), np.int32))
        firsts, starts, left, right = zip(*layers, strict=True)
        counts, sizes = (np.fromiter(map(len, column), np.int64) for column in (starts, left))
        nodes = np.repeat(firsts - offsets_of(counts)[:-1], counts) + np.arange(counts.sum())
        places = np.concatenate(starts) + np.repeat(offsets_of(sizes)[:-1], counts)
        owners = np.repeat(nodes.astype(np.int32), np.diff(places, append=sizes.sum()))
        return cls(owners, np.concatenate(left), np.concatenate(right))


class Builder:
    """Adds layers to a circuit. Its methods take and give arrays of nodes."""

    def __init__(self, size: int = 2, layers: Sequence[Layer] = ()) -> None:
        self.size = size
        self.layers = list(layers)

    def inputs(self, count: int) -> Ints:
        """Nodes that no layer computes."""
        self.size += count
        return np.arange(self.size - count, self.size, dtype=np.int32)

    def layer(self, starts: Ints, left: Ints, right: Ints) -> Ints:
        """A node for each run of products. The runs begin at `starts`, and none is empty."""
        if len(starts):
            columns = (column.astype(np.int32, copy=False) for column in (starts, left, right))
            self.layers.append(Layer(self.size, *columns))
        return self.inputs(len(starts))

    def products(self, left: Ints, right: Ints) -> Ints:
        return self.layer(np.arange(len(left)), left, right)

    def sums(self, groups: Ints, count: int, left: Ints, right: Ints | None = None) -> Ints:
        """For each of so many groups, the sum of its products, in any order. An empty group is `ZERO`."""
        order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups, minlength=count)
        factors = np.full(len(left), ONE) if right is None else right[order]
        nodes = np.full(count, ZERO, np.int32)
        nodes[sizes > 0] = self.layer(offsets_of(sizes)[:-1][sizes > 0], left[order], factors)
        return nodes

    def graph(self, terms: Terms, count: int) -> Ints:
        """The nodes of so many sums, which may read each other in any order, as long as there is no cycle.

        The owners number the sums from 0. A factor is a node of the circuit, or the complement of a sum's
        number. Each sum needs a term.
        """
        factors, owners = np.append(terms.left, terms.right), np.append(terms.owners, terms.owners)
        is_new = factors < 0
        readers = Ragged.grouped(~factors[is_new], owners[is_new], count)
        heights = searches.levels(readers, np.bincount(owners[is_new], minlength=count))
        places = np.empty(count, np.int32)
        places[np.argsort(heights, kind="stable")] = np.arange(count)
        nodes = self.size + places
        factors[is_new] = nodes[~factors[is_new]]
        left, right = np.split(factors, 2)
        self.levels(places[terms.owners], left, right, np.cumsum(np.bincount(heights)))
        return nodes

    def product(self, nodes: Ints) -> int:
        while len(nodes) > 1:
            nodes = np.append(nodes, [ONE]) if len(nodes) % 2 else nodes
            nodes = self.products(nodes[::2], nodes[1::2])
        return int(nodes[0]) if len(nodes) else ONE

    def derivatives(self, roots: Ints, seeds: Ints, wanted: Ints) -> Ints:
        """The derivative of the sum of `seeds * roots` in each wanted node, with the seeds held constant."""
        between = self._depending_on(wanted)
        owners, left, right = Terms.of([layer for layer in self.layers if between[layer.nodes].any()])
        # The derivative in a node comes after the derivatives in those that read it, so the order reverses.
        nodes = np.flatnonzero(between)[::-1]
        slopes = np.full(self.size, ZERO, np.int32)
        slopes[nodes] = np.arange(len(nodes)) + self.size
        by_left, by_right, seeded = between[left], between[right], between[roots]
        children = np.concatenate([left[by_left], right[by_right], roots[seeded]])
        unread = nodes[np.bincount(children, minlength=self.size)[nodes] == 0]
        outer = [slopes[owners[by_left]], slopes[owners[by_right]], seeds[seeded], np.full_like(unread, ZERO)]
        inner = [right[by_left], left[by_right], np.full(seeded.sum() + len(unread), ONE)]
        groups = slopes[np.concatenate([children, unread])] - self.size
        cuts = np.searchsorted(-nodes, [-layer.first for layer in self.layers], side="right")
        self.levels(groups, np.concatenate(outer), np.concatenate(inner), np.append(cuts, len(nodes)))
        return slopes[wanted]

    def levels(self, groups: Ints, left: Ints, right: Ints, cuts: Ints) -> None:
        """Many layers at once: node `size + g` is the sum of group `g`, and layers end at the `cuts`."""
        order, offsets = np.argsort(groups, kind="stable"), offsets_of(np.bincount(groups))
        left, right = left[order].astype(np.int32), right[order].astype(np.int32)
        for start, end in pairwise(np.unique(np.append(cuts, 0)).tolist()):
            low, high = offsets[start], offsets[end]
            self.layer(offsets[start:end] - low, left[low:high], right[low:high])

    def _depending_on(self, nodes: Ints) -> Mask:
        found = np.zeros(self.size, bool)
        found[nodes] = True
        earliest = nodes.min(initial=self.size)
        for layer in self.layers:
            if layer.first > earliest:
                reads = found[layer.left] | found[layer.right]
                found[layer.nodes] |= np.logical_or.reduceat(reads, layer.starts)
        return found
