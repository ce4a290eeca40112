"""The share of a total choice's stable models that have some property, averaged over the total choices.

A pass from the bottom up keeps, for each way that the coins below a layer can fall, the count of models at
each of the layer's nodes. Only the ratios of the counts matter, so the ways that agree in those are merged.
"""

from collections.abc import Collection, Mapping
from fractions import Fraction
from math import gcd

from backends.stable.layers import Layers
from compile.errors import LimitError

Counts = tuple[int, ...]


def mean_shares(
    diagram: Layers, biases: Mapping[int, Fraction], guesses: Collection[int], budget: float
) -> list[Fraction]:
    """For each root, the mean of its count over the first root's. A total choice with no model adds 0.

    The budget is in counts that are computed.
    """
    ways, scale = {tuple([int(leaf[0]) for leaf in diagram.leaves]): 1}, 1
    for variable, high, low in reversed(diagram.layers):
        if (budget := budget - len(ways) * len(high)) < 0:
            raise LimitError(f"the total choices have over {len(ways):,} patterns of counts of stable models")
        merged: dict[Counts, int] = {}
        heads, total = (1, 1) if variable in guesses else biases[variable].as_integer_ratio()
        for counts, weight in ways.items():
            if variable in guesses:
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
