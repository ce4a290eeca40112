"""Which atoms are taken apart, in what order, and when to give up.

Atoms go in batches from the bottom up. The first batch is small, so a program that does not suit the method
shows it early: an atom that fails dooms all that read it, and what only those need is left alone.
"""

import numpy as np

from backends.independence.arrays import flagged, stable_order
from backends.independence.budget import Budget
from backends.independence.decomposition import Decomposition
from backends.independence.definitions import Definitions
from backends.independence.formulas import Formulas
from backends.independence.gates import Gates
from backends.independence.supports import Supports
from compile.monitor import Monitor
from compile.program import searches
from compile.program.ragged import Ints, Mask

FIRST_BATCH, LARGEST_BATCH = 4_000, 120_000  # goals; the arrays of a batch should stay in the cache
GROWTH, COMPARISONS = 10, 2  # how often an atom may work on its literals, and on their supports
LISTED_SHARE = 0.4  # of the credit, as entries in the lists of supports


def search(definitions: Definitions, wanted: Ints, required: Ints, credit: float, monitor: Monitor) -> Gates:
    """Gates for as many of the wanted nodes as can be had. If a required node fails, none is of use."""
    is_doomed = definitions.levels == searches.UNREACHED
    atoms = np.flatnonzero(_needed(definitions, wanted, required, is_doomed))
    if not len(atoms):
        return Gates(definitions)
    atoms = atoms[stable_order(definitions.levels[atoms])]
    work, size, total = _Work(definitions, wanted, credit, monitor), FIRST_BATCH, len(atoms)
    while len(atoms):
        count = max(int(np.searchsorted(definitions.goals.lengths[atoms[:size]].cumsum(), size)), 1)
        batch, atoms, size = atoms[:count], atoms[count:], min(2 * size, LARGEST_BATCH)
        failed = batch[work.solve(batch)]
        if work.credit < 0 and 2 * len(failed) > len(batch) > 1:
            break
        if len(failed) and len(atoms) and definitions.readers.lengths[failed].any():
            is_doomed |= searches.reachable(definitions.readers, failed)
            atoms = atoms[_needed(definitions, wanted, required, is_doomed)[atoms]]
        monitor.progress(total - len(atoms), total)
    return work.decomposition.gates


def _needed(definitions: Definitions, wanted: Ints, required: Ints, is_doomed: Mask) -> Mask:
    """The atoms beneath the nodes that are still of use."""
    if is_doomed[required].any() or (len(wanted) and is_doomed[wanted].all()):
        return np.zeros_like(is_doomed)
    needed = searches.reachable(definitions.goals, np.append(wanted[~is_doomed[wanted]], required))
    needed[: definitions.first_atom] = False
    return needed


class _Work:
    def __init__(self, definitions: Definitions, wanted: Ints, credit: float, monitor: Monitor) -> None:
        self._monitor = monitor
        self._definitions, self._is_wanted = definitions, flagged(wanted, definitions.first_term)
        self._supports, self.credit = Supports(definitions, LISTED_SHARE * credit), credit
        self.decomposition = Decomposition(definitions, self._supports)

    def solve(self, atoms: Ints) -> Mask:
        """The result says which of the atoms failed."""
        formulas = self._definitions.formulas(atoms)
        failed = self._run(formulas, 2 * atoms, self._is_wanted[atoms] & self._supports.are_shallow(formulas))
        for formulas, outputs in self.decomposition.helpers():
            self._run(formulas, outputs, np.zeros(formulas.count, bool))
        return failed

    def _run(self, formulas: Formulas, outputs: Ints, can_earn: Mask) -> Mask:
        allowed = GROWTH * formulas.total(formulas.terms.lengths) + COMPARISONS * self._supports.costs(
            formulas
        )
        budget = Budget(self.credit, allowed, can_earn, self._monitor)
        self.decomposition.run(formulas, outputs, budget)
        self.credit = budget.credit_left()
        return budget.failed
