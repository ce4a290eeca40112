"""The proof that goals exclude each other: they are values of one variable.

The outcomes of a choice are the values of a variable, and any other node has two, true and false. Some
atoms are the values of a further variable. Suppose that each of their terms has one value of each of the
same variables, and that no two atoms have the same term. Then any two differ in some value, so at most one
holds. Such are the numbers that given digits may spell, and the totals of a running sum.
"""

import numpy as np

from backends.independence.arrays import (
    flagged,
    greatest,
    least,
    ranked,
    row_ranks,
    sorted_rows,
    stable_order,
    uniform,
)
from backends.independence.definitions import FIRST_OUTCOME, Definitions
from backends.independence.formulas import Formulas, substituted
from compile.program.ragged import Ints, Ragged, offsets_of, ranges

BARREN_LEVELS = 8  # the search ends after so many in a row without a variable


class Variables:
    """A variable of two values has the number of its node. The others have numbers from `first`.

    Variables of atoms are sought only as far up as they are asked for.
    """

    def __init__(self, definitions: Definitions, heights: Ints) -> None:
        self._definitions, self.first = definitions, definitions.node_count
        self.of = np.arange(self.first, dtype=np.int32)  # the variable of each node
        self._values = Ragged.of([])
        sizes = np.diff(definitions.columns)
        starts, sizes = definitions.columns[:-1][sizes > 2], sizes[sizes > 2]
        self._add(Ragged(offsets_of(sizes), FIRST_OUTCOME + ranges(starts, sizes)))
        self.first_derived = self.first + len(sizes)  # from here on, it may be that no value holds
        self._twins = 2 * np.arange(definitions.first_term, dtype=np.int32)
        atoms = np.flatnonzero((heights[: definitions.first_term] > 0) & (definitions.readers.lengths > 0))
        atoms = atoms[definitions.levels[atoms] > 0]
        self._atoms = atoms[stable_order(heights[atoms])]
        self._heights, self._done, self._barren = heights[self._atoms], 0, 0

    def values(self, variables: Ints) -> Ragged:
        """The nodes of each of these variables, none of which is below `first`."""
        return self._values.take(variables - self.first)

    def sizes(self, variables: Ints) -> Ints:
        return self._values.lengths[variables - self.first]

    def seek(self, height: int) -> None:
        """Find the variables among the atoms up to this height."""
        heights = self._heights
        while self._done < len(heights) and heights[self._done] <= height and self._barren < BARREN_LEVELS:
            start, self._done = self._done, int(np.searchsorted(heights, heights[self._done], side="right"))
            found = self._exclusive(self._atoms[start : self._done])
            self._barren = 0 if len(found) else self._barren + 1
            self._add(found)

    def _add(self, values: Ragged) -> None:
        self.of[values.values] = self.first + len(self._values) + values.owners
        self._values = Ragged.concatenate([self._values, values])

    def _exclusive(self, atoms: Ints) -> Ragged:
        """The variables among atoms of one level."""
        formulas = self._definitions.formulas(atoms)
        owners, terms, count = formulas.owners, formulas.terms, len(atoms)
        literals = substituted(terms.values, self._twins)
        variables = np.where(literals & 1, literals >> 1, self.of[literals >> 1])
        shapes = row_ranks(sorted_rows(terms.with_values(variables)))
        spellings, cases = ranked(row_ranks(sorted_rows(terms.with_values(literals))))
        is_own = ~flagged(self._find_twins(atoms, formulas, cases), count)
        is_fit = is_own & uniform(owners, shapes, count)
        fit = is_fit[owners]
        is_fit[owners[fit & ~uniform(cases[fit], owners[fit], len(spellings))[cases]]] = False
        kinds, members = ranked(greatest(owners, shapes, count)[is_fit])
        found = Ragged.grouped(members, atoms[is_fit], len(kinds))
        return found.take(np.flatnonzero(found.lengths > 1))

    def _find_twins(self, atoms: Ints, formulas: Formulas, cases: Ints) -> Ints:
        """Let the first of the atoms that are the same term stand for the rest, which are returned."""
        alone = formulas.term_counts[formulas.owners] == 1
        owners, cases = formulas.owners[alone], cases[alone]
        firsts = least(cases, owners, len(alone))[cases]
        self._twins[atoms[owners]] = 2 * atoms[firsts]
        twins: Ints = owners[firsts != owners]
        return twins
