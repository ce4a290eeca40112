"""What can be read off a clause's body without running it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from plp.language.terms import (
    NOT,
    Indicator,
    Struct,
    Term,
    Var,
    arguments,
    compound,
    indicator,
    is_callable,
    variables,
)


def indicators(text: str) -> frozenset[Indicator]:
    return frozenset((name, int(arity)) for name, _, arity in (w.rpartition("/") for w in text.split()))


CONTROL = indicators(r",/2 ;/2 \+/1 findall/3 forall/2") | {("call", arity) for arity in range(1, 10)}
ARITHMETIC_TESTS = indicators(r"</2 >/2 =</2 >=/2 =:=/2 =\=/2")
TERM_COMPARISONS = indicators(r"\=/2 ==/2 \==/2 @</2 @>/2 @=</2 @>=/2")
TYPE_TESTS = indicators(
    "var/1 nonvar/1 atom/1 atomic/1 number/1 integer/1 float/1 compound/1 callable/1 simple/1 "
    "primitive/1 rational/1 dbreference/1 ground/1 is_list/1"
)
ARITHMETIC = ARITHMETIC_TESTS | indicators("is/2 succ/2 plus/3 between/3")
OUTPUT = {("nl", 0)} | {(n, k) for n in ("write", "writeln", "writenl", "debugprint") for k in range(1, 10)}
PRIMITIVES = (
    ARITHMETIC
    | TERM_COMPARISONS
    | TYPE_TESTS
    | OUTPUT
    | indicators("true/0 fail/0 false/0 =/2 compare/3 length/2 sort/2 msort/2")
    | indicators("functor/3 arg/3 =../2 atom_number/2")
)
# The library's higher-order predicates, and how many of their arguments the closure does not get.
_CLOSURE_TAKERS = {
    "maplist": 1,
    "foldl": 1,
    "scanl": 1,
    "convlist": 1,
    "include": 2,
    "exclude": 2,
    "partition": 3,
}


def is_builtin(predicate: Indicator) -> bool:
    return predicate in CONTROL or predicate in PRIMITIVES


class Call(NamedTuple):
    goal: Term  # an atom, a built-in, or a variable that stands for a goal
    negations: int  # how many negations enclose it; `findall` counts as one


def calls(goals: Sequence[Term]) -> Iterator[Call]:
    """The goals inside a body's control constructs, from left to right."""
    pending = [Call(goal, 0) for goal in reversed(goals)]
    while pending:
        call = pending.pop()
        inner, (name, arity) = arguments(call.goal), indicator(call.goal)
        if (name, arity) not in CONTROL:
            yield call
            if arity > 1 and name in _CLOSURE_TAKERS and is_callable(inner[0]):
                closure = add_arguments(inner[0], [Var("_") for _ in range(arity - _CLOSURE_TAKERS[name])])
                pending.append(Call(closure, call.negations + (name not in ("maplist", "foldl", "scanl"))))
        elif name == "call":
            goal = add_arguments(inner[0], inner[1:]) if is_callable(inner[0]) else inner[0]
            pending.append(Call(goal, call.negations))
        elif name == "forall":
            pending += [Call(inner[1], call.negations + 2), Call(inner[0], call.negations + 1)]
        elif name == "findall":
            pending.append(Call(inner[1], call.negations + 1))
        else:
            pending += [Call(goal, call.negations + (name == NOT)) for goal in reversed(inner)]


def add_arguments(closure: Term, extra: Sequence[Term]) -> Term:
    return compound(indicator(closure)[0], [*arguments(closure), *extra])


def compared_variables(goal: Term) -> list[Var]:
    """The variables that a comparison or `is` reads, and cannot bind."""
    predicate = indicator(goal)
    if predicate in ARITHMETIC_TESTS or predicate in TERM_COMPARISONS:
        return variables(goal)
    return variables(arguments(goal)[1]) if predicate == ("is", 2) else []


def outer_variables(goals: Sequence[Term]) -> list[Var]:
    """The variables of a body, less those that occur only inside a negation, `findall` or `forall`."""
    outer: list[Term] = []
    pending = list(goals[::-1])
    while pending:
        match goal := pending.pop():
            case Struct(name="," | ";", args=(left, right)):
                pending += [right, left]
            case Struct(name="findall", args=(_, _, result)):
                outer.append(result)
            case Struct(name="\\+", args=(_,)) | Struct(name="forall", args=(_, _)):
                pass
            case _:
                outer.append(goal)
    return variables(*outer)
