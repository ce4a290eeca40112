"""Weighted focal sets on a frame, and the operators on them. Everything above is built from these."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeVar

from bn.sets import bitsets
from bn.sets.bitsets import EMPTY, Bitset
from bn.sets.frame import Frame
from bn.sets.limits import Budget, cost
from bn.sets.masses import Weigh, Weight

# For each focal set of a separator, the focal sets that project to it, with weights that sum to 1.
Conditional = Mapping[Bitset, Sequence[tuple[Bitset, Weight]]]
Key = TypeVar("Key")


def summed(pairs: Iterable[tuple[Key, Weight]]) -> dict[Key, Weight]:
    totals: dict[Key, Weight] = {}
    for key, weight in pairs:
        totals[key] = totals[key] + weight if key in totals else weight
    return totals


@dataclass(frozen=True, slots=True)
class FocalSets:
    """Positive weights on sets. During conditioning they sum to less than 1.

    The empty set has one only where sources were combined and not normalised.
    """

    frame: Frame
    masses: Mapping[Bitset, Weight]

    @property
    def total(self) -> Weight:
        return sum(self.masses.values())

    @property
    def is_exact(self) -> bool:
        return isinstance(next(iter(self.masses.values())), Fraction)

    @property
    def cost(self) -> int:
        return sum(cost(bitsets.span(focal)) for focal in self.masses)

    def weighed(self, weigh: Weigh) -> "FocalSets":
        """The same sets, with `weigh` applied to each mass. A mass too small for a float drops out."""
        pairs = ((focal, weigh(mass)) for focal, mass in self.masses.items())
        return FocalSets(self.frame, {focal: mass for focal, mass in pairs if mass})

    def normalised(self) -> "FocalSets":
        total = self.total
        return self.weighed(lambda mass: mass / total)

    def marginal(self, onto: Frame) -> "FocalSets":
        project = self.frame.projection(onto)
        return FocalSets(onto, summed((project(focal), mass) for focal, mass in self.masses.items()))

    def extended(self, onto: Frame, budget: Budget) -> "FocalSets":
        """The vacuous extension to a frame with more variables, or with these in another order."""
        if onto == self.frame:
            return self
        budget.check(len(self.masses) * cost(onto.size))
        _, join = onto.join(self.frame)
        return FocalSets(onto, {join(onto.whole, focal): mass for focal, mass in self.masses.items()})

    @property
    def core(self) -> Bitset:
        """The configurations that are plausible."""
        return bitsets.of({index for focal in self.masses for index in bitsets.members(focal)})

    def in_order(self) -> list[tuple[Bitset, Weight]]:
        """Smaller focal sets first, then in the order of the values."""
        return sorted(self.masses.items(), key=lambda item: (bitsets.size(item[0]), item[0]))

    def belief(self, event: Bitset) -> Weight:
        return sum(
            m for focal, m in self.masses.items() if focal != EMPTY and bitsets.is_subset(focal, event)
        )

    def commonality(self, event: Bitset) -> Weight:
        return sum(mass for focal, mass in self.masses.items() if bitsets.is_subset(event, focal))

    def plausibility(self, event: Bitset) -> Weight:
        return sum(mass for focal, mass in self.masses.items() if bitsets.intersection(focal, event) != EMPTY)

    def conditional(self, separator: Frame) -> Conditional:
        """The quotients m(B) / m↓separator(B↓separator) of the definition of composition."""
        project = self.frame.projection(separator)
        groups: dict[Bitset, list[Bitset]] = {}
        for focal in self.masses:
            groups.setdefault(project(focal), []).append(focal)
        totals = {key: sum(self.masses[focal] for focal in group) for key, group in groups.items()}
        return {key: [(b, self.masses[b] / totals[key]) for b in group] for key, group in groups.items()}


def compose(left: FocalSets, right: FocalSets, budget: Budget) -> FocalSets:
    """Jiroušek's operator of composition, left ▷ right."""
    return extend(left, right.frame, right.conditional(right.frame.shared_with(left.frame)), budget)


def extend(left: FocalSets, frame: Frame, conditional: Conditional, budget: Budget) -> FocalSets:
    """Compose with an assignment on `frame`, given as its conditional on the shared variables.

    Each focal set is joined with those that have the same projection, or with the whole frame if there
    is none. The definition gives every other set no mass, so it is never built.
    """
    union, join = left.frame.join(frame)
    project = left.frame.projection(frame.shared_with(left.frame))
    vacuous = [(frame.whole, 1)]
    partners = {a: conditional.get(project(a), vacuous) for a in left.masses}
    stretch = union.size // left.frame.size
    budget.check(sum(len(group) * cost(bitsets.span(a) * stretch) for a, group in partners.items()))
    return FocalSets(
        union, {join(a, b): left.masses[a] * w for a, group in partners.items() for b, w in group}
    )
