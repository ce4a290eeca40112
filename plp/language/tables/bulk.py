"""The ground facts and rules of a large source, read at a few microseconds each.

The patterns here only find the parts of a clause. Each distinct part is checked once, when it is made a term.
"""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import repeat
from operator import not_
from typing import NamedTuple

from compile.source import Location, Source, Spans
from plp.language.flat import ARGUMENTS, ATOM, BODY, DECIMAL, NAME, FlatReader
from plp.language.program import Clause
from plp.language.tables.blocks import Block, block_at
from plp.language.tables.facts import Chance, FactTable, Row
from plp.language.tables.memo import Memo
from plp.language.terms import Indicator, Struct, Term, is_ground

STREAK = 200  # after so many clauses in a row, those that follow are read a block at a time
BLOCK = 64_000  # characters, at most
MAX_PREDICATES = 16  # in a block, each of which takes a pass over it
MAX_DIGITS = 100

_END = ";"  # of a row, among the cells of many
_LABEL = rf"(?:({DECIMAL}) ?:: ?(?!query\b|evidence\b))?"
_INSIDE = r"(?>(?:[^()\n]++|\([^()\n]*+\))+)"
_FACT = re.compile(rf"\s*+({_LABEL}({NAME})\((?:([\w, ]++)|({_INSIDE}))\) ?\.)(?!\S)")
_RULE = re.compile(rf"\s*+({_LABEL}(\w++(?:\({_INSIDE}\))?)(?: ?:- ?([^.\n]++))?\.)(?!\S)")
_INTEGERS = re.compile(rf"(?>(?: ?-?[0-9]{{1,{MAX_DIGITS}}},)+)")
_NAMES = re.compile(r"(?>(?: ?[a-z][A-Za-z0-9_]*+,)+)")
_SIMPLE = re.compile(rf"({NAME})\(([\w, ]++)\)")
_PARTS = re.compile(r"((?:[^,()]|\([^()]*+\))++),")
_ATOM, _BODY, _NAME, _DECIMAL = map(re.compile, (ATOM, BODY, NAME, DECIMAL))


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
        self._labels = Memo[str | None, tuple[Term, ...]](
            lambda text: (self._constants[text],) if text else ()
        )
        self._columns: dict[Indicator, _Columns] = defaultdict(
            lambda: _Columns([], [], array("q"), array("q"))
        )

    def read(self, start: int, rules: list[Clause]) -> int:
        """Read on from an offset, and say how far. Facts go to the `tables`, and the rest to `rules`."""
        source, text, match_fact, match_rule = self._source, self._source.text, _FACT.match, _RULE.match
        constant, chances, columns = self._constants.__getitem__, self._chances, self._columns
        streak = 0
        try:
            while True:
                if streak == STREAK:
                    start, streak = self._read_blocks(start, rules), 0
                streak += 1
                if match := match_fact(text, start):
                    _, label, name, simple, nested = match.groups()
                    row = tuple(map(constant, simple.split(",") if simple else _split(nested)))
                    chance = chances[label]
                    rows, labels, starts, ends = columns[name, len(row)]
                    first, start = match.span(1)
                    rows.append(row)
                    labels.append(chance)
                    starts.append(first)
                    ends.append(start)
                elif match := match_rule(text, start):
                    _, label, head, goals = match.groups()
                    heads, body = (self._atoms[head],), self._bodies[goals] if goals else ()
                    terms, chance = self._labels[label], chances[label]
                    first, start = match.span(1)
                    rules.append(Clause(heads, body, Location(source, first, start), (), terms, chance))
                else:
                    return start
        except _NotPlain:
            return start

    def _read_blocks(self, start: int, rules: list[Clause]) -> int:
        """Read simple clauses by whole columns, with no loop in Python over the rows, and say how far."""
        size = BLOCK // 64
        while block := block_at(self._source.text, start, size):
            is_fact = list(map(not_, block.bodies))
            facts = block if all(is_fact) else block.where(is_fact)
            if len(names := dict.fromkeys(facts.names)) > MAX_PREDICATES:
                break
            try:
                found = {name: self._facts(facts.named(name) if len(names) > 1 else facts) for name in names}
                rules += [] if facts is block else self._rules(block.where(block.bodies))
            except _NotPlain:
                break
            for name, added in found.items():
                for column, values in zip(self._columns[name, len(added.rows[0])], added, strict=True):
                    column += values  # type: ignore[operator]
            start, size = block.ends[-1], min(2 * size, BLOCK)
        return start

    def _facts(self, block: Block) -> _Columns:
        if not _NAME.fullmatch(block.names[0]):
            raise _NotPlain
        chances = list(map(self._chances.__getitem__, block.labels))
        return _Columns(
            self._rows(block.arguments), chances, array("q", block.starts), array("q", block.ends)
        )

    def _rules(self, block: Block) -> list[Clause]:
        heads = map(self._atoms.__getitem__, map("{}({})".format, block.names, block.arguments))
        bodies = map(self._bodies.__getitem__, block.bodies)
        locations = Spans(self._source, block.starts, block.ends)
        labels, chances = (map(memo.__getitem__, block.labels) for memo in (self._labels, self._chances))
        return list(map(Clause, zip(heads), bodies, locations, repeat(()), labels, chances))

    def _rows(self, texts: Sequence[str]) -> list[Row]:
        """The arguments of facts that all have the same arity."""
        joined = f",{_END},".join(texts) + f",{_END}"
        cells = _split(joined) if "(" in joined else joined.split(",")
        width = cells.index(_END) + 1
        if cells[width - 1 :: width] != [_END] * len(texts):
            raise _NotPlain
        return list(
            zip(*(self._column(cells[position::width]) for position in range(width - 1)), strict=True)
        )

    def _column(self, texts: list[str]) -> Iterable[Term]:
        joined = ",".join([*texts, ""])
        if _INTEGERS.fullmatch(joined):
            return map(int, texts)
        if _NAMES.fullmatch(joined):
            return map(self._constants.setdefault, texts, map(str.lstrip, texts))
        return map(self._constants.__getitem__, texts)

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
            if text.isdigit() and len(text) < MAX_DIGITS:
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


def _chance(text: str | None) -> Chance | None:
    if not text:
        return None
    if not _DECIMAL.fullmatch(text):
        raise _NotPlain
    numerator, denominator = Decimal(text).as_integer_ratio()
    if numerator > denominator:
        raise _NotPlain  # to be refused as a clause, which has a place
    return Chance(numerator, denominator, text)
