"""A source as a sequence of clauses."""

import re
from collections.abc import Iterator

from compile.errors import InputError, PlpError
from compile.source import Location, Source
from plp.language import tokens
from plp.language.clauses import to_clause
from plp.language.flat import FlatReader
from plp.language.program import Clause
from plp.language.terms import Term, Var

_LAYOUT = re.compile(rf"(?>(?:\s++|{tokens.COMMENT})*)")
# Everything up to the full stop that ends a clause. Group 1 is the last token before it.
_UNTIL_STOP = re.compile(
    rf"(?>(?:\s++|{tokens.COMMENT}|({tokens.QUOTED}|{tokens.STRING}|{tokens.WORD}|{tokens.NUMBER}|=\.\.|[^.]))*)"
)


def read_clauses(source: Source) -> Iterator[Clause]:
    flat, text = FlatReader(source), source.text
    start = _end(_LAYOUT, text, 0)
    try:
        while start < len(text):
            clause = flat.read(start) or _parse_clause(source, start)
            yield clause
            start = _end(_LAYOUT, text, clause.location.end)
    except PlpError as error:
        raise type(error)(error.message, error.location or Location(source, start, len(text))) from None


def read_term(source: Source) -> tuple[Term, tuple[Var, ...], Location]:
    """A goal on its own, as in an option or an argument. The full stop may be left out."""
    from plp.language.parser import parse_term

    span = Location(source, 0, len(source.text.rstrip().removesuffix(".")))
    return *parse_term(span), span


def _parse_clause(source: Source, start: int) -> Clause:
    from plp.language.parser import parse_term

    match = _UNTIL_STOP.match(source.text, start)
    assert match
    term, variables = parse_term(Location(source, start, match.end()))
    if match.end() == len(source.text):
        raise InputError("a full stop is missing here", Location(source, match.end(1), match.end()))
    return to_clause(term, variables, Location(source, start, match.end() + 1))


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    assert match
    return match.end()
