"""Masses as the user states them, checked and made exact."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

from bn.errors import BeliefError, located
from bn.sets import bitsets
from bn.sets.bitsets import EMPTY, Bitset
from bn.sets.focal import FocalSets, summed
from bn.sets.frame import Frame
from bn.sets.limits import Budget, cost
from bn.sets.masses import MassLike, read_mass, rescaled
from bn.sets.subset import SetLike, encode

# A mapping's keys are sets too. They are typed loosely because a mapping is invariant in its keys.
Masses = Mapping[Any, MassLike] | Iterable[tuple[SetLike, MassLike]]
Pairs = Sequence[tuple[SetLike, MassLike]]


def as_pairs(masses: Masses) -> Pairs:
    pairs = list(masses.items() if isinstance(masses, Mapping) else masses)
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise BeliefError("the masses must map sets to numbers, or be a list of (set, mass) pairs")
    return pairs


def read_pairs(frame: Frame, pairs: Pairs, limit: int, open_world: bool = False) -> FocalSets:
    """A set that is listed twice gets the sum. Only in an open world may the empty set have mass."""
    return summing_to_one(frame, summed(_focal_sets(frame, pairs, Budget(limit), open_world)))


def summing_to_one(frame: Frame, masses: Mapping[Bitset, Fraction]) -> FocalSets:
    return FocalSets(frame, dict(zip(masses, rescaled(list(masses.values())), strict=True)))


def _focal_sets(
    frame: Frame, pairs: Pairs, budget: Budget, open_world: bool
) -> Iterator[tuple[Bitset, Fraction]]:
    held = 0
    for position, (given, number) in enumerate(pairs, start=1):
        with located(f"focal set {position}"):
            focal, mass = encode(frame, given), read_mass(number)
            if focal == EMPTY and not open_world:
                raise BeliefError("it is empty, and the empty set takes no mass")
            held += cost(bitsets.span(focal))
            budget.check(held)
        if mass:
            yield focal, mass
