"""One pass over a stratified program, which leaves an arithmetic circuit behind."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from backends.circuit.layers import ONE, ZERO
from backends.circuit.model import Draft, Outputs
from backends.sweep.effort import Effort
from backends.sweep.schedule import by_epoch, schedule
from backends.sweep.states import Outcomes, States
from compile.monitor import Monitor
from compile.program.dependency import dependencies
from compile.program.ground import GroundProgram
from compile.program.ragged import Ints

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
