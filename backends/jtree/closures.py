"""The joint states of the atoms on a positive cycle, as closures. Their sums have no signs, and are long.

A state guesses the set M of its atoms that are true, and lists the subsets of M that are *closed*: the
rules that its table has seen derive nothing more from them. The product of two tables intersects the
lists. An atom may be summed out if it is false, or if the other true atoms derive it, that is, if M without
it is not closed. So each world has exactly one state in each table, as maxima and samples need.

A set of atoms is a number with a bit for each atom, and a state is a number with a bit for each closed set.
"""

from functools import cache
from itertools import combinations, permutations

import numpy as np

from backends.jtree.states import Join, Kind, Terms
from compile.program.ragged import Ints, Mask

MAX_ATOMS = {Kind.SYMMETRIC: 6, Kind.LINEAR: 4, Kind.GENERAL: 4}  # a few thousand states
ONE = np.uint64(1)


class Closures:
    def __init__(self, kind: Kind) -> None:
        self._kind = kind

    def count(self, atoms: int) -> int:
        return len(_states(self._kind, atoms))

    def term_count(self, join: Join) -> int:
        left, right = (np.bincount(shared) for shared in self._shared_guesses(join))
        return int(left @ right)

    def terms(self, join: Join) -> Terms:
        left, right = np.nonzero(np.equal.outer(*self._shared_guesses(join)))
        closed = self._widened(join.atoms, join.left)[left] & self._widened(join.atoms, join.right)[right]
        if join.sums:
            half = np.uint64(1 << join.atoms - 1)
            true = _guesses(closed, join.atoms)
            is_founded = (true < half) | (closed >> (true & half - ONE) & ONE == 0)
            left, right, closed = left[is_founded], right[is_founded], closed[is_founded]
            closed = (closed | closed >> half) & (ONE << half) - ONE
        return Terms(
            (left, right, np.searchsorted(_states(self._kind, join.atoms - join.sums), closed)), None
        )

    def rule(self, places: tuple[int, ...], is_mirrored: bool) -> tuple[Mask, Mask]:
        atoms = len(places)
        obeying = _obeying(atoms, places) & _obeying(atoms, places[::-1] if is_mirrored else places)
        silent = [_subsets(true) for true in range(1 << atoms)]
        fired = [closed & obeying for true, closed in enumerate(silent) if obeying >> true & 1]
        states = _states(self._kind, atoms)
        return np.isin(states, np.array(fired, np.uint64)), np.isin(states, np.array(silent, np.uint64))

    def truth(self, value: bool) -> Mask:
        return np.asarray(_states(self._kind, 1) == _subsets(value))

    def _shared_guesses(self, join: Join) -> list[Ints]:
        """For each state of either table, its guess at the atoms that both have."""
        found = []
        for own in (join.left, join.right):
            shared = tuple(
                [place for place, atom in enumerate(own) if atom in join.left and atom in join.right]
            )
            true = _guesses(_states(self._kind, len(own)), len(own)).astype(np.intp)
            found.append(_restricted(true, shared))
        return found

    def _widened(self, atoms: int, kept: tuple[int, ...]) -> Ints:
        """The states of the kept atoms, as states that say nothing about the others."""
        sets = np.arange(1 << atoms, dtype=np.uint64)
        is_closed = _states(self._kind, len(kept))[:, None] >> _restricted(sets, kept) & ONE
        return np.asarray((is_closed << sets).sum(axis=1, dtype=np.uint64))


@cache
def _states(kind: Kind, atoms: int) -> Ints:
    """All that rules of this kind can lead to, in ascending order."""
    rules = [_obeying(atoms, (head,)) for head in range(atoms)]
    for pair in permutations(range(atoms), 2):
        rules.append(_obeying(atoms, pair) & _obeying(atoms, pair[::-1] if kind == Kind.SYMMETRIC else pair))
    for length in range(2, atoms) if kind == Kind.GENERAL else ():
        bodies = combinations(range(atoms), length)
        rules += [_obeying(atoms, (head, *body)) for body in bodies for head in range(atoms)]
    states = {_subsets(true) for true in range(1 << atoms)}
    for rule in rules:
        states |= {closed & rule for closed in states if rule >> closed.bit_length() - 1 & 1}
    return np.array(sorted(states), np.uint64)


def _subsets(true: int) -> int:
    return sum(1 << subset for subset in range(true + 1) if subset & true == subset)


def _obeying(atoms: int, places: tuple[int, ...]) -> int:
    """The sets that a rule does not lead out of. The places are those of its head and its body."""
    head, body = 1 << places[0], sum(1 << place for place in places[1:])
    return sum(1 << subset for subset in range(1 << atoms) if subset & head or subset & body != body)


def _guesses(states: Ints, atoms: int) -> Ints:
    """The true atoms, which are each state's greatest closed set."""
    return (np.searchsorted(ONE << np.arange(1 << atoms, dtype=np.uint64), states, "right") - 1).astype(
        np.uint64
    )


def _restricted(sets: Ints, kept: tuple[int, ...]) -> Ints:
    return sum(((sets >> atom & 1) << place for place, atom in enumerate(kept)), np.zeros_like(sets))
