"""The rule instances that a best world ranges over.

A predicate is *certain* if it depends on no probabilistic clause. An instance is *relevant* if a question
depends on its head through relevant instances, its goals on certain predicates hold, and its other positive
goals could be derived were every choice and every other negation true.

Grounding would prune more than that, wherever it happens to see that an atom is true in every world. So
with `keep_relevant` it gives every answer of an uncertain predicate an atom and all its rules. It also prunes
less, where it copies clauses or leaves a negation undecided, and `relevant_part` makes up for that.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from compile.passes.simplify import FALSE, constant_atoms
from compile.program.columns import NO_CHOICE
from compile.program.dependency import dependencies
from compile.program.ground import GroundProgram, Query
from compile.program.ragged import Mask
from compile.program.searches import reachable, reverse


def relevant_part(program: GroundProgram, uncertain: Sequence[int]) -> GroundProgram:
    """The relevant rules, with all their heads. `uncertain` lists the atoms of uncertain predicates."""
    table, literals = program.table, program.table.bodies.values
    hopeful = program
    if (literals < 0).any():
        is_supposed = (literals < 0) & _depending_on_chance(program, uncertain)[np.abs(literals)]
        hopeful = replace(program, rules=replace(table, bodies=table.bodies.keep(~is_supposed)))
    bodies, values = hopeful.table.bodies, constant_atoms(hopeful.table, dependencies(hopeful))
    fails = values[np.abs(bodies.values)] * np.sign(bodies.values) == FALSE
    program = _with_rules(program, bodies.count(fails) == 0)
    graph = dependencies(program)
    return _with_rules(
        program, reachable(graph.edges, np.array(program.targets, np.int32))[graph.first_rule :]
    )


def with_settled_heads(relevant: GroundProgram, whole: GroundProgram) -> GroundProgram:
    """With a query for each head of a disjunction that nothing but the relevant choices can derive."""
    kept, asked, names = set(relevant.used_choices), set(relevant.targets), relevant.names
    heads = dict.fromkeys(head for rule in relevant.rules if len(rule.heads) > 1 for head in rule.heads)
    unasked = (head for head in heads if head in names and head not in asked)
    settled = (head for head in unasked if all(rule.choice in kept for rule in whole.definitions[head]))
    return replace(relevant, queries=[*relevant.queries, *(Query(names[head], head) for head in settled)])


def _depending_on_chance(program: GroundProgram, uncertain: Sequence[int]) -> Mask:
    graph = dependencies(program)
    chosen = np.flatnonzero(program.table.choices != NO_CHOICE) + graph.first_rule
    return reachable(reverse(graph.edges), np.append(chosen, np.array(uncertain, np.int64)))


def _with_rules(program: GroundProgram, kept: Mask) -> GroundProgram:
    return program if kept.all() else replace(program, rules=program.table.take(np.flatnonzero(kept)))
