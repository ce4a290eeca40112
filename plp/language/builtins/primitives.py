"""The built-in predicates that call no other goal.

Each takes its arguments with the current bindings applied. A test returns a truth value. A relation
yields pairs of terms, and has a solution for each pair that unifies.
"""

import operator
import re
from collections.abc import Callable, Iterable, Iterator

from compile.errors import InputError
from plp.language import tokens
from plp.language.arithmetic import evaluate, to_term
from plp.language.goals import OUTPUT
from plp.language.printing import show
from plp.language.terms import (
    NIL,
    Indicator,
    Real,
    Struct,
    Term,
    Var,
    arguments,
    compound,
    indicator,
    is_callable,
    is_ground,
    make_list,
    split_list,
)
from plp.language.unification import standard_order, unify

Pairs = Iterable[tuple[Term, Term]]


class Unbound(Exception):
    """A built-in needs the value of the arguments at these positions."""

    def __init__(self, *positions: int) -> None:
        self.positions = positions


def _compare_numbers(holds: Callable[[float, float], bool]) -> Callable[[Term, Term], bool]:
    def test(left: Term, right: Term) -> bool:
        if not (is_ground(left) and is_ground(right)):
            raise Unbound(0, 1)
        return holds(evaluate(left), evaluate(right))

    return test


def _order(left: Term, right: Term) -> int:
    first, second = map(standard_order(), (left, right))
    return (first > second) - (first < second)


def _is_list(term: Term) -> bool:
    items, tail = split_list(term)
    return tail == NIL or (bool(items) and type(tail) is Var)  # ProbLog accepts an open end


def _of_type(*types: type) -> Callable[[Term], bool]:
    return lambda term: type(term) in types


TESTS: dict[Indicator, Callable[..., bool]] = {
    **dict.fromkeys([("true", 0), *OUTPUT], lambda *_: True),
    **dict.fromkeys([("fail", 0), ("false", 0), ("rational", 1), ("dbreference", 1)], lambda *_: False),
    ("<", 2): _compare_numbers(operator.lt),
    (">", 2): _compare_numbers(operator.gt),
    ("=<", 2): _compare_numbers(operator.le),
    (">=", 2): _compare_numbers(operator.ge),
    ("=:=", 2): _compare_numbers(operator.eq),
    ("=\\=", 2): _compare_numbers(operator.ne),
    ("\\=", 2): lambda left, right: not unify(left, right, {}),
    ("==", 2): operator.eq,
    ("\\==", 2): operator.ne,
    ("@<", 2): lambda left, right: _order(left, right) < 0,
    ("@>", 2): lambda left, right: _order(left, right) > 0,
    ("@=<", 2): lambda left, right: _order(left, right) <= 0,
    ("@>=", 2): lambda left, right: _order(left, right) >= 0,
    ("var", 1): _of_type(Var),
    ("nonvar", 1): lambda term: type(term) is not Var,
    ("atom", 1): _of_type(str),
    ("atomic", 1): _of_type(str, int, Real),
    ("number", 1): _of_type(int, Real),
    ("integer", 1): _of_type(int),
    ("float", 1): _of_type(Real),
    ("compound", 1): _of_type(Struct),
    ("callable", 1): is_callable,
    ("simple", 1): lambda term: type(term) is not Struct,
    ("primitive", 1): lambda term: type(term) not in (Struct, Var),
    ("ground", 1): is_ground,
    ("is_list", 1): _is_list,
}


def _integer(term: Term, position: int) -> int:
    if type(term) is Var:
        raise Unbound(position)
    if type(term) is not int:
        raise InputError(f"{show(term)} is not an integer")
    return term


def _items(term: Term, position: int) -> list[Term]:
    items, tail = split_list(term)
    if type(tail) is Var:
        raise Unbound(position)
    if tail != NIL:
        raise InputError(f"{show(term)} is not a list")
    return items


def _is(result: Term, expression: Term) -> Pairs:
    if not is_ground(expression):
        raise Unbound(1)
    return [(result, to_term(evaluate(expression)))]


def _between(low: Term, high: Term, value: Term) -> Iterator[tuple[Term, Term]]:
    span = range(_integer(low, 0), _integer(high, 1) + 1)
    if type(value) is Var:
        yield from ((value, number) for number in span)
    elif _integer(value, 2) in span:
        yield value, value


def _successor(before: Term, after: Term) -> Pairs:
    if type(before) is Var:
        return [(before, _integer(after, 1) - 1)]
    return [(after, _integer(before, 0) + 1)]


def _plus(left: Term, right: Term, total: Term) -> Pairs:
    if type(left) is Var:
        return [(left, _integer(total, 2) - _integer(right, 1))]
    if type(right) is Var:
        return [(right, _integer(total, 2) - _integer(left, 0))]
    return [(total, _integer(left, 0) + _integer(right, 1))]


def _length(sequence: Term, length: Term) -> Pairs:
    items, tail = split_list(sequence)
    if type(tail) is not Var:
        return [(length, len(_items(sequence, 0)))]
    missing = _integer(length, 1) - len(items)
    return [(tail, make_list(Var("_") for _ in range(missing)))] if missing >= 0 else []


def _functor(term: Term, name: Term, arity: Term) -> Pairs:
    if type(term) is not Var:
        found = indicator(term) if type(term) is Struct else (term, 0)
        return [(make_list([name, arity]), make_list(found))]
    return _univ(term, make_list([name, *(Var("_") for _ in range(_integer(arity, 2)))]))


def _argument(position: Term, term: Term, value: Term) -> Pairs:
    if type(term) is Var:
        raise Unbound(1)
    index = _integer(position, 0)
    return [(value, arguments(term)[index - 1])] if 1 <= index <= len(arguments(term)) else []


def _univ(term: Term, parts: Term) -> Pairs:
    if type(term) is not Var:
        return [(parts, make_list([term.name, *term.args] if type(term) is Struct else [term]))]
    name, *args = _items(parts, 1) or [Var("_")]
    if type(name) is Var:
        raise Unbound(1)
    if args and type(name) is not str:
        raise InputError(f"{show(name)} cannot be the name of a term")
    return [(term, compound(name, args) if type(name) is str else name)]


def _atom_number(atom: Term, number: Term) -> Pairs:
    if type(atom) is not Var:
        numeric = type(atom) is str and re.fullmatch(rf"-?(?!0x)(?:{tokens.NUMBER})", atom)
        return [(number, tokens.number(str(atom)))] if numeric else []
    if type(number) is Var:
        raise Unbound(0, 1)
    return [(atom, show(number))]


RELATIONS: dict[Indicator, Callable[..., Pairs]] = {
    ("=", 2): lambda left, right: [(left, right)],
    ("is", 2): _is,
    ("between", 3): _between,
    ("succ", 2): _successor,
    ("plus", 3): _plus,
    ("compare", 3): lambda sign, left, right: [(sign, "=><"[_order(left, right)])],
    ("length", 2): _length,
    ("sort", 2): lambda given, result: [
        (result, make_list(sorted(dict.fromkeys(_items(given, 0)), key=standard_order())))
    ],
    ("msort", 2): lambda given, result: [(result, make_list(sorted(_items(given, 0), key=standard_order())))],
    ("functor", 3): _functor,
    ("arg", 3): _argument,
    ("=..", 2): _univ,
    ("atom_number", 2): _atom_number,
}
