"""The cheapest derivations of a query, by A* search from the query back to its picks."""

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from compile.program.ground import GroundProgram
from plp.tasks.explanation.goals import ROOT, GoalGraph, Way
from plp.tasks.explanation.landmarks import Span, cover, schedule
from plp.tasks.explanation.picks import OutOfBudget, Pick, Picks, chance, cost

BITS_FOR_A_STEP = 4_096  # a larger state counts as several steps of work


class _State(NamedTuple):
    """A partial derivation. The first three are sets, as bits."""

    goals: int  # still to be reached
    picks: int
    ancestors: int  # goals that all the open ones serve, and that must not come up again
    horizon: int  # the last finish of its ways
    covered: tuple[Span, ...]
    overlap: int


class Regression:
    def __init__(self, program: GroundProgram, graph: GoalGraph) -> None:
        self._graph = graph
        self._schedule = schedule(graph, [cost(chance(program, [pick])) for pick in graph.picks])
        # The goal that is reached last has the highest bit, and is taken first: that keeps the bound tight.
        self._bits = {goal: bit for bit, goal in enumerate(self._schedule.reached)}
        self._siblings: dict[int, list[int]] = {}
        for number, pick in enumerate(graph.picks):
            self._siblings.setdefault(pick.choice, []).append(number)

    def derivations(self, budget: int) -> Iterator[Picks]:
        """The picks of each derivation, from the cheapest on, less those that contain an earlier one's."""
        if ROOT not in self._bits:
            return
        ages, found, seen = count(0, -1), list[int](), set[tuple[int, int]]()
        pending = [(0, next(ages), _State(1 << self._bits[ROOT], 0, 0, 0, (), 0))]
        weight = 1 + (len(self._bits) + len(self._graph.picks)) / BITS_FOR_A_STEP
        while pending:
            state = heappop(pending)[-1]
            if state[:2] in seen or any(state.picks & proof == proof for proof in found):
                continue
            seen.add(state[:2])
            if not state.goals:
                found.append(state.picks)
                yield self._decode(state.picks)
                continue
            # Of equal bounds the newest comes first, so ties are searched depth first.
            for successor in self._successors(state):
                heappush(pending, (successor.horizon + successor.overlap, age := next(ages), successor))
                if -age * weight > budget:
                    raise OutOfBudget

    def _successors(self, state: _State) -> Iterator[_State]:
        bit = state.goals.bit_length() - 1
        goal, others = self._schedule.reached[bit], state.goals ^ 1 << bit
        state = state._replace(goals=others, ancestors=state.ancestors | (0 if others else 1 << bit))
        for index, finish in reversed(self._schedule.finishes[goal].items()):
            if successor := self._take(state, self._graph.ways[goal][index], finish):
                yield successor

    def _take(self, state: _State, way: Way, finish: int) -> _State | None:
        goals, picks, ancestors, horizon, covered, overlap = state
        for goal in way.goals:
            goals |= 1 << self._bits[goal]
        if goals & ancestors:
            return None
        for pick in way.picks:
            if not picks >> pick & 1:
                if self._conflicts(pick, picks):
                    return None
                picks |= 1 << pick
                covered, shared = cover(covered, self._schedule.spans[pick])
                overlap += shared
        return _State(goals, picks, ancestors, max(horizon, finish), covered, overlap)

    def _conflicts(self, number: int, made: int) -> bool:
        picks = self._graph.picks
        rivals = (n for n in self._siblings[picks[number].choice] if _exclude(picks[number], picks[n]))
        return any(made >> rival & 1 for rival in rivals)

    def _decode(self, picks: int) -> Picks:
        """An outcome makes the denials of the same choice needless."""
        made = [pick for pick, bit in zip(self._graph.picks, bin(picks)[:1:-1], strict=False) if bit == "1"]
        settled = {pick.choice for pick in made if pick.holds}
        return frozenset(pick for pick in made if pick.holds or pick.choice not in settled)


def _exclude(one: Pick, other: Pick) -> bool:
    """Whether two picks of one choice cannot both hold."""
    return one.holds != other.holds if one.outcome == other.outcome else one.holds and other.holds
