"""The joint states of the atoms on a positive cycle, as levels. Their sums have signs, and are short.

A set of atoms is closed if the rules that hold in a world derive nothing outside it. By Philip Hall's
theorem, the chains of closed sets C₀ ⊂ C₁ ⊂ … ⊂ Cₘ = M, counted with the sign (-1)ᵐ, sum to 1 if M is the
least model and to 0 if not. A chain gives each atom a level: 0, one of 1 to m, or `FALSE`. It is a chain of
closed sets exactly when no rule's head is above all of its body, which is a local condition.

So a table needs only the order of its own atoms' levels. An atom is summed out by placing it among the
others: on a level that is there with weight 1, and in a gap with weight -1.

If the rules are symmetric, as on an undirected graph, nothing depends on the order of the middle levels.
A state is then a partition, of which there are far fewer, and the gaps are one place of weight -(m + 1).
"""

from functools import cache
from math import comb, factorial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from backends.jtree.states import Join, Kind, Terms
from compile.program.ragged import Ints, Mask

Small = NDArray[np.int8]

FALSE = 127
BLOCK = 1 << 13  # states, whose rows stay in the cache
FIXED = 2  # the first two places are level 0 and `FALSE`


@cache
def state_count(atoms: int, ordered: bool) -> int:
    """3, 11, 51, 299, 2163, … orders, or 3, 10, 37, 151, 674, … partitions."""

    def filling(middle: int) -> int:
        """The ways to place the atoms that leave none of so many middle levels empty."""
        return sum((-1) ** k * comb(middle, k) * (middle + FIXED - k) ** atoms for k in range(middle + 1))

    return sum(filling(middle) // (1 if ordered else factorial(middle)) for middle in range(atoms + 1))


class Placements(NamedTuple):
    """Each state of some atoms is a state of all but the last, and a place for that one."""

    counts: Small  # for each of those parents, how many states it has. They are consecutive.
    first: Ints
    place: Small
    weight: Small

    def repeated(self, items: NDArray[Any]) -> NDArray[Any]:
        """For each state, the item of its parent."""
        return items.repeat(self.counts, axis=0)


class Levels:
    """Numbers the states of any count of atoms."""

    def __init__(self, kind: Kind) -> None:
        self._ordered = kind != Kind.SYMMETRIC
        self.placements = cache(self._placements)
        self.values = cache(self._values)
        self._middles = cache(lambda atoms: np.ascontiguousarray(_middle(self.values(atoms)).T))
        self.restriction = cache(self._restriction)

    def count(self, atoms: int) -> int:
        return state_count(atoms, self._ordered)

    def term_count(self, join: Join) -> int:
        return self.count(join.atoms)

    def terms(self, join: Join) -> Terms:
        left, right = (
            self.restriction(join.atoms, kept) if len(kept) < join.atoms else None
            for kept in (join.left, join.right)
        )
        if not join.sums:
            return Terms((left, right, None), None)
        parents = self.restriction(join.atoms, tuple(range(join.atoms - 1)))
        return Terms((left, right, parents), self.placements(join.atoms).weight)

    def rule(self, places: tuple[int, ...], is_mirrored: bool) -> tuple[Mask, Mask]:
        levels = self.values(len(places))[:, places]
        head, body = levels[:, 0], levels[:, 1:].max(axis=1, initial=0)
        return head == body if is_mirrored else head <= body, np.ones(len(levels), bool)

    def truth(self, value: bool) -> Mask:
        return np.asarray((self.values(1)[:, 0] != FALSE) == value)

    def _placements(self, atoms: int) -> Placements:
        middle = self._middles(atoms - 1).max(axis=0, initial=0)
        counts = FIXED + 1 + middle * (2 if self._ordered else 1)
        first, places = np.cumsum(counts, dtype=np.int64) - counts, np.arange(counts.max(), dtype=np.int8)
        place = np.broadcast_to(places, (len(counts), len(places)))[places < counts[:, None]]
        if self._ordered:  # gaps and levels alternate
            weight = np.where((place >= FIXED) & (place % 2 == 0), np.int8(-1), np.int8(1))
        else:  # the gap comes last
            weight = np.ones(len(place), np.int8)
            weight[first + counts - 1] = -1 - middle
        return Placements(counts, first, place, weight)

    def _values(self, atoms: int) -> Small:
        """A row for each state, with each atom's level."""
        if not atoms:
            return np.zeros((1, 0), np.int8)
        _, _, place, weight = placements = self.placements(atoms)
        earlier = placements.repeated(self.values(atoms - 1))
        level = np.select([place == 0, place == 1], [0, FALSE], place // 2 if self._ordered else place - 1)
        if self._ordered:
            earlier += (weight < 0)[:, None] & (earlier >= level[:, None]) & (earlier != FALSE)
        return np.column_stack([earlier, level.astype(np.int8)])

    def _restriction(self, atoms: int, kept: tuple[int, ...]) -> Ints:
        """For each state of so many atoms, the state of those at the kept positions."""
        dtype = np.min_scalar_type(self.count(len(kept)))
        if not kept:
            return np.zeros(self.count(atoms), dtype)
        if len(kept) == atoms:
            return np.arange(self.count(atoms), dtype=dtype)
        placements = self.placements(atoms)
        if kept[-1] != atoms - 1:
            return placements.repeated(self.restriction(atoms - 1, kept))
        before, index = self.restriction(atoms - 1, kept[:-1]), np.empty(self.count(atoms), dtype)
        whole, part = self._middles(atoms - 1), self._middles(len(kept) - 1)
        for start in range(0, len(before), BLOCK):
            block = slice(start, start + BLOCK)
            own, counts = before[block].astype(np.intp), placements.counts[block]
            # A row for each middle level of the whole, with its number in the part, or 0.
            renamed = np.zeros((2 + whole[:, block].max(initial=0), len(own)), np.int8)
            for levels, position in zip(part, kept[:-1], strict=True):
                renamed.put(
                    whole[position, block] * np.intp(len(own)) + np.arange(len(own)), levels.take(own)
                )
            places = self._places(renamed).T
            places = places[np.arange(places.shape[1], dtype=np.int8) < counts[:, None]]
            first = placements.first[start]
            index[first : first + len(places)] = self.placements(len(kept)).first[own].repeat(counts) + places
        return index

    def _places(self, renamed: Small) -> Small:
        """A row for each place in the whole, with the place in the part."""
        fixed = np.arange(FIXED, dtype=np.int8).repeat(renamed.shape[1]).reshape(FIXED, -1)
        if not self._ordered:
            return np.vstack([fixed, 1 + np.where(renamed > 0, renamed, renamed.max(axis=0) + 1)[1:]])
        places = np.repeat(FIXED + 2 * np.maximum.accumulate(renamed), 2, axis=0)[:-1]
        places[1::2] += renamed[1:] > 0
        return np.vstack([fixed, places])


def _middle(levels: Small) -> Small:
    return np.where(levels == FALSE, np.int8(0), levels)
