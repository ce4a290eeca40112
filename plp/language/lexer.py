"""The text of one clause as tokens, nested by their brackets."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, NoReturn

from compile.errors import InputError, LimitError
from compile.source import Location
from plp.language import tokens
from plp.language.operators import Operators

MAX_NESTING = 200

_CLOSING = {"(": ")", "[": "]", "{": "}"}
_DECLARATION = re.compile(r"(?::-|\?-)\s*op\(")  # it names symbols that are no operators yet


class Token(NamedTuple):
    kind: str  # word, symbol, quoted, string, number or separator; for a bracket, its opening
    text: str
    start: int
    end: int
    inside: "Sequence[Token]" = ()


def read_tokens(span: Location, operators: Operators) -> list[Token]:
    """The tokens of a span, with offsets into its source. A pair of brackets is one token."""
    names = (
        None if _DECLARATION.match(span.text) else (*operators.prefix, *operators.infix, *operators.postfix)
    )
    found: list[Token] = []
    unclosed: list[tuple[Token, list[Token]]] = []
    end = span.start
    for match in _pattern(names).finditer(span.source.text, span.start, span.end):
        if not (kind := match.lastgroup):
            continue
        token = Token(kind, match[0], match.start(), end := match.end())
        if kind == "opening":
            unclosed.append((token, found))
            found = []
            if len(unclosed) > MAX_NESTING:
                raise LimitError(f"brackets are nested more than {MAX_NESTING} deep", span)
        elif kind == "closing":
            if not unclosed or _CLOSING[unclosed[-1][0].text] != token.text:
                fail(f"this {token.text} has no matching opening bracket", span, token.start)
            inside, (opening, found) = found, unclosed.pop()
            found.append(Token(opening.text, "", opening.start, end, inside))
        elif kind == "other":
            is_quote = token.text in "'\""
            fail(
                "this quote is never closed" if is_quote else f"unexpected {token.text!r}", span, token.start
            )
        else:
            found.append(token)
    if unclosed:
        fail(f"a closing {_CLOSING[unclosed[-1][0].text]} is missing", span, end)
    return found


def fail(cause: str, span: Location, offset: int) -> NoReturn:
    raise InputError(cause, span._replace(start=offset)) from None


@lru_cache(maxsize=16)
def _pattern(operators: tuple[str, ...] | None) -> re.Pattern[str]:
    """As in ProbLog, the longest known operator wins, so `X=-1` and `a:-\\+b` need no spaces."""
    if operators is None:
        symbol = f"{tokens.SYMBOLS}|;"
    else:
        symbols = {name for name in (*operators, "!", "?") if not re.search(r"[\w\s,|'()\[\]{}]", name)}
        symbol = "|".join(map(re.escape, sorted(symbols, key=lambda name: (-len(name), name))))
    kinds = {
        "word": tokens.WORD,
        "number": tokens.NUMBER,
        "separator": "[,|]",
        "opening": r"[(\[{]",
        "closing": r"[)\]}]",
        "quoted": tokens.QUOTED,
        "string": tokens.STRING,
        "symbol": f"{symbol}|{tokens.LIST_CELL}",
        "other": ".",
    }
    return re.compile("|".join([r"\s+", tokens.COMMENT, *(f"(?P<{k}>{v})" for k, v in kinds.items())]))
