"""What a cell stands for. A number that could be read in two ways is refused."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from functools import cached_property
from numbers import Rational
from numbers import Real as RealNumber
from typing import Any

from compile.errors import InputError
from plp.language import tokens
from plp.language.tables.facts import Chance
from plp.language.tables.frames import is_a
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
_PERCENT = r"(?:%|\bper ?cent(?:age)?\b)"
_PERCENT_UNIT = re.compile(
    rf"[(\[]\s*(?:in\s*)?{_PERCENT}\s*[)\]]"  # alone in brackets
    rf"|(?:^|[^\d\s])\s*{_PERCENT}$"  # at the end, unless it belongs to a number
    rf"|^{_PERCENT}\s*(?:chance|risk|prob|likel|confiden)"
)
MAX_DIGITS = 1_000


def looks_numeric(text: str) -> bool:
    return bool(_INTEGER.fullmatch(text) or _DECIMAL.fullmatch(text))


def is_in_percent(heading: str) -> bool:
    """Whether a heading gives percent as its unit, as `Risk (%)` does and `P(growth > 5%)` does not."""
    return bool(_PERCENT_UNIT.search(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", heading).casefold()))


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
            return _number(number.replace(",", "."))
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


def term_of(value: Any) -> Term:
    """The term for a value from Python. Text is an atom, even if it has only digits."""
    if type(value) is float and value % 1 > 0:  # the commonest kind, which needs none of the tests below
        return Real(value)
    if isinstance(value, str):
        return unicodedata.normalize("NFC", str.__str__(value))  # an enumeration's own `str` gives its name
    if isinstance(value, bool) or is_a(value, "numpy", "bool_"):
        return "true" if value else "false"
    if is_a(value, "numpy", "datetime64"):
        coarse = value.astype("datetime64[us]")
        is_datetime = coarse == value and isinstance(coarse.item(), datetime)
        return term_of(coarse.item()) if is_datetime else str(value).replace("T", " ")
    if isinstance(value, date | time):
        return str(value).removesuffix(" 00:00:00")
    if not isinstance(value, RealNumber | Decimal) or is_a(value, "numpy", "timedelta64"):
        raise InputError(f"a {type(value).__name__} is not a number or text")
    if isinstance(value, Rational) and value.denominator == 1:
        return int(value.numerator)
    # The digits that it prints with are those that its author wrote, however wide its type is.
    return _number(str(float(value) if isinstance(value, Rational) else value))


def _number(text: str) -> Term:
    """Neither a spreadsheet nor a data frame keeps 12.0 apart from 12, so neither may a table's facts."""
    value = Decimal(text)
    if not value.is_finite() or value.adjusted() > MAX_DIGITS:
        raise InputError(f"{text} is not a finite number of at most {MAX_DIGITS:,} digits")
    return int(value) if value == value.to_integral_value() else tokens.number(text)


def chance_of(value: object, in_percent: bool = False) -> Chance:
    """The probability that a cell gives, as text or as a number: 0.1 means exactly a tenth."""
    text = str(value).strip()
    match = _PROBABILITY.fullmatch(text) if len(text) < MAX_DIGITS else None
    if match is None:
        raise InputError(f"{text!r} is not a probability\nWrite it as 0.25, 25% or 1/4.")
    number, percent, divisor = match.groups()
    numerator, denominator = Decimal(number.replace(",", ".")).as_integer_ratio()
    return Chance(numerator, denominator * int(divisor or 1) * (100 if percent or in_percent else 1))
