"""The probability of a rare goal, by sequential Monte Carlo (Del Moral, Doucet and Jasra, 2006).

The choices are *tilted* until the goal is common, and then brought back to their own probabilities in
steps. A population of worlds in which the goal holds follows them. At each step the worlds are weighted,
resampled, and moved by redrawing some choices. The product of the mean weights estimates the probability.
The populations are independent, so their spread gives the error.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from backends.model import Floats
from backends.race import Meter
from backends.sample.worlds import Bits, Worlds, draw, pack, tilted, unpack
from compile.monitor import Monitor
from compile.passes.relaxing import Claims
from compile.program.ground import GroundProgram
from compile.program.ragged import Ints, Mask, Ragged
from compile.program.searches import reachable
from compile.program.structure import components

POPULATIONS = 32  # in one run
MOST_RUNS, SECONDS_FOR_A_WORLD = 4, 2e-4  # a run is repeated if it is quick
SIZES = 32, 4_096  # the fewest and the most worlds in one
MOST_CELLS = 2**25  # worlds times choices
POWERS, FLOORS = 0.8 ** np.arange(24), np.append(0, 0.5 ** np.arange(16, 0, -1))
TRIAL_WORLDS = 128  # for each of those
COMMON = 0.08  # the share of the worlds in which a goal must hold to be tilted no further
KEPT = 0.92  # the effective share of a population that is left after a step
MOVED = 0.4, 0.75  # the least and the greatest share of the moves that should keep the goal true
MOST_BLOCKS = 64
# Seconds for a literal that is evaluated, and for each of its worlds; and for a choice in a world at a step.
LITERAL, LITERAL_BIT, CELL = 6e-7, 6e-11, 2e-8


class Populations(NamedTuple):
    """Each has its own estimate of the goal's probability, and of that of each query given the goal."""

    log_masses: Floats
    shares: Floats  # a row for each query


