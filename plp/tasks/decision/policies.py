"""Decisions of which only one matters in any world, such as what to do after each possible forecast.

The utility is then a sum over their occasions, and each part of it reads only one of them.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product
from math import prod

import numpy as np

from backends import planner
from backends.protocol import Marginal, Settings
from backends.sample.worlds import draw_outcomes, truth_table
from compile.monitor import Monitor
from compile.program.choices import first_rules
from compile.program.ground import GroundProgram, Query, Rule
from compile.program.structure import restrict
from plp.tasks.decision.problem import Control, Problem, Scope, Term, united

FEWEST_OPTIONS = 3  # decisions in a policy that is worth a look
MAX_TERMS = 20_000
TRIAL_WORLDS = 256


def split_by_occasion(problem: Problem, backend: str) -> Problem:
    """An equivalent problem whose terms read fewer decisions, or else the same one."""
    if problem.constraints:
        return problem
    occasions = _Occasions(problem)
    policies = {group[0]: group for group in occasions.groups if occasions.exclude(group, backend)}
    if not policies:
        return problem
    standing_for = {choice: choice for choice in problem.decisions}
    standing_for |= {choice: leader for leader, group in policies.items() for choice in group}
    scopes = Control(occasions.program(), standing_for).scopes
    read_by = {
        leader: united(scopes.get(occasions.atoms[choice], frozenset()) for choice in group)
        for leader, group in policies.items()
    }
    terms: list[Term] = []
    for term in problem.terms:
        if term.atom in occasions.facts:
            terms.append(term)
            continue
        scope = scopes[term.atom]
        for _ in policies:
            scope = scope and united([scope, *(read_by[leader] for leader in scope if leader in policies)])
        groups = [policies[leader] for leader in sorted(scope or ()) if leader in policies]
        if scope is None or len(terms) + prod(len(group) + 1 for group in groups) > MAX_TERMS:
            return problem
        terms += occasions.split(term, scope - policies.keys(), groups)
    return replace(problem, whole=occasions.program(), terms=terms)


class _Occasions:
    """A decision's occasion holds wherever it could matter, and depends on no decision of its group."""

    def __init__(self, problem: Problem) -> None:
        program = self._program = problem.asking(term.atom for term in problem.terms)
        self._added, self._count = list[Rule](), program.atom_count
        self.atoms: dict[int, int] = {}  # by choice
        self._none: dict[int, int] = {}  # by a group's first choice: that none of its occasions holds
        first = first_rules(program)
        self.facts = {
            head: choice
            for choice in problem.decisions
            if not first[choice].body
            and all(len(program.definitions.get(h, "?")) == 1 for h in first[choice].heads)
            for head in filter(None, first[choice].heads)
        }
        by_name: dict[str, list[int]] = {}
        for choice in problem.decisions:
            name = program.names.get(max(first[choice].heads), "")
            by_name.setdefault(name.partition("(")[0], []).append(choice)
        self.groups = [group for group in by_name.values() if len(group) >= FEWEST_OPTIONS]

    def program(self) -> GroundProgram:
        return replace(self._program, atom_count=self._count, rules=[*self._program.rules, *self._added])

    def exclude(self, group: Sequence[int], backend: str) -> bool:
        """Whether no two of these decisions' occasions can hold together, under any strategy."""
        self._define_occasions(group)
        earlier, clashes = self.atoms[group[0]], []
        for choice in group[1:]:
            clashes.append((earlier, self.atoms[choice]))
            earlier = self._atom([(earlier,), (self.atoms[choice],)])
        self._none[group[0]], clash = -earlier, self._atom(clashes)
        trial = restrict(replace(self.program(), queries=[Query("", clash)], evidence=()), [clash])
        if truth_table(trial, draw_outcomes(trial, TRIAL_WORLDS, np.random.default_rng(0)), [clash]).any():
            return False
        return planner.solve(trial, Settings(), Monitor(), backend)[1][0] == Marginal(0)

    def split(self, term: Term, others: frozenset[int], groups: Sequence[Sequence[int]]) -> Iterable[Term]:
        cases = [[(self._none[g[0]], ()), *((self.atoms[choice], (choice,)) for choice in g)] for g in groups]
        for case in product(*cases):
            scope: Scope = united([others, *(frozenset(choices) for _, choices in case)])
            yield Term(self._atom([(term.atom, *(literal for literal, _ in case))]), term.value, scope)

    def _define_occasions(self, group: Sequence[int]) -> None:
        steered = Control(self._program, dict.fromkeys(group, 0)).scopes
        bodies: dict[int | None, list[tuple[int, ...]]] = {choice: [] for choice in group}
        for rule in self._program.rules:
            gated = [self.facts.get(abs(goal)) for goal in rule.body]
            gated += [] if max(rule.heads) in self.facts else [rule.choice]
            for choice in bodies.keys() & gated:
                bodies[choice].append(
                    tuple(g for g in rule.body if abs(g) not in steered and abs(g) not in self.facts)
                )
        self.atoms |= {choice: self._atom(bodies[choice]) for choice in group}

    def _atom(self, bodies: Iterable[tuple[int, ...]]) -> int:
        self._count += 1
        self._added += [Rule((self._count,), body) for body in dict.fromkeys(bodies)]
        return self._count
