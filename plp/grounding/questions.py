"""The queries and the evidence of a program, as goals."""

from collections.abc import Iterator
from typing import NamedTuple

from compile.errors import InputError
from compile.source import Location
from plp.grounding.auxiliary import GOAL
from plp.grounding.database import Database
from plp.grounding.topdown.resolver import Resolver
from plp.grounding.topdown.steps import Site
from plp.language.goals import calls
from plp.language.printing import show
from plp.language.program import EVIDENCE, QUERY, Clause
from plp.language.terms import (
    Indicator,
    Struct,
    Term,
    Var,
    arguments,
    is_callable,
    is_ground,
    join,
    split_sign,
    variables,
)
from plp.language.unification import substitute


class Question(NamedTuple):
    goal: Term
    location: Location
    value: bool = True  # what is observed, if it is evidence


def queries(database: Database, resolver: Resolver) -> list[Question]:
    found: dict[Term, Question] = {}
    for clause in _clauses(database, QUERY):
        for (goal,), _ in _instances(clause, resolver):
            _check_goal(goal, "query", clause.location)
            found.setdefault(goal, Question(goal, clause.location))
    return list(found.values())


def evidence(database: Database, resolver: Resolver) -> list[Question]:
    found = []
    for clause in _clauses(database, *EVIDENCE):
        for (goal, *stated), certain in _instances(clause, resolver):
            if not certain:
                raise InputError(
                    f"the body of this evidence rule is uncertain for {show(goal)}\n"
                    "What is observed cannot depend on chance: use only certain goals in the body.",
                    clause.location,
                )
            if stated != ["none"]:  # ProbLog's way to say that nothing is observed
                found.append(_observation(goal, stated[0] if stated else "true", clause.location))
    return found


def _observation(goal: Term, value: Term, location: Location) -> Question:
    _check_goal(goal, "evidence", location)
    if not is_ground(goal):
        name = variables(goal)[0].name
        raise InputError(f"evidence must be ground, but nothing binds {name}", location.at(name))
    if value not in ("true", "false"):
        raise InputError(f"evidence is true or false, not {show(value)}", location.at(show(value)))
    atom, positive = split_sign(goal)
    return Question(atom, location, positive == (value == "true"))


def _clauses(database: Database, *predicates: Indicator) -> list[Clause]:
    return [entry.clause for p in predicates if p in database.own for entry in database.own[p].entries]


def _instances(clause: Clause, resolver: Resolver) -> Iterator[tuple[tuple[Term, ...], bool]]:
    """The arguments of each head that a clause can derive, and whether it is certain to."""
    head = clause.heads[0]
    if not clause.body:
        yield arguments(head), True
        return
    outputs = variables(head)
    table = resolver.solve(join(",", clause.body), outputs, Site(Struct(GOAL, ()), clause.location))
    for answer in table.answers.values():
        values = dict(zip(outputs, arguments(answer.term), strict=True))
        yield arguments(substitute(head, values)), answer.certain


def _check_goal(goal: Term, role: str, location: Location) -> None:
    inner = next(calls([goal])).goal
    if type(inner) is Var:
        message = f"this {role} is the unbound variable {inner}: name an atom instead"
        raise InputError(message, location.at(inner.name))
    if not is_callable(inner):
        raise InputError(f"{show(inner)} is not an atom, so it has no probability", location)
