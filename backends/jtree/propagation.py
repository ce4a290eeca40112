"""One run of a schedule, on some rows. Only ratios matter, so each table is scaled as it is made.

A run is in one kind of number, and gives marginals or a gradient.
"""

from collections.abc import Mapping
from math import prod
from typing import NamedTuple

import numpy as np

from backends.jtree.contraction import RESULT
from backends.jtree.indicators import Indicators
from backends.jtree.plan import ONE, Leaves, Plan
from backends.jtree.schedule import SMALL, Bank, Batch, Batches
from backends.jtree.templates import Closure, Conditional, Given, Placing, Source, parameter_columns
from backends.kernels import Array
from backends.numbers import PLAIN, Maxima, Numbers
from compile.monitor import Monitor
from compile.program.ragged import Ints

MAXIMA = Maxima()


class Propagation:
    """Each input has a column for each row, or one for them all. With `keep`, no table is freed."""

    def __init__(
        self,
        batches: Batches,
        numbers: Numbers,
        inputs: Mapping[Source, Array],
        monitor: Monitor | None = None,
        keep: bool = False,
    ) -> None:
        self.batches, self.numbers, self.inputs = batches, numbers, inputs
        self._schedule = schedule = batches.schedule
        (rows,) = np.broadcast_shapes(*(values.shape[1:] for values in inputs.values()))
        self.flat = np.empty((batches.length, rows), np.result_type(*inputs.values()))
        self.flat[ONE] = numbers.one
        self._large: dict[int, Array] = {}
        self._log_scales = np.zeros((2, rows))  # of the pass down, and of the pass up
        for leaves in schedule.plan.leaves:
            self._fill(leaves)
        for number, batch in enumerate(batches.batches):
            if batch.bank:
                self._run_batch(batch, batch.bank)
            else:
                self._run_stack(batch, keep)
            if monitor and (not batch.bank or not number % 64):
                monitor.progress(number, len(batches.batches))

    @property
    def log_evidence(self) -> Array:
        """By row. It needs a schedule of the whole tree."""
        return np.asarray(
            self._log_scales[1] + self.numbers.log(self.read(self._schedule.roots, 1)).sum(axis=(0, 1))
        )

    @property
    def magnitude(self) -> Array:
        """By row, a sum of the logarithms of all the tables' sizes. Cancellation in any one shows in it."""
        return np.asarray(self.log_evidence + self._log_scales[0])

    def read(self, tables: Ints, size: int) -> Array:
        """Tables of one size. The axes run over them, their entries and the rows."""
        if size <= SMALL:
            return self.flat.take(self.batches.offsets[tables, None] + np.arange(size), axis=0)
        return np.stack(np.broadcast_arrays(*map(self.table, tables.tolist())))

    def contexts(self, tables: Ints, size: int) -> Array:
        return self.read(self._schedule.contexts[tables], size)

    def table(self, table: int) -> Array:
        if table in self._large:
            return self._large[table]
        start = self.batches.offsets[table]
        return self.flat[start : start + self._schedule.sizes[table]]

    def placing(self, leaves: Leaves) -> Placing:
        return Placing(self._schedule.states, leaves.places)

    def _fill(self, leaves: Leaves) -> None:
        template, starts, size = leaves.template, leaves.starts, self._schedule.leaf_size(leaves)
        source = self.inputs[template.source if isinstance(template, Given) else Source.PARAMETERS]
        if leaves.is_certain:
            starts, source = starts[:1], source[:, :1]
        parameters = source[parameter_columns(template, starts)].reshape(-1, len(starts) * source.shape[1])
        table = template.fill(parameters, self.numbers, self.placing(leaves))
        table = table.reshape(*table.shape[:-1], len(starts), -1)
        for run, axes in leaves.runs:
            own = (table[..., run, :] if len(starts) > 1 else table).transpose(-2, *axes, -3, -1)
            own, count = own.reshape(len(own), size, -1), run.stop - run.start
            if size > SMALL:
                tables = np.broadcast_to(np.ascontiguousarray(own), (count, *own.shape[1:]))
                self._large.update(enumerate(tables, leaves.first + run.start))
            else:
                start = self.batches.offsets[leaves.first + run.start]
                self.flat[start : start + size * count].reshape(count, size, -1)[:] = own

    def _run_batch(self, batch: Batch, bank: Bank) -> None:
        numbers, flat, (first, second, coefficients) = (
            MAXIMA if bank.maximises else self.numbers,
            self.flat,
            bank.terms,
        )
        terms = flat.take(first.take(batch.columns, 1) + batch.firsts, 0)
        numbers.multiply(terms, flat.take(second.take(batch.columns, 1) + batch.seconds, 0), out=terms)
        if coefficients is not None:
            terms = numbers.scaled(terms, coefficients.take(batch.columns, 1))
        tables = self._rescale(terms[0] if len(terms) == 1 else numbers.total(terms, (0,)), batch.tasks[0])
        flat[batch.start : batch.start + len(tables) * tables.shape[1]] = tables.reshape(-1, flat.shape[1])

    def _run_stack(self, batch: Batch, keep: bool) -> None:
        """Tasks of one form and role run as one, whose rows are all of theirs."""
        schedule, tasks = self._schedule, batch.tasks
        targets, firsts, seconds, forms, roles, _ = (column[tasks] for column in schedule.tasks)
        contraction = schedule.contractions[forms[0]]
        numbers = MAXIMA if contraction.form.maximises else self.numbers
        stack = contraction.run(int(roles[0]), self._stacked(firsts), self._stacked(seconds), numbers)
        for operands in () if keep else (firsts, seconds):
            for operand in operands[schedule.last_readers[operands] == tasks].tolist():
                self._large.pop(operand, None)
        tables = self._rescale(stack.reshape(len(stack), len(tasks), -1).swapaxes(0, 1), tasks[0])
        if len(stack) > SMALL:
            self._large.update(zip(targets.tolist(), np.ascontiguousarray(tables), strict=True))
        else:
            own = self.flat[batch.start : batch.start + len(tasks) * len(stack)]
            own.reshape(len(tasks), len(stack), -1)[:] = tables

    def _stacked(self, tables: Ints) -> Array:
        """Tables of one size, side by side."""
        if len(tables) == 1:
            return self.table(int(tables[0]))
        size, rows = self._schedule.sizes[tables[0]], self.flat.shape[1]
        stack = np.broadcast_to(self.read(tables, size), (len(tables), size, rows))
        return np.ascontiguousarray(stack.swapaxes(0, 1)).reshape(size, -1)

    def _rescale(self, tables: Array, task: int) -> Array:
        tables, log_scale = self.numbers.rescale(tables)
        self._log_scales[int(self._schedule.tasks.roles[task] == RESULT)] += log_scale
        return tables


