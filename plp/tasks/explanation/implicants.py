"""The most probable prime implicants of a query, from its decision diagram.

A prime implicant of a node either says nothing about the node's choice, and is then one of the conjunction
of all its children, or it narrows the choice and is one of the conjunction of the children that are left,
but not of a wider conjunction (Coudert and Madre, 1992). The K best of a node come from the K best of
those conjunctions. They are explored best first, since there may be far more of them than nodes.
"""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import reduce
from heapq import heappop, heappush, nlargest, nsmallest
from itertools import combinations, count
from math import inf
from typing import NamedTuple, TypeAlias

from compile.logic.formulas import Formulas
from compile.program.ground import GroundProgram
from compile.program.structure import components
from plp.tasks.explanation.diagram import FALSE, TRUE, Conjunctions, Diagram
from plp.tasks.explanation.picks import Pick, Picks, cost

CONJOINED = 2  # members of a conjunction, for its bound: one is far too weak, and three are often too dear
EXPLORING = 4  # steps of work for each branch

_Branches: TypeAlias = frozenset[int]


class _Narrowing(NamedTuple):
    """What an implicant says about one choice."""

    cost: int
    picks: tuple[Pick, ...]
    left: _Branches
    wider: tuple[_Branches, ...]  # what is left if it says one thing less


class _Variable:
    """A choice with a branch for each outcome that matters, and one for all the others."""

    def __init__(self, program: GroundProgram, choice: int, useful: set[Pick]) -> None:
        self.outcomes = sorted({pick.outcome for pick in useful})
        self._chances = [program.choices[choice].probabilities[outcome] for outcome in self.outcomes]
        self._chances += filter(None, [1 - sum(self._chances, Fraction(0))])
        self.branches = frozenset(range(len(self._chances)))
        self._takes, self._denials = (
            {b: pick for b, o in enumerate(self.outcomes) if (pick := Pick(choice, o, holds)) in useful}
            for holds in (True, False)
        )
        self._costs: dict[_Branches, int] = {}

    def narrowings(self, children: Sequence[int]) -> Iterator[_Narrowing]:
        yield _Narrowing(0, (), self.branches, ())
        for branch, pick in self._takes.items():
            yield _Narrowing(self._cost(left := frozenset([branch])), (pick,), left, (self.branches,))
        # Denying a branch is of no use unless all the branches to the same child are denied.
        alike: dict[int, set[int]] = {}
        for branch, child in enumerate(children):
            alike.setdefault(child, set()).add(branch)
        groups = {child: g for child, g in alike.items() if child != TRUE and g <= self._denials.keys()}
        forced = [groups.pop(FALSE)] if FALSE in groups else []
        for size in range(not forced, len(groups) + 1):
            for optional in combinations(groups.values(), size):
                left = self.branches.difference(*forced, *optional)
                if len(left) > 1 or not left <= self._takes.keys():
                    picks = tuple(self._denials[branch] for branch in sorted(self.branches - left))
                    yield _Narrowing(self._cost(left), picks, left, tuple(left | g for g in optional))

    def _cost(self, left: _Branches) -> int:
        if left not in self._costs:
            self._costs[left] = cost(sum((self._chances[branch] for branch in left), Fraction(0)))
        return self._costs[left]


def best_implicants(
    program: GroundProgram,
    query: int,
    useful: Mapping[int, set[Pick]],
    wanted: int,
    causes_on_top: bool,
    budget: int,
) -> list[Picks]:
    """The best, from the most probable on. Raises `OutOfBudget`."""
    order = _choice_order(program, query)[:: 1 if causes_on_top else -1]
    levels = {choice: level for level, choice in enumerate(order)}
    variables = [_Variable(program, choice, useful[choice]) for choice in order]
    diagram = Diagram(budget)

    def outcome(choice: int, index: int) -> int:
        variable = variables[levels[choice]]
        taken = variable.outcomes.index(index)
        return diagram.node(levels[choice], [int(branch == taken) for branch in sorted(variable.branches)])

    with _deeper(4 * len(order)):
        formulas = Formulas(program, diagram, outcome)
        for component in components(program, [query]):
            formulas.define(component)
        return _Search(diagram, variables, wanted).run(formulas.true[query])


def _choice_order(program: GroundProgram, query: int) -> list[int]:
    """Causes before effects, with each fact beside the first rule that reads it."""
    definitions, order = program.definitions, list[int | None]()
    for atom in (atom for component in components(program, [query]) for atom in component):
        if atom == query or any(rule.body for rule in definitions.get(atom, ())):
            for rule in definitions.get(atom, ()):
                order += [other.choice for goal in rule.body for other in definitions.get(abs(goal), ())]
                order.append(rule.choice)
    return [choice for choice in dict.fromkeys(order) if choice is not None]


