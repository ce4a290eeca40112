"""One step, as a sum of terms that tie together an entry of each of its three tables.

The pass up computes the result from the left table and the right. The pass down computes the *context* of
either from the other and the result's context. So each is a contraction onto one `Role`, the target.

A table has an axis for each ordinary variable, one for the joint state of all its atoms on cycles, and one
for the rows of a batch.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, reduce
from math import prod
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from backends.jtree.states import Join, Kind, States, Terms
from backends.kernels import BLOCK, Array, Shape, contraction, product, stretched
from backends.numbers import Logarithms, Numbers
from compile.program.ragged import Ints, Ragged

Role: TypeAlias = int
LEFT, RIGHT, RESULT = range(3)
LONG = 1 << 10  # terms: the fewest in a block
OTHERS = (RIGHT, RESULT), (LEFT, RESULT), (LEFT, RIGHT)  # for each target, the roles of its operands


class Signature(NamedTuple):
    """All that a step's work depends on."""

    shape: Shape  # of the product's ordinary axes
    shapes: tuple[Shape, ...]  # for each role, the same with 1 for an axis that it lacks
    joins: tuple[Join, ...]
    maximises: bool


def signature(bag: Sequence[int], left: int, right: int, sums: int, maximises: int) -> Signature:
    """The scopes have a bit for each variable of the bag, of which the first may be summed out.

    The bag has the size of an ordinary variable. For one on a cycle, it has minus a number that tells the
    cycle, and leaves the cycle's `Kind` as its remainder.
    """
    both, cycles = left | right, dict[int, list[int]]()
    axes = [place for place, size in enumerate(bag) if size > 0 and both >> place & 1]
    shapes = [
        tuple([bag[a] if scope >> a & 1 else 1 for a in axes]) for scope in (both, left, right, both - sums)
    ]
    for place in reversed(range(len(bag))):
        if bag[place] < 0 and both >> place & 1:
            cycles.setdefault(-bag[place], []).append(place)
    joins = []
    for code, places in sorted(cycles.items()):
        own = [tuple([n for n, place in enumerate(places) if scope >> place & 1]) for scope in (left, right)]
        joins.append(Join(Kind(code % len(Kind)), len(places), own[0], own[1], bool(sums) and not places[-1]))
    return Signature(shapes[0], tuple(shapes[1:]), tuple(joins), bool(maximises))


class Candidates(NamedTuple):
    """The terms of some entries of a target. The first axis runs over each entry's terms."""

    first: Ints  # the entry of each operand
    second: Ints
    coefficients: Ints | None  # 0 pads out an entry that has fewer terms than another


