"""From the term of a clause to a `Clause`: its heads, labels and goals, checked."""

from fractions import Fraction

from compile.errors import InputError
from compile.program.ground import Distribution
from compile.source import Location
from plp.language.goals import CONTROL, calls
from plp.language.operators import INFIX
from plp.language.printing import show, show_indicator
from plp.language.probabilities import distribution, probability
from plp.language.program import QUESTIONS, Clause
from plp.language.terms import (
    Real,
    Struct,
    Term,
    Var,
    indicator,
    is_callable,
    is_ground,
    operands,
    split_sign,
)


def to_clause(term: Term, variables: tuple[Var, ...], location: Location) -> Clause:
    match term:
        case Struct(name=":-" | "?-", args=(goals,)):
            return Clause((), _body(goals, location), location, variables)
        case Struct(name=":-", args=(disjunction, goals)):
            body = _body(goals, location)
        case _:
            disjunction, body = term, ()
    parts = [_labelled(part, location) for part in operands(disjunction, ";")]
    heads = tuple(head for _, head in parts)
    labels = tuple(label for label, _ in parts if label is not None)
    if len(heads) > 1 and len(labels) < len(heads):
        raise InputError("each head of a disjunction needs a probability, as in 0.4::a; 0.6::b", location)
    return Clause(heads, body, location, variables, labels, _constant_distribution(labels))


def _labelled(part: Term, location: Location) -> tuple[Term | None, Term]:
    label, head = part.args if type(part) is Struct and indicator(part) == ("::", 2) else (None, part)
    atom = split_sign(head)[0]
    name, arity = predicate = indicator(atom)
    if type(atom) is Struct and predicate == (":", 2) and _looks_like_probability(atom.args[0]):
        written = f"{show(atom.args[0])}::{show(atom.args[1])}"
        raise InputError(f"a probability takes two colons: write {written}", location.at(":"))
    if not is_callable(atom):
        kind = "a variable" if type(atom) is Var else "not an atom"
        raise InputError(f"{show(atom)} is {kind}, so it cannot head a clause", location)
    if predicate == (",", 2):
        raise InputError("a comma cannot join heads: end each fact with a full stop", location)
    if name in ("-->", "~"):
        feature = "grammar rules (-->)" if name == "-->" else "distributional clauses (~)"
        raise InputError(f"{feature} are not supported", location.at(name))
    if predicate in CONTROL - {("forall", 2)} or (arity == 2 and _is_comparison(name)):
        raise InputError(f"{show_indicator(predicate)} is built in, and cannot be defined", location)
    if label is not None and predicate in QUESTIONS:
        raise InputError(f"{name} cannot have a probability", location)
    return label, head


def _is_comparison(name: str) -> bool:
    return name in INFIX and INFIX[name].priority >= 700 and name != "as"


def _looks_like_probability(term: Term) -> bool:
    return isinstance(term, int | Real) or indicator(term) == ("/", 2)


def _body(goals: Term, location: Location) -> tuple[Term, ...]:
    body = tuple(goal for goal in operands(goals, ",") if goal != "true")
    for goal, _ in calls(body):
        if not is_callable(goal) and type(goal) is not Var:
            raise InputError(f"{show(goal)} is not a goal", location.at(show(goal)))
    return body


def _constant_distribution(labels: tuple[Term, ...]) -> Distribution | None:
    if not labels or not all(map(is_ground, labels)):
        return None
    try:
        values: list[Fraction] = [probability(label) for label in labels]
    except InputError:
        return None  # a label that is not a number is refused later, if a query reaches it
    return distribution(values)
