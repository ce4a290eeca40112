"""The conditions of the tractable fragment that each clause has to meet by itself."""

from backends.protocol import Unsuitable
from compile.monitor import Notice
from compile.source import Location
from plp.language.goals import is_builtin
from plp.language.printing import show, show_indicator
from plp.language.program import QUERY, Clause
from plp.language.terms import (
    NOT,
    Term,
    Var,
    arguments,
    indicator,
    is_callable,
    is_ground,
    operands,
    split_sign,
)

RULE_FORMS = "a(X) :- a1(X), ..., ak(X) or a(X) :- r(X,Y) or a(X) :- r(Y,X)"


class Obstacle(Unsuitable):
    """A condition of a lifted method fails, at this place."""

    def __init__(self, message: str, location: Location) -> None:
        super().__init__(message, location)


def open_fact_warning(variable: Term, fact: Clause, constants: int) -> Notice:
    """What the grounder says of a probabilistic fact that is called with this variable unbound."""
    return Notice(
        f"{show(variable)} is unbound when this probabilistic fact is called, so it ranges over the "
        f"program's {constants:,} constants\nUse --herbrand if this is meant.",
        fact.location.at(show(variable)),
    )


def check_form(clause: Clause) -> None:
    """Raise an `Obstacle` unless this clause can belong to the fragment."""
    if clause.is_question:
        _check_question(clause)
        return
    place = clause.location
    if len(clause.heads) != 1:
        kind = "an annotated disjunction" if clause.heads else "an integrity constraint"
        raise Obstacle(f"every clause must have one head, but this is {kind}", place)
    if not split_sign(clause.heads[0])[1]:
        raise Obstacle("the program must be definite, but this head is negated", place)
    for goal in clause.body:
        _check_goal(goal, "the program must be definite", place)
    if clause.labels and not clause.distribution:
        raise Obstacle(f"probabilities must be numbers, but this one is {show(clause.labels[0])}", place)
    if clause.variables and clause.body:
        _check_rule(clause)
    elif clause.variables and not (clause.labels and _is_general(clause.heads[0], (1, 2))):
        raise Obstacle("a fact with variables must have the form p::a(X) or p::r(X,Y)", place)


def observed(clause: Clause) -> Term | None:
    """The goal that an evidence clause says is true, or None if it says nothing."""
    goal, value = (*arguments(clause.heads[0]), "true")[:2]
    if value == "none" and is_ground(goal):
        return None
    atom, positive = split_sign(goal)
    if value != ("true" if positive else "false"):
        said = "false" if value in ("true", "false") else show(value)
        raise Obstacle(
            f"evidence must be positive, but this says that {show(atom)} is {said}", clause.location
        )
    return atom


def _check_question(clause: Clause) -> None:
    place, is_query = clause.location, indicator(clause.heads[0]) == QUERY
    if clause.body:
        raise Obstacle("queries and evidence must be facts, but this is a rule", place)
    goal = arguments(clause.heads[0])[0] if is_query else observed(clause)
    if goal is None:
        return
    atoms = operands(goal, ",")
    for atom in atoms:
        _check_goal(atom, "queries and evidence must be positive", place)
    if not is_ground(goal) and (len(atoms) > 1 or not is_query):
        raise Obstacle("evidence and conjunctions must be ground, but this has a variable", place)


def _check_goal(goal: Term, positivity: str, place: Location) -> None:
    predicate = indicator(goal)
    if predicate == (NOT, 1):
        raise Obstacle(f"{positivity}, but {show(split_sign(goal)[0])} is negated", place)
    if predicate == (";", 2):
        raise Obstacle("goals must be joined by commas, but this is a disjunction", place.at(";"))
    if not is_callable(goal):
        raise Obstacle(f"goals must be atoms, but {show(goal)} is not one", place)
    if is_builtin(predicate):
        message = f"goals must be the program's own atoms, but {show_indicator(predicate)} is built in"
        raise Obstacle(message, place.at(predicate[0]))


def _check_rule(clause: Clause) -> None:
    head, body = clause.heads[0], clause.body
    if _is_general(head, (1,)):
        if all(arguments(goal) == arguments(head) for goal in body):
            return
        if len(body) == 1 and _is_general(body[0], (2,)) and arguments(head)[0] in arguments(body[0]):
            if clause.labels:
                raise Obstacle("a rule over a binary relation must have no probability", clause.location)
            return
    raise Obstacle(f"a rule with variables must have the form {RULE_FORMS}", clause.location)


def _is_general(atom: Term, arities: tuple[int, ...]) -> bool:
    """Whether the atom has one of these arities, and distinct variables for arguments."""
    args = arguments(atom)
    return len(args) in arities and len({arg for arg in args if type(arg) is Var}) == len(args)
