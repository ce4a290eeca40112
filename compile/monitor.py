"""What the stages report while they work: progress, sizes, times and warnings."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from compile.source import Location, describe

Details = dict[str, int | float | str]


class Stage(NamedTuple):
    name: str
    seconds: float
    details: Details


class Notice(NamedTuple):
    """A warning: the answer stands, but may not be what the user meant."""

    message: str
    location: Location | None = None

    def __str__(self) -> str:
        return describe("warning", self.message, self.location)


class Monitor:
    """Keeps the reports. A front end overrides the last three methods to display them as they come."""

    def __init__(self) -> None:
        self.stages: list[Stage] = []
        self.warnings: dict[Notice, None] = {}
        self.current = ""
        self.latest: object = None

    @contextmanager
    def stage(self, name: str) -> Iterator[Details]:
        """Time a stage, which notes its sizes in the dictionary that it is given."""
        details: Details = {}
        self.current, start = name, self.clock()
        self.progress(0, 0)
        try:
            yield details
        finally:
            self.stages.append(Stage(name, self.clock() - start, details))
            self.finished(self.stages[-1])

    def warn(self, message: str, location: Location | None = None) -> None:
        notice = Notice(message, location)
        if notice not in self.warnings:
            self.warnings[notice] = None
            self.show(notice)

    def interim(self, result: object) -> None:
        """A search's best result so far, which must be picklable. It becomes the `best` of a `LimitError`."""
        self.latest = result

    def clock(self) -> float:
        return time.perf_counter()

    def spend(self, seconds: float, *, ahead: float = 0.0, sure: bool = False) -> None:
        """Announce work that is about to be done. In a race, this waits until it is the worker's turn.

        The `seconds` are estimated from counts and never from the clock, so that a race is repeatable.
        At least `ahead` more are likely to follow. `sure` work is known to end in a result.
        """

    def progress(self, done: int, total: int) -> None:
        """The current stage has done so many steps. A total of 0 means that it is unknown."""

    def finished(self, stage: Stage) -> None:
        """A stage has ended, with or without success."""

    def show(self, notice: Notice) -> None:
        """A new warning has arrived."""


class Relay(Monitor):
    """Passes every report on to another monitor. A subclass changes some of them on the way."""

    def __init__(self, parent: Monitor) -> None:
        super().__init__()
        self.parent, self.current = parent, parent.current
        self.stages = parent.stages

    def warn(self, message: str, location: Location | None = None) -> None:
        self.parent.warn(message, location)

    def interim(self, result: object) -> None:
        self.parent.interim(result)

    def clock(self) -> float:
        return self.parent.clock()

    def spend(self, seconds: float, *, ahead: float = 0.0, sure: bool = False) -> None:
        self.parent.spend(seconds, ahead=ahead, sure=sure)

    def progress(self, done: int, total: int) -> None:
        self.parent.current = self.current
        self.parent.progress(done, total)

    def finished(self, stage: Stage) -> None:
        self.parent.finished(stage)
