"""Terms as a Python function sees them. The names are those of `problog.logic`, for which this stands in."""

from __future__ import annotations

import math
from collections.abc import Iterable
from numbers import Integral
from numbers import Real as RealNumber
from typing import Any

from compile.errors import InputError
from plp.language import terms
from plp.language.arithmetic import evaluate
from plp.language.printing import show, show_atom

__all__ = [
    "Constant",
    "Term",
    "Var",
    "is_ground",
    "is_list",
    "list2term",
    "make_safe",
    "term2list",
    "term2str",
    "unquote",
]


class Term:
    """An atom or a compound term: `Term("edge", Term("a"), Constant(1))`."""

    def __init__(self, functor: Any, *args: Any) -> None:
        name = from_text(functor) if isinstance(functor, str) else from_python(functor)
        self.term: terms.Term = terms.compound(str(name), list(map(from_python, args))) if args else name

    @property
    def functor(self) -> Any:
        if type(self.term) is terms.Struct:
            return self.term.name
        return (
            evaluate(self.term)
            if isinstance(self.term, int | terms.Real)
            else self.term
            if type(self.term) is str
            else str(self)
        )

    @property
    def args(self) -> tuple[Term, ...]:
        return tuple(map(wrapped, terms.arguments(self.term)))

    @property
    def arity(self) -> int:
        return len(terms.arguments(self.term))

    @property
    def signature(self) -> str:
        return f"{self.functor}/{self.arity}"

    @property
    def value(self) -> Any:
        return str(self) if type(self.term) is terms.String else evaluate(self.term)

    def with_args(self, *args: Any) -> Term:
        return Term(self.functor, *args)

    __call__ = with_args

    def is_ground(self) -> bool:
        return terms.is_ground(self.term)

    def is_var(self) -> bool:
        return type(self.term) is terms.Var

    def is_constant(self) -> bool:
        return isinstance(self.term, int | terms.Real | terms.String)

    def __int__(self) -> int:
        return int(evaluate(self.term))

    def __float__(self) -> float:
        return float(evaluate(self.term))

    def __eq__(self, other: object) -> bool:
        return (
            self.term == other.term
            if isinstance(other, Term)
            else self.is_constant() and self.functor == other
        )

    def __hash__(self) -> int:
        return hash(self.functor if self.is_constant() else self.term)

    def __repr__(self) -> str:
        return show(self.term)


class Constant(Term):
    """A number, or a string in double quotes."""


class Var(Term):
    def __init__(self, name: str) -> None:
        self.term = terms.Var(name)


def wrapped(term: terms.Term) -> Term:
    kind = Var if type(term) is terms.Var else Term if terms.is_callable(term) else Constant
    value = object.__new__(kind)
    value.term = term
    return value


def from_text(text: str) -> terms.Term:
    """An atom, which may come in single quotes, or a string in double quotes."""
    return terms.String(text[1:-1]) if len(text) > 1 and text[0] == text[-1] == '"' else unquote(text)


def from_python(value: object) -> terms.Term:
    """As in ProbLog, text becomes a string, a tuple a conjunction, and None a variable."""
    match value:
        case Term():
            return value.term
        case bool():
            return "true" if value else "false"
        case Integral():
            return int(value)
        case RealNumber() if not math.isnan(value):
            return terms.Real(float(value))
        case str():
            return terms.String(value)
        case list():
            return terms.make_list(map(from_python, value))
        case tuple() if value:
            return terms.join(",", list(map(from_python, value)))
        case None:
            return terms.Var("_")
    raise InputError(f"{value!r} cannot be a term")


def to_python(term: terms.Term) -> Any:
    """Numbers, strings, lists and conjunctions as Python's own values, and the rest as a `Term`."""
    items, tail = terms.split_list(term)
    if tail == terms.NIL:
        return list(map(to_python, items))
    if terms.indicator(term) == (",", 2):
        return tuple(map(to_python, terms.operands(term, ",")))
    if isinstance(term, int | terms.Real):
        return evaluate(term)
    return term.text if type(term) is terms.String else wrapped(term)


def list2term(items: Iterable[object]) -> Term:
    return wrapped(from_python(list(items)))


def term2list(term: Term, deep: bool = True) -> list[Any]:
    items, tail = terms.split_list(term.term)
    if tail != terms.NIL:
        raise ValueError(f"{term} is not a list")
    return list(map(to_python if deep else wrapped, items))


def is_list(term: Term) -> bool:
    return terms.indicator(term.term) == (terms.CONS, 2)


def is_ground(*values: Term | None) -> bool:
    return all(value is not None and value.is_ground() for value in values)


def term2str(term: Term | None) -> str:
    return "_" if term is None else str(term)


def unquote(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def make_safe(text: str) -> str:
    return text if show_atom(text) == text else f"'{text}'"
