"""A weight rule as a counter: a decision on each literal in turn, which remembers only the weight missing."""

from collections.abc import Callable, Collection, Sequence
from itertools import accumulate
from typing import TypeVar

from compile.errors import LimitError

F = TypeVar("F")

MAX_STATES = 20_000_000


def at_least(
    weights: Sequence[int], bounds: Collection[int], decide: Callable[[int, F, F], F], true: F, false: F
) -> dict[int, F]:
    """For each bound, the formula that the weights of the true literals reach it.

    `decide(index, then, otherwise)` branches on a literal. `otherwise` always implies `then`. The last
    literal is decided first, and equal branches are decided once.
    """
    totals = list(accumulate(reversed(weights), initial=0))[::-1]  # of the weights from each index on
    missing, states = [{bound for bound in bounds if 0 < bound <= totals[0]}], 0
    for weight, left in zip(weights, totals[1:], strict=True):
        missing.append({rest for m in missing[-1] for rest in (m, m - weight) if 0 < rest <= left})
        if (states := states + len(missing[-1])) > MAX_STATES:
            raise LimitError(f"an aggregate's counter has over {MAX_STATES:,} states: use smaller weights")
    below: dict[int, F] = {}
    for index in reversed(range(len(weights))):
        level, weight = {}, weights[index]
        last, formula = None, false
        for rest in sorted(missing[index]):
            branches = below[rest - weight] if rest > weight else true, below.get(rest, false)
            if branches != last:
                formula = branches[0] if branches[0] == branches[1] else decide(index, *branches)
            level[rest], last = formula, branches
        below = level
    return {bound: true if bound <= 0 else below.get(bound, false) for bound in bounds}
