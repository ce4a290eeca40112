"""Dynamic programs: each atom as a sum over its rules of the product of their goals, as in PRISM.

That is right if the rules of each atom exclude each other, and the goals of each rule are independent. PRISM
assumes both (Sato and Kameya, 2001). Here they are proved.

- Goals are independent if no choice is beneath two of them.
- A *family* is a set of atoms of which at most one holds, such as the phrases that start at one word. Rules
  exclude each other if their bodies form a decision tree: wherever two first differ, they have different
  members of one family. An atom joins a family if its rules fit into one tree with those of the members.

The sums have no complement without a subtraction, so only facts may be negated.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from backends.circuit.layers import ONE, ZERO, Terms
from backends.circuit.model import CircuitModel, Draft, Outputs
from backends.model import Request
from backends.protocol import Unsuitable
from compile.monitor import Monitor
from compile.program.choices import is_fact
from compile.program.dependency import dependencies
from compile.program.ground import GroundProgram, Rule
from compile.program.structure import components

ATOMS_AT_ONCE, LITERAL_SECONDS = 200, 3e-6
MAX_BITS = 4e9  # in the sets of choices beneath all the atoms
FAMILIES_TRIED, FEW_HEADS = 4, 16


class _Goal(NamedTuple):
    family: int  # or the complement of a choice
    member: int
    choices: int  # a bit for each that is beneath it
    weight: int  # as `Builder.graph` takes factors


@dataclass(slots=True)
class _Tree:
    family: int | None = None  # that it decides on. A leaf has none.
    branches: dict[int, "_Tree"] = field(default_factory=dict)


def sums_of_products(request: Request, monitor: Monitor) -> CircuitModel:
    """Each query must be independent of the evidence, or be part of it."""
    program = request.program
    if len(request.observable) or dependencies(program).on_cycle.any():
        raise Unsuitable("a dynamic program has no cycle, and no evidence that changes")
    chart, unpaid = _Chart(program), 0
    for done, (atom,) in enumerate(components(program, program.targets)):
        unpaid += chart.define(atom)
        if not done % ATOMS_AT_ONCE:
            monitor.spend(LITERAL_SECONDS * unpaid)
            unpaid = 0
    seen = {e.atom if e.value else -e.atom for e in program.evidence}
    evidence = [chart.goal(literal) for literal in sorted(seen)]
    beneath, answers = _disjoint_union(evidence), [chart.product(evidence)]
    for _, atom in program.queries:
        if atom not in seen and chart.goal(atom).choices & beneath:
            raise Unsuitable("a query depends on the evidence")
        answers.append(ONE if atom in seen else chart.goal(atom).weight)
    sums = chart.draft.graph(Terms(*np.array(chart.terms, np.int32).reshape(-1, 3).T), chart.count)
    whole, *true = [sums[~answer] if answer < 0 else answer for answer in answers]
    return chart.draft.finish(Outputs(np.array(true, int), None, np.full(len(true), ONE), whole))


class _Chart:
    """The atoms that have been defined, from the bottom up."""

    def __init__(self, program: GroundProgram) -> None:
        self.draft = Draft(len(program.choice_table.weights.values), 0)
        self.terms: list[tuple[int, int, int]] = []
        self.count = self._bits = 0
        self._program, self._columns = (
            program,
            program.choice_table.weights.with_values(self.draft.weights).tuples(),
        )
        self._goals: dict[int, _Goal] = {}
        self._places: dict[int, int] = {}  # of the choices among the bits
        self._heads: dict[int, dict[int, list[int]]] = {}  # by the identity of a rule in the `definitions`
        self._families: dict[int | None, list[tuple[int, _Tree]]] = {}  # by the family that each asks first

    def goal(self, literal: int) -> _Goal:
        if literal > 0:
            return self._goals[literal]
        if -literal not in self._program.definitions or not is_fact(self._program, -literal):
            raise Unsuitable("a dynamic program negates only facts")
        rest = self._columns[self._program.definitions[-literal][0].choice or 0][-1]
        return self._goals[-literal]._replace(member=literal, weight=rest)

    def product(self, goals: list[_Goal]) -> int:
        found = goals[0].weight if goals else ONE
        for goal in goals[1:]:
            found = self._sum([(found, goal.weight)])
        return found

    def define(self, atom: int) -> int:
        """The result is the number of literals that it took."""
        bodies = [
            body for rule in self._program.definitions.get(atom, ()) for body in self._bodies(atom, rule)
        ]
        tree, beneath = _decision_tree(bodies), 0
        for body in bodies:
            beneath |= _disjoint_union(body)
        self._bits += beneath.bit_length()
        if self._bits > MAX_BITS:
            raise Unsuitable("the sets of choices are too large")
        weight = self._sum([(self.product(body[:-1]), self.product(body[-1:])) for body in bodies])
        self._goals[atom] = _Goal(self._family(atom, tree), atom, beneath, weight)
        return sum(map(len, bodies)) + 1

    def _bodies(self, atom: int, rule: Rule) -> list[list[_Goal]]:
        body = list(map(self.goal, rule.body))
        if (choice := rule.choice) is None:
            return [body]
        bit = 1 << self._places.setdefault(choice, len(self._places))
        outcomes = self._outcomes(rule, atom)
        return [[*body, _Goal(~choice, index, bit, self._columns[choice][index])] for index in outcomes]

    def _outcomes(self, rule: Rule, atom: int) -> list[int]:
        """Those that derive the atom. A long disjunction is read once, and not for each of its heads."""
        if len(rule.heads) <= FEW_HEADS:
            return [index for index, head in enumerate(rule.heads) if head == atom]
        if (places := self._heads.get(id(rule))) is None:
            places = self._heads[id(rule)] = {}
            for index, head in enumerate(rule.heads):
                places.setdefault(head, []).append(index)
        return places[atom]

    def _sum(self, products: list[tuple[int, int]]) -> int:
        if not products:
            return ZERO
        self.terms += [(self.count, left, right) for left, right in products]
        self.count += 1
        return ~(self.count - 1)

    def _family(self, atom: int, tree: _Tree) -> int:
        known = self._families.setdefault(tree.family, [])
        for family, whole in known[-FAMILIES_TRIED:]:
            if _graft(whole, tree):
                return family
        known.append((atom, tree))
        return atom


def _disjoint_union(goals: list[_Goal]) -> int:
    union = 0
    for goal in goals:
        if union & goal.choices:
            raise Unsuitable("two goals of a rule share a choice")
        union |= goal.choices
    return union


def _decision_tree(bodies: list[list[_Goal]]) -> _Tree:
    paths = []
    for body in bodies:
        path = _Tree()
        for goal in reversed(body):
            path = _Tree(goal.family, {goal.member: path})
        paths.append(path)
    if not all(_graft(paths[0], path) for path in paths[1:]):
        raise Unsuitable("two rules of an atom may hold together")
    return paths[0] if paths else _Tree()


def _graft(whole: _Tree, part: _Tree) -> bool:
    """Add the branches of one tree to another, unless some leaf of each could be reached together."""
    pending, additions = [(whole, part)], []
    for old, new in pending:
        if old.family is None or old.family != new.family:
            return False
        for member, branch in new.branches.items():
            if member in old.branches:
                pending.append((old.branches[member], branch))
            else:
                additions.append((old, member, branch))
    for old, member, branch in additions:
        old.branches[member] = branch
    return True
