"""Programs from Python values, with no text to quote. The operators are those of ProbLog's `Term`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any, NoReturn

from compile.errors import InputError
from plp.api.loading import parse
from plp.language import terms
from plp.language.program import Program
from plp.language.python import values
from plp.language.tables.cells import term_of


def _infix(name: str, is_reflected: bool = False) -> Callable[[Term, object], Term]:
    return lambda self, other: Term(name, other, self) if is_reflected else Term(name, self, other)


class Term(values.Term):
    """An atom, a compound term or a clause. It can stand wherever plp takes a goal as a string.

    An argument that is text becomes one atom, whatever it holds, as a cell of a table does. `p` is a head's
    probability. `&` is and, `|` is or, `~` is not, and `head << body` is a rule.

    >>> import plp
    >>> lives, X = plp.Term("lives"), plp.Var("X")
    >>> plp.Term("far", X, p=0.5) << (lives(X, "Le Havre") & ~lives(X, "ghent"))
    0.5::far(X):-lives(X,'Le Havre'),\\+lives(X,ghent)
    """

    def __init__(self, functor: object, *args: object, p: object = None) -> None:
        name = _converted(functor)
        if args and type(name) is not str:
            raise InputError(f"{functor!r} is no atom, so it cannot take arguments")
        self.term = terms.Struct(str(name), tuple(map(_converted, args))) if args else name
        if p is not None:
            label = Term("/", p.numerator, p.denominator) if isinstance(p, Fraction) else p
            self.term = terms.Struct("::", (_converted(label), self.term))

    def __call__(self, *args: object, p: object = None) -> Term:
        return Term(self, *args, p=p)

    def __invert__(self) -> Term:
        return Term(terms.NOT, self)

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "a term is neither true nor false: join goals with &, | and ~, and bracket comparisons"
        )

    __and__, __or__, __lshift__ = _infix(","), _infix(";"), _infix(":-")
    __lt__, __le__, __gt__, __ge__ = _infix("<"), _infix("=<"), _infix(">"), _infix(">=")
    __add__, __sub__, __mul__, __truediv__ = _infix("+"), _infix("-"), _infix("*"), _infix("/")
    __radd__, __rsub__ = _infix("+", is_reflected=True), _infix("-", is_reflected=True)
    __rmul__, __rtruediv__ = _infix("*", is_reflected=True), _infix("/", is_reflected=True)


class Var(Term):
    """A variable. Within a clause, those with the same name are the same, except for `_`."""

    def __init__(self, name: str = "_") -> None:
        if not isinstance(name, str) or not re.fullmatch(r"[A-Z_]\w*", name):
            raise InputError(f"{name!r} cannot name a variable: start with a capital letter or _")
        self.term = terms.Var(name)


def build(*clauses: Term | Iterable[Term]) -> Program:
    """The program of these clauses. Each argument is a `Term`, or any number of them.

    >>> import plp
    >>> rain, wet = plp.Term("rain"), plp.Term("wet")
    >>> plp.query(plp.build(rain(p=0.3), wet(p=0.5) << rain), wet)
    Answers({'wet': 0.15})
    """
    given: list[Any] = [c for group in clauses for c in (group if isinstance(group, Iterable) else [group])]
    if not all(isinstance(clause, Term) for clause in given):
        raise TypeError("expected clauses that are made with plp.Term: plp.parse reads text")
    return parse("".join(f"{clause} .\n" for clause in given))


def _converted(value: object) -> terms.Term:
    if isinstance(value, values.Term):
        return value.term
    return terms.make_list(map(_converted, value)) if isinstance(value, list | tuple) else term_of(value)
