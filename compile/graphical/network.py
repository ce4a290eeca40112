"""The Bayesian network of an acyclic program.

An atom's table is a noisy-or of its rules. One that would have too many rows is split into a chain of
auxiliary nodes, so the network stays linear in the program.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import count, product
from math import prod
from typing import NamedTuple

from compile.errors import InputError
from compile.graphical.theory import BOOLEAN, TRUE, Body, Condition, Theory, Variable, variables_of

MAX_ROWS = 64  # of a table, unless its one parent has more states

Row = tuple[Fraction, ...]


class Cause(NamedTuple):
    """Where the body holds, the node is true with this probability, independently of other causes."""

    body: Body
    strength: Fraction = Fraction(1)


@dataclass(frozen=True)
class BayesianNetwork:
    """The theory's variables keep their numbers. `order` lists the nodes, each after its parents."""

    variables: Sequence[Variable]
    order: Sequence[int]
    priors: Mapping[int, Row]
    causes: Mapping[int, Sequence[Cause]]

    def parents(self, node: int) -> list[int]:
        return variables_of(cause.body for cause in self.causes.get(node, ()))

    def row_count(self, node: int) -> int:
        return prod(len(self.variables[parent].states) for parent in self.parents(node))

    def rows(self, node: int) -> Iterator[Row]:
        """The node's distribution for each state of its parents, the last parent changing fastest."""
        if node in self.priors:
            yield self.priors[node]
            return
        parents = self.parents(node)
        causes = [(frozenset(cause.body), 1 - cause.strength) for cause in self.causes[node]]
        known: dict[tuple[bool, ...], Row] = {}
        frames = ([(parent, s) for s in range(len(self.variables[parent].states))] for parent in parents)
        for given in map(frozenset, product(*frames)):
            active = tuple([body <= given for body, _ in causes])
            if active not in known:
                fails = Fraction(prod(failure for (_, failure), on in zip(causes, active, strict=True) if on))
                known[active] = 1 - fails, fails
            yield known[active]


def bayesian_network(theory: Theory, max_rows: int = MAX_ROWS) -> BayesianNetwork:
    """`max_rows` is at least 4, which a node with two Boolean parents needs."""
    switches = _private_switches(theory)
    splitter = _Splitter(theory.variables, max_rows)
    for node, *others in theory.components:
        if others or node in variables_of(theory.bodies.get(node, ())):
            raise InputError(
                f"{theory.variables[node].name} depends on itself, so there is no Bayesian network"
            )
        if node in theory.bodies:
            splitter.define(node, [_cause(body, switches) for body in theory.bodies[node]])
    priors = {node: prior for node, prior in theory.priors.items() if node not in switches}
    return BayesianNetwork(splitter.variables, [*priors, *splitter.causes], priors, splitter.causes)


def _private_switches(theory: Theory) -> dict[int, Fraction]:
    """The choices that only turn one rule on or off. They go into its head's table, and need no node."""
    uses = Counter(condition for bodies in theory.bodies.values() for body in bodies for condition in body)
    switches = (
        n for n, variable in enumerate(theory.variables) if variable.choice and variable.states == BOOLEAN
    )
    return {node: theory.priors[node][TRUE] for node in switches if uses[Condition(node, TRUE)] == 1}


def _cause(body: Body, switches: Mapping[int, Fraction]) -> Cause:
    if body and body[-1].variable in switches:
        return Cause(body[:-1], switches[body[-1].variable])
    return Cause(body)


class _Splitter:
    def __init__(self, variables: Sequence[Variable], max_rows: int) -> None:
        self.variables = list(variables)
        self.causes: dict[int, list[Cause]] = {}
        self._max_rows = max_rows
        self._numbers = count(1)

    def define(self, node: int, causes: list[Cause]) -> None:
        if len(variables_of(cause.body for cause in causes)) > 1:
            causes = self._few([Cause(self._short(body), strength) for body, strength in causes])
        self.causes[node] = causes

    def _short(self, body: Body) -> Body:
        """An equivalent body that fits in a table."""
        kept: Body = ()
        for condition in body:
            if 2 * len(self.variables[condition.variable].states) > self._max_rows:
                condition = self._node("Is", [Cause((condition,))])
            if not self._fits(*kept, condition):
                kept = (self._node("And", [Cause(kept)]),)
            kept += (condition,)
        return kept

    def _few(self, causes: list[Cause]) -> list[Cause]:
        """Equivalent causes that fit in a table together."""
        kept: list[Cause] = []
        read: set[Condition] = set()
        for cause in causes:
            if not self._fits(*read, *cause.body):
                earlier = self._node("Or", kept)
                kept, read = [Cause((earlier,))], {earlier}
                if not self._fits(earlier, *cause.body):
                    cause = Cause((self._node("And", [cause]),))
            kept.append(cause)
            read.update(cause.body)
        return kept

    def _fits(self, *conditions: Condition) -> bool:
        parents = variables_of([conditions])
        return prod(len(self.variables[parent].states) for parent in parents) <= self._max_rows

    def _node(self, kind: str, causes: list[Cause]) -> Condition:
        self.causes[len(self.variables)] = causes
        self.variables.append(Variable(f"{kind}_{next(self._numbers)}", is_auxiliary=True))
        return Condition(len(self.variables) - 1, TRUE)
