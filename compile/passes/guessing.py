"""Stable models by guess and check: a stratified program whose models, one for each right guess, are those.

An atom is guessed if a choice rule or a disjunction derives it, or if it is negated within a cycle. It
becomes a fact, and its rules derive a twin that must agree with it. A disjunction derives a head only if its
other heads are false.

That test is too strict where two heads of a disjunction support each other. So all the atoms of such a loop
are guessed, and second guesses range over their subsets, none of which may satisfy the reduct. The same test
serves a loop through an aggregate.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from compile.program.columns import EVEN
from compile.program.extended import head_cycles, loops, skeleton
from compile.program.ground import NO_HEAD, ChoiceRule, ExtendedRule, GroundProgram, Rule, WeightRule
from compile.program.structure import components, negated_within


class Guessed(NamedTuple):
    """A guess is a choice, after the program's own. The constraints say where the guesses are wrong."""

    program: GroundProgram  # its only extended rules are weight rules, each the one rule for its head
    guesses: Mapping[int, int]  # by atom
    seconds: Mapping[int, int]  # the second guess of an atom that has one
    rivals: Mapping[int, Sequence[int]]  # these atoms hold if they do for some values of these second guesses


def guess_and_check(program: GroundProgram, also: Iterable[int] = ()) -> Guessed:
    """Any atoms may `also` be guessed. Their guesses then part what reads them from what they read."""
    outline, all_loops, negated = skeleton(program), list[list[int]](), list[int]()
    for component in components(outline):
        all_loops += [loop for loop in loops(outline, component) if loop[0] <= program.atom_count]
        negated += [atom for atom in negated_within(outline, component) if atom <= program.atom_count]
    leaders = {atom: loop[0] for loop in all_loops for atom in loop}
    suspects = {leaders[head] for head, _ in head_cycles(program, all_loops)}
    suspects.update(
        leaders[rule.head]
        for rule in program.extended
        if type(rule) is WeightRule and leaders[rule.head] in map(leaders.get, rule.body)
    )
    checked = {leader: list[Rule | ExtendedRule]() for leader in suspects}
    rewriting = _Rewriting(
        program, [*negated, *(atom for atom in leaders if leaders[atom] in checked), *also]
    )
    twins = rewriting.twins
    for rule in (*program.rules, *program.extended):
        own = {leaders[head] for head in rule.heads if head != NO_HEAD}
        unchecked = {leader for leader in own if leader not in checked}
        # A guess must not support itself, so its loop reads the twin.
        read = {goal: twins[goal] for goal in rule.body if goal in twins and leaders[goal] in unchecked}
        rewriting.derive(rule, {head: twins.get(head, head) for head in rule.heads}, read, {})
        for leader in own - unchecked:
            checked[leader].append(rule)
    for loop in all_loops:
        if loop[0] in checked:
            rewriting.require_minimal(loop, checked[loop[0]])
    return rewriting.result()


class _Rewriting:
    def __init__(self, program: GroundProgram, guessed: Iterable[int]) -> None:
        self._program, self._atoms = program, count(program.atom_count + 1)
        self._choices, self._constraints = list(program.choices), list(program.constraints)
        self._rules, self._counters = list[Rule](), list[WeightRule]()
        self._seconds, self._rivals = dict[int, int](), dict[int, list[int]]()
        self._guesses = {atom: self._guess(atom, ()) for atom in dict.fromkeys(guessed)}
        self.twins = dict(zip(self._guesses, self._atoms, strict=False))
        self._constraints += [self._any([(atom, -twin), (twin, -atom)]) for atom, twin in self.twins.items()]

    def derive(
        self,
        rule: Rule | ExtendedRule,
        heads: Mapping[int, int],
        goals: Mapping[int, int],
        others: Mapping[int, int],
    ) -> None:
        """Let a rule derive just these stand-ins for its heads.

        It reads the stand-ins that are given for its positive goals, and for a disjunction's other heads.
        """
        body = tuple([goals.get(goal, goal) for goal in rule.body])
        if isinstance(rule, Rule):
            self._rules.append(Rule(tuple([heads.get(h, NO_HEAD) for h in rule.heads]), body, rule.choice))
        elif isinstance(rule, WeightRule):
            self._counters.append(rule._replace(head=next(self._atoms), body=body))
            self._rules.append(Rule((heads[rule.head],), self._counters[-1].heads))
        elif isinstance(rule, ChoiceRule):
            self._rules += [Rule((heads[head],), (*body, head)) for head in rule.heads if head in heads]
        else:
            for head in filter(heads.__contains__, rule.heads):
                denied = (-others.get(other, other) for other in rule.heads if other != head)
                self._rules.append(Rule((heads[head],), (*body, *denied)))

    def require_minimal(self, loop: list[int], rules: Iterable[Rule | ExtendedRule]) -> None:
        """No proper subset of the loop's true atoms may hold all that the reduct derives from it."""
        kept, derived = ({atom: next(self._atoms) for atom in loop} for _ in range(2))
        self._seconds |= {atom: self._guess(kept[atom], (atom,)) for atom in loop}
        for rule in rules:
            self.derive(rule, derived, kept, kept)
        is_open = self._any((derived[atom], -kept[atom]) for atom in loop)
        is_smaller = self._any((atom, -kept[atom]) for atom in loop)
        self._constraints.append(rival := self._any([(is_smaller, -is_open)]))
        self._rivals[rival] = [self._seconds[atom] for atom in loop]

    def result(self) -> Guessed:
        program = replace(
            self._program,
            atom_count=next(self._atoms) - 1,
            rules=self._rules,
            choices=self._choices,
            constraints=self._constraints,
            extended=self._counters,
        )
        return Guessed(program, self._guesses, self._seconds, self._rivals)

    def _guess(self, atom: int, body: tuple[int, ...]) -> int:
        self._rules.append(Rule((atom,), body, len(self._choices)))
        self._choices.append(EVEN)
        return len(self._choices) - 1

    def _any(self, bodies: Iterable[tuple[int, ...]]) -> int:
        atom = next(self._atoms)
        self._rules += [Rule((atom,), body) for body in bodies]
        return atom
