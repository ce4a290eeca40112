"""Tree decompositions, in the form of an elimination order and its elimination tree.

The search is deterministic. It tries more orders only while the best so far would cost far more to
use than another would to find.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, combinations
from math import inf

from compile.components import reachable

# The work of eliminating a vertex, given the neighbours that it has by then.
Cost = Callable[[int, Collection[int]], float]
Edges = list[tuple[int, int]]

ROOT = -1
HUB_DEGREE = 500  # such a vertex goes last: the heuristics would take quadratic time to find that out
TRIAL_COST = 3_000  # of finding one order, for each vertex and edge, in table entries
MAX_TRIAL_EDGES = 600_000  # over all trials
SEEDS = 24


@dataclass(frozen=True)
class Decomposition:
    order: Sequence[int]
    parent: Sequence[int]  # of each vertex: the first of its neighbours to go after it, or `ROOT`
    width: int
    cost: float


def boolean_cost(_: int, neighbours: Collection[int]) -> float:
    return 2.0 ** min(len(neighbours) + 1, 1000)


def decompose(
    count: int, cliques: Iterable[Collection[int]], cost: Cost = boolean_cost, patience: float = 1.0
) -> Decomposition:
    """Decompose the graph on `range(count)` in which each of the cliques is complete.

    `patience` is the worth of a unit of cost. With 0, the answer is the min-fill order.
    """
    edges = list(dict.fromkeys(chain.from_iterable(combinations(sorted(set(c)), 2) for c in cliques)))
    neighbours: list[list[int]] = [[] for _ in range(count)]
    for u, v in edges:
        neighbours[u].append(v)
        neighbours[v].append(u)
    best: Decomposition | None = None
    for trial, order in enumerate(_orders(neighbours, edges), 1):
        best = _eliminate(order, neighbours, cost, best.cost if best else inf) or best
        assert best
        if best.cost * patience <= trial * TRIAL_COST * (count + len(edges)):
            break
        if trial > 4 and trial * len(edges) > MAX_TRIAL_EDGES:
            break
    assert best
    return best


def _orders(neighbours: list[list[int]], edges: Edges) -> Iterator[list[int]]:
    count = len(neighbours)
    hubs = {v: None for v in range(count) if len(neighbours[v]) > HUB_DEGREE}
    sparse = [(u, v) for u, v in edges if u not in hubs and v not in hubs] if hubs else edges
    sweeps = (range(count), range(count)[::-1])
    for order in chain(
        _heuristic(count, sparse, "minfill", [None]),
        sweeps,  # vertices are numbered in the program's own order, which is best on lattices
        _breadth_first(neighbours),
        _heuristic(count, sparse, "minfill", range(1, SEEDS // 2)),
        _heuristic(count, sparse, "flowcutter", [None]),
        _heuristic(count, sparse, "minfill", range(SEEDS // 2, SEEDS)),
    ):
        yield [*(v for v in order if v not in hubs), *hubs]


def _heuristic(count: int, edges: Edges, method: str, seeds: Iterable[int | None]) -> Iterator[list[int]]:
    import goatd

    for seed in seeds:
        graph = goatd.Graph(count, edges)
        if method == "flowcutter":
            tree = goatd.decompose(graph, order=method, steps=20)
        else:
            tree = goatd.decompose(graph, order=method, seed=seed, ties=None if seed is None else "sample")
        yield _leaves_first(tree.bags, tree.edges)


def _leaves_first(bags: list[list[int]], edges: Edges) -> list[int]:
    """Each vertex goes with the highest bag that holds it."""
    adjacent: list[list[int]] = [[] for _ in bags]
    for u, v in edges:
        adjacent[u].append(v)
        adjacent[v].append(u)
    downwards = _by_distance(range(len(bags))[::-1], adjacent)
    return list(dict.fromkeys(vertex for bag in downwards for vertex in bags[bag]))[::-1]


def _breadth_first(neighbours: list[list[int]]) -> Iterator[list[int]]:
    farthest_first = _by_distance(range(len(neighbours)), neighbours)[::-1]
    yield _by_distance(farthest_first, neighbours)


def _by_distance(starts: Iterable[int], adjacent: list[list[int]]) -> list[int]:
    """All vertices, each connected part by distance from the first of its starts."""
    order: dict[int, None] = {}
    for start in starts:
        if start not in order:
            order |= dict.fromkeys(reachable([start], adjacent.__getitem__))
    return list(order)


def _eliminate(
    order: list[int], neighbours: list[list[int]], cost: Cost, bound: float
) -> Decomposition | None:
    """The decomposition that an order gives, unless it costs as much as the bound."""
    position = [0] * len(order)
    for index, vertex in enumerate(order):
        position[vertex] = index
    parent, width, total = [ROOT] * len(order), 0, 0.0
    inherited: dict[int, set[int]] = {}
    for index, vertex in enumerate(order):
        later = inherited.pop(vertex, None) or set()
        later.update([other for other in neighbours[vertex] if position[other] > index])
        later.discard(vertex)
        width, total = max(width, len(later)), total + cost(vertex, later)
        if total >= bound:
            return None
        if later:
            parent[vertex] = above = min(later, key=position.__getitem__)
            if above in inherited:
                inherited[above] |= later
            else:
                inherited[above] = later
    return Decomposition(order, parent, width, total)
