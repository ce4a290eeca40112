"""What each probability means to an answer: its derivative, its posterior, and the answer with it or not.

All four follow from two likelihoods of each outcome: that of the evidence with the query true, and with it
false. One gradient gives them all, but as differences, which lose their digits just where an event is rare.
Those are found again without a difference, as far as a second of work allows.
"""

from collections.abc import Hashable
from fractions import Fraction
from math import ceil, log
from typing import NamedTuple

import numpy as np

from backends import planner
from backends.model import EXPECTED_RUNS, UNOBSERVED, Evaluation, Floats, Model, Request
from backends.race import Meter
from compile.monitor import Monitor
from compile.program.ground import Distribution, GroundProgram
from compile.program.ragged import Ints, Mask, Ragged
from plp.tasks.preparing import own_row

# Of a difference to its terms: below the first it has lost digits that are shown, and below the second all.
DOUBTFUL, CANCELLED = 1e-4, 1e-13
REFINING_SECONDS, MAX_ROW_ENTRIES, COLUMNS_FOR_SHORT_RATIOS = 1.0, 1 << 23, 200
STEP_DIGITS = 13
MAX_SHARED_RULES = 50
SIDES = np.array([[1], [0]], np.int8)  # the query is true, and it is false


class Measures(NamedTuple):
    """An entry for each outcome column. The last three are logarithms, and NaN where they have no meaning."""

    slopes: Floats  # from the choice's rest to the outcome
    posteriors: Floats
    if_true: Floats
    if_false: Floats


class Influences:
    """Small programs of one shape share a compiled model, since the answers from a table have few shapes."""

    def __init__(self, backend: str) -> None:
        self._backend = backend
        self._models: dict[Hashable, tuple[Model, float]] = {}

    def of(self, program: GroundProgram, monitor: Monitor) -> Measures:
        """For the program's one query, given its evidence."""
        with np.errstate(divide="ignore", invalid="ignore", under="ignore", over="ignore"):
            return _Sensitivity(program, *self._model(program, monitor)).measures()

    def _model(self, program: GroundProgram, monitor: Monitor) -> tuple[Model, float]:
        """The model, and the seconds that it took, which are at least those of some runs."""

        def build() -> tuple[Model, float]:
            request, meter = (
                Request(program, observable=[program.queries[0].atom], varying=True),
                Meter(monitor),
            )
            return planner.build(request, meter, self._backend), meter.seconds

        if len(program.rules) > MAX_SHARED_RULES:
            return build()
        shape = (
            tuple((rule.heads, rule.body, rule.choice) for rule in program.rules),
            tuple(len(chances.floats) for chances in program.choices),
            tuple((seen.atom, seen.value) for seen in program.evidence),
            program.queries[0].atom,
        )
        if shape not in self._models:
            self._models[shape] = build()
        return self._models[shape]


