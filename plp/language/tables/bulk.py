"""The ground facts and rules of a large source, read at a few microseconds each.

The patterns here only find the parts of a clause. Each distinct part is checked once, when it is made a term.
"""

import re
from array import array
from collections import defaultdict
from decimal import Decimal
from typing import NamedTuple

from compile.source import Location, Source, Spans
from plp.language.flat import ARGUMENTS, ATOM, BODY, DECIMAL, NAME, FlatReader
from plp.language.program import Clause
from plp.language.tables.facts import Chance, FactTable, Row
from plp.language.tables.memo import Memo
from plp.language.terms import Indicator, Struct, Term, is_ground

_LABEL = rf"(?:({DECIMAL}) ?:: ?(?!query\b|evidence\b))?"
_INSIDE = r"(?>(?:[^()\n]++|\([^()\n]*+\))+)"
_FACT = re.compile(rf"\s*+({_LABEL}({NAME})\((?:([\w, ]++)|({_INSIDE}))\) ?\.)(?!\S)")
_RULE = re.compile(rf"\s*+({_LABEL}(\w++(?:\({_INSIDE}\))?)(?: ?:- ?([^.\n]++))?\.)(?!\S)")
_SIMPLE = re.compile(rf"({NAME})\(([\w, ]++)\)")
_PARTS = re.compile(r"((?:[^,()]|\([^()]*+\))++),")
_ATOM, _BODY = re.compile(ATOM), re.compile(BODY)


class _NotPlain(Exception):
    """What looked like a ground clause has a variable, or needs the parser."""


class _Columns(NamedTuple):
    rows: list[Row]
    chances: list[Chance | None]
    starts: "array[int]"
    ends: "array[int]"


class BulkReader:
    def __init__(self, source: Source, flat: FlatReader) -> None:
        self._source, self._flat = source, flat
        self._constants, self._atoms = Memo(self._constant), Memo(self._atom)
        self._bodies, self._chances = Memo(self._body), Memo(_chance)
        self._columns: dict[Indicator, _Columns] = defaultdict(
            lambda: _Columns([], [], array("q"), array("q"))
        )

    def read(self, start: int, rules: list[Clause]) -> int:
        """Read on from an offset, and say how far. Facts go to the `tables`, and the rest to `rules`."""
        source, text, match_fact, match_rule = self._source, self._source.text, _FACT.match, _RULE.match
        constant, chances, columns = self._constants.__getitem__, self._chances, self._columns
        try:
            while True:
                if match := match_fact(text, start):
                    _, label, name, simple, nested = match.groups()
                    row = tuple(map(constant, simple.split(",") if simple else _split(nested)))
                    chance = chances[label] if label else None
                    rows, labels, starts, ends = columns[name, len(row)]
                    first, start = match.span(1)
                    rows.append(row)
                    labels.append(chance)
                    starts.append(first)
                    ends.append(start)
                elif match := match_rule(text, start):
                    _, label, head, goals = match.groups()
                    heads, body = (self._atoms[head],), self._bodies[goals] if goals else ()
                    terms, chance = ((constant(label),), chances[label]) if label else ((), None)
                    first, start = match.span(1)
                    rules.append(Clause(heads, body, Location(source, first, start), (), terms, chance))
                else:
                    return start
        except _NotPlain:
            return start

    def tables(self) -> list[FactTable]:
        """The facts that have been read since the last call."""
        tables = [
            FactTable(predicate, rows, chances, Spans(self._source, starts, ends))
            for predicate, (rows, chances, starts, ends) in self._columns.items()
        ]
        self._columns.clear()
        return tables

    def _constant(self, text: str) -> Term:
        if text.isascii():
            if text.isidentifier() and text[0].islower():
                return text
            if text.isdigit() and len(text) < 20:
                return int(text)
        if text.startswith(" "):
            return self._constants[text.lstrip(" ")]
        return self._compound(text, ARGUMENTS)

    def _atom(self, text: str) -> Term:
        return self._compound(text, _ATOM)

    def _compound(self, text: str, form: re.Pattern[str]) -> Term:
        if simple := _SIMPLE.fullmatch(text):
            return Struct(simple[1], tuple(map(self._constants.__getitem__, simple[2].split(","))))
        if not form.fullmatch(text) or not is_ground(term := self._flat.term(text)):
            raise _NotPlain
        return term

    def _body(self, text: str) -> tuple[Term, ...]:
        if _SIMPLE.fullmatch(text):
            return (self._atoms[text],)
        match = _BODY.match(f"{text}.")
        if not match or match.end() < len(text) or not all(map(is_ground, body := self._flat.body(text))):
            raise _NotPlain
        return body


def _split(arguments: str) -> list[str]:
    """The arguments of a fact. A comma in brackets or in quotes does not part them."""
    if "'" in arguments:
        parts = ARGUMENTS.findall(arguments)
    else:
        parts = _PARTS.findall(f"{arguments},") if "(" in arguments else arguments.split(",")
    if arguments != ",".join(parts) and arguments != ", ".join(parts):
        raise _NotPlain
    return parts


def _chance(text: str) -> Chance:
    numerator, denominator = Decimal(text).as_integer_ratio()
    if numerator > denominator:
        raise _NotPlain  # to be refused as a clause, which has a place
    return Chance(numerator, denominator, text)
