"""The text of one clause as a term.

lark finds the tokens and the brackets. Operators are resolved afterwards, from their table, as in any
Prolog: whether `-` or `mod` is an operator depends on its neighbours.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NoReturn, TypeAlias

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken

from compile.errors import InputError, LimitError
from compile.source import Location
from plp.language import tokens
from plp.language.operators import INFIX, PREFIX, OperatorStack
from plp.language.terms import NIL, NOT, String, Struct, Term, Var, join, make_list

MAX_NESTING = 200

GRAMMAR = r"""
run: _item*
_item: WORD | SYMBOL | QUOTED | STRING | NUMBER | COMMA | BAR | bracket
!bracket: "(" run ")" | "[" run "]"
COMMA: ","
BAR: "|"
%ignore /\s+/
%ignore COMMENT
"""
_MISTAKES = {
    "<=": "write =< for 'less than or equal'",
    "!=": "write \\= for 'does not unify', or =\\= to compare numbers",
}


@dataclass(frozen=True, slots=True)
class _Bracket:
    opening: str
    items: "Sequence[_Item]"
    start_pos: int
    end_pos: int
    nesting: int


_Item: TypeAlias = Token | _Bracket


class _Brackets(Transformer[Token, list[_Item]]):
    def run(self, items: list[_Item]) -> list[_Item]:
        return items

    def bracket(self, children: tuple[Token, list[_Item], Token]) -> _Bracket:
        opening, items, closing = children
        nesting = 1 + max((item.nesting for item in items if type(item) is _Bracket), default=0)
        if nesting > MAX_NESTING:
            raise LimitError(f"brackets are nested more than {MAX_NESTING} deep")
        return _Bracket(str(opening), items, opening.start_pos or 0, closing.end_pos or 0, nesting)


@cache
def _lark() -> Lark:
    terminals = {"COMMENT.2": tokens.COMMENT.replace("*+", "*")}
    terminals |= {name: getattr(tokens, name) for name in ("WORD", "SYMBOL", "QUOTED", "STRING", "NUMBER")}
    escaped = {name: pattern.replace("/", r"\/") for name, pattern in terminals.items()}
    grammar = GRAMMAR + "".join(f"{name}: /{pattern}/\n" for name, pattern in escaped.items())
    return Lark(grammar, start="run", parser="lalr", lexer="basic", transformer=_Brackets())


def parse_term(span: Location) -> tuple[Term, tuple[Var, ...]]:
    """The term that fills a span, and its variables."""
    reader = _Reader(span)
    return reader.term(reader.items()), tuple(reader.variables)


class _Reader:
    def __init__(self, span: Location) -> None:
        self.span = span
        self.variables: list[Var] = []
        self._named: dict[str, Var] = {}

    def items(self) -> Sequence[_Item]:
        try:
            items: Sequence[_Item] = _lark().parse(self.span.text)  # type: ignore[assignment]
        except UnexpectedCharacters as error:
            cause = "this quote is never closed" if error.char in "'\"" else f"unexpected {error.char!r}"
            self._fail(cause, error.pos_in_stream or 0)
        except UnexpectedToken as error:
            if error.token.type != "$END":
                self._fail(f"this {error.token} has no matching opening bracket", error.token.start_pos)
            missing = ")" if "RPAR" in error.accepts else "]"
            self._fail(f"a closing {missing} is missing", error.token.end_pos)
        except LimitError as error:
            raise LimitError(error.message, self.span) from None
        return items

    def term(self, items: Sequence[_Item], end: int | None = 0) -> Term:
        stack, index = OperatorStack(), 0
        while True:
            while index < len(items) and self._is_prefix(items, index):
                stack.prefix(PREFIX[str(items[index])])
                index += 1
            if index == len(items):
                self._fail("a term is missing here", items[-1].end_pos if items else end)
            functor = _is_functor(items, index)
            stack.operand(
                self._compound(*items[index : index + 2]) if functor else self._primary(items[index])
            )
            index += 1 + functor
            if index == len(items):
                return stack.finish()
            item = items[index]
            if not isinstance(item, Token) or item not in INFIX:
                self._missing_operator(items, index)
            if not stack.infix(INFIX[item]):
                advice = "a full stop may be missing before it" if item in PREFIX else "add brackets"
                self._fail(f"{item} cannot follow the operator before it: {advice}", item.start_pos)
            index += 1

    def _is_prefix(self, items: Sequence[_Item], index: int) -> bool:
        item, following = items[index], items[index + 1 : index + 2]
        if not isinstance(item, Token) or item not in PREFIX or not following:
            return False
        if isinstance(following[0], Token) and following[0] in INFIX and following[0] not in PREFIX:
            return _is_functor(items, index + 1) and following[0] not in (",", ";")
        return not _is_functor(items, index) or PREFIX[item].name == ":-"

    def _compound(self, name: _Item, bracket: _Item) -> Term:
        assert isinstance(name, Token) and isinstance(bracket, _Bracket)
        args = self._separated(bracket.items, bracket.end_pos - 1)
        if name in ("not", NOT):
            return Struct(NOT, (join(",", args),))
        if name == "-" and len(args) == 1:
            stack = OperatorStack()  # which knows that -(1) is a number
            stack.prefix(PREFIX["-"])
            stack.operand(args[0])
            return stack.finish()
        return Struct(tokens.unquote(name) if name.type == "QUOTED" else str(name), tuple(args))

    def _primary(self, item: _Item) -> Term:
        if isinstance(item, _Bracket):
            return self.term(item.items, item.end_pos - 1) if item.opening == "(" else self._list(item)
        if item.type == "NUMBER":
            return tokens.number(str(item))
        if item.type in ("QUOTED", "STRING"):
            return tokens.unquote(item) if item.type == "QUOTED" else String(tokens.unquote(item))
        if item.type in ("COMMA", "BAR"):
            self._fail(f"a term is missing before this '{item}'", item.start_pos)
        return self._variable(str(item)) if tokens.is_variable(item) else str(item)

    def _variable(self, name: str) -> Var:
        if name == "_" or name not in self._named:
            self._named[name] = Var(name)
            self.variables.append(self._named[name])
        return self._named[name]

    def _list(self, bracket: _Bracket) -> Term:
        items, end = bracket.items, bracket.end_pos - 1
        if not items:
            return NIL
        bar = next((index for index, item in enumerate(items) if item == "|"), len(items))
        elements = self._separated(items[:bar], end)
        return make_list(elements, self.term(items[bar + 1 :], end) if bar < len(items) else NIL)

    def _separated(self, items: Sequence[_Item], end: int) -> list[Term]:
        terms, start = [], 0
        for index, item in enumerate(items):
            if isinstance(item, Token) and item.type == "COMMA":
                terms.append(self.term(items[start:index], item.start_pos))
                start = index + 1
        return [*terms, self.term(items[start:], end)]

    def _missing_operator(self, items: Sequence[_Item], index: int) -> NoReturn:
        previous, item = items[index - 1], items[index]
        end, text = previous.end_pos or 0, self.span.text
        for start in (end - 2, end - 1, item.start_pos or 0):
            if cause := _MISTAKES.get(text[start : start + 2]):
                self._fail(cause, start)
        if text.startswith("/*", end - 2):
            self._fail("this comment is never closed", end - 2)
        if isinstance(previous, Token) and isinstance(item, _Bracket) and item.opening == "(":
            if tokens.is_variable(previous):
                self._fail(f"{previous} is a variable: start a name in lower case", previous.start_pos)
            if previous.type == "WORD":
                self._fail(f"no space may stand between {previous} and its arguments", end)
        self._fail("a full stop, a comma or an operator is missing here", end)

    def _fail(self, cause: str, offset: int | None) -> NoReturn:
        raise InputError(cause, self.span._replace(start=self.span.start + (offset or 0))) from None


def _is_functor(items: Sequence[_Item], index: int) -> bool:
    """Whether this item is a name that an opening bracket follows at once."""
    name, bracket = items[index], items[index + 1] if index + 1 < len(items) else None
    return (
        isinstance(bracket, _Bracket)
        and isinstance(name, Token)
        and (bracket.opening, bracket.start_pos) == ("(", name.end_pos)
        and name.type in ("WORD", "SYMBOL", "QUOTED")
        and not tokens.is_variable(name)
    )
