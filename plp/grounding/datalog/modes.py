"""Which clauses clingo can ground, and how each of their goals is to be solved.

clingo takes a clause if its atoms are function-free and, read from left to right, it binds all its
variables. Any goal that is not such an atom is delegated to the resolver through a callback.
"""

from collections.abc import Sequence
from enum import Enum, auto
from functools import cache
from itertools import product
from math import prod
from typing import NamedTuple

from plp.grounding.auxiliary import DOMAIN, OPEN
from plp.grounding.database import Database, Entry
from plp.grounding.rewrite import instance_variables
from plp.language.goals import compared_variables, outer_variables
from plp.language.program import Clause
from plp.language.terms import (
    Indicator,
    Term,
    Var,
    arguments,
    indicator,
    is_ground,
    operands,
    split_sign,
    variables,
)

MAX_RULES = 200  # for one predicate: clingo tries each rule in every round, where the resolver has an index
MAX_BRANCHES = 16
IDENTITY = {"=": "=", "==": "=", "\\=": "!=", "\\==": "!="}  # on ground terms, as clingo writes them


class OpenAnswer(Exception):
    """A delegated goal left a variable open or tested it while open, which Datalog cannot express."""


class Pattern(NamedTuple):
    """A predicate, and which of its arguments a call supplies."""

    predicate: Indicator
    bound: tuple[bool, ...]


class Method(Enum):
    CALL = auto()
    ABSENT = auto()  # the negation of an atom that only facts define
    COMPARE = auto()
    CONSTANT = auto()
    DELEGATE = auto()


class Step(NamedTuple):
    method: Method
    goal: Term
    inputs: list[Var]
    outputs: list[Var]


class Plan(NamedTuple):
    """One branch of one clause, for one pattern."""

    entry: Entry
    steps: list[Step]


def is_flat(atom: Term) -> bool:
    return all(type(arg) is Var or is_ground(arg) for arg in arguments(atom))


def is_fact(clause: Clause) -> bool:
    return not clause.body and not clause.variables and (not clause.labels or clause.distribution is not None)


def pattern_of(atom: Term, bound: Sequence[Var]) -> Pattern:
    return Pattern(indicator(atom), tuple(type(arg) is not Var or arg in bound for arg in arguments(atom)))


class Modes:
    def __init__(self, database: Database) -> None:
        self._own = database.own
        self.plans = cache(self._plans)
        self.rules = cache(self._rules)
        self.is_certain_table = cache(self._is_certain_table)

    def _rules(self, predicate: Indicator) -> list[Entry]:
        return [entry for entry in self._own[predicate].entries if not is_fact(entry.clause)]

    def _is_certain_table(self, predicate: Indicator) -> bool:
        return not any(e.clause.labels for e in self._own[predicate].entries if is_fact(e.clause))

    def _plans(self, pattern: Pattern) -> list[Plan] | None:
        """A plan for each branch of each rule, or None if clingo cannot take them all."""
        if pattern.predicate not in self._own or len(self.rules(pattern.predicate)) > MAX_RULES:
            return None
        plans = []
        for entry in self.rules(pattern.predicate):
            branches = _branches(entry.clause.body)
            if branches is None or not all(map(is_flat, entry.clause.heads)):
                return None
            for goals in branches:
                if (steps := self._steps(entry, goals, pattern)) is None:
                    return None
                plans.append(Plan(entry, steps))
        return plans

    def _steps(self, entry: Entry, goals: list[Term], pattern: Pattern) -> list[Step] | None:
        given = zip(arguments(entry.head), pattern.bound, strict=True)
        bound = set(variables(*(arg for arg, is_bound in given if is_bound)))
        needed = instance_variables(entry.clause) if entry.clause.labels else variables(entry.head)
        visible = {*needed, *outer_variables(goals)}
        steps = []
        for goal in goals:
            inputs = [variable for variable in variables(goal) if variable in bound]
            outputs = [variable for variable in outer_variables([goal]) if variable not in bound]
            if visible.intersection(variables(goal)).difference(inputs, outputs):
                return None  # a negation reads a variable that is bound only later
            if not bound.issuperset(compared_variables(goal)):
                return None
            if outputs or indicator(goal)[0] not in (DOMAIN, OPEN):
                steps.append(Step(self._method(goal, inputs), goal, inputs, outputs))
            bound.update(outputs)
        return steps if bound.issuperset(needed) else None

    def _method(self, goal: Term, inputs: list[Var]) -> Method:
        atom, positive = split_sign(goal)
        name, arity = predicate = indicator(atom)
        free = [arg for arg in arguments(atom) if type(arg) is Var and arg not in inputs]
        if not is_flat(atom):
            return Method.DELEGATE
        if positive and name == DOMAIN:
            return Method.CONSTANT
        if positive and name in IDENTITY and arity == 2 and len(free) <= (name == "="):
            return Method.COMPARE
        if predicate not in self._own:
            return Method.DELEGATE
        if positive:
            return Method.CALL
        wildcards = all(variable.name == "_" for variable in free)
        decidable = not free or (wildcards and self.is_certain_table(predicate))
        return Method.ABSENT if decidable and not self.rules(predicate) else Method.DELEGATE


def _branches(body: Sequence[Term]) -> list[list[Term]] | None:
    """The body's disjunctions multiplied out. One that is nested in another stays a single goal."""
    options = [[operands(branch, ",") for branch in operands(goal, ";")] for goal in body]
    if prod(map(len, options)) > MAX_BRANCHES:
        return None
    return [[goal for part in parts for goal in part] for parts in product(*options)]
