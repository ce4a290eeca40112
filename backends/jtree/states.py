"""What a table must know about the atoms of a positive cycle.

Such an atom is true only if something outside the cycle supports it, which is not a local condition.
So a table has one joint *state* for all its atoms of a cycle. Closures and levels are two ways to
define the states. In both, the atom that is eliminated first comes last.

Closures have long sums without signs.

A state guesses the set M of its atoms that are true, and lists the subsets of M that are *closed*: the
rules that its table has seen derive nothing more from them. The product of two tables intersects the
lists. An atom may be summed out if it is false, or if the other true atoms derive it, that is, if M without
it is not closed. So each world has exactly one state in each table, as maxima and samples need.

A set of atoms is a number with a bit for each atom. A state is a row with a flag for each set, and these
are packed into words where many states are handled.

Levels have short sums with signs.

A set of atoms is closed if the rules that hold in a world derive nothing outside it. By Philip Hall's
theorem, the chains of closed sets C₀ ⊂ C₁ ⊂ … ⊂ Cₘ = M, counted with the sign (-1)ᵐ, sum to 1 if M is the
least model and to 0 if not. A chain gives each atom a level: 0, one of 1 to m, or `FALSE`. It is a chain of
closed sets exactly when no rule's head is above all of its body, which is a local condition.

So a table needs only the order of its own atoms' levels. An atom is summed out by placing it among the
others: on a level that is there with weight 1, and in a gap with weight -1.

If the rules are symmetric, as on an undirected graph, nothing depends on the order of the middle levels.
A state is then a partition, of which there are far fewer, and the gaps are one place of weight -(m + 1).
"""

from enum import IntEnum
from functools import cache
from itertools import combinations, permutations
from math import comb, factorial
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from compile.program.ragged import Ints, Mask, Ragged


class Kind(IntEnum):
    """The simpler a cycle's rules are, the fewer states its tables need."""

    SYMMETRIC = 0  # linear, and each atom derives another exactly as that one derives it
    LINEAR = 1  # each rule reads at most one atom of the cycle
    GENERAL = 2


class Join(NamedTuple):
    """The product of two tables, as it concerns one cycle."""

    kind: Kind
    atoms: int
    left: tuple[int, ...]  # the places of each table's atoms among those of the product
    right: tuple[int, ...]
    sums: bool  # the last atom is summed out


class Terms(NamedTuple):
    """Each term multiplies a state of the left table by one of the right, and adds to one of the result."""

    states: tuple[Ints | None, Ints | None, Ints | None]  # None where the nth term has the nth state
    coefficients: Ints | None


class States(Protocol):
    def count(self, atoms: int) -> int: ...

    def term_count(self, join: Join) -> int:
        """At least as many as `terms` gives, found without making them."""
        ...

    def terms(self, join: Join) -> Terms: ...

    def rule(self, places: tuple[int, ...], is_mirrored: bool) -> tuple[Mask, Mask]:
        """The states that a rule allows if its choice and its other conditions hold, and if they do not.

        The places are those of its head and its body's atoms. A mirrored rule also holds in reverse.
        """
        ...

    def truth(self, value: bool) -> Mask:
        """The states of one atom that say only that it has this value."""
        ...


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


Small = NDArray[np.int8]

FALSE = 127
BLOCK = 1 << 13  # states, whose rows stay in the cache
FIXED = 2  # the first two places are level 0 and `FALSE`


