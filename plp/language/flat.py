"""A shortcut for plain clauses, which make up the bulk of any large program.

A plain clause has decimal labels, and literals whose arguments nest at most once. One regular
expression recognises it, about twenty times faster than the parser. Anything else goes to the parser.
"""

import re
from decimal import Decimal
from fractions import Fraction

from compile.program.ground import Distribution
from compile.source import Location, Source
from plp.language import tokens
from plp.language.probabilities import distribution
from plp.language.program import Clause
from plp.language.tables.facts import Chance
from plp.language.tables.memo import Memo
from plp.language.terms import NOT, Struct, Term, Var, is_ground


def _listed(item: str, separator: str) -> str:
    """One or more items. The item's pattern is written once, since compiling it is part of start-up."""
    return rf"(?>(?:(?:{item})(?:{separator}(?=[^\s).:<←])|(?=\s*+[).:<←])))+)"


# Groups are atomic and not possessive, which Python gets wrong before 3.11.5.
_RESERVED = r"(?:not|true|call|findall|forall|is)\b"
NAME = rf"(?!{_RESERVED})[a-z][A-Za-z0-9_]*+"
DECIMAL = r"(?>[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,3})?)"
_LEAF = rf"[A-Za-z_][A-Za-z0-9_]*+|-?{DECIMAL}|'[^'\\\n]*+'"
_ARGUMENT = rf"{NAME}\({_listed(_LEAF, ', ?')}\)|{_LEAF}"
ATOM = rf"(?>{NAME}(?:\({_listed(_ARGUMENT, ', ?')}\))?)"
_DISJUNCTION = _listed(rf"{DECIMAL} ?:: ?(?!query\b|evidence\b){ATOM}", r"\s*+;\s*+")
BODY = _listed(rf"(?>\\\+ ?|not |){ATOM}", r"\s*+,\s*+")

_CLAUSE = re.compile(rf"(?:({ATOM})|({_DISJUNCTION}))(?:\s*+(?::-|<-|←)\s*+({BODY}))? ?\.(?!\S)")
# These take apart text that `_CLAUSE` has matched, so they need not check it again.
_KNOWN_ATOM = r"[a-z]\w*+(?:\((?>(?:[^'()]++|'[^']*+'|\((?:[^'()]++|'[^']*+')*\))*)\))?"
_HEADS = re.compile(rf"([0-9][^ :]*+) ?:: ?({_KNOWN_ATOM})")
_LITERALS = re.compile(rf"(\\\+ ?|not )?({_KNOWN_ATOM})")
ARGUMENTS = re.compile(_ARGUMENT)


class FlatReader:
    """Reads the plain clauses of one source, and builds each distinct ground term only once."""

    def __init__(self, source: Source) -> None:
        self.labels = Memo(self._new_labels)  # from their texts, to their terms and their distribution
        self._source = source
        self._terms: dict[str, Term] = {}
        self._ratios = Memo[str, Fraction](lambda text: Fraction(Decimal(text)))
        self._variables: dict[str | int, Var] = {}

    def read(self, start: int) -> Clause | None:
        """The clause at this offset, if it is plain."""
        match = _CLAUSE.match(self._source.text, start)
        if match is None:
            return None
        head, disjunction, goals = match.groups()
        self._variables.clear()
        if head:
            heads: tuple[Term, ...] = (self.term(head),)
            labels, chances = (), None
        else:
            texts, atoms = zip(*_HEADS.findall(disjunction), strict=True)
            heads = tuple(map(self.term, atoms))
            labels, chances = self.labels[texts]  # type: ignore[assignment]
        body = self.body(goals) if goals else ()
        location = Location(self._source, start, match.end())
        return Clause(heads, body, location, tuple(self._variables.values()), labels, chances)

    def body(self, text: str) -> tuple[Term, ...]:
        """The literals of a text that matches `BODY`."""
        term = self.term
        return tuple([Struct(NOT, (term(a),)) if sign else term(a) for sign, a in _LITERALS.findall(text)])

    def term(self, text: str) -> Term:
        """The term of a text that matches `ATOM` or `ARGUMENTS`."""
        term = self._terms.get(text)
        if term is None:
            term = self._new_term(text)
            if is_ground(term):
                self._terms[text] = term
        return term

    def _new_labels(self, texts: tuple[str, ...]) -> tuple[tuple[Term, ...], Distribution]:
        labels = tuple(map(self.term, texts))
        if len(texts) == 1:
            return labels, Chance(*Decimal(texts[0]).as_integer_ratio(), texts[0])
        return labels, distribution([self._ratios[text] for text in texts])

    def _new_term(self, text: str) -> Term:
        if text[-1] == ")":
            name, _, inside = text.partition("(")
            return Struct(name, tuple(map(self.term, ARGUMENTS.findall(inside))))
        if text[0].islower():
            return text
        if text[0] == "'":
            return text[1:-1]
        if tokens.is_variable(text):
            return self._variables.setdefault(len(self._variables) if text == "_" else text, Var(text))
        return tokens.number(text)
