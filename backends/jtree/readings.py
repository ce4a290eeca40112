"""What one run of a junction tree gives, in one kind of number: marginals, or a gradient."""

from math import prod
from typing import NamedTuple

import numpy as np

from backends.jtree.indicators import Indicators
from backends.jtree.plan import Leaves, Plan
from backends.jtree.propagation import Propagation
from backends.jtree.templates import Closure, Conditional, Given, parameter_columns
from backends.kernels import Array
from backends.numbers import PLAIN
from compile.program.ragged import Ints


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
