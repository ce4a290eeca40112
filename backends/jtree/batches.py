"""A schedule's contractions in batches, so that a NumPy call does many of them.

Small tables lie in one flat array. The small contractions of a level form a batch if their targets have
the same numbers of entries and of terms, whatever their axes are. Each of their terms is gathered on its own.
Larger contractions of one level, form and role make a *stack*, which runs as one contraction with many rows.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from backends.jtree.contraction import Candidates
from backends.jtree.plan import distinct_rows
from backends.jtree.schedule import SMALL, STACK_TERMS, Schedule
from compile.program.ragged import Ints, offsets_of

BATCH_TERMS = 1 << 16  # so that a batch stays in the cache


class Bank(NamedTuple):
    """The axes run over an entry's terms, over several contractions, and over their entries."""

    terms: Candidates
    maximises: bool


class Batch(NamedTuple):
    tasks: Ints
    bank: Bank | None  # None for a stack
    columns: Ints  # of the tasks in the bank
    firsts: Ints  # where their operands start in the flat array, as a column
    seconds: Ints
    start: int  # where their targets do, one after another


class Batches(NamedTuple):
    schedule: Schedule
    batches: Sequence[Batch]
    offsets: Ints  # where each small table starts in the flat array
    length: int


def make_batches(schedule: Schedule) -> Batches:
    tasks, plan = schedule.tasks, schedule.plan
    banks, bank_of, columns = _banks(schedule)
    order = np.lexsort((bank_of, tasks.levels))
    stored = np.concatenate([np.arange(plan.table_count - len(plan.forms)), tasks.targets[order]])
    starts = offsets_of(schedule.sizes[stored] * (schedule.sizes[stored] <= SMALL))
    offsets = np.zeros(len(schedule.sizes), np.intp)
    offsets[stored] = starts[:-1]
    bank_of, columns = bank_of[order], columns[order]
    capacities = np.maximum(1, STACK_TERMS // schedule.work[order]).astype(np.intp)
    is_banked = bank_of >= 0
    widths = np.array([bank.terms.first[:, 0].size for bank in banks], np.intp)
    capacities[is_banked] = np.maximum(1, BATCH_TERMS // widths)[bank_of[is_banked]]
    firsts, runs = distinct_rows(tasks.levels[order], bank_of)
    cuts = np.flatnonzero((np.arange(len(order)) - firsts[runs]) % capacities == 0)
    firsts, seconds = offsets[tasks.firsts[order], None], offsets[tasks.seconds[order], None]
    batches = [
        Batch(
            order[a:b],
            None if bank < 0 else banks[bank],
            columns[a:b],
            firsts[a:b],
            seconds[a:b],
            start,
        )
        for (a, b), bank, start in zip(
            pairwise([*cuts.tolist(), len(order)]),
            bank_of[cuts].tolist(),
            offsets[tasks.targets[order[cuts]]].tolist(),
            strict=True,
        )
    ]
    return Batches(schedule, batches, offsets, int(starts[-1]))


def _banks(schedule: Schedule) -> tuple[list[Bank], Ints, Ints]:
    """The banks, and each task's bank and column. Each kind of stack has a negative number for a bank."""
    tasks = schedule.tasks
    examples, variants = distinct_rows(tasks.forms, tasks.roles)
    groups: dict[tuple[tuple[int, ...], bool, bool], tuple[int, list[Candidates]]] = {}
    places = np.tile(np.arange(-len(examples), 0), (2, 1))  # in the tasks' order, by which tables are freed
    is_stacked = schedule.is_stacked[tasks.forms[examples]]
    for variant, (form, role) in enumerate(
        zip(tasks.forms[examples].tolist(), tasks.roles[examples].tolist(), strict=True)
    ):
        if not is_stacked[variant]:
            contraction = schedule.contractions[form]
            terms = contraction.candidates(role)
            key = terms.first.shape, terms.coefficients is not None, contraction.form.maximises
            number, group = groups.setdefault(key, (len(groups), []))
            places[:, variant] = number, len(group)
            group.append(terms)
    banks = []
    for (_, has_coefficients, maximises), (_, group) in groups.items():
        first, second, coefficients = zip(*group, strict=True)
        stacked = np.stack(coefficients, 1) if has_coefficients else None
        banks.append(Bank(Candidates(np.stack(first, 1), np.stack(second, 1), stacked), maximises))
    return banks, places[0, variants], places[1, variants]
