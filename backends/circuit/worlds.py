"""The best world, and worlds at random, by descending a circuit from its root.

The root's terms must exclude each other at every sum, and no product may read a choice twice.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from backends.circuit.layers import Terms
from backends.circuit.model import FIRST_WEIGHT, CircuitModel
from backends.model import UNMADE, World
from backends.numbers import Maxima, WideFloats
from compile.errors import ImpossibleEvidence
from compile.program.ragged import Ints, Mask, Ragged, offsets_of

if TYPE_CHECKING:
    from backends.model import Evidence, Floats

CHUNK_OUTCOMES = 1 << 22  # worlds times choices


@dataclass(frozen=True, eq=False)
class CircuitWorlds(CircuitModel):
    """A choice that a descent does not meet is unmade, unless it is `free`: then any outcome will do."""

    offsets: Ints  # of each choice's outcome columns
    free: Mask

    @classmethod
    def of(cls, model: CircuitModel, offsets: Ints, free: Mask) -> CircuitWorlds:
        return cls(model.size, model.columns, model.forward, model.outputs, offsets, free)

    def best(self, weights: Floats, evidence: Evidence) -> World:
        choices = Ragged(self.offsets, weights.ravel())
        favourites = choices.first_peaks()
        # Relative to its best outcome, a free choice weighs 1 where it is left out, as it does in a sum.
        scales = np.where(self.free, choices.values[favourites], 1.0)
        with np.errstate(divide="ignore"):
            values = self.values(np.log(choices.values / scales[choices.owners]), evidence.ravel(), Maxima())
        if np.isneginf(logarithm := values[self.outputs.evidence]):
            raise ImpossibleEvidence
        terms, offsets = self._terms
        picks = Ragged(offsets, values[terms.left] + values[terms.right]).first_peaks()
        outcomes = np.where(self.free, favourites - self.offsets[:-1], UNMADE)[None]
        self._descend(outcomes, picks.__getitem__)
        return World(float(logarithm + np.log(scales).sum()), outcomes[0])

    def sample(self, weights: Floats, evidence: Evidence, count: int, random: np.random.Generator) -> Ints:
        numbers, (terms, offsets) = WideFloats(), self._terms
        with np.errstate(all="ignore"):
            values = self.values(numbers.encode(weights.ravel()), evidence.ravel(), numbers)
            products = values[terms.left]
            numbers.multiply(products, values[terms.right], out=products)
            shares = numbers.decode(numbers.divide(products, values[terms.owners]))
        if not values[self.outputs.evidence].real:
            raise ImpossibleEvidence
        draw_term = _drawing(Ragged(offsets, shares), random)
        draw_outcome = _drawing(Ragged(self.offsets, weights.ravel()), random)
        outcomes, free = np.full((count, len(self.free)), UNMADE, np.int32), np.flatnonzero(self.free)
        step = max(CHUNK_OUTCOMES // (len(self.free) + 1), 1)
        for start in range(0, count, step):
            some = outcomes[start : start + step]
            some[:, free] = draw_outcome(np.tile(free, (len(some), 1))) - self.offsets[free]
            self._descend(some, draw_term)
        return outcomes

    def _descend(self, outcomes: Ints, pick: Callable[[Ints], Ints]) -> None:
        """Follow one term of each node that is reached, for every world at once, and note the outcomes."""
        terms, offsets = self._terms
        first_sum = self.size - (len(offsets) - 1)
        choices = Ragged(self.offsets, np.arange(self.columns)).owners
        worlds, nodes = np.arange(len(outcomes)), np.full(len(outcomes), self.outputs.evidence)
        while len(nodes):
            is_weight = (nodes >= FIRST_WEIGHT) & (nodes < FIRST_WEIGHT + self.columns)
            columns = nodes[is_weight] - FIRST_WEIGHT
            outcomes[worlds[is_weight], choices[columns]] = columns - self.offsets[choices[columns]]
            is_sum = nodes >= first_sum
            picked, worlds = pick(nodes[is_sum] - first_sum), worlds[is_sum]
            nodes = np.concatenate([terms.left[picked], terms.right[picked]])
            worlds = np.concatenate([worlds, worlds])

    @cached_property
    def _terms(self) -> tuple[Terms, Ints]:
        """All terms, and where those of each node that is not an input start."""
        terms = Terms.of(self.forward.layers)
        return terms, offsets_of(np.bincount(terms.owners - terms.owners[:1]))


def _drawing(shares: Ragged, random: np.random.Generator) -> Callable[[Ints], Ints]:
    """A function that draws the place of one value from each of the given rows. It never draws a 0."""
    running = np.concatenate([[0.0], np.cumsum(shares.values)])

    def draw(rows: Ints) -> Ints:
        low, high = running[shares.offsets[rows]], running[shares.offsets[rows + 1]]
        points = np.minimum(low + random.random(rows.shape) * (high - low), np.nextafter(high, 0))
        after: Ints = np.searchsorted(running, points, side="right")
        return after - 1

    return draw
