"""Files and strings as answer-set programs."""

import re
from collections.abc import Iterable
from pathlib import Path

from compile.errors import InputError
from compile.files import read_text
from compile.source import Location, Source
from plp.language.asp.gringo import Gringo, Piece
from plp.language.asp.program import AnswerSetProgram, Plain, Statement
from plp.language.asp.scanning import statements
from plp.language.asp.statements import read_statement

_INCLUDE = re.compile(r'#include\s*"([^"]*)"\s*\.')


def load_files(paths: Iterable[Path]) -> AnswerSetProgram:
    reader = _Reader()
    for path in paths:
        reader.open(path)
    return reader.program()


def load_text(text: str, name: str = "<string>") -> AnswerSetProgram:
    reader = _Reader()
    reader.read(Source(name, text), Path())
    return reader.program()


class _Reader:
    def __init__(self) -> None:
        self._seen: set[Path] = set()
        self._statements: list[Statement] = []
        self._pieces: list[Piece] = []

    def program(self) -> AnswerSetProgram:
        Gringo(self._pieces).parse()
        return AnswerSetProgram(statements=tuple(self._statements))

    def open(self, path: Path, asked_at: Location | None = None) -> None:
        """A second reading would double a file's choices, so there is none."""
        if path.resolve() not in self._seen:
            self._seen.add(path.resolve())
            self.read(Source(str(path), read_text(path, asked_at)), path.parent)

    def read(self, source: Source, folder: Path) -> None:
        for text, location in statements(source):
            if text.startswith("#include"):
                if not (match := _INCLUDE.fullmatch(text)):
                    raise InputError('#include takes the name of a file, as in #include "data.lp".', location)
                self.open(folder / match[1], location)
            elif not text.startswith("#inference"):  # only its exact kind gets this far
                statement, aligned = read_statement(text, location) or (Plain(text, location), text)
                self._statements.append(statement)
                self._pieces.append(Piece(aligned, location, is_aligned=True))
