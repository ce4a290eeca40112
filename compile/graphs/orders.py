"""Candidate elimination orders. Each heuristic wins on some kind of graph, and all are deterministic."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from heapq import heapify, heappop, heappush
from itertools import chain, permutations
from random import Random

# The work of eliminating a vertex, given the neighbours that it has by then.
Cost = Callable[[int, Collection[int]], float]
Edges = list[tuple[int, int]]
Graph = Sequence[Collection[int]]  # each vertex's neighbours

HUB_DEGREE = 500  # such a vertex goes last: the heuristics would take quadratic time to find that out
MAX_DEGREE = 60  # a greedy order stops looking once every vertex has more neighbours
MAX_SMOOTHING = 300
PIVOTS = 4
ROUNDS = 12


def candidate_orders(graph: Graph, edges: Edges, cost: Cost) -> Iterator[list[int]]:
    """The likeliest to win come first."""
    count = len(graph)
    hubs = {v: None for v in range(count) if len(graph[v]) > HUB_DEGREE}
    if hubs:
        edges = [(u, v) for u, v in edges if u not in hubs and v not in hubs]
    for order in chain(_from_goatd(count, edges, order="minfill"), _second_thoughts(count, edges, cost)):
        yield [*(v for v in order if v not in hubs), *hubs] if hubs else order


def adjacency(count: int, edges: Edges) -> list[list[int]]:
    neighbours: list[list[int]] = [[] for _ in range(count)]
    for u, v in edges:
        neighbours[u].append(v)
        neighbours[v].append(u)
    return neighbours


def _second_thoughts(count: int, edges: Edges, cost: Cost) -> Iterator[list[int]]:
    graph, random = adjacency(count, edges), Random(0)
    directions = _directions(graph, edges)
    for seed in range(ROUNDS):
        yield _greedy(graph, lambda _, others: len(others), next(directions), sweep=True)
        yield _greedy(graph, cost, [random.random() for _ in graph], sweep=False)
        yield from _from_goatd(count, edges, order="minfill", seed=seed, ties="sample")
        if not seed:
            yield from _from_goatd(count, edges, order="flowcutter", steps=20)


def _from_goatd(count: int, edges: Edges, **options: int | str) -> Iterator[list[int]]:
    """Each vertex goes with the highest bag that holds it."""
    import goatd

    tree = goatd.decompose(goatd.Graph(count, edges), **options)  # type: ignore[arg-type]
    bags = tree.bags
    downwards = _distances(range(len(bags))[::-1], adjacency(len(bags), tree.edges))
    yield list(dict.fromkeys(chain.from_iterable(map(bags.__getitem__, downwards))))[::-1]


def _greedy(graph: Graph, cost: Cost, ties: Sequence[float], sweep: bool) -> list[int]:
    """Always eliminate the cheapest vertex.

    A sweep keeps to one front, and takes elsewhere only vertices that add no width. That suits lattices,
    on which other heuristics grow many fronts that must meet.
    """
    neighbours = [set(others) for others in graph]
    front: set[int] = set()

    def priority(vertex: int) -> tuple[bool, float, float, int]:
        waits = sweep and len(neighbours[vertex]) > 2 and vertex not in front
        return waits, 0 if waits else cost(vertex, neighbours[vertex]), ties[vertex], vertex

    current = {vertex: priority(vertex) for vertex in range(len(graph))}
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
