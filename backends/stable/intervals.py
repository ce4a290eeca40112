"""The extremes of a conditional probability, when some coins' biases are known only to an interval.

The odds A/B of two events are a ratio of multilinear functions, so they are least at a corner of the box.
A corner beats the odds a/b just where bA - aB is negative. If each node of the diagram may pick its own end
of an interval, one pass gives a lower bound on that. The nodes agree about a coin in which the answer is
monotone, so the search branches only on the others. Among coins that are interchangeable, it matters only how
many take each end. All of it is done in integers.
"""

from collections.abc import Mapping
from fractions import Fraction
from math import lcm
from typing import NamedTuple

from backends.stable.layers import Layer, Layers
from compile.errors import LimitError
from compile.monitor import Monitor

MAX_STEPS = 20_000_000  # nodes visited, in all passes
STEP_SECONDS = 4e-7
LAYERS_FOR_A_STEP = 100  # the integers grow with the layers, and so does the cost of a visit


class _Coin(NamedTuple):
    ends: tuple[int, int]  # the least and the greatest weight of heads
    total: int


def least_odds(
    diagram: Layers, biases: Mapping[int, tuple[Fraction, Fraction]], monitor: Monitor
) -> tuple[Fraction, Fraction]:
    """Numbers in the least ratio that the two events' probabilities can have, while the second is not 0.

    The second number is 0 only if the second event can never happen.
    """
    search = _Search(diagram, [_coin(*biases[layer.variable]) for layer in diagram.layers], monitor)
    events = [[int(leaf[event]) for leaf in diagram.leaves] for event in (0, 1)]
    best, pending = (1, 0), [dict[int, int]()]
    while pending:
        fixed = pending.pop()
        excess = [best[1] * a - best[0] * b for a, b in diagram.leaves]
        values = search.relaxed(fixed, excess)
        if values[0][0] >= 0:
            continue
        corner, disputed = search.rounded(fixed, values)
        if search.relaxed(corner, excess)[0][0] < 0:
            best = search.relaxed(corner, events[0])[0][0], search.relaxed(corner, events[1])[0][0]
            pending.append(fixed)
        else:
            assert disputed is not None
            pending += search.branches(fixed, disputed, corner[disputed])
    return Fraction(best[0]), Fraction(best[1])


def _coin(lower: Fraction, upper: Fraction) -> _Coin:
    total = lcm(lower.denominator, upper.denominator)
    return _Coin((int(lower * total), int(upper * total)), total)


def _commute(upper: Layer, lower: Layer) -> bool:
    """Whether the values of two successive variables can be swapped."""
    return all(lower.low[high] == lower.high[low] for high, low in zip(upper.high, upper.low, strict=True))


class _Search:
    """A corner gives each layer an end of its coin's interval: 0 for the lower, and 1 for the upper."""

    def __init__(self, diagram: Layers, coins: list[_Coin], monitor: Monitor) -> None:
        self._layers, self._coins, self._monitor = diagram.layers, coins, monitor
        self._size = sum(len(layer.high) + 3 for layer in self._layers) * (
            1 + len(coins) // LAYERS_FOR_A_STEP
        )
        self._steps = 0
        self._groups: list[list[int]] = []  # for each layer, the run of those interchangeable with it
        for index, layer in enumerate(self._layers):
            is_like = index and coins[index - 1] == coins[index] and _commute(self._layers[index - 1], layer)
            self._groups.append(self._groups[-1] if is_like else [])
            self._groups[-1].append(index)

    def branches(self, fixed: dict[int, int], layer: int, preferred: int) -> list[dict[int, int]]:
        """Two halves of the corners left, the more promising last. In a group, upper ends come first."""
        free = [index for index in self._groups[layer] if index not in fixed]
        middle = len(free) // 2
        halves = [fixed | dict.fromkeys(free[middle:], 0), fixed | dict.fromkeys(free[: middle + 1], 1)]
        return halves if preferred else halves[::-1]

    def relaxed(self, fixed: Mapping[int, int], leaves: list[int]) -> list[list[int]]:
        """The least value of each node in each layer, if it may pick either end where none is fixed."""
        self._steps += self._size
        if self._steps > MAX_STEPS:
            count = sum(coin.ends[0] < coin.ends[1] for coin in self._coins)
            raise LimitError(
                f"too many of {count:,} intervals raise the answer in some worlds and lower it in others"
            )
        self._monitor.spend(STEP_SECONDS * self._size)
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
