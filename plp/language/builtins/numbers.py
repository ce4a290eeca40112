"""The arithmetic built-ins."""

import operator
from collections.abc import Callable, Iterable

from plp.language.arithmetic import compute, evaluate
from plp.language.builtins.registry import SUCCESS, Engine, Solution, Topic, equal, integer_at
from plp.language.terms import Term, Var

ARITHMETIC = Topic("arithmetic")
COMPARISONS = {
    "<": operator.lt,
    "=<": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=:=": operator.eq,
    "=\\=": operator.ne,
}


def _computed(engine: Engine, result: Term, number: Term) -> list[Solution]:
    engine.count_number(number)
    return equal(result, number)


@ARITHMETIC.builtin("is", "?+")
def _is(engine: Engine, result: Term, expression: Term) -> list[Solution]:
    return _computed(engine, result, compute(expression))


def _on_values(holds: Callable[[float, float], bool]) -> Callable[[Term, Term], bool]:
    return lambda left, right: holds(evaluate(left), evaluate(right))


for _name, _holds in COMPARISONS.items():
    ARITHMETIC.test(_name, "++")(_on_values(_holds))


@ARITHMETIC.builtin("between", "++?")
def _between(engine: Engine, low: Term, high: Term, value: Term) -> Iterable[Solution]:
    span = range(integer_at(0, low), integer_at(1, high) + 1)
    if type(value) is not Var:
        return SUCCESS if integer_at(2, value) in span else ()
    engine.count_terms(span.stop - span.start)
    return (Solution([(value, number)]) for number in span)


@ARITHMETIC.builtin("succ", "??")
def _successor(engine: Engine, before: Term, after: Term) -> list[Solution]:
    if type(before) is Var:
        return _computed(engine, before, integer_at(1, after) - 1)
    return _computed(engine, after, integer_at(0, before) + 1)


@ARITHMETIC.builtin("plus", "???")
def _plus(engine: Engine, left: Term, right: Term, total: Term) -> list[Solution]:
    if type(left) is Var:
        return _computed(engine, left, integer_at(2, total) - integer_at(1, right))
    if type(right) is Var:
        return _computed(engine, right, integer_at(2, total) - integer_at(0, left))
    return _computed(engine, total, integer_at(0, left) + integer_at(1, right))
