"""The text of one clause as a term.

lark finds the tokens and the brackets, by the grammar in `syntax.lark`. Operators are resolved afterwards,
from their table, as in any Prolog: whether `-` or `mod` is an operator depends on its neighbours.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple, NoReturn

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken

from compile.errors import InputError, LimitError
from compile.source import Location
from plp.language import tokens
from plp.language.operators import STANDARD, Operators, OperatorStack, applied
from plp.language.terms import AGGREGATE, BRACES, NIL, String, Struct, Term, Var, make_list

MAX_NESTING = 200

_CLOSING = {"RPAR": ")", "RSQB": "]", "RBRACE": "}"}
_DECLARATION = re.compile(r"(?::-|\?-)\s*op\(")  # it names symbols that are no operators yet
_MISTAKES = {
    "<=": "write =< for 'less than or equal'",
    "!=": "write \\= for 'does not unify', or =\\= to compare numbers",
}


class _Item(NamedTuple):
    """A token or a pair of brackets, with its offsets in the clause."""

    kind: str  # the name of a terminal, or the opening bracket
    text: str
    start: int
    end: int
    inside: "Sequence[_Item]" = ()
    nesting: int = 0


class _Items(Transformer[Token, list[_Item]]):
    def start(self, children: list[Any]) -> list[_Item]:
        return [c if type(c) is _Item else _Item(c.type, c.value, c.start_pos, c.end_pos) for c in children]

    def bracket(self, children: list[Any]) -> _Item:
        opening, *inside, closing = self.start(children)
        nesting = 1 + max([item.nesting for item in inside], default=0)
        if nesting > MAX_NESTING:
            raise LimitError(f"brackets are nested more than {MAX_NESTING} deep")
        return _Item(opening.text, "", opening.start, closing.end, inside, nesting)


@cache
def _lark() -> Lark:
    return Lark(tokens.GRAMMAR, parser="lalr", lexer="basic", transformer=_Items())


def parse_term(span: Location, operators: Operators = STANDARD) -> tuple[Term, tuple[Var, ...]]:
    """The term that fills a span, and its variables."""
    parser = _Parser(span, operators)
    return parser.term(parser.items(), 0), tuple(parser.variables)


class _Parser:
    def __init__(self, span: Location, operators: Operators) -> None:
        self.span = span
        self.operators = operators
        self.variables: list[Var] = []
        self._named: dict[str, Var] = {}

    def items(self) -> Sequence[_Item]:
        try:
            items: Any = _lark().parse(self.span.text)
        except UnexpectedCharacters as error:
            cause = "this quote is never closed" if error.char in "'\"" else f"unexpected {error.char!r}"
            self._fail(cause, error.pos_in_stream or 0)
        except UnexpectedToken as error:
            if error.token.type != "$END":
                self._fail(f"this {error.token} has no matching opening bracket", error.token.start_pos or 0)
            missing = next(text for name, text in _CLOSING.items() if name in error.accepts)
            self._fail(f"a closing {missing} is missing", error.token.end_pos or 0)
        except LimitError as error:
            raise LimitError(error.message, self.span) from None
        return list(items if _DECLARATION.match(self.span.text) else self._with_symbols_apart(items))

    def _with_symbols_apart(self, items: Sequence[_Item]) -> Iterator[_Item]:
        for item in items:
            if item.inside:
                yield item._replace(inside=list(self._with_symbols_apart(item.inside)))
            elif item.kind == "SYMBOLS" and item.text not in self.operators.infix:
                yield from self._symbols(item)
            else:
                yield item

    def _symbols(self, run: _Item) -> Iterator[_Item]:
        for match in re.finditer(f"({self.operators.symbol_pattern})|.", run.text):
            if not match[1]:
                self._fail(f"unexpected {match[0]!r}", run.start + match.start())
            yield _Item(run.kind, match[0], run.start + match.start(), run.start + match.end())

    def term(self, items: Sequence[_Item], end: int) -> Term:
        stack, index, operators = OperatorStack(), 0, self.operators
        while True:
            while index < len(items) and self._is_prefix(items, index):
                stack.prefix(operators.prefix[items[index].text])
                index += 1
            if index == len(items):
                self._fail("a term is missing here", items[-1].end if items else end)
            if _is_functor(items, index):
                stack.operand(self._compound(items[index], items[index + 1]))
                index += 2
            else:
                stack.operand(self._primary(items[index]), is_numeral=items[index].kind == "NUMBER")
                index += 1
            while self._is_postfix(items, index):
                stack.postfix(operators.postfix[items[index].text])
                index += 1
            if index == len(items):
                return stack.finish()
            name = items[index].text
            if name not in operators.infix:
                self._missing_operator(items[index - 1], items[index])
            if not stack.infix(operators.infix[name]):
                advice = (
                    "a full stop may be missing before it" if name in operators.prefix else "add brackets"
                )
                self._fail(f"{name} cannot follow the operator before it: {advice}", items[index].start)
            index += 1

    def _is_prefix(self, items: Sequence[_Item], index: int) -> bool:
        prefix, infix = self.operators.prefix, self.operators.infix
        if items[index].text not in prefix or index + 1 == len(items):
            return False
        following = items[index + 1].text
        if following in infix and (following not in prefix or infix[following].name == ":-"):
            return _is_functor(items, index + 1) and infix[following].name not in (";", ":-")
        return not _is_functor(items, index) or prefix[items[index].text].name == ":-"

    def _is_postfix(self, items: Sequence[_Item], index: int) -> bool:
        if index == len(items) or items[index].text not in self.operators.postfix:
            return False
        infix = self.operators.infix
        return items[index].text not in infix or index + 1 == len(items) or items[index + 1].text in infix

    def _compound(self, name: _Item, bracket: _Item) -> Term:
        args = self._separated(bracket.inside, bracket.end - 1)
        return applied(name.text, args)

    def _primary(self, item: _Item) -> Term:
        match item.kind:
            case "(":
                return self.term(item.inside, item.end - 1)
            case "[":
                return self._list(item.inside, item.end - 1)
            case "{":
                return Struct(BRACES, (self.term(item.inside, item.end - 1),)) if item.inside else BRACES
            case "NUMBER":
                return tokens.number(item.text)
            case "QUOTED":
                return tokens.unquote(item.text)
            case "STRING":
                return String(tokens.unquote(item.text))
            case "SEPARATOR":
                self._fail(f"a term is missing before this '{item.text}'", item.start)
        return self._variable(item.text) if _is_variable(item) else item.text

    def _variable(self, name: str) -> Var:
        if name == "_" or name not in self._named:
            self._named[name] = Var(name)
            self.variables.append(self._named[name])
        return self._named[name]

    def _list(self, items: Sequence[_Item], end: int) -> Term:
        if not items:
            return NIL
        bar = next((index for index, item in enumerate(items) if item.text == "|"), len(items))
        elements = self._separated(items[:bar], end)
        return make_list(elements, self.term(items[bar + 1 :], end) if bar < len(items) else NIL)

    def _separated(self, items: Sequence[_Item], end: int) -> list[Term]:
        terms, start = [], 0
        for index, item in enumerate(items):
            if item.text == ",":
                terms.append(self._argument(items[start:index], item.start))
                start = index + 1
        return [*terms, self._argument(items[start:], end)]

    def _argument(self, items: Sequence[_Item], end: int) -> Term:
        if len(items) == 1:
            return self._primary(items[0])
        if len(items) == 4 and (items[1].text, items[3].text) == ("<", ">") and _is_variable(items[2]):
            return Struct(AGGREGATE, (self._primary(items[0]), self._primary(items[2])))
        return self.term(items, end)

    def _missing_operator(self, previous: _Item, item: _Item) -> NoReturn:
        end, text = previous.end, self.span.text
        for start in (end - 2, end - 1, item.start):
            if start >= 0 and (cause := _MISTAKES.get(text[start : start + 2])):
                self._fail(cause, start)
        if text.startswith("/*", end - 2):
            self._fail("this comment is never closed", end - 2)
        if item.kind == "(" and _is_variable(previous):
            self._fail(f"{previous.text} is a variable: start a name in lower case", previous.start)
        if item.kind == "(" and previous.kind == "WORD":
            self._fail(f"no space may stand between {previous.text} and its arguments", end)
        self._fail("a full stop, a comma or an operator is missing here", end)

    def _fail(self, cause: str, offset: int) -> NoReturn:
        raise InputError(cause, self.span._replace(start=self.span.start + offset)) from None


def _is_variable(item: _Item) -> bool:
    return item.kind == "WORD" and tokens.is_variable(item.text)


def _is_functor(items: Sequence[_Item], index: int) -> bool:
    """Whether this item is a name that an opening bracket follows at once."""
    name = items[index]
    return (
        index + 1 < len(items)
        and items[index + 1].kind == "("
        and items[index + 1].start == name.end
        and name.kind in ("WORD", "SYMBOLS", "LIST_CELL", "QUOTED")
        and not _is_variable(name)
    )
