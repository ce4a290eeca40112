"""Tree decompositions, in the form of an elimination order and its elimination tree.

The search is deterministic. It tries more orders only while the best so far would cost far more to
use than another would to find.
"""

from collections.abc import Callable, Collection, Container, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, combinations
from math import inf

from compile.graphs.orders import Cost, Graph, adjacency, candidate_orders

ROOT = -1
TRIAL_COST = 1_500  # of finding one order, for each vertex and edge, in table entries
TRIAL_SECONDS = 3e-6  # the same
MAX_TRIAL_EDGES = 200_000  # over all trials
FEW_TRIALS = 5  # by then each heuristic has had its turn
MAX_GAIN = 30  # what further trials are likely to win at most
HOPELESS = 1e20  # no other order would make this cost bearable


@dataclass(frozen=True)
class Decomposition:
    order: Sequence[int]
    parent: Sequence[int]  # of each vertex: the first of its neighbours to go after it, or `ROOT`
    width: int
    cost: float
    separators: Sequence[Sequence[int]] = ()  # for each vertex in the order, its neighbours when it goes

    @property
    def height(self) -> int:
        """Of the elimination tree."""
        depths = {ROOT: 0}
        for vertex in reversed(self.order):
            depths[vertex] = depths[self.parent[vertex]] + 1
        return max(depths.values())


def boolean_cost(_: int, neighbours: Collection[int]) -> float:
    return 2.0 ** min(len(neighbours) + 1, 1000)


def decompose(
    count: int,
    cliques: Iterable[Collection[int]],
    cost: Cost = boolean_cost,
    patience: float = 1.0,
    announce: Callable[[float, float], None] = lambda _, __: None,
    last: Container[int] = (),
    limit: float = inf,
) -> Decomposition:
    """Decompose the graph on `range(count)` in which each of the cliques is complete.

    `patience` is the worth of a unit of cost. With 0, the answer is the min-fill order.
    Before each trial, `announce` hears its seconds and the least cost so far. The `last` vertices go after
    all the others. An order that costs more than the `limit` is of no use.
    """
    edges = list(dict.fromkeys(chain.from_iterable(combinations(sorted(set(c)), 2) for c in cliques)))
    neighbours = adjacency(count, edges)
    best: Decomposition | None = None
    size = count + len(edges)
    announce(TRIAL_SECONDS * size, inf)
    for trial, order in enumerate(candidate_orders(neighbours, edges, cost, last), 1):
        best = _eliminate(order, neighbours, cost, best.cost if best else inf) or best
        assert best
        if best.cost * patience <= trial * TRIAL_COST * size:
            break
        if best.cost > HOPELESS or trial >= count:
            break
        if trial >= FEW_TRIALS and (trial * len(edges) > MAX_TRIAL_EDGES or best.cost > MAX_GAIN * limit):
            break
        announce(TRIAL_SECONDS * size, best.cost)
    assert best
    return best


def _eliminate(order: list[int], neighbours: Graph, cost: Cost, bound: float) -> Decomposition | None:
    """The decomposition that an order gives, unless it costs as much as the bound."""
    position = [0] * len(order)
    for index, vertex in enumerate(order):
        position[vertex] = index
    parent, width, total = [ROOT] * len(order), 0, 0.0
    inherited: dict[int, set[int]] = {}
    separators = []
    for index, vertex in enumerate(order):
        later = inherited.pop(vertex, None) or set()
        later.update([other for other in neighbours[vertex] if position[other] > index])
        later.discard(vertex)
        width, total = max(width, len(later)), total + cost(vertex, later)
        if total >= bound:
            return None
        separators.append(tuple(later))
        if later:
            parent[vertex] = above = min(later, key=position.__getitem__)
            if above in inherited:
                inherited[above] |= later
            else:
                inherited[above] = later
    return Decomposition(order, parent, width, total, separators)
