"""Reduced, ordered decision diagrams with a branch for each outcome of a choice."""

from collections.abc import Iterable, Sequence
from sys import maxsize

from plp.tasks.explanation.picks import OutOfBudget

FALSE, TRUE = 0, 1


class Diagram:
    """An `Algebra` of node numbers. Level 0 is on top. Operations recurse once for each level."""

    false, true = FALSE, TRUE

    longest_chain = 64

    def __init__(self, budget: int) -> None:
        self.levels = [maxsize, maxsize]
        self.children: list[tuple[int, ...]] = [(), ()]
        self._budget = budget
        self._unique: dict[tuple[int, tuple[int, ...]], int] = {}
        self._combined: dict[tuple[int, int, int], int] = {}
        self._negated = {FALSE: TRUE, TRUE: FALSE}

    def spend(self, steps: int) -> None:
        self._budget -= steps
        if self._budget < 0:
            raise OutOfBudget

    def node(self, level: int, children: Sequence[int]) -> int:
        self.spend(len(children))
        if children.count(children[0]) == len(children):
            return children[0]
        key = level, tuple(children)
        if (node := self._unique.get(key)) is None:
            node = self._unique[key] = len(self.levels)
            self.levels.append(level)
            self.children.append(key[1])
        return node

    def conjoin(self, left: int, right: int) -> int:
        return self._combine(FALSE, left, right)

    def disjoin(self, left: int, right: int) -> int:
        return self._combine(TRUE, left, right)

    def negate(self, formula: int) -> int:
        if formula not in self._negated:
            node = self.node(self.levels[formula], [self.negate(child) for child in self.children[formula]])
            self._negated[formula], self._negated[node] = node, formula
        return self._negated[formula]

    def _combine(self, absorbing: int, left: int, right: int) -> int:
        if left > right:
            left, right = right, left
        if left <= TRUE or left == right:
            return absorbing if left == absorbing else right
        if (node := self._combined.get(key := (absorbing, left, right))) is None:
            if self.levels[left] > self.levels[right]:
                left, right = right, left
            lefts, level = self.children[left], self.levels[left]
            rights = self.children[right] if self.levels[right] == level else (right,) * len(lefts)
            children = [self._combine(absorbing, one, rights[index]) for index, one in enumerate(lefts)]
            node = self._combined[key] = self.node(level, children)
        return node


class Conjunctions:
    """Sets of a diagram's nodes, by number. A set takes no work to make, where a node may take millions."""

    longest_chain = 64

    def __init__(self, diagram: Diagram) -> None:
        self.members = [frozenset([FALSE]), frozenset[int]()]
        self.levels = [maxsize, maxsize]
        self._diagram = diagram
        self._numbers = {members: number for number, members in enumerate(self.members)}

    def of(self, nodes: Iterable[int]) -> int:
        members = frozenset(nodes) - {TRUE}
        self._diagram.spend(len(members))
        if FALSE in members:
            return FALSE
        if (number := self._numbers.get(members)) is None:
            number = self._numbers[members] = len(self.members)
            self.members.append(members)
            self.levels.append(min(map(self._diagram.levels.__getitem__, members)))
        return number

    def children(self, number: int) -> list[int]:
        """What is left of a conjunction on each branch of its first choice."""
        diagram, members = self._diagram, self.members[number]
        first = [node for node in members if diagram.levels[node] == self.levels[number]]
        later, branches = members.difference(first), zip(*(diagram.children[n] for n in first), strict=True)
        return [self.of(later.union(nodes)) for nodes in branches]
