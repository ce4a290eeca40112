"""Branch and bound over the values of some variables, with many nodes at a time."""

import time
from collections.abc import Callable, Sequence
from math import inf
from typing import NamedTuple, Protocol

import numpy as np

from backends.model import Floats
from backends.race import SURE, Halt
from compile.monitor import Monitor
from compile.program.ragged import Ints, Mask, ranges

FREE = -1  # in place of a value, in a node that leaves the variable open
TOLERANCE = 1e-12  # a smaller gain, relative to the best value, is only rounding
BATCH_CELLS = 2_000_000  # nodes at a time, times the size of the problem
MAX_BATCH = 4_096
MAX_OPEN, MAX_OPEN_CELLS = 200_000, 50_000_000  # beyond either, the search goes depth first
REPORT_EVERY = 0.2  # seconds
STEP_SECONDS = 2e-3


class Findings(NamedTuple):
    """What a problem knows about some nodes. A node is a row with a value, or `FREE`, for each variable."""

    nodes: Ints  # perhaps with more values settled, if that loses no better solution
    bounds: Floats  # no completion has a greater value
    urgency: Floats | None  # the free variable with the most is split; with None, the nodes come up again
    guesses: Ints  # a solution for each node, which must be the node itself if that is complete
    values: Floats  # of the guesses, or -inf where they are not allowed


class Problem(Protocol):
    sizes: Ints  # how many values each variable has
    cost: int  # about how many numbers it takes to examine a node
    seconds: float  # and about how long

    def examine(self, nodes: Ints, best: float) -> Findings: ...


class Search:
    """One problem's search. It takes the nodes with the greatest bounds first, the same on every run."""

    def __init__(self, problem: Problem) -> None:
        self.value = -inf
        self.solution: Ints = np.zeros(len(problem.sizes), np.int16)
        self.problem, self.examined = problem, 0
        self._nodes: Ints = np.full((1, len(problem.sizes)), FREE, np.int16)
        self._bounds: Floats = np.array([inf])

    @property
    def is_done(self) -> bool:
        return not len(self._bounds)

    @property
    def bound(self) -> float:
        return float(self._bounds.max(initial=self.value))

    def step(self) -> None:
        taken = self._next_batch()
        found = self.problem.examine(self._nodes[taken], self.value)
        self.examined += len(found.nodes)
        top = int(found.values.argmax())
        if self._improves(found.values)[top]:
            self.value, self.solution = float(found.values[top]), found.guesses[top]
        nodes, bounds = self._children(found, np.minimum(found.bounds, self._bounds[taken]))
        kept = ~taken & self._improves(self._bounds)
        self._nodes = np.concatenate([self._nodes[kept], nodes])
        self._bounds = np.concatenate([self._bounds[kept], bounds])

    def _improves(self, values: Floats) -> Mask:
        return values > (self.value + TOLERANCE * abs(self.value) if self.value > -inf else -inf)

    def _next_batch(self) -> Mask:
        """Batches start small, since the first good solutions make most nodes needless."""
        count = len(self._bounds)
        size = min(count, MAX_BATCH, 1 + BATCH_CELLS // self.problem.cost, 1 + self.examined // 4)
        dives = self.value == -inf or count > MAX_OPEN or self._nodes.size > MAX_OPEN_CELLS
        taken = np.zeros(count, bool)
        if dives:
            taken[-size:] = True
        else:
            least = np.partition(self._bounds, -size)[-size]
            taken = self._bounds > least
            taken[np.flatnonzero(self._bounds == least)[int(taken.sum()) - size :]] = True
        return taken

    def _children(self, found: Findings, bounds: Floats) -> tuple[Ints, Floats]:
        """The child that agrees with its parent's guess comes last, where a dive takes it first."""
        if found.urgency is None:
            return found.nodes, bounds
        is_free = found.nodes == FREE
        parents = np.flatnonzero(self._improves(bounds) & is_free.any(axis=1))
        if not len(parents):
            return found.nodes[:0], bounds[:0]
        variables = np.where(is_free, found.urgency, -inf)[parents].argmax(axis=1)
        sizes = self.problem.sizes[variables]
        values = ranges(found.guesses[parents, variables] + 1, sizes) % np.repeat(sizes, sizes)
        nodes = np.repeat(found.nodes[parents], sizes, axis=0)
        nodes[np.arange(len(nodes)), np.repeat(variables, sizes)] = values
        return nodes, np.repeat(bounds[parents], sizes)


def run_searches(
    searches: Sequence[Search], best_so_far: Callable[[], object], max_nodes: int, monitor: Monitor
) -> bool:
    """Finish the searches of independent parts. False if one of them has no solution.

    Each gets a first solution before any goes on, so that a limit finds a solution of the whole at hand.
    """
    examined, reported = 0, -inf

    def advance(search: Search, has_solution: bool) -> None:
        nonlocal examined, reported
        if has_solution and (examined >= max_nodes or time.monotonic() - reported > REPORT_EVERY):
            monitor.interim(best_so_far())
            reported = time.monotonic()
        if examined >= max_nodes:
            raise Halt(f"the search has reached its limit of {max_nodes:,} nodes\nRaise --max-nodes.")
        before = search.examined
        search.step()
        examined += search.examined - before
        # A search is sure to end, but not soon. So it asks for no more time than a trial gets.
        monitor.spend((STEP_SECONDS + search.problem.seconds * (search.examined - before)) / SURE, sure=True)

    with monitor.stage("search") as details:
        for search in searches:
            while search.value == -inf:
                if search.is_done:
                    return False
                advance(search, False)
        for search in searches:
            while not search.is_done:
                advance(search, True)
        details.update(parts=len(searches), nodes=examined)
    monitor.interim(None)
    return True
