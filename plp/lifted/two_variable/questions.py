"""A program's queries and evidence, where they can be listed without grounding."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from plp.language.goals import outer_variables
from plp.language.program import EVIDENCE, QUERY, Clause
from plp.language.terms import NOT, Indicator, Struct, Term, arguments, indicator, is_ground, variables
from plp.language.unification import Bindings, substitute, unify
from plp.lifted.forms import Obstacle
from plp.lifted.two_variable.populations import MAX_LISTED, is_fact, population

Clauses = Mapping[Indicator, Sequence[Clause]]


class Asked(NamedTuple):
    goal: Term
    clause: Clause


def queries(clauses: Clauses) -> list[Asked]:
    found = [Asked(goal, clause) for clause in clauses[QUERY] for (goal,) in _instances(clause, clauses)]
    for goal, clause in found:
        if len(free := variables(goal)) > 2 or len(outer_variables([goal])) < len(free):
            message = "a query must have two variables at most, and each outside a negation"
            raise Obstacle(message, clause.location)
    return found


def evidence(clauses: Clauses) -> list[Asked]:
    """The goals that are observed to be true."""
    found = []
    for clause in (clause for predicate in EVIDENCE for clause in clauses[predicate]):
        for goal, *stated in _instances(clause, clauses):
            value = stated[0] if stated else "true"
            if not is_ground(goal) or value not in ("true", "false", "none"):
                raise Obstacle("evidence must be ground, and true or false", clause.location)
            if value != "none":
                found.append(Asked(goal if value == "true" else Struct(NOT, (goal,)), clause))
    return found


def _instances(clause: Clause, clauses: Clauses) -> Iterator[tuple[Term, ...]]:
    if not clause.body:
        yield arguments(clause.heads[0])
        return
    for bindings in _solutions(clause, clauses):
        yield arguments(substitute(clause.heads[0], bindings))


def _solutions(clause: Clause, clauses: Clauses) -> Iterator[Bindings]:
    """The values that make a question's body true."""
    free = variables(*clause.body)
    if len(free) == 1 and (members := population(free[0], clause.body, clauses, MAX_LISTED)) is not None:
        yield from ({free[0]: member} for member in members)
        return
    goal, *others = clause.body
    facts = clauses.get(indicator(goal))
    if others or facts is None or not all(is_fact(fact) and not fact.labels for fact in facts):
        message = "the body of a question must be one goal on certain facts, or pick from a population"
        raise Obstacle(message, clause.location)
    for fact in facts:
        bindings: Bindings = {}
        if unify(goal, fact.heads[0], bindings):
            yield bindings
