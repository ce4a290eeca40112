"""From the term of a clause to a `Clause`: its heads, labels and goals, checked."""

from fractions import Fraction
from itertools import count

from compile.errors import InputError
from compile.program.ground import Distribution
from compile.source import Location
from plp.language.arithmetic import FUNCTIONS
from plp.language.constraints import without_constraints
from plp.language.distributions.laws import KNOWN, LISTED, listed_outcomes, unknown_law
from plp.language.goals import CONTROL, calls
from plp.language.grammar_rules import rule_as_clause
from plp.language.operators import INFIX
from plp.language.printing import show, show_indicator
from plp.language.probabilities import DISTRIBUTED, HAS_VALUE, distribution, probability
from plp.language.program import QUESTIONS, Clause
from plp.language.terms import (
    AGGREGATE,
    BRACES,
    NIL,
    NOT,
    Real,
    Struct,
    Term,
    Var,
    arguments,
    compound,
    indicator,
    is_callable,
    is_ground,
    join,
    make_list,
    operands,
    split_list,
    split_sign,
    subterms,
)
from plp.language.terms import variables as variables_of
from plp.language.unification import substitute

UNDEFINABLE = CONTROL - {("forall", 2)} | {(BRACES, 1), ("-->", 2)}
_CPLINTS_NAMES = {"finite": "discrete", "uniform_dens": "uniform"}  # its `finite` has the values first


def to_clause(term: Term, variables: tuple[Var, ...], location: Location) -> Clause:
    match term:
        case Struct(name="-->", args=(head, words)):
            return _expanded(rule_as_clause(head, words), variables, location)
        case Struct(name=":-", args=(head, goals)) if aggregated := _aggregating(head, goals):
            return _expanded(aggregated, variables, location)
        case Struct(name=":-" | "?-", args=(goals,)):
            return Clause((), _body(goals, NIL, location), location, variables)
        case Struct(name=":-", args=(disjunction, goals)):
            body = _body(goals, disjunction, location)
        case _:
            disjunction, body = term, ()
    if declaration := _declaration(disjunction, body, variables, location):
        return declaration
    written = operands(disjunction, ";")
    parts = [_labelled(part, len(written) > 1, location) for part in written]
    heads = tuple(head for _, head in parts)
    labels = tuple(label for label, _ in parts if label is not None)
    if len(heads) > 1 and len(labels) < len(heads):
        raise InputError("each head of a disjunction needs a probability, as in 0.4::a; 0.6::b", location)
    return Clause(heads, body, location, variables, labels, _constant_distribution(labels))


def _expanded(rule: Term, written: tuple[Var, ...], location: Location) -> Clause:
    """The clause that a shorthand stands for. Its new variables get names of their own, for printing."""
    taken = {variable.name for variable in written}
    names = (name for number in count(1) if (name := f"_S{number}") not in taken)
    rule = substitute(rule, {new: Var(next(names)) for new in variables_of(rule) if new not in written})
    return to_clause(rule, tuple(variables_of(rule)), location)


def _aggregating(head: Term, goals: Term) -> Term | None:
    """The rule that `total(Group, sum<X>) :- goals` stands for, or None if the head has no aggregate."""
    match head:
        case Struct(name="::" | ":" as name, args=(before, inner)):
            rule = _aggregating(inner, goals)
            return rule and Struct(":-", (Struct(name, (before, arguments(rule)[0])), arguments(rule)[1]))
        case Struct(name=name, args=(*keys, last)) if indicator(last) == (AGGREGATE, 2):
            group, result = make_list(keys), Var("_")
            call = Struct("aggregate", (*arguments(last), group, goals, Struct(",", (group, result))))
            return Struct(":-", (Struct(name, (*keys, result)), call))
    return None


def _declaration(
    head: Term, body: tuple[Term, ...], variables: tuple[Var, ...], at: Location
) -> Clause | None:
    """The clause that gives a random variable its distribution, in any of three styles, if this is one."""
    match head:
        case Struct(name="~", args=(name, law)):
            if not is_callable(name) or indicator(law) not in KNOWN:
                raise (
                    unknown_law(law)
                    if is_callable(name)
                    else InputError(f"{show(name)} cannot name a variable")
                )
            value = Var("_")
            label = Struct(DISTRIBUTED, (value, law))
            return Clause((Struct(HAS_VALUE, (name, value)),), body, at, (*variables, value), (label,))
        case Struct(name="::", args=(law, atom)) if indicator(law) in KNOWN:
            law = (
                Struct("normal", arguments(law)) if indicator(law) == ("gaussian", 2) else law
            )  # as in ProbLog
            return Clause(
                (_labelled(atom, False, at)[1],), body, at, variables, (Struct(DISTRIBUTED, (law,)),)
            )
        case Struct(name=":", args=(atom, label)) if density := _density(atom, label):
            value, law = density
            if indicator(law) in LISTED and split_list(arguments(law)[0])[1] == NIL:
                heads = [Struct("::", (p, substitute(atom, {value: v}))) for v, p in listed_outcomes(law)]
                rule = Struct(":-", (join(";", heads), join(",", body or ["true"])))
                return to_clause(rule, tuple(v for v in variables if v is not value), at)
            return Clause(
                (_labelled(atom, False, at)[1],), body, at, variables, (Struct(DISTRIBUTED, density),)
            )
    return None