@contextmanager
def _deeper(frames: int) -> Iterator[None]:
    """Calls between Python functions use no C stack, so only this limit stands in the way."""
    usual = sys.getrecursionlimit()
    sys.setrecursionlimit(usual + frames)
    try:
        yield
    finally:
        sys.setrecursionlimit(usual)


class _Search:
    def __init__(self, diagram: Diagram, variables: Sequence[_Variable], wanted: int) -> None:
        self._diagram, self._variables, self._wanted = diagram, variables, wanted
        self._sets = Conjunctions(diagram)
        self._bounds: dict[int, float] = {FALSE: inf, TRUE: 0}  # of the diagram's nodes
        self._explored: dict[int, dict[_Narrowing, int]] = {}  # the conjunction that each narrowing leads to
        self._lists: dict[tuple[tuple[Pick, ...], int], int] = {((), 0): 0}  # linked, and 0 is the empty one

    def run(self, node: int) -> list[Picks]:
        root, ages, cheapest, steps = self._sets.of([node]), count(0, -1), dict[int, int](), 0
        pending: list[tuple[float, int, int, int, _Narrowing, list[int]]] = []

        def reach(state: int, spent: int) -> None:
            if state > TRUE and spent < cheapest.get(state, inf):
                cheapest[state], children = spent, self._sets.children(state)
                bounds = list(map(self._joint_bound, children))
                for narrowing, bound in self._options(self._sets.levels[state], children, bounds):
                    heappush(pending, (spent + bound, next(ages), spent, state, narrowing, children))

        reach(root, 0)
        while True:
            steps = 2 * steps + 1
            for _ in range(steps):
                if pending:
                    *_, spent, state, narrowing, children = heappop(pending)
                    target = self._sets.of(n for b in narrowing.left for n in self._sets.members[children[b]])
                    self._explored.setdefault(state, {})[narrowing] = target
                    reach(target, spent + narrowing.cost)
            best = self._best(root)
            if not pending or (len(best) == self._wanted and best[-1][0] <= pending[0][0]):
                return self._decode([number for _, number in best])

    def _options(
        self, level: int, children: Sequence[int], bounds: Sequence[float]
    ) -> Iterator[tuple[_Narrowing, float]]:
        """The narrowings that may lead to an implicant, each with a lower bound on its cost."""
        for narrowing in self._variables[level].narrowings(children):
            self._diagram.spend(EXPLORING + len(narrowing.left))
            if (bound := max([bounds[branch] for branch in narrowing.left])) < inf:
                yield narrowing, narrowing.cost + bound

    def _joint_bound(self, state: int) -> float:
        """A conjunction costs at least as much as that of its dearest few members."""
        dearest = nlargest(CONJOINED, self._sets.members[state], key=self._bound)
        return self._bound(reduce(self._diagram.conjoin, dearest, TRUE))

    def _bound(self, node: int) -> float:
        """The cost of the best implicant, if it could differ with the outcomes that it leaves open."""
        if node not in self._bounds:
            children = self._diagram.children[node]
            options = self._options(self._diagram.levels[node], children, [self._bound(c) for c in children])
            self._bounds[node] = min([bound for _, bound in options], default=inf)
        return self._bounds[node]

    def _best(self, root: int) -> list[tuple[int, int]]:
        """The costs and lists of the best implicants, as far as the diagram has been explored."""
        best = {TRUE: [(0, 0)]}
        for node in sorted(self._explored, key=self._sets.levels.__getitem__, reverse=True):
            tails = {
                narrowing.left: best.get(target, []) for narrowing, target in self._explored[node].items()
            }
            found = []
            for narrowing in self._explored[node]:
                needless = {tail for wider in narrowing.wider for _, tail in tails.get(wider, ())}
                found += [
                    (narrowing.cost + spent, self._link(narrowing.picks, tail))
                    for spent, tail in tails[narrowing.left]
                    if tail not in needless
                ]
            best[node] = nsmallest(self._wanted, found)
        return best.get(root, [])

    def _link(self, picks: tuple[Pick, ...], tail: int) -> int:
        return self._lists.setdefault((picks, tail), len(self._lists)) if picks else tail

    def _decode(self, numbers: Sequence[int]) -> list[Picks]:
        links, proofs = list(self._lists), []
        for number in numbers:
            proof: list[Pick] = []
            while number:
                picks, number = links[number]
                proof += picks
            proofs.append(frozenset(proof))
        return proofs
