"""A junction tree as a compiled model."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from math import inf
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from backends.jtree import propagation
from backends.jtree.fallbacks import Fallbacks, zeros
from backends.jtree.indicators import Indicators
from backends.jtree.plan import Plan
from backends.jtree.propagation import Propagation, Reading
from backends.jtree.rules import Parameters
from backends.jtree.schedule import FOR_A_LARGE_TERM, Batches, Schedule, make_batches
from backends.jtree.templates import Source
from backends.kernels import Array
from backends.model import UNOBSERVED, Evaluation
from backends.numbers import PLAIN, Numbers, Rationals
from backends.protocol import Marginal
from compile.errors import ImpossibleEvidence
from compile.monitor import Monitor
from compile.program.columns import ChoiceTable
from compile.program.ground import Distribution
from compile.program.ragged import Ints

if TYPE_CHECKING:
    from backends.model import Evidence

Purpose = Literal["marginals", "evaluation", "gradient"]

MAX_MEMORY = 1 << 30  # entries
CHUNK_ENTRIES = 1 << 23
LONG_CHUNK_ENTRIES = 1 << 25  # a long chain of small tables needs several rows to repay its overhead
CHUNK_WORK = 8  # a chunk's rows take so many times the overhead of its run
BITS_FOR_A_WEIGHT = 4  # in a rational answer
STEP = 2.0**-60  # of a derivative: its square is lost in rounding


@dataclass(frozen=True, eq=False)
class TreeModel:
    plan: Plan
    parameters: Parameters
    asked: Indicators
    observed: Indicators
    is_three_valued: bool  # then each query and observable is two atoms: that it is true, and undefined
    _schedules: dict[tuple[Purpose, bool], Schedule] = field(default_factory=dict, init=False)
    _batched: dict[tuple[Purpose, bool], Batches] = field(default_factory=dict, init=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, own.name) for own in fields(self) if own.init)

    @cached_property
    def fallbacks(self) -> Fallbacks:
        return Fallbacks.of(self.plan)

    def evaluate(self, weights: Array, evidence: Evidence) -> Evaluation:
        count, step = _row_count(weights, evidence), 1 + self.is_three_valued
        result = Evaluation(np.empty((count, len(self.asked.tables) // step)), np.empty(count))

        def read(numbers: Numbers, signed: bool) -> Reading:
            own = self._encoded(numbers, _columns(weights, rows)), _columns(evidence, rows)
            run = Propagation(self._batches("evaluation", signed), numbers, self._inputs(numbers, *own))
            shares = propagation.marginals(run, self.asked).values[::step]
            return Reading(numbers.decode(shares).astype(float), run.log_evidence)

        for rows in self._chunks(count, "evaluation"):
            shares, result.log_evidence[rows] = self.fallbacks.run(read)
            result.probabilities[rows] = np.minimum(shares.T, 1.0)
        result.probabilities[np.isneginf(result.log_evidence)] = np.nan
        return result

    def gradient(self, weights: Array, evidence: Evidence, adjoint: Evaluation) -> Array:
        result = np.empty((_row_count(weights, evidence, *adjoint), self.parameters.columns))

        def read(numbers: Numbers, signed: bool) -> Reading:
            own = (_columns(part, rows) for part in (weights, evidence, adjoint[0], adjoint[1][:, None]))
            return self._gradient(numbers, self._batches("gradient", signed), *own)

        for rows in self._chunks(len(result), "gradient"):
            given = _columns(weights, rows), _columns(adjoint.log_evidence[:, None], rows)
            scales = partial(_scales, self.parameters.offsets, *given)
            slopes, magnitude = self.fallbacks.run(read, scales)
            result[rows] = np.where(np.isneginf(magnitude), np.nan, slopes).T
        return result

    def marginals(
        self,
        choices: Sequence[Distribution],
        evidence: Evidence,
        exact: bool,
        monitor: Monitor | None = None,
    ) -> Sequence[Marginal]:
        monitor = monitor or Monitor()
        table, seen = ChoiceTable.of(choices), evidence.reshape(-1, 1)
        answers, doubtful = np.zeros(len(self.asked.tables), object), np.arange(len(self.asked.tables))

        def read(numbers: Numbers, signed: bool) -> Reading:
            asked = self.asked.take(doubtful)
            if len(doubtful) == len(answers):
                batches = self._batches("marginals", signed)
            else:
                batches = make_batches(
                    Schedule(self.plan, asked.numbers(self.plan), signed=signed, whole=False)
                )
            inputs = self._inputs(numbers, numbers.weights(table)[:, None], seen)
            found = propagation.marginals(Propagation(batches, numbers, inputs, monitor), asked)
            answers[doubtful], details["numbers"] = numbers.answers(found.values[:, 0]), numbers.name
            return found

        with monitor.stage("jtree: propagate") as details:
            if exact:
                _require_possible(self.fallbacks.exactly(read))
            else:
                if tried := self.fallbacks.with_signs(read):
                    _require_possible(tried[0])
                    doubtful = np.flatnonzero(~tried[1])
                if self.fallbacks.starts_signed and (len(doubtful) or not tried):
                    monitor.spend(FOR_A_LARGE_TERM * self.fallbacks.lossless_terms, sure=True)
                if self.fallbacks.stays_signed and (len(doubtful) or not tried):
                    doubtful = doubtful[~zeros(read, len(doubtful))]  # whose answers are now 0
                if len(doubtful) or not tried:
                    bits = BITS_FOR_A_WEIGHT * self.parameters.columns
                    _require_possible(self.fallbacks.without_loss(read, bits))
        return list(map(Marginal, *answers.reshape(-1, 1 + self.is_three_valued).T.tolist()))

    def schedule(self, purpose: Purpose, signed: bool) -> Schedule:
        if (purpose, signed) not in self._schedules:
            wanted = (
                propagation.uncertain_tables(self.plan)
                if purpose == "gradient"
                else self.asked.numbers(self.plan)
            )
            whole = purpose == "evaluation"
            self._schedules[purpose, signed] = Schedule(self.plan, wanted, signed=signed, whole=whole)
        return self._schedules[purpose, signed]

    def _batches(self, purpose: Purpose, signed: bool) -> Batches:
        if (purpose, signed) not in self._batched:
            self._batched[purpose, signed] = make_batches(self.schedule(purpose, signed))
        return self._batched[purpose, signed]

    def _encoded(self, numbers: Numbers, weights: Array) -> Array:
        return numbers.distributions(weights, self.parameters.offsets)

    def _inputs(self, numbers: Numbers, weights: Array, evidence: Array) -> dict[Source, Array]:
        """From encoded weights and plain evidence, each with a column for a row."""
        if self.is_three_valued:  # an atom that is seen to be false is not undefined either
            undefined = np.where(evidence == 0, 0, UNOBSERVED)
            evidence = np.stack([evidence, undefined], 1).reshape(-1, evidence.shape[1])
        return {
            Source.PARAMETERS: self.parameters.compute(weights, numbers),
            Source.ASKED: np.full((len(self.asked.entries.values), 1), numbers.one, weights.dtype),
            Source.OBSERVED: numbers.encode(self.observed.allowed(evidence)),
        }

    def _gradient(
        self,
        numbers: Numbers,
        batches: Batches,
        weights: Array,
        evidence: Array,
        answers: Array,
        whole: Array,
    ) -> Reading:
        """`answers` and `whole` are the adjoint.

        An answer is a derivative of the evidence's logarithm in the indicators. So the answers' gradient is
        the change in the evidence's gradient when the indicators are tilted.
        """
        inputs = self._inputs(numbers, self._encoded(numbers, weights), evidence)
        is_exact = isinstance(numbers, Rationals)
        plain = inputs[Source.PARAMETERS] if is_exact else self.parameters.compute(weights, PLAIN)

        def slopes(indicators: Array) -> Reading:
            run = Propagation(batches, numbers, {**inputs, Source.ASKED: indicators})
            with np.errstate(under="ignore"):  # the tables are done, and a negligible term is no loss
                found, magnitude = propagation.slopes(run, plain)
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

    def _chunks(self, count: int, purpose: Purpose) -> Iterator[slice]:
        schedule = self.schedule(purpose, self.fallbacks.starts_signed)
        enough = CHUNK_WORK * schedule.overhead / schedule.seconds_for_a_row if len(schedule.work) else inf
        step = max(1, int(min(enough, LONG_CHUNK_ENTRIES / (schedule.memory() + self.parameters.columns))))
        return (slice(start, min(start + step, count)) for start in range(0, count, step))


def _scales(offsets: Ints, weights: Array, whole: Array, slopes: Array) -> Array:
    """What each slope's error is measured against. One that cancels to 0 is as good as the effect of the
    others on the result, which is far less than the steepest of them if that belongs to a tiny weight.

    What all the slopes of a choice have in common has no effect. The logarithm of the evidence, whose adjoint
    is `whole`, counts as 1 in size, since its slopes all cancel in a row that observes nothing.
    """
    choices = np.arange(len(offsets) - 1).repeat(np.diff(offsets))
    effects = weights * (slopes - PLAIN.gather(weights * slopes, choices, len(offsets) - 1)[choices])
    least = np.maximum(np.abs(effects).max(axis=0, initial=0), np.abs(whole))
    return np.asarray(np.maximum(np.abs(slopes), least))


def _require_possible(reading: Reading) -> None:
    if np.isneginf(reading.magnitude[0]):
        raise ImpossibleEvidence


def _row_count(*inputs: Array) -> int:
    return int(np.broadcast_shapes(*((len(rows),) for rows in inputs))[0])


def _columns(matrix: Array, rows: slice) -> Array:
    """These rows as columns. A matrix of one row serves for all."""
    return np.ascontiguousarray((matrix[rows] if len(matrix) > 1 else matrix).T)
