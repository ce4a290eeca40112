"""Results on their way out: whole or not at all, and never over another file."""

import csv
import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from compile.errors import InputError
from compile.files import check_writable, write_file


def emit(content: str | bytes, path: Path | None = None, force: bool = False) -> None:
    """Write to the file if there is one, and else to standard output."""
    if path is None:
        click.echo(content.encode(errors="replace") if isinstance(content, str) else content, nl=False)
    else:
        write_file(path, content, force=force)


def require_writable(path: Path | None, force: bool = False) -> None:
    """Refuse now a path that `emit` would refuse after the work."""
    if path is not None:
        check_writable(path, force=force)


def require_distinct(output: Path | None, inputs: Iterable[str | Path]) -> None:
    """Refuse to write over an input, under any of its names."""
    if output is not None and os.path.exists(output):
        for path in inputs:
            if os.path.exists(path) and os.path.samefile(path, output):
                raise InputError(f"the output {output} is also an input\nName another file with -o.")


def forbid_reading(output: Path | None) -> None:
    """From now on, refuse to open this file. It is for a worker, whose program may name inputs of its own."""
    if output is not None and os.path.exists(output):
        _on_open(lambda path: require_distinct(output, [path]))


@contextmanager
def files_opened() -> Iterator[list[str | Path]]:
    """The files that are opened inside, such as those that a program consults or takes facts from."""
    opened: list[str | Path] = []
    is_inside = True
    _on_open(lambda path: opened.append(path) if is_inside else None)  # A hook cannot be removed.
    try:
        yield opened
    finally:
        is_inside = False


def _on_open(notice: Callable[[str | Path], None]) -> None:
    def audit(event: str, arguments: tuple[object, ...]) -> None:
        if event == "open" and isinstance(arguments[0], str | Path):
            notice(arguments[0])

    sys.addaudithook(audit)


def to_csv(rows: Iterable[Sequence[object]]) -> str:
    """CSV in which text stays text: a spreadsheet would run a cell that starts like a formula."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows([_as_text(cell) for cell in row] for row in rows)
    return buffer.getvalue()


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
