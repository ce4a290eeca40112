"""A circuit whose choices are first conditioned on what is observed of their outcomes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from backends.circuit.model import CircuitModel
from backends.independence.arrays import ranked
from backends.model import UNOBSERVED, Evaluation
from backends.protocol import Marginal
from compile.errors import ImpossibleEvidence
from compile.monitor import Monitor
from compile.program.columns import ChoiceTable
from compile.program.ground import Distribution
from compile.program.ragged import Ints, Mask, Ragged, offsets_of, ranges

if TYPE_CHECKING:
    from backends.model import Evidence, Floats

READINGS = (UNOBSERVED, 0, 1)  # the outcomes of the choice that stands for a row's evidence on one atom
CHUNK_WEIGHTS = 1 << 21  # columns times rows
NO_EVIDENCE = np.zeros((1, 0), np.int8)


class Observations(NamedTuple):
    """Literals of outcomes: first those that the program's evidence asserts, then those of observables."""

    choices: Ints  # those that are observed
    columns: Ragged  # a row for each of those
    places: Ints  # of each literal's outcome, among the values of `columns`
    is_negated: Mask
    observables: Ints  # the columns of a row's evidence that the last literals are for

    @classmethod
    def of(cls, offsets: Ints, literals: Ints, observables: Ints) -> Observations:
        """Here a literal is twice an outcome column, plus 1 if it is negated."""
        choices, which = ranked(np.searchsorted(offsets, literals >> 1, side="right") - 1)
        starts, sizes = offsets[choices], offsets[choices + 1] - offsets[choices]
        columns = Ragged(offsets_of(sizes), ranges(starts, sizes))
        places = columns.offsets[which] + (literals >> 1) - starts[which]
        return cls(choices, columns, places, literals & 1 == 1, observables)

    def allowed(self, evidence: Evidence) -> Mask:
        """For each row, which of the values of `columns` it leaves possible."""
        given = np.ones((len(evidence), len(self.places)), np.int8)
        given[:, len(self.places) - len(self.observables) :] = evidence[:, self.observables]
        asserted, denied = np.zeros((2, len(evidence), len(self.columns.values)), np.int32)
        for marks, value in (asserted, ~self.is_negated), (denied, self.is_negated):
            rows, literals = np.nonzero(given == value)
            marks[rows, self.places[literals]] = 1
        found: Mask = (self.sums(asserted)[:, self.columns.owners] == asserted) & (denied == 0)
        return found

    def sums(self, matrix: Floats | Ints) -> Floats:
        """By row, the sum over the columns of each observed choice."""
        sums: Floats = np.add.reduceat(matrix, self.columns.offsets[:-1], axis=1)
        return sums


class Conditioned(NamedTuple):
    weights: Floats  # the circuit's
    allowed: Mask
    masses: Floats  # the probability of what is observed of each choice


@dataclass(frozen=True, eq=False)
class ConditionedModel:
    """The circuit has no observables. After the program's columns, it has `READINGS` for each of them."""

    circuit: CircuitModel
    observations: Observations

    def evaluate(self, weights: Floats, evidence: Evidence) -> Evaluation:
        count = _row_count(weights, evidence)
        result = Evaluation(np.empty((count, len(self.circuit.outputs.true))), np.empty(count))
        for rows in self._chunks(count):
            given = self._conditioned(_rows(weights, rows), _rows(evidence, rows))
            result.probabilities[rows], logarithms = self.circuit.evaluate(given.weights, NO_EVIDENCE)
            with np.errstate(divide="ignore"):
                result.log_evidence[rows] = logarithms + np.log(given.masses).sum(axis=1)
        result.probabilities[np.isneginf(result.log_evidence)] = np.nan
        return result

    def gradient(self, weights: Floats, evidence: Evidence, adjoint: Evaluation) -> Floats:
        result = np.empty((_row_count(weights, evidence, *adjoint), weights.shape[1]))
        columns, owners = self.observations.columns.values, self.observations.columns.owners
        for rows in self._chunks(len(result)):
            given = self._conditioned(_rows(weights, rows), _rows(evidence, rows))
            pulls = Evaluation(*(_rows(part, rows) for part in adjoint))
            slopes = self.circuit.gradient(given.weights, NO_EVIDENCE, pulls)[:, : weights.shape[1]]
            means = self.observations.sums(slopes[:, columns] * given.weights[:, columns])
            centred = slopes[:, columns] - means[:, owners] + pulls.log_evidence[:, None]
            with np.errstate(all="ignore"):
                slopes[:, columns] = given.allowed * centred / given.masses[:, owners]
            result[rows] = np.where(given.masses.all(axis=1, keepdims=True), slopes, np.nan)
        return result

    def marginals(
        self, choices: Sequence[Distribution], evidence: Evidence, exact: bool, monitor: Monitor | None = None
    ) -> Sequence[Marginal]:
        table, evidence, seen = ChoiceTable.of(choices), evidence.reshape(1, -1), self.observations
        patterns = seen.columns.with_values(seen.allowed(evidence)[0]).tuples()
        given = cache(lambda kind, pattern: _given(table.distributions[kind], pattern))
        changed = list(map(given, table.kinds[seen.choices].tolist(), patterns))
        changed += [_certain(READINGS.index(value), len(READINGS)) for value in evidence[0].tolist()]
        order = np.arange(len(table) + evidence.size)
        order[np.append(seen.choices, order[len(table) :])] = len(table) + np.arange(len(changed))
        table = ChoiceTable.concatenate([table, ChoiceTable.of(changed)]).take(order)
        return self.circuit.marginals(table, NO_EVIDENCE, exact)

    def _chunks(self, count: int) -> Iterator[slice]:
        step = max(CHUNK_WEIGHTS // self.circuit.columns, 1)
        return (slice(start, start + step) for start in range(0, count, step))

    def _conditioned(self, weights: Floats, evidence: Evidence) -> Conditioned:
        columns, allowed = self.observations.columns, self.observations.allowed(evidence)
        kept = weights[:, columns.values] * allowed
        masses = self.observations.sums(kept)
        result = np.empty((len(kept), self.circuit.columns))
        result[:, : weights.shape[1]] = weights
        result[:, weights.shape[1] :] = (evidence[:, :, None] == READINGS).reshape(len(evidence), -1)
        result[:, columns.values] = kept / np.where(masses, masses, 1)[:, columns.owners]
        return Conditioned(result, allowed, masses)


def _given(chances: Distribution, allowed: Sequence[bool]) -> Distribution:
    kept = [
        p if ok else Fraction(0)
        for p, ok in zip((*chances.probabilities, chances.rest), allowed, strict=True)
    ]
    if not any(kept):
        raise ImpossibleEvidence
    if sum(allowed) == 1:
        return _certain(allowed.index(True), len(allowed))
    total = sum(kept)
    return Distribution(p / total for p in kept[:-1])


@cache
def _certain(outcome: int, columns: int) -> Distribution:
    return Distribution(Fraction(index == outcome) for index in range(columns - 1))


def _row_count(*inputs: Floats | Evidence) -> int:
    return int(np.broadcast_shapes(*((len(rows),) for rows in inputs))[0])


def _rows(matrix: np.ndarray, rows: slice) -> np.ndarray:
    """A matrix of one row serves for all."""
    return matrix[rows] if len(matrix) > 1 else matrix
