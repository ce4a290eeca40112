"""The extremes of a conditional probability, when some coins' biases are known only to an interval.

The odds A/B of two events are a ratio of multilinear functions, so they are least at a corner of the box.
A corner beats the odds a/b just where bA - aB is negative. If each node of the diagram may pick its own end
of an interval, one pass gives a lower bound on that. The nodes agree about a coin in which the answer is
monotone, so the search branches only on the others. All of it is done in integers.
"""

from collections.abc import Mapping
from fractions import Fraction
from math import lcm
from typing import NamedTuple

from backends.stable.layers import Layers
from compile.errors import LimitError

MAX_STEPS = 30_000_000  # nodes visited, in all passes


class _Coin(NamedTuple):
    ends: tuple[int, int]  # the least and the greatest weight of heads
    total: int


def least_odds(diagram: Layers, biases: Mapping[int, tuple[Fraction, Fraction]]) -> tuple[Fraction, Fraction]:
    """Numbers in the least ratio that the two events' probabilities can have, while the second is not 0.

    The second number is 0 only if the second event can never happen.
    """
    search = _Search(diagram, [_coin(*biases[layer.variable]) for layer in diagram.layers])
    events = [[int(leaf[event]) for leaf in diagram.leaves] for event in (0, 1)]
    best, pending = (1, 0), [dict[int, int]()]
    while pending:
        fixed = pending.pop()
        values = search.relaxed(fixed, [best[1] * a - best[0] * b for a, b in diagram.leaves])
        if values[0][0] >= 0:
            continue
        corner, disputed = search.rounded(fixed, values)
        first, second = (search.relaxed(corner, leaves)[0][0] for leaves in events)
        if best[1] * first < best[0] * second:
            best = first, second
            pending.append(fixed)
        else:
            assert disputed is not None
            pending += [fixed | {disputed: 1 - corner[disputed]}, fixed | {disputed: corner[disputed]}]
    return Fraction(best[0]), Fraction(best[1])


def _coin(lower: Fraction, upper: Fraction) -> _Coin:
    total = lcm(lower.denominator, upper.denominator)
    return _Coin((int(lower * total), int(upper * total)), total)


class _Search:
    """A corner gives each layer an end of its coin's interval: 0 for the lower, and 1 for the upper."""

    def __init__(self, diagram: Layers, coins: list[_Coin]) -> None:
        self._layers, self._coins = diagram.layers, coins
        self._size = sum(len(layer.high) + 3 for layer in diagram.layers)
        self._steps = 0

    def relaxed(self, fixed: Mapping[int, int], leaves: list[int]) -> list[list[int]]:
        """The least value of each node in each layer, if it may pick either end where none is fixed."""
        self._steps += self._size
        if self._steps > MAX_STEPS:
            count = sum(coin.ends[0] < coin.ends[1] for coin in self._coins)
            raise LimitError(
                f"the search among the ends of {count:,} intervals is too long\n"
                "It grows with the facts that raise the answer in some worlds and lower it in others."
            )
        values = [leaves]
        for index in reversed(range(len(self._layers))):
            (lower, upper), total = self._ends(index, fixed), self._coins[index].total
            below, layer = values[-1], self._layers[index]
            pairs = ((below[high], below[low]) for high, low in zip(layer.high, layer.low, strict=True))
            values.append([total * y + (lower if x > y else upper) * (x - y) for x, y in pairs])
        return values[::-1]

    def rounded(self, fixed: Mapping[int, int], values: list[list[int]]) -> tuple[dict[int, int], int | None]:
        """The corner that the nodes mostly prefer, and the layer where their dispute matters most."""
        corner, disputed, stake, reach = dict(fixed), None, -1, [1]
        for index, (layer, below) in enumerate(zip(self._layers, values[1:], strict=True)):
            (lower, upper), total = self._ends(index, fixed), self._coins[index].total
            onward, gains, wanted = [0] * len(below), [0, 0], set()
            for weight, high, low in zip(reach, layer.high, layer.low, strict=True):
                slope = below[high] - below[low]
                heads = lower if slope > 0 else upper
                onward[high] += weight * heads
                onward[low] += weight * (total - heads)
                if slope:
                    gains[slope < 0] += weight * abs(slope) * (upper - lower)
                    wanted.add(int(slope < 0))
            corner.setdefault(index, max(wanted, key=gains.__getitem__, default=0))
            if lower < upper and len(wanted) > 1 and min(gains) > stake:
                disputed, stake = index, min(gains)
            reach = onward
        return corner, disputed

    def _ends(self, index: int, fixed: Mapping[int, int]) -> tuple[int, int]:
        ends = self._coins[index].ends
        return (ends[fixed[index]], ends[fixed[index]]) if index in fixed else ends
