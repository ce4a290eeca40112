"""The chain graph of a stratified program, in the sense of Lauritzen, Wermuth and Frydenberg (LWF).

Its components are the program's strong components. Given its parents, a component has one stable model,
so the product of its definitions and loop formulas is a conditional distribution with no normalising
constant. The edges are those that make each factor's scope complete once the parents are married.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations, product
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from compile.errors import InputError
from compile.graphical.completion import Definition, LoopFormula, completion, loop_formulas
from compile.graphical.theory import FALSE, Condition, Theory, Variable


class Prior(NamedTuple):
    variable: int
    probabilities: Sequence[Fraction]

    @property
    def scope(self) -> list[int]:
        return [self.variable]


Factor: TypeAlias = Prior | Definition | LoopFormula  # a formula is 1 where it holds, and 0 elsewhere


class Component(NamedTuple):
    members: Sequence[int]
    factors: Sequence[Factor]


@dataclass(frozen=True)
class ChainGraph:
    variables: Sequence[Variable]
    components: Sequence[Component]  # each after its parents

    @property
    def factors(self) -> list[Factor]:
        return [factor for component in self.components for factor in component.factors]

    @cached_property
    def lines(self) -> list[tuple[int, int]]:
        """The undirected edges. A component is a loop, so its loop formula joins all its members."""
        return [pair for members, _ in self.components for pair in combinations(members, 2)]

    @cached_property
    def arrows(self) -> list[tuple[int, int]]:
        """The directed edges: from a parent of a component to each member that shares a factor with it."""
        found: set[tuple[int, int]] = set()
        for members, factors in self.components:
            for scope in {frozenset(factor.scope) for factor in factors}:
                found.update(product(scope.difference(members), scope.intersection(members)))
        return sorted(found)

    def shape(self, factor: Factor) -> list[int]:
        return [len(self.variables[variable].states) for variable in factor.scope]

    def table(self, factor: Factor) -> NDArray[np.float64]:
        """The factor's values, with an axis for each variable of its scope."""
        if isinstance(factor, Prior):
            return np.array(factor.probabilities, dtype=np.float64)
        shape = self.shape(factor)
        states = dict(zip(factor.scope, np.indices(shape, sparse=True), strict=True))
        return np.broadcast_to(factor.holds(states), shape).astype(np.float64)


def chain_graph(theory: Theory) -> ChainGraph:
    if theory.constraints:
        raise InputError("a program with an integrity constraint has no chain graph")
    for members in theory.components:
        negations = {Condition(member, FALSE) for member in members}
        for atom in members:
            if not all(map(negations.isdisjoint, theory.bodies.get(atom, ()))):
                name = theory.variables[atom].name
                raise InputError(f"{name} is on a cycle through negation, so there is no chain graph")
    components = [(members, list[Factor]()) for members in theory.components]
    factors_of = {member: factors for members, factors in components for member in members}
    for variable, prior in theory.priors.items():
        factors_of[variable].append(Prior(variable, prior))
    for definition in completion(theory):
        factors_of[definition.atom].append(definition)
    for formula in loop_formulas(theory):
        factors_of[formula.loop[0]].append(formula)
    return ChainGraph(theory.variables, [Component(*component) for component in components])
