"""Terms that are plain enough to read without the parser, and many times as fast.

This reader defines nothing and words no error. Whatever it doubts, it leaves to the parser.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from plp.language import tokens
from plp.language.operators import Operator, Operators, OperatorStack, applied
from plp.language.printing import ARGUMENT
from plp.language.terms import (
    BRACES,
    NIL,
    NOT,
    String,
    Struct,
    Term,
    Var,
    is_ground,
    make_list,
)

MAX_DEPTH = 100  # of brackets
MAX_DIGITS = 100

# Groups are atomic and not possessive, which Python gets wrong before 3.11.5.
DECIMAL = r"(?>[0-9]{1,99}(?:\.[0-9]+)?(?:[eE]-[0-9]{1,3})?)"
ATOM = re.compile(r"""\s*+([a-z]\w*+)(?:\(([^()\[\]{}'"]++)\)|)\s*+""")
_VARIABLE = re.compile(r"\s*+([A-Z_]\w*+)\s*+")
NUMBER = re.compile(rf"\s*+(-?{DECIMAL})\s*+")
END = ".."  # which is no token and no term: it ends the tokens of a term, and a row among the cells of many


class NotPlain(Exception):
    """The text needs a slower way of reading."""


class _Lexicon(NamedTuple):
    tokens: re.Pattern[str]  # a name takes the bracket that follows it
    infix: Mapping[str, Operator]
    in_argument: Mapping[str, Operator]
    prefix: Mapping[str, Operator]


@lru_cache(maxsize=8)
def _lexicon(operators: Operators) -> _Lexicon:
    names = rf"(?:{tokens.WORD}|{tokens.QUOTED}|\\\+)\(?"
    pattern = re.compile(rf"[(),\[\]]|{names}|{tokens.NUMBER}|{tokens.STRING}|{operators.symbol_pattern}|\S")
    infix = {name: operator for name, operator in operators.infix.items() if name not in operators.postfix}
    in_argument = {name: operator for name, operator in infix.items() if operator.priority <= ARGUMENT}
    prefix = {name: operator for name, operator in operators.prefix.items() if operator.priority <= ARGUMENT}
    return _Lexicon(pattern, infix, in_argument, prefix)


class Terms(dict[str, Term]):
    """Reads terms in which it is plain, at each step, whether an operand or an operator comes next.

    As a dictionary, it gives the term for the text of an argument.
    """

    def __init__(self, operators: Operators) -> None:
        self.operators, self._lexicon = operators, _lexicon(operators)
        self.variables: dict[str | int, Var] = {}  # of the clause that is being read, and of no other

    def __missing__(self, text: str) -> Term:
        if text.isdigit() and text.isascii() and len(text) < MAX_DIGITS:
            term: Term = int(text)
        elif match := ATOM.fullmatch(text):
            name, inside = match.groups()
            if inside and name == "not":
                raise NotPlain
            term = Struct(name, tuple(map(self.__getitem__, inside.split(",")))) if inside else name
        elif match := _VARIABLE.fullmatch(text):
            return self._variable(match[1])
        else:
            term = tokens.number(match[1]) if (match := NUMBER.fullmatch(text)) else self.read(text)
        if not self.variables or is_ground(term):
            self[text] = term
        return term

    def whole(self, text: str) -> tuple[Term, tuple[Var, ...]]:
        self.variables.clear()
        return self.read(text, self._lexicon.infix), tuple(self.variables.values())

    def read(self, text: str, infix: Mapping[str, Operator] | None = None) -> Term:
        """By default, it must be a term that could stand between commas."""
        rest = [END, *self._lexicon.tokens.findall(text)[::-1]]
        term = self._expression(rest, infix or self._lexicon.in_argument, 0)
        if len(rest) != 1:
            raise NotPlain
        return term

    def _variable(self, name: str) -> Var:
        key = len(self.variables) if name == "_" else name
        return self.variables.get(key) or self.variables.setdefault(key, Var(name))

    def _expression(self, rest: list[str], infix: Mapping[str, Operator], depth: int) -> Term:
        """Take a term off the end of `rest`, which has the tokens that are left, in reverse."""
        names, prefix, stack = self.operators.names, self._lexicon.prefix, None
        while True:
            token = rest.pop()
            if token in names and stack is None and token not in ",|" and rest[-1] in (",", ")", "]", END):
                return token
            if token in prefix and (rest[-1] != "(" or prefix[token].name == NOT):
                (stack := stack or OperatorStack()).prefix(prefix[token])
                continue
            term = self._bracketed(token, rest, depth + 1) if token[-1] in "([{" else self._leaf(token)
            if stack is None and rest[-1] not in infix:
                return term
            (stack := stack or OperatorStack()).operand(term, is_numeral=token[0] in "0123456789.")
            if rest[-1] not in infix:
                return stack.finish()
            if not stack.infix(infix[rest.pop()]):
                raise NotPlain

    def _leaf(self, token: str) -> Term:
        first = token[0]
        if token in self.operators.names:
            raise NotPlain
        if first.isalpha() or first == "_":
            return self._variable(token) if tokens.is_variable(token) else token
        if first in "'\"" and len(token) > 1:
            return tokens.unquote(token) if first == "'" else String(tokens.unquote(token))
        if token[-1] in "0123456789" and first in "0123456789":
            return tokens.number(token)
        if token != "!":
            raise NotPlain
        return token

    def _bracketed(self, opening: str, rest: list[str], depth: int) -> Term:
        if depth > MAX_DEPTH or tokens.is_variable(opening):
            raise NotPlain
        if opening in "({":
            term = self._expression(rest, self._lexicon.infix, depth)
            term = Struct(BRACES, (term,)) if opening == "{" else term
        elif opening == "[" and rest[-1] == "]":
            term = NIL
        else:
            infix = self._lexicon.in_argument
            items = [self._expression(rest, infix, depth)]
            while rest[-1] == "," and rest.pop():
                items.append(self._expression(rest, infix, depth))
            if opening != "[":
                term = applied(opening[:-1], items)
            else:
                has_tail = rest[-1] == "|" and rest.pop()
                term = make_list(items, self._expression(rest, infix, depth) if has_tail else NIL)
        if rest.pop() != ")]}"["([{".index(opening[-1])]:
            raise NotPlain
        return term
