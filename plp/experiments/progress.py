"""A sweep on the terminal: a line for each run, a bar while it lasts, and a table at the end."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import rich.table
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn
from rich.text import Text

from plp.experiments.rows import Row
from plp.experiments.tables import Loss, Table, show_seconds


@contextmanager
def progress(done: int, total: int | None) -> Iterator[Callable[[Row], None]]:
    """Gives a function to call with each new row. It all goes to standard error. A search has no total."""
    console = Console(stderr=True)
    columns = SpinnerColumn(), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=total, completed=done)

        def show(row: Row) -> None:
            bar.advance(task)
            if row.status != "skipped":
                count = f"{bar.tasks[0].completed:.0f}" + (f"/{total}" if total else "")
                console.out(f"[{count}] {_describe(row)}", highlight=False)

        yield show


def _describe(row: Row) -> str:
    run = f"{row.series} {row.file or row.size}, seed {row.seed}, {row.solver}"
    if row.status != "ok":
        return f"{run}: {row.status}" + (
            f" ({row.message})" if row.status not in ("timeout", "memory") else ""
        )
    note = f"DISAGREES: {row.message}" if row.disagrees_with else row.message
    return f"{run}: {show_seconds(row.seconds or 0)} {note}".rstrip()


def print_table(table: Table) -> None:
    shown = rich.table.Table(*table.header, box=None, pad_edge=False)
    for cells in table.rows:
        shown.add_row(*_styled(cells))
    console = Console()
    # A file has no width to wrap at.
    (console if console.is_terminal else Console(width=1000)).print(shown)


def _styled(cells: Sequence[str]) -> list[Text]:
    return [Text(cell, "bold red" if isinstance(cell, Loss) else "") for cell in cells]
