"""Make a ground program smaller without changing its well-founded or its stable models.

Unit propagation finds the atoms that are true in every world or in none. Those go, atoms that only copy a
probabilistic fact may become that fact, and only what the questions depend on is kept.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from compile.program.columns import NO_CHOICE, RuleTable
from compile.program.dependency import Dependencies, dependencies
from compile.program.ground import NO_HEAD, GroundProgram
from compile.program.ragged import Ints, Mask, Ragged
from compile.program.structure import cycles, has_odd_cycle, is_stratified, restrict

FALSE, OPEN, TRUE = -1, 0, 1
MANY = 48  # atoms in one step of the propagation
ROUNDS = 8  # of looking for unsupported loops, and of merging; whatever is left is the backend's to decide

Values: TypeAlias = NDArray[np.int8]


def simplify(
    program: GroundProgram, *, stable: bool = False, merge: bool = False, keep_choices: bool = False
) -> GroundProgram:
    """With `stable`, odd cycles are kept even if no question reads them, since they can rule out models."""
    program = program if keep_choices else _without_certain_choices(program)
    needed = restrict(without_tautologies(program), _roots(program, stable))
    simple = _decided(needed, merge)
    if simple.table is needed.table and not stable:  # no rule has gone, so none has become needless
        return simple
    return restrict(simple, _roots(simple, stable))


def _roots(program: GroundProgram, stable: bool) -> list[int]:
    if not stable or is_stratified(program):
        return program.targets
    return program.targets + [cycle[0] for cycle in cycles(program) if has_odd_cycle(program, cycle)]


def _without_certain_choices(program: GroundProgram) -> GroundProgram:
    """Drop the heads of probability 0, and make a certain rule of a head of probability 1."""
    table, choices = program.table, program.choice_table
    floats = choices.floats
    is_extreme = (floats.values == 0) | (floats.values == 1)
    is_extreme[floats.offsets[1:] - 1] = False
    exact = np.full(len(floats.values) + 1, -1)  # 0 or 1 where a probability is that
    for place in np.flatnonzero(is_extreme).tolist():
        kind = int(floats.owners[place])
        chance = choices.distributions[kind].probabilities[place - floats.offsets[kind]]
        exact[place] = chance if chance in (0, 1) else -1
    if (exact < 0).all() or not len(choices):
        return program
    made = table.choices[table.heads.owners]
    chances = exact[
        np.where(made == NO_CHOICE, -1, floats.offsets[choices.kinds[made]] + table.heads.positions)
    ]
    is_certain = table.heads.count(chances == 1) > 0
    heads = table.heads.with_values(np.where(chances == 0, NO_HEAD, table.heads.values))
    heads = heads.keep(~is_certain[heads.owners] | (chances == 1))
    return replace(
        program, rules=replace(table, heads=heads, choices=np.where(is_certain, NO_CHOICE, table.choices))
    )


def without_tautologies(program: GroundProgram) -> GroundProgram:
    """Drop each certain rule that needs its own head. It derives nothing, but it looks like a cycle."""
    table, bodies = program.table, program.table.bodies
    heads = np.where(table.choices == NO_CHOICE, table.heads.values[table.heads.offsets[:-1]], NO_HEAD)
    if not len(idle := bodies.owners[bodies.values == heads[bodies.owners]]):
        return program
    return replace(program, rules=table.take(np.delete(np.arange(len(table)), idle)))


def _decided(program: GroundProgram, merge: bool) -> GroundProgram:
    """The program without its constant atoms. With `merge`, an atom that equals a fact becomes that fact."""
    graph = dependencies(program)
    values = constant_atoms(program.table, graph)
    table = without_repeats(_reduced(program.table, values))
    equal: Ints = np.arange(graph.first_rule, dtype=np.int32)
    for _ in range(ROUNDS if merge else 0):
        step = _equal_facts(table, graph.on_cycle[: graph.first_rule])
        if not (merged := step != np.arange(len(step))).any():
            break
        table = table.take(np.flatnonzero(~merged[table.heads.values[table.heads.offsets[:-1]]]))
        literals = table.bodies.values
        bodies = table.bodies.with_values(np.sign(literals) * step[np.abs(literals)])
        table, equal = without_repeats(replace(table, bodies=bodies)), step[equal]
    facts = _facts_for_questions(program, values)
    rules = RuleTable.concatenate([table, facts]) if len(facts) else table
    if (equal == np.arange(len(equal))).all():
        return replace(
            program, rules=rules, constraints=[a for a in program.constraints if values[a] != FALSE]
        )
    new = equal.tolist()
    return replace(
        program,
        rules=rules,
        queries=[q if new[q.atom] == q.atom else q._replace(atom=new[q.atom]) for q in program.queries],
        evidence=[e if new[e.atom] == e.atom else e._replace(atom=new[e.atom]) for e in program.evidence],
        constraints=[new[atom] for atom in program.constraints if values[atom] != FALSE],
    )


def _reduced(table: RuleTable, values: Values) -> RuleTable:
    heads, bodies = table.heads, table.bodies
    is_open, truths = values[heads.values] == OPEN, values[np.abs(bodies.values)] * np.sign(bodies.values)
    if is_open.all() and not truths.any():
        return table
    changed = replace(
        table, heads=heads.with_values(heads.values * is_open), bodies=bodies.keep(truths == OPEN)
    )
    return changed.take(np.flatnonzero((heads.count(is_open) > 0) & (bodies.count(truths == FALSE) == 0)))


def without_repeats(table: RuleTable) -> RuleTable:
    """Each literal once in a body, and each rule once."""
    bodies = table.bodies
    span = 2 * int(np.abs(bodies.values).max(initial=0)) + 1
    if not (is_first := _is_first(bodies.owners.astype(np.int64) * span + bodies.values)).all():
        table = replace(table, bodies=bodies.keep(is_first))
    suspects = _is_repeated(
        _hashes(table.heads) * np.uint64(3) + _hashes(table.bodies) * np.uint64(5) + _mixed(table.choices)
    )
    if not len(suspects):
        return table
    some = table.take(suspects)
    keys = zip(some.heads.tuples(), some.bodies.tuples(), some.choices.tolist(), strict=True)
    first: dict[object, int] = {}
    repeats = [
        rule for rule, key in zip(suspects.tolist(), keys, strict=True) if first.setdefault(key, rule) != rule
    ]
    return table.take(np.delete(np.arange(len(table)), repeats))


def _is_first(keys: Ints) -> Mask:
    found, suspects = np.ones(len(keys), bool), _is_repeated(keys)
    found[np.delete(suspects, np.unique(keys[suspects], return_index=True)[1])] = False
    return found


def _is_repeated(keys: Ints) -> Ints:
    """The places of the keys that occur more than once."""
    ordered = np.sort(keys)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    return np.flatnonzero(np.isin(keys, repeated)) if len(repeated) else np.zeros(0, int)


def _hashes(rows: Ragged) -> Ints:
    running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(_mixed(rows.values))])
    return np.diff(running[rows.offsets])


def _mixed(numbers: Ints) -> Ints:
    spread = numbers.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    mixed: Ints = (spread ^ (spread >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return mixed


def _equal_facts(table: RuleTable, on_cycle: Mask) -> Ints:
    """For each atom, the probabilistic fact that its one rule copies, or else the atom itself."""
    heads, bodies, size = table.heads, table.bodies, len(on_cycle)
    is_bare = (heads.lengths == 1) & (bodies.lengths == 0)
    is_fact = np.bincount(heads.values[~is_bare[heads.owners]], minlength=size) == 0
    rules = np.flatnonzero((bodies.lengths == 1) & (table.choices == NO_CHOICE))
    atoms, read = heads.values[heads.offsets[rules]], bodies.values[bodies.offsets[rules]]
    is_copy = (np.bincount(heads.values, minlength=size)[atoms] == 1) & (read > 0) & is_fact[np.abs(read)]
    equal = np.arange(size, dtype=np.int32)
    equal[atoms[is_copy & ~on_cycle[atoms]]] = read[is_copy & ~on_cycle[atoms]]
    return equal


def _facts_for_questions(program: GroundProgram, values: Values) -> RuleTable:
    """A fact for each atom that a question reads and that is always true, at the place of its first rule."""
    graph, atoms = dependencies(program), np.array(program.targets, np.int32)
    atoms = np.unique(atoms[values[atoms] == TRUE])
    places = program.table.places[graph.edges.values[graph.edges.offsets[atoms]] - graph.first_rule]
    heads, bodies = (
        Ragged.from_matrix(atoms[:, None]),
        Ragged.from_matrix(np.zeros((len(atoms), 0), np.int32)),
    )
    return RuleTable(heads, bodies, np.full(len(atoms), NO_CHOICE, np.int32), places, program.table.locations)


def constant_atoms(table: RuleTable, graph: Dependencies) -> Values:
    """`TRUE`, `FALSE` or `OPEN` for each atom."""
    is_derived = np.diff(graph.edges.offsets[: graph.first_rule + 1]) > 0
    has_fact = ((table.choices == NO_CHOICE) & (table.bodies.lengths == 0)).any()
    if not has_fact and is_derived[np.abs(table.bodies.values)].all() and not graph.on_cycle.any():
        return np.where(is_derived, OPEN, FALSE).astype(np.int8)
    counters = _Counters(table, graph.first_rule)
    for _ in range(ROUNDS):
        suspects = (counters.values == OPEN) & graph.on_cycle[: graph.first_rule]
        if not len(unfounded := _unfounded(table, counters.alive, suspects)):
            break
        counters.decide(unfounded, FALSE)
    return counters.values


def _unfounded(table: RuleTable, alive: Mask, suspects: Mask) -> Ints:
    """The suspects that no rule would derive, even if every condition on another atom held."""
    rules = np.flatnonzero(alive & (table.heads.count(suspects[table.heads.values]) > 0))
    if not len(rules):
        return rules
    heads, bodies = table.heads.take(rules), table.bodies.take(rules)
    hopeful = RuleTable(
        heads.keep(suspects[heads.values]),
        bodies.keep((bodies.values > 0) & suspects[np.abs(bodies.values)]),
        np.full(len(rules), NO_CHOICE),
        rules,
        (),
    )
    return np.flatnonzero(suspects & (_Counters(hopeful, len(suspects)).values != TRUE))


class _Counters:
    """A rule fires when no literal is `missing`, and an atom is false when it has no `support` left.

    A step that decides many atoms is a few NumPy calls. One that decides few, as on a long chain, is a Python
    loop over the same counters.
    """

    def __init__(self, table: RuleTable, size: int) -> None:
        self._heads = heads = table.heads.keep(table.heads.values != NO_HEAD)
        literals = table.bodies.values
        # An atom's readers are rules, or their complements if they negate it.
        self._readers = Ragged.grouped(
            np.abs(literals), np.where(literals > 0, table.bodies.owners, ~table.bodies.owners), size
        )
        self._missing = table.bodies.lengths + (table.choices != NO_CHOICE)  # a choice is never certain
        self._support = np.bincount(heads.values, minlength=size)
        self.alive = np.ones(len(table), bool)
        self.values = np.full(size, OPEN, np.int8)
        facts = self._mark(heads.take(np.flatnonzero(self._missing == 0)).values, TRUE)
        self._spread(np.append(facts, self._mark(np.flatnonzero(self._support == 0), FALSE)))

    def decide(self, atoms: Ints, value: int) -> None:
        self._spread(self._mark(atoms, value))

    def _mark(self, atoms: Ints, value: int) -> Ints:
        fresh = np.unique(atoms[self.values[atoms] == OPEN])
        self.values[fresh] = value
        return fresh

    def _spread(self, atoms: Ints) -> None:
        while len(atoms):
            atoms = self._step(atoms) if len(atoms) >= MANY else np.array(self._steps(atoms.tolist()), int)

    def _step(self, atoms: Ints) -> Ints:
        readers = self._readers.take(atoms)
        holds = (readers.values >= 0) == (self.values[atoms] == TRUE)[readers.owners]
        rules = np.maximum(readers.values, ~readers.values)
        helped, failed = rules[holds], np.unique(rules[~holds & self.alive[rules]])
        np.subtract.at(self._missing, helped, 1)
        self.alive[failed] = False
        weakened = self._heads.take(failed).values
        np.subtract.at(self._support, weakened, 1)
        derived = self._mark(self._heads.take(helped[self._missing[helped] == 0]).values, TRUE)
        return np.append(derived, self._mark(weakened[self._support[weakened] == 0], FALSE))

    def _steps(self, pending: list[int]) -> list[int]:
        """Take the atoms one by one, until none is left or there are many."""
        values, alive, missing, support = (
            self.values.data,
            self.alive.data,
            self._missing.data,
            self._support.data,
        )
        starts, readers = self._readers.offsets.data, self._readers.values.data
        firsts, heads = self._heads.offsets.data, self._heads.values.data
        while 0 < len(pending) < MANY:
            atom = pending.pop()
            for reader in readers[starts[atom] : starts[atom + 1]]:
                rule, holds = max(reader, ~reader), (reader >= 0) == (values[atom] == TRUE)
                missing[rule] -= holds
                if missing[rule] if holds else not alive[rule]:
                    continue
                alive[rule] = holds
                for head in heads[firsts[rule] : firsts[rule + 1]]:
                    support[head] -= not holds
                    if values[head] == OPEN and (holds or not support[head]):
                        values[head] = TRUE if holds else FALSE
                        pending.append(head)
        return pending
