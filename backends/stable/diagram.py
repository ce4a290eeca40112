"""The stable models of every total choice, as decision diagrams over the coins and the guesses.

Quantifying the guesses away leaves a formula for the total choices in which some stable model has a property.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import reduce
from itertools import groupby
from typing import Generic, NamedTuple, Protocol

from backends.sdd.bdd import Graph
from backends.sdd.manager import Sums
from compile.graphs.components import Partition
from compile.logic.algebra import Algebra, F, all_of
from compile.logic.coins import Biases, Coin, Outcomes
from compile.logic.counters import at_least
from compile.logic.formulas import Formulas
from compile.monitor import Monitor
from compile.passes.guessing import Guessed
from compile.program.choices import Outcome
from compile.program.extended import skeleton, weight_rules
from compile.program.ground import WeightRule
from compile.program.structure import body_atoms, components, read_from_outside


class Diagrams(Algebra[F], Protocol[F]):
    """Equal formulas are the same diagram. The variables count from 0."""

    def literal(self, variable: int, value: bool) -> F: ...

    def branch(self, condition: F, then: F, otherwise: F) -> F: ...

    def exists(self, variables: Collection[int], left: F, right: F) -> F:
        """Where some values of the variables make both formulas true."""

    def height(self, formula: F) -> tuple[int, ...]:
        """A key that sorts formulas from the bottom of the vtree up."""

    def implicant(self, formula: F) -> dict[int, bool]:
        """Values that together make a satisfiable formula true."""

    def graph(self, roots: Sequence[F]) -> Graph | Sums: ...


class Step(NamedTuple):
    """Guesses that are quantified together, and the constraints that need them no longer than that."""

    guesses: list[int]
    constraints: list[int]


class Plan:
    """What is the same on every vtree."""

    def __init__(self, guessed: Guessed, ranks: Mapping[int, int] | None = None) -> None:
        """Guesses that nothing links are in different steps, of which a question takes only its own.

        Given a rank for each guessed atom, there is a step for each, and all are taken from the highest down.
        """
        self.guessed, program = guessed, guessed.program
        outline = skeleton(program)
        self.components = list(components(outline, program.targets))
        self.wanted = read_from_outside(outline, self.components)
        self.counters = {rule.head: group for group in weight_rules(program).values() for rule in group}
        linked, homes = Partition(), {atom: ranks[atom] if ranks else atom for atom in guessed.guesses}
        for component in self.components:
            if read := [homes[a] for atom in component for a in body_atoms(outline, atom) if a in homes]:
                linked.join(() if ranks else read)
                homes |= dict.fromkeys(component, max(read))
        self._homes, self._is_chain = {atom: linked.find(home) for atom, home in homes.items()}, bool(ranks)
        self.steps = {home: Step([], []) for home in sorted({0, *self._homes.values()}, reverse=True)}
        for atom, guess in guessed.guesses.items():
            self.steps[self._homes[atom]].guesses.append(guess)
        for atom in program.constraints:
            self.steps[self._homes.get(atom, 0)].constraints.append(atom)

    def steps_for(self, atoms: Iterable[int]) -> Iterable[int]:
        return self.steps if self._is_chain else {self._homes[a]: None for a in atoms if a in self._homes}

    def separate(self) -> Iterable[Iterable[int]]:
        """All the steps, in runs that share no guess."""
        return [self.steps] if self._is_chain else [[step] for step in self.steps]


class Models(Generic[F]):
    """Variable `n` of the diagrams is the coin `coins[n]`. A guess is a choice, and has one coin."""

    def __init__(self, plan: Plan, diagrams: Diagrams[F], coins: Sequence[Coin], monitor: Monitor) -> None:
        self.diagrams, self.coins, self._plan = diagrams, coins, plan
        self._numbers = numbers = {coin: number for number, coin in enumerate(coins)}
        program = plan.guessed.program
        outcomes = Outcomes(diagrams, lambda c: diagrams.literal(numbers[c], True), Biases(program.choices))
        self._formulas = formulas = Formulas(program, diagrams, outcomes)
        for done, component in enumerate(plan.components):
            monitor.progress(done, len(plan.components))
            if (atom := component[0]) not in plan.counters:
                formulas.define(component, plan.wanted.intersection(component))
            elif atom not in formulas.true:
                self._count(plan.counters[atom])
            if seconds := plan.guessed.rivals.get(atom):
                rival = diagrams.exists(self._variables(seconds), formulas.true[atom], diagrams.true)
                formulas.assume(atom, rival, rival)
        self._steps = {
            number: (self._variables(guesses), self._all([self.holds(-atom) for atom in constraints]))
            for number, (guesses, constraints) in plan.steps.items()
        }
        self.consistent = self._all([self._quantified(diagrams.true, steps) for steps in plan.separate()])

    def holds(self, literal: int) -> F:
        return self._formulas.has_value(abs(literal), literal > 0)

    def in_some(self, formula: F, atoms: Iterable[int]) -> F:
        """The total choices in which some stable model satisfies a formula, which reads just these atoms."""
        return self.diagrams.conjoin(self.consistent, self._quantified(formula, self._plan.steps_for(atoms)))

    def stable(self, atoms: Iterable[int]) -> F:
        """Where there is a stable model, and the guesses that bear on these atoms are those of one."""
        return self._all([self.consistent, *(self._steps[step][1] for step in self._plan.steps_for(atoms))])

    def total_choice(self, formula: F) -> dict[int, Outcome]:
        """The outcomes, in one of a formula's models, of the choices that matter to it."""
        values, biases = self.diagrams.implicant(formula), Biases(self._plan.guessed.program.choices)
        read = dict[int, Outcome].fromkeys(self.coins[variable][0] for variable in values)
        heads = [coin for coin, number in self._numbers.items() if values.get(number) or biases[coin] == 1]
        return read | {choice: outcome for choice, outcome in sorted(heads, reverse=True) if choice in read}

    def _variables(self, guesses: Iterable[int]) -> list[int]:
        return [self._numbers[guess, 0] for guess in guesses]

    def _quantified(self, formula: F, steps: Iterable[int]) -> F:
        for variables, right in map(self._steps.__getitem__, steps):
            formula = self.diagrams.exists(variables, formula, right)
        return formula

    def _all(self, formulas: Sequence[F]) -> F:
        """From the bottom of the vtree up, so that each step disturbs little of what is already conjoined."""
        diagrams = self.diagrams
        levels = groupby(sorted(formulas, key=diagrams.height), diagrams.height)
        return reduce(diagrams.conjoin, (all_of(diagrams, list(level)) for _, level in levels), diagrams.true)

    def _count(self, rules: Sequence[WeightRule]) -> None:
        """Define the heads of weight rules that differ only in their bounds."""
        diagrams, terms = self.diagrams, zip(map(self.holds, rules[0].body), rules[0].weights, strict=True)
        downwards = sorted(terms, key=lambda term: diagrams.height(term[0]), reverse=True)
        reached = at_least(
            [weight for _, weight in downwards],
            [rule.bound for rule in rules],
            lambda index, then, otherwise: diagrams.branch(downwards[index][0], then, otherwise),
            diagrams.true,
            diagrams.false,
        )
        for rule in rules:
            self._formulas.assume(rule.head, reached[rule.bound], reached[rule.bound])
