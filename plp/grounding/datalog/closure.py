"""Transitive closures, however they are written, made to extend paths from the end that the caller knows.

`p(X,Z) :- p(X,Y), p(Y,Z)` has a cubic number of ground instances. `p(X,Z) :- e(X,Y), p(Y,Z)` has a
quadratic number for `p(a,_)`, since it finds the paths from every node on the way. Both define the same
relation, in every world, as `p(X,Z) :- p(X,Y), step(Y,Z)`, where a step is what p's other clauses derive.
That has one instance for each step that can be reached from `a`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import inf
from typing import NamedTuple

from plp.grounding.auxiliary import MARK
from plp.grounding.database import Definition, Entry
from plp.language.program import QUESTIONS
from plp.language.terms import (
    Indicator,
    Struct,
    Term,
    Var,
    arguments,
    indicator,
    subterms,
    variables,
)
from plp.language.unification import substitute, variant_key

STEP = f"{MARK}step"  # wraps a goal that is to be answered without the recursive clause


class Closure(NamedTuple):
    """The recursive clause of a closure, and the positions of the arguments that are its two ends."""

    entry: Entry
    start: int
    end: int
    fixed: int | None  # the end that the recursive call shares with the head, if there is only one call

    def suits(self, given: Sequence[bool]) -> bool:
        """Whether the clause, as written, is already linear for a call that supplies these arguments."""
        if self.fixed is None:
            return False
        return given[self.fixed] or not (given[self.start] or given[self.end])

    def extending(self, fixed: int, step_first: bool = False) -> Entry:
        """The clause that keeps this end of a path where it is, and adds a step at the other.

        With `step_first` it works back from a given other end, and does not try every path for each call.
        """
        head, middle = self.entry.head, Var("_")
        ends = arguments(head)
        path = substitute(head, {variables(ends[self.start + self.end - fixed])[0]: middle})
        step = substitute(head, {variables(ends[fixed])[0]: middle})
        body = (Struct(STEP, (step,)), path) if step_first else (path, Struct(STEP, (step,)))
        clause = replace(self.entry.clause, body=body, variables=tuple(variables(*body)))
        return self.entry._replace(clause=clause)


def closure_of(rules: Sequence[Entry], has_facts: bool) -> Closure | None:
    """The closure that a predicate's rules define. Any further arguments are the same in each goal."""
    for entry in rules:
        ends = arguments(entry.head)
        if entry.clause.labels or list(ends) != variables(*ends):
            continue
        own = [goal for goal in entry.clause.body if indicator(goal) == indicator(entry.head)]
        changes = [_change(entry.head, goal) for goal in own]
        match changes:
            case [(first, middle), (second, same)] if len(entry.clause.body) == 2:
                if first != second and middle is same:
                    return Closure(entry, min(first, second), max(first, second), None)
            case [(moved, middle)] if len(rules) == 2 and not has_facts:
                if found := _linear(entry, rules[rules[0] is entry], own[0], moved, middle):
                    return found
    return None


def from_common_end(closure: Closure, own: Mapping[Indicator, Definition]) -> Entry | None:
    """The clause for calls that give both ends, which keeps the end that varies less among all the calls.

    The calls then share their paths. None if the clause is best left as it is.
    """
    predicate = indicator(closure.entry.head)
    clauses = {entry.clause for definition in own.values() for entry in definition.written}
    goals = [goal for clause in clauses if clause is not closure.entry.clause for goal in clause.body]
    questions = [entry for kind in QUESTIONS if kind in own for entry in own[kind].entries]
    terms = subterms(*goals, *(entry.head for entry in questions))
    calls = [arguments(term) for term in terms if indicator(term) == predicate]

    def variety(end: int) -> float:
        values = {args[end] for args in calls}
        return inf if variables(*values) else len(values)

    if variety(closure.start) == variety(closure.end):
        return None
    # An open query grounds every path forwards anyway, and the other calls can share its rules.
    facts = subterms(*(entry.head for entry in questions if not entry.clause.body))
    is_open = any(indicator(term) == predicate and variables(term) for term in facts)
    fixed = min(closure.start, closure.end, key=variety)
    return None if is_open and fixed == closure.fixed else closure.extending(fixed, step_first=not is_open)


def _change(head: Term, goal: Term) -> tuple[int, Var] | None:
    """Where a goal has a new variable, if it is otherwise the head."""
    pairs = enumerate(zip(arguments(head), arguments(goal), strict=True))
    match [(position, new) for position, (old, new) in pairs if old is not new]:
        case [(position, Var() as new)] if new not in arguments(head):
            return position, new
    return None


def _linear(entry: Entry, other: Entry, call: Term, moved: int, middle: Var) -> Closure | None:
    """The closure, if the goals beside the recursive call are the whole body of the other clause."""
    if other.clause.labels:
        return None
    goals = [goal for goal in entry.clause.body if goal is not call]
    exit_rule = variant_key(Struct("", (other.head, *other.clause.body)))
    for fixed, variable in enumerate(variables(entry.head)):
        if fixed != moved and variable not in variables(*goals):
            step = substitute(entry.head, {variable: middle})
            if variant_key(Struct("", (step, *goals))) == exit_rule:
                return Closure(entry, min(moved, fixed), max(moved, fixed), fixed)
    return None
