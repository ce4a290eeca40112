"""A program's rules as arrays, rewritten so that each has a choice of its own.

They are translated from the bottom up, a layer of pieces at a time.
A *piece* is the rules for an atom, or for atoms that share an annotated disjunction.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from backends.kernels import Array
from backends.numbers import PLAIN, Numbers
from compile.graphs.components import strong_components
from compile.program.columns import NO_CHOICE
from compile.program.ground import NO_HEAD, GroundProgram
from compile.program.ragged import Ints, Mask, Ragged, offsets_of, ranges
from compile.program.searches import components

# The parameters start with 1 and 0, which are those of a certain rule. The outcome columns follow.
CERTAIN, ZERO, FIRST_WEIGHT = 0, 1, 2
MAX_FOLDED = 16  # facts in one rule


@dataclass(frozen=True, eq=False)
class Rules:
    atom_count: int
    heads: Ragged
    bodies: Ragged
    starts: Ints  # where each rule's parameters start. Rules that share a choice have the same.
    has_rest: Mask  # whether its choice may pick no head

    @classmethod
    def of(cls, program: GroundProgram, varying: bool) -> "Rules":
        table, choices = program.table, program.choice_table
        starts = np.append(choices.weights.offsets[:-1] + FIRST_WEIGHT, CERTAIN)[table.choices]
        has_rest = table.choices != NO_CHOICE
        if not varying:
            has_rest[has_rest] = ~choices.is_zero[choices.weights.offsets[table.choices[has_rest] + 1] - 1]
        return cls(program.atom_count, table.heads, table.bodies, starts, has_rest)

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, rows: Ints) -> "Rules":
        return Rules(
            self.atom_count,
            self.heads.take(rows),
            self.bodies.take(rows),
            self.starts[rows],
            self.has_rest[rows],
        )

    def extended(
        self, atom_count: int, heads: Ragged, bodies: Ragged, like: "Rules | None" = None
    ) -> "Rules":
        """With more rules, which are certain or else have the choices of some others."""
        starts = np.full(len(heads), CERTAIN) if like is None else like.starts
        has_rest = np.zeros(len(heads), bool) if like is None else like.has_rest
        return Rules(
            atom_count,
            Ragged.concatenate([self.heads, heads]),
            Ragged.concatenate([self.bodies, bodies]),
            np.concatenate([self.starts, starts]),
            np.concatenate([self.has_rest, has_rest]),
        )

    @cached_property
    def some_head(self) -> Ints:
        """One of each rule's heads, or `NO_HEAD` if it has none."""
        return np.maximum.reduceat(self.heads.values, self.heads.offsets[:-1])

    @property
    def shares_choice(self) -> Mask:
        return np.asarray((np.bincount(self.starts)[self.starts] > 1) & (self.starts != CERTAIN))


class Made(NamedTuple):
    """For some choices, where their parameters start, and an atom that holds if one of their bodies does."""

    starts: Ints
    atoms: Ints


def detach(rules: Rules, chosen: Mask, *, watched: bool) -> tuple[Rules, Made]:
    """Make the choices of some rules facts, with a new atom for each outcome. The rules then read those.

    All the rules of such a choice must be chosen. With `watched`, each choice gets an atom for `Made`.
    """
    made = Made(np.zeros(0, np.intp), np.zeros(0, np.intp))
    if not chosen.any():
        return rules, made
    readers, count = rules.take(np.flatnonzero(chosen)), rules.atom_count
    starts, firsts, which = np.unique(readers.starts, return_index=True, return_inverse=True)
    facts = readers.take(firsts)
    outcomes = facts.heads.with_values(count + 1 + np.arange(len(facts.heads.values)))
    count += len(outcomes.values)
    no_bodies = Ragged.from_matrix(np.zeros((len(facts), 0), np.int32))
    rules = rules.take(np.flatnonzero(~chosen)).extended(count, outcomes, no_bodies, facts)
    is_head = readers.heads.values != NO_HEAD
    bodies = readers.bodies.take(readers.heads.owners[is_head])
    longer = np.insert(bodies.values, bodies.offsets[1:], outcomes.take(which).values[is_head])
    heads = Ragged.from_matrix(readers.heads.values[is_head, None])
    rules = rules.extended(count, heads, Ragged(offsets_of(bodies.lengths + 1), longer))
    if watched:
        made = Made(starts, count + 1 + np.arange(len(starts)))
        rules = rules.extended(
            count + len(starts), Ragged.from_matrix(made.atoms[which, None]), readers.bodies
        )
    return rules, made


class Folds(NamedTuple):
    """Each of these new parameters is an earlier one times a fact's share, plus a third."""

    scaled: Ints
    shares: Ints
    added: Ints


