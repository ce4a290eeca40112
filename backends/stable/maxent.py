"""The share of a total choice's stable models that have some property, averaged over the total choices.

A pass from the bottom up keeps, for each way that the coins below a layer can fall, the count of models at
each of the layer's nodes. Only the ratios of the counts matter, so the ways that agree in those are merged.
"""

from collections.abc import Mapping
from fractions import Fraction
from math import gcd

from backends.stable.layers import Layers
from compile.errors import LimitError
from compile.monitor import Monitor

MAX_COUNTS = 30_000_000  # in one layer
COUNT_SECONDS = 3e-7

Counts = tuple[int, ...]


def mean_shares(diagram: Layers, biases: Mapping[int, Fraction], monitor: Monitor) -> list[Fraction]:
    """For each root, the mean of its count over the first root's. A total choice with no model adds 0.

    The variables that have no bias are the guesses.
    """
    ways, scale = {tuple([int(leaf[0]) for leaf in diagram.leaves]): 1}, 1
    for variable, high, low in reversed(diagram.layers):
        if len(ways) * len(high) > MAX_COUNTS:
            raise LimitError(f"the total choices have over {len(ways):,} patterns of counts of stable models")
        monitor.spend(COUNT_SECONDS * len(ways) * len(high))
        merged: dict[Counts, int] = {}
        heads, total = biases.get(variable, 1).as_integer_ratio()
        for counts, weight in ways.items():
            if variable not in biases:
                _add(merged, [counts[h] + counts[t] for h, t in zip(high, low, strict=True)], weight)
            else:
                _add(merged, [counts[index] for index in high], weight * heads)
                _add(merged, [counts[index] for index in low], weight * (total - heads))
        ways, scale = merged, scale * total
    shares = [[Fraction(weight * n, way[0]) for n in way] for way, weight in ways.items() if way[0]]
    return [sum(column, Fraction(0)) / scale for column in zip(*shares, strict=True)]


def _add(ways: dict[Counts, int], counts: list[int], weight: int) -> None:
    if divisor := gcd(*counts):
        key = tuple(counts if divisor == 1 else [count // divisor for count in counts])
        ways[key] = ways.get(key, 0) + weight
