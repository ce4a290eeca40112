"""The Clark completion and the loop formulas. Together their models are the stable models (Lin and Zhao).

A formula's `holds` takes the state of each variable. Given NumPy arrays of states, it gives an array.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from operator import and_, or_
from typing import Any, NamedTuple

from compile.errors import LimitError
from compile.graphical.loops import loops
from compile.graphical.theory import FALSE, TRUE, Body, Condition, Theory, variables_of

MAX_LOOPS = 10_000
MAX_STEPS = 5_000_000  # atoms and edges read in the search for them, and in their formulas

States = Mapping[int, Any]


class Definition(NamedTuple):
    """The atom is true if and only if one of the bodies holds."""

    atom: int
    bodies: Sequence[Body]

    @property
    def scope(self) -> list[int]:
        return sorted({self.atom, *variables_of(self.bodies)})

    def holds(self, states: States) -> Any:
        return (states[self.atom] == TRUE) == _any_holds(self.bodies, states)


class LoopFormula(NamedTuple):
    """The loop's atoms are all false, unless a body holds that supports one of them from outside."""

    loop: Sequence[int]
    support: Sequence[Body]

    @property
    def scope(self) -> list[int]:
        return sorted({*self.loop, *variables_of(self.support)})

    def holds(self, states: States) -> Any:
        return _any_holds([*self.support, tuple(Condition(atom, FALSE) for atom in self.loop)], states)


def completion(theory: Theory) -> list[Definition]:
    return [Definition(atom, bodies) for atom, bodies in theory.bodies.items()]


def loop_formulas(theory: Theory, max_loops: int = MAX_LOOPS) -> list[LoopFormula]:
    """One for each loop of the positive dependency graph, from the bottom up and the smallest first."""
    formulas: list[LoopFormula] = []
    steps = 0

    def spend(work: int) -> None:
        nonlocal steps
        steps += work
        if steps > MAX_STEPS:
            raise _too_many(f"listing the program's loops takes more than the limit of {MAX_STEPS:,} steps")

    for component in theory.components:
        graph = {atom: _positive(theory.bodies.get(atom, ())) for atom in component}
        found: list[list[int]] = []
        for loop in loops(graph, spend):
            if len(formulas) + len(found) == max_loops:
                raise _too_many(f"the program has more loops than the limit of {max_loops:,}")
            spend(sum(len(theory.bodies[atom]) for atom in loop))
            found.append(loop)
        formulas += [
            _loop_formula(theory, loop) for loop in sorted(found, key=lambda loop: (len(loop), loop))
        ]
    return formulas


def _positive(bodies: Iterable[Body]) -> list[int]:
    return list(dict.fromkeys(variable for body in bodies for variable, state in body if state == TRUE))


def _loop_formula(theory: Theory, loop: list[int]) -> LoopFormula:
    inside = {Condition(atom, TRUE) for atom in loop}
    external = (body for atom in loop for body in theory.bodies[atom] if inside.isdisjoint(body))
    return LoopFormula(loop, list(dict.fromkeys(external)))


def _any_holds(bodies: Iterable[Body], states: States) -> Any:
    return reduce(or_, (reduce(and_, (states[v] == s for v, s in body), True) for body in bodies), False)


def _too_many(cause: str) -> LimitError:
    return LimitError(
        f"{cause}\nLoops can be exponentially many. 'plp export --to cnf' needs no loop formulas."
    )
