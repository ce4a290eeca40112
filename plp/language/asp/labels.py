"""The probabilities of the asp dialect: expressions, over integers that grounding may have to supply."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from compile.errors import InputError, PlpError
from compile.program.ground import Distribution
from compile.source import Location, Source
from plp.language.probabilities import distribution, probability
from plp.language.reader import read_term

_NUMBER = re.compile(r"\s*(?:\d{0,99}\.\d{1,99}|\d{1,99}(?:/[1-9]\d{0,99})?)\s*")
_NAME = re.compile(r"(?<![\w.])[A-Za-z_][\w']*+(?!\s*\()")


class Chances(NamedTuple):
    distribution: Distribution  # with the middle of an interval
    interval: tuple[Fraction, Fraction] | None = None


def names_in(labels: Sequence[Sequence[str]]) -> list[str]:
    """The variables and constants whose values the labels need."""
    return list(dict.fromkeys(name for label in labels for end in label for name in _NAME.findall(end)))


def chances(labels: Sequence[Sequence[str]], values: Mapping[str, str], location: Location) -> Chances:
    """The labels' distribution, given the text of a value for each of their names."""
    try:
        ends = [
            [number(_NAME.sub(lambda m: _operand(values[m[0]]), end)) for end in label] for label in labels
        ]
        if len(ends[0]) == 1:
            return Chances(distribution([label[0] for label in ends]))
        lower, upper = (distribution([end]).probabilities[0] for end in ends[0])
    except PlpError as error:
        raise type(error)(error.message, location) from None
    if lower > upper:
        raise InputError("the lower end of this interval is above its upper end", location)
    return Chances(Distribution([(lower + upper) / 2]), (lower, upper) if lower < upper else None)


def _operand(value: str) -> str:
    return value if value.isidentifier() else f"({value})"


def number(text: str) -> Fraction:
    if _NUMBER.fullmatch(text):
        return Fraction(text)
    try:
        return probability(read_term(Source("<probability>", text))[0])
    except InputError:
        raise InputError(f"{text.strip() or 'nothing'} is not a probability") from None
