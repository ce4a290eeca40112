"""The clauses of a large source, read in a few microseconds each, where the parser takes hundreds.

A large program repeats its parts. So a clause is cut into labels and literals, a literal into arguments, and
each distinct piece of text becomes a term once. The cuts are guesses. They stand if every piece reads as a
whole term, which one with half a bracket or half a quote does not. Facts are cut many at a time, in columns.

This reader defines nothing and words no error. Whatever it doubts, it leaves to the parser.
"""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import islice, repeat
from operator import attrgetter, itemgetter
from typing import NamedTuple, TypeAlias

from compile.errors import PlpError
from compile.program.ground import Distribution
from compile.source import Location, Source, Spans
from plp.language import tokens
from plp.language.builtins import BUILTINS
from plp.language.clauses import UNDEFINABLE, to_clause
from plp.language.operators import PREFIX, STANDARD, Operators
from plp.language.plain import ATOM, DECIMAL, END, MAX_DIGITS, NUMBER, NotPlain, Terms
from plp.language.probabilities import Decimals, distribution, probability
from plp.language.program import Clause, FactTable, Part
from plp.language.tables.facts import Chance, Row
from plp.language.tables.memo import Memo
from plp.language.terms import (
    NOT,
    Indicator,
    Real,
    Struct,
    Term,
    indicator,
    is_ground,
    split_sign,
)

_Heads: TypeAlias = tuple[tuple[Term, ...], tuple[Term, ...], Distribution | None]  # and their labels

BATCH = 4_000  # clauses, after which the facts among them are cut into columns
MIN_ROWS = 32  # fewer facts of a predicate stay clauses

# Groups are atomic and not possessive, which Python gets wrong before 3.11.5.
_LABEL = rf"({DECIMAL}(?:/[0-9]+)?)"
_BARE = r"""[^()\[%/\n'"]*+"""
_FLAT = rf"""{_BARE}(?:(?!['"])|(?>(?:(?:'[^'\\\n]*+'|"[^"\\\n]*+"){_BARE})+))"""
_INSIDE = rf"{_FLAT}(?:|(?>(?:\({_FLAT}\){_FLAT})+))"
_FACT = rf"(?:([0-9][0-9.e-]*+) ?:: ?|)([a-z]\w*+)\(({_INSIDE})\)(?:| | ?: ?({DECIMAL}))\.(?!\S)"
_OPAQUE = "|".join([tokens.QUOTED, tokens.STRING, tokens.COMMENT])
_OTHER = rf"""((?>(?:[^.'"%/]++|\.(?=[0-9])|{_OPAQUE}|/|(?<==)\.\.)*))\.(?!\()"""
# It matches everywhere, so no text is skipped. The groups are the clause, a fact's four parts, and the rest.
_CLAUSE = re.compile(rf"\s*+(?:(?![%/])|(?>(?:(?:{tokens.COMMENT})\s*+)*))({_FACT}|{_OTHER}|)")
_COMMENTS = re.compile(rf"({tokens.QUOTED}|{tokens.STRING})|{tokens.COMMENT}")
_LABELS_BEFORE = re.compile(rf";\s*+(\?|{_LABEL[1:-1]}) ?:: ?")
_LABELS_AFTER = re.compile(rf": ?{_LABEL}\s*+;")
_LABELS = re.compile(rf"(?>(?:{_LABEL};?)+) ?")
_PIECES = re.compile(r"(?>(?:[^,()']++|'[^']*+'|\((?>(?:[^()]++|\([^()]*+\))*)\))+)")
_LITERAL = re.compile(rf"\s*+(\\\+|not\s|){ATOM.pattern}")
_INTEGERS = re.compile(rf"(?>(?: ?-?[0-9]{{1,{MAX_DIGITS}}},)+)")
_NAMES = re.compile(r"(?>(?: ?[a-z][A-Za-z0-9_]*+,)+)")
# `to_clause` has something to say of a head or a goal with one of these names.
_CHECKED = {"true", *dict(UNDEFINABLE), *(entry.name for entry in BUILTINS.values() if entry.calls_goals)}


