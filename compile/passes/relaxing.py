"""Easier programs, whose answers bound those of a stratified one.

A *claim* is that an atom holds or that it fails, or that a choice picks a head or misses it. A *core* is a
set of claims. Its relaxed program has up to two copies of each atom, and each copy negates the other:

- The lower copy holds only where the core proves that the atom does. It loses every rule that needs a claim
  from outside.
- The upper copy fails only where the core proves that. An atom outside is true, and a choice outside picks
  all of its heads.

Both copies make the same choices, so in each world the atom lies between them.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from compile.passes.parts import Splitter
from compile.passes.simplify import simplify
from compile.program.columns import NO_CHOICE, RuleTable
from compile.program.dependency import dependencies
from compile.program.ground import NO_HEAD, GroundProgram, Query, Rule
from compile.program.ragged import Ints, Mask, Ragged, distinct, run_starts
from compile.program.searches import reachable, strong_labels


class Claims:
    """Claim `a` is that atom `a` holds, and `first_choice + c` that choice `c` picks.

    Adding `span` denies a claim. A *step* is a rule with one of its heads. The steps of an atom are together,
    in the order of its rules.
    """

    def __init__(self, program: GroundProgram) -> None:
        self.program, table = program, program.table
        self.first_choice = program.atom_count + 1
        self.span = self.first_choice + len(program.choices)
        heads = table.heads
        keys = heads.values.astype(np.int64) * len(table) + heads.owners
        places = np.argsort(keys, kind="stable")
        places = places[run_starts(keys[places]) & (heads.values[places] != NO_HEAD)]
        self.steps = Ragged.grouped(heads.values[places], heads.owners[places], self.first_choice)
        self.outcomes = heads.positions[places]  # by step
        bodies, choices = table.bodies.take(self.steps.values), table.choices[self.steps.values]
        choosing = np.flatnonzero(choices != NO_CHOICE)
        goals = np.where(bodies.values > 0, bodies.values, self.span - bodies.values)
        self.premises = Ragged.grouped(  # by step
            np.append(choosing, bodies.owners),
            np.append(choices[choosing] + self.first_choice, goals),
            len(places),
        )
        # What bears on each claim. These edges are all the premises in turn, and then all their denials.
        claimed, premises = self.steps.owners[self.premises.owners], self.premises.values
        self.edges = Ragged.grouped(
            np.append(claimed, claimed + self.span), np.append(premises, self.denied(premises)), 2 * self.span
        )

    def denied(self, claims: Ints) -> Ints:
        return (claims + self.span) % (2 * self.span)

    def is_choice(self, claims: Ints) -> Mask:
        return claims % self.span >= self.first_choice

    def relaxed(self, core: Ints, goals: Ints) -> GroundProgram:
        """Its queries are the goals' copies: the lower for a claim that holds, the upper for a denial."""
        is_inside, copies = np.zeros(2 * self.span, bool), np.arange(2 * self.span, dtype=np.int32)
        is_inside[core] = True
        # A copy that loses nothing is the atom itself, and so serves for the other copy too.
        whole = self._whole(core, is_inside)
        for some in whole[whole >= self.span], whole[whole < self.span]:
            copies[some] = copies[self.denied(some)] = some
        atoms = core[~self.is_choice(core) & (copies[core] == core)]
        lower, _ = self._copy(atoms[atoms < self.span], 0, is_inside, copies)
        upper, outside = self._copy(atoms[atoms >= self.span], self.span, is_inside, copies)
        rules = RuleTable.concatenate([lower, upper, _with_every_head(outside)])
        read = distinct(np.append(np.abs(rules.bodies.values), copies[goals]))
        rules = RuleTable.concatenate([rules, _facts(read[(read >= self.span) & ~is_inside[read]])])
        queries = [Query("", atom) for atom in copies[goals].tolist()]
        copied = compact(GroundProgram(2 * self.span, {}, rules, self.program.choices, queries))
        return compact(simplify(_merged(simplify(copied))))

    def _whole(self, core: Ints, is_inside: Mask) -> Ints:
        """The claims of the core that depend on none outside it."""
        edges, places = self.edges.take(core), np.zeros(len(is_inside), np.int32)
        places[core] = np.arange(len(core))
        stays = is_inside[edges.values]
        readers = Ragged.grouped(places[edges.values[stays]], edges.owners[stays], len(core))
        return core[~reachable(readers, edges.owners[~stays])]

    def _copy(self, claims: Ints, shift: int, is_inside: Mask, copies: Ints) -> tuple[RuleTable, RuleTable]:
        """The rules of one copy of some atoms, and apart from them those whose choice is outside."""
        table = self.program.table.take(distinct(self.steps.take(claims - shift).values))
        heads, literals = table.heads.values + shift, table.bodies.values
        heads = np.where(is_inside[heads] & (copies[heads] == heads), heads, NO_HEAD)
        literals = (
            np.sign(literals) * copies[np.abs(literals) + np.where(literals > 0, shift, self.span - shift)]
        )
        table = replace(
            table, heads=table.heads.with_values(heads), bodies=table.bodies.with_values(literals)
        )
        is_kept = (table.choices == NO_CHOICE) | is_inside[table.choices + self.first_choice + shift]
        return table.take(np.flatnonzero(is_kept)), table.take(np.flatnonzero(~is_kept))


