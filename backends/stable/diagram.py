"""The stable models of every total choice, as one SDD over the choices' coins and over guesses.

An atom is guessed if a choice rule or a disjunction derives it, or if it is negated within a cycle. Every
other atom is a formula. A guess is a stable model where it equals the least model of its own reduct, in
which a disjunction derives a head only if its other heads are false. That test is wrong where two heads of a
disjunction support each other. So all the atoms of such a loop are guessed, and a second copy of them ranges
over the smaller sets, none of which may satisfy the reduct. The same test serves a loop through an aggregate.
"""

from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from itertools import groupby

from backends.sdd.manager import ExactCounter, FloatCounter, Manager, Sdd
from backends.stable.layout import Vertex, lay_out
from compile.graphs.vtree import vtree
from compile.logic.algebra import agreement, all_of, any_of
from compile.logic.coins import Biases, Outcomes
from compile.logic.counters import at_least
from compile.logic.fixpoint import least_solution
from compile.monitor import Monitor
from compile.program.choices import Outcome
from compile.program.extended import head_cycles, loops, skeleton, weight_rules
from compile.program.ground import ChoiceRule, DisjunctiveRule, ExtendedRule, GroundProgram, WeightRule
from compile.program.structure import components, negated_within

HALF = Fraction(1, 2)


class StableDiagram:
    """`stable` has one model for each stable model of each total choice. There, an atom has its `values`."""

    def __init__(self, program: GroundProgram, linear: bool, budget: float | None, monitor: Monitor) -> None:
        self.program = program
        self._derived_by: dict[int, list[ExtendedRule]] = {}
        for rule in program.extended:
            for head in rule.heads:
                self._derived_by.setdefault(head, []).append(rule)
        with monitor.stage("sdd: encode") as details:
            ordered, guessed = _loops_and_guesses(program)
            self._checked = self._needing_minimality(ordered)
            demand: dict[Vertex, int] = {
                ("choice", c): len(program.choices[c].probabilities) for c in program.used_choices
            }
            demand |= dict.fromkeys(guessed, 1) | dict.fromkeys(self._checked, 2)
            self._layout = layout = lay_out(program, demand, linear)
            details.update(guesses=len(demand) - len(program.used_choices), width=layout.tree.width)
        with monitor.stage("sdd: compile") as details:
            self.manager = manager = Manager(vtree(layout.tree, layout.variables), layout.tree.width, budget)
            self.coins = {
                (choice, outcome): variable
                for choice in program.used_choices
                for outcome, variable in enumerate(layout.owned["choice", choice])
            }
            guesses = {atom: layout.owned[atom][0] for atom in (*guessed, *self._checked)}
            self.guesses = list(guesses.values())
            self.values: dict[int, Sdd] = {atom: manager.literal(guess) for atom, guess in guesses.items()}
            self.stable = self._compile(ordered, monitor)
            details.update(variables=len(layout.variables), elements=manager.size)

    def counter(self, exact: bool) -> FloatCounter | ExactCounter:
        """Weighs formulas over the coins alone."""
        weights, biases = [(HALF, HALF)] * self.manager.variable_count, Biases(self.program.choices)
        for coin, variable in self.coins.items():
            weights[variable - 1] = biases[coin], 1 - biases[coin]
        return ExactCounter(weights) if exact else FloatCounter(weights)

    def total_choice(self, formula: Sdd) -> dict[int, Outcome]:
        """The outcomes, in one of a formula's models, of the choices that matter to it."""
        literals, biases = set(self.manager.implicant(formula)), Biases(self.program.choices)
        read = {choice for (choice, _), variable in self.coins.items() if {variable, -variable} & literals}
        heads = [coin for coin, variable in self.coins.items() if variable in literals or biases[coin] == 1]
        return dict.fromkeys(read) | {choice: outcome for choice, outcome in heads[::-1] if choice in read}

    def holds(self, literal: int, values: Mapping[int, Sdd] | None = None) -> Sdd:
        """Where a literal is true. Only a positive one is read from other `values`, as in a reduct."""
        if literal < 0:
            return self.manager.negate(self.values[-literal])
        return (self.values if values is None else values)[literal]

    def _needing_minimality(self, ordered: list[list[int]]) -> dict[int, None]:
        cyclic, found = {head for head, _ in head_cycles(self.program, ordered)}, dict[int, None]()
        for loop in ordered:
            rules = (rule for atom in loop for rule in self._derived_by.get(atom, ()))
            counted = {literal for rule in rules if type(rule) is WeightRule for literal in rule.body}
            if not cyclic.isdisjoint(loop) or not counted.isdisjoint(loop):
                found |= dict.fromkeys(loop)
        return found

    def _compile(self, ordered: list[list[int]], monitor: Monitor) -> Sdd:
        manager, coins = self.manager, self.coins
        self._outcomes = Outcomes(manager, lambda c: manager.literal(coins[c]), Biases(self.program.choices))
        self._counters = weight_rules(self.program)
        self._reached: dict[WeightRule, Sdd] = {}
        conditions = []
        for done, loop in enumerate(ordered):
            monitor.progress(done, len(ordered))
            conditions += [self._minimal(loop)] if loop[0] in self._checked else self._founded(loop)
        return _conjunction(manager, [*conditions, *(self.holds(-atom) for atom in self.program.constraints)])

    def _founded(self, loop: list[int]) -> list[Sdd]:
        """Define a loop's atoms by its least model, and give the conditions that the guesses agree."""
        manager, members = self.manager, set(loop)
        equations = {
            atom: [
                (
                    all_of(manager, [*self._each(b for b in body if b not in members), guard]),
                    list(members.intersection(body)),
                )
                for body, guard in self._supports(atom, self.values)
                if atom not in body
            ]
            for atom in loop
        }
        if len(loop) == 1:
            derived = {atom: any_of(manager, [known for known, _ in equations[atom]]) for atom in loop}
        else:
            derived = least_solution(manager, equations, loop, self._layout.rank.__getitem__)
        conditions = [agreement(manager, self.values[a], derived[a]) for a in loop if a in self.values]
        self.values.update((atom, derived[atom]) for atom in loop if atom not in self.values)
        return conditions

    def _minimal(self, loop: list[int]) -> Sdd:
        """Where the guesses for a loop satisfy its rules, and no smaller set satisfies their reduct."""
        manager, copies = self.manager, {atom: self._layout.owned[atom][1] for atom in loop}
        smaller = {atom: manager.literal(copy) for atom, copy in copies.items()}
        within = [manager.disjoin(self.values[atom], manager.negate(smaller[atom])) for atom in loop]
        differs = any_of(manager, [manager.conjoin(self.values[a], manager.negate(smaller[a])) for a in loop])
        reduct = self._clauses(loop, ChainMap(smaller, self.values))
        has_rival = manager.exists(copies.values(), _conjunction(manager, [*reduct, *within, differs]))
        return _conjunction(manager, [*self._clauses(loop, self.values), manager.negate(has_rival)])

    def _clauses(self, loop: list[int], values: Mapping[int, Sdd]) -> Iterator[Sdd]:
        """Where these values satisfy each of a loop's rules in the reduct by the guesses."""
        manager = self.manager
        for atom in loop:
            for body, guard in self._supports(atom, values):
                applies = all_of(manager, [*self._each(body, values), guard])
                yield manager.disjoin(values[atom], manager.negate(applies))

    def _supports(self, atom: int, values: Mapping[int, Sdd]) -> Iterator[tuple[tuple[int, ...], Sdd]]:
        """The ways to derive an atom: each is a body, and a formula that must hold besides."""
        manager = self.manager
        for heads, body, choice, _ in self.program.definitions.get(atom, ()):
            if choice is None:
                yield body, manager.true
            else:
                outcomes = [self._outcomes(choice, i) for i, head in enumerate(heads) if head == atom]
                yield body, any_of(manager, outcomes)
        for rule in self._derived_by.get(atom, ()):
            match rule:
                case ChoiceRule():
                    yield rule.body, self.values[atom]
                case DisjunctiveRule():
                    others = self._each((head for head in rule.heads if head != atom), values)
                    yield rule.body, manager.negate(any_of(manager, others))
                case WeightRule() if atom in self._checked:
                    yield (), self._count([rule], values)[rule]
                case WeightRule():
                    if rule not in self._reached:
                        self._reached |= self._count(self._counters[rule.body, rule.weights], values)
                    yield (), self._reached[rule]

    def _each(self, literals: Iterable[int], values: Mapping[int, Sdd] | None = None) -> list[Sdd]:
        """The literals' formulas from the bottom of the vtree up, the order in which they combine cheaply."""
        return [self.holds(x, values) for x in sorted(literals, key=self._depth, reverse=True)]

    def _depth(self, literal: int) -> int:
        return self._layout.depth[abs(literal)]

    def _count(self, rules: Sequence[WeightRule], values: Mapping[int, Sdd]) -> dict[WeightRule, Sdd]:
        """The bodies of weight rules that differ only in their bounds."""
        manager = self.manager
        terms = sorted(zip(rules[0].body, rules[0].weights, strict=True), key=lambda t: self._depth(t[0]))
        branch = [_branching(manager, self.holds(literal, values)) for literal, _ in terms]
        reached = at_least(
            [weight for _, weight in terms],
            [rule.bound for rule in rules],
            lambda index, then, otherwise: branch[index](then, otherwise),
            manager.true,
            manager.false,
        )
        return {rule: reached[rule.bound] for rule in rules}


