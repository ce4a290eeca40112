"""ProbLog's operators, and how a flat run of operands and operators becomes a term."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from compile.errors import InputError
from plp.language.terms import NOT, Real, Struct, Term, join
from plp.language.tokens import unquote


class Operator(NamedTuple):
    name: str
    priority: int
    kind: str  # as in Prolog: f is the operator, and y an operand that may have the same priority

    @property
    def left(self) -> int:
        return self.priority - (self.kind[0] == "x")

    @property
    def right(self) -> int:
        return self.priority - (self.kind[-1] == "x")


def _table(*rows: tuple[int, str, str]) -> dict[str, Operator]:
    return {name: Operator(name, priority, kind) for priority, kind, names in rows for name in names.split()}


INFIX = _table(
    (1200, "xfx", ":- -->"),
    (1100, "xfy", ";"),
    (1050, "xfy", "-> *->"),
    (1000, "xfy", ", &"),
    (1000, "xfx", ":: ~"),
    (700, "xfx", r"= \= == \== =@= \=@= =.. is =:= =\= < > =< >= @< @> @=< @>= ~= as"),
    (700, "yfx", "=>"),
    (600, "xfy", ":"),
    (500, "yfx", r"+ - /\ \/ xor # ><"),
    (400, "yfx", "* / // << >> mod rem div rdiv"),
    (400, "xfy", "^"),
    (200, "xfx", "**"),
)
INFIX |= {"<-": INFIX[":-"], "←": INFIX[":-"], ":=": INFIX[":-"], "|": INFIX[";"]}

PREFIX = _table(
    (1200, "fx", ":- ?-"),
    (1150, "fx", "dynamic discontiguous table"),
    (900, "fy", NOT),
    (200, "fy", "- + \\"),
)
PREFIX |= {"not": PREFIX[NOT], "<-": PREFIX[":-"], "←": PREFIX[":-"]}
_FIXED = {",", "|", ";", ":-", "::", "[]", "{}", NOT}  # clauses could not be read without these
_PLACES = {"fx": "prefix", "fy": "prefix", "xf": "postfix", "yf": "postfix"}
_PLACES |= dict.fromkeys(["xfx", "xfy", "yfx"], "infix")


@dataclass(frozen=True, eq=False)
class Operators:
    """The operators that are in force at some point of a program."""

    prefix: Mapping[str, Operator]
    infix: Mapping[str, Operator]
    postfix: Mapping[str, Operator]

    def declared(self, priority: Term, kind: Term, name: Term) -> "Operators":
        """Those in force after the directive `op/3`. The priority 0 removes an operator."""
        if type(priority) is not int or not 0 <= priority <= 1200:
            raise InputError("an operator's priority is a whole number from 0 to 1200")
        if type(kind) is not str or kind not in _PLACES:
            raise InputError(f"an operator's kind is one of {', '.join(_PLACES)}")
        if type(name) is not str or not name:
            raise InputError("an operator's name is an atom")
        if name in _FIXED:
            raise InputError(f"the operator {name} cannot be changed")
        table = {**getattr(self, _PLACES[kind]), name: Operator(name, priority, kind)}
        return replace(self, **{_PLACES[kind]: {key: op for key, op in table.items() if op.priority}})

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset([*self.prefix, *self.infix, *self.postfix])

    @cached_property
    def symbol_pattern(self) -> str:
        """As in ProbLog, the longest known operator wins, so `X=-1` and `a:-\\+b` need no spaces."""
        symbols = [name for name in self.names | {"!", "?"} if not re.search(r"[\w\s,|'()\[\]{}]", name)]
        return "|".join(map(re.escape, sorted(symbols, key=lambda name: (-len(name), name))))


STANDARD = Operators(PREFIX, INFIX, {})


def applied(functor: str, args: Sequence[Term]) -> Struct:
    """The term that is written as this token, and then these arguments in brackets."""
    if functor in ("not", NOT):
        return Struct(NOT, (join(",", args),))
    return Struct(unquote(functor) if functor[0] == "'" else functor, tuple(args))


class OperatorStack:
    """The shunting-yard algorithm: operators wait until their right operand is complete."""

    def __init__(self) -> None:
        self._operands: list[Term] = []
        self._waiting: list[Operator] = []
        self._is_numeral = False  # whether the last operand is a bare number, which a minus sign joins

    def operand(self, term: Term, is_numeral: bool = False) -> None:
        self._operands.append(term)
        self._is_numeral = is_numeral

    def prefix(self, operator: Operator) -> None:
        self._waiting.append(operator)

    def infix(self, operator: Operator) -> bool:
        """Accept an infix operator, unless only brackets could say how it groups."""
        while self._waiting and self._waiting[-1].priority <= operator.left:
            if self._waiting[-1].name == "^" and operator.priority == self._waiting[-1].priority:
                return False  # ProbLog reads 2^3*2 as 2^(3*2), and every other Prolog as (2^3)*2
            self._reduce()
        is_power = operator.name == "^"  # it binds tighter than a * before it, as in Prolog
        clash = bool(self._waiting) and self._waiting[-1].right < operator.priority - is_power
        self._waiting.append(operator)
        return not clash

    def postfix(self, operator: Operator) -> None:
        while self._waiting and self._waiting[-1].priority <= operator.left:
            self._reduce()
        self.operand(Struct(operator.name, (self._operands.pop(),)))

    def finish(self) -> Term:
        while self._waiting:
            self._reduce()
        return self._operands[0]

    def _reduce(self) -> None:
        operator, right = self._waiting.pop(), self._operands.pop()
        if len(operator.kind) == 3:
            self.operand(Struct(operator.name, (self._operands.pop(), right)))
        elif operator.name == "-" and self._is_numeral and type(right) is int:
            self.operand(-right)
        elif operator.name == "-" and self._is_numeral and type(right) is Real:
            self.operand(Real(-right.value, f"-{right.digits}"))
        else:
            self.operand(Struct(operator.name, (right,)))
