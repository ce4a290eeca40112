"""What can be read off a clause's body without running it."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from plp.language.builtins import BUILTINS, collecting, control, inspection, numbers
from plp.language.builtins.registry import GOAL_MODES, Topic
from plp.language.terms import (
    NOT,
    Indicator,
    Struct,
    Term,
    Var,
    add_arguments,
    arguments,
    indicator,
    indicators,
    is_callable,
    join,
    operands,
    subterms,
    variables,
)


def _under(topic: Topic) -> frozenset[Indicator]:
    return frozenset(predicate for predicate, entry in BUILTINS.items() if entry.topic == topic.heading)


# A program may define any other built-in anew, so only these can be taken apart with no look at the program.
CONTROL = (
    indicators(r",/2 ;/2 \+/1 ->/2 *->/2 findall/3 forall/2")
    | {("call", arity) for arity in control.VARIADIC}
    | {predicate for predicate in BUILTINS if predicate[0].startswith("$")}
)
ARITHMETIC = _under(numbers.ARITHMETIC)
ARITHMETIC_TESTS = frozenset((name, 2) for name in numbers.COMPARISONS)
TERM_COMPARISONS = frozenset(p for p in _under(inspection.COMPARING) if BUILTINS[p].modes == "@@")
TYPE_TESTS = _under(inspection.TYPES)
OUTPUT = _under(control.OUTPUT)
PRIMITIVES = frozenset(p for p, entry in BUILTINS.items() if not entry.library and not entry.calls_goals)
# The library's higher-order predicates, and how many of their arguments the closure does not get.
_CLOSURE_TAKERS = dict.fromkeys(["maplist", "foldl", "scanl", "convlist"], 1)
_CLOSURE_TAKERS |= {"include": 2, "exclude": 2, "partition": 3}


def is_builtin(predicate: Indicator) -> bool:
    """Whether a predicate is built in, and is no library's."""
    return predicate in BUILTINS and not BUILTINS[predicate].library


class Call(NamedTuple):
    goal: Term  # an atom, a built-in, or a variable that stands for a goal
    negations: int  # how many negations enclose it; `findall` counts as one


def calls(goals: Sequence[Term]) -> Iterator[Call]:
    """The goals inside a body's control constructs, from left to right.

    The condition of an if-then-else comes twice, since one branch affirms it and the other denies it.
    """
    pending = [Call(goal, 0) for goal in reversed(goals)]
    while pending:
        goal, negations = call = pending.pop()
        inner, predicate = arguments(goal), indicator(goal)
        if predicate in CONTROL:
            pending += reversed(_inner_calls(goal, negations))
            continue
        yield call
        name, arity = predicate
        if predicate in BUILTINS:
            found = _inner_calls(goal, negations)  # they may be plain data, if the program defines the name
            pending += [c for c in reversed(found) if is_callable(c.goal) or type(c.goal) is Var]
        elif arity > 1 and name in _CLOSURE_TAKERS and is_callable(inner[0]):
            closure = add_arguments(inner[0], [Var("_") for _ in range(arity - _CLOSURE_TAKERS[name])])
            pending.append(Call(closure, negations + (name not in ("maplist", "foldl", "scanl"))))


def _inner_calls(goal: Term, negations: int) -> list[Call]:
    found, args, entry = [], arguments(goal), BUILTINS[indicator(goal)]
    for mode, arg in zip(entry.modes, args, strict=True):
        if mode == ":":
            found.append(Call(add_arguments(arg, args[1:]) if is_callable(arg) else arg, negations))
        elif mode == "^":
            found.append(Call(arg, negations + 1 + len(found)))  # the test of `forall` is under two
        elif mode == "!" or (entry.name == "*->" and not found):
            found += [Call(arg, negations), Call(arg, negations + 1)]
        elif mode == "0":
            found.append(Call(arg, negations))
    return found


def map_goals(goal: Term, change: Callable[[Term], Term]) -> Term:
    """A goal with a change made to each goal that is written inside it, and then to itself."""
    predicate = indicator(goal)
    if predicate == (",", 2):
        return join(",", [map_goals(part, change) for part in operands(goal, ",")])
    if type(goal) is Struct and predicate in BUILTINS and BUILTINS[predicate].calls_goals:
        modes = BUILTINS[predicate].modes
        inside = [mode in GOAL_MODES and (mode != ":" or len(modes) == 1) for mode in modes]
        args = [map_goals(arg, change) if inside[n] else arg for n, arg in enumerate(goal.args)]
        goal = Struct(goal.name, tuple(args))
    return change(goal)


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
        goal = pending.pop()
        predicate = indicator(goal)
        if predicate in ((",", 2), (";", 2), ("->", 2), ("*->", 2), ("call", 1)):
            pending += arguments(goal)[::-1]
        elif predicate in (("findall", 3), (collecting.FOLD, 5), (collecting.ITEMS, 3)):
            outer.append(arguments(goal)[-1])
        elif predicate not in ((NOT, 1), (control.NONE, 1), ("forall", 2)):
            outer.append(goal)
    return variables(*outer)


def solved_apart(goals: Sequence[Term]) -> list[Var]:
    """The variables of the built-ins in a body that may leave them unbound when they succeed."""
    entries = ((part, BUILTINS.get(indicator(part))) for part in subterms(*goals))
    return variables(*(part for part, entry in entries if entry and not {"^", "!"}.isdisjoint(entry.modes)))