class Contraction:
    def __init__(self, form: Signature, states: Callable[[Kind], States]) -> None:
        self.form = form
        self._states = states
        self._counts = [
            [states(j.kind).count(atoms) for atoms in (len(j.left), len(j.right), j.atoms - j.sums)]
            for j in form.joins
        ]
        self.state_counts = [prod(counts[role] for counts in self._counts) for role in range(3)]
        self.sizes = [
            prod(shape) * count for shape, count in zip(form.shapes, self.state_counts, strict=True)
        ]
        terms = prod(form.shape) * prod(states(join.kind).term_count(join) for join in form.joins)
        self.work = max(terms, *self.sizes)

    def run(self, target: Role, first: Array, second: Array, numbers: Numbers) -> Array:
        """The target's entries by row, from those of the two operands."""
        left, right = (
            table.reshape(*self.form.shapes[role], self.state_counts[role], -1)
            for table, role in zip((first, second), OTHERS[target], strict=True)
        )
        absent = self._absent(target)
        cells = [length for axis, length in enumerate(self.form.shapes[target]) if axis not in absent]
        if self.form.joins:
            table = self._run_on_cycles(target, left, right, cells, numbers)
        else:
            table = _summed_product(left, right, absent, numbers)
        return stretched(table, (*cells, *table.shape[-2:])).reshape(self.sizes[target], -1)

    def candidates(self, target: Role, entries: Ints | None = None) -> Candidates:
        """The terms of these entries, or else of them all."""
        cells = [self._ordinary_entries(target, role) for role in OTHERS[target]]
        if entries is None:
            cells = [index.reshape(-1, prod(self.form.shapes[target])) for index in cells]
            if not self.form.joins:
                return Candidates(cells[0], cells[1], None)
            entries = np.arange(self.sizes[target])
            shape = cells[0].shape[1:]
        else:  # the product may be too large to list
            shape = cells[0].shape[len(self._absent(target)) :]
        cell, state = np.divmod(entries, self.state_counts[target])
        # NumPy 2.4 unravels a column of more than 8,192 indices wrongly, but not a flat array.
        places: tuple[Any, ...] = ..., *np.unravel_index(cell.ravel(), shape)
        cells = [index[places].reshape(-1, *entries.shape) for index in cells]
        if not self.form.joins:
            return Candidates(cells[0], cells[1], None)
        *states, coefficients = self._state_candidates(target, state)
        first, second = (
            (index[:, None] * self.state_counts[role] + own).reshape(-1, *state.shape)
            for index, own, role in zip(cells, states, OTHERS[target], strict=True)
        )
        return Candidates(first, second, np.concatenate([coefficients] * len(cells[0])))

    @property
    def most_candidates(self) -> int:
        """The most terms that one entry of the result has."""
        cells = prod(self.form.shape) // prod(self.form.shapes[RESULT])
        return cells * int(self._by_result.lengths.max(initial=1)) if self.form.joins else cells

    def _absent(self, target: Role) -> tuple[int, ...]:
        return tuple(
            [axis for axis, own in enumerate(self.form.shapes[target]) if own < self.form.shape[axis]]
        )

    def _ordinary_entries(self, target: Role, role: Role) -> Ints:
        """An operand's cell for each of the product's, with the axes that the target lacks first."""
        absent, shape = self._absent(target), self.form.shapes[role]
        cells = np.broadcast_to(np.arange(prod(shape), dtype=np.int32).reshape(shape), self.form.shape)
        return cells.transpose([*absent, *(axis for axis in range(len(shape)) if axis not in absent)])[
            ..., None
        ]

    def _state_candidates(self, target: Role, states: Ints) -> Ints:
        """For each operand's state and for the coefficient: the terms of these states of the target."""
        terms = (self._by_result if target == RESULT else self._grouped(target)).take(states.ravel())
        found = np.zeros((3, terms.lengths.max(initial=1), len(terms)), np.int32)
        found[:, terms.positions, terms.owners] = terms.values.T
        return found.reshape(3, -1, *states.shape)

    @cached_property
    def _by_result(self) -> Ragged:
        return self._grouped(RESULT)

    def _grouped(self, target: Role) -> Ragged:
        """For each state of the target, its terms: each with its operands' states and its coefficient."""
        columns = _spelled_out(self._terms, self.state_counts)
        terms = np.column_stack([columns[role] for role in (*OTHERS[target], -1)]).astype(np.int32)
        return Ragged.grouped(columns[target], terms, self.state_counts[target])

    def _run_on_cycles(
        self, target: Role, left: Array, right: Array, cells: list[int], numbers: Numbers
    ) -> Array:
        """Take the terms of the states a block at a time, so that they stay in the cache."""
        (states, coefficients), count, rows = (
            self._terms,
            self._term_count,
            max(left.shape[-1], right.shape[-1]),
        )
        result = np.full((*cells, self.state_counts[target], rows), numbers.zero, np.result_type(left, right))
        corners = np.arange(0, self.sizes[target], self.state_counts[target])[:, None]
        # A sum of logarithms passes over all of its target.
        step = (
            max(count, 1)
            if isinstance(numbers, Logarithms)
            else max(BLOCK // (prod(self.form.shape) * rows), LONG)
        )
        for start in range(0, count, step):
            block = slice(start, min(start + step, count))
            one, other = (
                _states_of(t, states[r], block) for t, r in zip((left, right), OTHERS[target], strict=True)
            )
            if coefficients is not None:
                one, other = sorted((one, other), key=np.size)
                one = numbers.scaled(one, coefficients[block])
            terms = _summed_product(one, other, self._absent(target), numbers)
            if (index := states[target]) is None:
                result[..., block, :] = terms
            else:
                terms = stretched(terms, (*cells, block.stop - start, rows)).reshape(-1, rows)
                places = (corners + index[block]).ravel() if len(corners) > 1 else index[block]
                numbers.add_at(result.reshape(-1, rows), places, terms)
        return result

    @property
    def _term_count(self) -> int:
        return next(
            (len(index) for index in self._terms.states if index is not None), self.state_counts[RESULT]
        )

    @cached_property
    def _terms(self) -> Terms:
        parts = [
            (self._states(j.kind).terms(j), counts)
            for j, counts in zip(self.form.joins, self._counts, strict=True)
        ]
        return reduce(_combined, parts)[0]


def _summed_product(left: Array, right: Array, axes: tuple[int, ...], numbers: Numbers) -> Array:
    if (
        axes == (0,)
        and prod(map(max, left.shape, right.shape)) > 2 * BLOCK
        and np.result_type(left, right).kind != "c"
    ):
        return contraction(numbers.multiply, numbers.add, left, right)
    table = product(numbers.multiply, left, right)
    return numbers.total(table, axes) if axes else table


def _states_of(table: Array, index: Ints | None, block: slice) -> Array:
    """The states that a block of terms reads. A table with one state is broadcast."""
    if table.shape[-2] == 1:
        return table
    return table[..., block, :] if index is None else table.take(index[block], axis=-2)


def _combined(one: tuple[Terms, list[int]], other: tuple[Terms, list[int]]) -> tuple[Terms, list[int]]:
    """The terms of two cycles together: each pair of a term of each. With them go the counts of states."""
    major, minor = _spelled_out(*one), _spelled_out(*other)
    left, right, result = (np.add.outer(major[r] * other[1][r], minor[r]).ravel() for r in range(3))
    has_signs = one[0].coefficients is not None or other[0].coefficients is not None
    terms = Terms((left, right, result), np.outer(major[3], minor[3]).ravel() if has_signs else None)
    return terms, [a * b for a, b in zip(one[1], other[1], strict=True)]


def _spelled_out(terms: Terms, counts: Sequence[int]) -> list[Ints]:
    """The terms' three states and their coefficients, with none left implicit."""
    states = [np.arange(n) if own is None else own for own, n in zip(terms.states, counts, strict=True)]
    coefficients = np.ones_like(states[0]) if terms.coefficients is None else terms.coefficients
    return [column.astype(np.intp) for column in (*states, coefficients)]
