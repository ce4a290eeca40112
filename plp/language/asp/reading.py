"""Sources as an answer-set program."""

import re
from collections.abc import Sequence

from compile.errors import InputError
from compile.source import Source
from plp.language.asp.forms import Plain, Statement
from plp.language.asp.gringo import Gringo, Piece
from plp.language.asp.program import AnswerSetProgram
from plp.language.asp.scanning import statements
from plp.language.asp.statements import read_statement
from plp.language.asp.text import masked
from plp.language.files import Files

_INCLUDE = re.compile(r'#include\s*"([^"]*)"\s*\.')


def read_answer_sets(sources: Sequence[Source], files: Files) -> AnswerSetProgram:
    seen: set[Source] = set()
    found: list[Statement] = []
    pieces: list[Piece] = []

    def read(source: Source) -> None:
        if source in seen:  # a second reading would double its choices
            return
        seen.add(source)
        for text, location in statements(source):
            # clingo must never see #include, wherever it stands, or it would read the file itself.
            if "#include" in text and "#include" in masked(text):
                if not (match := _INCLUDE.fullmatch(text)):
                    raise InputError('#include takes the name of a file, as in #include "data.lp".', location)
                read(files.read(files.find(match[1], location), location))
            elif not text.startswith("#inference"):  # only its exact kind gets this far
                statement, aligned = read_statement(text, location) or (Plain(text, location), text)
                found.append(statement)
                pieces.append(Piece(aligned, location, is_aligned=True))

    for source in sources:
        read(source)
    Gringo(pieces).parse()
    return AnswerSetProgram(statements=tuple(found))
