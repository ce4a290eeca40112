"""Backward induction, for policies that see the state, as in a Markov decision process.

The rules run in order, and a state is the set of true atoms that are still to be read. If each decision could
look at that state, dynamic programming would give the best policy, which no strategy can beat. So a fixed
strategy that reaches the same utility is optimal.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple, TypeAlias

import numpy as np

from backends.protocol import Unsuitable
from backends.search import TOLERANCE
from compile.graphs.components import strong_components
from compile.program.ground import NO_HEAD, GroundProgram, Rule
from compile.program.ragged import Ints
from compile.program.structure import cycles
from plp.tasks.decision.problem import Problem

MAX_STATES = 4_000
MAX_MOVES, MAX_VISITS = 500_000, 30_000_000  # states that a rule changes, and states that it looks at

_State: TypeAlias = frozenset[int]
_Moves: TypeAlias = dict[_State, list[tuple[float, _State]]]  # for each outcome, its reward and next state


class _Step(NamedTuple):
    """A rule, and what happens to the atoms once it has run."""

    decision: int | None
    heads: Sequence[int]  # one for each option of a decision, or each possible outcome
    chances: Sequence[float]  # of the outcomes
    guards: list[tuple[_State, _State]]  # it matters only where some pair's atoms are true and false
    rewards: dict[int, float]  # of the atoms that have no later rule
    finished: _State  # the atoms that no later rule derives or reads


def best_policy(problem: Problem) -> Ints:
    """Raises `Unsuitable` if there are many states, or if a decision would gain by seeing more of them."""
    program = problem.asking(term.atom for term in problem.terms)
    made = [rule.choice for rule in program.rules if rule.choice is not None]
    if problem.constraints or program.evidence or cycles(program) or len(set(made)) < len(made):
        raise Unsuitable("backward induction takes no evidence, cycle or shared choice")
    steps = list(_steps(problem, program))
    moves = _explore(steps)
    values, regret = _follow(steps, moves, _regrets(steps, moves))
    if regret > TOLERANCE * min((abs(term.value) for term in problem.terms), default=0):
        raise Unsuitable("some decision would gain by seeing the state")
    return np.array([values.get(choice, 0) for choice in problem.decisions])


def _in_order(program: GroundProgram, decisions: Collection[int | None]) -> list[Rule]:
    """The rules that depend on decisions by stage, after that stage's decisions, and others when needed."""
    rules, defining = list(program.rules), defaultdict[int, list[int]](list)
    for number, rule in enumerate(rules):
        for head in rule.heads:
            defining[head].append(number)

    def read_by(number: int) -> list[int]:
        return [other for literal in rules[number].body for other in defining[abs(literal)]]

    def stages_after(starts: Mapping[int, int]) -> dict[int, int]:
        found: dict[int, int] = {}
        for (number,) in strong_components(range(len(rules)), read_by):
            earlier = [found[other] for other in read_by(number) if other in found]
            if earlier or rules[number].choice in decisions:
                found[number] = max(starts.get(number, 0), 1 + max(earlier, default=0))
        return found

    # A decision waits for its last reader, or else all would be open at once, as in a knapsack.
    by_stage = sorted(stages_after({}).items(), key=lambda pair: pair[1])
    stages = stages_after(
        {
            other: stage - 1
            for n, stage in by_stage
            for other in read_by(n)
            if rules[other].choice in decisions
        }
    )
    roots, effects = list[int](), (number for number in stages if rules[number].choice not in decisions)
    for _, group in groupby(sorted(effects, key=stages.__getitem__), stages.__getitem__):
        stage = list(group)
        roots += [other for number in stage for other in read_by(number) if rules[other].choice in decisions]
        roots += stage
    return [rules[number] for (number,) in strong_components([*roots, *range(len(rules))], read_by)]


