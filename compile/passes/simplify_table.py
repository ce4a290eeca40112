"""`simplify` for a program whose rules are a table. It gives the same program, by array operations."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from compile.passes.propagation import FALSE, OPEN, TRUE, Values, constant_atoms
from compile.program.columns import NO_CHOICE, RuleTable
from compile.program.dependency import dependencies
from compile.program.ground import NO_HEAD, GroundProgram
from compile.program.ragged import Ints, Mask, Ragged

ROUNDS = 8  # of merging; a longer chain of equal atoms is left to the backend


def without_certain_choices(program: GroundProgram) -> GroundProgram:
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


def decided(program: GroundProgram, merge: bool) -> GroundProgram:
    """The program without its constant atoms. With `merge`, an atom that equals a fact becomes that fact."""
    graph = dependencies(program)
    values = constant_atoms(program.table, graph)
    table = _without_repeats(_reduced(program.table, values))
    equal: Ints = np.arange(graph.first_rule, dtype=np.int32)
    for _ in range(ROUNDS if merge else 0):
        step = _equal_facts(table, graph.on_cycle[: graph.first_rule])
        if not (merged := step != np.arange(len(step))).any():
            break
        table = table.take(np.flatnonzero(~merged[table.heads.values[table.heads.offsets[:-1]]]))
        literals = table.bodies.values
        bodies = table.bodies.with_values(np.sign(literals) * step[np.abs(literals)])
        table, equal = _without_repeats(replace(table, bodies=bodies)), step[equal]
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


def _without_repeats(table: RuleTable) -> RuleTable:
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
