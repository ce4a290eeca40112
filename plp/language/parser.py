"""The text of one clause as a term.

Operators are resolved from their table, as in any Prolog: whether `-` or `mod` is an operator depends on
its neighbours.
"""

from collections.abc import Sequence
from typing import NoReturn

from compile.source import Location
from plp.language import tokens
from plp.language.lexer import Token, fail, read_tokens
from plp.language.operators import Operators, OperatorStack
from plp.language.terms import NIL, NOT, String, Struct, Term, Var, join, make_list

BRACES = "{}"
AGGREGATE = "<>"  # `sum<X>` is read as '<>'(sum, X)

_STANDARD = Operators()
_MISTAKES = {
    "<=": "write =< for 'less than or equal'",
    "!=": "write \\= for 'does not unify', or =\\= to compare numbers",
}


def parse_term(span: Location, operators: Operators | None = None) -> tuple[Term, tuple[Var, ...]]:
    """The term that fills a span, and its variables."""
    parser = _Parser(span, operators or _STANDARD)
    return parser.term(read_tokens(span, parser.operators), span.start), tuple(parser.variables)


class _Parser:
    def __init__(self, span: Location, operators: Operators) -> None:
        self.span = span
        self.operators = operators
        self.variables: list[Var] = []
        self._named: dict[str, Var] = {}

    def term(self, items: Sequence[Token], end: int) -> Term:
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
                stack.operand(self._primary(items[index]), is_numeral=items[index].kind == "number")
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

    def _is_prefix(self, items: Sequence[Token], index: int) -> bool:
        prefix, infix = self.operators.prefix, self.operators.infix
        if items[index].text not in prefix or index + 1 == len(items):
            return False
        following = items[index + 1].text
        if following in infix and following not in prefix:
            return _is_functor(items, index + 1) and following != ";"
        return not _is_functor(items, index) or prefix[items[index].text].name == ":-"

    def _is_postfix(self, items: Sequence[Token], index: int) -> bool:
        if index == len(items) or items[index].text not in self.operators.postfix:
            return False
        infix = self.operators.infix
        return items[index].text not in infix or index + 1 == len(items) or items[index + 1].text in infix

    def _compound(self, name: Token, bracket: Token) -> Term:
        args = self._separated(bracket.inside, bracket.end - 1)
        if name.text in ("not", NOT):
            return Struct(NOT, (join(",", args),))
        return Struct(tokens.unquote(name.text) if name.kind == "quoted" else name.text, tuple(args))

    def _primary(self, item: Token) -> Term:
        match item.kind:
            case "(":
                return self.term(item.inside, item.end - 1)
            case "[":
                return self._list(item.inside, item.end - 1)
            case "{":
                return Struct(BRACES, (self.term(item.inside, item.end - 1),)) if item.inside else BRACES
            case "number":
                return tokens.number(item.text)
            case "quoted":
                return tokens.unquote(item.text)
            case "string":
                return String(tokens.unquote(item.text))
            case "separator":
                self._fail(f"a term is missing before this '{item.text}'", item.start)
        return self._variable(item.text) if _is_variable(item) else item.text

    def _variable(self, name: str) -> Var:
        if name == "_" or name not in self._named:
            self._named[name] = Var(name)
            self.variables.append(self._named[name])
        return self._named[name]

    def _list(self, items: Sequence[Token], end: int) -> Term:
        if not items:
            return NIL
        bar = next((index for index, item in enumerate(items) if item.text == "|"), len(items))
        elements = self._separated(items[:bar], end)
        return make_list(elements, self.term(items[bar + 1 :], end) if bar < len(items) else NIL)

    def _separated(self, items: Sequence[Token], end: int) -> list[Term]:
        terms, start = [], 0
        for index, item in enumerate(items):
            if item.text == ",":
                terms.append(self._argument(items[start:index], item.start))
                start = index + 1
        return [*terms, self._argument(items[start:], end)]

    def _argument(self, items: Sequence[Token], end: int) -> Term:
        if len(items) == 1:
            return self._primary(items[0])
        if len(items) == 4 and (items[1].text, items[3].text) == ("<", ">") and _is_variable(items[2]):
            return Struct(AGGREGATE, (self._primary(items[0]), self._primary(items[2])))
        return self.term(items, end)

    def _missing_operator(self, previous: Token, item: Token) -> NoReturn:
        end, text = previous.end, self.span.source.text
        for start in (end - 2, end - 1, item.start):
            if start >= self.span.start and (cause := _MISTAKES.get(text[start : start + 2])):
                self._fail(cause, start)
        if text.startswith("/*", end - 2):
            self._fail("this comment is never closed", end - 2)
        if item.kind == "(" and _is_variable(previous):
            self._fail(f"{previous.text} is a variable: start a name in lower case", previous.start)
        if item.kind == "(" and previous.kind == "word":
            self._fail(f"no space may stand between {previous.text} and its arguments", end)
        self._fail("a full stop, a comma or an operator is missing here", end)

    def _fail(self, cause: str, offset: int) -> NoReturn:
        fail(cause, self.span, offset)


def _is_variable(item: Token) -> bool:
    return item.kind == "word" and tokens.is_variable(item.text)


def _is_functor(items: Sequence[Token], index: int) -> bool:
    """Whether this item is a name that an opening bracket follows at once."""
    name = items[index]
    return (
        index + 1 < len(items)
        and items[index + 1].kind == "("
        and items[index + 1].start == name.end
        and name.kind in ("word", "symbol", "quoted")
        and not _is_variable(name)
    )
