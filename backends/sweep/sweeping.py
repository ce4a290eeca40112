"""One pass over a stratified program, which leaves an arithmetic circuit behind.

The choices are put in *epochs*, and every other rule follows as soon as all that it reads is known. A choice
comes as late as the longest chain of rules allows, so that its outcome need not be remembered for long.

The table has a row for each state that can be reached, and a column for each atom that is still needed.
A set of rows is an integer with a bit for each, so one rule costs a few operations on integers. The weight
of a row is the product of two nodes of a circuit, which grows as the sweep goes on.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from math import inf
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from backends.circuit.layers import ONE, ZERO, Builder
from backends.circuit.model import Draft, Outputs
from compile.errors import LimitError
from compile.monitor import Monitor
from compile.program.columns import NO_CHOICE, RuleTable
from compile.program.dependency import dependencies
from compile.program.ground import NO_HEAD, GroundProgram
from compile.program.ragged import Ints, Mask, Ragged

EPOCH_SECONDS = 3e-4
LITERAL_SECONDS, LITERAL_IN_A_ROW_SECONDS = 5e-7, 4e-11
ROW_SECONDS, COLUMN_SECONDS, CELL_SECONDS = 4e-7, 6e-7, 3e-9
CYCLIC_RULE = 4  # in literals

MAX_ROWS = 2e6
MAX_CELLS = 4e8  # of one table, at a byte each in a few copies
MAX_TERMS = 5e7  # of the circuit
SHRINKAGE = 3  # the later tables may well be so many times smaller than the present one


class Effort:
    def __init__(self, epochs: int, literals: int, monitor: Monitor) -> None:
        self.rows, self.terms = 1, 0
        self._epochs, self._literals, self._monitor, self._unpaid = epochs, literals, monitor, 0.0

    def derive(self, literals: int, rows: int, repeated: int = 0) -> None:
        """An epoch is done. Some of its rules, on cycles, were `repeated`."""
        self._unpaid += (literals + CYCLIC_RULE * repeated) * (
            LITERAL_SECONDS + rows * LITERAL_IN_A_ROW_SECONDS
        )
        self._epochs, self._literals = self._epochs - 1, self._literals - literals

    def tabulate(self, rows: int, columns: int) -> None:
        """A table of this size is about to be made."""
        self.rows, self.terms = max(self.rows, rows), self.terms + rows
        if rows > MAX_ROWS or rows * columns > MAX_CELLS or self.terms > MAX_TERMS:
            raise LimitError(f"a sweep reaches {rows:,} states, with {self._epochs:,} steps to go")
        table = rows * ROW_SECONDS + columns * COLUMN_SECONDS + rows * columns * CELL_SECONDS
        least = self._epochs * EPOCH_SECONDS + self._literals * LITERAL_SECONDS
        likely = (self._epochs * table + self._literals * rows * LITERAL_IN_A_ROW_SECONDS) / SHRINKAGE
        self._monitor.spend(self._unpaid + EPOCH_SECONDS + table, ahead=least + likely)
        self._unpaid = 0.0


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


ACYCLIC = -1


class Sweep:
    def __init__(
        self,
        program: GroundProgram,
        observable: Sequence[int],
        outcomes: Outcomes,
        draft: Draft,
        monitor: Monitor,
    ) -> None:
        self._program, self._observable, self._outcomes, self._draft = program, observable, outcomes, draft
        self._plan = schedule(program, monitor)
        self._monitor = monitor
        self._states = States(draft)
        self.effort = Effort(len(self._plan.certain), len(program.table.bodies.values), monitor)
        graph = dependencies(program)
        self._cycles = np.where(graph.on_cycle, graph.components, ACYCLIC)[graph.first_rule :]
        self._sets = np.full(len(program.queries), -1)  # the set of rows in which each query holds
        self._set_count = 0
        self._members: list[tuple[Ints, Ints, bool]] = []  # sets, rows, and whether evidence is still to come

    def run(self) -> Outputs:
        program, plan, states = self._program, self._plan, self._states
        seen = [observation.atom for observation in program.evidence]
        last_seen = plan.settled[[*seen, *self._observable]].max(initial=0)
        asked = [query.atom for query in program.queries]
        events = (by_epoch(plan, atoms) for atoms in (seen, self._observable, asked))
        for epoch, (evidence, observed, queries) in enumerate(zip(*events, strict=True)):
            self._monitor.progress(epoch, len(plan.certain))
            self._choose(plan.choosing[epoch])
            self._derive(plan.certain[epoch])
            for index in evidence:
                states.alive = states.where((seen[index] if program.evidence[index].value else -seen[index],))
            if not states.alive:
                return Outputs(np.full(len(asked), ZERO), None, np.full(len(asked), ZERO), ZERO)
            for index in observed:
                self.effort.tabulate(len(states), 1)
                states.weigh(self._observable[index], self._draft.allows[index])
            if queries:
                self._record(queries, [states.where((asked[index],)) for index in queries], epoch < last_seen)
            for atom in plan.forgotten[epoch].tolist():
                states.true.pop(atom, None)
        return self._outputs(states.total())

    def _choose(self, rules: Ints) -> None:
        states, outcomes = self._states, self._outcomes
        for bodies in self._exclusive(rules):
            columns, made = states.merge(bodies)
            heads = int(outcomes.by_rule.lengths[list(bodies)].sum())
            self.effort.tabulate(int(outcomes.by_rule.lengths[made].sum()), len(columns) + heads // 8)
            states.branch(columns, made, outcomes)

    def _exclusive(self, rules: Ints) -> Iterator[dict[int, int]]:
        """Groups of rules, with their rows, of which no two hold together. Each group changes the rows."""
        group, covered = dict[int, int](), 0
        for rule, body in zip(rules.tolist(), self._program.table.bodies.take(rules).tuples(), strict=True):
            if (rows := self._states.where(body)) & covered:
                yield group
                group, covered, rows = {}, 0, self._states.where(body)
            if rows:
                group[rule], covered = rows, covered | rows
        if group:
            yield group

    def _derive(self, rules: Ints) -> None:
        table, states, repeated = self._program.table, self._states, 0
        bodies, cycles = table.bodies.take(rules), self._cycles[rules]
        pairs = zip(table.heads.values[table.heads.offsets[rules]].tolist(), bodies.tuples(), strict=True)
        if cycles.max(initial=ACYCLIC) == ACYCLIC:
            states.derive(pairs)
        else:
            for cycle, run in groupby(cycles.tolist()):
                some = [next(pairs) for _ in run]
                if cycle == ACYCLIC:
                    states.derive(some)
                else:
                    repeated += states.derive_cycle(some)
        self.effort.derive(len(bodies.values), len(states), repeated)

    def _record(self, queries: Sequence[int], sets: list[int], is_early: bool) -> None:
        numbers = {rows: number for number, rows in enumerate(dict.fromkeys(sets), self._set_count)}
        self.effort.tabulate(len(self._states), len(numbers))
        self._sets[list(queries)] = [numbers[rows] for rows in sets]
        owners, rows = np.nonzero(self._states.bits(list(numbers)))
        self._members.append((owners + self._set_count, self._states.weights()[rows], is_early))
        self._set_count += len(numbers)
        self.effort.terms += len(rows)

    def _outputs(self, total: int) -> Outputs:
        """A row counts with its chance of the later evidence, which is the total's derivative in it."""
        if not self._members:
            return Outputs(self._sets, None, self._sets, total)
        owners, rows, is_early = zip(*self._members, strict=True)
        nodes, early = np.concatenate(rows), np.repeat(is_early, list(map(len, rows)))
        onward = np.full(len(nodes), ONE)
        onward[early] = self._draft.derivatives(np.array([total]), np.array([ONE]), nodes[early])
        sums = self._draft.sums(np.concatenate(owners), self._set_count, nodes, onward)
        return Outputs(sums[self._sets], None, np.full(len(self._sets), total), total)
