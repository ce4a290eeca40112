"""The order in which a sweep takes the rules.

The choices are put in *epochs*, and every other rule follows as soon as all that it reads is known. A choice
comes as late as the longest chain of rules allows, so that its outcome need not be remembered for long.
"""

from collections.abc import Sequence
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from backends.sweep.effort import EPOCH_SECONDS
from compile.monitor import Monitor
from compile.program.columns import NO_CHOICE, RuleTable
from compile.program.dependency import dependencies
from compile.program.ground import GroundProgram
from compile.program.ragged import Ints, Mask, Ragged

ROUNDS = 3  # of fitting side branches to the longest chain; any that remain come as early as they can

Times = NDArray[np.float64]


class Schedule(NamedTuple):
    """Each ragged array has a row for each epoch."""

    choosing: Ragged  # the rules that make a choice. None reads what another of its epoch derives.
    certain: Ragged  # the other rules, each after those that it reads, except within a cycle
    settled: Ints  # for each atom, the epoch of its last rule
    forgotten: Ragged  # the atoms that no later epoch reads


class Precedence(NamedTuple):
    """The edges between strong components, sorted by the later end."""

    earlier: Ints
    later: Ints

    def earliest(self, times: Times, movable: Mask, gap: int = 1) -> Times:
        """Delay each movable component until `gap` after all that it reads."""
        found, chosen = times.copy(), movable[self.later]
        view: Any = found.data  # single items of a memory view are far quicker than an array's
        for earlier, later in zip(self.earlier[chosen].data, self.later[chosen].data, strict=True):
            if (time := view[earlier] + gap) > view[later]:
                view[later] = time
        return found

    def latest(self, times: Times, movable: Mask) -> Times:
        """Advance each movable component to just before all that read it."""
        return -Precedence(self.later[::-1], self.earlier[::-1]).earliest(-times, movable)


def schedule(program: GroundProgram, monitor: Monitor) -> Schedule:
    """No choice may be shared, or be made on a cycle."""
    graph, table = dependencies(program), program.table
    labels, of_rule = graph.components, graph.components[graph.first_rule :]
    earlier, later = labels[graph.edges.values], labels[graph.edges.owners]
    edges = np.flatnonzero(earlier != later)
    edges = edges[np.argsort(later[edges], kind="stable")]
    precedence, everything = Precedence(earlier[edges], later[edges]), np.ones(labels.max() + 1, bool)
    choosing = np.flatnonzero(table.choices != NO_CHOICE)
    depths = precedence.earliest(np.zeros(len(everything)), everything)
    monitor.spend(0, ahead=EPOCH_SECONDS * len(np.unique(depths[of_rule[choosing]])))
    times, has_body = _times(precedence, depths)[of_rule[choosing]], table.bodies.lengths[choosing] > 0
    times = np.where(has_body, times, times + _slack(table, labels)[choosing])
    order = np.lexsort((of_rule[choosing], times))
    starts = np.zeros(len(everything))
    starts[of_rule[choosing[order]]] = _epochs(times[order], has_body[order])
    epochs = precedence.earliest(starts, everything, gap=0).astype(np.int32)[labels]
    count, settled, by_rule = epochs.max() + 1, epochs[: graph.first_rule], epochs[graph.first_rule :]
    read = table.bodies.take(choosing)
    assert (settled[np.abs(read.values)] < by_rule[choosing][read.owners]).all()
    last_read = settled.copy()
    np.maximum.at(last_read, np.abs(table.bodies.values), by_rule[table.bodies.owners])
    certain = np.flatnonzero(table.choices == NO_CHOICE)
    certain = certain[np.argsort(of_rule[certain], kind="stable")]
    return Schedule(
        Ragged.grouped(by_rule[choosing], choosing, count),
        Ragged.grouped(by_rule[certain], certain, count),
        settled,
        Ragged.grouped(last_read, np.arange(len(settled)), count),
    )


def by_epoch(plan: Schedule, atoms: Sequence[int]) -> list[tuple[int, ...]]:
    """For each epoch, the indices of those of the atoms that it settles."""
    return Ragged.grouped(plan.settled[list(atoms)], np.arange(len(atoms)), len(plan.certain)).tuples()


def _times(precedence: Precedence, depths: Times) -> Times:
    times = np.where(depths == depths.max(), depths, inf)
    times = precedence.latest(times, np.isinf(times))
    for _ in range(ROUNDS):
        if not (untimed := np.isinf(times)).any():
            return times
        times = precedence.earliest(np.where(untimed, -inf, times), untimed)
        times = precedence.latest(np.where(np.isinf(times), inf, times), np.isinf(times))
    return precedence.earliest(np.where(np.isinf(times), depths, times), np.isinf(times))


def _slack(table: RuleTable, components: Ints) -> Times:
    """How much longer a fact can wait. Its readers come two steps after it, and it goes before those that
    make a choice, but after the other choices of that time, which may let atoms be forgotten.
    """
    is_read = np.zeros(len(components), bool)
    is_read[components[np.abs(table.bodies.values[(table.choices != NO_CHOICE)[table.bodies.owners]])]] = True
    return np.where(table.heads.count(is_read[components[table.heads.values]]) > 0, 1.5, 2.5)


def _epochs(times: Times, has_body: Mask) -> Ints:
    """Rules of one time share an epoch, since their bodies often exclude each other. A fact has its own."""
    is_first = np.ones(len(times), bool)
    is_first[1:] = (times[1:] != times[:-1]) | ~has_body[:-1]
    return np.cumsum(is_first)
