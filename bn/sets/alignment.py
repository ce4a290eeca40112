"""Focal sets from several places, brought to one order of values, one kind of number and one frame."""

from collections.abc import Mapping, Sequence

from bn.errors import BeliefError
from bn.sets.focal import FocalSets
from bn.sets.frame import Frame, Variable
from bn.sets.limits import Budget
from bn.sets.masses import read_mass
from bn.sets.subset import aligned, recode
from bn.sets.weights import weigher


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