def _loops_and_guesses(program: GroundProgram) -> tuple[list[list[int]], list[int]]:
    """The loops, each after those that it reads positively or across components, and the atoms to guess."""
    outline, ordered, guessed = skeleton(program), [], []
    for component in components(outline, [*program.targets, *outline.definitions]):
        ordered += [loop for loop in loops(outline, component) if loop[0] <= program.atom_count]
        guessed += [atom for atom in negated_within(outline, component) if atom <= program.atom_count]
    return ordered, guessed


def _branching(manager: Manager, condition: Sdd) -> Callable[[Sdd, Sdd], Sdd]:
    conjoin, disjoin, negation = manager.conjoin, manager.disjoin, manager.negate(condition)
    return lambda then, otherwise: disjoin(conjoin(condition, then), conjoin(negation, otherwise))


def _conjunction(manager: Manager, formulas: Sequence[Sdd]) -> Sdd:
    """From the leaves of the vtree up, so that each step disturbs little of what is already conjoined."""

    def place(formula: Sdd) -> tuple[int, int]:
        node = formula.vtree()
        return (0, 0) if node is None else (node.var_count(), node.position())

    groups = (all_of(manager, list(group)) for _, group in groupby(sorted(formulas, key=place), place))
    return reduce(manager.conjoin, groups, manager.true)
