"""Warnings about a table of facts that is legal, but probably not what its author meant."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice

from compile.monitor import Notice
from compile.source import Location
from plp.language.printing import show
from plp.language.program import Clause
from plp.language.terms import Term, arguments


def doubts(headings: Sequence[str], header: Location, facts: Sequence[Clause]) -> Iterator[Notice]:
    """The first doubt of each kind."""
    places = {value: fact.location for fact in reversed(facts) for value in arguments(fact.heads[0])}
    for kind in (
        _header_as_data(headings, header, places),
        _spellings(places),
        _stray_text(facts),
        _repeats(facts),
    ):
        yield from islice(kind, 1)


def _header_as_data(
    headings: Sequence[str], header: Location, places: dict[Term, Location]
) -> Iterator[Notice]:
    for heading in filter(places.__contains__, headings):
        yield Notice(
            f"this row is read as the header, but {show(heading)} is also a value below it\n"
            "The first row must name the columns.",
            header,
        )


def _spellings(places: dict[Term, Location]) -> Iterator[Notice]:
    first: dict[str, str] = {}
    for text in (value for value in reversed(places) if type(value) is str and len(value) > 2):
        folded = unicodedata.normalize("NFKC", text).casefold().replace("’", "'").rstrip(".")
        if (other := first.setdefault(re.sub(r"\s+", " ", folded), text)) != text:
            message = f"{show(text)} and {show(other)}, on line {places[other].line}, are different constants"
            yield Notice(message, places[text].at(text))


def _stray_text(facts: Sequence[Clause]) -> Iterator[Notice]:
    """Such as NA or #DIV/0! in a column of numbers."""
    for column in zip(*(arguments(fact.heads[0]) for fact in facts), strict=True):
        texts = [(value, fact) for value, fact in zip(column, facts, strict=True) if type(value) is str]
        if 0 < 2 * len(texts) < len(column):
            text, fact = texts[0]
            yield Notice(f"{show(text)} is text, in a column that mostly has numbers", fact.location.at(text))


def _repeats(facts: Sequence[Clause]) -> Iterator[Notice]:
    first: dict[Term, Clause] = {}
    for fact in facts:
        if fact.labels and (earlier := first.setdefault(fact.heads[0], fact)) is not fact:
            yield Notice(
                f"{show(fact.heads[0])} is also on line {earlier.location.line}, "
                "and each such row is an independent cause of it",
                fact.location,
            )