class _Literals(dict[str, Term]):
    """For the text of a head or a goal, its term, if that is an ordinary atom or the negation of one."""

    def __init__(self, terms: Terms) -> None:
        self._terms, self._argument = terms, terms.__getitem__
        self.special = _CHECKED | terms.operators.names
        self._has_not = terms.operators.prefix.get("not") == PREFIX["not"]

    def __missing__(self, text: str) -> Term:
        if self._has_not and (match := _LITERAL.fullmatch(text)):
            sign, name, inside = match.groups()
            literal: Term = Struct(name, tuple(map(self._argument, inside.split(",")))) if inside else name
            literal = Struct(NOT, (literal,)) if sign else literal
        else:
            name = indicator(split_sign(literal := self._terms.read(text))[0])[0]
            if not name[:1].isalnum() or "'<>'" in text:
                raise NotPlain
        if name in self.special:
            raise NotPlain
        if not self._terms.variables or is_ground(literal):
            self[text] = literal
        return literal


class _Columns(NamedTuple):
    rows: list[Row]
    chances: list[Chance | None]
    starts: "array[int]"
    ends: "array[int]"


class BulkReader:
    """`parse` gives the next clause from an offset on, as the grammar defines it."""

    def __init__(
        self, source: Source, operators: Callable[[], Operators], parse: Callable[[int], Clause | None]
    ) -> None:
        self._source, self._operators, self._parse = source, operators, parse
        self._chances, self._labels = Memo(_chance), Memo(_labels)
        self._facts: defaultdict[str, list[re.Match[str]]] = defaultdict(list)  # that are yet to be cut
        self._columns: dict[Indicator, _Columns] = defaultdict(
            lambda: _Columns([], [], array("q"), array("q"))
        )
        self._clauses: list[Clause] = []
        self._use(operators())

    def _use(self, operators: Operators) -> None:
        self._terms = Terms(operators)
        self._literals = _Literals(self._terms)
        self._heads: dict[str, _Heads] = {}
        self._bodies: dict[str, tuple[Term, ...]] = {}

    def parts(self) -> Iterator[Part]:
        text, facts = self._source.text, self._facts
        matches = _CLAUSE.finditer(text)
        while True:
            for match in islice(matches, BATCH):
                if name := match[3]:
                    facts[name].append(match)
                    continue
                if (clause := self._clause(match[6], match.span(1))) is None:
                    self._cut_facts()  # since one of them may hold the first error
                    if (clause := self._parse(match.start(1))) is None:
                        yield from self._finished()
                        return
                if clause.heads:
                    self._clauses.append(clause)
                else:
                    yield from self._finished()
                    yield clause
                    if self._operators() is not self._terms.operators:
                        self._use(self._operators())
                if clause.location.end != match.end():
                    matches = _CLAUSE.finditer(text, clause.location.end)
                    break
            self._cut_facts()

    def _finished(self) -> list[Part]:
        """What has been read since the last directive, in the order written."""
        self._cut_facts()
        parts: list[Part] = list(self._clauses)
        for predicate, (rows, chances, starts, ends) in self._columns.items():
            table = FactTable(predicate, rows, chances, Spans(self._source, starts, ends))
            parts += [table] if len(rows) >= MIN_ROWS else map(_on_its_own, table)
        self._clauses.clear()
        self._columns.clear()
        return sorted(parts, key=attrgetter("location.start"))

    def _clause(self, text: str | None, span: tuple[int, int]) -> Clause | None:
        """By its pieces if it can be, and else as one term."""
        if not text:
            return None
        if "%" in text or "/*" in text:
            text = _COMMENTS.sub(lambda match: match[1] or " ", text)
        location: Location = tuple.__new__(Location, (self._source, *span))  # twice as quick as `Location`
        head, neck, goals = text.partition(":-" if ":-" in text else "←" if "←" in text else "<-")
        (variables := self._terms.variables).clear()
        try:
            try:
                heads, labels, chances = self._heads.get(head) or self._new_heads(head)
                body = (self._bodies.get(goals) or self._new_body(goals)) if neck else ()
            except NotPlain:
                return to_clause(*self._terms.whole(text), location)
        except (NotPlain, PlpError):
            return None
        return Clause(heads, body, location, tuple(variables.values()) if variables else (), labels, chances)

    def _new_heads(self, text: str) -> _Heads:
        label, colons, atom = text.rpartition("::")
        if not colons and ":" not in text:
            return (self._literals[text.rstrip()],) if text else (), (), None
        if "query" in text or "evidence" in text:  # which can have no probability
            raise NotPlain
        if colons and ";" not in label:
            return (self._literals[atom.rstrip()],), *self._labels[label]
        if colons:
            stray, *cells = _LABELS_BEFORE.split(f";{text}")
            labels, atoms = cells[::2], cells[1::2]
        else:
            *cells, stray = _LABELS_AFTER.split(f"{text};")
            atoms, labels = cells[::2], cells[1::2]
        if stray:
            raise NotPlain
        found = tuple(map(self._literals.__getitem__, atoms)), *self._labels[";".join(labels)]
        if not self._terms.variables:
            self._heads[text] = found
        return found

    def _new_body(self, text: str) -> tuple[Term, ...]:
        if "," not in text:
            return (self._literals[text.lstrip()],)  # so spelt, it may be known as a head
        body = tuple(map(self._literals.__getitem__, _split(text)))
        if not self._terms.variables:
            self._bodies[text] = body
        return body

    def _cut_facts(self) -> None:
        """Move the facts that are waiting into their columns. One that does not fit there is a clause."""
        odd = []
        for name, matches in self._facts.items():
            if len(matches) == 1 or not self._add_rows(name, matches):
                odd += [match for match in matches if not self._add_rows(name, [match])]
        self._facts.clear()
        for match in sorted(odd, key=re.Match.start):
            clause = self._clause(match[1][:-1], match.span(1)) or self._parse(match.start(1))
            assert clause
            self._clauses.append(clause)

    def _add_rows(self, name: str, matches: Sequence[re.Match[str]]) -> bool:
        """Add all of these facts to their table, or none."""
        before, texts, after = (list(map(itemgetter(group), matches)) for group in (2, 4, 5))
        if name in self._literals.special or (any(before) and any(after)):
            return False
        labels = after if any(after) else before
        if name in ("query", "evidence") and any(labels):
            return False
        self._terms.variables.clear()
        with suppress(NotPlain, PlpError):
            rows, chances = self._rows(texts), list(map(self._chances.__getitem__, labels))
            if not self._terms.variables:
                columns = self._columns[name, len(rows[0])]
                columns.rows.extend(rows)
                columns.chances.extend(chances)
                columns.starts.fromlist(list(map(re.Match.start, matches, repeat(1))))
                columns.ends.fromlist(list(map(re.Match.end, matches)))
                return True
        return False

    def _rows(self, texts: Sequence[str]) -> list[Row]:
        """The arguments of facts, which must all have the same arity."""
        if "'<>'" in (joined := f",{END},".join(texts)):
            raise NotPlain
        if len(texts) == 1:
            return [tuple(map(self._terms.__getitem__, _split(joined)))]
        cells = [*_split(joined), END]
        width = cells.index(END) + 1
        if width == 1 or cells[width - 1 :: width] != [END] * len(texts):
            raise NotPlain
        return list(zip(*(self._column(cells[at::width]) for at in range(width - 1)), strict=True))

    def _column(self, texts: list[str]) -> Iterable[Term]:
        joined, arguments = ",".join([*texts, ""]), self._terms
        if _INTEGERS.fullmatch(joined):
            return map(int, texts)
        if _NAMES.fullmatch(joined):
            return map(arguments.setdefault, texts, map(str.lstrip, texts))
        return map(arguments.__getitem__, texts)


