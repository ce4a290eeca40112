"""Which claims belong in a core: those that most often decide a sampled world.

In a world where a goal holds, its *certificate* is a proof. Where it fails, that is a cut: a failed premise
of each of its rules, and so on down. A core gains the world's probability if it has all of the certificate,
so each claim scores a share of each certificate that it is in. The scores only steer: no bound rests on them.
"""

from collections.abc import Iterator
from math import sqrt
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from backends.model import Floats
from backends.sample.worlds import Bits, Worlds, draw, tilted
from compile.monitor import Monitor
from compile.passes.relaxing import Claims
from compile.program.dependency import dependencies
from compile.program.ground import GroundProgram
from compile.program.ragged import Ints, Ragged, distinct, ranges, run_starts

Words: TypeAlias = NDArray[np.uint64]  # a row for each of some things, with a bit for each world

WORD = 64
WORLDS = 256, 16_384  # the fewest and the most
MOST_BITS = 2**27  # premises times worlds
LANES = 8  # groups of worlds, each of which breaks the ties between proofs in its own way
MOST_NESTED, MOST_WALKS = 4, 12  # for the conjuncts of one goal
# Seconds for a premise, and for a bit of a premise: to sample worlds, and to follow their certificates.
SAMPLING, SAMPLING_BIT, WALKING, WALKING_BIT, WAVE = 6e-6, 8e-9, 2e-7, 2e-10, 6e-5


class Tilt(NamedTuple):
    """Powers for the probabilities of heads and of rests. Those below 1 make rare goals common."""

    heads: float
    rest: float
    weight: float  # of such a world's certificate


_TILTED = [(0.5, 1, 0.02), (0.1, 1, 1e-4), (1, 0.5, 0.02), (1, 0.1, 1e-4), (0.1, 0.1, 1e-4)]
TILTS = [Tilt(*tilt) for tilt in [*[(1, 1, 1)] * 11, *_TILTED]]


class Ranking(NamedTuple):
    claims: Claims
    scored: Ints  # from the most useful down
    worlds: int  # that were sampled for it

    def core(self, size: int) -> tuple[Ints, bool]:
        """The best claims, of which so many are choices, and whether the goal depends on no other."""
        layers, count = list[Ints](), 0
        for layer in self._layers():
            choices = np.flatnonzero(self.claims.is_choice(layer))
            if count + len(choices) > size:
                return np.concatenate([*layers, layer[: choices[size - count]]]), False
            layers.append(layer)
            count += len(choices)
        return np.concatenate(layers), True

    def _layers(self) -> Iterator[Ints]:
        """The claims that no sample has needed follow the others, the nearest first."""
        layer, is_seen = self.scored, np.zeros(len(self.claims.edges), bool)
        while len(layer):
            yield layer
            is_seen[layer] = True
            found = self.claims.edges.take(layer).values
            found = found[~is_seen[found]]
            layer = found[np.sort(np.unique(found, return_index=True)[1])]


