"""Bounds that narrow: each side of each goal grows its core, and the planner solves the relaxed program."""

import gc
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction
from heapq import heappop, heappush
from math import ceil, inf, log, log2, sqrt
from typing import NamedTuple

import numpy as np

from backends import planner
from backends.bounds.cores import Certificates, Ranking, affordable_worlds, cone_sizes
from backends.protocol import Interval, Marginal, Result, Settings, Unsuitable, Width
from compile.errors import ImpossibleEvidence, LimitError
from compile.monitor import Monitor
from compile.passes.parts import Splitter
from compile.passes.relaxing import Claims, compact, joined_with_evidence
from compile.program.ground import GroundProgram
from compile.program.ragged import Ints

ROUNDING = Fraction(1, 10**8)  # relative: the planner's floats are right to about ten digits
DIGITS = 8  # as many as are printed
FIRST_CORE = 24  # choices
COSTLIER = 2.5  # each relaxed program is meant to take so many times as long as the one before
LEAST_GROWTH, MOST_GROWTH = 1.04, 3.0
TRIFLING = 0.03  # seconds, below which a cost says nothing of the next
CALL, CALL_FOR_A_LITERAL = 0.01, 5e-6  # the seconds that no method announces
ALLOWED_FOR_A_LITERAL = 3e-5
FIRST_SAMPLING, MORE_WORLDS = 0.3, 4
FADING = 0.4
LEAST_SHARE = 1 / 30  # of the time, for a side whose bound looks as good as exact


class _Seconds(NamedTuple):
    trials: float
    sure: float  # of work that is known to end in a result


FIRST_ALLOWANCE, NO_LIMIT = _Seconds(0.12, 0.6), _Seconds(inf, inf)


class _Work(Monitor):
    """Counts the work, and lets only so much through. The parent hears of it, but not of each stage."""

    def __init__(self, parent: Monitor, allowed: _Seconds = NO_LIMIT) -> None:
        super().__init__()
        self.used, self._parent, self._allowed = _Seconds(0, 0), parent, allowed

    def spend(self, seconds: float, *, ahead: float = 0.0, sure: bool = False) -> None:
        used = _Seconds(self.used.trials + seconds * (not sure), self.used.sure + seconds * sure)
        if used.trials > self._allowed.trials or used.sure > self._allowed.sure:
            raise LimitError("that would take more than the time allowed for it")
        self.used = used
        self._parent.spend(seconds)


@dataclass(eq=False)
class _Side:
    """A lower bound on an atom that is claimed to hold, or an upper bound on one that is claimed to fail.

    The rest is its search for the greatest core that can be solved. A core's size is its number of choices.
    """

    claim: int
    bound: Fraction
    ranking: Ranking | None = None
    size: int = 0  # of the last core that was solved
    cost: float = CALL  # of that core
    next_size: int = FIRST_CORE
    too_great: float = inf  # the size that has last failed
    allowed: _Seconds = FIRST_ALLOWANCE
    spent: float = 0.0  # on relaxed programs
    lately: float = 0.0  # the same, but with each earlier program counting for less
    value: float = 0.0  # that the last core gave
    promise: float = inf  # what a core of twice the size would gain, at the last rate

    @property
    def price(self) -> float:
        """Of its next step, which is poor value if the core can hardly grow."""
        return self.lately / sqrt(1 - self.size / max(self.next_size, self.size + 1))

    def solved(self, value: float, used: _Seconds) -> None:
        """The cost grows as some power of the size, which the last two cores show."""
        size, cost = self.next_size, CALL + sum(used)
        self.promise = abs(value - self.value) / log2(size / self.size) if size > self.size > 0 else inf
        self.value = value
        power = log(cost / self.cost) / log(size / self.size) if size > self.size > 0 else 0
        growth = max(COSTLIER ** (1 / max(power, 2)), LEAST_GROWTH) if cost > TRIFLING else MOST_GROWTH
        if size >= self.too_great:
            self.too_great = size * LEAST_GROWTH**6
        self.size, self.cost = size, cost
        allowed = _Seconds(*np.maximum(self.allowed, 1.5 * COSTLIER * np.array(used)).tolist())
        if sum(allowed) > 2 * sum(self.allowed):  # A failure says little once far more is allowed.
            self.too_great = inf
        self.allowed = allowed
        self._aim(size * growth)

    def failed(self, size: int) -> None:
        self.too_great = size
        self._aim(inf)

    def reranked(self, ranking: Ranking) -> None:
        """A better ranking has fewer idle claims, so the same size would cost more."""
        self.ranking, self.too_great = ranking, inf
        if self.size:
            self.size, self.next_size = self.size // 2, ceil(0.8 * self.size)

    def _aim(self, size: float) -> None:
        """Costs rise too steeply to foresee, so close in on a size that failed, and then allow it more."""
        if self.too_great > self.size * LEAST_GROWTH + 2:
            self.next_size = ceil(min(size, sqrt(max(self.size, 1) * self.too_great)))
        else:
            self.next_size = ceil(self.too_great)
            self.allowed = _Seconds(*(COSTLIER * seconds for seconds in self.allowed))


