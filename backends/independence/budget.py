"""How much work each atom may take, so that a hard one neither starves the easy ones nor delays a refusal.

The unit is one literal in one round. Every atom may take a fixed multiple of its own size. Beyond that it
borrows from a common credit, of which each borrower gets an equal share. Queries with listed supports earn
credit when they succeed: there may be any number of them, each a little tangled, and no other method would
be quicker. The others only use it up, since a tangle that runs deep is better left to those methods.
"""

import numpy as np

from backends.independence.formulas import Costs
from compile.monitor import Monitor
from compile.program.ragged import Ints, Mask

LITERAL_SECONDS = 3e-7
ROUND = 4_000  # what a round takes, however little is in it
FREE_ROUNDS = 12


class Budget:
    """The accounts of one batch of atoms, which are numbered from 0."""

    def __init__(self, credit: float, allowed: Costs, can_earn: Mask, monitor: Monitor) -> None:
        self._credit, self._can_earn, self._monitor = credit, can_earn, monitor
        self._allowed, self._spent = allowed, np.zeros(len(allowed))
        self._active, self._rounds = np.arange(len(allowed)), 0
        self.failed = np.zeros(len(allowed), bool)

    def start_round(self, atoms: Ints) -> None:
        """These are the atoms that the round works for, with repeats."""
        self._active, self._rounds = np.flatnonzero(np.bincount(atoms)), self._rounds + 1
        self._monitor.spend(LITERAL_SECONDS * ROUND)
        if self._rounds > FREE_ROUNDS:
            self._spent[self._active] += ROUND / len(self._active)

    def afford(self, atoms: Ints, costs: Costs) -> Mask:
        """Charge each cost to its atom. The result says which were met. An atom that cannot pay fails."""
        active = self._active[~self.failed[self._active]]
        wanted = np.bincount(atoms, costs, len(self._spent))[active]
        debts = self._spent[active] + wanted - self._allowed[active]
        fails = debts > max(self._credit, 0) / (2 * max(int((debts > 0).sum()), 1))
        self._credit -= (debts - wanted)[fails].clip(0).sum()
        self._spent[active[~fails]] += wanted[~fails]
        self.failed[active[fails]] = True
        self._monitor.spend(LITERAL_SECONDS * float(wanted[~fails].sum()))
        return ~self.failed[atoms]

    def credit_left(self) -> float:
        debts = (self._spent - self._allowed).clip(0)[~self.failed & ~self._can_earn]
        return float(self._credit + 2 * self._spent[~self.failed & self._can_earn].sum() - debts.sum())
