"""Results on their way out: whole or not at all, and never over another file."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from compile.errors import InputError


def emit(content: str | bytes, path: Path | None = None, force: bool = False) -> None:
    """Write to the file if there is one, and else to standard output."""
    if path is None:
        click.echo(content.encode(errors="replace") if isinstance(content, str) else content, nl=False)
        return
    from bn.files import write_file

    with _as_input_error():
        write_file(path, content, force=force)


def require_writable(path: Path | None, force: bool = False) -> None:
    """Refuse now a path that `emit` would refuse after the work."""
    if path is not None:
        from bn.files import check_writable

        with _as_input_error():
            check_writable(path, force=force)


@contextmanager
def _as_input_error() -> Iterator[None]:
    from bn import BeliefError

    try:
        yield
    except BeliefError as error:
        raise InputError(str(error)) from None


def to_csv(rows: Iterable[Sequence[object]]) -> str:
    """CSV in which text stays text: a spreadsheet would run a cell that starts like a formula."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows([_as_text(cell) for cell in row] for row in rows)
    return buffer.getvalue()


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
