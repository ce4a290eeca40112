"""The order in which a network's variables are eliminated.

Variables with small tables go first, many in each round, in arrays. That is quick to find, and it makes a
long network a shallow tree, whose steps run in large batches. What is left, the *core*, is searched in
`compile.graphs`.
"""

from itertools import combinations
from math import log2
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from backends.jtree.network import Network
from compile.errors import LimitError
from compile.graphs.decomposition import HOPELESS, TRIAL_COST, decompose
from compile.monitor import Monitor
from compile.program.ragged import Ints, Mask, Ragged, distinct, offsets_of, paired, unpaired

SMALL_BITS = 10  # a table of up to 2¹⁰ entries costs less than a step of its own would
CYCLE_BITS = 2.2  # of an atom on a cycle, among a few others
CYCLE_COST = 10  # of an entry on a cycle's axis, which is gathered, and computed twice
LEVEL_COST = 5e4  # of each level of the tree, in entries
EDGES_FOR_A_VARIABLE = 1_000  # a round that eliminates fewer is not worth its time
MAX_TERMS = 2e10  # a minute or two of work
MAX_WIDTH = 28  # a wider table would not fit in memory
SEARCH_COST = 6  # of a trial that weighs tables by their sizes, in trials on Boolean variables
LARGE_CORE = 3_000  # edges: a search takes longer than a lower bound
ADVICE = "Leave out --backend, or use --backend sdd."
GOLDEN = np.uint64(0x9E37_79B9_7F4A_7C15)


class Elimination(NamedTuple):
    order: Ints
    separators: Ragged  # for each variable in that order, its neighbours when it goes
    entries: float
    height: int

    @property
    def width(self) -> int:
        return int(self.separators.lengths.max(initial=0))


class TooWide(LimitError):
    """The tables would take too much time or memory."""

    @staticmethod
    def of(elimination: Elimination) -> "TooWide":
        cause = f"the junction tree is too large: {elimination.entries:.2g} entries"
        return TooWide(f"at width {elimination.width}, {cause}\n{ADVICE}")


def eliminate(network: Network, monitor: Monitor, rows: float = 1, last: Mask | None = None) -> Elimination:
    """A cheap order for so many rows in a batch, in which the `last` variables follow all others."""
    last = np.zeros(len(network.sizes), bool) if last is None else last
    worth, arcs = rows * (CYCLE_COST if network.cycles else 1), _arcs(network)
    quick = _Graph(network, arcs, last)
    quick.peel(MAX_WIDTH)
    if len(quick.arcs) > LARGE_CORE and (bound := _lower_bound(quick.arcs)) > MAX_WIDTH:
        raise TooWide(f"at width {bound} or more, the junction tree is too large\n{ADVICE}")
    first = quick.finish(0, monitor)
    if first.entries * worth < TRIAL_COST * (len(last) + len(arcs) / 2) or first.entries > HOPELESS:
        return first
    careful = _Graph(network, arcs, last)
    careful.peel(2)  # which adds nothing to the width
    second = careful.finish(worth / SEARCH_COST, monitor, has_order=first.entries <= quick.limit)
    return min(first, second, key=lambda found: found.entries * worth + found.height * LEVEL_COST)