@dataclass(frozen=True)
class Parameters:
    """From the outcome columns to all the parameters of the rules. Each has a row, with a column a case."""

    offsets: Ints  # where each choice's columns start, and then where the last end
    folds: tuple[Folds, ...] = ()

    @property
    def columns(self) -> int:
        return int(self.offsets[-1])

    def compute(self, weights: Array, numbers: Numbers) -> Array:
        end = FIRST_WEIGHT + self.columns
        found = np.empty(
            (end + sum(len(fold.scaled) for fold in self.folds), weights.shape[1]), weights.dtype
        )
        found[CERTAIN], found[ZERO], found[FIRST_WEIGHT:end] = numbers.one, numbers.zero, weights
        for scaled, shares, added in self.folds:
            start, end = end, end + len(scaled)
            found[start:end] = numbers.add(numbers.multiply(found[scaled], found[shares]), found[added])
        return found

    def slopes(self, parameters: Array, pulls: Array) -> Array:
        """The gradient in the outcome columns, from the one in the parameters, which is overwritten."""
        end, add_at = len(pulls), PLAIN.add_at
        for scaled, shares, added in reversed(self.folds):
            own, end = pulls[end - len(scaled) : end].copy(), end - len(scaled)
            add_at(pulls, scaled, own * parameters[shares])
            add_at(pulls, shares, own * parameters[scaled])
            add_at(pulls, added, own)
        return pulls[FIRST_WEIGHT:end]


def fold_private_facts(rules: Rules, targets: Ints, choices: Ints) -> tuple[Rules, Parameters]:
    """Move each probabilistic fact that only one literal reads into the probability of that rule.

    No choice may be shared. The targets are the atoms that must stay, and `choices` has the
    offsets of the outcome columns.
    """
    atoms, size = np.abs(rules.bodies.values), rules.atom_count + 1
    is_private = (np.bincount(atoms, minlength=size) == 1) & (
        np.bincount(rules.heads.values, minlength=size) == 1
    )
    is_private[targets] = False
    is_fact = (rules.bodies.lengths == 0) & (rules.heads.lengths == 1) & (rules.starts != CERTAIN)
    facts = np.flatnonzero(is_fact & is_private[rules.some_head])
    fact_of = np.full(size, -1)
    fact_of[rules.some_head[facts]] = facts
    candidates = rules.bodies.with_values(np.arange(len(atoms))).keep(fact_of[atoms] >= 0)
    starts, has_rest, folds = rules.starts.copy(), rules.has_rest.copy(), []
    stays, is_read, end = np.ones(len(rules), bool), np.ones(len(atoms), bool), FIRST_WEIGHT + choices[-1]
    turns = candidates.positions
    for turn in range(min(MAX_FOLDED, candidates.lengths.max(initial=0))):
        readers, literals = candidates.owners[turns == turn], candidates.values[turns == turn]
        own, is_negated = fact_of[atoms[literals]], rules.bodies.values[literals] < 0
        stays[own], is_read[literals], has_rest[readers] = False, False, True
        is_alias = (starts[readers] == CERTAIN) & ~is_negated
        starts[readers[is_alias]] = rules.starts[own[is_alias]]
        readers, own, is_negated = readers[~is_alias], own[~is_alias], is_negated[~is_alias]
        widths = rules.heads.lengths[readers] + 1
        offsets = offsets_of(widths)
        added = np.full(offsets[-1], ZERO)
        added[offsets[1:] - 1] = rules.starts[own] + ~is_negated
        folds.append(
            Folds(ranges(starts[readers], widths), np.repeat(rules.starts[own] + is_negated, widths), added)
        )
        starts[readers], end = end + offsets[:-1], end + offsets[-1]
    if folds:
        rules = replace(rules, bodies=rules.bodies.keep(is_read), starts=starts, has_rest=has_rest)
        rules = rules.take(np.flatnonzero(stays))
    return rules, Parameters(choices, tuple(folds))


NO_CYCLE = -1