def _density(atom: Term, label: Term) -> tuple[Var, Term] | None:
    """The variable and its distribution, in cplint's `height(H):gaussian(H, 170, 81)`."""
    match label:
        case Struct(name=name, args=(Var() as value, *parameters)):
            law = compound(_CPLINTS_NAMES.get(name, name), tuple(parameters))
            return (value, law) if indicator(law) in KNOWN and value in variables_of(atom) else None
    return None


def _labelled(part: Term, has_rivals: bool, location: Location) -> tuple[Term | None, Term]:
    """A head's label, if it has one, and the head. ProbLog writes the label first, and cplint last."""
    label: Term | None
    match part:
        case Struct(name=":", args=(first, last)) if _is_number(first) and not _is_number(last):
            written = f"{show(first)}::{show(last)}"
            raise InputError(f"a probability takes two colons: write {written}", location.at(":"))
        case Struct(name="::", args=(label, head)):
            pass
        case Struct(name=":", args=(head, label)) if has_rivals or _is_number(label):
            pass
        case Struct(name="\\+", args=(Struct(name=":", args=(atom, label)),)) if _is_number(label):
            head = Struct(NOT, (atom,))
        case _:
            label, head = None, part
    atom = split_sign(head)[0]
    name, arity = predicate = indicator(atom)
    if predicate == (":", 2) and any(map(_is_number, arguments(atom))):
        raise InputError(f"{show(part)} has a probability in the wrong place, or two", location.at(":"))
    if not is_callable(atom):
        kind = "a variable" if type(atom) is Var else "not an atom"
        raise InputError(f"{show(atom)} is {kind}, so it cannot head a clause", location)
    if predicate == (",", 2):
        raise InputError("a comma cannot join heads: end each fact with a full stop", location)
    if name == DISTRIBUTED or (label is not None and (indicator(label) in KNOWN or _density(head, label))):
        raise InputError("a distribution stands alone, with no probability and no other head", location)
    if any(indicator(arg) == (AGGREGATE, 2) for arg in arguments(atom)):
        raise InputError("an aggregate must be the last argument of a rule's only head", location.at("<"))
    if predicate in UNDEFINABLE or (arity == 2 and _is_comparison(name)):
        raise InputError(f"{show_indicator(predicate)} is built in, and cannot be defined", location)
    if label is not None and predicate in QUESTIONS:
        raise InputError(f"{name} cannot have a probability", location)
    return label, head


def _is_comparison(name: str) -> bool:
    return name in INFIX and INFIX[name].priority >= 700 and name not in ("as", "=>", HAS_VALUE)


def _is_number(term: Term) -> bool:
    """Whether it is a number, or arithmetic that no one would take for a scope or an atom."""
    if type(term) is not Struct:
        return isinstance(term, int | Real)
    is_arithmetic = all(isinstance(p, int | Real | Var) or indicator(p) in FUNCTIONS for p in subterms(term))
    return is_arithmetic and (term.ground or term.name in INFIX)


def _body(goals: Term, head: Term, location: Location) -> tuple[Term, ...]:
    body = tuple(_sealed(goal) for goal in operands(goals, ",") if goal != "true")
    for goal, _ in calls(body):
        if indicator(goal) == (BRACES, 1):
            if (plain := without_constraints(goals, head)) == goals:
                raise InputError("braces belong in a grammar rule (-->)", location.at("{"))
            return _body(plain, head, location)
        if indicator(goal) == (":", 2) and _is_number(arguments(goal)[1]):
            raise InputError(
                f"{show(goal)} has a probability, which belongs on a head", location.at(show(goal))
            )
        if not is_callable(goal) and type(goal) is not Var:
            raise InputError(f"{show(goal)} is not a goal", location.at(show(goal)))
    return body


def _sealed(goal: Term) -> Term:
    """The goal with each if-then-else inside `call`, so that no later stage takes it for a disjunction."""
    if type(goal) is not Struct or indicator(goal) not in ((",", 2), (";", 2), (NOT, 1)):
        return goal
    if goal.name == NOT:
        return Struct(NOT, (_sealed(goal.args[0]),))
    name, parts = goal.name, list[Term]()
    while type(goal) is Struct and indicator(goal) == (name, 2):
        if name == ";" and indicator(goal.args[0]) in (("->", 2), ("*->", 2)):
            return join(name, [*parts, Struct("call", (goal,))])
        parts.append(_sealed(goal.args[0]))
        goal = goal.args[1]
    return join(name, [*parts, _sealed(goal)])


def _constant_distribution(labels: tuple[Term, ...]) -> Distribution | None:
    if not labels or not all(map(is_ground, labels)):
        return None
    try:
        values: list[Fraction] = [probability(label) for label in labels]
    except InputError:
        return None  # a label that is not a number is refused later, if a query reaches it
    return distribution(values)