def _steps(problem: Problem, program: GroundProgram) -> Iterator[_Step]:
    decisions, worth = set(problem.decisions), defaultdict[int, float](float)
    for term in problem.terms:
        worth[term.atom] += term.value
    rules, readers = _in_order(program, decisions), defaultdict[int, list[Rule]](list)
    derived = {head: number for number, rule in enumerate(rules) for head in rule.heads}
    used = {abs(x): number for number, rule in enumerate(rules) for x in (*rule.heads, *rule.body)}
    for rule in rules:
        for literal in rule.body:
            readers[abs(literal)].append(rule)
    for number, rule in enumerate(rules):
        bodies, own = [rule.body], set(rule.heads) - {NO_HEAD}
        if rule.choice in decisions and not any(head in worth for head in own):
            bodies = [
                (*rule.body, *(x for x in reader.body if derived.get(abs(x), -1) < number))
                for head in own
                for reader in readers[head]
            ]
        guards = [(_State(x for x in b if x > 0), _State(-x for x in b if x < 0)) for b in bodies]
        yield _Step(
            rule.choice if rule.choice in decisions else None,
            *_outcomes(program, rule, rule.choice in decisions),
            list(dict.fromkeys(guards)),
            {head: worth[head] for head in own if head in worth and derived[head] == number},
            _State([NO_HEAD, *(abs(x) for x in (*own, *rule.body) if used[abs(x)] == number)]),
        )


def _outcomes(program: GroundProgram, rule: Rule, is_decision: bool) -> tuple[Sequence[int], Sequence[float]]:
    if rule.choice is None:
        return rule.heads, [1.0]
    chances = program.choices[rule.choice].floats
    heads = [*rule.heads, *[NO_HEAD] * (len(chances) - len(rule.heads))]
    if is_decision:
        return heads[::-1] if len(heads) == 2 else heads[:-1], []
    return [head for head, chance in zip(heads, chances, strict=True) if chance], list(filter(None, chances))


def _explore(steps: Sequence[_Step]) -> list[_Moves]:
    """For each step, where it takes the states that it changes."""
    states, found, moved, visits = {_State()}, [], 0, 0
    for step in steps:
        moves: _Moves = {}
        touched = step.finished.union(step.rewards)
        for state in states:
            for true, false in step.guards:
                if true <= state and false.isdisjoint(state):
                    moves[state] = [_move(step, state | {head}) for head in step.heads]
                    break
            else:
                if not touched.isdisjoint(state):
                    moves[state] = [_move(step, state)] * len(step.heads)
        states.difference_update(moves)
        states.update(after for outcomes in moves.values() for _, after in outcomes)
        moved, visits = moved + len(moves), visits + len(states)
        if len(states) > MAX_STATES or moved > MAX_MOVES or visits > MAX_VISITS:
            raise Unsuitable("there are too many states for backward induction")
        found.append(moves)
    return found


def _move(step: _Step, state: _State) -> tuple[float, _State]:
    return sum(value for atom, value in step.rewards.items() if atom in state), state - step.finished


def _regrets(steps: Sequence[_Step], moves: Sequence[_Moves]) -> dict[int, dict[_State, list[float]]]:
    """By decision and state, how much each option loses if all later decisions are the best."""
    future, regrets = {_State(): 0.0}, {}
    for step, moved in zip(reversed(steps), reversed(moves), strict=True):
        worth = {state: [reward + future[after] for reward, after in own] for state, own in moved.items()}
        if step.decision is None:
            future |= {state: sum(map(float.__mul__, step.chances, own)) for state, own in worth.items()}
        else:
            future |= {state: max(own) for state, own in worth.items()}
            regrets[step.decision] = {s: [future[s] - value for value in own] for s, own in worth.items()}
    return regrets


def _follow(
    steps: Sequence[_Step], moves: Sequence[_Moves], regrets: dict[int, dict[_State, list[float]]]
) -> tuple[dict[int, int], float]:
    """Give each decision the value of least expected regret. Their sum is what the strategy falls short."""
    masses, values, total = defaultdict(float, {_State(): 1.0}), {}, 0.0
    for step, moved in zip(steps, moves, strict=True):
        reached = {state: masses.pop(state) for state in sorted(masses.keys() & moved, key=sorted)}
        chances = step.chances
        if step.decision is not None:
            own, options = regrets[step.decision], range(len(step.heads))
            losses = [sum(mass * own[state][option] for state, mass in reached.items()) for option in options]
            values[step.decision] = best = losses.index(min(losses))
            chances, total = [option == best for option in options], total + losses[best]
        for state, mass in reached.items():
            for chance, (_, after) in zip(chances, moved[state], strict=True):
                masses[after] += mass * chance
    return values, total
