"""What the text of a CSV cell stands for. A number that could be read in two ways is refused."""

import re
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction

from compile.errors import InputError
from plp.language import tokens
from plp.language.terms import Term

# Leading zeros make a code such as 007, and so does an exponent without a mark or a sign, as in 12e3.
_INTEGER = re.compile(r"0|-?[1-9][0-9]*")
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


class Cells:
    """Reads the cells of one file, whose other numbers show which decimal mark it uses."""

    def __init__(self, texts: Iterable[str], delimiter: str) -> None:
        decimals = (_DECIMAL.fullmatch(text) for text in texts if not _THOUSANDS.fullmatch(text))
        self._marks = {match[1] for match in decimals if match and match[1]}
        if not self._marks and delimiter == ",":
            self._marks = {"."}

    def term(self, text: str) -> Term:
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

    def probability(self, text: str) -> Fraction:
        match = _PROBABILITY.fullmatch(text) if len(text) < MAX_DIGITS else None
        if match is None:
            raise InputError(f"{text!r} is not a probability\nWrite it as 0.25, 25% or 1/4.")
        number, percent, denominator = match.groups()
        return Fraction(number.replace(",", ".")) / (100 if percent else int(denominator or 1))