def compact(program: GroundProgram) -> GroundProgram:
    """What the questions depend on, numbered afresh."""
    return Splitter(program).needed_by(np.arange(len(program.queries))).program


def joined_with_evidence(program: GroundProgram) -> GroundProgram:
    """With no evidence, and two queries for each: that the evidence holds with it, and without it."""
    observed = [seen.atom if seen.value else -seen.atom for seen in program.evidence]
    evidence = program.atom_count + 1
    bodies = [observed, *((sign * query.atom, evidence) for query in program.queries for sign in (1, -1))]
    rules = RuleTable.of([Rule((atom,), tuple(body)) for atom, body in enumerate(bodies, evidence)])
    return GroundProgram(
        program.atom_count + len(bodies),
        program.names,
        RuleTable.concatenate([_given(program, observed), rules]),
        program.choices,
        [Query("", atom) for atom in range(evidence + 1, evidence + len(bodies))],
    )


def _given(program: GroundProgram, observed: Sequence[int]) -> RuleTable:
    """The rules with the observed values in their bodies, which changes neither the evidence nor its worlds.

    A true atom is still read on its own cycle, where it would otherwise support itself.
    """
    graph, table, bodies = dependencies(program), program.table, program.table.bodies
    values = np.zeros(graph.first_rule, np.int8)
    values[np.abs(observed)] = np.sign(observed)
    atoms = np.abs(bodies.values)
    truths = values[atoms] * np.sign(bodies.values)
    is_circular = graph.components[atoms] == graph.components[bodies.owners + graph.first_rule]
    shorter = replace(table, bodies=bodies.keep((truths == 0) | is_circular))
    return shorter.take(np.flatnonzero(bodies.count(truths < 0) == 0))


def _with_every_head(table: RuleTable) -> RuleTable:
    heads = table.heads.keep(table.heads.values != NO_HEAD)
    return replace(
        table.take(heads.owners),
        heads=Ragged.from_matrix(heads.values[:, None]),
        choices=np.full(len(heads.values), NO_CHOICE),
    )


def _facts(atoms: Ints) -> RuleTable:
    heads, bodies = (
        Ragged.from_matrix(atoms[:, None]),
        Ragged.from_matrix(np.zeros((len(atoms), 0), np.int32)),
    )
    return RuleTable(heads, bodies, np.full(len(atoms), NO_CHOICE), np.zeros(len(atoms), np.int32), [None])


def _merged(program: GroundProgram) -> GroundProgram:
    """Atoms that certainly imply each other become one. So the far part of a network shrinks to a point."""
    table = program.table
    unit = table.take(np.flatnonzero((table.choices == NO_CHOICE) & (table.bodies.lengths == 1)))
    implied, read = unit.heads.values, unit.bodies.values
    labels = strong_labels(Ragged.grouped(implied[read > 0], read[read > 0], program.atom_count + 1))
    equal = np.unique(labels, return_index=True)[1][labels]
    heads = table.heads.with_values(equal[table.heads.values])
    bodies = table.bodies.with_values(np.sign(table.bodies.values) * equal[np.abs(table.bodies.values)])
    needs_its_head = bodies.count(bodies.values == heads.values[heads.offsets[bodies.owners]]) > 0
    rules = replace(table, heads=heads, bodies=bodies).take(
        np.flatnonzero(~needs_its_head | (heads.lengths > 1))
    )
    return replace(program, rules=rules, queries=[Query("", int(equal[q.atom])) for q in program.queries])
