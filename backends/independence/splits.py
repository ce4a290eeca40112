"""The ways to take formulas apart. Each works on many at once, and keeps their meaning exactly.

They start from *blocks*: a formula's literals, sorted into sets that are independent of each other.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from backends.independence.arrays import best, flagged, ranked, renumbering, side_by_side
from backends.independence.formulas import Costs, Formulas
from backends.independence.supports import Supports
from compile.program import searches
from compile.program.ragged import Ints, Mask, Ragged, offsets_of, paired, ranges, run_starts, unpaired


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


class Factors(NamedTuple):
    """Some formulas as conjunctions of independent ones."""

    is_split: Mask  # for each formula that was given
    factors: Formulas
    wholes: Ints  # the formula that each factor is from


def common_factors(blocks: Blocks) -> Factors:
    """Take out each block whose literals are in every term."""
    formulas = blocks.formulas
    is_alone = np.bincount(blocks.owners, minlength=formulas.count)[blocks.owners] == 1
    is_common = blocks.all(blocks.in_every_term) & ~(is_alone & (blocks.sizes > 1))
    is_split = flagged(blocks.owners[is_common], formulas.count)
    slots = is_common[blocks.of_slots]
    rows = renumbering(is_common)[blocks.of_slots[slots]]
    common = Formulas.conjunctions(Ragged.grouped(rows, blocks.literals[slots], int(is_common.sum())))
    has_rest = is_split & flagged(blocks.owners[~is_common], formulas.count)
    wholes = np.append(blocks.owners[is_common], np.flatnonzero(has_rest))
    if not has_rest.any():
        return Factors(is_split, common, wholes)
    rest = _projected(formulas, ~slots[blocks.slots]).select(has_rest)
    return Factors(is_split, Formulas.concatenate([common, rest]), wholes)


def products(blocks: Blocks) -> Factors:
    """Split the formulas whose terms are all the pairs of two sets of terms. None may have a term twice.

    In such a formula, a literal of one side says nothing about those of the other. That suggests the sides,
    and a count of the pairs proves them.
    """
    formulas, counts, owners = blocks.formulas, blocks.slot_counts, blocks.slot_owners
    rows = formulas.terms.owners
    pivots = best(owners, np.where(blocks.in_every_term, 0, counts), formulas.count)
    has_pivot = flagged(rows[blocks.slots == pivots[formulas.readers]], len(formulas.terms))
    together = np.bincount(blocks.slots[has_pivot[rows]], minlength=len(counts))
    is_across = blocks.all(together * formulas.term_counts[owners] == counts * counts[pivots][owners])
    is_split = flagged(blocks.owners[is_across], formulas.count)
    is_split &= flagged(blocks.owners[~is_across], formulas.count)
    across, likely = is_across[blocks.of_values][is_split[formulas.readers]], formulas.select(is_split)
    left, right = _projected(likely, across).canonical(), _projected(likely, ~across).canonical()
    is_product = left.term_counts * right.term_counts == likely.term_counts
    is_split[is_split] = is_product
    factors = Formulas.concatenate([left.select(is_product), right.select(is_product)])
    return Factors(is_split, factors, np.tile(np.flatnonzero(is_split), 2))


def _projected(formulas: Formulas, kept: Mask) -> Formulas:
    return Formulas(formulas.count, formulas.owners, formulas.terms.keep(kept))


def expansion_costs(formulas: Formulas, marked: Mask, branches: Ints) -> Costs:
    """A bound on the literals that `expand` makes, if each formula has at most so many branches."""
    terms = formulas.terms
    is_bound = flagged(terms.owners[marked & (terms.values & 1 == 0)], len(terms))
    return formulas.total(terms.lengths * np.where(is_bound, 1, branches[formulas.owners]))


def expand(formulas: Formulas, marked: Mask) -> tuple[Ragged, Formulas]:
    """Shannon's expansion. The marked literals of a formula are all that it has of one variable.

    The result is the nodes that each formula reads of its variable, and the branches: for each formula in
    turn, what is left of it when each of those holds, and then when none does.
    """
    terms, literals = formulas.terms, formulas.terms.values[marked]
    rows, readers = terms.owners[marked], formulas.readers[marked]
    keys, places = ranked(paired(readers, literals >> 1))
    owners, nodes = unpaired(keys)
    values = Ragged(offsets_of(np.bincount(owners, minlength=formulas.count)), nodes)
    branches, is_positive = places + readers, literals & 1 == 0
    # A term with a positive literal is in that one's branch alone.
    starts, counts = values.offsets[formulas.owners] + formulas.owners, values.lengths[formulas.owners] + 1
    starts[rows[is_positive]], counts[rows[is_positive]] = branches[is_positive], 1
    copies, homes = np.arange(len(terms)).repeat(counts), ranges(starts, counts)
    tests = Ragged(offsets_of(terms.count(marked)), np.arange(len(literals))).take(copies)
    fails = (branches[tests.values] == homes[tests.owners]) != is_positive[tests.values]
    alive = ~flagged(tests.owners[fails], len(copies))
    return values, Formulas(
        len(nodes) + formulas.count, homes[alive], terms.keep(~marked).take(copies[alive])
    )


class Unfolding:
    """Puts formulas in the place of the marked literals. A term has at most one of those."""

    def __init__(self, formulas: Formulas, marked: Mask, meanings: Formulas, which: Ints) -> None:
        """`which` is the index of each marked literal among the `meanings`."""
        self._formulas = _projected(formulas, ~marked)
        self._meanings = Formulas.concatenate([meanings, Formulas.conjunctions(Ragged.of([()]))])
        self._which = np.full(len(formulas.terms), meanings.count)
        self._which[formulas.terms.owners[marked]] = which

    def costs(self) -> Costs:
        """The literals that each formula would have."""
        formulas, meanings = self._formulas, self._meanings
        added = meanings.total(meanings.terms.lengths)[self._which]
        return formulas.total(added + meanings.term_counts[self._which] * formulas.terms.lengths)

    def result(self, wanted: Mask) -> Formulas:
        """Only for these formulas."""
        formulas, meanings = self._formulas.select(wanted), self._meanings
        by_meaning = Ragged.grouped(meanings.owners, np.arange(len(meanings.terms)), meanings.count)
        pairs = by_meaning.take(self._which[wanted[self._formulas.owners]])
        terms = side_by_side(formulas.terms.take(pairs.owners), meanings.terms.take(pairs.values))
        return Formulas(formulas.count, formulas.owners[pairs.owners], terms).normal()
