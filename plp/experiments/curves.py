"""Rows gathered into a curve for each solver, with a point for each size."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from statistics import median

from plp.experiments.agreement import by_input, opponents, outvoted
from plp.experiments.growth import Growth, growth
from plp.experiments.outcome import Status
from plp.experiments.rows import Row
from plp.experiments.sweep import Series

RESOLUTION = 0.001  # seconds

# For each backend, the measure of its stages that says how large its result is. They have no common unit.
COMPILED_SIZES = {
    "sdd": ("elements", "SDD elements"),
    "jtree": ("entries", "table entries"),
    "sweep": ("terms", "terms of a sweep"),
    "independence": ("products", "products"),
}


def compiled_size(backend: str) -> Callable[[Row], float | None]:
    """The measure of this backend's result, in the runs that it gave an answer in."""

    def measure(row: Row) -> float | None:
        own = (stage for name, stage in row.stages.items() if name.partition(":")[0] == backend)
        sizes = [stage.get(COMPILED_SIZES[backend][0]) for stage in own if backend in row.backend.split("+")]
        return next((size for size in reversed(sizes) if isinstance(size, int | float)), None)

    return measure


def work_seconds(row: Row) -> float:
    """The time less start-up: that of the stages which the solver timed."""
    stages = [stage.get("seconds", 0) for stage in row.stages.values()]
    return float(max(sum(stages) if stages else row.seconds or 0, RESOLUTION))


@dataclass(frozen=True)
class Point:
    """One solver's runs at one size, over the seeds and repeats."""

    size: int
    rows: Sequence[Row]
    disputed: bool  # some answer differs from another solver's, and no majority bears it out

    @property
    def finished(self) -> list[Row]:
        return [row for row in self.rows if row.status == "ok"]

    @property
    def seconds(self) -> float:
        """The median, where a run with no answer takes for ever. So it is finite if most of them answered."""
        return median((row.seconds or 0) if row.status == "ok" else inf for row in self.rows)

    @property
    def status(self) -> Status:
        failures = Counter(row.status for row in self.rows if row.status not in ("ok", "skipped"))
        return "ok" if self.seconds < inf else max(failures, key=failures.__getitem__, default="skipped")

    def typical(self, measure: Callable[[Row], float | None]) -> float | None:
        values = [value for value in map(measure, self.finished) if value]
        return median(values) if values else None


@dataclass(frozen=True)
class Curve:
    series: Series
    solver: str
    points: Sequence[Point]
    outvoted: bool  # on some input

    @cached_property
    def solved(self) -> dict[int, Point]:
        return {point.size: point for point in self.points if point.status == "ok"}

    @property
    def last(self) -> Point | None:
        return self.solved[max(self.solved)] if self.solved else None

    @property
    def stop(self) -> Status | None:
        """How it ended at the first size beyond its reach, if it was given one."""
        reach = max(self.solved, default=0)
        return next((p.status for p in self.points if p.size > reach and p.status != "skipped"), None)

    @property
    def merit(self) -> tuple[bool, int, float]:
        """It is better never to be outvoted, then to get further, and then to be faster there."""
        if not self.series.grows:
            return not self.outvoted, len(self.solved), -sum(p.seconds for p in self.solved.values())
        return not self.outvoted, max(self.solved, default=0), -self.last.seconds if self.last else 0

    @cached_property
    def work(self) -> dict[int, float]:
        return self.measured(work_seconds)

    @cached_property
    def growth(self) -> Growth:
        """Of the time less start-up, which would otherwise hide all that is quicker than itself."""
        reach = max(self.solved, default=0)
        late = [p.size for p in self.points if p.status == "timeout" and p.size > reach]
        start_up = min((point.seconds - self.work[size] for size, point in self.solved.items()), default=0)
        passed = (late[0], self.series.timeout - max(start_up, 0)) if late else None
        return growth(list(self.work), list(self.work.values()), passed)

    def measured(self, measure: Callable[[Row], float | None]) -> dict[int, float]:
        return {size: value for size, point in self.solved.items() if (value := point.typical(measure))}


def curves(series: Series, rows: Iterable[Row]) -> dict[str, Curve]:
    own = [row for row in rows if row.series == series.name]
    losers: set[str] = set()
    disputed: set[tuple[str, int]] = set()
    for (_, size, _), group in by_input(own).items():
        minority = outvoted(group)
        losers |= minority
        disputed |= {
            (s, size) for s, others in opponents(group).items() if s in minority or others - minority
        }
    runs = defaultdict(list)
    for row in own:
        runs[row.solver, row.size].append(row)

    def curve(solver: str) -> Curve:
        sizes = [size for size in series.sizes if (solver, size) in runs]
        points = [Point(size, runs[solver, size], (solver, size) in disputed) for size in sizes]
        return Curve(series, solver, points, solver in losers)

    return {solver: curve(solver) for solver in series.solvers}


def contenders(series: Series, found: dict[str, Curve]) -> list[Curve]:
    """The best of each group."""
    best = (max(group, key=lambda solver: found[solver].merit) for group in series.contenders)
    return [found[solver] for solver in dict.fromkeys(best)]
