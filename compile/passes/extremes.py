"""Bounds that need no search, since each thing that is left open can only help a question, or only hurt it.

An atom is *open* if a choice rule derives it, or a fact whose probability is an interval. Every atom above
those gets two copies in an ordinary program. The upper one takes each choice rule and the upper end of each
interval, the lower one takes no choice rule and the lower ends, and each negates the other:

    { use } :- edge.       use⁺ :- edge.
    far :- not use.        far⁺ :- not use⁻.    far⁻ :- not use⁺.

If no open atom is under both an odd and an even number of negations in a question, then one stable model has
all the upper copies that the question reads, and another has all the lower ones. Those two give its bounds.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from compile.graphs import components as graphs
from compile.passes.normalising import without_weight_rules
from compile.program.choices import critical_part
from compile.program.columns import NO_CHOICE, ChoiceTable, RuleTable
from compile.program.dependency import dependencies
from compile.program.extended import below, skeleton
from compile.program.ground import NO_HEAD, ChoiceRule, Distribution, GroundProgram, Query, Rule
from compile.program.ragged import Ints, Mask
from compile.program.searches import reachable, reverse
from compile.program.structure import cycles, is_stratified, negated_within


class Signs:
    """How a program's questions depend on its open atoms, and on those of its cycles through negation."""

    def __init__(self, program: GroundProgram) -> None:
        self._program, self._outline = program, (outline := skeleton(_taking_all(program)))
        self._imprecise = _interval_heads(program)
        knots = () if is_stratified(outline) else cycles(outline)
        self._knotted = {atom for cycle in knots for atom in negated_within(outline, cycle)}
        self._open = {*_chosen_heads(program), *self._imprecise, *self._knotted}
        self.is_doubtful = _above(outline, self._open)

    @cached_property
    def decides_consistency(self) -> bool:
        """Whether a total choice has a stable model just where it breaks no constraint's lower copy."""
        broken = self._reached(self._program.constraints)
        read = set(map(abs, broken))
        return _is_pure(broken) and read >= self._critical and read.isdisjoint(self._imprecise)

    def extreme(self, questions: GroundProgram, maxent: bool) -> list[Query]:
        """Those of these queries that the copies answer, given this evidence, where there is a stable model.

        The query, the evidence and the constraints must share no open atom. Under maxent the query and the
        evidence must read none at all.
        """
        seen = self._reached(e.atom if e.value else -e.atom for e in questions.evidence)
        barred = self._open if maxent else self._critical | self._knotted
        if not _is_pure(seen) or not (barred | self._imprecise).isdisjoint(map(abs, seen)):
            return []
        is_barred = _above(self._outline, barred.union(map(abs, seen)))
        queries = [query for query in questions.queries if not is_barred[query.atom]]
        if _is_pure(self._reached(query.atom for query in queries)):
            return queries
        return [query for query in queries if _is_pure(self._reached([query.atom]))]

    @cached_property
    def _critical(self) -> set[int]:
        """The open atoms that bear on whether there is a stable model."""
        if not self._open or not (self._program.constraints or self._knotted):
            return set()
        part = critical_part(self._program)
        return self._open.intersection(
            [*part.definitions, *(h for rule in part.extended for h in rule.heads)]
        )

    def _reached(self, literals: Iterable[int]) -> set[int]:
        """The literals on open atoms that may help these to hold. A knotted atom helps in both ways."""

        def helpers(literal: int) -> list[int]:
            sign, atom = (1, literal) if literal > 0 else (-1, -literal)
            goals = (goal for rule in self._outline.definitions.get(atom, ()) for goal in rule.body)
            found = [sign * goal for goal in goals if self.is_doubtful[abs(goal)]]
            return [*found, -literal] if atom in self._knotted else found

        roots = (literal for literal in literals if self.is_doubtful[abs(literal)])
        return {literal for literal in graphs.reachable(roots, helpers) if abs(literal) in self._open}


class Copies(NamedTuple):
    """An ordinary program in which the atoms are their own upper copies."""

    program: GroundProgram
    lowest: Ints  # the lower copy of each atom

    def upper(self, literal: int) -> int:
        return literal if literal > 0 else -int(self.lowest[-literal])

    def lower(self, literal: int) -> int:
        return -self.upper(-literal)


def copies(program: GroundProgram, roots: Iterable[int]) -> Copies:
    """Of all that the roots depend on, which must have no cycle through negation."""
    part = without_weight_rules(below(program, roots))
    upper = replace(_taking_all(part), constraints=(), intervals={}, conditions={})
    atoms, table = np.arange(upper.atom_count + 1), upper.table
    is_doubtful = _above(upper, [*_chosen_heads(part), *_interval_heads(part)])[: len(atoms)]
    if not is_doubtful.any():
        return Copies(upper, atoms)
    lowest = atoms + is_doubtful * upper.atom_count
    lower = part.table.take(np.flatnonzero(part.table.heads.count(is_doubtful[part.table.heads.values])))
    heads, goals = lower.heads.values, lower.bodies.values
    numbers = np.append(np.arange(len(part.choices)), NO_CHOICE)
    numbers[list(part.intervals)] = len(part.choices) + np.arange(len(part.intervals))
    lower = replace(
        lower,
        heads=lower.heads.with_values(np.where(is_doubtful[heads], lowest[heads], NO_HEAD)),
        bodies=lower.bodies.with_values(np.where(goals > 0, lowest[np.abs(goals)], goals)),
        choices=numbers[lower.choices],
    )
    goals = table.bodies.values
    table = replace(
        table, bodies=table.bodies.with_values(np.where(goals > 0, goals, -lowest[np.abs(goals)]))
    )
    ends = {choice: [Distribution([end]) for end in pair] for choice, pair in part.intervals.items()}
    choices = [
        part.choice_table.changed({choice: most for choice, (_, most) in ends.items()}),
        ChoiceTable.of([least for least, _ in ends.values()]),
    ]
    both = RuleTable.concatenate([table, lower]), ChoiceTable.concatenate(choices)
    return Copies(replace(upper, atom_count=2 * upper.atom_count, rules=both[0], choices=both[1]), lowest)


def _taking_all(program: GroundProgram) -> GroundProgram:
    """Each choice rule derives all its heads."""
    taken = [Rule((head,), r.body) for r in program.extended if type(r) is ChoiceRule for head in r.heads]
    if not taken:
        return program
    others = [rule for rule in program.extended if type(rule) is not ChoiceRule]
    return replace(
        program, rules=RuleTable.concatenate([program.table, RuleTable.of(taken)]), extended=others
    )


def _chosen_heads(program: GroundProgram) -> Sequence[int]:
    return [head for rule in program.extended if type(rule) is ChoiceRule for head in rule.heads]


def _interval_heads(program: GroundProgram) -> set[int]:
    rules = program.rules if program.intervals else ()
    return {rule.heads[0] for rule in rules if rule.choice in program.intervals}


def _above(program: GroundProgram, atoms: Collection[int]) -> Mask:
    """For each atom, whether it depends on one of these."""
    if not atoms:
        return np.zeros(program.atom_count + 1, bool)
    return reachable(reverse(dependencies(program).edges), np.array(list(atoms)))


def _is_pure(literals: set[int]) -> bool:
    return not any(-literal in literals for literal in literals)
