"""A source as a sequence of clauses."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from compile.errors import InputError, PlpError
from compile.source import Location, Source
from plp.language import tokens
from plp.language.clauses import to_clause
from plp.language.neighbours import with_foreign_syntax_named
from plp.language.operators import STANDARD, Operators
from plp.language.program import Clause, Part, in_written_order
from plp.language.terms import Term, Var

LARGE = 2_000  # characters in a source: for fewer, the bulk reader is not worth loading

_LAYOUT = re.compile(rf"(?>(?:\s++|{tokens.COMMENT})*)")
# Everything up to the full stop that ends a clause. Group 1 is the last token before it.
_TOKEN = "|".join([tokens.QUOTED, tokens.STRING, tokens.WORD, tokens.NUMBER, r"=\.\.|[^.]", tokens.LIST_CELL])
_UNTIL_STOP = re.compile(rf"(?>(?:\s++|{tokens.COMMENT}|({_TOKEN}))*)")


class Context:
    """What directives can change about the reading of the text after them."""

    operators: Operators = STANDARD

    def in_place_of(self, error: InputError, span: Location) -> Clause:
        """What stands for a clause that cannot be read."""
        raise error from None


_PLAIN = Context()


def read_parts(source: Source, context: Context = _PLAIN) -> Iterator[Part]:
    """The clauses, with the ground facts of a large source in tables. No table reaches across a directive."""
    return (read_in_bulk if len(source.text) > LARGE else parse_clauses)(source, context)


def read_clauses(source: Source) -> Iterator[Clause]:
    """The clauses, by the bulk reader at any size, for callers that read many sources."""
    return in_written_order(read_in_bulk(source))


def parse_clauses(source: Source, context: Context = _PLAIN) -> Iterator[Clause]:
    """The clauses as the grammar defines them."""
    end = 0
    while clause := _parse_clause(source, context, end):
        yield clause
        end = clause.location.end


def read_in_bulk(source: Source, context: Context = _PLAIN) -> Iterator[Part]:
    from plp.language.bulk import BulkReader

    return BulkReader(source, lambda: context.operators, partial(_parse_clause, source, context)).parts()


def read_term(source: Source) -> tuple[Term, tuple[Var, ...], Location]:
    """A goal on its own, as in an option or an argument. The full stop may be left out."""
    from plp.language.plain import NotPlain, Terms

    span = Location(source, 0, len(source.text.rstrip().removesuffix(".")))
    with suppress(NotPlain, PlpError):  # a caller may have thousands of goals
        return *Terms(STANDARD).whole(span.text), span
    from plp.language.parser import parse_term

    return *parse_term(span), span


def _parse_clause(source: Source, context: Context, offset: int) -> Clause | None:
    """The next clause from an offset on, if there is one."""
    text, start = source.text, _match(_LAYOUT, source, offset).end()
    if start == len(text):
        return None
    from plp.language.parser import parse_term

    until = _match(_UNTIL_STOP, source, start)
    try:
        term, variables = parse_term(Location(source, start, until.end()), context.operators)
        if until.end() == len(text):
            raise InputError("a full stop is missing here", Location(source, until.end(1), until.end()))
        return to_clause(term, variables, Location(source, start, until.end() + 1))
    except PlpError as error:
        span = Location(source, start, min(until.end() + 1, len(text)))
        placed = type(error)(error.message, error.location or span)
        if not isinstance(placed, InputError):
            raise placed from None
        return context.in_place_of(with_foreign_syntax_named(placed, start), span)


def _match(pattern: re.Pattern[str], source: Source, start: int) -> re.Match[str]:
    match = pattern.match(source.text, start)
    assert match
    return match
