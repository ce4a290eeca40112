"""Strongly connected components, for the stages that every query passes through.

networkx does the analysis that users ask for. It takes longer to import than a small query takes to
answer, and its graphs are too heavy for a million rules, so inference uses these functions.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)


def strong_components(
    roots: Iterable[Node], successors: Callable[[Node], Iterable[Node]]
) -> Iterator[list[Node]]:
    """The components that the roots reach, each after all that it reaches (Gabow's algorithm).

    Within a component, a node tends to come after its successors.
    """
    finished = -1
    position: dict[Node, int] = {}
    path: list[Node] = []
    boundaries: list[int] = []
    search: list[tuple[int, Iterator[Node]]] = [(finished, iter(roots))]
    while search:
        start, pending = search[-1]
        for node in pending:
            seen = position.get(node)
            if seen is None:
                if waiting := [other for other in successors(node) if position.get(other) != finished]:
                    position[node] = len(path)
                    boundaries.append(len(path))
                    search.append((len(path), iter(waiting)))
                    path.append(node)
                    break
                seen = position[node] = finished
                yield [node]
            while seen != finished and boundaries[-1] > seen:
                boundaries.pop()
        else:
            search.pop()
            if boundaries and boundaries[-1] == start:
                component = path[boundaries.pop() :]
                del path[start:]
                for node in component:
                    position[node] = finished
                yield component[::-1]


def reachable(roots: Iterable[Node], successors: Callable[[Node], Iterable[Node]]) -> list[Node]:
    """The roots and all that they reach, breadth first."""
    order = list(dict.fromkeys(roots))
    seen = set(order)
    for node in order:
        for successor in successors(node):
            if successor not in seen:
                seen.add(successor)
                order.append(successor)
    return order


def is_balanced(component: list[Node], edges: Callable[[Node], Iterable[tuple[Node, bool]]]) -> bool:
    """Whether every cycle of a strong component has an even number of negative edges.

    `edges` gives each successor, and whether the edge to it is negative.
    """
    members = set(component)
    parity = {component[0]: False}
    pending = [component[0]]
    while pending:
        node = pending.pop()
        for successor, negative in edges(node):
            if successor in members and successor not in parity:
                parity[successor] = parity[node] ^ negative
                pending.append(successor)
            elif successor in members and parity[successor] != parity[node] ^ negative:
                return False
    return True


class Partition:
    """Disjoint sets of integers (union-find). Each integer starts in a set of its own."""

    def __init__(self) -> None:
        self._parent: dict[int, int] = {}

    def find(self, item: int) -> int:
        parent, root = self._parent, item
        while root in parent:
            root = parent[root]
        while item != root:
            parent[item], item = root, parent[item]
        return root

    def join(self, items: Iterable[int]) -> None:
        roots = {self.find(item) for item in items}
        if len(roots) > 1:
            first = min(roots)
            self._parent.update((root, first) for root in roots if root != first)