def _split(text: str) -> list[str]:
    """The pieces between the commas that are in no brackets or quotes."""
    if "(" not in text and "'" not in text:
        return text.split(",")
    pieces = _PIECES.findall(text)
    if ",".join(pieces) != text:
        raise NotPlain
    return pieces


def _labels(text: str) -> tuple[tuple[Term, ...], Distribution | None]:
    """The terms and the distribution of labels that are joined by semicolons."""
    texts = text.strip().split(";")
    if set(texts) == {"?"}:  # a decision
        return tuple(texts), None
    if not _LABELS.fullmatch(text):
        raise NotPlain
    if "/" in text:
        labels = tuple(map(Terms(STANDARD).read, texts))
        return labels, distribution(list(map(probability, labels)))
    labels = tuple([Real(float(label), label) if "." in label else tokens.number(label) for label in texts])
    return labels, Decimals(texts) if len(texts) > 1 else _chance(texts[0])


def _chance(text: str | None) -> Chance | None:
    if not text:
        return None
    if text.startswith("0.") and text[2:].isdigit() and len(text) < MAX_DIGITS:
        return Chance(int(text[2:]), 10 ** (len(text) - 2), text)
    if not NUMBER.fullmatch(text):
        raise NotPlain
    return Chance(*Decimal(text).as_integer_ratio(), text)


def _on_its_own(clause: Clause) -> Clause:
    clause.row = None
    return clause
