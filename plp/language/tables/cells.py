"""What a cell stands for. A number that could be read in two ways is refused."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from functools import cached_property
from math import isfinite
from numbers import Integral, Number
from typing import Any

from compile.errors import InputError
from plp.language import tokens
from plp.language.tables.facts import Chance
from plp.language.terms import Real, Term

# Leading zeros make a code such as 007, and so does an exponent without a mark or a sign, as in 12e3.
_INTEGER = re.compile(r"0|-?[1-9][0-9]*")
_SHORT_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,30}")
_DECIMAL = re.compile(r"-?(?:0|[1-9][0-9]*)?([.,])[0-9]+(?:[eE][-+]?[0-9]{1,3})?|-?[1-9][eE][-+][0-9]{1,3}")
_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}")  # or else three decimals
_GROUPED = re.compile(
    r"-?[1-9][0-9]{0,2}(?:(?:,[0-9]{3})+(?:\.[0-9]+)?|(?:\.[0-9]{3})+,[0-9]+"
    r"|(?:['’\u00a0\u202f][0-9]{3})+(?:[.,][0-9]+)?)"
)
_PROBABILITY = re.compile(r"([-+]?[0-9]*[.,]?[0-9]+(?:[eE][-+]?[0-9]{1,3})?)\s*(?:(%)|/\s*([1-9][0-9]*))?")
MAX_DIGITS = 1_000


def looks_numeric(text: str) -> bool:
    return bool(_INTEGER.fullmatch(text) or _DECIMAL.fullmatch(text))


def looks_like_quantity(text: str) -> bool:
    """Whether it is a number, a percentage or a ratio."""
    return looks_numeric(text) or (("%" in text or "/" in text) and bool(_PROBABILITY.fullmatch(text)))


class Cells:
    """Reads the cells of one file, whose other numbers show which decimal mark it uses."""

    def __init__(self, texts: Iterable[str], delimiter: str) -> None:
        self._texts, self._delimiter = texts, delimiter

    @cached_property
    def _marks(self) -> set[str]:
        decimals = (_DECIMAL.fullmatch(text) for text in set(self._texts) if "." in text or "," in text)
        marks = {match[1] for match in decimals if match and not _THOUSANDS.fullmatch(match[0])}
        return marks or ({"."} if self._delimiter == "," else set())

    def term(self, text: str) -> Term:
        if text.isidentifier():
            return text
        number = text.replace("−", "-")
        if _INTEGER.fullmatch(number):
            return tokens.number(number)
        if _THOUSANDS.fullmatch(number) and self._marks != {number[-4]}:
            whole, decimal = number[:-4] + number[-3:], number.replace(",", ".")
            advice = f"Write {whole} if it is whole, and otherwise add a fourth decimal: {text}0."
            raise InputError(f"{text} could be {whole} or {decimal}\n{advice}")
        if _DECIMAL.fullmatch(number):
            # A spreadsheet does not keep 12.0 apart from 12, so neither may a table's facts.
            value = Decimal(number.replace(",", "."))
            return int(value) if value == int(value) else tokens.number(number.replace(",", "."))
        if _GROUPED.fullmatch(number):
            raise InputError(f"{text} has its digits in groups\nSave it without thousands separators.")
        return text.replace("\N{NO-BREAK SPACE}", " ")


def plain_terms(column: Sequence[Any], is_text: bool) -> list[Term] | None:
    """A whole column at once, if it has only integers or only names. `is_text` if it comes from a file."""
    if not is_text:
        types = set(map(type, column))
        is_plain = types == {int} or (types == {str} and all(column) and all(map(str.isascii, column)))
        return list(column) if is_plain else None
    if all(map(str.isidentifier, column)):
        return list(column)
    return list(map(int, column)) if all(map(_SHORT_INTEGER.fullmatch, column)) else None


def term_of(value: object) -> Term:
    """The term for a value from Python. Text is an atom, even if it has only digits."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", str(value))
    if isinstance(value, bool) or type(value).__name__ in ("bool", "bool_"):  # NumPy's is no `bool`
        return "true" if value else "false"
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, datetime) and value.time() == time() and not value.tzinfo:
        return value.date().isoformat()
    if isinstance(value, date | time):
        return str(value)
    if not isinstance(value, Number) or isinstance(value, complex):
        raise InputError(f"a {type(value).__name__} is not a number or text")
    number = float(value)  # type: ignore[arg-type]
    if not isfinite(number):
        raise InputError(f"{value} is not a finite number")
    # A frame makes floats of a whole column for the sake of one, so 12.0 is 12, as it is in a file.
    return int(number) if number.is_integer() else Real(number)


def chance_of(value: object, in_percent: bool = False) -> Chance:
    """The probability that a cell gives, as text or as a number: 0.1 means exactly a tenth."""
    text = str(value).strip()
    match = _PROBABILITY.fullmatch(text) if len(text) < MAX_DIGITS else None
    if match is None:
        raise InputError(f"{text!r} is not a probability\nWrite it as 0.25, 25% or 1/4.")
    number, percent, divisor = match.groups()
    numerator, denominator = Decimal(number.replace(",", ".")).as_integer_ratio()
    return Chance(numerator, denominator * int(divisor or 1) * (100 if percent or in_percent else 1))
