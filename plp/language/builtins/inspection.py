"""The built-ins that compare terms, test their kind and take them apart."""

import operator
import re
from collections.abc import Callable

from compile.errors import InputError
from plp.language import tokens
from plp.language.builtins.registry import (
    SUCCESS,
    Engine,
    Equations,
    Solution,
    Solve,
    Topic,
    Unbound,
    equal,
    integer_at,
    items_at,
)
from plp.language.printing import show
from plp.language.terms import (
    NIL,
    Real,
    Struct,
    Term,
    Var,
    arguments,
    compound,
    fold,
    indicator,
    is_callable,
    is_ground,
    make_list,
    split_list,
    variables,
)
from plp.language.unification import Bindings, rename, standard_order, substitute, unify, variant_key

COMPARING = Topic("comparing terms")
TYPES = Topic("types")
TERMS = Topic("taking terms apart")
NUMBERED = "$Var"  # how `numbervars` writes a variable

COMPARING.relation("=", "??")(lambda left, right: [(left, right)])
COMPARING.test("\\=", "@@")(lambda left, right: not unify(left, right, {}))
COMPARING.test("==", "@@")(operator.eq)
COMPARING.test("\\==", "@@")(operator.ne)
COMPARING.test("=@=", "@@")(lambda left, right: variant_key(left) == variant_key(right))
COMPARING.test("\\=@=", "@@")(lambda left, right: variant_key(left) != variant_key(right))


def _order(engine: Engine, left: Term, right: Term) -> int:
    engine.check_order([left, right])
    first, second = map(standard_order(), (left, right))
    return (first > second) - (first < second)


def _by_order(holds: Callable[[int, int], bool]) -> Solve:
    return lambda engine, left, right: SUCCESS if holds(_order(engine, left, right), 0) else ()


for _name, _holds in {"@<": operator.lt, "@=<": operator.le, "@>": operator.gt, "@>=": operator.ge}.items():
    COMPARING.builtin(_name, "@@")(_by_order(_holds))


@COMPARING.builtin("compare", "?@@")
def _compare(engine: Engine, sign: Term, left: Term, right: Term) -> list[Solution]:
    return equal(sign, "=><"[_order(engine, left, right)])


@COMPARING.test("subsumes_chk", "@@")
@COMPARING.test("subsumes_term", "@@")
def _subsumes(general: Term, specific: Term) -> bool:
    bindings: Bindings = {}
    if not unify(general, specific, bindings):
        return False
    return variant_key(substitute(specific, bindings)) == variant_key(specific)


def _of_type(*types: type) -> Callable[[Term], bool]:
    return lambda term: type(term) in types


def _is_list(term: Term) -> bool:
    items, tail = split_list(term)
    return tail == NIL or (bool(items) and type(tail) is Var)  # ProbLog accepts an open end


_TYPE_TESTS: dict[str, Callable[[Term], bool]] = {
    "var": _of_type(Var),
    "nonvar": lambda term: type(term) is not Var,
    "atom": _of_type(str),
    "atomic": _of_type(str, int, Real),
    "number": _of_type(int, Real),
    "integer": _of_type(int),
    "float": _of_type(Real),
    "compound": _of_type(Struct),
    "callable": is_callable,
    "simple": lambda term: type(term) is not Struct,
    "primitive": lambda term: type(term) not in (Struct, Var),
    "ground": is_ground,
    "is_list": _is_list,
    "rational": _of_type(),
    "dbreference": _of_type(),
}
for _name, _test in _TYPE_TESTS.items():
    TYPES.test(_name, "@")(_test)


@TERMS.builtin("functor", "???")
def _functor(engine: Engine, term: Term, name: Term, arity: Term) -> list[Solution]:
    if type(term) is not Var:
        return [
            Solution(list(zip((name, arity), indicator(term) if arguments(term) else (term, 0), strict=True)))
        ]
    engine.count_terms(count := integer_at(2, arity))
    return [Solution(_univ(term, make_list([name, *(Var("_") for _ in range(count))])))]


@TERMS.relation("arg", "+??")
def _argument(position: Term, term: Term, value: Term) -> Equations:
    if type(term) is Var:
        raise Unbound(1)
    index = integer_at(0, position)
    return [(value, arguments(term)[index - 1])] if 1 <= index <= len(arguments(term)) else []


@TERMS.relation("=..", "??")
def _univ(term: Term, parts: Term) -> Equations:
    if type(term) is not Var:
        return [(parts, make_list([term.name, *term.args] if type(term) is Struct else [term]))]
    name, *args = items_at(1, parts) or [Var("_")]
    if type(name) is Var:
        raise Unbound(1)
    if args and type(name) is not str:
        raise InputError(f"{show(name)} cannot be the name of a term")
    return [(term, compound(name, args) if type(name) is str else name)]


@TERMS.relation("atom_number", "??")
def _atom_number(atom: Term, number: Term) -> Equations:
    if type(atom) is not Var:
        numeric = type(atom) is str and re.fullmatch(rf"-?(?!0x)(?:{tokens.NUMBER})", atom)
        return [(number, tokens.number(str(atom)))] if numeric else []
    if type(number) is Var:
        raise Unbound(0, 1)
    return [(atom, show(number))]


TERMS.relation("copy_term", "@?")(lambda term, copy: [(copy, rename(term))])


@TERMS.relation("numbervars", "@+?")
def _number_variables(term: Term, start: Term, copy: Term) -> Equations:
    """Unlike Prolog's, ProbLog's `numbervars` leaves the term alone and gives a numbered copy."""
    numbered = enumerate(variables(term), integer_at(1, start))
    return [(copy, substitute(term, {variable: Struct(NUMBERED, (n,)) for n, variable in numbered}))]


TERMS.relation("numbervars", "@?")(lambda term, copy: _number_variables(term, 0, copy))


@TERMS.relation("varnumbers", "@?")
def _restore_variables(term: Term, copy: Term) -> Equations:
    fresh: dict[Term, Var] = {}

    def restored(name: str, args: list[Term]) -> Term:
        is_numbered = name == NUMBERED and len(args) == 1
        return fresh.setdefault(args[0], Var("_")) if is_numbered else compound(name, args)

    return [(copy, fold(term, lambda leaf: leaf, restored))]
