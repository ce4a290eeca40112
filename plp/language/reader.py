"""A source as a sequence of clauses."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from operator import attrgetter

from compile.errors import InputError, PlpError
from compile.source import Location, Source
from plp.language import tokens
from plp.language.clauses import to_clause
from plp.language.flat import FlatReader
from plp.language.operators import Operators
from plp.language.parser import parse_term
from plp.language.program import Clause, Part
from plp.language.tables.facts import FactTable
from plp.language.terms import Term, Var

LARGE = 4_000  # characters in a source: for fewer, the bulk reader is not worth loading
MIN_ROWS = 32  # fewer facts of a predicate stay clauses

_LAYOUT = re.compile(rf"(?>(?:\s++|{tokens.COMMENT})*)")
# Everything up to the full stop that ends a clause. Group 1 is the last token before it.
_TOKEN = "|".join([tokens.QUOTED, tokens.STRING, tokens.WORD, tokens.NUMBER, r"=\.\.|[^.]", tokens.LIST_CELL])
_UNTIL_STOP = re.compile(rf"(?>(?:\s++|{tokens.COMMENT}|({_TOKEN}))*)")


def read_clauses(source: Source, operators: Operators | None = None) -> Iterator[Clause]:
    return _clauses(source, FlatReader(source), operators, lambda start: start)


def read_parts(source: Source, operators: Operators | None = None) -> Iterator[Part]:
    """The clauses, with the ground facts of a large source in tables. No table reaches across a directive."""
    if len(source.text) <= LARGE:
        yield from read_clauses(source, operators)
        return
    from plp.language.tables.bulk import BulkReader

    flat = FlatReader(source)
    bulk = BulkReader(source, flat)
    clauses: list[Clause] = []
    for clause in _clauses(source, flat, operators, lambda start: bulk.read(start, clauses)):
        if clause.heads:
            clauses.append(clause)
        else:
            yield from _merged(clauses, bulk.tables())
            yield clause
            clauses.clear()
    yield from _merged(clauses, bulk.tables())


def _merged(clauses: list[Clause], tables: list[FactTable]) -> list[Part]:
    parts: list[Part] = list(clauses)
    for table in tables:
        parts += [table] if len(table) >= MIN_ROWS else map(replace, table)
    return sorted(parts, key=attrgetter("location.start")) if tables else parts


def _clauses(
    source: Source, flat: FlatReader, operators: Operators | None, read_bulk: Callable[[int], int]
) -> Iterator[Clause]:
    """The clauses that `read_bulk` leaves. It takes an offset, and says how far it has read."""
    text, start = source.text, 0
    try:
        while (start := _end(_LAYOUT, text, start)) < len(text):
            if (end := read_bulk(start)) > start:
                start = end
            else:
                clause = flat.read(start) or _parse_clause(source, start, operators)
                yield clause
                start = clause.location.end
    except PlpError as error:
        from plp.language.asp.hints import with_dialect_advice

        placed = type(error)(error.message, error.location or Location(source, start, len(text)))
        raise (with_dialect_advice(placed, start) if isinstance(placed, InputError) else placed) from None


def read_term(source: Source) -> tuple[Term, tuple[Var, ...], Location]:
    """A goal on its own, as in an option or an argument. The full stop may be left out."""
    span = Location(source, 0, len(source.text.rstrip().removesuffix(".")))
    return *parse_term(span), span


def _parse_clause(source: Source, start: int, operators: Operators | None) -> Clause:
    match = _UNTIL_STOP.match(source.text, start)
    assert match
    term, variables = parse_term(Location(source, start, match.end()), operators)
    if match.end() == len(source.text):
        raise InputError("a full stop is missing here", Location(source, match.end(1), match.end()))
    return to_clause(term, variables, Location(source, start, match.end() + 1))


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    assert match
    return match.end()
