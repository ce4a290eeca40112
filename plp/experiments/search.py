"""The search for the largest size that a solver finishes, in a series that says where to start.

What to run next follows from the rows so far and from nothing else, so a search resumes as any sweep does.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from plp.experiments.agreement import by_input, outvoted
from plp.experiments.rows import Row
from plp.experiments.sweep import Run, Series, Sweep


def next_runs(sweep: Sweep, rows: Sequence[Row]) -> Iterator[Run]:
    """The runs that the sweep's searches can start now. There are none once all have ended."""
    for series in sweep.series:
        if series.starts is not None:
            yield from _Search(series, [row for row in rows if row.series == series.name]).next_runs()


class _Undecided(Exception):
    """The rows do not yet say whether a solver finishes a size."""

    def __init__(self, run: Run) -> None:
        self.run = run


class _Search:
    def __init__(self, series: Series, rows: Iterable[Row]) -> None:
        self._series = series
        self._rows: dict[tuple[str, int], dict[tuple[int, int], Row]] = defaultdict(dict)
        self._outvoted: set[str] = set()
        for group in by_input(rows).values():
            self._outvoted |= outvoted(group)
            for row in group:
                self._rows[row.solver, row.size][row.seed, row.repeat] = row

    def next_runs(self) -> Iterator[Run]:
        """First the smallest size, then each contender's reach, and then the others at that size too."""
        series, reaches, waiting = self._series, list[tuple[str, int]](), list[Run]()
        for group, start in zip(series.contenders, series.starts or (), strict=True):
            try:
                reaches += self._best(group, start)
            except _Undecided as undecided:
                waiting.append(undecided.run)
        for solver, reach in reaches:
            for size in sorted({size for _, size in reaches if size < reach}):
                try:
                    self._finishes(solver, size)
                except _Undecided as undecided:
                    waiting.append(undecided.run)
        return iter(dict.fromkeys(waiting))

    def _best(self, group: Sequence[str], start: int) -> list[tuple[str, int]]:
        """The solvers of a group that got furthest, with that size. Each starts where the others got to."""
        sizes, reaches = self._series.sizes, dict[str, int]()
        for solver in group:
            self._finishes(solver, sizes[0])
        solvers = [solver for solver in group if solver not in self._outvoted] or group
        below = [size for size in reversed(sizes) if size <= start] or sizes[:1]
        best = next((size for size in below if any(self._finishes(solver, size) for solver in solvers)), 0)
        for solver in solvers if best else ():
            if self._finishes(solver, best):
                reaches[solver] = best = self._climbed(solver, best)
        return [(solver, best) for solver, reach in reaches.items() if reach == best]

    def _climbed(self, solver: str, reach: int) -> int:
        for size in self._series.sizes[self._series.sizes.index(reach) + 1 :]:
            if not self._finishes(solver, size):
                break
            reach = size
        return reach

    def _finishes(self, solver: str, size: int) -> bool:
        """Whether more than half of the seeds and repeats do. Only as many are run as it takes to know."""
        series, rows = self._series, self._rows[solver, size]
        trials = [(seed, repeat) for repeat in range(1, series.repeats + 1) for seed in series.seeds]
        finished = sum(row.status == "ok" for row in rows.values())
        if 2 * finished > len(trials) or 2 * (len(rows) - finished) >= len(trials):
            return 2 * finished > len(trials)
        seed, repeat = next(trial for trial in trials if trial not in rows)
        raise _Undecided(Run(series, size, seed, solver, repeat))
