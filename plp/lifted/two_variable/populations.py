"""The constants of which a goal is certainly true, where they can be listed without grounding."""

from collections.abc import Iterator, Mapping, Sequence

from plp.language.program import Clause, Part
from plp.language.terms import Indicator, Term, Var, arguments, indicator, is_ground, split_sign

Definitions = Mapping[Indicator, Sequence[Part]]

BETWEEN = ("between", 3)
MAX_LISTED = 1_000_000  # facts of one predicate, or integers of one range
MAX_DEPTH = 5  # of rules that name one population after another


def is_fact(clause: Clause) -> bool:
    """Whether it is one ground atom, with or without a probability."""
    return (
        not clause.body and not clause.variables and len(clause.heads) == 1 and split_sign(clause.heads[0])[1]
    )


def is_range(goal: Term) -> bool:
    return indicator(goal) == BETWEEN and range_of(goal) is not None


def range_of(goal: Term) -> range | None:
    low, high, _ = arguments(goal)
    return (
        range(low, high + 1) if type(low) is int and type(high) is int and high - low < MAX_LISTED else None
    )


def clauses_of(parts: Sequence[Part], most: int) -> Iterator[Clause] | None:
    """The clauses and the rows of tables, or None if there are over `most`."""
    if sum(1 if isinstance(part, Clause) else len(part) for part in parts) > most:
        return None
    return (clause for part in parts for clause in ([part] if isinstance(part, Clause) else part))


def population(
    variable: Var, goals: Sequence[Term], definitions: Definitions, most: int, depth: int = 0
) -> list[Term] | None:
    """The values that make all the goals true, in the first goal's order.

    None unless each goal is certain, is about this variable alone, and holds for `most` values at most.
    """
    found: list[Term] | None = None
    for goal in (goal for goal in goals if goal != "true"):
        members = _members(goal, definitions, most, depth) if arguments(goal)[-1:] == (variable,) else None
        if members is None:
            return None
        allowed = dict.fromkeys(members)
        found = [value for value in (allowed if found is None else found) if value in allowed]
    return found


def _members(goal: Term, definitions: Definitions, most: int, depth: int) -> Sequence[Term] | None:
    predicate = indicator(goal)
    if predicate not in definitions:
        integers = range_of(goal) if predicate == BETWEEN else None
        return integers if integers is not None and len(integers) <= most else None
    clauses = clauses_of(definitions[predicate], most) if predicate[1] == 1 and depth < MAX_DEPTH else None
    if clauses is None:
        return None
    members: list[Term] = []
    for clause in clauses:
        if clause.labels or list(map(indicator, clause.heads)) != [predicate]:
            return None
        (term,) = arguments(clause.heads[0])
        if type(term) is Var:
            some = population(term, clause.body, definitions, most, depth + 1)
        else:
            some = [term] if is_ground(term) and not clause.body else None
        if some is None or len(members) + len(some) > most:
            return None
        members += some
    return members
