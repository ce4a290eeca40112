"""Computing a circuit's layers, for one row of inputs or for a chunk of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from backends.circuit.layers import ZERO, Layer
from backends.kernels import Array
from backends.numbers import Numbers
from compile.program.ragged import Ints

BLOCK_TERMS = 512  # times a chunk's rows, they still fit in the processor's cache
LONGEST_UNPADDED = 4


class Block(NamedTuple):
    """Nodes with equally many terms. Each has a column in the two matrices."""

    nodes: Ints
    left: Ints
    right: Ints


class Pass:
    """Fills in the values of these layers' nodes, in an array with an entry or a row for each node."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self.layers = layers

    def __reduce__(self) -> tuple[type[Pass], tuple[Sequence[Layer]]]:
        return Pass, (self.layers,)

    def run(self, values: Array, numbers: Numbers) -> None:
        multiply = numbers.multiply
        if values.ndim == 1:
            for first, starts, left, right in self.layers:
                multiply(terms := values.take(left), values.take(right), out=terms)
                values[first : first + len(starts)] = numbers.add_runs(terms, starts)
            return
        # NumPy adds up whole rows far quicker than runs, so a chunk is worth sorting the nodes for.
        for nodes, left, right in self._blocks:
            multiply(terms := values.take(left, 0), values.take(right, 0), out=terms)
            values[nodes] = numbers.total(terms, (0,))

    @cached_property
    def _blocks(self) -> list[Block]:
        return [block for layer in self.layers for block in _blocks(layer)]


def _blocks(layer: Layer) -> Iterator[Block]:
    lengths = np.diff(layer.starts, append=len(layer.left))
    steps = 1 << np.maximum(np.frexp(lengths)[1] - 2, 0)  # padding adds at most half, and leaves few heights
    heights = np.where(lengths <= LONGEST_UNPADDED, lengths, -(-lengths // steps) * steps)
    left, right = np.append(layer.left, [ZERO]), np.append(layer.right, [ZERO])
    for height in np.unique(heights).tolist():
        members, depth = np.flatnonzero(heights == height), np.arange(height)[:, None]
        terms = np.where(depth < lengths[members], layer.starts[members] + depth, -1)
        width = max(BLOCK_TERMS // height, 1)
        for start in range(0, len(members), width):
            some = terms[:, start : start + width]
            yield Block(layer.first + members[start : start + width], left[some], right[some])
