"""A query as a graph of goals, each with the ways to reach it. The graph has no negation left."""

from collections.abc import Hashable
from typing import NamedTuple

from compile.graphs.components import strong_components
from compile.program.ground import GroundProgram
from plp.tasks.explanation.picks import Pick, goals_of, picks_of

ROOT = 0


class Way(NamedTuple):
    """Reach these goals, in this order, and then make these picks."""

    goals: tuple[int, ...]
    picks: tuple[int, ...]


class GoalGraph:
    """Goals and picks are numbered from 0, and the goal `ROOT` is the query.

    An atom is reached through any of its rules. Its negation needs every rule to fail, and a rule fails
    with any one of its conditions. That misses the worlds where a negated atom supports only itself, so
    `negates_a_cycle` says whether there may be some.
    """

    def __init__(self, program: GroundProgram, query: int) -> None:
        self.ways: list[list[Way]] = [[]]
        self.negates_a_cycle = False
        self._program = program
        self._goals: dict[Hashable, int] = {}
        self._picks: dict[Pick, int] = {}
        self._inlined: dict[int, tuple[int, ...]] = {}  # the picks of the literals that need nothing else
        self._depths: dict[int, int] = {}
        for component in strong_components([query], lambda literal: goals_of(program, literal)):
            self._add(component)
        self.ways[ROOT] = [self._way([query], [])]
        self.picks = list(self._picks)

    def _add(self, component: list[int]) -> None:
        below = [goal for literal in component for goal in goals_of(self._program, literal)]
        self.negates_a_cycle |= component[0] < 0 and component[0] in below
        depth = 1 + max((self._depths.get(goal, 0) for goal in below), default=0)
        self._depths |= dict.fromkeys(component, depth)
        for literal in component:
            ways = self._derivations(literal) if literal > 0 else [self._refutation(literal)]
            if len(component) == len(ways) == 1 and not ways[0].goals and len(ways[0].picks) <= 1:
                self._inlined[literal] = ways[0].picks
            else:
                self.ways[self._goal(literal)] = ways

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
                goals.append(self._goal((literal, index)))
                self.ways[goals[-1]] = ways
        return Way(tuple(dict.fromkeys(goals)), tuple(dict.fromkeys(picks)))

    def _way(self, literals: list[int], picks: list[Pick]) -> Way:
        """The deepest goal comes first, so that a recursion is reached from its base upwards."""
        numbers = [number for literal in literals for number in self._inlined.get(literal, ())]
        numbers += [self._picks.setdefault(pick, len(self._picks)) for pick in picks]
        goals = [literal for literal in dict.fromkeys(literals) if literal not in self._inlined]
        goals.sort(key=lambda literal: -self._depths[literal])
        return Way(tuple(map(self._goal, goals)), tuple(dict.fromkeys(numbers)))

    def _goal(self, key: Hashable) -> int:
        if key not in self._goals:
            self._goals[key] = len(self.ways)
            self.ways.append([])
        return self._goals[key]
