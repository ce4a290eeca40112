"""Carry out a plan: one pass up for the evidence, and one back down for every marginal.

The pass down is reverse-mode differentiation. It gives each table's *context*, the product of all the
other factors summed onto its scope, with no division and so no trouble with zeros.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import partial, reduce

import numpy as np

from backends.jtree.arithmetic import Floats
from backends.jtree.axes import Axes
from backends.jtree.kernels import BLOCK, contraction, product
from backends.jtree.plan import Leaves, Operand, Plan, Products
from backends.jtree.templates import Array
from backends.protocol import Number
from compile.monitor import Monitor

Shares = Sequence[Sequence[Number]]  # for each table of a batch, the probability of each value


class Schedule:
    """Which batches the pass down goes through, and which tables it needs from the pass up."""

    def __init__(self, plan: Plan, asked: Collection[int]) -> None:
        self.asked = asked
        self.visited, self.kept = set(asked), set(asked)
        self.last_reader: dict[int, int] = {}
        for number, batch in enumerate(plan.batches):
            operands = batch.operands if isinstance(batch, Products) else ()
            for operand in operands:
                self.last_reader[operand.batch] = number
                if operand.batch in self.visited:
                    self.visited.add(number)
                    self.kept.update([other.batch for other in operands if other is not operand])


class Propagation:
    def __init__(self, plan: Plan, schedule: Schedule, numbers: Floats, axes: Axes, monitor: Monitor) -> None:
        self._batches = plan.batches
        self._plan = plan
        self._schedule = schedule
        self._numbers = numbers
        self._multiply = partial(product, numbers.multiply)
        self._axes = axes
        self._monitor = monitor
        self._tables: dict[int, Array] = {}
        self._shapes: list[tuple[int, ...]] = []
        self._contexts: dict[int, Array] = {}

    def up(self) -> None:
        schedule = self._schedule
        for number, batch in enumerate(self._batches):
            self._monitor.progress(number, 2 * len(self._batches))
            table = self._fill(batch) if isinstance(batch, Leaves) else self._step(batch)
            self._tables[number] = self._numbers.rescale(table)
            self._shapes.append(table.shape)
            for source in (
                {operand.batch for operand in batch.operands} if isinstance(batch, Products) else ()
            ):
                if schedule.last_reader[source] == number and source not in schedule.kept:
                    del self._tables[source]

    def down(self) -> Mapping[int, Shares]:
        """For each batch of factors that is asked for, the marginals of their last ordinary variables."""
        found = {}
        for number in sorted(self._schedule.visited, reverse=True):
            self._monitor.progress(2 * len(self._batches) - number, 2 * len(self._batches))
            batch, context = self._batches[number], self._context(number)
            if isinstance(batch, Leaves):
                found[number] = self._marginals(batch, self._numbers.multiply(context, self._tables[number]))
            else:
                self._pass_down(batch, self._axes.spread(context, batch.scope) if batch.sums else context)
            del self._contexts[number]
            self._tables.pop(number, None)
        return found

    def _fill(self, batch: Leaves) -> Array:
        fill = partial(batch.template.fill, self._numbers.parameters(batch.distributions))
        return self._numbers.encode(self._axes.leaf(batch.scope, fill))

    def _step(self, batch: Products) -> Array:
        tables = [self._read(operand, batch) for operand in batch.operands]
        if len(tables) == 2 and batch.sums and self._has_large_message(batch):
            return contraction(self._numbers.multiply, self._numbers.add, *tables)
        table = reduce(self._multiply, tables)
        return self._axes.sum_out(table, batch.scope) if batch.sums else table

    def _has_large_message(self, batch: Products) -> bool:
        first = batch.scope[0]
        return batch.entries > BLOCK * self._plan.sizes[first] and first not in self._plan.cycles

    def _read(self, operand: Operand, batch: Products) -> Array:
        table = self._tables[operand.batch][..., _selection(operand)]
        return self._axes.widen(table, operand.scope, batch.scope)

    def _pass_down(self, batch: Products, context: Array) -> None:
        for operand in batch.operands:
            if operand.batch in self._schedule.visited:
                others = [self._read(other, batch) for other in batch.operands if other is not operand]
                own = self._axes.narrow(reduce(self._multiply, others, context), batch.scope, operand.scope)
                self._context(operand.batch)[..., _selection(operand)] = self._numbers.rescale(own)

    def _context(self, number: int) -> Array:
        """It starts at 1, which is right for the last table of an independent part."""
        if number not in self._contexts:
            self._contexts[number] = np.full(self._shapes[number], self._numbers.one, self._numbers.dtype)
        return self._contexts[number]

    def _marginals(self, batch: Leaves, joint: Array) -> Shares:
        variable = next(v for v in reversed(batch.scope) if v not in self._plan.cycles)
        return self._numbers.shares(self._axes.narrow(joint, tuple(sorted(batch.scope)), (variable,)))


def _selection(operand: Operand) -> slice | list[int]:
    """A slice where it serves, since a large table is then not copied."""
    columns = operand.columns
    return slice(columns[0], columns[0] + 1) if len(columns) == 1 else columns
