"""Several ways to one result, advanced in turns until one of them arrives.

Each way runs on a thread of its own, but only one runs at a time. A way announces its work through
`Monitor.spend`, and waits there while a rival has done less. So no trial is thrown away to be begun again,
the losers waste no more than a few times the winner's work, and the same way wins on every run.
"""

from collections.abc import Callable, Mapping, Sequence
from math import inf
from threading import Semaphore, Thread
from traceback import clear_frames
from typing import Generic, NamedTuple, TypeVar

from backends.protocol import Unsuitable
from compile.errors import LimitError
from compile.monitor import Monitor, Relay

T = TypeVar("T")

SURE = 0.25  # the rivals of work that is sure to succeed get only this share of its time, between them
LEAD, LEAST_TURN = 1.2, 0.005  # a turn lasts until a way has passed the next by this factor, and seconds


class Entry(NamedTuple, Generic[T]):
    name: str
    run: Callable[[Monitor], T]  # raises `Unsuitable` or `LimitError` to leave the race
    start: float = 0.0  # the seconds that it takes to begin at all, as for importing a library
    pace: float = 1.0  # what each of the seconds that it announces counts for


class NoWinner(LimitError):
    """Every way has left the race. The message is that of the first."""

    reasons: Mapping[str, str] = {}


class Halt(LimitError):
    """A limit that ends the whole race, and not just the way that meets it."""


class Allowance(Relay):
    """Lets work of so many seconds through, and then raises `LimitError` at any more."""

    def __init__(self, parent: Monitor, seconds: float) -> None:
        super().__init__(parent)
        self._left = seconds

    def spend(self, seconds: float, *, ahead: float = 0.0, sure: bool = False) -> None:
        if seconds > self._left:
            raise LimitError("that would take more than the time allowed for it")
        self._left -= seconds
        super().spend(seconds, ahead=ahead, sure=sure)


class Meter(Relay):
    """Adds up the work, and the part of it that is sure. Once it `vouches`, it passes all on as sure."""

    seconds = sure_seconds = 0.0
    vouches = False

    def spend(self, seconds: float, *, ahead: float = 0.0, sure: bool = False) -> None:
        self.seconds, self.sure_seconds = self.seconds + seconds, self.sure_seconds + sure * seconds
        super().spend(seconds, ahead=ahead, sure=sure or self.vouches)


def race(entries: Sequence[Entry[T]], monitor: Monitor, stage: str) -> tuple[str, T]:
    """The winner's name and result. The monitor hears of each way's fate, as a stage of this name."""
    trials, reasons = [_Trial(entry, monitor) for entry in entries], {}

    def note(trial: _Trial[T], fate: str, because: str) -> None:
        with monitor.stage(stage) as details:
            details.update({fate: trial.entry.name, "because": because})

    try:
        while trials:
            trial, until = _next_turn(trials)
            trial.take_turn(until)
            if trial.results:
                note(trial, "chose", f"it finished first, after about {trial.seconds:.2g} s of work")
                return trial.entry.name, trial.results.pop()
            if trial.failures:
                trials.remove(trial)
                reasons[trial.entry.name] = reason = _reason(trial.failures.pop())
                note(trial, "passed_over", reason)
    finally:
        for trial in trials:
            trial.abandon()
    refusal = NoWinner(reasons[entries[0].name])
    refusal.reasons = reasons
    raise refusal


def _next_turn(trials: Sequence["_Trial[T]"]) -> tuple["_Trial[T]", float]:
    """Whose turn it is, and up to what standing. Sure work is credited with what all its rivals have had."""
    doubtful = sorted((trial for trial in trials if not trial.is_sure), key=lambda trial: trial.standing)
    had = sum(trial.seconds - trial.entry.start for trial in doubtful[1:])
    ranks = {trial: trial.standing - had * trial.is_sure for trial in trials}
    first, *rivals = sorted(trials, key=ranks.__getitem__)
    if not rivals:
        return first, inf
    return first, LEAD * (ranks[rivals[0]] + had * first.is_sure) + LEAST_TURN


def _reason(failure: BaseException) -> str:
    """Why a way has left the race. Any other failure is as true of all the ways, and is raised."""
    if isinstance(failure, MemoryError):
        return "there is no memory left"
    if isinstance(failure, Unsuitable | LimitError) and not isinstance(failure, Halt):
        return failure.message.splitlines()[0]
    raise failure


class _Abandoned(BaseException):
    """Unwinds a way that has lost. Its work must not catch this."""


class _Trial(Relay, Generic[T]):
    """The monitor of one way, and its thread."""

    def __init__(self, entry: Entry[T], parent: Monitor) -> None:
        super().__init__(parent)
        self.entry = entry
        self.results: list[T] = []
        self.failures: list[BaseException] = []
        self.seconds = self.standing = self._unsure = entry.start  # the way with the least standing is next
        self.is_sure = False
        self._sure = self._until = self._waited = 0.0
        self._thread: Thread | None = None
        self._resumed, self._paused, self._is_abandoned = Semaphore(0), Semaphore(0), False

    def take_turn(self, until: float) -> None:
        """Let the way run until it ends, or its standing would pass this."""
        self._until = until
        if self._thread:
            self._resumed.release()
        else:
            thread = Thread(target=self._run, daemon=True)
            try:
                thread.start()
            except RuntimeError:  # there is no room for its stack
                self.failures.append(MemoryError())
                return
            self._thread = thread
        self._paused.acquire()

    def abandon(self) -> None:
        self._is_abandoned = True
        if self._thread:
            self._resumed.release()
            self._thread.join()
        self.failures.clear()

    def clock(self) -> float:
        return super().clock() - self._waited

    def spend(self, seconds: float, *, ahead: float = 0.0, sure: bool = False) -> None:
        seconds *= self.entry.pace
        self.seconds, self.is_sure = self.seconds + seconds, sure
        if sure:
            self._sure += SURE * seconds
        else:
            self._unsure += seconds
        self.standing = self._sure + (0.0 if sure else self._unsure + ahead * self.entry.pace)
        if self.standing > self._until and not self._is_abandoned:
            start = self.parent.clock()
            self._paused.release()
            self._resumed.acquire()
            self._waited += self.parent.clock() - start
        self._require_wanted()
        self.parent.spend(seconds, sure=sure)

    def progress(self, done: int, total: int) -> None:
        self._require_wanted()
        super().progress(done, total)

    def _require_wanted(self) -> None:
        if self._is_abandoned:
            raise _Abandoned

    def _run(self) -> None:
        try:
            self.results.append(self.entry.run(self))
        except BaseException as failure:
            clear_frames(failure.__traceback__)  # their variables would keep the way's memory
            self.failures.append(failure)
        finally:
            self._paused.release()
