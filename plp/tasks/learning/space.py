"""All the parameters as one vector, and the values that it may take."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from compile.program.ragged import Ints, Mask, Ragged
from plp.tasks.learning.labels import Family, is_learnable

if TYPE_CHECKING:
    from backends.model import Floats

LEAST_DRAW = 0.2  # of a random weight, against a greatest of 1, so that no start lies near an edge
LEAST_LEFT = 0.1  # of a family's mass, for the outcomes that have no start, however much the others take


@dataclass(frozen=True, eq=False)
class Space:
    """A vector has an entry for each head of each family, and after them one for "no head", its rest.

    The `free` entries of a family share whatever its other entries, which are fixed, leave of 1.
    """

    stated: Ragged  # a row for each family: the fixed probabilities, the starts, and NaN for neither
    free: Mask
    mass: Floats  # what the free entries of each family share

    @classmethod
    def of(cls, families: Sequence[Family]) -> Space:
        """Every rest is free."""
        stated, free, mass = [], [], []
        for family in families:
            values, learned = family.stated(), list(map(is_learnable, family.learnable.clause.labels))
            fixed = sum(value or 0 for value, is_free in zip(values, learned, strict=True) if not is_free)
            stated.append([np.nan if value is None else float(value) for value in (*values, None)])
            free += [*learned, True]
            mass.append(float(max(1 - fixed, 0)))
        return cls(Ragged.of(stated, np.float64), np.array(free, bool), np.array(mass))

    @property
    def rests(self) -> Ints:
        return self.stated.offsets[1:] - 1

    def without_rests(self, families: Mask) -> Space:
        """The space in which some head of each of these families always holds."""
        stated, free = self.stated.values.copy(), self.free.copy()
        stated[self.rests[families]], free[self.rests[families]] = 0, False
        return replace(self, stated=self.stated.with_values(stated), free=free)

    def totals(self, values: Floats) -> Floats:
        """The sum of each family's entries."""
        return np.asarray(np.bincount(self.stated.owners, values, len(self.stated)), float)

    def spread(self, by_family: NDArray[Any]) -> NDArray[Any]:
        return by_family[self.stated.owners]

    def shares(self, weights: Floats, otherwise: Floats) -> Floats:
        """The vector whose free entries are in proportion to `weights`, in each family that has any."""
        totals = self.spread(self.totals(np.where(self.free, weights, 0)))
        scaled = np.divide(weights * self.spread(self.mass), totals, out=otherwise.copy(), where=totals > 0)
        return np.where(self.free, scaled, self.stated.values)

    def draw(self, random: np.random.Generator) -> Floats:
        """A random vector in which every free outcome is possible."""
        weights = random.uniform(LEAST_DRAW, 1, len(self.free))
        return self.shares(weights, weights)

    def start(self, guess: Floats) -> Floats:
        """The starts that the program states. Outcomes without one divide what is left, as `guess` does."""
        stated = self.stated.values
        unstated = np.where(np.isnan(stated), guess, 0)
        left = self.mass - self.totals(np.where(self.free, np.nan_to_num(stated), 0))
        has_open_head = self.totals(np.isnan(stated)) > np.isnan(stated[self.rests])
        left = np.where(has_open_head & (left <= 0), LEAST_LEFT * self.mass, np.maximum(left, 0))
        scale = np.divide(left, totals := self.totals(unstated), out=np.zeros_like(left), where=totals > 0)
        return self.shares(np.nan_to_num(stated) + unstated * self.spread(scale), guess)

    def even_start(self) -> Floats:
        """As `start`, with equal shares. Among several heads, the rest gets one only if all have starts."""
        unstated_heads = self.totals(np.isnan(self.stated.values)) > 1
        space = self.without_rests(unstated_heads & (self.stated.lengths > 2))
        return space.start(space.shares(ones := np.ones(len(self.free)), ones))
