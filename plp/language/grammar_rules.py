"""Grammar rules (`-->`) as clauses. A nonterminal gains two arguments: the words before it and after it."""

from compile.errors import InputError
from plp.language.printing import show
from plp.language.terms import (
    CONS,
    NIL,
    NOT,
    String,
    Struct,
    Term,
    Var,
    add_arguments,
    indicator,
    is_callable,
    join,
    make_list,
    operands,
    split_list,
)


def rule_as_clause(head: Term, body: Term) -> Term:
    """The clause for `head --> body`. The head may have a probability, or be an annotated disjunction."""
    before, after = Var("_"), Var("_")
    heads = [_head(part, before, after) for part in operands(head, ";")]
    return Struct(":-", (join(";", heads), body_as_goal(body, before, after)))


def _head(head: Term, before: Var, after: Var) -> Term:
    match head:
        case Struct(name="::", args=(label, inner)):
            return Struct("::", (label, _head(inner, before, after)))
        case Struct(name=",", args=(_, _)):
            raise InputError("a grammar rule that puts words back is not supported")
    if not is_callable(head) or head == NIL or indicator(head) == (CONS, 2):
        raise InputError(f"{show(head)} cannot head a grammar rule")
    return add_arguments(head, [before, after])


def body_as_goal(body: Term, before: Term, after: Term) -> Term:
    """The goal that holds when the body takes the words from one list and leaves the other."""
    match body:
        case Var():
            return Struct("phrase", (body, before, after))
        case Struct(name=",", args=(_, _)):
            parts = operands(body, ",")
            places = [before, *(Var("_") for _ in parts[1:]), after]
            return join(",", list(map(body_as_goal, parts, places, places[1:])))
        case Struct(name=";", args=(left, right)):
            return Struct(";", (body_as_goal(left, before, after), body_as_goal(right, before, after)))
        case Struct(name="->" | "*->" as name, args=(test, then)):
            between = Var("_")
            return Struct(name, (body_as_goal(test, before, between), body_as_goal(then, between, after)))
        case Struct(name="\\+", args=(absent,)):
            return _without_words(Struct(NOT, (body_as_goal(absent, before, Var("_")),)), before, after)
        case Struct(name="{}", args=(goal,)):
            return _without_words(goal, before, after)
        case "!":
            return _without_words(body, before, after)
        case "[]" | Struct(name=".", args=(_, _)):
            words, tail = split_list(body)
            if tail != NIL:
                raise InputError(f"{show(body)} in a grammar rule is not a proper list")
            return Struct("=", (before, make_list(words, after)))
        case String():
            raise InputError(f"a grammar rule cannot have the string {show(body)}: write a list of atoms")
    if not is_callable(body):
        raise InputError(f"{show(body)} is neither a nonterminal nor a list of words")
    return add_arguments(body, [before, after])


def _without_words(goal: Term, before: Term, after: Term) -> Term:
    return Struct(",", (goal, Struct("=", (before, after))))