@cache
def state_count(atoms: int, ordered: bool) -> int:
    """3, 11, 51, 299, 2163, … orders, or 3, 10, 37, 151, 674, … partitions."""

    def filling(middle: int) -> int:
        """The ways to place the atoms that leave none of so many middle levels empty."""
        return sum((-1) ** k * comb(middle, k) * (middle + FIXED - k) ** atoms for k in range(middle + 1))

    return sum(filling(middle) // (1 if ordered else factorial(middle)) for middle in range(atoms + 1))


class Placements(NamedTuple):
    """Each state of some atoms is a state of all but the last, and a place for that one."""

    counts: Small  # for each of those parents, how many states it has. They are consecutive.
    first: Ints
    place: Small
    weight: Small

    def repeated(self, items: NDArray[Any]) -> NDArray[Any]:
        """For each state, the item of its parent."""
        return items.repeat(self.counts, axis=0)


class Levels:
    """Numbers the states of any count of atoms."""

    def __init__(self, kind: Kind) -> None:
        self._ordered = kind != Kind.SYMMETRIC
        self.placements = cache(self._placements)
        self.values = cache(self._values)
        self._middles = cache(lambda atoms: np.ascontiguousarray(_middle(self.values(atoms)).T))
        self.restriction = cache(self._restriction)

    def count(self, atoms: int) -> int:
        return state_count(atoms, self._ordered)

    def term_count(self, join: Join) -> int:
        return self.count(join.atoms)

    def terms(self, join: Join) -> Terms:
        left, right = (
            self.restriction(join.atoms, kept) if len(kept) < join.atoms else None
            for kept in (join.left, join.right)
        )
        if not join.sums:
            return Terms((left, right, None), None)
        parents = self.restriction(join.atoms, tuple(range(join.atoms - 1)))
        return Terms((left, right, parents), self.placements(join.atoms).weight)

    def rule(self, places: tuple[int, ...], is_mirrored: bool) -> tuple[Mask, Mask]:
        levels = self.values(len(places))[:, places]
        head, body = levels[:, 0], levels[:, 1:].max(axis=1, initial=0)
        return head == body if is_mirrored else head <= body, np.ones(len(levels), bool)

    def truth(self, value: bool) -> Mask:
        return np.asarray((self.values(1)[:, 0] != FALSE) == value)

    def _placements(self, atoms: int) -> Placements:
        middle = self._middles(atoms - 1).max(axis=0, initial=0)
        counts = FIXED + 1 + middle * (2 if self._ordered else 1)
        first, places = np.cumsum(counts, dtype=np.int64) - counts, np.arange(counts.max(), dtype=np.int8)
        place = np.broadcast_to(places, (len(counts), len(places)))[places < counts[:, None]]
        if self._ordered:  # gaps and levels alternate
            weight = np.where((place >= FIXED) & (place % 2 == 0), np.int8(-1), np.int8(1))
        else:  # the gap comes last
            weight = np.ones(len(place), np.int8)
            weight[first + counts - 1] = -1 - middle
        return Placements(counts, first, place, weight)

    def _values(self, atoms: int) -> Small:
        """A row for each state, with each atom's level."""
        if not atoms:
            return np.zeros((1, 0), np.int8)
        _, _, place, weight = placements = self.placements(atoms)
        earlier = placements.repeated(self.values(atoms - 1))
        level = np.select([place == 0, place == 1], [0, FALSE], place // 2 if self._ordered else place - 1)
        if self._ordered:
            earlier += (weight < 0)[:, None] & (earlier >= level[:, None]) & (earlier != FALSE)
        return np.column_stack([earlier, level.astype(np.int8)])

    def _restriction(self, atoms: int, kept: tuple[int, ...]) -> Ints:
        """For each state of so many atoms, the state of those at the kept positions."""
        dtype = np.min_scalar_type(self.count(len(kept)))
        if not kept:
            return np.zeros(self.count(atoms), dtype)
        if len(kept) == atoms:
            return np.arange(self.count(atoms), dtype=dtype)
        placements = self.placements(atoms)
        if kept[-1] != atoms - 1:
            return placements.repeated(self.restriction(atoms - 1, kept))
        before, index = self.restriction(atoms - 1, kept[:-1]), np.empty(self.count(atoms), dtype)
        whole, part = self._middles(atoms - 1), self._middles(len(kept) - 1)
        for start in range(0, len(before), BLOCK):
            block = slice(start, start + BLOCK)
            own, counts = before[block].astype(np.intp), placements.counts[block]
            # A row for each middle level of the whole, with its number in the part, or 0.
            renamed = np.zeros((2 + whole[:, block].max(initial=0), len(own)), np.int8)
            for levels, position in zip(part, kept[:-1], strict=True):
                renamed.put(
                    whole[position, block] * np.intp(len(own)) + np.arange(len(own)), levels.take(own)
                )
            places = self._places(renamed).T
            places = places[np.arange(places.shape[1], dtype=np.int8) < counts[:, None]]
            first = placements.first[start]
            index[first : first + len(places)] = self.placements(len(kept)).first[own].repeat(counts) + places
        return index

    def _places(self, renamed: Small) -> Small:
        """A row for each place in the whole, with the place in the part."""
        fixed = np.arange(FIXED, dtype=np.int8).repeat(renamed.shape[1]).reshape(FIXED, -1)
        if not self._ordered:
            return np.vstack([fixed, 1 + np.where(renamed > 0, renamed, renamed.max(axis=0) + 1)[1:]])
        places = np.repeat(FIXED + 2 * np.maximum.accumulate(renamed), 2, axis=0)[:-1]
        places[1::2] += renamed[1:] > 0
        return np.vstack([fixed, places])


def _middle(levels: Small) -> Small:
    return np.where(levels == FALSE, np.int8(0), levels)
