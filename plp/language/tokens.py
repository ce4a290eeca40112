"""The grammar's tokens as regular expressions, and the values of those that stand for constants."""

import math
import re
from decimal import Decimal
from pathlib import Path

from compile.errors import InputError
from plp.language.terms import Real, Term

MAX_EXPONENT = 10_000

GRAMMAR = Path(__file__).with_name("syntax.lark").read_text(encoding="utf-8")
_TERMINALS: dict[str, str] = dict(re.findall(r"^([A-Z_]+)\S*: /(.*)/$", GRAMMAR, re.MULTILINE))
COMMENT, LIST_CELL, NUMBER, QUOTED, STRING, WORD = (
    _TERMINALS[name] for name in ("COMMENT", "LIST_CELL", "NUMBER", "QUOTED", "STRING", "WORD")
)

_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}


def is_variable(word: str) -> bool:
    return word[0] == "_" or word[0].isupper()


def number(text: str) -> Term:
    if text.lstrip("-").isdigit():
        return int(text) if len(text) < 100 else int(Decimal(text))  # `int` refuses very long text
    if text.startswith("0x"):
        return int(text, 16)
    exponent = text.lower().partition("e")[2]
    if exponent and abs(float(exponent)) > MAX_EXPONENT:
        raise InputError(f"the exponent of {text} is past the limit of {MAX_EXPONENT:,}")
    if math.isinf(value := float(text)):
        raise InputError(f"{text} is too large for a float")
    return Real(value, text)


def unquote(text: str) -> str:
    """The content of a quoted atom or a string. An unknown escape keeps its backslash."""
    if "\\" not in text and "''" not in text:
        return text[1:-1]
    pattern = r"\\(.)|'(')" if text[0] == "'" else r"\\(.)"
    return re.sub(pattern, lambda match: _ESCAPED.get(match[0][1], match[0]), text[1:-1])
