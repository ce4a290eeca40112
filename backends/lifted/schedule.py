"""The order in which queries are answered, and the product that is moved to each.

Moving a product costs a step for each node that is below only one of the two queries. Any schedule gives
the same answers. This one keeps the moves short, so that a query for every node takes about linear time.
"""

from collections.abc import Collection, Iterator, Sequence
from random import Random

from backends.lifted.requirements import Node

PRODUCTS = 8
LANDMARKS = 1024
NEAR = 2  # landmarks


def schedule(nodes: Sequence[Node], queries: Collection[int]) -> Iterator[tuple[int, int]]:
    """Each query, with the number of the product that is to answer it.

    That is the nearest product, until its long moves have cost as much as fetching the idlest one would.
    Families of queries that alternate in the order thus come to have a product each.
    """
    sketches = _sketches(nodes)
    places = dict.fromkeys(range(PRODUCTS), 0)  # the sketch of each product's last query, the idlest first
    wasted = 0
    for query in filter(queries.__contains__, _preorder(nodes)):
        distances = {product: (place ^ sketches[query]).bit_count() for product, place in places.items()}
        chosen, idlest = min(reversed(distances), key=distances.__getitem__), next(iter(places))
        if distances[chosen] > NEAR:
            wasted += distances[chosen]
            if wasted >= distances[idlest]:
                chosen, wasted = idlest, 0
        del places[chosen]
        places[chosen] = sketches[query]
        yield query, chosen


def _sketches(nodes: Sequence[Node]) -> list[int]:
    """For each node, a bit for each landmark below it. The landmarks are a fixed sample of the nodes."""
    sketches = [0] * len(nodes)
    for bit, landmark in enumerate(Random(0).sample(range(len(nodes)), min(len(nodes), LANDMARKS))):
        sketches[landmark] = 1 << bit
    for index, node in enumerate(nodes):
        for part in node.parts:
            sketches[index] |= sketches[part]
    return sketches


def _preorder(nodes: Sequence[Node]) -> list[int]:
    """Of the forest in which each node hangs from its deepest part."""
    depths: list[int] = []
    hanging: dict[int | None, list[int]] = {}
    for index, node in enumerate(nodes):
        deepest = max(node.parts, key=depths.__getitem__, default=None)
        depths.append(0 if deepest is None else depths[deepest] + 1)
        hanging.setdefault(deepest, []).append(index)
    order, pending = [], hanging.get(None, [])
    while pending:
        order.append(pending.pop())
        pending += hanging.get(order[-1], ())
    return order
