"""Standard error while a command works: warnings, statistics, and on a terminal, progress."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

import click

from compile.monitor import Stage

if TYPE_CHECKING:
    from rich.progress import Progress


class Display:
    def __init__(self, stats: bool, live: Callable[[Any], str] | None = None) -> None:
        self._stage = "start"
        self._stats = stats
        self._live, self._best, self._note = live, None, ""
        self._steps = 0, 0
        self._bar: Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def update(self, kind: str, content: Any) -> None:
        if kind == "progress":
            self._stage, self._steps = content[0], content[1:]
        elif kind == "interim":
            self._best = content
        elif kind == "warning":
            self._print(content)
        elif self._stats:
            self._print(_describe(content))

    def animate(self) -> None:
        if sys.stderr.isatty():
            self._bar = self._bar or _start_bar()
            task = self._bar.tasks[0]
            task.total = self._steps[1] or None  # `update` reads None as "no change"
            if self._live and self._best is not None:
                self._note, self._best = self._live(self._best), None
            self._bar.update(
                task.id, description=self._note or self._stage, completed=self._steps[0], refresh=True
            )

    def _print(self, text: str) -> None:
        if self._bar:
            self._bar.console.out(text, highlight=False)
        else:
            click.echo(text, err=True)


def _start_bar() -> Progress:
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        Progress,
        SpinnerColumn,
        TaskProgressColumn,
        TextColumn,
        TimeElapsedColumn,
    )

    description = TextColumn("{task.description}", markup=False)
    columns = SpinnerColumn(), description, BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    bar = Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False)
    bar.add_task("", total=None)
    bar.start()
    return bar


def _describe(stage: Stage) -> str:
    details = (
        f"{key} {value:,}" if isinstance(value, int) else f"{key} {value}"
        for key, value in stage.details.items()
    )
    return f"{stage.name:<18}{stage.seconds:8.3f} s  {', '.join(details)}".rstrip()
