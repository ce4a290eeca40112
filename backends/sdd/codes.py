"""Variables with many values as blocks of bits, and a diagram over the bits as a circuit over the values.

The first bit of a block says which half of the values holds, the next which half of those, and so on. A path
that leaves a block early weighs the sum of the values that are still open, and one that skips it weighs 1.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from backends.circuit.layers import ONE, ZERO, Builder, Terms
from backends.sdd.bdd import FALSE, TRUE, Bdd, Bdds, Graph
from compile.logic.algebra import all_of
from compile.program.ragged import Ints, Ragged, offsets_of
from compile.program.searches import reachable


class Blocks:
    """The bits of some variables, which have these many values each, in this order."""

    def __init__(self, order: Sequence[int], sizes: Ints) -> None:
        self._order, self._sizes = np.array(order, int), sizes.tolist()
        offsets = offsets_of(np.frexp(sizes[self._order] - 1)[1])
        self._bits = Ragged(offsets, np.arange(offsets[-1]))
        self._firsts = dict(zip(order, offsets.tolist(), strict=False))
        self.bit_count = int(offsets[-1])
        self._owners = self._order[self._bits.owners].tolist()  # the variable of each bit

    def value(self, bdds: Bdds, variable: int, value: int) -> Bdd:
        """The formula that a variable has a value."""
        low, high, literals = 0, self._sizes[variable], list[Bdd]()
        while high - low > 1:
            middle = (low + high) // 2
            literals.append(bdds.literal(self._firsts[variable] + len(literals), value >= middle))
            low, high = (middle, high) if value >= middle else (low, middle)
        return all_of(bdds, literals)

    def branches(self, node: Bdd) -> tuple[int, int, list[Bdd]]:
        """The first bit and the number of a node's top variable, and the node's child for each value."""
        variable = self._owners[node.node_var()]
        first, size = self._firsts[variable], self._sizes[variable]
        return first, variable, _children(node, first, size)

    def circuit(self, graph: Graph, weights: Ragged, builder: Builder) -> Ints:
        """A node for the weight of each root. `weights` has a row of nodes for each variable."""
        blocks, depths = (
            np.append(own, [-1])[graph.variables] for own in (self._bits.owners, self._bits.positions)
        )
        entries = _entries(graph, blocks)
        halves = _halves(weights.take(self._order), builder)
        names = np.zeros(len(blocks), np.int32)  # as `Builder.graph` takes them
        names[[FALSE, TRUE]], names[entries] = (ZERO, ONE), ~np.arange(len(entries))
        owners, nodes, spans, found = np.arange(len(entries)), entries, blocks[entries], []
        for depth in range(self._bits.lengths.max(initial=1)):
            children = np.where(depths[nodes] == depth, graph.children[:, nodes], nodes)
            is_possible = children != FALSE
            owners, nodes = np.broadcast_to(owners, children.shape)[is_possible], children[is_possible]
            spans = halves.children[:, spans][is_possible]
            has_left = blocks[nodes] != blocks[entries[owners]]
            found.append((owners[has_left], halves.weights[spans[has_left]], names[nodes[has_left]]))
            owners, nodes, spans = owners[~has_left], nodes[~has_left], spans[~has_left]
        sums = builder.graph(Terms(*map(np.concatenate, zip(*found, strict=True))), len(entries))
        names[entries] = sums
        return names[graph.roots]


def _children(node: Bdd, bit: int, size: int) -> list[Bdd]:
    if size == 1:
        return [node]
    then, otherwise = node.cofactors() if node.node_var() == bit else (node, node)
    if size == 2:
        return [otherwise, then]
    return _children(otherwise, bit + 1, size // 2) + _children(then, bit + 1, size - size // 2)


class _Halves(NamedTuple):
    """Spans of values. The first are those of whole blocks, and one of several values has two halves."""

    children: Ints
    weights: Ints


def _halves(weights: Ragged, builder: Builder) -> _Halves:
    low, high, rounds = weights.offsets[:-1], weights.offsets[1:], []
    while len(low):
        rounds.append((low, is_split := high - low > 1))
        middle = (low + high)[is_split] // 2
        low, high = (
            np.column_stack([low[is_split], middle]).ravel(),
            np.column_stack([middle, high[is_split]]).ravel(),
        )
    starts = offsets_of(np.array([len(low) for low, _ in rounds], int))
    found = _Halves(np.zeros((2, starts[-1]), np.int32), np.zeros(starts[-1], np.int32))
    for number, (low, is_split) in reversed(list(enumerate(rounds))):
        found.weights[starts[number] : starts[number + 1]] = weights.values[low]
        split = starts[number] + np.flatnonzero(is_split)
        children = starts[number + 1] + np.arange(2 * len(split))
        found.children[:, split] = children.reshape(-1, 2).T
        if number:  # no path needs the weight of a whole block
            found.weights[split] = builder.sums(
                np.arange(len(children)) // 2, len(split), found.weights[children]
            )
    return found


def _entries(graph: Graph, blocks: Ints) -> Ints:
    """The nodes at which some path from a root enters a block."""
    children = graph.children[:, reached := reachable(Ragged.from_matrix(graph.children.T), graph.roots)]
    is_entry = np.zeros(len(blocks), bool)
    is_entry[graph.roots] = is_entry[children[blocks[children] != blocks[reached]]] = True
    is_entry[[FALSE, TRUE]] = False
    return np.flatnonzero(is_entry)
