"""The rules for fusing several sources, each given as focal sets on one common frame."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from itertools import product
from math import prod
from typing import Literal, get_args

from bn.errors import BeliefError
from bn.sets import bitsets
from bn.sets.bitsets import EMPTY, Bitset
from bn.sets.focal import FocalSets, summed
from bn.sets.limits import Budget, cost
from bn.sets.masses import Weight, read_mass

Combination = Literal["dempster", "conjunctive", "disjunctive", "yager", "dubois-prade", "pcr6", "cautious"]
COMBINATIONS: tuple[Combination, ...] = get_args(Combination)

Sources = Sequence[FocalSets]


def combined(sources: Sources, rule: Combination, budget: Budget) -> FocalSets:
    """The combination of one or more sources. Only two rules can leave mass on the empty set."""
    if rule in ("dubois-prade", "pcr6"):
        for number, source in enumerate(sources, start=1):
            if EMPTY in source.masses:
                raise BeliefError(f"source {number} has mass on the empty set, which {rule} does not take")
    return _RULES[rule](sources, budget)


def conjunctive(sources: Sources, budget: Budget) -> FocalSets:
    """Smets's rule: draw a set from each source, and intersect them. The conflict is on the empty set."""
    return reduce(lambda left, right: _pairwise(left, right, bitsets.intersection, budget), sources)


def without_conflict(focal_sets: FocalSets) -> FocalSets:
    """Share the mass of the empty set among the others, in proportion."""
    masses = {focal: mass for focal, mass in focal_sets.masses.items() if focal != EMPTY}
    if not masses:
        raise BeliefError("the assignments are in total conflict: their focal sets never all meet")
    return FocalSets(focal_sets.frame, masses).normalised()


def _dempster(sources: Sources, budget: Budget) -> FocalSets:
    return without_conflict(conjunctive(sources, budget))


def _disjunctive(sources: Sources, budget: Budget) -> FocalSets:
    return reduce(lambda left, right: _pairwise(left, right, bitsets.union, budget), sources)


def _yager(sources: Sources, budget: Budget) -> FocalSets:
    """The conflict goes to the whole frame."""
    frame, masses = sources[0].frame, conjunctive(sources, budget).masses
    return FocalSets(frame, summed((frame.whole if f == EMPTY else f, mass) for f, mass in masses.items()))


def _dubois_prade(sources: Sources, budget: Budget) -> FocalSets:
    """The mass of draws that conflict goes to their union."""
    frame = sources[0].frame
    draws: dict[tuple[Bitset, Bitset], Weight] = {(frame.whole, EMPTY): 1}  # by intersection and union
    for source in sources:
        budget.check(len(draws) * len(source.masses) * cost(frame.size))
        draws = summed(
            ((bitsets.intersection(common, focal), bitsets.union(either, focal)), v * w)
            for (common, either), v in draws.items()
            for focal, w in source.masses.items()
        )
    return FocalSets(frame, summed((b if a == EMPTY else a, mass) for (a, b), mass in draws.items()))


def _pcr6(sources: Sources, budget: Budget) -> FocalSets:
    """Martin and Osswald's rule: the mass of draws that conflict goes back to them, in proportion."""
    budget.check(prod(len(source.masses) for source in sources))

    def shares() -> Iterator[tuple[Bitset, Weight]]:
        for draws in product(*(source.masses.items() for source in sources)):
            sets, masses = zip(*draws, strict=True)
            if (common := reduce(bitsets.intersection, sets)) != EMPTY:
                yield common, prod(masses)
            else:
                share = prod(masses) / sum(masses)
                yield from ((focal, mass * share) for focal, mass in draws)

    return FocalSets(sources[0].frame, summed(shares()))


def _cautious(sources: Sources, budget: Budget) -> FocalSets:
    """Denœux's rule: each part of the sources' canonical decompositions counts once, at its strongest.

    A weight can be above 1, which makes some masses on the way negative. Fractions let them cancel exactly.
    """
    frame, weights = sources[0].frame, []
    for number, source in enumerate(sources, start=1):
        if frame.whole not in source.masses:
            raise BeliefError(
                f"source {number} has no mass on the whole frame, which the cautious rule needs; "
                "discount it a little"
            )
        weights.append(_canonical_weights(source.weighed(read_mass).normalised(), budget))
    least = {focal: min(each.get(focal, 1) for each in weights) for some in weights for focal in some}
    simple = [FocalSets(frame, {focal: 1 - w, frame.whole: w}) for focal, w in least.items() if w != 1]
    return conjunctive([FocalSets(frame, {frame.whole: Fraction(1)}), *simple], budget)


def _canonical_weights(source: FocalSets, budget: Budget) -> dict[Bitset, Fraction]:
    """The weights w such that the source is the conjunction of the assignments {A: 1 − w(A), frame: w(A)}.

    Only intersections of focal sets can have a weight other than 1. The commonality of a set, over that of
    the frame, is the inverse of the product of the weights of its supersets.
    """
    whole, meets = source.frame.whole, set(source.masses)
    for focal in source.masses:
        meets |= {bitsets.intersection(focal, other) for other in meets}
        budget.check(len(meets) ** 2 // 2)
    weights: dict[Bitset, Fraction] = {}
    for focal in sorted(meets - {whole}, key=lambda focal: (-bitsets.size(focal), focal)):
        above = prod(w for larger, w in weights.items() if bitsets.is_subset(focal, larger))
        weights[focal] = source.masses[whole] / source.commonality(focal) / above
    return weights


def _pairwise(
    left: FocalSets, right: FocalSets, operation: Callable[[Bitset, Bitset], Bitset], budget: Budget
) -> FocalSets:
    budget.check(len(right.masses) * left.cost)
    masses = summed((operation(a, b), v * w) for a, v in left.masses.items() for b, w in right.masses.items())
    return FocalSets(left.frame, {focal: mass for focal, mass in masses.items() if mass})


_RULES: dict[Combination, Callable[[Sources, Budget], FocalSets]] = {
    "dempster": _dempster,
    "conjunctive": conjunctive,
    "disjunctive": _disjunctive,
    "yager": _yager,
    "dubois-prade": _dubois_prade,
    "pcr6": _pcr6,
    "cautious": _cautious,
}
