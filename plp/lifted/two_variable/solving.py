"""From an acyclic program with two variables a rule to the sums that answer it, and their values."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import product
from math import prod
from typing import Any

from backends.lifted.precision import WIDE, reported
from backends.lifted.two_variable.diagrams import Formula
from backends.lifted.two_variable.grounding import grounding_seconds
from backends.lifted.two_variable.logic import Logic
from backends.lifted.two_variable.sums import Sum, Sums
from backends.protocol import Number
from compile.errors import ImpossibleEvidence, LimitError
from compile.monitor import Monitor, Notice
from compile.source import Location
from plp.grounding.herbrand import CONSTANTS_PER_GROWTH
from plp.grounding.options import GroundingOptions
from plp.language.printing import show
from plp.language.program import Program
from plp.language.terms import Term, Var, arguments, indicator, is_ground, split_sign
from plp.lifted.forms import Obstacle
from plp.lifted.two_variable import questions
from plp.lifted.two_variable.binding import Bindings
from plp.lifted.two_variable.populations import BETWEEN, range_of
from plp.lifted.two_variable.rules import EQUALITIES, Rules, literals
from plp.lifted.two_variable.symmetry import Symmetry, instance
from plp.lifted.two_variable.translation import Translation

STEPS_A_SECOND = 500_000  # of work on formulas
MAX_STEPS = 5_000_000


class TwoVariableProgram:
    """A program's questions as formulas. Raises an `Obstacle` if about `patience` seconds do not do it."""

    def __init__(self, program: Program, rules: Rules, options: GroundingOptions, patience: float) -> None:
        self._options, clauses = options, rules.clauses
        self._queries, self._evidence = questions.queries(clauses), questions.evidence(clauses)
        self._place = (self._queries[0].clause if self._queries else program.clauses[0]).location
        self._warnings: Sequence[Notice] = ()
        with self._as_obstacle():
            named = self._domain(program, rules)
        self.size = len(named) if options.domain is None else options.domain
        self._logic = Logic(min(MAX_STEPS, patience * STEPS_A_SECOND))
        self._translation = Translation(self._logic, clauses, options.over_constants)
        self._symmetry = Symmetry(clauses, self._evidence, named, self.size)
        self._sums = Sums(self._logic, max(self.size, 1))
        self._formulas: dict[Term, list[Formula]] = {}  # of the representative of each query
        self._planned: dict[Term, Sum] = {}
        with self._as_obstacle():
            self._given = [self._translation.sentences(goal, c.location) for goal, c in self._evidence]
            for goal, clause in self._queries:
                for sample in self._symmetry.samples(goal) if not is_ground(goal) else [()]:
                    self._logic.spend(10)
                    if (typical := self._typical(goal, sample)) not in self._formulas:
                        self._formulas[typical] = self._translation.sentences(typical, clause.location)

    def grounding_seconds(self) -> float:
        """An estimate of the time that grounding and solving would take instead."""
        formulas = [f for some in (*self._given, *self._formulas.values()) for f in some]
        asked = len(self._queries) + len(self._evidence)
        everyone = not all(is_ground(goal) for goal, _ in self._queries)
        return grounding_seconds(self._logic, formulas, self.size, self.size if everyone else asked)

    def plan(self, exact: bool, patience: float) -> float:
        """Make the sums, within about `patience` seconds, and estimate the time to evaluate them."""
        self._logic.budget = min(MAX_STEPS, patience * STEPS_A_SECOND)
        with self._as_obstacle():
            given = self._all_given(len(self._given))
            for typical, formulas in self._formulas.items():
                self._planned[typical] = self._sums.of([*given, *formulas])
            self._sums.of(given)
        return self._sums.seconds(exact)

    @property
    def classes(self) -> int:
        """The most classes of types that any of the planned sums counts."""
        return max((len(count.classes) for count in self._sums.counts), default=1)

    def solve(self, exact: bool, monitor: Monitor) -> dict[str, Number]:
        """The probability of each ground query, and of each instance of another that can be true."""
        from backends.lifted.two_variable.counting import Counter

        for notice in self._warnings:
            monitor.warn(*notice)
        self._logic.budget = MAX_STEPS
        counter = Counter(monitor)
        value: Callable[[Sum], Any] = counter.exact if exact else counter.rounded
        with monitor.stage("lifted: count") as details:
            details.update(sums=len(self._sums.counts), classes=self.classes)
            given = value(self._sums.of(self._all_given(len(self._given))))
            if not given:
                raise self._impossible(value)
            joint = {typical: value(weights) for typical, weights in self._planned.items()}
            found = {
                goal: p / given if exact else reported(WIDE.divide(p, given)) for goal, p in joint.items()
            }

            @cache
            def is_possible(typical: Term) -> bool:
                return bool(joint[typical] or (self._given and value(self._sums.of(self._formulas[typical]))))

            return {
                show(ground): found[typical]
                for goal, _ in self._queries
                for ground, typical in self._instances(goal, is_possible)
            }

    def _instances(self, goal: Term, is_possible: Callable[[Term], bool]) -> Iterator[tuple[Term, Term]]:
        """Each instance that is to be listed, with its representative."""
        if is_ground(goal):
            yield goal, self._typical(goal, ())
            return
        room = self._options.max_growth * CONSTANTS_PER_GROWTH
        samples = {(self._typical(goal, sample)): sample for sample in self._symmetry.samples(goal)}
        found: list[tuple[tuple[Term, ...], Term]] = []
        for typical, sample in samples.items():
            if not is_possible(typical):
                continue
            if (count := prod(map(self._symmetry.alike, set(sample)))) > room:
                raise LimitError(
                    f"{show(goal)} has {count:,} instances or more, too many to list\n"
                    "Ask about particular constants, or raise --max-growth."
                )
            if len(set(sample)) == 1:
                values = [(constant,) * len(sample) for constant in self._symmetry.like(goal, sample[:1])[0]]
            else:
                values = [pair for pair in product(*self._symmetry.like(goal, sample)) if pair[0] != pair[1]]
            found += ((some, typical) for some in values)
        found.sort(key=lambda item: list(map(self._symmetry.rank, item[0])))
        yield from ((instance(goal, some), typical) for some, typical in found)

    def _typical(self, goal: Term, sample: Sequence[Term]) -> Term:
        return self._symmetry.representative(instance(goal, sample) if sample else goal)

    def _all_given(self, count: int) -> list[Formula]:
        return [formula for formulas in self._given[:count] for formula in formulas]

    def _impossible(self, value: Callable[[Sum], Any]) -> ImpossibleEvidence:
        """Name the first observation that the ones before it rule out."""
        position = bisect_left(
            range(len(self._given) - 1), True, key=lambda n: not value(self._sums.of(self._all_given(n + 1)))
        )
        goal, clause = self._evidence[position]
        atom, positive = split_sign(goal)
        cause = f"it cannot be that {show(atom)} is {'true' if positive else 'false'}"
        if position and value(self._sums.of(self._given[position])):
            cause += ", given the observations before it"
        return ImpossibleEvidence(f"the evidence has probability 0: {cause}", clause.location)

    def _domain(self, program: Program, rules: Rules) -> list[Term]:
        """The program's constants, and any that only built-ins name, over which no variable may range."""
        options, constants = self._options, dict.fromkeys(program.constants)
        ranging = options.over_constants
        if not ranging:
            bindings = Bindings(rules.clauses, len(constants))
            for goal, clause in [*self._queries, *self._evidence]:
                bindings.ask(goal, clause)
            self._warnings, ranging = list(bindings.warnings), bindings.ranges_over_constants
        if ranging and not (constants or options.domain):
            raise Obstacle("variables range over the constants, but there is none", self._place)
        for term, place in _built_in_constants(rules, [*self._queries, *self._evidence]):
            if ranging and term not in constants:
                raise Obstacle(
                    f"variables range over the constants, but only a built-in names {show(term)}", place
                )
            constants[term] = None
        return list(constants)

    @contextmanager
    def _as_obstacle(self) -> Iterator[None]:
        try:
            yield
        except LimitError:
            message = "the constants must fall into few types, but the rules and questions make too many"
            raise Obstacle(message, self._place) from None
        except RecursionError:
            raise Obstacle("the rules must not nest as deeply as these do", self._place) from None


def _built_in_constants(rules: Rules, asked: Sequence[questions.Asked]) -> Iterator[tuple[Term, Location]]:
    bodies = (
        (clause.body, clause) for clauses in rules.clauses.values() for clause in clauses if clause.body
    )
    for goals, clause in [*bodies, *(([goal], clause) for goal, clause in asked)]:
        for goal in literals(goals):
            if indicator(goal) == BETWEEN:
                terms: Sequence[Term] = [*(range_of(goal) or ()), arguments(goal)[2]]
            else:
                terms = arguments(goal) if indicator(goal) in EQUALITIES else ()
            yield from ((term, clause.location) for term in terms if type(term) is not Var)
