"""The loops of a graph: the sets of nodes that are strongly connected by their own edges."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from compile.graphs.components import reachable, strong_components

Graph = Mapping[int, Sequence[int]]
Search = Iterator[tuple[list[int], frozenset[int]]]  # loops, each with the nodes that smaller ones must hold


def loops(graph: Graph, spend: Callable[[int], None] = lambda _: None) -> Iterator[list[int]]:
    """Each loop once, with polynomial delay. `spend` is told how many nodes and edges each step reads.

    A smaller loop lies in a strong component of a loop less one node. So that none is found twice, the
    loops that lack a node must hold all the nodes that were left out before it.
    """
    pending: list[Search] = [((loop, frozenset()) for loop in _largest(graph, graph))]
    while pending:
        for loop, required in pending[-1]:
            yield loop
            pending.append(_smaller(_induced(graph, loop), required, spend))
            break
        else:
            pending.pop()


def _smaller(loop: Graph, required: frozenset[int], spend: Callable[[int], None]) -> Search:
    size = len(loop) + sum(map(len, loop.values()))
    spend(size)
    required = _forced(loop, required)
    for node in loop:
        if node not in required:
            spend(size)
            parts = _largest(loop, (other for other in loop if other != node))
            yield from ((part, required) for part in parts if required.issubset(part))
            required = _forced(loop, required | {node})


def _forced(graph: Graph, nodes: Iterable[int]) -> frozenset[int]:
    """A loop that holds a node holds its only successor too. So a long ring takes linear time."""
    return frozenset(reachable(nodes, lambda node: graph[node] if len(graph[node]) == 1 else ()))


def _largest(graph: Graph, nodes: Iterable[int]) -> list[list[int]]:
    """The maximal loops among these nodes."""
    inside = _induced(graph, nodes)
    parts = strong_components(inside, inside.__getitem__)
    return [sorted(part) for part in parts if len(part) > 1 or part[0] in inside[part[0]]]


def _induced(graph: Graph, nodes: Iterable[int]) -> Graph:
    members = dict.fromkeys(nodes)
    return {node: [other for other in graph[node] if other in members] for node in members}
