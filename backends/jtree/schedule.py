"""The contractions of both passes, and what they cost.

The pass down is reverse-mode differentiation. It gives a table's *context*, the product of all the other
factors summed onto its scope, with no division and so no trouble with zeros.

The contractions run in batches, so that a NumPy call does many of them.
Small tables lie in one flat array. The small contractions of a level form a batch if their targets have
the same numbers of entries and of terms, whatever their axes are. Each of their terms is gathered on its own.
Larger contractions of one level, form and role make a *stack*, which runs as one contraction with many rows.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from math import inf, prod
from typing import NamedTuple

import numpy as np

from backends.jtree.contraction import LEFT, RESULT, RIGHT, Candidates, Contraction
from backends.jtree.plan import ONE, Leaves, Plan, distinct_rows
from backends.jtree.states import Closures, Kind, Levels, States
from compile.program.ragged import Ints, Mask, offsets_of

SMALL = 1 << 11  # entries or terms: such contractions run in batches
STACK_TERMS = 1 << 18  # at most, in contractions that run as one
FULL_STACK = 1 << 14  # terms: a stack of so many is quicker than gathering each
MAX_TABLE = 1 << 28  # entries, which take 2 GB

# Seconds on one quiet core.
FOR_A_BATCH = 3e-5
FOR_A_SMALL_TERM = 1e-8
FOR_A_LARGE_TERM = 2e-9
FOR_A_LEAF_ENTRY = 1e-8
LISTING_COST = 5  # of finding a term of two closures, in uses of it
CYCLE_FACTOR = 7  # a large table's terms on a cycle are gathered


def _states(signed: bool) -> Callable[[Kind], States]:
    found: dict[Kind, States] = {kind: Levels(kind) if signed else Closures(kind) for kind in Kind}
    return found.__getitem__


def term_count(plan: Plan, signed: bool) -> float:
    """Of the pass up, with levels or with closures. For those, it includes the work of listing the terms."""
    states = _states(signed)
    joins = set() if signed else {join for form in plan.signatures for join in form.joins}
    if not all(Closures(join.kind).takes(join) for join in joins):
        return inf
    work = np.array([float(Contraction(form, states).work) for form in plan.signatures])
    return float(work[plan.forms].sum() + LISTING_COST * sum(states(j.kind).term_count(j) for j in joins))


class Tasks(NamedTuple):
    """A column for each contraction, by level, form and role. Table t's context is `t + plan.table_count`."""

    targets: Ints
    firsts: Ints
    seconds: Ints
    forms: Ints
    roles: Ints
    levels: Ints


