"""Gates over independent inputs, and the arithmetic circuit that computes their probabilities.

A literal and its negation each get a node of the circuit, so no probability is ever found by subtraction,
and one near 0 is as precise as one near 1.
"""

from itertools import pairwise

import numpy as np

from backends.circuit.layers import ONE, ZERO, Builder
from backends.circuit.model import Draft
from backends.independence.arrays import flagged, pairs_within, stable_order
from backends.independence.definitions import FIRST_OUTCOME, Definitions
from backends.independence.formulas import FALSE, TRUE, followed, substituted
from compile.program import searches
from compile.program.ragged import Ints, Ragged, distinct, offsets_of, ranges, run_starts

MISSING = -1  # in place of a node of the circuit, for a literal that some gate is lacking for


class Gates:
    """Each output is a literal, and is defined by one gate, in one or more calls of one of the methods."""

    def __init__(self, definitions: Definitions) -> None:
        self._columns, self._first_atom = definitions.columns, definitions.first_atom
        self._count = definitions.node_count
        self._equal: list[Ints] = [np.zeros((2, 0), np.int32)]  # outputs, and the literals that they equal
        self._products: list[Ints] = [np.zeros((3, 0), np.int32)]  # outputs, and two factors of a summand

    def new(self, count: int) -> Ints:
        """Literals for so many further outputs."""
        self._count += count
        return 2 * np.arange(self._count - count, self._count)

    def conjoin(self, outputs: Ints, inputs: Ints) -> None:
        """Each output is the conjunction of all the inputs that are given with it. They are independent."""
        order = stable_order(outputs)
        outputs, inputs = outputs[order], inputs[order]
        starts = np.flatnonzero(run_starts(outputs))
        outputs, rows = outputs[starts], Ragged(np.append(starts, len(inputs)), inputs)
        while len(outputs):
            firsts, single, double = rows.offsets[:-1], rows.lengths == 1, rows.lengths == 2
            self._equal.append(np.array([outputs[single], rows.values[firsts[single]]], np.int32))
            self._both(outputs[double], rows.values[firsts[double]], rows.values[firsts[double] + 1])
            longer = np.flatnonzero(rows.lengths > 2)
            outputs = outputs[longer]
            rows = self._halved(rows.take(longer)) if len(longer) else rows

    def decide(self, outputs: Ints, conditions: Ints, inputs: Ints) -> None:
        """Each output equals the input whose condition holds.

        Exactly one of an output's conditions does, and each is independent of its input.
        """
        for sign in 0, 1:
            rows = np.array([outputs ^ sign, conditions, inputs ^ sign], np.int32)
            # One summand of an output stays even if it is 0, since an output with none counts as missing.
            self._products.append(rows[:, (rows[2] != FALSE) | run_starts(outputs)])

    def circuit(self, draft: Draft, literals: Ints) -> Ints:
        """Add what these literals need to the draft. The result is their nodes, or `MISSING`.

        It uses the gates up, to save memory.
        """
        outputs, left, right = np.concatenate(self._products, axis=1)
        self._products.clear()
        self._resolve(literals := literals.copy(), left, right)
        rows, levels = _Sums(outputs, left, right, 2 * self._first_atom, 2 * self._count).schedule(literals)
        nodes = np.full(2 * self._count, MISSING, np.int32)
        nodes[[FALSE, TRUE]] = ZERO, ONE
        nodes[2 * FIRST_OUTCOME : 2 * self._first_atom : 2] = draft.weights
        left, right = left[rows.values], right[rows.values]
        self._add_denials(draft, nodes, [literals, left, right])
        nodes[outputs[rows.values[rows.offsets[:-1]]]] = draft.size + np.arange(len(rows))
        left, right = nodes[left], nodes[right]
        cuts = np.append(np.flatnonzero(run_starts(levels)), len(rows)).tolist()
        for start, end in pairwise(cuts):
            low, high = rows.offsets[start], rows.offsets[end]
            draft.layer(rows.offsets[start:end] - low, left[low:high], right[low:high])
        return nodes[literals]

    def _resolve(self, *arrays: Ints) -> None:
        """In these arrays, replace each output that merely equals another literal."""
        meanings: Ints = 2 * np.arange(self._count, dtype=np.int32)
        outputs, inputs = np.concatenate(self._equal, axis=1)
        self._equal.clear()
        meanings[outputs >> 1] = inputs ^ (outputs & 1)
        meanings = followed(meanings)
        for literals in arrays:
            literals[:] = substituted(literals, meanings)

    def _both(self, outputs: Ints, left: Ints, right: Ints) -> None:
        always = np.full_like(left, TRUE)
        for rows in [outputs, left, right], [outputs ^ 1, left ^ 1, always], [outputs ^ 1, left, right ^ 1]:
            self._products.append(np.array(rows, np.int32))

    def _halved(self, rows: Ragged) -> Ragged:
        """Rows with the same conjunctions, and half as many literals."""
        offsets, pairs = pairs_within(rows)
        seconds, halves = np.flatnonzero(rows.positions & 1), rows.values[rows.positions & 1 == 0]
        halves[pairs[seconds]] = joined = self.new(len(seconds))
        self._both(joined, rows.values[seconds - 1], rows.values[seconds])
        return Ragged(offsets, halves)

    def _add_denials(self, draft: Draft, nodes: Ints, read: list[Ints]) -> None:
        """The negation of an outcome is the sum of the others of its choice."""
        denials, starts = nodes[2 * FIRST_OUTCOME + 1 : 2 * self._first_atom : 2], self._columns[:-1]
        sizes = np.diff(self._columns)
        denials[starts[sizes == 2]] = draft.weights[starts[sizes == 2] + 1]
        if (sizes > 2).any():
            lacking = np.concatenate([literals[nodes[literals] == MISSING] for literals in read])
            columns = (lacking[lacking < 2 * self._first_atom] >> 1) - FIRST_OUTCOME
            choices = distinct(np.searchsorted(starts, distinct(columns), side="right") - 1)
            columns = ranges(starts[choices], sizes[choices])
            denials[columns] = _others(draft, Ragged(offsets_of(sizes[choices]), draft.weights[columns]))


