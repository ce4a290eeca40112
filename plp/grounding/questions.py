"""The queries and the evidence of a program, as goals."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import repeat
from typing import NamedTuple

from compile.errors import InputError
from compile.monitor import Monitor
from compile.source import Location
from plp.grounding.auxiliary import GOAL
from plp.grounding.builder import CERTAIN
from plp.grounding.context import Site
from plp.grounding.database import Database, Definition
from plp.language.asking import noisy_observation
from plp.language.builtins.collecting import COLLECTORS
from plp.language.builtins.reflection import CLAUSE_VARIABLE
from plp.language.goals import CONTROL, calls, solved_apart
from plp.language.printing import show
from plp.language.program import EVIDENCE, QUERY
from plp.language.tables.facts import Row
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


# The values of some variables for which a goal may hold, each with its literal.
Solve = Callable[[Term, Sequence[Var], Site], Iterable[tuple[Row, int]]]


def queries(database: Database, solve: Solve) -> list[Question]:
    found: dict[Term, Question] = {}
    for (goal,), location, _ in _instances(database, QUERY, solve):
        _check_goal(goal, "query", location)
        if goal not in found:
            found[goal] = Question(goal, location)
    return list(found.values())


def evidence(database: Database, solve: Solve, monitor: Monitor) -> list[Question]:
    found = []
    for predicate in EVIDENCE:
        for (goal, *stated), location, literal in _instances(database, predicate, solve):
            if literal != CERTAIN:
                raise InputError(
                    f"the body of this evidence rule is uncertain for {show(goal)}\n"
                    "What is observed cannot depend on chance: use only certain goals in the body.",
                    location,
                )
            if stated != ["none"]:  # ProbLog's way to say that nothing is observed
                observed = _observation(goal, stated[0] if stated else "true", location)
                found += [observed] if is_ground(goal) else _each_instance(observed, solve, monitor)
    return found


def instance(query: Question, values: Bindings, certain: bool) -> Term:
    """A query's answer. As in ProbLog, it may have variables if it is certain, and they are numbered."""
    goal, location, _ = query
    found = substitute(goal, values)
    if all(map(is_ground, values.values())):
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
    return numbered(found, goal)


def numbered(found: Term, goal: Term) -> Term:
    """An instance of a goal, with its variables named as ProbLog names them."""
    unnamed = [variable for variable in variables(found) if not variable.name.startswith(CLAUSE_VARIABLE)]
    return substitute(found, {old: Var(f"X{n}") for n, old in enumerate(unnamed, len(variables(goal)) + 1)})


def asks_for_list(database: Database, goal: Term) -> bool:
    """Whether a goal's clauses collect solutions. If no list fits, that is an answer, and is listed at 0."""
    definition = database.own.get(indicator(goal))
    goals = (part for entry in (definition.rules if definition else ()) for part in entry.clause.body)
    return any(indicator(part)[0] in COLLECTORS and indicator(part) not in database.own for part in goals)


def _each_instance(observed: Question, solve: Solve, monitor: Monitor) -> list[Question]:
    """Evidence with variables is, as in ProbLog, about each instance that can be true."""
    goal, location, value = observed
    unknowns = variables(goal)
    answers = solve(goal, unknowns, Site(goal, location))
    atoms = [substitute(goal, dict(zip(unknowns, values, strict=True))) for values, _ in answers]
    place = location.at(unknowns[0].name)
    if not atoms or not all(map(is_ground, atoms)) or indicator(goal) in CONTROL:
        raise InputError(f"evidence must be ground, but nothing binds {unknowns[0]}", place)
    monitor.warn(
        f"this evidence has a variable, so each of its {len(atoms):,} instances is observed\n"
        "To observe that at least one holds, write a rule for that, and observe its head.",
        place,
    )
    return [Question(atom, location, value) for atom in atoms]


def _observation(goal: Term, value: Term, location: Location) -> Question:
    _check_goal(goal, "evidence", location)
    if value not in ("true", "false"):
        advice = noisy_observation(show(goal), show(value))
        raise InputError(f"evidence is true or false, not {show(value)}{advice}", location.at(show(value)))
    atom, positive = split_sign(goal)
    return Question(atom, location, positive == (value == "true"))


def _instances(database: Database, predicate: Indicator, solve: Solve) -> Iterator[tuple[Row, Location, int]]:
    """The arguments of each head that the predicate's clauses can derive, with its place and its literal."""
    definition = database.own.get(predicate, Definition())
    if len(definition.tables) == 1 and not definition.written:
        yield from zip(definition.tables[0].rows, definition.tables[0].locations, repeat(CERTAIN))
        return
    for _, clause, _, head in definition.entries:
        if not clause.body:
            yield arguments(head), clause.location, CERTAIN
            continue
        outputs = variables(head)
        for values, literal in solve(
            join(",", clause.body), outputs, Site(Struct(GOAL, ()), clause.location)
        ):
            bindings = dict(zip(outputs, values, strict=True))
            yield tuple([substitute(arg, bindings) for arg in arguments(head)]), clause.location, literal


def _check_goal(goal: Term, role: str, location: Location) -> None:
    if is_callable(goal) and indicator(goal) not in CONTROL:
        return
    inner = next(calls([goal])).goal
    if type(inner) is Var:
        message = f"this {role} is the unbound variable {inner}: name an atom instead"
        raise InputError(message, location.at(inner.name))
    if not is_callable(inner):
        raise InputError(f"{show(inner)} is not an atom, so it has no probability", location)
