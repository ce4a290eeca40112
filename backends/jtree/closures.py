"""The joint states of the atoms on a positive cycle, as closures. Their sums have no signs, and are long.

A state guesses the set M of its atoms that are true, and lists the subsets of M that are *closed*: the
rules that its table has seen derive nothing more from them. The product of two tables intersects the
lists. An atom may be summed out if it is false, or if the other true atoms derive it, that is, if M without
it is not closed. So each world has exactly one state in each table, as maxima and samples need.

A set of atoms is a number with a bit for each atom. A state is a row with a flag for each set, and these
are packed into words where many states are handled.
"""

from functools import cache
from itertools import combinations, permutations
from math import comb
from typing import NamedTuple

import numpy as np

from backends.jtree.states import Join, Kind, Terms
from compile.program.ragged import Ints, Mask, Ragged

# The states of 0, 1, 2, … atoms that are all true: partitions, preorders and closure systems, in each of
# which some atoms may be supported already. More atoms than these have too many.
ALL_TRUE = {
    Kind.SYMMETRIC: (1, 2, 5, 15, 52, 203, 877, 4_140, 21_147),
    Kind.LINEAR: (1, 2, 7, 45, 500, 9_053, 257_151),
    Kind.GENERAL: (1, 2, 7, 61, 2_480),
}
MAX_JOIN = 2e7  # terms, which are listed all at once
UNFOUNDED = -1


class Closures:
    def __init__(self, kind: Kind) -> None:
        self._kind = kind
        self._terms: dict[Join, Terms] = {}

    def takes(self, join: Join) -> bool:
        return join.atoms < len(ALL_TRUE[self._kind]) and self.term_count(join) <= MAX_JOIN

    def count(self, atoms: int) -> int:
        return _count(self._kind, atoms, 0)

    def term_count(self, join: Join) -> int:
        shared = len(set(join.left) & set(join.right))
        left, right = len(join.left) - shared, len(join.right) - shared
        return sum(
            comb(shared, true) * _count(self._kind, left, true) * _count(self._kind, right, true)
            for true in range(shared + 1)
        )

    def terms(self, join: Join) -> Terms:
        if join not in self._terms:
            self._terms[join] = _terms(join)
        return self._terms[join]

    def rule(self, places: tuple[int, ...], is_mirrored: bool) -> tuple[Mask, Mask]:
        return _rule(self._kind, places, is_mirrored)

    def truth(self, value: bool) -> Mask:
        return _states(self._kind, 1).among(_unconstrained(1)[[int(value)]])


class _States(NamedTuple):
    words: Ints
    guesses: Ints
    hashes: Ints  # in ascending order

    def find(self, words: Ints) -> Ints:
        return np.searchsorted(self.hashes, _hashed(words)).astype(np.int32)

    def among(self, closed: Mask) -> Mask:
        return np.bincount(self.find(_packed(closed)), minlength=len(self.hashes)) > 0


@cache
def _count(kind: Kind, free: int, true: int) -> int:
    """The states of some atoms that may have either value, together with some that are true."""
    return sum(comb(free, more) * ALL_TRUE[kind][true + more] for more in range(free + 1))


@cache
def _states(kind: Kind, atoms: int) -> _States:
    """All that rules of this kind can lead to."""
    rules = [_obeying(atoms, (head,), False) for head in range(atoms)]
    pairs = (combinations if kind == Kind.SYMMETRIC else permutations)(range(atoms), 2)
    rules += [_obeying(atoms, pair, kind == Kind.SYMMETRIC) for pair in pairs]
    for length in range(2, atoms) if kind == Kind.GENERAL else ():
        bodies = combinations(range(atoms), length)
        rules += [_obeying(atoms, (head, *body), False) for body in bodies for head in range(atoms)]
    states = _distinct(_packed(_unconstrained(atoms)), np.arange(1 << atoms))
    for rule in rules:
        words, guesses, _ = states
        obeys = rule[guesses]
        states = _distinct(
            np.vstack([words, words[obeys] & _packed(rule[None])]), np.append(guesses, guesses[obeys])
        )
    assert len(states.hashes) == _count(kind, atoms, 0), "two states have one hash"
    return states


def _distinct(words: Ints, guesses: Ints) -> _States:
    hashes, firsts = np.unique(_hashed(words), return_index=True)
    return _States(words[firsts], guesses[firsts], hashes)


def _terms(join: Join) -> Terms:
    """Each pair of states whose guesses agree on the atoms that both tables have."""
    keys, widened = [], []
    for own in (join.left, join.right):
        states = _states(join.kind, len(own))
        shared = [place for place, atom in enumerate(own) if atom in join.left and atom in join.right]
        keys.append(_restricted(states.guesses, tuple(shared)))
        closed = _unpacked(states.words, len(own))
        widened.append(_packed(closed[:, _restricted(np.arange(1 << join.atoms), own)]))
    pairs = Ragged.grouped(keys[1], np.arange(len(keys[1]), dtype=np.int32), 0).take(keys[0])
    left, right = pairs.owners, pairs.values
    result = _states(join.kind, join.atoms).find(widened[0].take(left, 0) & widened[1].take(right, 0))
    if join.sums:
        result = _without_last(join.kind, join.atoms)[result]
        left, right, result = (column[result != UNFOUNDED] for column in (left, right, result))
    return Terms((left, right, result), None)


@cache
def _without_last(kind: Kind, atoms: int) -> Ints:
    """For each state, that of all its atoms but the last, or `UNFOUNDED` if that one may not go."""
    (words, guesses, _), half = _states(kind, atoms), 1 << atoms - 1
    closed = _unpacked(words, atoms)
    is_unfounded = (guesses >= half) & closed[np.arange(len(closed)), guesses % half]
    found = _states(kind, atoms - 1).find(_packed(closed[:, :half] | closed[:, half:]))
    return np.where(is_unfounded, UNFOUNDED, found)


@cache
def _rule(kind: Kind, places: tuple[int, ...], is_mirrored: bool) -> tuple[Mask, Mask]:
    states, silent = _states(kind, len(places)), _unconstrained(len(places))
    obeying = _obeying(len(places), places, is_mirrored)
    return states.among(silent[obeying] & obeying), states.among(silent)


def _unconstrained(atoms: int) -> Mask:
    """For each guess, the state in which all its subsets are closed."""
    sets = np.arange(1 << atoms)
    return np.asarray(sets & sets[:, None] == sets)


def _obeying(atoms: int, places: tuple[int, ...], is_mirrored: bool) -> Mask:
    """The sets that a rule does not lead out of. The places are those of its head and its body."""
    sets, body = np.arange(1 << atoms), sum(1 << place for place in places[1:])
    has_head, has_body = sets >> places[0] & 1, sets & body == body
    return np.asarray(has_head == has_body if is_mirrored else has_head >= has_body)


def _restricted(sets: Ints, kept: tuple[int, ...]) -> Ints:
    return sum(((sets >> atom & 1) << place for place, atom in enumerate(kept)), np.zeros_like(sets))


def _packed(closed: Mask) -> Ints:
    packed = np.packbits(closed, axis=1)
    return np.ascontiguousarray(np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8)))).view(np.uint64)


def _unpacked(words: Ints, atoms: int) -> Mask:
    return np.unpackbits(words.view(np.uint8), axis=1, count=1 << atoms).view(bool)


def _hashed(words: Ints) -> Ints:
    hashes = np.zeros(len(words), np.uint64)
    for column in words.T:
        hashes ^= column
        for _ in range(2):
            hashes ^= hashes >> np.uint64(31)
            hashes *= np.uint64(0x9E37_79B9_7F4A_7C15)
    return hashes
