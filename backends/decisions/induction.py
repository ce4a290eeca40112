"""Dynamic programming over a diagram of the utility, in which decisions and chance take turns.

A strategy sends *mass* down the diagram, and its utility is the mass that reaches the end. If each decision
could take another option at each of its nodes, backward induction would give the best policy. That is a
bound, and a strategy that reaches it is optimal, as in a Markov decision process or a knapsack.

Otherwise the decisions are made in turn, and a *state* is the mass that some options leave on the nodes.
Equal states merge, and one is dropped if the bounds show that it cannot gain on another, or on a known
strategy. All of this is done in fractions.
"""

from collections.abc import Iterator, Sequence
from heapq import heapify, heappop, heappush
from itertools import pairwise
from sys import float_info
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from backends.decisions.diagrams import Diagram, Edges, Rational
from compile.errors import LimitError
from compile.monitor import Monitor
from compile.program.ragged import Ints

MASS_SECONDS, STATE_SECONDS = 3e-6, 1e-5
MAX_MASSES = 2_000_000  # in all the states at one time
MAX_COMPARED, MAX_RIVALS = 64, 200  # nodes on which states differ, and the states that each is compared with
MARGIN = 1e-12  # of a comparison in floats, relative to its terms

Masses: TypeAlias = dict[int, Rational]  # by node


class State(NamedTuple):
    reward: Rational  # of the mass that has reached nodes whose worth no decision changes
    masses: Masses
    options: tuple[Any, ...]  # the last decision's, and then this field of the state before


def best_by_induction(diagram: Diagram, monitor: Monitor) -> Ints:
    with monitor.stage("induction") as details:
        flow = _Flow(diagram)
        value, options = flow.greedy()
        details.update(nodes=len(diagram.nodes), states=1)
        if value < flow.most[0]:
            best, details["states"] = _better_than(value, flow, monitor)
            options = _unrolled(best.options) if best else options
    return np.append(options, [0]).astype(int)[diagram.steps]


class _Flow:
    """A diagram, with the `most` and the `least` that a unit of mass on each node can come to."""

    def __init__(self, diagram: Diagram) -> None:
        self._nodes, count = diagram.nodes, len(diagram.nodes)
        self.steps = [range(*ends) for ends in pairwise([*diagram.starts, count])]
        self.most: list[Rational] = [1] * count
        self.least: list[Rational] = [1] * count
        self._is_open = [False] * count  # whether those differ
        for node in reversed(range(count - 1)):
            options = self._nodes[node]
            if len(options) > 1 or any(self._is_open[target] for _, target in options[0]):
                self.most[node] = max([_worth(edges, self.most, self.least) for edges in options])
                self.least[node] = min([_worth(edges, self.least, self.most) for edges in options])
                self._is_open[node] = self.most[node] != self.least[node]
            else:
                self.most[node] = self.least[node] = sum([w * self.most[target] for w, target in options[0]])
        self._first = range(diagram.starts[0] if diagram.starts else count)

    def start(self) -> State:
        masses = {0: 1}
        return State(self.advance(masses, self._first, 0), masses, ())

    def options(self, step: range) -> range:
        return range(len(self._nodes[step.start]))

    def greedy(self) -> tuple[Rational, list[int]]:
        """The utility and the options of the strategy that always keeps the bound highest."""
        (value, masses, _), taken = self.start(), []
        for step in self.steps:
            met = [(masses[node], self._nodes[node]) for node in _within(masses, step)]
            bounds = [
                sum(
                    [
                        self.bound(mass * w, target)
                        for mass, own in met
                        if len(own) > 1
                        for w, target in own[option]
                    ]
                )
                for option in self.options(step)
            ]
            taken.append(bounds.index(max(bounds)))
            value += self.advance(masses, step, taken[-1])
        return value, taken

    def bound(self, mass: Rational, node: int) -> Rational:
        return mass * (self.most if mass > 0 else self.least)[node]

    def advance(self, masses: Masses, step: range, option: int) -> Rational:
        """Move the masses past the nodes of a step, and give the reward for those that need go no further."""
        reward, pending, nodes, is_open = 0, _within(masses, step), self._nodes, self._is_open
        heapify(pending)
        while pending:
            mass, own = masses.pop(node := heappop(pending)), nodes[node]
            for weight, target in own[option if len(own) > 1 else 0]:
                if not is_open[target]:
                    reward += mass * weight * self.most[target]
                elif target in masses:
                    masses[target] += mass * weight
                else:
                    masses[target] = mass * weight
                    if target < step.stop:
                        heappush(pending, target)
        return reward


