"""The order in which rules are translated: from the bottom up, a layer at a time.

A *piece* is the rules for an atom, or for atoms that share an annotated disjunction.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from backends.jtree.rules import CERTAIN, Rules
from compile.graphs.components import strong_components
from compile.program.ground import NO_HEAD
from compile.program.ragged import Ints, Mask, Ragged, offsets_of
from compile.program.searches import components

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
