"""A ground decision problem: which decisions there are, and which of them each term of the utility reads."""

from __future__ import annotations

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from backends.model import UNMADE, Optimum, Request
from compile.graphs.components import Partition
from compile.program.ground import GroundProgram, Observation, Query
from compile.program.ragged import Ints
from compile.program.structure import components, restrict

MAX_SCOPE = 24  # more decisions than this have no table, so they are not listed

Scope: TypeAlias = frozenset[int] | None  # the choices of some decisions, or None if there are too many


class Term(NamedTuple):
    """An atom's probability, given the evidence, times a value."""

    atom: int
    value: Fraction
    scope: Scope
    steers_evidence: bool = False  # the decisions change what the evidence says about it


class Constraint(NamedTuple):
    """Evidence that depends on decisions. Unless it `is_random`, it just forbids some strategies."""

    seen: Observation
    scope: Scope
    is_random: bool


@dataclass(frozen=True, eq=False)
class Problem:
    """A strategy has an option for each decision: the index of its head, or 1 and 0 for a single head."""

    whole: GroundProgram  # its evidence is only that which no decision bears on
    decisions: Sequence[int]  # their choices
    terms: Sequence[Term]
    constraints: Sequence[Constraint]

    @cached_property
    def sizes(self) -> Ints:
        return np.maximum(self._outcome_counts - 1, 2)

    @cached_property
    def hard_constraints(self) -> list[Constraint]:
        return [constraint for constraint in self.constraints if not constraint.is_random]

    @property
    def steers_evidence(self) -> bool:
        """Whether the evidence has some probability that depends on the strategy."""
        return len(self.hard_constraints) < len(self.constraints)

    @property
    def penalty(self) -> Fraction:
        """A loss that outweighs all the terms, and so may stand for a broken constraint."""
        return 2 * sum((abs(term.value) for term in self.terms), Fraction(1))

    def outcomes(self, strategies: Ints) -> Ints:
        return np.where(self._outcome_counts == 2, 1 - strategies, strategies)

    def optimum(self, strategy: Ints, gap: float | None = None) -> Optimum:
        outcomes = np.full(len(self.whole.choices), UNMADE)
        outcomes[list(self.decisions)] = self.outcomes(strategy)
        return Optimum(0.0, outcomes, gap=gap)

    def asking(self, atoms: Iterable[int]) -> GroundProgram:
        """The program for these atoms' probabilities, given all the evidence that chance has a part in."""
        evidence = [*self.whole.evidence, *(c.seen for c in self.constraints if c.is_random)]
        queries = [Query(self.whole.names.get(atom, "a utility"), atom) for atom in atoms]
        program = replace(self.whole, queries=queries, evidence=evidence)
        return restrict(program, program.targets)

    def narrowing(self, request: Request) -> Request:
        """The request for just this part of its problem."""
        queries = [Query(self.whole.names.get(term.atom, "a utility"), term.atom) for term in self.terms]
        evidence = [*self.whole.evidence, *(constraint.seen for constraint in self.constraints)]
        program = replace(self.whole, queries=queries, evidence=evidence)
        return replace(request, program=program, utilities=[term.value for term in self.terms])

    @cached_property
    def _outcome_counts(self) -> Ints:
        return self.whole.choice_table.weights.lengths[list(self.decisions)]


def united(scopes: Iterable[Scope]) -> Scope:
    found: frozenset[int] = frozenset()
    for scope in scopes:
        if scope is None or len(found := found | scope if found else scope) > MAX_SCOPE:
            return None
    return found


def joined(problems: Sequence[Problem]) -> Problem:
    return Problem(
        problems[0].whole,
        [decision for problem in problems for decision in problem.decisions],
        [term for problem in problems for term in problem.terms],
        [constraint for problem in problems for constraint in problem.constraints],
    )


class Control:
    """How the decisions reach the atoms."""

    def __init__(self, program: GroundProgram, decisions: Set[int]) -> None:
        self.scopes: dict[int, Scope] = {}  # of the atoms that depend on a decision
        self.leaders: dict[int, int] = {}  # one decision of each of those
        self.linked = Partition()  # decisions that some atom reads together
        self.random: set[int] = set()  # the atoms that depend on chance
        self.correlated = Partition()  # those, and choices as negative numbers
        for component in components(program):
            rules = [rule for atom in component for rule in program.definitions.get(atom, ())]
            read = {abs(literal) for rule in rules for literal in rule.body}
            made = {rule.choice for rule in rules if rule.choice is not None}
            own = frozenset(made & decisions)
            self._add_control(component, own, [atom for atom in read if atom in self.scopes])
            if causes := [
                *(read & self.random),
                *(-1 - choice for choice in made if choice not in decisions),
            ]:
                self.random.update(component)
                self.correlated.join([*component, *causes])

    def _add_control(self, component: list[int], own: frozenset[int], read: list[int]) -> None:
        if leaders := [*own, *(self.leaders[atom] for atom in read)]:
            self.linked.join(leaders)
            self.leaders |= dict.fromkeys(component, leaders[0])
            self.scopes |= dict.fromkeys(component, united([own, *(self.scopes[atom] for atom in read)]))


def independent_problems(request: Request) -> list[Problem]:
    """Problems that share no decision. They leave out the atoms that no decision bears on."""
    sums: dict[int, Fraction] = {}
    for (_, atom), value in zip(request.program.queries, request.utilities, strict=True):
        sums[atom] = sums[atom] + value if atom in sums else value
    values = {atom: value for atom, value in sums.items() if value}
    program = restrict(request.program, [*values, *(seen.atom for seen in request.program.evidence)])
    decisions = set(request.decisions).intersection(program.used_choices)
    control = Control(program, decisions)
    scopes, leaders = control.scopes, control.leaders
    steered = [seen for seen in program.evidence if seen.atom in scopes]
    ties: dict[int, list[int]] = {}
    for seen in steered:
        if seen.atom in control.random:
            ties.setdefault(control.correlated.find(seen.atom), []).append(seen.atom)
    for atoms in ties.values():
        control.linked.join(leaders[atom] for atom in atoms)
    tied_scopes = {group: united(scopes[atom] for atom in atoms) for group, atoms in ties.items()}
    terms: list[tuple[int, Term]] = []
    for atom, value in values.items():
        if (group := control.correlated.find(atom)) in ties:
            control.linked.join([leader := leaders[ties[group][0]], leaders.get(atom, leader)])
            terms.append(
                (leader, Term(atom, value, united([scopes.get(atom, frozenset()), tied_scopes[group]]), True))
            )
        elif atom in scopes:
            terms.append((leaders[atom], Term(atom, value, scopes[atom])))
    whole = replace(program, queries=(), evidence=[e for e in program.evidence if e.atom not in scopes])
    parts: dict[int, tuple[list[int], list[Term], list[Constraint]]] = {}
    for choice in sorted(decisions):
        parts.setdefault(control.linked.find(choice), ([], [], []))[0].append(choice)
    for leader, term in terms:
        parts[control.linked.find(leader)][1].append(term)
    for seen in steered:
        scope = tied_scopes.get(control.correlated.find(seen.atom), scopes[seen.atom])
        _, own, constraints = parts[control.linked.find(leaders[seen.atom])]
        constraints.append(Constraint(seen, scope, seen.atom in control.random))
        if seen.atom in control.random and not own:  # only a term shows which strategies are impossible
            own.append(Term(seen.atom, Fraction(0), scope, True))
    return [Problem(whole, *part) for part in parts.values()]