class _Graph:
    """The variables that are left, with an arc, `paired`, each way between any two that share a table."""

    def __init__(self, network: Network, arcs: Ints, last: Mask) -> None:
        self.arcs = arcs
        self.limit = MAX_TERMS / (CYCLE_COST if network.cycles else 1)  # on the entries of a usable order
        self._network, self._last = network, last
        self._bits = np.log2(network.sizes)
        self._bits[list(network.cycles)] = CYCLE_BITS
        self._left = np.arange(len(last))  # the arcs join places in this array
        self._orders: list[Ints] = []
        self._separators: list[Ragged] = []
        self._entries = 0.0

    def peel(self, max_degree: int) -> None:
        """In each round, eliminate the variables whose tables are small, and less than their neighbours'."""
        while count := len(self._left):
            (tails, heads), own = unpaired(self.arcs), self._bits[self._left]
            degrees, bits = np.bincount(tails, minlength=count), own + np.bincount(tails, own[heads], count)
            chosen = ((bits <= SMALL_BITS) & (degrees <= max_degree)) | (degrees <= 1)
            if not (last := self._last[self._left]).all():
                chosen &= ~last
            priority = np.where(chosen, bits.round(1) + _scattered(count, len(self._orders)) / 20, np.inf)
            chosen[tails[priority[heads] <= priority[tails]]] = False
            if chosen.sum() * EDGES_FOR_A_VARIABLE <= len(self.arcs):
                return
            self._entries += np.exp2(bits[chosen]).sum()
            self._remove(chosen, Ragged(offsets_of(degrees[chosen]), heads[chosen[tails]]), tails, heads)

    def finish(self, patience: float, monitor: Monitor, has_order: bool = False) -> Elimination:
        """The whole order, with the core searched for as long as `decompose` finds it worthwhile."""
        orders, separators, height = list(self._orders), list(self._separators), len(self._orders)
        entries, left = self._entries, self._left.tolist()
        if left:
            tails, heads = unpaired(self.arcs)
            core = decompose(
                len(left),
                zip(tails[tails < heads].tolist(), heads[tails < heads].tolist(), strict=True),
                lambda vertex, others: self._network.entry_count([left[v] for v in (vertex, *others)]),
                patience,
                lambda seconds, best: monitor.spend(
                    SEARCH_COST * seconds, sure=has_order or best <= self.limit
                ),
                limit=self.limit,
                last=set(np.flatnonzero(self._last[self._left]).tolist()),
            )
            orders.append(self._left[np.array(core.order)])
            later = Ragged.of(core.separators)
            separators.append(later.with_values(self._left[later.values]))
            entries, height = entries + core.cost, height + core.height
        return Elimination(np.concatenate(orders), Ragged.concatenate(separators), entries, height)

    def _remove(self, chosen: Mask, neighbours: Ragged, tails: Ints, heads: Ints) -> None:
        self._orders.append(self._left[chosen])
        self._separators.append(neighbours.with_values(self._left[neighbours.values]))
        places, stays = np.cumsum(~chosen) - 1, ~(chosen[tails] | chosen[heads])
        others = neighbours.take(neighbours.owners)
        ends = neighbours.values[others.owners], others.values
        tails, heads = (
            np.concatenate([old[stays], new[ends[0] != ends[1]]])
            for old, new in zip((tails, heads), ends, strict=True)
        )
        self.arcs, self._left = distinct(paired(places[tails], places[heads])), self._left[~chosen]


def _arcs(network: Network) -> Ints:
    found: list[Ints] = [np.zeros(0, np.int64)]
    for factors in network.factors:
        for one, other in combinations(factors.scopes.T, 2):
            found += [paired(one, other), paired(other, one)]
    return distinct(np.concatenate(found))


def _scattered(count: int, seed: int) -> NDArray[np.float64]:
    """Numbers from 0 to 1 that break ties as random ones would. `numpy.random` is slow to import."""
    keys = (np.arange(count, dtype=np.uint64) + np.uint64(seed << 32)) * GOLDEN
    return np.asarray((keys ^ keys >> np.uint64(29)) * GOLDEN / 2.0**64)


def _lower_bound(arcs: Ints) -> int:
    """A graph of width w has a vertex of degree at most w, and at most w edges for each vertex.

    So has whatever it contracts to.
    """
    bound, random = 0, np.random.default_rng(0)
    for _ in range(4 * round(log2(len(arcs)))):
        tails, heads = unpaired(arcs)
        degrees = np.bincount(tails)
        linked = degrees[degrees > 0]
        bound = max(bound, int(linked.min()), int(linked.mean() / 2))
        # Half of the vertices of low degree each merge into a neighbour that stays.
        moves = (degrees <= np.median(linked)) & (random.random(len(degrees)) < 0.5)
        merged, taken = (
            np.arange(len(degrees)),
            random.permutation(np.flatnonzero(moves[tails] & ~moves[heads])),
        )
        merged[tails[taken]] = heads[taken]
        tails, heads = merged[tails], merged[heads]
        arcs = distinct(paired(tails, heads)[tails != heads])
        if bound > MAX_WIDTH or len(arcs) < 2 * MAX_WIDTH**2:
            break
    return bound
