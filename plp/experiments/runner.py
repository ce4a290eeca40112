"""Carry out the runs that a store lacks."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace

from compile.errors import InputError
from plp.experiments.agreement import by_input, difference, outvoted
from plp.experiments.measuring import Measured
from plp.experiments.outcome import AT_A_LIMIT, Outcome
from plp.experiments.pools import Pool
from plp.experiments.rows import Row, to_row
from plp.experiments.search import next_runs
from plp.experiments.solvers import PROBLOG_COMPILERS
from plp.experiments.store import Store
from plp.experiments.sweep import Key, Run, Sweep

Ladder = tuple[str, int, str]  # one solver's way up the sizes of one series and seed

CHECK_INTERVAL = 1.0  # seconds between looks at the pool, while no run ends


def run_sweep(sweep: Sweep, store: Store, pool: Pool, show: Callable[[Row], None]) -> None:
    recorder, queue = _Recorder(sweep, store, show), _Queue(sweep, store.rows)
    under_way: dict[Future[Measured], Run] = {}
    while True:
        slots = max(1, pool.slots())
        while len(under_way) < slots and (run := queue.take(under_way.values())):
            if reason := recorder.reason_to_skip(run):
                recorder.record(run, Measured(Outcome("skipped", message=reason)))
            else:
                under_way[pool.submit(run)] = run
        if not under_way:
            return
        while not wait(under_way, CHECK_INTERVAL, FIRST_COMPLETED).done:
            pool.check()
        # An exception ends the sweep, so it waits for the results that came with it.
        for future in sorted(filter(Future.done, under_way), key=_has_failed):
            recorder.record(under_way.pop(future), pool.result(future))


def _has_failed(future: Future[Measured]) -> bool:
    return future.cancelled() or future.exception() is not None


def _ladder(key: Key) -> Ladder:
    return key.series, key.seed, key.solver


class _Queue:
    """The runs to come, in the sweep's order. With slots to spare, later ladders go before higher rungs."""

    def __init__(self, sweep: Sweep, rows: Sequence[Row]) -> None:
        """The rows grow as runs end, and the searches follow them."""
        self._sweep, self._rows, done = sweep, rows, {row.key for row in rows}
        self._ladders: dict[Ladder, deque[tuple[int, Run]]] = defaultdict(deque)
        for position, run in enumerate(sweep.fixed_runs()):
            if run.key not in done:
                self._ladders[_ladder(run.key)].append((position, run))

    def take(self, under_way: Iterable[Run]) -> Run | None:
        """None if there is nothing to start before a run has ended."""
        started = {run.key for run in under_way}
        if not self._ladders:
            return next((run for run in next_runs(self._sweep, self._rows) if run.key not in started), None)
        # A higher rung is wasted if the one under way reaches a limit.
        busy = set(map(_ladder, started))
        ladder = min(self._ladders, key=lambda ladder: (ladder in busy, self._ladders[ladder][0][0]))
        _, run = self._ladders[ladder].popleft()
        if not self._ladders[ladder]:
            del self._ladders[ladder]
        return run


class _Recorder:
    def __init__(self, sweep: Sweep, store: Store, show: Callable[[Row], None]) -> None:
        self._fingerprint = sweep.fingerprint
        self._store = store
        self._show = show
        self._inputs = by_input(store.rows)

    def reason_to_skip(self, run: Run) -> str | None:
        series = run.series
        for size in series.sizes if series.grows else [run.size]:
            rows = self._inputs[series.name, size, run.seed] if size <= run.size else []
            for row in rows:
                if row.solver == run.solver and row.status in AT_A_LIMIT:
                    return f"{row.status} at {series.label(size)}"
            if size < run.size and run.solver in PROBLOG_COMPILERS and run.solver in outvoted(rows):
                return f"outvoted at {series.label(size)}"
        return None

    def record(self, run: Run, measured: Measured) -> None:
        earlier = self._inputs[run.series.name, run.size, run.seed]
        if measured.input and any(row.input not in ("", measured.input) for row in earlier):
            raise InputError(
                f"the input of {run.series.name} at {run.series.label(run.size)} has changed between runs\n"
                "A generator must print the same text whenever it gets the same size and seed."
            )
        outcome = measured.outcome
        differences, unchecked = self._compare(run, outcome, earlier)
        notes = [
            *differences.values(),
            *(f"not compared with {s}, whose answers are gone" for s in unchecked),
        ]
        if notes:
            measured = measured._replace(outcome=replace(outcome, message=notes[0]))
        row = to_row(self._fingerprint, run, **measured._asdict(), disagrees_with=" ".join(differences))
        self._store.append(row, outcome.answers)
        earlier.append(row)
        self._show(row)

    def _compare(self, run: Run, outcome: Outcome, earlier: list[Row]) -> tuple[dict[str, str], list[str]]:
        """With each solver's latest answers, its own too: the differences, and those that are gone."""
        differences, unchecked = {}, []
        latest = {row.solver: row for row in earlier if row.status == outcome.status == "ok"}
        for other, row in latest.items():
            theirs = self._store.answers(row.key) if row.answers else {}
            if theirs is None:
                unchecked.append(other)
            elif text := difference(run.solver, outcome.answers, other, theirs, run.series.is_bif(run.size)):
                differences[other] = text
        return differences, unchecked
