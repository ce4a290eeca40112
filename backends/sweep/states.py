"""The table of a sweep: a row for each state that can be reached, and a column for each atom still needed.

A set of rows is an integer with a bit for each, so one rule costs a few operations on integers. The weight
of a row is the product of two nodes of a circuit, which grows as the sweep goes on.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from backends.circuit.layers import ONE, Builder
from compile.program.ground import NO_HEAD
from compile.program.ragged import Ints, Ragged

Body: TypeAlias = tuple[int, ...]
Bits: TypeAlias = NDArray[np.uint8]  # a matrix of 0 and 1, whose last axis runs over the states


class Outcomes(NamedTuple):
    """Row `r` of `by_rule` indexes the other two for rule `r`. Its last row is for making no choice."""

    by_rule: Ragged
    heads: Ints
    weights: Ints


class States:
    def __init__(self, circuit: Builder) -> None:
        self.true: dict[int, int] = {}  # an atom that is left out is false in every row
        self.alive = 1  # the rows that agree with the evidence
        self._circuit = circuit
        self._left: Ints = np.array([ONE])
        self._right: Ints = np.array([ONE])

    def __len__(self) -> int:
        return len(self._left)

    def where(self, body: Body) -> int:
        rows, get = self.alive, self.true.get
        for literal in body:
            rows &= get(literal, 0) if literal > 0 else ~get(-literal, 0)
        return rows

    def derive(self, rules: Iterable[tuple[int, Body]]) -> None:
        # This is the inner loop, so it repeats `where` to save a call.
        true, get, alive = self.true, self.true.get, self.alive
        for head, body in rules:
            rows = alive
            for literal in body:
                rows &= get(literal, 0) if literal > 0 else ~get(-literal, 0)
            if rows:
                true[head] = get(head, 0) | rows

    def derive_cycle(self, rules: Sequence[tuple[int, Body]]) -> int:
        """Reach the least fixpoint of rules that read each other, and count the rules that it took."""
        readers: dict[int, list[int]] = {head: [] for head, _ in rules}
        for index, (_, body) in enumerate(rules):
            for atom in filter(readers.__contains__, body):
                readers[atom].append(index)
        pending: Iterable[int] = range(len(rules))
        work = 0
        while pending:
            changed = {}
            for head, body in map(rules.__getitem__, pending):
                if fresh := self.where(body) & ~self.true.get(head, 0):
                    self.true[head] = changed[head] = self.true.get(head, 0) | fresh
                work += 1
            pending = sorted({index for head in changed for index in readers[head]})
        return work

    def weigh(self, atom: int, by_value: Ints) -> None:
        """Multiply each row's weight by one of two nodes, as the atom is false or true there."""
        self.weights()
        self._right = by_value[self.bits([self.true.get(atom, 0)])[0]]

    def weights(self) -> Ints:
        """A new node for the weight of each row."""
        self._left, self._right = self._circuit.products(self._left, self._right), np.full(len(self), ONE)
        return self._left

    def total(self) -> int:
        rows = np.flatnonzero(self.bits([self.alive])[0])
        return int(self._circuit.sums(np.zeros_like(rows), 1, self._left[rows], self._right[rows])[0])

    def merge(self, bodies: dict[int, int]) -> tuple[Bits, Ints]:
        """Add up the equal rows. The result is their columns, and the rule whose body holds in each, or -1.

        `bodies` has the rows of some rules, no two of which hold together. `branch` must come next.
        """
        bits = self.bits([self.alive, *bodies.values(), *self.true.values()])
        rows, columns = np.flatnonzero(bits[0]), bits[1 + len(bodies) :]
        kinds = _kinds(columns)[rows]
        examples = np.full(kinds.max() + 1, -1)
        examples[kinds] = rows
        if len(rows) < len(self):
            kinds, examples = np.cumsum(examples >= 0)[kinds] - 1, examples[examples >= 0]
        self._left = self._circuit.sums(kinds, len(examples), self._left[rows], self._right[rows])
        holding = bits[: 1 + len(bodies), examples]
        holding[0] = 0
        return columns.take(examples, axis=1), np.array([-1, *bodies])[holding.argmax(axis=0)]

    def branch(self, columns: Bits, rules: Ints, outcomes: Outcomes) -> None:
        """Replace each row by one for each outcome of its rule."""
        picks = outcomes.by_rule.take(rules % len(outcomes.by_rule))
        self._left, self._right = self._left[picks.owners], outcomes.weights[picks.values]
        heads, places = np.unique(outcomes.heads[picks.values], return_inverse=True)
        derived, every = np.zeros((len(heads), (len(self) + 7) // 8), np.uint8), np.arange(len(self))
        np.bitwise_or.at(derived, (places, every >> 3), (1 << (every & 7)).astype(np.uint8))
        copied = _integers(np.packbits(columns.take(picks.owners, axis=1), axis=1, bitorder="little"))
        self.true = true = {atom: rows for atom, rows in zip(self.true, copied, strict=True) if rows}
        for head, rows in zip(heads.tolist(), _integers(derived), strict=True):
            true[head] = true.get(head, 0) | rows
        true.pop(NO_HEAD, None)
        self.alive = (1 << len(self)) - 1

    def bits(self, sets: Sequence[int]) -> Bits:
        width = (len(self) + 7) // 8
        packed = np.frombuffer(b"".join([rows.to_bytes(width, "little") for rows in sets]), np.uint8)
        return np.unpackbits(packed.reshape(-1, width), axis=1, count=len(self), bitorder="little")


def _integers(packed: Bits) -> list[int]:
    return [int.from_bytes(row, "little") for row in _strings(packed)]


def _kinds(columns: Bits) -> Ints:
    """Equal rows get equal numbers, from 0."""
    if not len(columns):
        return np.zeros(columns.shape[1], np.int64)
    numbers: dict[bytes, int] = {}
    rows = _strings(np.packbits(np.ascontiguousarray(columns.T), axis=1))
    return np.array([numbers.setdefault(row, len(numbers)) for row in rows])


def _strings(packed: Bits) -> list[bytes]:
    return list(np.ascontiguousarray(packed).view(f"V{packed.shape[1]}").ravel().tolist())
