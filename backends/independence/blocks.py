"""The literals of each formula, sorted into blocks that are independent of each other."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from backends.independence.arrays import flagged, paired, ranked, renumbering, unpaired
from backends.independence.formulas import Formulas
from backends.independence.supports import Supports
from compile.program import searches
from compile.program.ragged import Ints, Mask, run_starts


@dataclass(frozen=True, eq=False)
class Blocks:
    """A *slot* is a literal of a formula, however many of the terms have it. No term is empty."""

    formulas: Formulas
    slots: Ints  # of each value of the formulas' terms
    literals: Ints  # of each slot
    of_slots: Ints  # the block of each slot
    owners: Ints  # the formula of each block

    @classmethod
    def of(cls, formulas: Formulas, supports: Supports, units: Ints) -> Blocks:
        keys, slots = ranked(paired(formulas.readers, formulas.terms.values))
        owners, literals = unpaired(keys)
        nodes = units[literals >> 1]
        starts = run_starts(paired(owners, nodes))
        owners, nodes, cells = owners[starts], nodes[starts], renumbering(starts)
        # Distinct basic nodes are independent, so only the formulas that have another kind need a look.
        doubtful = flagged(owners[supports.heights[nodes] > 0], formulas.count)
        some = np.flatnonzero(doubtful[owners])
        if not len(some):
            return cls(formulas, slots, literals, cells, owners)
        labels = np.arange(len(nodes))
        labels[some] = some[supports.overlaps(owners[some], nodes[some])]
        is_first = labels == np.arange(len(nodes))
        return cls(formulas, slots, literals, renumbering(is_first)[labels][cells], owners[is_first])

    def __len__(self) -> int:
        return len(self.owners)

    @cached_property
    def of_values(self) -> Ints:
        """The block of each value of the formulas' terms."""
        return self.of_slots[self.slots]

    @cached_property
    def slot_counts(self) -> Ints:
        """How many terms have each slot."""
        return np.bincount(self.slots, minlength=len(self.literals))

    @cached_property
    def slot_owners(self) -> Ints:
        return self.owners[self.of_slots]

    @cached_property
    def sizes(self) -> Ints:
        """How many slots each block has."""
        return np.bincount(self.of_slots, minlength=len(self))

    @cached_property
    def in_every_term(self) -> Mask:
        """For each slot."""
        found: Mask = self.slot_counts == self.formulas.term_counts[self.slot_owners]
        return found

    def all(self, by_slot: Mask) -> Mask:
        """Whether this holds for all the slots of each block."""
        return ~flagged(self.of_slots[~by_slot], len(self))

    def select(self, wanted: Mask) -> Blocks:
        """Only these formulas."""
        if wanted.all():
            return self
        blocks, slots = wanted[self.owners], wanted[self.slot_owners]
        return Blocks(
            self.formulas.select(wanted),
            renumbering(slots)[self.slots[wanted[self.formulas.readers]]],
            self.literals[slots],
            renumbering(blocks)[self.of_slots[slots]],
            renumbering(wanted)[self.owners[blocks]],
        )

    def parts(self) -> tuple[Blocks, Ints]:
        """The groups of terms that share no block, as formulas; and the formula that each is a part of."""
        terms = self.formulas.terms
        leaders = self.of_values[terms.offsets[:-1]]
        labels = searches.components(len(self), leaders.repeat(terms.lengths), self.of_values)
        is_first = labels == np.arange(len(self))
        parts = renumbering(is_first)[labels]
        formulas = Formulas(int(is_first.sum()), parts[leaders], terms)
        return Blocks(formulas, self.slots, self.literals, self.of_slots, parts), self.owners[is_first]
