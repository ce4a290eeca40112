"""Moving tables between scopes.

A table has an axis for each ordinary variable, then one for each cycle that it has atoms of, and then one
that runs over its batch. On a cycle's axis, the atom that is eliminated first is the one placed last.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from backends.jtree.arithmetic import Floats
from backends.jtree.kernels import total
from backends.jtree.levels import Integers, Levels, Small, state_count
from backends.jtree.network import Cycle
from backends.jtree.plan import Plan, Scope
from backends.jtree.templates import Array


class Axes:
    def __init__(self, plan: Plan, numbers: Floats, levels: Callable[[bool], Levels], noise: float) -> None:
        self._plan = plan
        self._numbers = numbers
        self._levels = levels
        self._noise = noise
        self._weights = cache(self._signed_weights)

    def leaf(self, scope: Scope, fill: Callable[[Small], Array]) -> Array:
        """A factor's table, which `fill` gives in the order of this scope, in the order of the sorted one."""
        ordinary, on_cycles = self._split(scope)
        levels = np.zeros((1, 0), np.int8)
        for cycle, atoms in on_cycles.items():
            levels = self._levels(cycle.ordered).values(len(atoms))
            levels = levels[:, [atoms.index(variable) for variable in scope[len(ordinary) :]]]
        table = fill(levels)
        order = sorted(range(len(ordinary)), key=ordinary.__getitem__)
        return np.ascontiguousarray(table.transpose(*order, *range(len(order), table.ndim)))

    def widen(self, table: Array, scope: Scope, wider: Scope) -> Array:
        """The table over a wider scope, with axes of length 1 where it does not vary."""
        if len(scope) == len(wider):
            return table
        sizes, lengths = self._plan.sizes, []
        ordinary, on_cycles = self._split(wider)
        for axis, index, _ in self._restrictions(scope, on_cycles):
            table = table if index is None else table.take(index, axis)
        for cycle, atoms in on_cycles.items():
            lengths.append(1 if set(atoms).isdisjoint(scope) else state_count(len(atoms), cycle.ordered))
        return table.reshape(*[sizes[v] if v in scope else 1 for v in ordinary], *lengths, -1)

    def narrow(self, table: Array, wider: Scope, scope: Scope) -> Array:
        """The transpose of `widen`: plain sums over what the scope lacks."""
        ordinary, on_cycles = self._split(wider)
        absent = [axis for axis, variable in enumerate(ordinary) if variable not in scope]
        absent += [
            a for a, atoms in enumerate(on_cycles.values(), len(ordinary)) if set(atoms).isdisjoint(scope)
        ]
        if absent:
            table = self._sum(table, tuple(absent))
        for axis, index, length in self._restrictions(scope, on_cycles):
            table = table if index is None else _scatter(table, axis, index, length)
        return table

    def sum_out(self, table: Array, scope: Scope) -> Array:
        """Sum out the scope's first variable."""
        if (cycle := self._plan.cycles.get(scope[0])) is None:
            return self._sum(table, (0,))
        axis, count = self._cycle_axis(scope, cycle)
        weighted = table * _along(axis, self._weights(count, cycle.ordered))
        summed: Array = np.add.reduceat(weighted, self._levels(cycle.ordered).placements(count).first, axis)
        return summed if count > 1 else summed.squeeze(axis)

    def spread(self, table: Array, scope: Scope) -> Array:
        """The transpose of `sum_out`."""
        if (cycle := self._plan.cycles.get(scope[0])) is None:
            return np.broadcast_to(table, (self._plan.sizes[scope[0]], *table.shape))
        axis, count = self._cycle_axis(scope, cycle)
        weighted: Array = self.widen(table, scope[1:], scope) * _along(
            axis, self._weights(count, cycle.ordered)
        )
        return weighted

    def _sum(self, table: Array, axes: tuple[int, ...]) -> Array:
        with np.errstate(under="ignore"):  # a negligible term is no loss
            return total(self._numbers.add, table, axes)

    def _split(self, scope: Scope) -> tuple[Scope, dict[Cycle, list[int]]]:
        cycles = self._plan.cycles
        if not cycles:
            return scope, {}
        on_cycles: dict[Cycle, list[int]] = {}
        for variable in sorted(cycles.keys() & scope, reverse=True):
            on_cycles.setdefault(cycles[variable], []).append(variable)
        return tuple([variable for variable in scope if variable not in cycles]), dict(
            sorted(on_cycles.items())
        )

    def _cycle_axis(self, scope: Scope, cycle: Cycle) -> tuple[int, int]:
        """A cycle's axis, counted from the end, and how many atoms it has."""
        on_cycles = self._split(scope)[1]
        return list(on_cycles).index(cycle) - len(on_cycles) - 1, len(on_cycles[cycle])

    def _restrictions(
        self, scope: Scope, wider: dict[Cycle, list[int]]
    ) -> list[tuple[int, Integers | None, int]]:
        """For each cycle's axis in the scope: its place, each wider state's own state, and its length."""
        on_cycles, found = self._split(scope)[1], []
        for axis, (cycle, atoms) in enumerate(on_cycles.items(), -len(on_cycles) - 1):
            count, kept = len(wider[cycle]), tuple(map(wider[cycle].index, atoms))
            index = self._levels(cycle.ordered).restriction(count, kept) if len(kept) < count else None
            found.append((axis, index, state_count(len(kept), cycle.ordered)))
        return found

    def _signed_weights(self, count: int, ordered: bool) -> Array:
        weights: Array = self._levels(ordered).placements(count).weight.astype(self._numbers.dtype)
        if self._noise:
            weights *= np.random.default_rng(count).uniform(1 - self._noise, 1 + self._noise, len(weights))
        return weights


def _along(axis: int, vector: Array) -> Array:
    return vector.reshape(-1, *[1] * (-axis - 1))


def _scatter(table: Array, axis: int, index: Integers, length: int) -> Array:
    moved = np.moveaxis(table, axis, -1)
    rows = moved.reshape(-1, len(index))
    places = index if len(rows) == 1 else (length * np.arange(len(rows))[:, None] + index).ravel()
    sums = np.zeros(len(rows) * length, table.dtype)
    np.add.at(sums, places, rows.ravel())
    return np.moveaxis(sums.reshape(*moved.shape[:-1], length), -1, axis)
