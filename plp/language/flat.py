"""A shortcut for plain clauses, which make up the bulk of any large program.

A plain clause has decimal labels, and literals whose arguments nest at most once. One regular
expression recognises it, about twenty times faster than the parser. Anything else goes to the parser.
"""

import re
from array import array
from decimal import Decimal
from fractions import Fraction
from functools import cache

from compile.program.ground import Distribution
from compile.source import Location, Source, Spans
from plp.language import tokens
from plp.language.probabilities import distribution
from plp.language.program import Clause
from plp.language.tables.facts import Chance, FactTable, Row
from plp.language.tables.memo import Memo
from plp.language.terms import NOT, Indicator, Struct, Term, Var, is_ground


def _listed(item: str, separator: str) -> str:
    """One or more items. The item's pattern is written once, since compiling it is part of start-up."""
    return rf"(?>(?:(?:{item})(?:{separator}(?=[^\s).:<←])|(?=\s*+[).:<←])))+)"


# Groups are atomic and not possessive, which Python gets wrong before 3.11.5.
_RESERVED = r"(?:not|true|call|findall|forall|is)\b"
_NAME = rf"(?!{_RESERVED})[a-z][A-Za-z0-9_]*+"
_DECIMAL = r"(?>[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,3})?)"
_LEAF = rf"[A-Za-z_][A-Za-z0-9_]*+|-?{_DECIMAL}|'[^'\\\n]*+'"
_ARGUMENT = rf"{_NAME}\({_listed(_LEAF, ', ?')}\)|{_LEAF}"
_ATOM = rf"(?>{_NAME}(?:\({_listed(_ARGUMENT, ', ?')}\))?)"
_DISJUNCTION = _listed(rf"{_DECIMAL} ?:: ?(?!query\b|evidence\b){_ATOM}", r"\s*+;\s*+")
_BODY = _listed(rf"(?>\\\+ ?|not |){_ATOM}", r"\s*+,\s*+")

_CLAUSE = re.compile(rf"(?:({_ATOM})|({_DISJUNCTION}))(?:\s*+(?::-|<-|←)\s*+({_BODY}))? ?\.(?!\S)")
# These take apart text that `_CLAUSE` has matched, so they need not check it again.
_KNOWN_ATOM = r"[a-z]\w*+(?:\((?>(?:[^'()]++|'[^']*+'|\((?:[^'()]++|'[^']*+')*\))*)\))?"
_HEADS = re.compile(rf"([0-9][^ :]*+) ?:: ?({_KNOWN_ATOM})")
_LITERALS = re.compile(rf"(\\\+ ?|not )?({_KNOWN_ATOM})")
_ARGUMENTS = re.compile(_ARGUMENT)


# This one only finds the arguments. Each distinct one is checked once, when it is made a term.
_FACT = (
    rf"\s*+((?:({_DECIMAL}) ?:: ?(?!query\b|evidence\b))?({_NAME})"
    r"\((?:([\w, ]++)|((?>(?:[^()\n]++|\([^()\n]*+\))+)))\) ?\.)(?!\S)"
)


class _NotPlain(Exception):
    """An argument of what looked like a ground fact has a variable, or needs the parser."""


class FlatReader:
    """Reads the plain clauses of one source, and builds each distinct ground term only once."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._terms: dict[str, Term] = {}
        self._constants = Memo(self._constant)
        self._chances = Memo(_chance)
        self._labels = Memo(self._new_labels)
        self._variables: dict[str | int, Var] = {}
        self._columns: dict[Indicator, tuple[list[Row], list[Chance | None], array[int], array[int]]] = {}

    def read(self, start: int) -> Clause | None:
        """The clause at this offset, if it is plain."""
        match = _CLAUSE.match(self._source.text, start)
        if match is None:
            return None
        head, disjunction, goals = match.groups()
        location, term = Location(self._source, start, match.end()), self._term
        self._variables.clear()
        if head:
            heads: tuple[Term, ...] = (term(head),)
            labels, chances = (), None
        else:
            texts, atoms = zip(*_HEADS.findall(disjunction), strict=True)
            heads = tuple(map(term, atoms))
            labels, chances = self._labels[texts]  # type: ignore[assignment]
        body: tuple[Term, ...] = ()
        if goals:
            body = tuple(
                [Struct(NOT, (term(a),)) if sign else term(a) for sign, a in _LITERALS.findall(goals)]
            )
        return Clause(heads, body, location, tuple(self._variables.values()), labels, chances)

    def read_facts(self, start: int) -> int:
        """Add the plain ground facts that follow this offset to the `tables`, and say where they end."""
        text, match_fact = self._source.text, _fact_pattern().match
        constant, chances, columns = self._constants.__getitem__, self._chances, self._columns
        while match := match_fact(text, start):
            _, label, name, simple, nested = match.groups()
            try:
                row = tuple(map(constant, simple.split(",") if simple else _split(nested)))
                chance = chances[label] if label else None
            except _NotPlain:
                break
            if (name, len(row)) not in columns:
                columns[name, len(row)] = [], [], array("q"), array("q")
            rows, labels, starts, ends = columns[name, len(row)]
            first, start = match.span(1)
            rows.append(row)
            labels.append(chance)
            starts.append(first)
            ends.append(start)
        return start

    def tables(self) -> list[FactTable]:
        """The facts that have been read since the last call."""
        columns, self._columns = self._columns, {}
        return [
            FactTable(predicate, rows, chances, Spans(self._source, starts, ends))
            for predicate, (rows, chances, starts, ends) in columns.items()
        ]

    def _new_labels(self, texts: tuple[str, ...]) -> tuple[tuple[Term, ...], Distribution]:
        labels, values = tuple(map(self._term, texts)), [Decimal(text).as_integer_ratio() for text in texts]
        if len(texts) == 1:
            return labels, Chance(*values[0], texts[0])
        return labels, distribution([Fraction(*value) for value in values])

    def _constant(self, text: str) -> Term:
        if text.isascii() and text.isidentifier() and text[0].islower():
            return text
        if text.startswith(" "):
            return self._constants[text.lstrip(" ")]
        if not _ARGUMENTS.fullmatch(text) or not is_ground(term := self._term(text)):
            raise _NotPlain
        return term

    def _term(self, text: str) -> Term:
        term = self._terms.get(text)
        if term is None:
            term = self._new_term(text)
            if is_ground(term):
                self._terms[text] = term
        return term

    def _new_term(self, text: str) -> Term:
        if text[-1] == ")":
            name, _, inside = text.partition("(")
            return Struct(name, tuple(map(self._term, _ARGUMENTS.findall(inside))))
        if text[0].islower():
            return text
        if text[0] == "'":
            return text[1:-1]
        if tokens.is_variable(text):
            return self._variables.setdefault(len(self._variables) if text == "_" else text, Var(text))
        return tokens.number(text)


@cache
def _fact_pattern() -> re.Pattern[str]:
    return re.compile(_FACT)


def _split(arguments: str) -> list[str]:
    """The arguments of a fact. A comma in brackets or in quotes does not part them."""
    if "(" not in arguments and "'" not in arguments:
        return arguments.split(",")
    parts = _ARGUMENTS.findall(arguments)
    if arguments not in (",".join(parts), ", ".join(parts)):
        raise _NotPlain
    return parts


def _chance(text: str) -> Chance:
    numerator, denominator = Decimal(text).as_integer_ratio()
    if numerator > denominator:
        raise _NotPlain  # to be refused as a clause, which has a place
    return Chance(numerator, denominator, text)
