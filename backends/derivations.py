"""The cheapest derivations of a query, by A* search from the query back to its picks.

It needs no diagram, so the program's width does not matter. But a proof may go by cases, as `b, c` does for
`q :- a, b. q :- \\+a, c.`, and is then no derivation. So the search vouches for its result only where the
graph of goals `is_complete`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cache
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import NamedTuple, TypeAlias

from backends.proofs import Assumption, Pick, Wanted, cost, goals_of, is_two_sided, picks_of
from compile.graphs.components import strong_components
from compile.monitor import Monitor
from compile.program.ground import GroundProgram

ROOT = 0
SHALLOW = 3  # levels above the facts
STEP_SECONDS, WAY_SECONDS, PROOF_SECONDS = 1.6e-5, 4e-6, 5e-8  # the last to compare a state with a proof
BITS_FOR_A_STEP = 8_192  # a larger state counts as several steps
AT_ONCE = 200  # steps that are announced together


class Way(NamedTuple):
    """Reach these goals, which are listed from the shallowest on, and make these picks."""

    goals: tuple[int, ...]
    picks: tuple[int, ...]


class GoalGraph:
    """A query as goals, each with the ways to reach it. Goals and picks have numbers. `ROOT` is the query.

    An atom is reached through any of its rules. Its negation needs every rule to fail, and a rule fails
    with any one of its conditions. That misses the worlds where a negated atom supports only itself.
    """

    def __init__(self, program: GroundProgram) -> None:
        self.ways: list[list[Way]] = [[]]
        self.depths = {ROOT: 0}  # a goal is deeper than those that it needs, unless they are on one cycle
        self._program = program
        self._goals: dict[Hashable, int] = {}
        self._picks: dict[Pick, int] = {}
        self._inlined: dict[int, tuple[int, ...]] = {}  # the picks of the literals that need nothing else
        self._depths: dict[int, int] = {}  # of the literals
        self._negates_a_cycle, query = False, program.queries[0].atom
        for component in strong_components([query], lambda literal: goals_of(program, literal)):
            self._add(component)
        self.ways[ROOT] = [self._way([query], [])]
        self.picks = list(self._picks)
        self.costs = [cost(Assumption.of(program, [pick]).chance) for pick in self.picks]
        self.siblings = defaultdict[int, list[int]](list)  # the picks of each choice
        for number, pick in enumerate(self.picks):
            self.siblings[pick.choice].append(number)
        self.is_complete = not self._negates_a_cycle and self._add_cases()

    def _add(self, component: list[int]) -> None:
        below = [goal for literal in component for goal in goals_of(self._program, literal)]
        self._negates_a_cycle |= component[0] < 0 and component[0] in below
        depth = 1 + max((self._depths.get(goal, 0) for goal in below), default=0)
        self._depths |= dict.fromkeys(component, depth)
        for literal in component:
            ways = self._derivations(literal) if literal > 0 else [self._refutation(literal)]
            if len(component) == len(ways) == 1 and not ways[0].goals and len(ways[0].picks) <= 1:
                self._inlined[literal] = ways[0].picks
            else:
                self._goal(literal, ways)
        self.depths |= dict.fromkeys(range(len(self.depths), len(self.ways)), depth)

    def _derivations(self, atom: int) -> list[Way]:
        return [
            self._way(list(rule.body), picks)
            for rule in self._program.definitions.get(atom, ())
            for picks in ([[pick] for pick in picks_of(rule, atom)] or [[]])
        ]

    def _refutation(self, literal: int) -> Way:
        goals, picks = list[int](), list[int]()
        for index, rule in enumerate(self._program.definitions.get(-literal, ())):
            ways = [self._way([-goal], []) for goal in rule.body]
            ways += [self._way([], denials)] if (denials := picks_of(rule, literal)) else []
            if len(ways) == 1:
                goals += ways[0].goals
                picks += ways[0].picks
            else:
                goals.append(self._goal((literal, index), ways))
        return Way(tuple(dict.fromkeys(goals)), tuple(dict.fromkeys(picks)))

    def _way(self, literals: list[int], picks: list[Pick]) -> Way:
        literals = sorted(dict.fromkeys(reversed(literals)), key=self._depths.__getitem__)
        numbers = [self._picks.setdefault(pick, len(self._picks)) for pick in picks]
        numbers += [number for literal in literals for number in self._inlined.get(literal, ())]
        goals = [literal for literal in literals if literal not in self._inlined]
        return Way(tuple(map(self._goal, goals)), tuple(dict.fromkeys(numbers)))

    def _goal(self, key: Hashable, ways: Sequence[Way] = ()) -> int:
        if key not in self._goals:
            self._goals[key] = len(self.ways)
            self.ways.append([])
        self.ways[self._goals[key]] += ways
        return self._goals[key]

    def _add_cases(self) -> bool:
        """Make the proofs by cases derivations too, and say whether that is so of them all.

        They arise where some pick of a choice holds whatever its outcome. If only one goal reads that choice,
        the goal gets a further way: all that the picks' ways need beside them, which is their consensus.
        """
        cases: dict[int, int] = {}  # the choice of each such pick
        for choice, numbers in self.siblings.items():
            picks = [self.picks[number] for number in numbers]
            if len({pick.outcome for pick in picks}) > 1 and not all(pick.holds for pick in picks):
                return False  # the costs of several denials do not add up
            if is_two_sided(self._program, picks):
                cases |= dict.fromkeys(numbers, choice)
        readers, rests = dict[int, int](), defaultdict[int, list[Way]](list)
        for goal, ways in enumerate(self.ways if cases else ()):
            for way in ways:
                for pick in (own := cases.keys() & way.picks):
                    if len(own) > 1 or readers.setdefault(cases[pick], goal) != goal:
                        return False
                    rests[pick].append(Way(way.goals, tuple(p for p in way.picks if p != pick)))
        for choice, goal in readers.items():
            each = [self._goal(self.picks[pick], rests[pick]) for pick in self.siblings[choice]]
            self.ways[goal].append(Way(tuple(each), ()))
            self.depths |= dict.fromkeys(each, self.depths[goal])
        return True


_Span: TypeAlias = tuple[int, int]
_Position: TypeAlias = tuple[int, int, int]  # a goal, one of its ways, and how many of its steps are done


class _Price(NamedTuple):
    """What the completions of a partial derivation are taken to cost: `horizon + overlap`."""

    horizon: int = 0
    overlap: int = 0
    covered: tuple[_Span, ...] = ()


class _Schedule:
    """Lower bounds on the cost of a derivation, by dual ascent.

    Run the program as Prolog would, but with all its ways at once, and let a pick take as long as it costs,
    from the moment that it is first needed. Until a way is finished, every derivation that uses it has one
    of the picks then in progress. So the picks of a derivation cover all the time up to the last finish of
    its ways, and cost that time plus their overlap. On paths this is Dijkstra's algorithm, and is exact.

    A way takes its steps from the shallowest on, or the reverse if the schedule `is_upward`. These are as
    searches from the two ends of a path, and each is blind to detours that the other sees.
    """

    def __init__(self, graph: GoalGraph, is_upward: bool) -> None:
        self.finishes: dict[int, dict[int, int]] = {}  # of each goal's usable ways, from the earliest on
        self._spans: dict[int, _Span] = {}  # of each pick
        waiting: dict[int, list[_Position]] = {ROOT: []}
        events: list[tuple[int, _Position]] = [(0, (ROOT, 0, 0))]
        while events:
            now, (goal, index, done) = heappop(events)
            goals, picks = graph.ways[goal][index]
            step, onward = len(goals) + len(picks) - 1 - done if is_upward else done, (goal, index, done + 1)
            if done == len(goals) + len(picks):
                self.finishes.setdefault(goal, {})[index] = now
                for position in waiting.pop(goal, ()):
                    heappush(events, (now, position))
            elif step < len(picks):
                span = self._spans.setdefault(picks[step], (now, now + graph.costs[picks[step]]))
                heappush(events, (max(now, span[1]), onward))
            elif (needed := goals[step - len(picks)]) in self.finishes:
                heappush(events, (now, onward))
            else:
                for other in () if needed in waiting else range(len(graph.ways[needed])):
                    heappush(events, (now, (needed, other, 0)))
                waiting.setdefault(needed, []).append(onward)

    def after(self, price: _Price, goal: int, index: int, picks: Sequence[int]) -> _Price:
        """The price once a goal is reached in some way, which makes these new picks."""
        horizon, overlap, covered = price
        for pick in picks:
            start, end = first, last = self._spans[pick]
            apart = []
            for span in covered:
                if span[1] < start or span[0] > end:
                    apart.append(span)
                else:
                    overlap += min(end, span[1]) - max(start, span[0])
                    first, last = min(first, span[0]), max(last, span[1])
            covered = (*apart, (first, last))
        return _Price(max(horizon, self.finishes[goal][index]), overlap, covered)


class _Trees:
    """The cost of a derivation if a pick were paid for each time that it is used (Knuth, 1977).

    That is no bound, but it leads straight to derivations that are good.
    """

    def __init__(self, graph: GoalGraph) -> None:
        self.finishes: dict[int, dict[int, int]] = {}
        self._least: dict[int, int] = {}
        readers, missing = defaultdict[int, list[tuple[int, int]]](list), dict[tuple[int, int], int]()
        events: list[tuple[int, int, int]] = []

        def finish(goal: int, index: int) -> None:
            goals, picks = graph.ways[goal][index]
            total = sum(self._least[other] for other in goals) + sum(graph.costs[pick] for pick in picks)
            heappush(events, (total, goal, index))

        for goal, ways in enumerate(graph.ways):
            for index, way in enumerate(ways):
                missing[goal, index] = len(way.goals)
                for other in way.goals:
                    readers[other].append((goal, index))
                if not way.goals:
                    finish(goal, index)
        while events:
            total, goal, index = heappop(events)
            self.finishes.setdefault(goal, {})[index] = total
            self._least.setdefault(goal, total)
            for reader in readers.pop(goal, ()):
                missing[reader] -= 1
                if not missing[reader]:
                    finish(*reader)

    def after(self, price: _Price, goal: int, index: int, picks: Sequence[int]) -> _Price:
        return _Price(price.horizon + self.finishes[goal][index] - self._least[goal])


class _State(NamedTuple):
    """A partial derivation. Sets of goals and of picks are bits."""

    goals: int  # still to be reached
    picks: int
    served: dict[int, int]  # for such a goal on a cycle, the goals that wait for it and so cannot help it
    prices: tuple[_Price, ...]  # one for each guide


def cheapest(graph: GoalGraph, wanted: Wanted, monitor: Monitor) -> Iterator[frozenset[Pick]]:
    """The picks of each wanted derivation, from the cheapest on, less those that contain an earlier one's."""
    monitor.spend(2 * WAY_SECONDS * sum(map(len, graph.ways)))
    return _Search(graph, [_Schedule(graph, True), _Schedule(graph, False)]).run(wanted, monitor)