class Strata(NamedTuple):
    rules: Rules  # each piece's in a run, and the pieces in the order in which the program first has them
    offsets: Ints  # of those runs
    pieces: Ints  # of each atom. One that heads no rule has a piece past the last.
    depths: Ints  # of each piece
    cycles: Ints  # for each piece, and for that last one: the number of its cycle, or `NO_CYCLE`

    @property
    def rule_cycles(self) -> Ints:
        return np.asarray(self.cycles[self.pieces[self.rules.some_head]])

    @property
    def literal_cycles(self) -> tuple[Ints, Mask]:
        """For each literal, the cycle of its atom, and whether its rule is on that cycle too."""
        bodies = self.rules.bodies
        cycles = self.cycles[self.pieces[np.abs(bodies.values)]]
        return cycles, (cycles != NO_CYCLE) & (cycles == self.rule_cycles[bodies.owners])

    def layers(self) -> list[tuple[int, ...]]:
        """For each depth, the pieces that are on no cycle."""
        pieces = np.flatnonzero(self.cycles[:-1] == NO_CYCLE)
        return Ragged.grouped(self.depths[pieces], pieces, 1 + self.depths.max(initial=0)).tuples()

    def cycles_by_depth(self) -> dict[int, list[list[int]]]:
        """The pieces of each cycle."""
        pieces, members = np.flatnonzero(self.cycles != NO_CYCLE), dict[int, list[int]]()
        for piece, cycle in zip(pieces.tolist(), self.cycles[pieces].tolist(), strict=True):
            members.setdefault(cycle, []).append(piece)
        found: dict[int, list[list[int]]] = {}
        for cycle, own in members.items():
            found.setdefault(int(self.depths[cycle]), []).append(own)
        return found


def stratify(rules: Rules) -> Strata:
    """Rules with no head are left out."""
    leaders = _leaders(rules)
    useful = np.flatnonzero(rules.some_head != NO_HEAD)
    found, firsts = np.unique(leaders[rules.some_head[useful]], return_index=True)
    numbers = np.full(rules.atom_count + 1, len(found))
    numbers[found[np.argsort(firsts)]] = np.arange(len(found))
    pieces = numbers[leaders]
    runs = Ragged.grouped(pieces[rules.some_head[useful]], useful, len(found))
    rules = rules.take(runs.values)
    reads = Ragged(rules.bodies.offsets[runs.offsets], pieces[np.abs(rules.bodies.values)])
    return Strata(rules, runs.offsets, pieces, *_depths(reads))


def _leaders(rules: Rules) -> Ints:
    """For each atom, the least one that a chain of disjunctions ties it to."""
    is_head = rules.heads.values != NO_HEAD
    ties = rules.heads.values[is_head], rules.some_head[rules.heads.owners[is_head]]
    return components(rules.atom_count + 1, *ties)


def _depths(reads: Ragged) -> tuple[Ints, Ints]:
    """Each piece's depth and cycle. Only what is left after peeling off the bottom can be on a cycle."""
    count = len(reads)
    reads = reads.keep(reads.values < count)
    readers = Ragged.grouped(reads.values, reads.owners, count)
    offsets, above, waiting = readers.offsets.tolist(), readers.values.tolist(), reads.lengths.tolist()
    depths, cycles = [0] * count, np.full(count + 1, NO_CYCLE)
    ready = np.flatnonzero(reads.lengths == 0).tolist()
    for piece in ready:
        for reader in above[offsets[piece] : offsets[piece + 1]]:
            waiting[reader] -= 1
            if not waiting[reader]:
                depths[reader] = depths[piece] + 1
                ready.append(reader)
    if len(ready) < count:
        below, left = reads.tuples(), [piece for piece in range(count) if waiting[piece]]
        for component in strong_components(left, lambda piece: [p for p in below[piece] if waiting[p]]):
            depth = 1 + max(depths[other] for piece in component for other in below[piece])
            for piece in component:
                depths[piece] = depth
            if len(component) > 1 or component[0] in below[component[0]]:
                cycles[component] = component[0]
    return np.array(depths, np.intp), cycles


def describe_pieces(strata: Strata, observed: Ints) -> tuple[Ragged, list[bytes]]:
    """Each piece's atoms, and a code that is equal for pieces that differ only in their atoms' names.

    `observed` has 1, 0 or -1 for each atom.
    """
    rules, count = strata.rules, len(strata.offsets) - 1
    found, firsts = np.unique(rules.heads.values, return_index=True)
    found = found[np.argsort(firsts)]
    found = found[found != NO_HEAD]
    atoms = Ragged.grouped(strata.pieces[found], found, count)
    tokens = np.zeros(rules.atom_count + 1, np.int32)
    tokens[atoms.values] = 3 * atoms.positions + observed[atoms.values] + 2
    offsets = offsets_of(1 + rules.heads.lengths + rules.bodies.lengths)
    codes = np.empty(offsets[-1], np.int32)
    codes[offsets[:-1]] = -3 - (rules.starts != CERTAIN) - rules.has_rest
    codes[offsets[rules.heads.owners] + 1 + rules.heads.positions] = tokens[rules.heads.values]
    ends = offsets[1:] - rules.bodies.lengths
    codes[ends[rules.bodies.owners] + rules.bodies.positions] = -1 - (rules.bodies.values < 0)
    text = codes.tobytes()
    return atoms, [
        text[start:end] for start, end in pairwise((offsets[strata.offsets] * codes.itemsize).tolist())
    ]
