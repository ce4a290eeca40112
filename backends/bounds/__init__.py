"""Exact answers where they are within reach, and certain bounds where they are not.

A bound is the exact answer to an easier program (`compile.passes.relaxing`), so it needs no new solver.
`cores` picks what that program keeps, and `narrowing` lets it grow. Here that is raced against the whole.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import inf
from typing import NamedTuple, TypeAlias

from backends import planner
from backends.protocol import Interval, Marginal, Result, Settings, Unsuitable, Width
from backends.race import Entry, Halt, NoWinner, race
from compile.errors import LimitError
from compile.monitor import Monitor, Relay
from compile.program.ground import GroundProgram
from compile.program.structure import is_stratified

Solved: TypeAlias = tuple[str, Sequence[Result]]  # the names of the methods, and a result for each query

# All are seconds of announced work.
EXACT_PATIENCE = 60.0
BOUNDS_PATIENCE, PATIENCE_FOR_A_WIDTH = 8.0, 60.0  # once exact inference has given up
LATEST_START, START_FOR_A_LITERAL = 8.0, 3e-6
EARLY_START, START_FOR_A_TIMEOUT = 0.2, 1 / 25
# What each second of the bounds counts for in the race. If they were asked for, that is less once they are
# within a few times the width. If they are a precaution, it is more once they have had a first turn.
WANTED_PACE, CLOSING_PACE, CLOSE = 0.25, 0.06, 4
FIRST_PACE, SPARE_PACE = 0.5, 5.0
REPORT_SECONDS = 1e-4  # between reports, for each query


def advice(width: Width | None, exact: bool) -> str:
    """What else to ask of a stratified program."""
    bounds = "Ask for a greater width." if width else "For bounds, use --within, as in --within 0.05."
    return f"{bounds}\n{estimate_advice(width, exact)}"


def estimate_advice(width: Width | None, exact: bool) -> str:
    in_the_way = " and ".join(["--within"] * bool(width) + ["--exact"] * exact)
    instead = in_the_way and f" in place of {in_the_way}"
    return f"For an estimate with a confidence interval, use --backend sample{instead}."


class Aim(NamedTuple):
    """What is wanted, and the limits that will stop the work from outside."""

    width: Width | None = None  # without one, only exact answers are enough
    timeout: float | None = None
    memory: int | None = None


def solve(
    program: GroundProgram, settings: Settings, aim: Aim, monitor: Monitor, backend: str = planner.AUTO
) -> Solved:
    """As `planner.solve`, but a result may be an `Interval` of the wanted width.

    Meanwhile the monitor hears of the best `Solved` so far, which is also the `best` of a `LimitError`.
    Only a stratified program under the well-founded semantics has bounds.
    """
    if settings.semantics != "well-founded" or backend == "sample" or not program.queries:
        return planner.solve(program, settings, monitor, backend)
    if not is_stratified(program):
        instead = estimate_advice(aim.width, settings.exact)
        settings = replace(settings, advice=f"Bounds need no cycle through negation.\n{instead}")
        return planner.solve(program, settings, monitor, backend)
    if backend != planner.AUTO and aim == Aim():
        return planner.solve(program, settings, monitor, backend)
    return _Contest(program, settings, aim, backend).run(monitor)


def best_bounds(
    program: GroundProgram, seconds: float, monitor: Monitor, exact: bool = False
) -> list[Marginal | Interval]:
    """What about so many seconds of work can tell of each query of a stratified program, given its evidence.

    No limit is raised: the bounds may be as wide as 0 to 1. Raises `ImpossibleEvidence` if that shows.
    """
    from backends.bounds.narrowing import Narrowing

    if not program.queries:
        return []
    narrowing = Narrowing(program, Settings(exact=exact), None, planner.AUTO, monitor)
    while not narrowing.is_done and narrowing.seconds < seconds:
        narrowing.step()
    return narrowing.results


class _Contest:
    def __init__(self, program: GroundProgram, settings: Settings, aim: Aim, backend: str) -> None:
        self._program, self._aim, self._backend = program, aim, backend
        self._until_timeout = 10 * (aim.timeout or 0)  # Announced seconds are too rough to come any nearer.
        self._settings = replace(
            settings,
            patience=max(EXACT_PATIENCE, self._until_timeout),
            advice=advice(aim.width, settings.exact),
        )
        self._refusal: Unsuitable | LimitError | None = None
        self._best: Solved | None = None
        start = EARLY_START if aim.width or aim.memory else START_FOR_A_TIMEOUT * (aim.timeout or inf)
        self._start = min(start, LATEST_START) + START_FOR_A_LITERAL * program.literal_count

    def run(self, monitor: Monitor) -> Solved:
        """A program that is solved before the bounds start pays nothing for them."""
        monitor.current = "inference"
        entries = [Entry("exact inference", self._exactly), Entry("bounds", self._bounded, self._start)]
        try:
            return race(entries, monitor, "answer")[1]
        except NoWinner:
            assert self._refusal
            error = self._refusal.detached()
        except Halt:
            assert self._refusal
            raise self._refusal from None
        if width := self._aim.width:
            error = LimitError(
                f"the bounds have not come within {width} in the time allowed\n"
                f"Allow more time with --timeout.\n{self._settings.advice}"
            )
        assert isinstance(error, LimitError)
        error.best = self._best
        raise error

    def _exactly(self, monitor: Monitor) -> Solved:
        try:
            return planner.solve(self._program, self._settings, monitor, self._backend)
        except MemoryError:
            self._refusal = LimitError(f"there is not enough memory\n{self._settings.advice}")
        except LimitError as refusal:
            self._refusal = refusal
        except Unsuitable as refusal:
            self._refusal = refusal
            raise Halt(refusal.message) from None
        raise self._refusal

    def _bounded(self, monitor: Monitor) -> Solved:
        from backends.bounds.narrowing import Narrowing

        paced = _Paced(monitor, WANTED_PACE if self._aim.width else FIRST_PACE)
        narrowing = Narrowing(self._program, self._settings, self._aim.width, self._backend, paced)
        patience = max(PATIENCE_FOR_A_WIDTH if self._aim.width else BOUNDS_PATIENCE, self._until_timeout)
        next_report = 0.0
        while True:
            narrowing.step()
            is_tired = bool(self._refusal) and narrowing.seconds > patience
            if narrowing.is_done or is_tired or narrowing.seconds >= next_report:
                self._best = "+".join(sorted(narrowing.methods)) or self._backend, list(narrowing.results)
                if narrowing.is_done:
                    return self._best
                monitor.interim(self._best)
                paced.pace = self._pace(narrowing.results, narrowing.seconds)
                next_report = narrowing.seconds + REPORT_SECONDS * len(self._program.queries)
            if is_tired:
                raise LimitError("the bounds have had their time")

    def _pace(self, results: Sequence[Result], seconds: float) -> float:
        if not (width := self._aim.width):
            return FIRST_PACE if FIRST_PACE * seconds < self._start else SPARE_PACE
        near = width._replace(most=CLOSE * width.most)
        is_close = all(near.allows(result) for result in results if isinstance(result, Interval))
        return CLOSING_PACE if is_close else WANTED_PACE


class _Paced(Relay):
    def __init__(self, parent: Monitor, pace: float) -> None:
        super().__init__(parent)
        self.pace = pace

    def spend(self, seconds: float, *, ahead: float = 0.0, sure: bool = False) -> None:
        super().spend(self.pace * seconds)
