"""The shapes of tokens, and the values of those that stand for constants."""

import math
import re
from decimal import Decimal

from compile.errors import InputError
from plp.language.terms import Real, Term

MAX_EXPONENT = 10_000

COMMENT = r"%[^\n]*+|/\*(?s:.*?)\*/"
NUMBER = r"0x[0-9a-fA-F]+|(?:[0-9]+(?:\.[0-9]+)?|(?<![\w)\]])\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
QUOTED = r"'(?:[^'\\\n]|\\.|'')*'"
STRING = r'"(?:[^"\\\n]|\\.)*"'
LIST_CELL = r"(?<![\w)\]'\"])\.(?=\()"  # the dot of .(Head, Tail), which is no full stop
WORD = r"[^\W0-9]\w*"
SYMBOLS = r"[-+*/\\^<>=~:?@#&$]+"  # what an operator of the program's own may be made of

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
    pattern = r"\\(.)|'(')" if text[0] == "'" else r"\\(.)"
    return re.sub(pattern, lambda match: _ESCAPED.get(match[0][1], match[0]), text[1:-1])