class Reading(NamedTuple):
    """Each has a column for each row."""

    values: Array
    magnitude: Array  # as `Propagation` has it: -inf if the row's evidence is impossible


def marginals(run: Propagation, asked: Indicators) -> Reading:
    numbers, magnitude = run.numbers, run.magnitude
    joint = np.full((len(asked.entries.values), len(magnitude)), numbers.zero, run.flat.dtype)
    totals = joint.copy()  # each table's, at its first entry
    for tables, entries in asked.leaves(run.batches.schedule.plan):
        joint[entries] = contexts = run.contexts(tables, entries.shape[1])
        totals[entries[:, 0]] = own = numbers.total(contexts, (1,))
        magnitude = magnitude + numbers.log(own).sum(axis=0)
    parts = numbers.gather(joint[asked.members.values], asked.members.owners, len(asked.tables))
    return Reading(numbers.divide(parts, totals[asked.entries.offsets[asked.tables]]), magnitude)


def uncertain_leaves(plan: Plan) -> list[Leaves]:
    return [own for own in plan.leaves if not isinstance(own.template, Given) and not own.is_certain]


def uncertain_tables(plan: Plan) -> Ints:
    return np.concatenate([np.zeros(0, np.intp), *(leaves.tables for leaves in uncertain_leaves(plan))])


def slopes(run: Propagation, parameters: Array) -> Reading:
    """The gradient of the logarithm of the evidence's probability, in these plain parameters of the run."""
    numbers, magnitude, schedule = run.numbers, run.magnitude, run.batches.schedule
    found = np.zeros((len(parameters), len(magnitude)), run.flat.dtype)
    for leaves in uncertain_leaves(schedule.plan):
        template, tables = leaves.template, leaves.tables
        assert isinstance(template, Conditional | Closure)
        size = schedule.leaf_size(leaves)
        contexts = run.contexts(tables, size)
        totals = numbers.total(numbers.multiply(contexts, run.read(tables, size)), (1,))
        magnitude = magnitude + numbers.log(totals).sum(axis=0)
        pulls = numbers.decode(numbers.divide(contexts, totals[:, None]))
        columns = parameter_columns(template, leaves.starts)
        own = np.broadcast_to(parameters[columns], (*columns.shape, len(magnitude))).reshape(len(columns), -1)
        own = template.slopes(own, _in_template_order(pulls, leaves, len(magnitude)), run.placing(leaves))
        PLAIN.add_at(found, columns.ravel(), own.reshape(columns.size, -1))
    return Reading(found, magnitude)


def _in_template_order(tables: Array, leaves: Leaves, rows: int) -> Array:
    shape, count = leaves.template.shape, len(tables)
    found = np.empty((*shape, tables.shape[1] // prod(shape), count, rows), tables.dtype)
    for run, axes in leaves.runs:
        own = found[..., run, :].transpose(-2, *axes, -3, -1)
        own[:] = tables[run].reshape(*own.shape[:-1], -1)
    return found.reshape(*shape, -1, count * rows)
