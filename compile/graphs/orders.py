"""Candidate elimination orders. Each heuristic wins on some kind of graph, and all are deterministic."""

from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from heapq import heapify, heappop, heappush
from importlib.util import find_spec
from itertools import chain, permutations
from random import Random

# The work of eliminating a vertex, given the neighbours that it has by then.
Cost = Callable[[int, Collection[int]], float]
Edges = list[tuple[int, int]]
Priority = tuple[bool, float, float, float, int]  # the least goes first, and the vertex comes last
Graph = Sequence[Collection[int]]  # each vertex's neighbours

HUB_DEGREE = 500  # such a vertex goes last: the heuristics would take quadratic time to find that out
MAX_DEGREE = 60  # a greedy order stops looking once every vertex has more neighbours
MAX_SMOOTHING = 300
MIN_FLOWCUTTER = 30  # vertices: it is slow to start, and the others solve a smaller graph
PIVOTS = 4
ROUNDS = 12


def candidate_orders(
    graph: Graph, edges: Edges, cost: Cost, last: Container[int] = ()
) -> Iterator[list[int]]:
    """The likeliest to win come first. In each, the `last` vertices follow all the others."""
    hubs = {vertex for vertex in range(len(graph)) if len(graph[vertex]) > HUB_DEGREE}
    if hubs:
        edges = [(u, v) for u, v in edges if u not in hubs and v not in hubs]
        graph = adjacency(len(graph), edges)
    for order in _heuristic_orders(graph, edges, cost, last):
        yield sorted(order, key=lambda vertex: (vertex in last, vertex in hubs)) if hubs or last else order


def adjacency(count: int, edges: Edges) -> list[list[int]]:
    neighbours: list[list[int]] = [[] for _ in range(count)]
    for u, v in edges:
        neighbours[u].append(v)
        neighbours[v].append(u)
    return neighbours


def _heuristic_orders(graph: Graph, edges: Edges, cost: Cost, last: Container[int]) -> Iterator[list[int]]:
    """goatd has no wheel for some platforms, and cannot keep vertices for last. Then min-fill is our own."""
    count, random, directions = len(graph), Random(0), _directions(graph, edges)
    has_goatd = not last and find_spec("goatd") is not None
    yield _from_goatd(count, edges, order="minfill") if has_goatd else _min_fill(graph, range(count), last)
    for seed in range(ROUNDS):
        yield _greedy(graph, lambda _, others: len(others), next(directions), last, sweep=True)
        yield _greedy(graph, cost, [random.random() for _ in graph], last, sweep=False)
        if not has_goatd:
            yield _min_fill(graph, [random.random() for _ in graph], last)
            continue
        yield _from_goatd(count, edges, order="minfill", seed=seed, ties="sample")
        if not seed and count >= MIN_FLOWCUTTER:
            yield _from_goatd(count, edges, order="flowcutter", steps=20)


def _from_goatd(count: int, edges: Edges, **options: int | str) -> list[int]:
    """Each vertex goes with the highest bag that holds it."""
    import goatd

    tree = goatd.decompose(goatd.Graph(count, edges), **options)  # type: ignore[arg-type]
    bags = tree.bags
    downwards = _distances(range(len(bags))[::-1], adjacency(len(bags), tree.edges))
    return list(dict.fromkeys(chain.from_iterable(map(bags.__getitem__, downwards))))[::-1]


def _min_fill(graph: Graph, ties: Sequence[float], last: Container[int]) -> list[int]:
    """Always eliminate the vertex that adds the fewest edges.

    Only the neighbours of an eliminated vertex are counted again, so another's count may be too high.
    """
    neighbours = [set(others) for others in graph]

    def priority(vertex: int) -> Priority:
        others = neighbours[vertex]
        missing = len(others) ** 2
        if len(others) <= MAX_DEGREE:
            missing -= sum([1 + len(others & neighbours[other]) for other in others])
        return vertex in last, missing, len(others), ties[vertex], vertex

    return _by_priority(neighbours, priority, set())


def _greedy(graph: Graph, cost: Cost, ties: Sequence[float], last: Container[int], sweep: bool) -> list[int]:
    """Always eliminate the cheapest vertex.

    A sweep keeps to one front, and takes elsewhere only vertices that add no width. That suits lattices,
    on which other heuristics grow many fronts that must meet.
    """
    neighbours = [set(others) for others in graph]
    front: set[int] = set()

    def priority(vertex: int) -> Priority:
        waits = sweep and len(neighbours[vertex]) > 2 and vertex not in front
        return vertex in last, waits, 0 if waits else cost(vertex, neighbours[vertex]), ties[vertex], vertex

    return _by_priority(neighbours, priority, front)


def _by_priority(
    neighbours: list[set[int]], priority: Callable[[int], Priority], front: set[int]
) -> list[int]:
    """Eliminate the vertices, least first. Those that come to share a wide bag are added to the front."""
    current = {vertex: priority(vertex) for vertex in range(len(neighbours))}
    heap, order = list(current.values()), []
    heapify(heap)
    while current:
        vertex = (entry := heappop(heap))[-1]
        if current.get(vertex) is not entry:
            continue
        if len(others := neighbours[vertex]) > MAX_DEGREE:
            break
        order.append(vertex)
        del current[vertex]
        front.update(others if len(others) > 2 else ())
        for other in others:
            neighbours[other] |= others
            neighbours[other] -= {other, vertex}
        for other in others:
            current[other] = priority(other)
            heappush(heap, current[other])
    return order + sorted(current, key=current.__getitem__)


def _directions(graph: Graph, edges: Edges) -> Iterator[list[float]]:
    """Ways across the graph, from one far corner towards another, as a coordinate for each vertex."""
    everything = range(len(graph))
    corners = [_distances(everything, graph)]
    for _ in range(PIVOTS):
        nearest = [min(corner[v] for corner in corners[1:] or corners) for v in everything]
        corners.append(_distances(sorted(everything, key=lambda v: (-nearest[v], len(graph[v]))), graph))
    for start, end in permutations(corners[1:], 2):
        yield _smoothed([start[vertex] - end[vertex] for vertex in everything], edges)


def _smoothed(coordinate: list[int], edges: Edges) -> list[float]:
    """Averaging over neighbours straightens the lines on which a coordinate is constant."""
    import numpy as np

    values = np.array(coordinate, float)
    ends, others = np.array([*edges, *((v, u) for u, v in edges), *((v, v) for v in range(len(values)))]).T
    degrees = np.bincount(ends)
    for _ in range(min(len(values) // 2, MAX_SMOOTHING)):
        values = np.bincount(ends, values[others]) / degrees
    return list(values.tolist())


def _distances(starts: Iterable[int], graph: Graph) -> dict[int, int]:
    """Of all vertices, in breadth-first order: each from the first of the starts that reaches it."""
    distance: dict[int, int] = {}
    for start in starts:
        pending = [] if start in distance else [start]
        distance.setdefault(start, 0)
        for vertex in pending:
            for other in graph[vertex]:
                if other not in distance:
                    distance[other] = distance[vertex] + 1
                    pending.append(other)
    return distance