def promising(graph: GoalGraph, wanted: Wanted, monitor: Monitor) -> Iterator[frozenset[Pick]]:
    """As `cheapest`, but quick where that is not, and in no sure order."""
    monitor.spend(WAY_SECONDS * sum(map(len, graph.ways)))
    return _Search(graph, [_Trees(graph)]).run(wanted, monitor)


class _Search:
    def __init__(self, graph: GoalGraph, guides: Sequence[_Schedule | _Trees]) -> None:
        self._graph, self._guides = graph, guides
        # The highest bit is taken first. That is a shallow goal, so that its cost is soon known, or else the
        # goal that is reached last, so that goals which rest on the same ones come down to those together.
        self._goals = sorted(guides[0].finishes, key=lambda goal: -min(graph.depths[goal], SHALLOW + 1))
        self._bits = {goal: bit for bit, goal in enumerate(self._goals)}
        self._ranked = cache(self._rank)

    def run(self, wanted: Wanted, monitor: Monitor) -> Iterator[frozenset[Pick]]:
        """A state tries one way at a time, and then waits with the least price of its other ways."""
        if ROOT not in self._bits:
            return
        ages, steps, found, seen = count(0, -1), count(1), list[int](), set[tuple[int, int]]()
        pending = [(0, next(ages), 0, _State(1 << self._bits[ROOT], 0, {}, (_Price(),) * len(self._guides)))]
        seconds = STEP_SECONDS * (1 + (len(self._goals) + len(self._graph.picks)) / BITS_FOR_A_STEP)
        max_cost, max_length = wanted.max_cost, inf if wanted.max_length is None else wanted.max_length
        while pending and pending[0][0] <= max_cost:
            price, _, tried, state = heappop(pending)
            if not tried:
                if state[:2] in seen or any(state.picks & proof == proof for proof in found):
                    continue
                seen.add(state[:2])
            if not state.goals:
                found.append(state.picks)
                yield self._decoded(state.picks)
                continue
            guide, ways = self._ranked(goal := self._goals[state.goals.bit_length() - 1])
            if tried + 1 < len(ways):
                horizon, overlap, _ = self._guides[guide].after(
                    state.prices[guide], goal, ways[tried + 1], ()
                )
                heappush(pending, (max(price, horizon + overlap), next(ages), tried + 1, state))
            # Of equal prices the newest comes first, so ties are searched depth first.
            if (
                successor := self._take(state, goal, ways[tried])
            ) and successor.picks.bit_count() <= max_length:
                heappush(pending, (max([p[0] + p[1] for p in successor.prices]), next(ages), 0, successor))
            if next(steps) % AT_ONCE == 0:
                monitor.spend(AT_ONCE * (seconds + PROOF_SECONDS * len(found)))

    def _rank(self, goal: int) -> tuple[int, list[int]]:
        """The guide in which a goal ends last, since it best tells the ways apart, and those in order."""
        finishes = [guide.finishes[goal] for guide in self._guides]
        latest = max(finishes, key=lambda own: next(iter(own.values())))
        return finishes.index(latest), list(latest)

    def _take(self, state: _State, goal: int, index: int) -> _State | None:
        graph, bit, served = self._graph, 1 << self._bits[goal], dict(state.served)
        way, above, needed, picks = graph.ways[goal][index], served.pop(goal, 0) | bit, 0, state.picks
        for other in way.goals:
            needed |= 1 << self._bits[other]
            if graph.depths[other] == graph.depths[goal]:
                served[other] = served.get(other, 0) | above
        if needed & above:
            return None
        for pick in (new := [pick for pick in way.picks if not picks >> pick & 1]):
            if self._conflicts(pick, picks):
                return None
            picks |= 1 << pick
        prices = [
            guide.after(own, goal, index, new) for guide, own in zip(self._guides, state.prices, strict=True)
        ]
        return _State(state.goals ^ bit | needed, picks, served, tuple(prices))

    def _conflicts(self, number: int, made: int) -> bool:
        picks, pick = self._graph.picks, self._graph.picks[number]
        rivals = [picks[other] for other in self._graph.siblings[pick.choice] if made >> other & 1]
        return any(rival.outcome == pick.outcome or (rival.holds and pick.holds) for rival in rivals)

    def _decoded(self, picks: int) -> frozenset[Pick]:
        """An outcome makes the denials of the same choice needless."""
        made = [pick for pick, bit in zip(self._graph.picks, bin(picks)[:1:-1], strict=False) if bit == "1"]
        settled = {pick.choice for pick in made if pick.holds}
        return frozenset(pick for pick in made if pick.holds or pick.choice not in settled)
