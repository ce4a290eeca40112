"""The dependency graph of a ground program, in arrays.

Its vertices are the atoms and then the rules. An atom leads to the rules that derive it, and a rule to the
atoms of its body, so the graph is no larger than the program, however many heads a rule has.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from compile.program.columns import RuleTable
from compile.program.ground import NO_HEAD, GroundProgram
from compile.program.ragged import Ints, Mask, Ragged
from compile.program.searches import reachable, strong_labels

SHALLOW = 16  # levels: a graph with no more is seen to be acyclic without SciPy
SLOW_SHRINKING = 0.99


class Dependencies:
    """Rule `r` is the vertex `first_rule + r`. Vertex 0, which is no atom, has no edges."""

    def __init__(self, atom_count: int, table: RuleTable) -> None:
        self.first_rule = atom_count + 1
        self._bodies = table.bodies
        heads = table.heads.keep(table.heads.values != NO_HEAD)
        deriving = Ragged.grouped(heads.values, heads.owners + self.first_rule, self.first_rule)
        offsets = np.append(deriving.offsets[:-1], table.bodies.offsets + len(deriving.values))
        self.edges = Ragged(offsets, np.append(deriving.values, np.abs(table.bodies.values)))

    @cached_property
    def components(self) -> Ints:
        return strong_labels(self.edges)

    @cached_property
    def on_cycle(self) -> Mask:
        if self._is_plainly_acyclic():
            return np.zeros(len(self.edges), bool)
        found: Mask = np.bincount(self.components)[self.components] > 1
        return found

    def _is_plainly_acyclic(self) -> bool:
        """Whether every path is short, or the grounder happened to number the atoms from the bottom up."""
        edges, bodies = self.edges, self._bodies
        highest = np.zeros(len(edges), np.int32)
        np.maximum.at(highest[self.first_rule :], bodies.owners, np.abs(bodies.values))
        derived = np.repeat(
            np.arange(self.first_rule, dtype=np.int32), np.diff(edges.offsets[: self.first_rule + 1])
        )
        if (highest[edges.values[: len(derived)]] < derived).all():
            return True
        sources, targets = edges.owners, edges.values  # the edges at which a path of so many edges ends
        for length in range(SHALLOW):
            is_read = np.zeros(len(edges), bool)
            is_read[targets] = True
            before, goes_on = len(sources), is_read[sources]
            sources, targets = sources[goes_on], targets[goes_on]
            if not len(sources) or (length > 2 and len(sources) > before * SLOW_SHRINKING):
                break
        return not len(sources)

    @property
    def is_stratified(self) -> bool:
        bodies = self._bodies
        negated = np.flatnonzero(bodies.values < 0)
        if not len(negated) or not self.on_cycle.any():
            return True
        readers = self.components[bodies.owners[negated] + self.first_rule]
        return not (readers == self.components[-bodies.values[negated]]).any()


_known: WeakKeyDictionary[RuleTable, Dependencies] = WeakKeyDictionary()


def dependencies(program: GroundProgram) -> Dependencies:
    found = _known.get(program.table)
    if found is None or found.first_rule != program.atom_count + 1:
        found = _known[program.table] = Dependencies(program.atom_count, program.table)
    return found


class Derivable(Collection[int]):
    """The atoms that head a rule, at a byte for each atom."""

    def __init__(self, program: GroundProgram) -> None:
        self._mask = np.bincount(program.table.heads.values, minlength=program.atom_count + 1) > 0
        self._mask[NO_HEAD] = False
        self._flags = self._mask.tobytes()

    def __contains__(self, atom: Any) -> bool:
        return bool(self._flags[atom])

    def __iter__(self) -> Iterator[int]:
        return iter(np.flatnonzero(self._mask).tolist())

    def __len__(self) -> int:
        return int(self._mask.sum())


def restricted(program: GroundProgram, roots: Sequence[int] | Ints) -> RuleTable:
    """The rules that the roots depend on, without the heads that they do not."""
    graph, table = dependencies(program), program.table
    needed = reachable(graph.edges, np.asarray(roots, np.int32))
    if (
        needed[graph.first_rule :].all()
        and (needed[table.heads.values] | (table.heads.values == NO_HEAD)).all()
    ):
        return table
    kept = table.take(np.flatnonzero(needed[graph.first_rule :]))
    heads = kept.heads.with_values(np.where(needed[kept.heads.values], kept.heads.values, NO_HEAD))
    return RuleTable(heads, kept.bodies, kept.choices, kept.places, kept.locations)
