"""Moral graphs, and their triangulation by the minimum fill-in heuristic."""

import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations

Graph = dict[str, set[str]]


def moralise(families: Iterable[Sequence[str]]) -> Graph:
    """The undirected graph in which the members of each family are all neighbours."""
    graph: Graph = {}
    for family in families:
        for node in family:
            graph.setdefault(node, set()).update(other for other in family if other != node)
    return graph


def eliminate(graph: Graph, sizes: Mapping[str, int]) -> Iterator[tuple[str, set[str]]]:
    """Yield each node with its neighbours at the time it is removed, which then become a clique.

    The next node is the one that adds the fewest edges, then the one whose neighbours have the
    fewest values. Scores are updated, not recomputed, so chains and stars take linear time.
    """
    rest = _Remainder(graph, sizes)
    rank = {node: position for position, node in enumerate(graph)}
    heap = [(rest.score(node), rank[node], node) for node in graph]
    heapq.heapify(heap)
    while heap:
        score, _, node = heapq.heappop(heap)
        if node in rest.neighbours and score == rest.score(node):
            yield node, set(rest.neighbours[node])
            for other in rest.eliminate(node):
                heapq.heappush(heap, (rest.score(other), rank[other], other))


class _Remainder:
    """The graph not yet eliminated, with a count of the edges among each node's neighbours."""

    def __init__(self, graph: Graph, sizes: Mapping[str, int]) -> None:
        self.sizes = sizes
        self.neighbours = {node: set(around) for node, around in graph.items()}
        self.values = {node: sum(sizes[other] for other in around) for node, around in graph.items()}
        self.triangles = {
            node: sum(len(around & graph[other]) for other in around) // 2 for node, around in graph.items()
        }

    def score(self, node: str) -> tuple[int, int]:
        degree = len(self.neighbours[node])
        return degree * (degree - 1) // 2 - self.triangles[node], self.values[node]

    def eliminate(self, node: str) -> set[str]:
        """Remove a node, and return the others whose scores changed."""
        around = self.neighbours[node]
        changed = set(around)
        for a, b in combinations(around, 2):
            if b not in self.neighbours[a]:
                changed |= self._connect(a, b)
        for other in self.neighbours.pop(node):
            self.neighbours[other].remove(node)
            self.triangles[other] -= len(around) - 1
            self.values[other] -= self.sizes[node]
        return changed - {node}

    def _connect(self, a: str, b: str) -> set[str]:
        common = self.neighbours[a] & self.neighbours[b]
        for node in common:
            self.triangles[node] += 1
        for end, other in (a, b), (b, a):
            self.triangles[end] += len(common)
            self.values[end] += self.sizes[other]
            self.neighbours[end].add(other)
        return common