def _worth(edges: Edges, of_gains: Sequence[Rational], of_losses: Sequence[Rational]) -> Rational:
    return sum([weight * (of_gains if weight > 0 else of_losses)[target] for weight, target in edges])


def _within(masses: Masses, step: range) -> list[int]:
    few, many = (masses, step) if len(masses) < len(step) else (step, masses)
    return [node for node in few if node in many]


def _better_than(value: Rational, flow: _Flow, monitor: Monitor) -> tuple[State | None, int]:
    """The best final state, if it beats this utility, and the most states that there were at one time.

    The mass that all states have alike is kept apart from them until its step comes.
    """
    states, shared, most = [flow.start()], Masses(), 1
    ahead: Rational = 0  # the bound of the shared mass
    for number, step in enumerate(flow.steps):
        if len(states) == 1:
            for node, mass in states[0].masses.items():
                ahead -= flow.bound(shared.get(node, 0), node)
                shared[node] = shared.get(node, 0) + mass
                ahead += flow.bound(shared[node], node)
            states[0].masses.clear()
        due = {node: shared.pop(node) for node in _within(shared, step)}
        ahead -= sum(map(flow.bound, due.values(), due))
        size = sum(len(state.masses) + len(due) for state in states) * len(flow.options(step))
        if size > MAX_MASSES:
            raise LimitError(f"dynamic programming reaches {len(states):,} states")
        seconds = MASS_SECONDS * size + STATE_SECONDS * len(states) * len(flow.options(step))
        monitor.spend(seconds, ahead=seconds * (len(flow.steps) - number))
        merged: dict[object, State] = {}
        for state in _successors(states, due, step, flow):
            bound = sum(map(flow.bound, state.masses.values(), state.masses), state.reward + ahead)
            if bound > value:
                key = frozenset(zip(state.masses, map(str, state.masses.values()), strict=True))
                if key not in merged or merged[key].reward < state.reward:
                    merged[key] = state
        if not (states := _undominated(list(merged.values()), flow)):
            return None, most
        most = max(most, len(states))
    return states[0], most


def _successors(states: Sequence[State], due: Masses, step: range, flow: _Flow) -> Iterator[State]:
    for reward, before, options in states:
        for node, mass in due.items():
            before[node] = before.get(node, 0) + mass
        for option in flow.options(step):
            masses = dict(before)
            yield State(reward + flow.advance(masses, step, option), masses, (option, options))


def _undominated(states: list[State], flow: _Flow) -> list[State]:
    """Drop each state that is surely worse than another, whatever the nodes turn out to be worth.

    The lead of one over another is least where each node is at the end of its range that favours the other.
    """
    nodes = list({node for state in states for node in state.masses})
    if len(states) < 2 or len(nodes) > MAX_COMPARED:
        return states
    table = np.array(
        [[reward, *(masses.get(node, 0) for node in nodes)] for reward, masses, _ in states], object
    )
    most, least = (np.array([1, *(own[node] for node in nodes)], object) for own in (flow.most, flow.least))
    table = table - table[0]
    scores, spreads = (table @ (most + least)), (table[:, 1:] * (most - least)[1:]).astype(float)
    scores = (scores - scores.max()).astype(float)
    margins = MARGIN * (np.abs(scores) + np.abs(spreads).sum(axis=1)) + float_info.min
    kept = np.ones(len(states), bool)
    for rival in np.argsort(-scores, kind="stable")[:MAX_RIVALS].tolist():
        if kept[rival]:
            leads = scores[rival] - scores - np.abs(spreads - spreads[rival]).sum(axis=1)
            kept &= leads <= margins + margins[rival]
    return [state for state, is_kept in zip(states, kept.tolist(), strict=True) if is_kept]


def _unrolled(options: tuple[Any, ...]) -> list[int]:
    found = []
    while options:
        option, options = options
        found.append(option)
    return found[::-1]
