"""Text for clingo's grounder, and its messages at the places in the user's text that they are about."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import NamedTuple

from compile.clingo import ClingoError, Grounder, SymbolicAtoms
from compile.errors import InputError
from compile.monitor import Notice
from compile.source import Location

HIDDEN = "__plp_"  # starts the names of the predicates that plp adds
_MESSAGE = re.compile(r"<block>:(\d+):(\d+)\S* \w+: (.*)(?:\n\s+(.*))?")
_UNSAFE = re.compile(r"<block>:(\d+):(\d+)\S* note: '(.*)' is unsafe")
_TOKENS = {"<IDENTIFIER>": "name", "<VARIABLE>": "variable", "<NUMBER>": "number", "EOF": "end of the text"}


class Piece(NamedTuple):
    """Text in clingo's language. If it `is_aligned`, each character has the place of the user's own."""

    text: str
    location: Location
    is_aligned: bool = False


class Gringo:
    """A grounder of these pieces, whose failures are `InputError`s."""

    def __init__(self, pieces: Sequence[Piece], observer: object = None) -> None:
        self._pieces = pieces
        self._first_lines = list(accumulate((piece.text.count("\n") + 1 for piece in pieces), initial=1))
        self._grounder = Grounder(observer)

    def parse(self) -> None:
        with self._explained():
            self._grounder.add("\n".join(piece.text for piece in self._pieces))

    def ground(self, functions: object = None) -> SymbolicAtoms:
        self.parse()
        with self._explained():
            self._grounder.ground(functions)
        return self._grounder.atoms

    def warnings(self) -> Iterator[Notice]:
        for match in filter(None, map(_MESSAGE.match, self._grounder.remarks)):
            kind, subject = match[3].rstrip(":"), match[4] or ""
            place = self._place(int(match[1]), int(match[2]))
            if kind == "atom does not occur in any rule head" and HIDDEN not in subject:
                yield Notice(f"no rule can derive {subject}, so it is false", place)
            elif kind in ("operation undefined", "tuple ignored", "interval undefined"):
                yield Notice(f"{subject} is undefined for some values, and clingo leaves those out", place)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except ClingoError as failure:
            raise self._error(str(failure)) from None

    def _error(self, text: str) -> InputError:
        if unsafe := _UNSAFE.search(text):
            name = "_" if unsafe[3].startswith(("#", "_")) else unsafe[3]
            return InputError(
                f"nothing binds the variable {name}\nEach variable needs a positive literal in the body.",
                self._place(int(unsafe[1]), int(unsafe[2])).at(name),
            )
        if not (match := _MESSAGE.match(text)):
            return InputError(f"clingo cannot ground the program: {text.strip()}")
        cause = match[3].rstrip(":").partition(", expecting")[0].replace("lexer error", "syntax error")
        for token, words in _TOKENS.items():
            cause = cause.replace(token, words)
        return InputError(cause, self._place(int(match[1]), int(match[2])))

    def _place(self, line: int, column: int) -> Location:
        index = min(bisect_right(self._first_lines, line), len(self._pieces)) - 1
        text, location, is_aligned = self._pieces[index]
        if not is_aligned:
            return location
        *before, own = text.split("\n")[: line - self._first_lines[index] + 1]
        offset = sum(len(earlier) + 1 for earlier in before)
        offset += len(own.encode()[: column - 1].decode(errors="ignore"))  # clingo counts bytes
        return location._replace(start=min(location.start + offset, location.end))
