"""A junction tree as a compiled model. Each run takes the quickest kind of number that is good enough."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from backends.jtree import readings
from backends.jtree.arithmetic import PLAIN, Floats, Logarithms, Rationals, SignedFloats
from backends.jtree.batches import Batches, make_batches
from backends.jtree.indicators import Indicators
from backends.jtree.kernels import Array
from backends.jtree.ordering import ADVICE, MAX_TERMS
from backends.jtree.plan import Plan
from backends.jtree.propagation import Propagation, guarded
from backends.jtree.readings import Reading
from backends.jtree.rules import Parameters
from backends.jtree.schedule import Schedule, term_count
from backends.jtree.templates import Source
from backends.model import UNOBSERVED, Evaluation
from backends.protocol import Marginal, NeedsRationals, Number
from compile.errors import ImpossibleEvidence
from compile.monitor import Monitor
from compile.program.columns import ChoiceTable
from compile.program.ground import Distribution
from compile.program.ragged import Ints

if TYPE_CHECKING:
    from backends.model import Evidence

Purpose = Literal["marginals", "evaluation", "gradient"]

MAX_MEMORY = 1 << 30  # entries
RATIONAL_COST = 200  # of a term, in terms of floats
UNSIGNED_COST, UNSIGNED_ALLOWANCE = 4, 1e5  # closures are taken up to so many times the terms of levels
CHUNK_ENTRIES = 1 << 23
CHUNK_WORK = 8  # a chunk's rows take so many times the overhead of its run
TOLERANCE = 1e-8
STEP = 2.0**-60  # of a derivative: its square is lost in rounding


@dataclass(frozen=True, eq=False)
class TreeModel:
    plan: Plan
    parameters: Parameters
    asked: Indicators
    observed: Indicators
    is_three_valued: bool  # then each query and observable is two atoms: that it is true, and undefined
    _schedules: dict[tuple[Purpose, bool], Schedule] = field(default_factory=dict, init=False)
    _batches: dict[tuple[Purpose, bool], Batches] = field(default_factory=dict, init=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, own.name) for own in fields(self) if own.init)

    @cached_property
    def terms(self) -> tuple[float, float]:
        """Of the pass up, without signs and with them. They differ only if there are cycles."""
        unsigned = term_count(self.plan, False)
        return unsigned, term_count(self.plan, True) if any(
            form.joins for form in self.plan.signatures
        ) else unsigned

    @property
    def is_signed(self) -> bool:
        """Whether a run tries signed sums first."""
        return self.terms[False] > UNSIGNED_COST * self.terms[True] + UNSIGNED_ALLOWANCE

    def schedule(self, purpose: Purpose, signed: bool) -> Schedule:
        if (purpose, signed) not in self._schedules:
            if purpose == "gradient":
                groups = [
                    np.arange(own.tables.start, own.tables.stop)
                    for own in readings.uncertain_leaves(self.plan)
                ]
            else:
                groups = [tables for tables, _ in self.asked.leaves(self.plan)]
            self._schedules[purpose, signed] = self._schedule(groups, signed, whole=purpose == "evaluation")
        return self._schedules[purpose, signed]

    def evaluate(self, weights: Array, evidence: Evidence) -> Evaluation:
        count, step = _row_count(weights, evidence), 1 + self.is_three_valued
        result = Evaluation(np.empty((count, len(self.asked.tables) // step)), np.empty(count))

        def read(numbers: Floats, signed: bool) -> Reading:
            own = numbers.encode(_columns(weights, rows)), _columns(evidence, rows)
            run = Propagation(self.batches("evaluation", signed), numbers, self.inputs(numbers, *own))
            shares = readings.marginals(run, self.asked).values[::step]
            return Reading(numbers.decode(shares).astype(float), run.log_evidence)

        for rows in self._chunks(count, "evaluation"):
            shares, result.log_evidence[rows] = self._reliably(read, np.abs)
            result.probabilities[rows] = np.minimum(shares.T, 1.0)
        result.probabilities[np.isneginf(result.log_evidence)] = np.nan
        return result

    def gradient(self, weights: Array, evidence: Evidence, adjoint: Evaluation) -> Array:
        result = np.empty((_row_count(weights, evidence, *adjoint), self.parameters.columns))

        def read(numbers: Floats, signed: bool) -> Reading:
            own = (_columns(part, rows) for part in (weights, evidence, adjoint[0], adjoint[1][:, None]))
            return self._gradient(numbers, self.batches("gradient", signed), *own)

        for rows in self._chunks(len(result), "gradient"):
            slopes, magnitude = self._reliably(read, lambda slopes: np.abs(slopes).max(axis=0, initial=0))
            result[rows] = np.where(np.isneginf(magnitude), np.nan, slopes).T
        return result

    def marginals(
        self,
        choices: Sequence[Distribution],
        evidence: Evidence,
        exact: bool,
        monitor: Monitor | None = None,
        budget: float = MAX_TERMS,
    ) -> Sequence[Marginal]:
        """The budget limits the work of a second run, for the answers that signed sums have lost."""
        table, seen, doubtful = (
            ChoiceTable.of(choices),
            evidence.reshape(-1, 1),
            np.arange(len(self.asked.tables)),
        )
        answers = np.zeros(len(doubtful), object)

        def read(numbers: Floats, signed: bool) -> Reading:
            asked = self.asked.take(doubtful)
            if len(doubtful) == len(answers):
                batches = self.batches("marginals", signed)
            else:
                batches = make_batches(
                    self._schedule([own for own, _ in asked.leaves(self.plan)], signed, False)
                )
            inputs = self.inputs(numbers, numbers.weights(table)[:, None], seen)
            found = readings.marginals(Propagation(batches, numbers, inputs, monitor), asked)
            answers[doubtful] = numbers.answers(found.values[:, 0])
            details["numbers"] = numbers.name
            return found

        with (monitor or Monitor()).stage("jtree: propagate") as details:
            found, is_sound = self._with_signs(read, np.abs) if self.is_signed and not exact else (None, None)
            if is_sound is not None:
                doubtful = np.flatnonzero(~is_sound)
            if found is None or len(doubtful):
                found = (
                    _run(read, Rationals(), self.is_signed) if exact else self._without_signs(read, budget)
                )
        if np.isneginf(found.magnitude[0]):
            raise ImpossibleEvidence
        numbers: list[Number] = answers.tolist()
        return list(
            map(Marginal, numbers[::2], numbers[1::2]) if self.is_three_valued else map(Marginal, numbers)
        )

    def batches(self, purpose: Purpose, signed: bool) -> Batches:
        if (purpose, signed) not in self._batches:
            self._batches[purpose, signed] = make_batches(self.schedule(purpose, signed))
        return self._batches[purpose, signed]

    def inputs(self, numbers: Floats, weights: Array, evidence: Array) -> dict[Source, Array]:
        """From encoded weights and plain evidence, each with a column for a row."""
        if self.is_three_valued:  # an atom that is seen to be false is not undefined either
            evidence = np.stack([evidence, np.where(evidence == 0, 0, UNOBSERVED)], 1).reshape(
                -1, evidence.shape[1]
            )
        return {
            Source.PARAMETERS: self.parameters.compute(weights, numbers),
            Source.ASKED: np.full((len(self.asked.entries.values), 1), numbers.one, weights.dtype),
            Source.OBSERVED: numbers.encode(self.observed.allowed(evidence)),
        }

    def _schedule(self, wanted: Sequence[Ints], signed: bool, whole: bool) -> Schedule:
        return Schedule(
            self.plan, np.concatenate([np.zeros(0, np.intp), *wanted]), signed=signed, whole=whole
        )

    def _gradient(
        self, numbers: Floats, batches: Batches, weights: Array, evidence: Array, answers: Array, whole: Array
    ) -> Reading:
        """`answers` and `whole` are the adjoint.

        An answer is a derivative of the evidence's logarithm in the indicators. So the answers' gradient is
        the change in the evidence's gradient when the indicators are tilted.
        """
        inputs = self.inputs(numbers, numbers.encode(weights), evidence)
        is_exact = isinstance(numbers, Rationals)
        plain = inputs[Source.PARAMETERS] if is_exact else self.parameters.compute(weights, PLAIN)

        def slopes(indicators: Array) -> Reading:
            run = Propagation(batches, numbers, {**inputs, Source.ASKED: indicators})
            with np.errstate(under="ignore"):  # the tables are done, and a negligible term is no loss
                found, magnitude = readings.slopes(run, plain)
                return Reading(self.parameters.slopes(plain, found), magnitude)

        if not answers.any():
            found, magnitude = slopes(inputs[Source.ASKED])
            return Reading(found.astype(float) * whole, magnitude)
        scale = np.maximum(np.abs(answers).max(axis=0), np.finfo(float).tiny)
        true = self.asked.take(np.arange(0, len(self.asked.tables), 1 + self.is_three_valued))
        tilt = true.spread(answers / scale) * STEP
        if is_exact:
            (found, magnitude), tilted = slopes(inputs[Source.ASKED]), slopes(1 + numbers.encode(tilt))
            found, change = found.astype(float), (tilted.values - found).astype(float)
        else:
            both, magnitude = slopes(numbers.encode(1 + 1j * tilt))
            found, change = both.real, both.imag
        return Reading(found * whole + change / STEP * scale, magnitude)

    def _reliably(self, read: Callable[[Floats, bool], Reading], size: Callable[[Array], Array]) -> Reading:
        found, is_sound = self._with_signs(read, size) if self.is_signed else (None, None)
        return (
            found
            if found and is_sound is not None and is_sound.all()
            else self._without_signs(read, MAX_TERMS)
        )

    def _with_signs(
        self, read: Callable[[Floats, bool], Reading], size: Callable[[Array], Array]
    ) -> tuple[Reading, Array] | tuple[None, None]:
        """Signed sums may cancel. A value is sound if noise moves it by little, compared with its `size`."""
        with suppress(FloatingPointError):
            noisy, clean = (_run(read, SignedFloats(noisy), True) for noisy in (True, False))
            if np.allclose(clean.magnitude, noisy.magnitude, rtol=0, atol=TOLERANCE):
                return clean, (np.abs(clean.values - noisy.values) <= TOLERANCE * size(clean.values)).all(
                    axis=1
                )
        return None, None

    def _without_signs(self, read: Callable[[Floats, bool], Reading], budget: float) -> Reading:
        """A run in which nothing can cancel."""
        unsigned, rational = self.terms[False], RATIONAL_COST * self.terms[True]
        if self.is_signed and min(unsigned, rational) > budget:
            raise NeedsRationals(
                f"floats are too coarse for this junction tree, and rationals slow\n{ADVICE}"
            )
        if self.is_signed and unsigned > rational:
            return _run(read, Rationals(), True)
        with suppress(FloatingPointError):
            return _run(read, PLAIN, False)
        return _run(read, Logarithms(), False)

    def _chunks(self, count: int, purpose: Purpose) -> Iterator[slice]:
        schedule = self.schedule(purpose, self.is_signed)
        enough = (
            CHUNK_WORK * schedule.overhead / schedule.seconds_for_a_row if schedule.seconds_for_a_row else inf
        )
        step = max(1, int(min(enough, CHUNK_ENTRIES / (schedule.memory() + self.parameters.columns))))
        return (slice(start, min(start + step, count)) for start in range(0, count, step))


def _run(read: Callable[[Floats, bool], Reading], numbers: Floats, signed: bool) -> Reading:
    with guarded(numbers):
        return read(numbers, signed)


def _row_count(*inputs: Array) -> int:
    return int(np.broadcast_shapes(*((len(rows),) for rows in inputs))[0])


def _columns(matrix: Array, rows: slice) -> Array:
    """These rows as columns. A matrix of one row serves for all."""
    return np.ascontiguousarray((matrix[rows] if len(matrix) > 1 else matrix).T)
