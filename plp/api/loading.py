"""The functions of the Python API that read programs and tables."""

from collections.abc import Mapping, Sequence
from io import StringIO
from os import PathLike
from pathlib import Path
from typing import Any
from unicodedata import normalize

from compile.collector import no_collection
from compile.errors import InputError
from compile.files import read_text
from compile.monitor import Monitor
from compile.source import Source
from plp.api.calling import asking, reporting, require_one_of
from plp.language.asp.program import DIALECTS
from plp.language.loader import load_files, load_text
from plp.language.program import Program


def load(*paths: str | PathLike[str], dialect: str | None = None, allow_python: bool = False) -> Program:
    """Read one program from these files. A Bayesian network's file, such as `.bif`, is read as a program.

    The `dialect` is "problog" or "asp". By default it is "problog", but with an `.lp` file the text decides.
    With `allow_python`, the Python modules that it names in `use_module` are run.
    """
    require_one_of("dialect", dialect or DIALECTS[0], DIALECTS)
    with reporting() as monitor, no_collection():
        return _linted(_with_modules(load_files(map(Path, paths), dialect), allow_python), monitor)


def parse(
    text: str, *, dialect: str = "problog", allow_python: bool = False, folder: str | PathLike[str] = "."
) -> Program:
    """Read a program from a string, as `load` does.

    The files that it names are relative to `folder`, by default the working directory, and must be below it.
    """
    require_one_of("dialect", dialect, DIALECTS)
    if not isinstance(text, str):
        raise TypeError(f"expected a program's text, not {type(text).__name__}: plp.load reads files")
    with reporting() as monitor, no_collection():
        program = load_text(text, dialect=dialect, folder=Path(folder))
        return _linted(_with_modules(program, allow_python), monitor)


def load_facts(
    name: str,
    path: Any,
    probability_column: str | int | None = None,
    *,
    columns: Sequence[str | int] | None = None,
    delimiter: str | None = None,
) -> Program:
    """The rows of a table as facts, to be added to a program with `+`.

    Args:
        name: The facts' predicate.
        path: The path of a CSV file, or an open one; a pandas or polars frame; a mapping from headings
            to columns; or rows, each a mapping or a sequence.
        probability_column: The heading, or the position from 0, of the facts' probabilities. By default it
            is the column headed `probability` or `prob`. Without one, the facts are certain.
        columns: The headings or positions of the arguments, in their order. By default, all the others.
        delimiter: The character between the cells of a file. By default, the one that its rows agree on.

    >>> import plp
    >>> roads = plp.load_facts("road", [("ghent", "lille", 0.9)], probability_column=2)
    >>> plp.query(roads, "road(ghent, _)")
    Answers({'road(ghent,lille)': 0.9})
    """
    from compile.tables import DELIMITERS
    from plp.language.csv_facts import Layout, csv_facts, sheet_facts
    from plp.language.tables.frames import sheet_of

    layout = Layout.of(name, [columns] if isinstance(columns, str) else columns, probability_column)
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise InputError(f"the delimiter must be one character, and no quote or line end, not {delimiter!r}")
    with reporting() as monitor:
        if isinstance(path, str | PathLike):
            source = Source(str(Path(path)), read_text(path))
        elif callable(getattr(path, "readline", None)):
            source = _opened(path)
        else:
            sheet = sheet_of(path, f"<rows of {layout.name}>", layout.headings)
            return _linted(sheet_facts(sheet, layout), monitor)
        return _linted(csv_facts(source, layout, None, delimiter or DELIMITERS), monitor)


def what_if(program: Program, probabilities: Mapping[Any, object]) -> Program:
    """The program with these probabilities for some of its facts, as `--set` gives it.

    A key is an atom, which may have variables. A value is a number, or text such as "1/3".

    >>> import plp
    >>> pumps = plp.parse("0.1::fails(a). 0.2::fails(b). dry :- fails(a), fails(b).")
    >>> plp.query(plp.what_if(pumps, {"fails(a)": 0.5}), "dry")
    Answers({'dry': 0.1})
    """
    from plp.language.what_if import with_probabilities

    with reporting() as monitor:
        changed = with_probabilities(asking(program, (), None), probabilities.items(), "<what if>")
        for notice in changed.warnings[len(program.warnings) :]:
            monitor.warn(*notice)
    return changed


def _opened(file: Any) -> Source:
    """An open file's text, as `read_text` would give it."""
    name = str(getattr(file, "name", None) or "<file>")
    try:
        content = file.read()
        text = content if isinstance(content, str) else content.decode()
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not {error.encoding.upper()} text: save the file as UTF-8") from None
    return Source(name, normalize("NFC", StringIO(text.removeprefix("\ufeff"), newline=None).read()))


def _with_modules(program: Program, allow_python: bool) -> Program:
    if not allow_python:
        return program
    from plp.language.python.modules import with_python_modules

    return with_python_modules(program)


def _linted(program: Program, monitor: Monitor) -> Program:
    for notice in program.warnings:
        monitor.warn(*notice)
    return program