class _Sums:
    """The products that the outputs add up, as a graph on the literals of gates, which are numbered anew."""

    def __init__(self, outputs: Ints, left: Ints, right: Ints, first: int, count: int) -> None:
        # Literals without a gate share the number 0, and the inputs of the circuit share -1.
        self._numbers = np.zeros(count, np.int32)
        defined = np.flatnonzero(flagged(outputs, count))
        self._numbers[:first], self._numbers[defined] = -1, 1 + np.arange(len(defined))
        sums, places = self._numbers[outputs], np.arange(len(outputs), dtype=np.int32)
        self._rows = Ragged.grouped(sums, places, len(defined) + 1)
        factors = np.append(self._numbers[left], self._numbers[right])
        is_gate = factors >= 0
        self._inputs = Ragged.grouped(np.tile(sums, 2)[is_gate], factors[is_gate], len(defined) + 1)

    def schedule(self, literals: Ints) -> tuple[Ragged, Ints]:
        """The products and the level of each sum that these literals need and can have, by level."""
        roots = self._numbers[literals]
        is_needed = searches.reachable(self._inputs, roots[roots >= 0])
        is_needed[0] = False
        # What is not needed waits for one input more than it has.
        levels = searches.levels(searches.reverse(self._inputs), self._inputs.lengths + ~is_needed)
        order = np.flatnonzero(levels != searches.UNREACHED)
        order = order[stable_order(levels[order])]
        return self._rows.take(order), levels[order]


def _others(builder: Builder, rows: Ragged) -> Ints:
    """For each node, the sum of the others in its row. A tree of pairs keeps the work linear."""
    if rows.lengths.max(initial=0) <= 1:
        return np.full(len(rows.values), ZERO)
    (offsets, pairs), places = pairs_within(rows), np.arange(len(rows.values))
    outside = _others(builder, Ragged(offsets, builder.sums(pairs, int(offsets[-1]), rows.values)))
    has_partner = rows.positions ^ 1 < rows.lengths[rows.owners]
    partners = (places + (rows.positions ^ 1) - rows.positions)[has_partner]
    summands = np.append(outside[pairs], rows.values[partners])
    return builder.sums(np.append(places, places[has_partner]), len(places), summands)
