"""A program's queries and evidence, where they can be listed without grounding."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from plp.language.goals import outer_variables
from plp.language.program import EVIDENCE, QUERY, Clause
from plp.language.terms import NOT, Indicator, Struct, Term, arguments, indicator, is_ground, variables
from plp.language.unification import Bindings, substitute, unify
from plp.lifted.forms import Obstacle
from plp.lifted.two_variable.rules import BETWEEN, is_fact, range_of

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
    goal = clause.body[0]
    for fact in _certain_facts(clause, clauses):
        bindings: Bindings = {}
        if unify(goal, fact, bindings):
            yield arguments(substitute(clause.heads[0], bindings))


def _certain_facts(clause: Clause, clauses: Clauses) -> list[Term]:
    """The true instances of the predicate that a question's body calls."""
    goal, *others = clause.body
    if indicator(goal) == BETWEEN and not others:
        return [Struct(BETWEEN[0], (*arguments(goal)[:2], number)) for number in range_of(goal) or ()]
    facts = clauses.get(indicator(goal))
    if others or facts is None or not all(is_fact(fact) and not fact.labels for fact in facts):
        raise Obstacle("the body of a question must be one goal, on certain facts", clause.location)
    return [fact.heads[0] for fact in facts]