class Schedule:
    """The work that gives the contexts of the `wanted` leaves.

    Unless the `whole` tree is needed, for the probability of the evidence, the pass up skips the steps that
    no wanted context reads. So a single question costs one pass, wherever it is in the tree.
    """

    def __init__(self, plan: Plan, wanted: Ints, *, signed: bool, whole: bool) -> None:
        self.plan, self.wanted = plan, wanted
        self.states = _states(signed)
        self.contractions = [Contraction(form, self.states) for form in plan.signatures]
        is_root = np.ones(plan.table_count, bool)
        is_root[ONE] = is_root[plan.tables[:RESULT]] = False
        is_wanted, is_needed = _marks(plan, wanted, is_root, whole)
        self.roots = np.flatnonzero(is_root & is_needed)
        self.contexts = np.where(is_root, ONE, np.arange(plan.table_count) + plan.table_count)
        self.tasks = self._tasks(is_wanted, is_needed)
        self.work = np.array([float(c.work) for c in self.contractions])[self.tasks.forms]

    def leaf_size(self, leaves: Leaves) -> int:
        states = 1 if leaves.kind is None else self.states(leaves.kind).count(len(leaves.places))
        return prod(leaves.template.shape) * states

    @cached_property
    def sizes(self) -> Ints:
        """Of each table and context, or 0 if it is never made."""
        sizes = np.zeros(2 * self.plan.table_count, np.int64)
        sizes[ONE] = 1
        for leaves in self.plan.leaves:
            sizes[leaves.tables] = self.leaf_size(leaves)
        targets = np.array([c.sizes for c in self.contractions], np.int64).reshape(-1, 3)
        sizes[self.tasks.targets] = targets[self.tasks.forms, self.tasks.roles]
        return sizes

    @cached_property
    def last_readers(self) -> Ints:
        """For each table, the last task that reads it. A wanted leaf and its context outlast them all."""
        last, count = np.full(len(self.sizes), -1), len(self.work)
        for operands in (self.tasks.firsts, self.tasks.seconds):
            np.maximum.at(last, operands, np.arange(count))
        last[self.wanted] = last[self.contexts[self.wanted]] = count
        return last

    @cached_property
    def is_stacked(self) -> Mask:
        """For each form, whether it is large, or so common that its tasks are best run side by side."""
        tasks, count = self.tasks, len(self.contractions)
        stacks = np.bincount(tasks.forms[distinct_rows(tasks.forms, tasks.levels)[0]], minlength=count)
        is_common = np.bincount(tasks.forms, self.work, count) > FULL_STACK * stacks
        return np.asarray(is_common | np.array([c.work > SMALL for c in self.contractions], bool))

    @cached_property
    def overhead(self) -> float:
        """The seconds that a run takes, whatever its rows."""
        is_small = self.work <= SMALL
        batches = len(distinct_rows(self.tasks.levels[is_small], self.work[is_small].astype(int))[0])
        alike = distinct_rows(self.tasks.levels[~is_small], self.tasks.forms[~is_small])[0]
        stacks = len(alike) + float(np.minimum(self.work[~is_small] / STACK_TERMS, 1).sum())
        return FOR_A_BATCH * (batches + 2 * stacks + 3 * len(self.plan.leaves))

    @cached_property
    def seconds_for_a_row(self) -> float:
        factors = np.array([CYCLE_FACTOR if c.form.joins else 1 for c in self.contractions])
        rates = np.where(self.work <= SMALL, FOR_A_SMALL_TERM, FOR_A_LARGE_TERM * factors[self.tasks.forms])
        filled = sum(
            self.leaf_size(own) * (1 if own.is_certain else len(own.starts)) for own in self.plan.leaves
        )
        return float(self.work @ rates + FOR_A_LEAF_ENTRY * filled)

    def memory(self, keep: bool = False) -> float:
        """The most entries that a row needs at once. Large tables are freed, unless they are to be kept."""
        if (largest := self.work.max(initial=0)) > MAX_TABLE:
            return inf
        born = np.zeros(len(self.sizes), np.intp)
        born[self.tasks.targets] = np.arange(len(self.work))
        changes = np.bincount(born, self.sizes, len(self.work) + 2)
        if not keep:
            changes -= np.bincount(self.last_readers + 1, self.sizes * (self.sizes > SMALL), len(changes))
        return float(np.cumsum(changes).max() + largest)

    def _tasks(self, is_wanted: Mask, is_needed: Mask) -> Tasks:
        plan, (lefts, rights, results) = self.plan, self.plan.tables
        above, down = self.contexts[results], 2 * plan.levels.max(initial=0) + 1 - plan.levels
        parts = [
            (is_needed[results], results, lefts, rights, RESULT, plan.levels),
            (is_wanted[lefts], self.contexts[lefts], rights, above, LEFT, down),
            (is_wanted[rights], self.contexts[rights], lefts, above, RIGHT, down),
        ]
        columns = np.hstack(
            [
                np.stack([targets, firsts, seconds, plan.forms, np.full(len(levels), role), levels])[
                    :, chosen
                ]
                for chosen, targets, firsts, seconds, role, levels in parts
            ]
        )
        tasks = Tasks(*columns.astype(np.int32))
        order = np.lexsort((tasks.roles, tasks.forms, tasks.levels))
        return Tasks(*(column[order] for column in tasks))


def _marks(plan: Plan, wanted: Ints, is_root: Mask, whole: bool) -> tuple[Mask, Mask]:
    """The tables whose contexts are computed, and those that are computed themselves."""
    parents = np.full(plan.table_count, ONE)
    parents[plan.tables[:RESULT]] = plan.tables[RESULT]
    parents[ONE] = ONE
    # Each round doubles the reach of the pointers.
    is_wanted, jumps = np.zeros(len(parents), bool), [parents]
    is_wanted[wanted] = True
    while jumps[-1].any():
        is_wanted[jumps[-1][is_wanted]] = True
        jumps.append(jumps[-1][jumps[-1]])
    is_wanted[ONE] = False
    is_needed = is_root & (whole | ~is_wanted)
    is_needed[plan.tables[:RESULT]] = is_wanted[plan.tables[RIGHT::-1]]
    is_needed[ONE] = False
    for ancestors in jumps:
        is_needed |= is_needed[ancestors]
    return is_wanted, is_needed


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
