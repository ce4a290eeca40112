"""The queries and the evidence of a program, as goals."""

from collections.abc import Iterator
from typing import NamedTuple

from compile.errors import InputError
from compile.source import Location
from plp.grounding.auxiliary import GOAL
from plp.grounding.database import Database
from plp.grounding.topdown.resolver import Resolver
from plp.grounding.topdown.steps import Site
from plp.language.builtins.collecting import COLLECTORS
from plp.language.builtins.reflection import CLAUSE_VARIABLE
from plp.language.goals import CONTROL, calls, solved_apart
from plp.language.printing import show
from plp.language.program import EVIDENCE, QUERY, Clause
from plp.language.terms import (
    Indicator,
    Struct,
    Term,
    Var,
    arguments,
    indicator,
    is_callable,
    is_ground,
    join,
    split_sign,
    variables,
)
from plp.language.unification import Bindings, substitute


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
                observed = _observation(goal, stated[0] if stated else "true", clause.location)
                found += [observed] if is_ground(goal) else _each_instance(observed, resolver)
    return found


def instance(query: Question, values: Bindings, certain: bool) -> Term:
    """A query's answer. As in ProbLog, it may have variables if it is certain, and they are numbered."""
    goal, location, _ = query
    found = substitute(goal, values)
    if is_ground(found) or all(map(is_ground, values.values() or [goal])):
        return found
    unbound = [variable for variable in values if not is_ground(values[variable])]
    if not certain and (
        open_ones := [variable for variable in unbound if variable not in solved_apart([goal])]
    ):
        raise InputError(
            f"nothing binds {open_ones[0]} in the answer {show(found)}\n"
            "Bind it in the rule's body, or let it range over the constants with --herbrand.",
            location.at(open_ones[0].name),
        )
    unnamed = [variable for variable in variables(found) if not variable.name.startswith(CLAUSE_VARIABLE)]
    return substitute(found, {old: Var(f"X{n}") for n, old in enumerate(unnamed, len(variables(goal)) + 1)})


def asks_for_list(database: Database, goal: Term) -> bool:
    """Whether a goal's clauses collect solutions. If no list fits, that is an answer, and is listed at 0."""
    definition = database.own.get(indicator(goal))
    goals = (part for entry in (definition.rules if definition else ()) for part in entry.clause.body)
    return any(indicator(part)[0] in COLLECTORS and indicator(part) not in database.own for part in goals)


def _each_instance(observed: Question, resolver: Resolver) -> list[Question]:
    """Evidence with variables is, as in ProbLog, about each instance that can be true."""
    goal, location, value = observed
    unknowns = variables(goal)
    answers = resolver.solve(goal, unknowns, Site(goal, location)).answers.values()
    atoms = [substitute(goal, dict(zip(unknowns, arguments(a.term), strict=True))) for a in answers]
    place = location.at(unknowns[0].name)
    if not atoms or not all(map(is_ground, atoms)) or indicator(goal) in CONTROL:
        raise InputError(f"evidence must be ground, but nothing binds {unknowns[0]}", place)
    resolver.steps.monitor.warn(
        f"this evidence has a variable, so each of its {len(atoms):,} instances is observed\n"
        "To observe that at least one holds, write a rule for that, and observe its head.",
        place,
    )
    return [Question(atom, location, value) for atom in atoms]


def _observation(goal: Term, value: Term, location: Location) -> Question:
    _check_goal(goal, "evidence", location)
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
