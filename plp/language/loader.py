"""Files and strings as programs, each in its dialect."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from compile.errors import InputError
from compile.monitor import Notice
from compile.source import Source
from plp.language import tokens
from plp.language.directives import read_problog
from plp.language.files import Files
from plp.language.program import Program

_RULE_OR_POOL = re.compile(rf"{tokens.COMMENT}|{tokens.STRING}|(:-|\([^();]*+;)")


def load_files(paths: Iterable[Path], dialect: str | None = None) -> Program:
    """With no dialect given, it is problog, unless a file's name ends in `.lp`. Then the text decides."""
    files = Files()
    sources = list(dict.fromkeys(map(files.read, paths)))
    if dialect is None and any(map(_is_lp, sources)):
        return _read_by_text(sources, files)
    return _read(sources, files, dialect)


def load_text(
    text: str, name: str = "<string>", dialect: str | None = None, folder: Path = Path()
) -> Program:
    """The text may come from anyone, so it can read only the files below `folder`."""
    return _read([Source(name, text)], Files(folder), dialect)


def _read(sources: Sequence[Source], files: Files, dialect: str | None) -> Program:
    if dialect != "asp":
        return read_problog(sources, files)
    from plp.language.asp.reading import read_answer_sets

    return read_answer_sets(sources, files)


def _read_by_text(sources: Sequence[Source], files: Files) -> Program:
    """The files with rules suggest a dialect by their names. If it cannot read the program, the other may."""
    from plp.language.asp.ambiguity import require_one_meaning

    deciding = list(filter(_has_rules, sources)) or [s for s in sources if not _is_lp(s)] or sources
    first, second = ("asp", "problog") if any(map(_is_lp, deciding)) else ("problog", "asp")
    try:
        dialect, program = first, _read(sources, files, first)
    except InputError as refusal:
        try:
            dialect, program = second, _read(sources, files, second)
        except InputError:
            raise refusal from None
        if dialect == "problog":
            program = replace(program, warnings=(_read_as_problog(refusal), *program.warnings))
    if dialect == "asp":
        require_one_meaning(sources, deciding, _is_lp)
    return program


def _read_as_problog(refusal: InputError) -> Notice:
    cause = refusal.message.partition("\n")[0]
    advice = "Pass --dialect problog, or --dialect asp, to say which is meant."
    return Notice(
        f"this is no answer-set program ({cause}), so it is read as ProbLog\n{advice}", refusal.location
    )


def _is_lp(source: Source) -> bool:
    return source.name.lower().endswith(".lp")


def _has_rules(source: Source) -> bool:
    return any(match[1] for match in _RULE_OR_POOL.finditer(source.text))
