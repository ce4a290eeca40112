"""Results on their way out: whole or not at all, and never over another file."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from compile.errors import InputError


def emit(content: str | bytes, path: Path | None = None, force: bool = False) -> None:
    """Write to the file if there is one, and else to standard output."""
    if path is None:
        click.echo(content.encode() if isinstance(content, str) else content, nl=False)
        return
    from bn import BeliefError
    from bn.files import write_file

    try:
        write_file(path, content, force=force)
    except BeliefError as error:
        raise InputError(str(error)) from None


def to_csv(rows: Iterable[Sequence[object]]) -> str:
    """CSV in which text stays text: a spreadsheet would run a cell that starts like a formula."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows([_as_text(cell) for cell in row] for row in rows)
    return buffer.getvalue()


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