class _Sensitivity:
    """Arrays of two rows are about the two `SIDES`, and have the outcome columns."""

    def __init__(self, program: GroundProgram, model: Model, seconds: float) -> None:
        self._model, self._choices, self._columns = model, program.choice_table, program.choice_table.weights
        self._weights, self._runs = own_row(program)[0], REFINING_SECONDS / max(seconds, 1e-3)
        self._rests = (self._columns.offsets[1:] - 1)[self._columns.owners]
        self._logs = model.evaluate(self._weights, SIDES).log_evidence
        self._total = np.logaddexp(*self._logs)
        self._is_possible = np.isfinite(self._logs)

    def measures(self) -> Measures:
        if not len(self._rests):
            return Measures(*np.zeros((4, 0)))
        gradients, units = self._gradients()
        changes = gradients - gradients[:, self._rests]
        slopes = np.exp(units.sum()) * (changes[0] - changes[1])
        terms = np.abs(gradients) + np.abs(gradients[:, self._rests])
        likelihoods = self._likelihoods(gradients, units, np.argsort(-np.abs(slopes), kind="stable"))
        if not self._is_possible.all():
            side = int(self._is_possible[0])
            slopes, terms = changes[side] * (-1) ** side, terms[side : side + 1]
        self._refine(slopes, np.exp(units.sum()) * terms.sum(axis=0), np.logaddexp(*likelihoods))
        posteriors = np.log(self._weights[0]) + likelihoods[0] - (self._logs[0] - self._total)
        others = np.array([self._of_others(side) for side in likelihoods])
        return Measures(slopes, posteriors, *(own[0] - np.logaddexp(*own) for own in (likelihoods, others)))

    def _gradients(self) -> tuple[Floats, Floats]:
        """Of the probability of each side with the evidence, over that of the evidence and over a unit.

        The unit, whose logarithm is given too, is the side's own probability, or 1 if that is 0.
        """
        found = self._model.gradient(self._weights, SIDES, Evaluation(np.zeros((1, 1)), np.ones(1)))
        for side in np.flatnonzero(~self._is_possible):
            adjoint = Evaluation(np.full((1, 1), (-1.0) ** side), np.zeros(1))
            found[side] = self._model.gradient(self._weights, np.full((1, 1), UNOBSERVED, np.int8), adjoint)[
                0
            ]
        return found, np.where(self._is_possible, self._logs - self._total, 0)

    def _likelihoods(self, gradients: Floats, units: Floats, ranking: Ints) -> Floats:
        """The log of each side's probability with the evidence, given an outcome, over the evidence's."""
        is_possible, weights = self._is_possible[:, None], self._weights
        ratios = is_possible + gradients - self._sums(weights * gradients)
        terms = is_possible + np.abs(gradients) + self._sums(weights * np.abs(gradients))
        ratios[(ratios < CANCELLED * terms) | (~is_possible & (weights > 0))] = 0
        found, errors = np.log(ratios) + units[:, None], np.log(DOUBTFUL * terms) + units[:, None]
        is_doubtful = (found[0] < errors[0]) | (np.logaddexp(*found) < errors[1])
        most = min(EXPECTED_RUNS * self._runs / len(SIDES), MAX_ROW_ENTRIES / weights.size)
        if len(columns := ranking[is_doubtful[ranking]][: int(most)]):
            owners = self._columns.owners
            rows = np.where(owners[columns, None] == owners, 0.0, weights)
            rows[np.arange(len(columns)), columns] = 1
            for side, seen in enumerate(SIDES):
                found[side, columns] = self._model.evaluate(rows, seen[None]).log_evidence - self._total
        return found

    def _refine(self, slopes: Floats, terms: Floats, evidence: Floats) -> None:
        """Replace doubtful slopes by exact quotients of differences, over a step too small to matter."""
        is_doubtful: Mask = (np.abs(slopes) < DOUBTFUL * terms) & (self._rests != np.arange(len(slopes)))
        doubtful = np.flatnonzero(is_doubtful)[np.argsort(-np.abs(slopes[is_doubtful]), kind="stable")]
        slopes[np.abs(slopes) <= CANCELLED * terms] = 0
        most = int(self._runs / max(1, len(slopes) / COLUMNS_FOR_SHORT_RATIOS) ** 2) - 1
        if most < 1 or not len(doubtful):
            return
        before = self._exactly({})
        for column in doubtful[:most].tolist():
            # The answer bends as sharply as the evidence's probability changes.
            steepness = max(0, evidence[column], evidence[self._rests[column]]) / log(10)
            step, choice = (
                Fraction(1, 10 ** (STEP_DIGITS + ceil(steepness))),
                int(self._columns.owners[column]),
            )
            chances = list(self._choices[choice].probabilities)
            chances[self._columns.positions[column]] += step
            slopes[column] = (self._exactly({choice: Distribution(chances)}) - before) / step

    def _exactly(self, changed: dict[int, Distribution]) -> Fraction:
        unseen = np.full(1, UNOBSERVED, np.int8)
        return Fraction(self._model.marginals(self._choices.changed(changed), unseen, exact=True)[0][0])

    def _sums(self, values: Floats) -> Floats:
        """In each column, the sum over its choice."""
        return np.asarray(
            np.add.reduceat(values, self._columns.offsets[:-1], axis=1)[:, self._columns.owners]
        )

    def _of_others(self, likelihoods: Floats) -> Floats:
        """For each outcome, the weighed sum over the others of its choice. A sure one has just the rest."""
        weights, columns = self._weights[0], self._columns
        weighed = np.log(weights) + likelihoods
        before, after = _running(columns.with_values(weighed)), _running(columns.with_values(weighed), -1)
        is_sure = self._sums((weights > 0)[None].astype(float))[0] == (weights > 0)
        return np.where(is_sure, likelihoods[self._rests], np.logaddexp(before, after))


def _running(logs: Ragged, direction: int = 1) -> Floats:
    """For each item, the logarithm of the sum of those before it in its row, or after it."""
    found = np.full(len(logs.values), -np.inf)
    starts, lengths = (
        (logs.offsets[:-1], logs.lengths) if direction > 0 else (logs.offsets[1:] - 1, logs.lengths)
    )
    for distance in range(1, lengths.max()):
        starts, lengths = starts[lengths > distance], lengths[lengths > distance]
        previous = starts + direction * (distance - 1)
        found[previous + direction] = np.logaddexp(found[previous], logs.values[previous])
    return found