def anneal(
    program: GroundProgram, goal: int, worlds: int, random: np.random.Generator, monitor: Monitor
) -> Populations | None:
    """With about so many worlds at a time. None if no tilt has made the goal hold."""
    annealer = _Annealer(program, goal, random, meter := Meter(monitor))
    if (start := annealer.start()) is None:
        return None
    size = np.clip(min(worlds, MOST_CELLS // (1 + len(program.choices))) // POPULATIONS, *SIZES)
    runs = [annealer.follow(start, int(size))]
    while len(runs) < MOST_RUNS and meter.seconds < SECONDS_FOR_A_WORLD * worlds:
        runs.append(annealer.follow(start, int(size)))
    found = Populations(*map(np.hstack, zip(*runs, strict=True)))
    return found if np.isfinite(found.log_masses).any() else None


class _Annealer:
    """A population's `outcomes` have a row for each choice, and a column for each world."""

    def __init__(
        self, program: GroundProgram, goal: int, random: np.random.Generator, monitor: Monitor
    ) -> None:
        self._program, self._goal, self._random, self._monitor = program, goal, random, monitor
        self._weights = program.choice_table.weights
        self._components = list(components(program, [goal, *program.targets]))
        self._needed = len(list(components(program, [goal])))  # these come first

    def start(self) -> Ragged | None:
        """The mildest tilt that makes the goal common, which is the greater of two.

        A power keeps the order of the goal's causes, but favours a kind that has very many. A floor favours
        the causes that need few outcomes. Under both, neither kind is lost before its weight is known.
        """
        own, helps = self._weights.values, _helpful(self._program, self._goal)
        ladders = [own**power for power in POWERS], [np.maximum(own, floor) for floor in FLOORS]
        raised = []
        for ladder in ladders:
            trials = [draw(tilted(self._weights, helps, rung), TRIAL_WORLDS, self._random) for rung in ladder]
            shares = self._holds(np.hstack(trials)).reshape(len(ladder), -1).mean(axis=1)
            if shares.any():
                raised.append(ladder[np.minimum(shares, COMMON).argmax()])
        return tilted(self._weights, helps, np.max(raised, axis=0)) if raised else None

    def follow(self, start: Ragged, size: int) -> Populations:
        """At the time t, an outcome's weight is its tilted one times exp(t * slope)."""
        is_possible = start.values > 0
        slopes = np.zeros(len(start.values))
        slopes[is_possible] = np.log(self._weights.values[is_possible] / start.values[is_possible])
        outcomes = draw(start, POPULATIONS * size, self._random)
        alive, log_masses = self._holds(outcomes).reshape(POPULATIONS, size), np.zeros(POPULATIONS)
        if not alive.any():
            return Populations(log_masses - np.inf, np.zeros((len(self._program.queries), POPULATIONS)))
        left, blocks = 1.0, 4
        while left:
            self._monitor.spend(CELL * outcomes.size)
            self._monitor.progress(round(100 * (1 - left)), 100)
            scores = np.zeros(outcomes.shape[1])
            for first, row in zip(start.offsets.tolist(), outcomes, strict=False):
                scores += slopes[first:].take(row)
            scores = np.where(alive, scores.reshape(alive.shape), -np.inf)
            step = _longest_step(scores, left)
            left -= step
            parents, log_means = _resampled(step * scores, self._random)
            outcomes, alive = outcomes.take(parents, axis=1), alive.ravel()[parents].reshape(alive.shape)
            log_masses += log_means
            # The weights of a choice need not sum to 1 on the way, since they do at both ends.
            weights = start.with_values(start.values * np.exp((1 - left) * slopes))
            blocks = self._move(outcomes, weights, blocks)
        asked = self._truth(outcomes, [query.atom for query in self._program.queries], len(self._components))
        return Populations(log_masses, asked.reshape(-1, *alive.shape).mean(axis=2))

    def _move(self, outcomes: Ints, weights: Ragged, blocks: int) -> int:
        """Redraw each block of choices in turn, where the goal then still holds. Gives the next count."""
        moved = []
        for block in np.array_split(self._random.permutation(len(outcomes)), blocks):
            before = outcomes[block]
            outcomes[block] = after = draw(weights.take(block), outcomes.shape[1], self._random)
            holds = self._holds(outcomes)
            outcomes[block] = np.where(holds, after, before)
            moved.append(holds.mean())
        if np.mean(moved) < MOVED[0]:
            return min(2 * blocks, MOST_BLOCKS)
        return max(blocks // 2, 2) if np.mean(moved) > MOVED[1] else blocks

    def _holds(self, outcomes: Ints) -> Mask:
        holds: Mask = self._truth(outcomes, [self._goal], self._needed)[0]
        return holds

    def _truth(self, outcomes: Ints, atoms: Sequence[int], components: int) -> Mask:
        size = outcomes.shape[1]

        @cache
        def outcome(choice: int, index: int) -> Bits:
            return pack(outcomes[choice] == index)

        worlds = Worlds(self._program, size, outcome)
        for component in self._components[:components]:
            worlds.define(component)
        self._monitor.spend((self._program.literal_count + worlds.repeats) * (LITERAL + LITERAL_BIT * size))
        return np.array([unpack(worlds.true[atom], size) for atom in atoms], bool).reshape(-1, size)


def _helpful(program: GroundProgram, goal: int) -> Mask:
    """The outcome columns that can make the goal true: by deriving something, or by not doing so."""
    claims, weights = Claims(program), program.choice_table.weights
    needed = reachable(claims.edges, np.array([goal]))
    choices = program.table.choices[claims.steps.values]
    choosing = choices >= 0
    columns = weights.offsets[choices[choosing]] + claims.outcomes[choosing]
    wanted, unwanted = (
        np.bincount(columns, needed[claims.steps.owners[choosing] + shift], len(weights.values)) > 0
        for shift in (0, claims.span)
    )
    helps: Mask = wanted | (weights.count(unwanted)[weights.owners] > unwanted)
    return helps


def _longest_step(scores: Floats, most: float) -> float:
    """That whose weights leave enough of the worlds effective."""
    gaps = scores[np.isfinite(scores)] - scores.max()

    def is_short(step: float) -> bool:
        weights = np.exp(step * gaps)
        return bool(weights.sum() ** 2 >= KEPT * len(gaps) * (weights**2).sum())

    step = most
    while not is_short(step):
        step *= 0.8
    return step


def _resampled(logs: Floats, random: np.random.Generator) -> tuple[Ints, Floats]:
    """Each world's parent, by systematic resampling within its row, and the log of each row's mean weight."""
    (rows, size), peaks = logs.shape, logs.max(axis=1)
    is_extinct = np.isneginf(peaks)[:, None]
    sums = np.exp(np.where(is_extinct, 0, logs) - np.where(is_extinct, 0, peaks[:, None])).cumsum(axis=1)
    passed = np.floor(sums / sums[:, -1:] * size + random.random((rows, 1))).clip(max=size).astype(int)
    parents = np.repeat(np.arange(logs.size), np.diff(passed, prepend=0).ravel())
    return parents, peaks + np.log(sums[:, -1] / size)
