"""Lower bounds on the cost of a derivation, by dual ascent.

Run the program as Prolog would, but with all its ways at once, and let a pick take as long as it costs,
from the moment that it is first needed. Until a way is finished, every derivation that uses it has one
of the picks then in progress. So the picks of a derivation cover all the time up to the finish of its
ways, and cost that time plus their overlap. On paths this is Dijkstra's algorithm, and the bound is exact.
"""

from collections.abc import Sequence
from heapq import heappop, heappush
from typing import NamedTuple, TypeAlias

from plp.tasks.explanation.goals import ROOT, GoalGraph

Span: TypeAlias = tuple[int, int]
_Position: TypeAlias = tuple[int, int, int]  # a goal, one of its ways, and how many of its steps are done


class Schedule(NamedTuple):
    spans: dict[int, Span]  # of each pick
    reached: list[int]  # the goals, in the order in which they are reached
    finishes: dict[int, dict[int, int]]  # for each of those, when each of its usable ways is finished


def schedule(graph: GoalGraph, costs: Sequence[int]) -> Schedule:
    spans: dict[int, Span] = {}
    finishes: dict[int, dict[int, int]] = {}
    waiting: dict[int, list[_Position]] = {ROOT: []}
    events: list[tuple[int, _Position]] = [(0, (ROOT, 0, 0))]
    while events:
        now, (goal, index, done) = heappop(events)
        goals, picks = graph.ways[goal][index]
        onward = goal, index, done + 1
        if done < len(goals):
            if (needed := goals[done]) in finishes:
                heappush(events, (now, onward))
                continue
            if needed not in waiting:
                for other in range(len(graph.ways[needed])):
                    heappush(events, (now, (needed, other, 0)))
            waiting.setdefault(needed, []).append(onward)
        elif done < len(goals) + len(picks):
            pick = picks[done - len(goals)]
            heappush(events, (max(now, spans.setdefault(pick, (now, now + costs[pick]))[1]), onward))
        else:
            finishes.setdefault(goal, {})[index] = now
            for position in waiting.pop(goal, ()):
                heappush(events, (now, position))
    return Schedule(spans, list(finishes), finishes)


def cover(covered: tuple[Span, ...], span: Span) -> tuple[tuple[Span, ...], int]:
    """The union of disjoint spans and one more, and how much of that one was covered already."""
    (first, last), apart, overlap = span, [], 0
    for start, end in covered:
        if end < span[0] or start > span[1]:
            apart.append((start, end))
        else:
            overlap += min(end, span[1]) - max(start, span[0])
            first, last = min(first, start), max(last, end)
    return (*apart, (first, last)), overlap
