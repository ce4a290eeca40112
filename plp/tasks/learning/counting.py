"""The E step: the likelihood of the examples, and how often each outcome is expected to have been chosen.

With weights `w`, let `g` be the gradient of an example's log-likelihood in those of one choice. Then
outcome `k` has the posterior `w[k] * (g[k] - w @ g + 1)`. Where the choice is not made, its outcome keeps
its prior, so putting the posterior probability that it is made in place of the 1 leaves the expected count.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from backends.model import Evaluation
from compile.program.ragged import Ints
from plp.tasks.learning.batches import Batch
from plp.tasks.learning.probes import NO_PROBE

if TYPE_CHECKING:
    from backends.model import Floats

CHUNK = 1 << 20  # rows times outcome columns
FLAT = 1e-11  # a slope below this is rounding: the outcome makes no difference to the example
STEEPEST = 1e300  # an infinite slope, at a weight of 0, would make the mean NaN
CERTAIN = 1 - 1e-9


class Expectation(NamedTuple):
    log_likelihood: float
    counts: Floats  # for each parameter


class Survey(NamedTuple):
    """What the examples say at a point where every outcome is possible, and so at nearly any such point."""

    counts: Floats
    forced: Floats  # how many rows are impossible without each outcome


@dataclass(frozen=True, eq=False)
class Counter:
    batches: Sequence[Batch]
    fixed: Floats

    @property
    def work(self) -> int:
        """The size of one pass, as rows times outcome columns."""
        return sum(len(batch.uses) * batch.sources.shape[1] for batch in self.batches)

    def expect(self, values: Floats) -> Expectation:
        """The log-likelihood is -inf, and the counts have no meaning, if an example is impossible."""
        logs, counts = [], np.zeros(len(values))
        for chunk in self._chunks(values):
            logs.append(chunk.counts @ chunk.log_likelihoods())
            if logs[-1] == -math.inf:
                break
            counts += chunk.summed(chunk.expected() * chunk.counts[:, None], len(values))
        return Expectation(math.fsum(logs), counts)

    def survey(self, values: Floats, examples: Ints | None = None) -> Survey:
        """Over all the rows, or over the impossible ones that `impossible` has listed."""
        counts, forced = np.zeros((2, len(values)))
        for chunk in self._chunks(values, examples):
            expected = chunk.expected()
            counts += chunk.summed(expected, len(values))
            forced += chunk.summed(np.where(expected > CERTAIN, 1.0, 0.0), len(values))
        return Survey(counts, forced)

    def impossible(self, values: Floats) -> Ints:
        """For each row of probability 0, the first example that has it."""
        found = [chunk.examples[np.isneginf(chunk.log_likelihoods())] for chunk in self._chunks(values)]
        return np.unique(np.concatenate(found))

    def _chunks(self, values: Floats, examples: Ints | None = None) -> Iterator[_Chunk]:
        table = np.concatenate([values, self.fixed])
        for batch in self.batches:
            rows = np.arange(len(batch.uses))
            rows = rows if examples is None else rows[np.isin(batch.examples, examples)]
            step = max(1, CHUNK // max(1, batch.sources.shape[1]))
            for start in range(0, len(rows), step):
                yield _Chunk(batch, rows[start : start + step], table)


class _Chunk:
    def __init__(self, batch: Batch, rows: Ints, table: Floats) -> None:
        self._batch = batch
        self._sources = batch.sources[batch.uses[rows]] if len(batch.sources) > 1 else batch.sources
        self._weights, self._evidence = table[self._sources], batch.evidence[rows]
        self.counts, self.examples = batch.counts[rows], batch.examples[rows]

    def log_likelihoods(self) -> Floats:
        # An input is given, and not observed, so its fair coin is no part of the likelihood.
        logs = self._batch.model.evaluate(self._weights, self._evidence).log_evidence
        return logs + self._batch.inputs * math.log(2)

    def expected(self) -> Floats:
        """For each row, the expected count of each outcome of each learned choice."""
        batch, rows = self._batch, len(self.counts)
        learned, starts = batch.learned, batch.learned.offsets[:-1]
        if not len(learned):
            return np.zeros((rows, 0))
        adjoint = Evaluation(np.zeros((rows, 0)), np.ones(rows))
        gradient = np.clip(batch.model.gradient(self._weights, self._evidence, adjoint), -STEEPEST, STEEPEST)
        weights, slopes = self._weights[:, learned.values], gradient[:, learned.values]
        slopes -= np.add.reduceat(weights * slopes, starts, axis=1)[:, learned.owners]
        made = np.where(
            batch.probes == NO_PROBE, 1, gradient[:, batch.probes + 1] - gradient[:, batch.probes]
        )
        # Leaving out the choices that an example says nothing about is what settles complete data at once.
        made *= np.maximum.reduceat(np.abs(slopes), starts, axis=1) > FLAT
        shares = slopes + made[:, learned.owners]
        return np.where(shares > FLAT, weights * shares, 0)

    def summed(self, by_row: Floats, size: int) -> Floats:
        """Figures for the outcomes of the learned choices, added up by their parameters."""
        sources = self._sources[:, self._batch.learned.values]
        figures = by_row if len(sources) > 1 else by_row.sum(axis=0)
        return np.asarray(np.bincount(sources.ravel(), figures.ravel(), size), float)