class Certificates:
    """Sampled worlds, and for each edge between claims, those whose certificates follow it."""

    def __init__(self, claims: Claims, size: int, monitor: Monitor) -> None:
        self._claims, self._monitor, random = claims, monitor, np.random.default_rng(0)
        self._weights = np.repeat([tilt.weight for tilt in TILTS], size // len(TILTS)).astype(np.float32)
        program, premises = claims.program, claims.premises
        outcomes = _tilted_outcomes(program, size, random)
        sampled = _Derivations(claims, outcomes)
        true = sampled.solve(range(1, claims.first_choice))
        self._true = _words([0, *map(true.__getitem__, range(1, claims.first_choice))], size)
        holds, is_choice = (
            np.empty((len(premises.values), size // WORD), np.uint64),
            claims.is_choice(premises.values),
        )
        firsts = program.choice_table.weights.offsets[premises.values[is_choice] - claims.first_choice]
        holds[is_choice] = outcomes[firsts + claims.outcomes[premises.owners[is_choice]]]
        holds[~is_choice] = self._truth(premises.values[~is_choice])
        # Off the cycles any rule whose premises hold will do. On them it must be one of the first.
        self._derives = np.full((len(premises), size // WORD), ~np.uint64(0))
        np.bitwise_and.at(self._derives, premises.owners, holds)
        if len(circular := np.flatnonzero(dependencies(program).on_cycle[claims.steps.owners])):
            self._derives[circular] = _words([sampled.firsts[step] for step in circular.tolist()], size)
        self._proofs = np.empty_like(self._derives)
        for lane in range(LANES):
            keys = random.random(len(premises))
            self._proofs[:, lane::LANES] = _first(self._derives[:, lane::LANES], claims.steps, keys)
        # A cut may lie near the goal or near the facts, and whichever is smaller counts.
        sizes = np.append(cone_sizes(program), np.zeros(len(program.choices)))[premises.values % claims.span]
        self._cuts = [_first(~holds, premises, sign * sizes) for sign in (1, -1)]
        monitor.spend(_sampled_rows(claims) * (SAMPLING + SAMPLING_BIT * size))

    def estimate(self, atom: int) -> tuple[float, float]:
        """The share of the untilted worlds in which an atom holds, and about its standard error."""
        flags = _flags(self._true[atom])[self._weights == 1]
        return (share := float(flags.mean())), sqrt(share * (1 - share) / len(flags)) + 1 / len(flags)

    def ranking(self, goal: int) -> Ranking:
        claims, (above, conjuncts) = self._claims, self._conjuncts(goal)
        scores = self._scores(conjuncts, self._proofs)
        if goal < claims.span:
            # Proofs that keep to the best claims where they can gather in a narrower core.
            atoms = claims.premises.keep(~claims.is_choice(claims.premises.values))
            keys = -np.bincount(atoms.owners, scores[atoms.values], len(atoms)).astype(float)
            scores /= 10
            scores += self._scores(conjuncts, _first(self._derives, claims.steps, keys))
        scores[conjuncts] += np.finfo(float).tiny
        scores[above] = np.inf
        scored = np.flatnonzero(scores)
        return Ranking(
            claims, scored[np.lexsort((claims.is_choice(scored), -scores[scored]))], len(self._weights)
        )

    def _scores(self, conjuncts: Ints, proofs: Words) -> Floats:
        """A certificate shares its world's weight among its choices. Conjuncts count alike, however rare."""
        scores = np.zeros(2 * self._claims.span)
        for roots in np.array_split(conjuncts, min(len(conjuncts), MOST_WALKS)):
            walks = [self._certificates(roots, proofs, self._cuts[0])]
            if walks[0][0][-1] >= self._claims.span:
                walks.append(self._certificates(roots, proofs, self._cuts[1]))
            sizes = np.array([1 + flags[self._claims.is_choice(met)].sum(axis=0) for met, flags in walks])
            weights = self._weights * _flags(np.bitwise_or.reduce(self._truth(roots)))
            shares = (weights / (weights.sum() or 1) / sizes.min(axis=0)).astype(np.float32)
            for number, (met, flags) in enumerate(walks):
                scores[met] += np.einsum("ij,j->i", flags, shares * (sizes.argmin(axis=0) == number))
        return scores

    def _conjuncts(self, goal: int) -> tuple[Ints, Ints]:
        """The claims from the goal down that have one rule each, and what those need.

        Many observations may hold together in no sample, though each holds in some.
        """
        claims, shift = self._claims, goal - goal % self._claims.span
        above, layer = list[Ints](), np.array([goal])
        while True:
            atoms = layer[~claims.is_choice(layer) & (layer - layer % claims.span == shift)]
            atoms = atoms[claims.steps.lengths[atoms - shift] == 1]
            if len(above) == MOST_NESTED or not len(atoms := atoms[claims.edges.lengths[atoms] > 0]):
                return np.concatenate([*above, [goal]]), layer
            above.append(atoms)
            layer = np.union1d(np.setdiff1d(layer, atoms), claims.edges.take(atoms).values)

    def _truth(self, claims: Ints) -> Words:
        """A choice counts as true everywhere, since that depends on its rule."""
        span, is_choice = self._claims.span, self._claims.is_choice(claims)
        true = self._true[np.where(is_choice, 0, claims % span)]
        return np.where(((claims >= span) | is_choice)[:, None], ~true, true)

    def _certificates(self, roots: Ints, proofs: Words, cuts: Words) -> tuple[Ints, NDArray[np.uint8]]:
        """The claims that some certificate of the roots has, and for each a flag for each world."""
        claims, edges = self._claims, self._claims.edges
        needed = np.zeros((len(edges), proofs.shape[1]), np.uint64)
        needed[roots] = fresh = self._truth(roots)
        frontier, met, followed = roots, [roots], 0
        while len(frontier):
            lengths = edges.lengths[frontier]
            own = ranges(edges.offsets[frontier], lengths)
            denials = np.searchsorted(own, len(cuts))
            worlds = np.vstack(
                [proofs[claims.premises.owners[own[:denials]]], cuts[own[denials:] - len(cuts)]]
            )
            worlds &= np.repeat(fresh, lengths, axis=0) & ~needed[edges.values[own]]
            some = np.flatnonzero(worlds.any(axis=1))
            some = some[np.argsort(edges.values[own[some]])]
            starts = np.flatnonzero(run_starts(edges.values[own[some]]))
            frontier, fresh = edges.values[own[some[starts]]], np.bitwise_or.reduceat(worlds[some], starts)
            needed[frontier] |= fresh
            met.append(frontier)
            followed += len(own)
        self._monitor.spend(WAVE * len(met) + followed * (WALKING + WALKING_BIT * len(self._weights)))
        return (found := distinct(np.concatenate(met))), _flags(needed[found])


class _Derivations(Worlds):
    """Keeps, for each step on a cycle, the worlds in which no derivation of its head is shorter."""

    def __init__(self, claims: Claims, outcomes: Words) -> None:
        columns = claims.program.choice_table.weights.offsets.tolist()
        super().__init__(
            claims.program,
            outcomes.shape[1] * WORD,
            lambda choice, index: int.from_bytes(outcomes[columns[choice] + index].data, "little"),
        )
        self.firsts, self._offsets = [0] * len(claims.premises), claims.steps.offsets.tolist()

    def _derives(self, atom: int, number: int, worlds: Bits) -> None:
        self.firsts[self._offsets[atom] + number] |= worlds


def affordable_worlds(claims: Claims, seconds: float) -> int:
    """A power of 2."""
    most = min(seconds / SAMPLING_BIT, MOST_BITS) / (_sampled_rows(claims) + 1)
    return 1 << int(np.clip(most, *WORLDS)).bit_length() - 1


def _sampled_rows(claims: Claims) -> float:
    return len(claims.premises.values) + len(claims.program.choice_table.weights.values) / 2


def cone_sizes(program: GroundProgram) -> Floats:
    """For each atom, a bound on the number of rules and atoms that it depends on. Shared ones count again."""
    graph = dependencies(program)
    labels, edges = graph.components, graph.edges
    sizes = np.bincount(labels).tolist()
    for pair in distinct(labels[edges.owners].astype(np.int64) * len(sizes) + labels[edges.values]).tolist():
        reader, read = divmod(pair, len(sizes))
        if reader != read:
            sizes[reader] = min(sizes[reader] + sizes[read], len(labels) ** 2)
    return np.array(sizes, float)[labels[: graph.first_rule]]


def _tilted_outcomes(program: GroundProgram, size: int, random: np.random.Generator) -> Words:
    """The worlds of each outcome column."""
    weights, blocks = program.choice_table.weights, []
    is_rest = weights.positions == weights.lengths[weights.owners] - 1
    for tilt in TILTS:
        powers = np.where(is_rest, tilt.rest, tilt.heads)
        outcomes = draw(tilted(weights, powers < 1, weights.values**powers), size // len(TILTS), random)
        blocks.append(
            np.packbits(outcomes[weights.owners] == weights.positions[:, None], axis=1, bitorder="little")
        )
    return np.hstack(blocks).view(np.uint64)


def _first(worlds: Words, groups: Ragged, keys: Floats) -> Words:
    """Each world is left in one row of each group: of those that have it, the one with the least key."""
    order, positions = np.lexsort((keys, groups.owners)), groups.positions
    so_far, distance = worlds[order], 1
    while len(later := np.flatnonzero(positions >= distance)):
        so_far[later] |= so_far[later - distance]
        distance *= 2
    found, later = worlds.copy(), np.flatnonzero(positions)
    found[order[later]] &= ~so_far[later - 1]
    return found


def _words(worlds: list[Bits], size: int) -> Words:
    packed = b"".join(bits.to_bytes(size // 8, "little") for bits in worlds)
    return np.frombuffer(packed, np.uint64).reshape(len(worlds), -1)


def _flags(worlds: Words) -> NDArray[np.uint8]:
    return np.unpackbits(worlds.view(np.uint8), axis=-1, bitorder="little")