class Narrowing:
    """The best that is known of each query of a stratified program. With no width, only exact is enough."""

    def __init__(
        self, program: GroundProgram, settings: Settings, width: Width | None, backend: str, monitor: Monitor
    ) -> None:
        count = len(program.queries)
        self.results: list[Marginal | Interval] = [Interval(Fraction(0), Fraction(1))] * count
        self.methods: set[str] = set()
        self._settings, self._width, self._backend = settings, width, backend
        self._work, self._splitter = _Work(monitor), Splitter(program)
        self._claims = Claims(compact(joined_with_evidence(program) if program.evidence else program))
        # A row for each query: its atom, or else the atoms of its two cases with the evidence.
        self._goals = np.array([goal.atom for goal in self._claims.program.queries]).reshape(count, -1)
        self._askers: dict[int, list[int]] = {}
        for query, atoms in enumerate(self._goals.tolist()):
            for atom in atoms:
                self._askers.setdefault(atom, []).append(query)
        span = self._claims.span
        self._sides = {a: (_Side(a, Fraction(0)), _Side(a + span, Fraction(1))) for a in self._askers}
        self._samples: dict[int, Certificates] = {}  # by their numbers of worlds
        self._classes = self._by_size()
        self._queue = [(0.0, query) for query in range(count)]

    @property
    def seconds(self) -> float:
        return self._work.used.trials

    @property
    def is_done(self) -> bool:
        while self._queue and self._is_settled(self._queue[0][1]):
            heappop(self._queue)
        return not self._queue

    def step(self) -> None:
        """Try one program, for the query that has had the least time for the width that it has left."""
        if self._classes:
            if not self._answer(self._classes.pop(), FIRST_ALLOWANCE):
                self._classes.clear()
            return
        _, query = heappop(self._queue)
        gaps = {side: gap for atom in self._goals[query].tolist() for side, gap in self._gaps(atom)}
        whole = sum(gaps.values()) or 1
        side = min(gaps, key=lambda side: side.price / max(gaps[side] / whole, LEAST_SHARE))
        ranking, start = self._ranking(side), self.seconds
        self._grow(side, ranking, query)
        side.spent += self.seconds - start
        side.lately = FADING * side.lately + self.seconds - start
        if isinstance(result := self.results[query], Interval):
            scale = result.upper if self._width and self._width.relative else 1
            urgency = 0.05 + float((result.upper - result.lower) / scale)
            heappush(self._queue, (sum(side.spent for side in gaps) / urgency, query))

    def _is_settled(self, query: int) -> bool:
        result = self.results[query]
        return not isinstance(result, Interval) or bool(self._width and self._width.allows(result))

    def _by_size(self) -> list[Ints]:
        """All but the largest queries, in classes of about one size. Easy ones are best answered together."""
        sizes = cone_sizes(self._claims.program)[self._goals[:, 0]]
        classes = np.unique(np.log2(sizes) // 3, return_inverse=True)[1]
        return [np.flatnonzero(classes == number) for number in reversed(range(classes.max()))]

    def _gaps(self, atom: int) -> list[tuple[_Side, float]]:
        """What each side has left to gain, by the samples. Within their error, its own last gain tells."""
        estimate, error = self._samples[max(self._samples)].estimate(atom) if self._samples else (0.5, 1)
        return [
            (side, max(abs(float(side.bound) - estimate) - error, 0) + min(side.promise, error))
            for side in self._sides[atom]
        ]

    def _grow(self, side: _Side, ranking: Ranking, query: int) -> None:
        core, is_whole = ranking.core(side.next_size)
        if is_whole:
            if not self._answer(np.array([query]), side.allowed):
                side.failed(int(self._claims.is_choice(core).sum()))
            return
        sides = [side, *(other for other in self._open_sides(core) if other is not side)]
        relaxed = self._claims.relaxed(core, np.array([own.claim for own in sides]))
        results, used = self._solve(relaxed, replace(self._settings, exact=False), side.allowed)
        if not results:
            side.failed(side.next_size)
            return
        side.solved(float(results[0][0]), used)
        for own, result in zip(sides, results, strict=True):
            self._tighten(own, Fraction(result[0]))

    def _open_sides(self, core: Ints) -> list[_Side]:
        """Those that are in a core, and so get a bound for little more work."""
        claims = core[np.isin(core % self._claims.span, self._goals)].tolist()
        sides = (divmod(claim, self._claims.span) for claim in claims)
        return [
            self._sides[a][is_upper]
            for is_upper, a in sides
            if not all(map(self._is_settled, self._askers[a]))
        ]

    def _ranking(self, side: _Side) -> Ranking:
        """A side is ranked again, by more worlds, once that costs little beside what it has had."""
        seconds = FIRST_SAMPLING / sqrt(len(self.results)) + min(self.seconds / 4, side.spent)
        worlds = affordable_worlds(self._claims, seconds)
        if side.ranking and worlds < MORE_WORLDS * side.ranking.worlds:
            return side.ranking
        if worlds not in self._samples:
            self._samples[worlds] = Certificates(self._claims, worlds, self._work)
        side.reranked(ranking := self._samples[worlds].ranking(side.claim))
        return ranking

    def _answer(self, queries: Ints, allowed: _Seconds) -> bool:
        """Try for exact answers."""
        results, _ = self._solve(self._splitter.needed_by(queries).program, self._settings, allowed)
        for query, result in zip(queries.tolist(), results, strict=False):
            self.results[query] = Marginal(result[0])
        return bool(results)

    def _solve(
        self, program: GroundProgram, settings: Settings, allowed: _Seconds
    ) -> tuple[Sequence[Result], _Seconds]:
        """The results, or none if the allowance is too small, and the work that was done."""
        self._work.spend(CALL + CALL_FOR_A_LITERAL * program.literal_count)
        more = ALLOWED_FOR_A_LITERAL * program.literal_count
        trial = _Work(self._work, _Seconds(allowed.trials + more, allowed.sure + more))
        try:
            methods, results = planner.solve(program, settings, trial, self._backend)
        except (LimitError, Unsuitable, MemoryError):
            return (), trial.used
        finally:
            gc.collect(0)  # The losers of a race leave their memory in cycles, and the collector may be off.
        self.methods.update(methods.split("+"))
        return results, trial.used

    def _tighten(self, side: _Side, probability: Fraction) -> None:
        is_upper, atom = divmod(side.claim, self._claims.span)
        if is_upper:
            side.bound = min(side.bound, probability * (1 + ROUNDING))
        else:
            side.bound = max(side.bound, probability * (1 - ROUNDING))
        for query in self._askers[atom]:
            if isinstance(self.results[query], Interval):
                bounds = [own.bound for goal in self._goals[query].tolist() for own in self._sides[goal]]
                self.results[query] = _result(*(_conditioned(*bounds) if len(bounds) > 2 else bounds))


def _conditioned(lower: Fraction, upper: Fraction, least: Fraction, most: Fraction) -> Interval:
    """From the bounds on the evidence with the query, and on the evidence without it.

    Both ends stay trivial until the evidence is known to be possible.
    """
    if not upper and not most:
        raise ImpossibleEvidence
    return Interval(lower and lower / (lower + most), upper / (upper + least) if least else Fraction(1))


def _result(lower: Fraction, upper: Fraction) -> Marginal | Interval:
    """The bounds are rounded outwards, so that they hold as they are printed."""
    if lower == upper:
        return Marginal(lower)
    down, up = (Context(DIGITS, way, MIN_EMIN, MAX_EMAX) for way in (ROUND_FLOOR, ROUND_CEILING))
    return Interval(
        Fraction(down.divide(*lower.as_integer_ratio())), Fraction(up.divide(*upper.as_integer_ratio()))
    )
