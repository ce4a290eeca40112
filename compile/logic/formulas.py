"""The well-founded model of every world at once: for each atom, the formulas that say where it holds."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Generic

from compile.graphs.components import strong_components
from compile.logic.algebra import Algebra, F, all_of, any_of
from compile.logic.fixpoint import Equations, least_solution, rounds_needed
from compile.program.ground import GroundProgram, Rule
from compile.program.structure import body_atoms, is_cyclic, negated_within


class Formulas(Generic[F]):
    """An atom is true where `true[atom]` holds, false where `possible[atom]` fails, and otherwise undefined.

    `outcome(choice, index)` gives an outcome's formula. Components are defined from the bottom up.
    """

    def __init__(
        self,
        program: GroundProgram,
        algebra: Algebra[F],
        outcome: Callable[[int, int], F],
        rank: Callable[[int], int] | None = None,
    ) -> None:
        self.true: dict[int, F] = {}
        self.possible: dict[int, F] = {}
        self._program = program
        self._algebra = algebra
        self._outcome = outcome
        self._rank = rank
        self._three_valued = False  # until some atom is, the two formulas of each are one

    def define(self, component: list[int], wanted: Collection[int] | None = None) -> None:
        """Find the formulas of a strong component, or at least of its wanted atoms."""
        if is_cyclic(self._program, component) and negated_within(self._program, component):
            self._alternate(component)
            return
        wanted = component if wanted is None else wanted
        true = possible = self._least(component, wanted, self.true, self.possible)
        if self._three_valued and not all(map(self._is_two_valued, self._read_by(component))):
            possible = self._least(component, wanted, self.possible, self.true)
        self.true |= true
        self.possible |= possible

    def assume(self, atom: int, true: F, possible: F) -> None:
        """Let later components read these formulas for an atom."""
        self.true[atom], self.possible[atom] = true, possible
        self._three_valued = self._three_valued or true != possible

    def observe(self, atom: int, value: bool) -> F:
        """Where the atom has this value. From now on it is that constant, as it is given the evidence."""
        condition = self.has_value(atom, value)
        self.true[atom] = self.possible[atom] = self._algebra.true if value else self._algebra.false
        return condition

    def has_value(self, atom: int, value: bool) -> F:
        return self.true[atom] if value else self._algebra.negate(self.possible[atom])

    def undefined(self, atom: int) -> F:
        return self._algebra.conjoin(self.possible[atom], self._algebra.negate(self.true[atom]))

    def _is_two_valued(self, atom: int) -> bool:
        return atom not in self.true or self.true[atom] == self.possible[atom]

    def _read_by(self, component: list[int]) -> Iterable[int]:
        return (other for atom in component for other in body_atoms(self._program, atom))

    def _alternate(self, component: list[int]) -> None:
        """The alternating fixpoint: what is true grows, and what is possible shrinks."""
        self._three_valued = True
        self.true |= dict.fromkeys(component, self._algebra.false)
        self.possible |= dict.fromkeys(component, self._algebra.true)
        loops = self._positive_loops(component)
        leader = {atom: loop[0] for loop in loops for atom in loop}
        reads = {loop[0]: {leader.get(atom, 0) for atom in self._read_by(loop)} for loop in loops}
        rounds = rounds_needed(reads) if len(loops) == len(component) else len(component) + 1
        for _ in range(rounds):
            before = [(self.true[atom], self.possible[atom]) for atom in component]
            for loop in loops:
                self.possible |= self._least(loop, loop, self.possible, self.true)
                self.true |= self._least(loop, loop, self.true, self.possible)
            if before == [(self.true[atom], self.possible[atom]) for atom in component]:
                break

    def _positive_loops(self, component: list[int]) -> list[list[int]]:
        members, definitions = set(component), self._program.definitions
        return list(
            strong_components(
                component, lambda a: [b for r in definitions[a] for b in r.body if b in members]
            )
        )

    def _least(
        self, atoms: list[int], wanted: Collection[int], positive: Mapping[int, F], negative: Mapping[int, F]
    ) -> dict[int, F]:
        """The least model of these atoms, with other atoms and all negations read from the given formulas."""
        members, definitions = set(atoms), self._program.definitions
        equations: Equations[F] = {
            atom: [
                (self._known(atom, rule, members, positive, negative), list(members.intersection(rule.body)))
                for rule in definitions.get(atom, ())
                if atom not in rule.body
            ]
            for atom in atoms
        }
        if len(atoms) == 1:
            return {atom: any_of(self._algebra, [known for known, _ in equations[atom]]) for atom in atoms}
        return least_solution(self._algebra, equations, wanted, self._rank)

    def _known(
        self, atom: int, rule: Rule, unknown: set[int], positive: Mapping[int, F], negative: Mapping[int, F]
    ) -> F:
        algebra = self._algebra
        parts = [
            positive[b] if b > 0 else algebra.negate(negative[-b]) for b in rule.body if b not in unknown
        ]
        if rule.choice is not None:
            outcomes = [self._outcome(rule.choice, i) for i, head in enumerate(rule.heads) if head == atom]
            parts.append(any_of(algebra, outcomes))
        return all_of(algebra, parts)
