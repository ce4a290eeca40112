"""Masses as users state them: checked, made exact, and brought to one order of values and one frame."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

from bn.errors import BeliefError, located
from bn.sets import bitsets
from bn.sets.bitsets import EMPTY, Bitset
from bn.sets.focal import FocalSets, summed
from bn.sets.frame import Frame, Variable
from bn.sets.limits import Budget, cost
from bn.sets.masses import MassLike, read_mass, rescaled, weigher
from bn.sets.subset import SetLike, aligned, encode, recode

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


def realigned(table: FocalSets, known: Mapping[str, Variable]) -> FocalSets:
    """The same sets, with the values of the `known` variables in their known order."""
    frame = aligned(table.frame, known)
    masses = {recode(focal, table.frame, frame): mass for focal, mass in table.masses.items()}
    return FocalSets(frame, masses)


def alike(tables: Sequence[FocalSets]) -> list[FocalSets]:
    """The tables with one order of each variable's values, in fractions only if all of them are."""
    if not tables:
        raise BeliefError("one or more assignments are needed")
    known: dict[str, Variable] = {}
    found = []
    for table in tables:
        found.append(realigned(table, known))
        known |= found[-1].frame.by_name
    weigh = weigher(exact=all(table.is_exact for table in found))
    return [table.weighed(read_mass).weighed(weigh) for table in found]


def on_one_frame(tables: Sequence[FocalSets], limit: int) -> list[FocalSets]:
    """The tables made alike, and extended to the variables of them all."""
    tables = alike(tables)
    frame = Frame(dict.fromkeys(variable for table in tables for variable in table.frame.variables))
    return [table.extended(frame, Budget(limit)) for table in tables]
