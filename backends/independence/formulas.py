"""Many formulas in disjunctive normal form, as one set of arrays.

A literal is twice a node, plus 1 if it is negated. Node 0 is the constant false.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from backends.independence.arrays import flagged, least, ranked, renumbering, row_ranks
from compile.program.ragged import Ints, Mask, Ragged, distinct, offsets_of, paired, unpaired

Costs: TypeAlias = NDArray[np.float64]

FALSE, TRUE = 0, 1
COMPOUND = -1  # in place of a literal, for a formula that is more than one


@dataclass(frozen=True, eq=False)
class Formulas:
    """Each formula is the disjunction of its terms, and each term the conjunction of its literals.

    The terms come in any order. After `normal`, a term's literals ascend, and none is a constant.
    """

    count: int
    owners: Ints  # the formula of each term
    terms: Ragged

    @classmethod
    def conjunctions(cls, terms: Ragged) -> Formulas:
        return cls(len(terms), np.arange(len(terms)), terms)

    @classmethod
    def concatenate(cls, parts: Sequence[Formulas]) -> Formulas:
        starts = offsets_of(np.array([part.count for part in parts]))
        owners = np.concatenate([part.owners + start for part, start in zip(parts, starts, strict=False)])
        return cls(int(starts[-1]), owners, Ragged.concatenate(part.terms for part in parts))

    @cached_property
    def term_counts(self) -> Ints:
        return np.bincount(self.owners, minlength=self.count)

    @cached_property
    def readers(self) -> Ints:
        """The formula of each value of `terms`."""
        return np.repeat(self.owners, self.terms.lengths)

    def total(self, by_term: Ints | Costs) -> Costs:
        return np.bincount(self.owners, by_term, self.count).astype(float, copy=False)

    def select(self, wanted: Mask) -> Formulas:
        """Only these formulas. Their terms and literals keep their order."""
        if wanted.all():
            return self
        rows = np.flatnonzero(wanted[self.owners])
        return Formulas(int(wanted.sum()), renumbering(wanted)[self.owners[rows]], self.terms.take(rows))

    def normal(self) -> Formulas:
        rows, literals = unpaired(distinct(paired(self.terms.owners, self.terms.values)))
        possible = ~flagged(rows[literals == FALSE], len(self.terms))
        kept = (literals != TRUE) & possible[rows]
        lengths = np.bincount(rows[kept], minlength=len(self.terms))[possible]
        return Formulas(self.count, self.owners[possible], Ragged(offsets_of(lengths), literals[kept]))

    def as_literals(self) -> Ints:
        """The literal or the constant that each formula plainly is, or `COMPOUND`."""
        literals = np.where(self.term_counts, COMPOUND, FALSE)
        alone = np.flatnonzero((self.terms.lengths == 1) & (self.term_counts[self.owners] == 1))
        literals[self.owners[alone]] = self.terms.values[self.terms.offsets[alone]]
        literals[self.owners[self.terms.lengths == 0]] = TRUE
        return literals

    def canonical(self) -> Formulas:
        """With the terms of each formula together, in the order of a dictionary, and none twice."""
        keys, ranks = ranked(paired(self.owners, row_ranks(self.terms)))
        rows = least(ranks, np.arange(len(ranks)), len(keys))
        return Formulas(self.count, self.owners[rows], self.terms.take(rows))

    def spellings(self) -> list[bytes]:
        """Of canonical formulas with no empty term: strings that are equal only for equal formulas."""
        marked = self.terms.values.astype(np.int32)
        marked[self.terms.offsets[:-1]] *= -1
        text, cuts = marked.tobytes(), self.terms.offsets[offsets_of(self.term_counts)] * marked.itemsize
        return [text[start:end] for start, end in pairwise(cuts.tolist())]


def substituted(literals: Ints, meanings: Ints) -> Ints:
    """Each literal, with its node replaced by the literal that `meanings` has for it."""
    replaced: Ints = meanings[literals >> 1] ^ (literals & 1)
    return replaced


def followed(meanings: Ints) -> Ints:
    """For each node, the literal at the end of its chain of meanings. One that leads to a cycle stays."""
    ends, own = meanings.copy(), 2 * np.arange(len(meanings), dtype=meanings.dtype)
    is_end = meanings == own
    moving = np.flatnonzero(~is_end[meanings >> 1])
    for _ in range(len(moving).bit_length()):
        ends[moving] = substituted(ends[moving], ends)
        moving = moving[~is_end[ends[moving] >> 1]]
    ends[moving] = own[moving]
    return ends
