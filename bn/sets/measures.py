"""Numbers that sum up focal sets: how far two assignments are apart, and what an act is worth."""

from collections.abc import Callable, Mapping
from functools import cache
from math import fsum, sqrt
from typing import Any, NamedTuple

from bn.errors import BeliefError
from bn.sets import bitsets
from bn.sets.bitsets import Bitset
from bn.sets.focal import FocalSets, summed
from bn.sets.frame import Frame
from bn.sets.limits import Budget
from bn.sets.masses import Mass, MassLike
from bn.sets.subset import index_of

# A number for each configuration, or a function of the variables' values.
Utility = Mapping[Any, MassLike] | Callable[..., MassLike]


class Expectation(NamedTuple):
    """The least and the greatest expected utility that an assignment allows, and the pignistic one."""

    lower: Mass
    upper: Mass
    pignistic: Mass


def expectation(focal_sets: FocalSets, utility: Callable[[int], Mass]) -> Expectation:
    """Each mass goes to the worst of its configurations, to the best, or in equal shares to all."""
    worth = [(mass, list(map(utility, bitsets.members(focal)))) for focal, mass in focal_sets.masses.items()]
    return Expectation(
        sum(mass * min(values) for mass, values in worth),
        sum(mass * max(values) for mass, values in worth),
        sum(mass * sum(values) / len(values) for mass, values in worth),
    )


def by_index(frame: Frame, utility: Utility) -> Callable[[int], MassLike]:
    """A utility as a function of a configuration's number."""
    if callable(utility):
        return cache(lambda index: utility(*frame.configuration(index)))
    if not isinstance(utility, Mapping):
        raise BeliefError(
            f"a utility maps configurations to numbers, or is a function; it is not {utility!r}"
        )
    listed = {index_of(frame, configuration): number for configuration, number in utility.items()}

    def look_up(index: int) -> MassLike:
        if index not in listed:
            raise BeliefError(f"there is no utility for ({', '.join(frame.configuration(index))})")
        return listed[index]

    return look_up


def jousselme_distance(left: FocalSets, right: FocalSets, budget: Budget) -> float:
    """√(½ dᵀJd), where d is the difference of the masses and J has the Jaccard index of each two sets."""
    differences = summed([*left.masses.items(), *((focal, -mass) for focal, mass in right.masses.items())])
    apart = [(focal, float(difference)) for focal, difference in differences.items() if difference]
    budget.check(len(apart) ** 2 // 2)
    across = (v * w * _jaccard(a, b) for at, (a, v) in enumerate(apart) for b, w in apart[:at])
    return sqrt(max(fsum(v * v for _, v in apart) / 2 + fsum(across), 0))


def _jaccard(a: Bitset, b: Bitset) -> float:
    common = bitsets.size(bitsets.intersection(a, b))
    return common / (bitsets.size(a) + bitsets.size(b) - common)
