"""Sets whose members each survive by a chance of their own.

Smets's generalised Bayesian theorem has this form: an observation spares each hypothesis independently,
with its plausibility under that hypothesis. Twenty observations of a thousand hypotheses then leave a
thousand numbers, which stand for 2¹⁰⁰⁰ focal sets.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import accumulate
from operator import mul, or_
from typing import TypeAlias

from bn.sets import bitsets
from bn.sets.bitsets import EMPTY, Bitset
from bn.sets.focal import FocalSets, summed
from bn.sets.frame import Frame
from bn.sets.limits import Budget
from bn.sets.masses import Weight

# The probabilities of surviving and of not surviving. Nothing is ever subtracted, so a tiny one keeps its
# digits, and a set has a weight only if its exact weight is positive.
Chance: TypeAlias = tuple[Weight, Weight]
# A mixture: each of its terms has a weight, and a chance for every configuration of a frame.
Thinning: TypeAlias = Sequence[tuple[Weight, Sequence[Chance]]]


def either(chances: Iterable[Chance]) -> Chance:
    """The chance that at least one survives."""
    some, none = 0, 1
    for kept, lost in chances:
        some, none = some + none * kept, none * lost
    return some, none


def in_turn(first: Thinning, second: Thinning) -> Thinning:
    """The thinning that does one and then the other."""
    return [
        (
            v * w,
            [(kept * also, lost + kept * later) for (kept, lost), (also, later) in zip(a, b, strict=True)],
        )
        for v, a in first
        for w, b in second
    ]


def doubts(thinning: Thinning, focal: Bitset) -> int:
    """The most members of a set that one term may keep or lose, so that it leaves 2 ** doubts subsets."""
    members = bitsets.members(focal)
    return max((sum(all(chances[index]) for index in members) for _, chances in thinning), default=0)


def thin(sets: Mapping[Bitset, Weight], thinning: Thinning, budget: Budget) -> dict[Bitset, Weight]:
    """The non-empty subsets that are left of some weighted sets."""
    origin = min((low for low, _ in sets), default=0)
    aligned = {bits << (low - origin): weight for (low, bits), weight in sets.items()}
    members = bitsets.members((origin, reduce(or_, aligned, 0)))
    total: dict[int, Weight] = {}
    for share, chances in thinning:
        for bits, weight in _thin(aligned, {1 << (i - origin): chances[i] for i in members}, budget).items():
            total[bits] = total.get(bits, 0) + share * weight
        budget.check(len(total))
    return {bitsets.shifted(bits, origin): weight for bits, weight in total.items() if bits}


def _thin(sets: Mapping[int, Weight], chances: Mapping[int, Chance], budget: Budget) -> dict[int, Weight]:
    """One member at a time, so that the subsets of different sets merge on the way."""
    possible = sum(bit for bit, (kept, _) in chances.items() if kept)
    doubtful = {bit: chance for bit, chance in chances.items() if all(chance)}
    mask = sum(doubtful)
    budget.check(2 ** max(((bits & mask).bit_count() for bits in sets), default=0))
    left = summed((bits & possible, weight) for bits, weight in sets.items())
    for bit, (kept, lost) in doubtful.items():
        for bits, weight in [pair for pair in left.items() if pair[0] & bit]:
            left[bits] = weight * kept
            left[bits ^ bit] = left.get(bits ^ bit, 0) + weight * lost
        budget.check(len(left))
    return left


@dataclass(frozen=True)
class Thinned:
    """What a thinning leaves of some focal sets. It answers as `FocalSets` does, and lists no set."""

    sets: FocalSets
    thinning: Thinning

    @property
    def frame(self) -> Frame:
        return self.sets.frame

    @property
    def total(self) -> Weight:
        return self.plausibility(self.frame.whole)

    @property
    def core(self) -> Bitset:
        return bitsets.of([index for index, (_, upper) in enumerate(self.intervals()) if upper])

    def normalised(self) -> "Thinned":
        total = self.total
        return replace(self, sets=self.sets.weighed(lambda mass: mass / total))

    def listed(self, budget: Budget) -> FocalSets:
        return FocalSets(self.frame, thin(self.sets.masses, self.thinning, budget))

    def plausibility(self, event: Bitset) -> Weight:
        return sum(weight * _any_of(chances, focal, event)[0] for weight, focal, chances in self._cases())

    def belief(self, event: Bitset) -> Weight:
        rest = bitsets.complement(event, self.frame.size)
        return sum(
            weight * _any_of(chances, focal, event)[0] * _any_of(chances, focal, rest)[1]
            for weight, focal, chances in self._cases()
        )

    def intervals(self) -> list[tuple[Weight, Weight]]:
        """The belief and the plausibility of each configuration, in linear time."""
        alone, among = [0] * self.frame.size, [0] * self.frame.size
        for weight, focal, chances in self._cases():
            members = bitsets.members(focal)
            losses = [chances[index][1] for index in members]
            before = accumulate(losses[:-1], mul, initial=weight)
            after = list(accumulate(reversed(losses[1:]), mul, initial=1))[::-1]
            for index, earlier_lost, later_lost in zip(members, before, after, strict=True):
                alone[index] += earlier_lost * chances[index][0] * later_lost
                among[index] += weight * chances[index][0]
        return list(zip(alone, among, strict=True))

    def _cases(self) -> Iterator[tuple[Weight, Bitset, Sequence[Chance]]]:
        masses = self.sets.masses.items()
        return ((mass * share, focal, chances) for focal, mass in masses for share, chances in self.thinning)


def _any_of(chances: Sequence[Chance], focal: Bitset, event: Bitset) -> Chance:
    common = bitsets.intersection(focal, event)
    return either(chances[index] for index in (bitsets.members(common) if common != EMPTY else ()))
