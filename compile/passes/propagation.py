"""Which atoms of a large ground program are true in every world, or in none.

This is unit propagation on arrays of counters. A step that decides many atoms is a few NumPy calls. One that
decides few, as on a long chain, is a Python loop over the same counters.
"""

from __future__ import annotations

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from compile.program.columns import NO_CHOICE, RuleTable
from compile.program.dependency import Dependencies
from compile.program.ground import NO_HEAD
from compile.program.ragged import Ints, Mask, Ragged

FALSE, OPEN, TRUE = -1, 0, 1
MANY = 48  # atoms in one step
ROUNDS = 8  # of looking for loops that nothing supports; whatever is left is decided by the backend

Values: TypeAlias = NDArray[np.int8]


def constant_atoms(table: RuleTable, graph: Dependencies) -> Values:
    """`TRUE`, `FALSE` or `OPEN` for each atom."""
    is_derived = np.diff(graph.edges.offsets[: graph.first_rule + 1]) > 0
    has_fact = ((table.choices == NO_CHOICE) & (table.bodies.lengths == 0)).any()
    if not has_fact and is_derived[np.abs(table.bodies.values)].all() and not graph.on_cycle.any():
        return np.where(is_derived, OPEN, FALSE).astype(np.int8)
    counters = _Counters(table, graph.first_rule)
    for _ in range(ROUNDS):
        suspects = (counters.values == OPEN) & graph.on_cycle[: graph.first_rule]
        if not len(unfounded := _unfounded(table, counters.alive, suspects)):
            break
        counters.decide(unfounded, FALSE)
    return counters.values


def _unfounded(table: RuleTable, alive: Mask, suspects: Mask) -> Ints:
    """The suspects that no rule would derive, even if every condition on another atom held."""
    rules = np.flatnonzero(alive & (table.heads.count(suspects[table.heads.values]) > 0))
    if not len(rules):
        return rules
    heads, bodies = table.heads.take(rules), table.bodies.take(rules)
    hopeful = RuleTable(
        heads.keep(suspects[heads.values]),
        bodies.keep((bodies.values > 0) & suspects[np.abs(bodies.values)]),
        np.full(len(rules), NO_CHOICE),
        rules,
        (),
    )
    return np.flatnonzero(suspects & (_Counters(hopeful, len(suspects)).values != TRUE))


class _Counters:
    """A rule fires when no literal is `missing`, and an atom is false when it has no `support` left."""

    def __init__(self, table: RuleTable, size: int) -> None:
        self._heads = heads = table.heads.keep(table.heads.values != NO_HEAD)
        literals = table.bodies.values
        # An atom's readers are rules, or their complements if they negate it.
        self._readers = Ragged.grouped(
            np.abs(literals), np.where(literals > 0, table.bodies.owners, ~table.bodies.owners), size
        )
        self._missing = table.bodies.lengths + (table.choices != NO_CHOICE)  # a choice is never certain
        self._support = np.bincount(heads.values, minlength=size)
        self.alive = np.ones(len(table), bool)
        self.values = np.full(size, OPEN, np.int8)
        facts = self._mark(heads.take(np.flatnonzero(self._missing == 0)).values, TRUE)
        self._spread(np.append(facts, self._mark(np.flatnonzero(self._support == 0), FALSE)))

    def decide(self, atoms: Ints, value: int) -> None:
        self._spread(self._mark(atoms, value))

    def _mark(self, atoms: Ints, value: int) -> Ints:
        fresh = np.unique(atoms[self.values[atoms] == OPEN])
        self.values[fresh] = value
        return fresh

    def _spread(self, atoms: Ints) -> None:
        while len(atoms):
            atoms = self._step(atoms) if len(atoms) >= MANY else np.array(self._steps(atoms.tolist()), int)

    def _step(self, atoms: Ints) -> Ints:
        readers = self._readers.take(atoms)
        holds = (readers.values >= 0) == (self.values[atoms] == TRUE)[readers.owners]
        rules = np.maximum(readers.values, ~readers.values)
        helped, failed = rules[holds], np.unique(rules[~holds & self.alive[rules]])
        np.subtract.at(self._missing, helped, 1)
        self.alive[failed] = False
        weakened = self._heads.take(failed).values
        np.subtract.at(self._support, weakened, 1)
        derived = self._mark(self._heads.take(helped[self._missing[helped] == 0]).values, TRUE)
        return np.append(derived, self._mark(weakened[self._support[weakened] == 0], FALSE))

    def _steps(self, pending: list[int]) -> list[int]:
        """Take the atoms one by one, until none is left or there are many."""
        values, alive, missing, support = (
            self.values.data,
            self.alive.data,
            self._missing.data,
            self._support.data,
        )
        starts, readers = self._readers.offsets.data, self._readers.values.data
        firsts, heads = self._heads.offsets.data, self._heads.values.data
        while 0 < len(pending) < MANY:
            atom = pending.pop()
            for reader in readers[starts[atom] : starts[atom + 1]]:
                rule, holds = max(reader, ~reader), (reader >= 0) == (values[atom] == TRUE)
                missing[rule] -= holds
                if missing[rule] if holds else not alive[rule]:
                    continue
                alive[rule] = holds
                for head in heads[firsts[rule] : firsts[rule + 1]]:
                    support[head] -= not holds
                    if values[head] == OPEN and (holds or not support[head]):
                        values[head] = TRUE if holds else FALSE
                        pending.append(head)
        return pending
