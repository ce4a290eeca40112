"""The E step: the likelihood of the examples, and how often each outcome is expected to have been chosen.

With weights `w`, let `g` be the gradient of an example's log-likelihood in those of one choice. Then
outcome `k` has the posterior `w[k] * (g[k] - w @ g + 1)`. Where the choice is not made, its outcome keeps
its prior, so putting the posterior probability that it is made in place of the 1 leaves the expected count.

That probability comes from a *probe*: a rule with the same body and a choice of probability 0, whose head is
observed to be false. It changes no likelihood, and the derivative of the log-likelihood in that probability
is minus the posterior probability of the body.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from backends import planner
from backends.model import UNOBSERVED, Evaluation, Model, Request
from backends.protocol import Settings
from backends.race import Entry, Meter, race
from compile.monitor import Monitor, Notice
from compile.program.columns import RuleTable
from compile.program.ground import Distribution, GroundProgram, Observation, Rule
from compile.program.ragged import Ints, Mask, Ragged
from plp.tasks.learning.observed import Cases, Observed, settled, with_implied, within_cycle
from plp.tasks.learning.parts import Parts, Rows, Shape, case_by_case, cut, merged, packed
from plp.tasks.learning.weights import FLAT, Weights

if TYPE_CHECKING:
    from backends.model import Floats

CHUNK = 1 << 20  # rows times outcome columns
STEEPEST = 1e300  # an infinite slope, at a weight of 0, would make the mean NaN
CERTAIN = 1 - 1e-9
NO_PROBE = -1
NEVER_WIDE = 30  # rules
# One model for all the rows runs faster than one for each, so it has this long to itself, in seconds.
HEAD_START, HEAD_START_FOR_A_RULE = 1.0, 2e-6

Condition: TypeAlias = frozenset[tuple[int, ...]]  # bodies, of which one must hold


@dataclass(frozen=True, eq=False)
class Batch:
    """The model of one shape, and the rows that it runs."""

    model: Model
    rows: Rows  # without the evidence that is compiled in
    sources: Ints  # for each use of the shape, the entry of the weights that each outcome column takes
    learned: Ragged  # the outcome columns of each learned choice
    probes: Ints  # for each learned choice, the first outcome column of its probe, or NO_PROBE


class _Quiet(Monitor):
    """Of all that is said about the many models, the user needs only the warning that one is too hard."""

    def __init__(self, parent: Monitor) -> None:
        super().__init__()
        self._parent = parent

    def show(self, notice: Notice) -> None:
        self._parent.warn(*notice)


@dataclass(frozen=True, eq=False)
class Compiler:
    weights: Weights
    backend: str
    monitor: Monitor
    advice: str  # for a model that is out of reach

    def batches(self, data: Observed, objective: str) -> list[Batch]:
        return {"joint": self._joint, "marginal": self._marginal, "local": self._local}[objective](data)

    def _joint(self, data: Observed) -> list[Batch]:
        """For the probability of all that each example observes."""
        groups = cut(settled(with_implied(data), self.weights), self.weights)
        batches, pieces = list[Batch](), list[Rows]()
        for done, parts in enumerate(groups):
            self.monitor.progress(done, len(groups))
            if smaller := parts.pieces(self.weights):
                pieces += smaller
            elif parts.shape.size <= NEVER_WIDE:
                pieces += merged([parts.rows()])
            else:
                batches += self._together_or_apart(parts)
        return batches + self._compiled(pieces, _Quiet(self.monitor))

    def _together_or_apart(self, parts: Parts) -> list[Batch]:
        """A shape may be too wide for all that its rows observe, and yet easy for each of them."""
        (rows,) = merged([parts.rows()])
        if (rows.evidence == rows.evidence[0]).all():
            return [self._batch(rows, _Quiet(self.monitor))]
        later = HEAD_START + HEAD_START_FOR_A_RULE * parts.shape.size * len(rows.uses)
        ways = [
            Entry("together", lambda monitor: [self._batch(rows, monitor)]),
            Entry("apart", lambda monitor: self._compiled(parts.apart(self.weights), monitor), later),
        ]
        return race(ways, _Quiet(self.monitor), "learn")[1]

    def _marginal(self, data: Observed) -> list[Batch]:
        """For the product of the probabilities of the single observations."""
        cells = data.cells
        literals = 2 * cells.owners.astype(np.int64) + (cells.values & 1)
        literals, first, kinds = np.unique(literals, return_index=True, return_inverse=True)
        singles = Ragged.grouped(literals >> 1, 2 * np.arange(len(literals)) + (literals & 1), len(cells))
        counts = np.asarray(np.bincount(kinds, data.counts[cells.values >> 1]), float)
        return self._local(replace(data, cells=singles, counts=counts, origins=cells.values[first] >> 1))

    def _local(self, data: Observed) -> list[Batch]:
        """For the product over the observations, each with the others of its example taken as facts."""
        examples = data.cells.values >> 1
        cases = Cases(Ragged.from_matrix(data.cells.owners[:, None]), examples, data.counts[examples])
        return self._compiled(case_by_case(data, cases, self.weights), _Quiet(self.monitor))

    def _compiled(self, pieces: Sequence[Rows], monitor: Monitor) -> list[Batch]:
        batches, shapes, meter = [], packed(list(merged(pieces))), Meter(monitor)
        for done, rows in enumerate(shapes):
            self.monitor.progress(done, len(shapes))
            batches.append(self._batch(rows, meter))
            meter.vouches = True  # the first model shows that this way works
        return batches

    def _batch(self, rows: Rows, monitor: Monitor) -> Batch:
        shape, evidence = rows.shape, rows.evidence
        own = shape.observed + shape.hidden
        observable = np.concatenate([np.arange(shape.observed), own + np.arange(shape.inputs)]) + 1
        always = np.zeros(own + shape.inputs + 1, bool)
        always[observable] = (evidence != UNOBSERVED).all(axis=0)
        program, probes = _with_probes(shape, always)
        # What every row agrees on is compiled in, which can make the model much smaller.
        varies = (evidence != evidence[0]).any(axis=0)
        agreed = zip(observable[~varies].tolist(), evidence[0, ~varies].tolist(), strict=True)
        common = [
            Observation("an example", atom, value == 1) for atom, value in agreed if value != UNOBSERVED
        ]
        program = replace(program, evidence=[*program.evidence, *common])
        request = Request(
            program, Settings(advice=self.advice), observable=observable[varies].tolist(), varying=True
        )
        model = planner.build(request, monitor, self.backend)

        outcomes, learned = program.choice_table.weights, np.flatnonzero(shape.learned)
        added = np.full((len(rows.starts), len(outcomes) - len(probes)), self.weights.probe)
        added[:, : shape.inputs] = self.weights.coin
        return Batch(
            model,
            rows._replace(evidence=evidence[:, varies]),
            np.hstack([rows.starts, added])[:, outcomes.owners] + outcomes.positions,
            outcomes.with_values(np.arange(len(outcomes.values))).take(learned),
            np.where(probes == NO_PROBE, NO_PROBE, outcomes.offsets[probes])[learned],
        )


def _with_probes(shape: Shape, always: Mask) -> tuple[GroundProgram, Ints]:
    """The shape as a program, and for each of its choices, that of its probe, or NO_PROBE.

    The program's choices are the shape's, then a fair coin for each input, and then the probes'.
    """
    table, own = shape.rules, shape.observed + shape.hidden
    sizes = np.ones(len(shape.learned) + 1, int)
    sizes[table.choices] = table.heads.lengths  # the certain rules fall on the last, which is dropped
    conditions = _conditions(GroundProgram(own + shape.inputs, {}, table, ()), shape.learned, always)
    numbers = {condition: number for number, condition in enumerate(dict.fromkeys(conditions.values()))}
    bodies: list[list[tuple[int, ...]]] = [[()]] * shape.inputs
    bodies += [sorted(condition) for condition in numbers]
    first = len(shape.learned)
    added = [Rule((own + 1 + n,), body, first + n) for n, options in enumerate(bodies) for body in options]
    heads = [*sizes[:-1].tolist(), *[1] * len(bodies)]
    even = {size: Distribution([Fraction(1, size + 1)] * size) for size in set(heads)}
    silent = [Observation("a probe", own + shape.inputs + 1 + number, False) for number in numbers.values()]
    rules = RuleTable.concatenate([table, RuleTable.of(added)])
    probes = np.full(first, NO_PROBE)
    probes[list(conditions)] = [first + shape.inputs + numbers[c] for c in conditions.values()]
    return GroundProgram(own + len(bodies), {}, rules, [even[size] for size in heads], (), silent), probes


def _conditions(program: GroundProgram, learned: Mask, always: Mask) -> dict[int, Condition]:
    """What must hold for a learned choice to be made. A weaker condition is sound too, and only slower.

    An atom that is `always` observed needs no probe: where it makes a body false, the gradient is flat. One
    on a cycle through the head would be costly to compile.
    """
    table = program.table
    kept = table.bodies.keep(~always[np.abs(table.bodies.values)] & ~within_cycle(program))
    rules = np.flatnonzero(np.append(learned, False)[table.choices])
    bodies: dict[int, set[tuple[int, ...]]] = {}
    for choice, body in zip(table.choices[rules].tolist(), kept.take(rules).tuples(), strict=True):
        bodies.setdefault(choice, set()).add(body)
    return {choice: frozenset(options) for choice, options in bodies.items() if all(options)}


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
    weights: Weights

    @property
    def work(self) -> int:
        """The size of one pass, as rows times outcome columns."""
        return sum(len(batch.rows.uses) * batch.sources.shape[1] for batch in self.batches)

    def expect(self, values: Floats) -> Expectation:
        """The log-likelihood is -inf, and the counts have no meaning, if an example is impossible."""
        table = self.weights.table(values)
        logs, counts = [], np.zeros(len(table))
        for chunk in self._chunks(table):
            logs.append(chunk.counts @ chunk.log_likelihoods())
            if logs[-1] == -math.inf:
                break
            counts += chunk.summed(chunk.expected() * chunk.counts[:, None], len(table))
        return Expectation(math.fsum(logs), self.weights.parameter_counts(counts, table))

    def survey(self, values: Floats, examples: Ints | None = None) -> Survey:
        """Over all the rows, or over the impossible ones that `impossible` has listed."""
        table = self.weights.table(values)
        counts, forced = np.zeros((2, len(table)))
        for chunk in self._chunks(table, examples):
            expected = chunk.expected()
            counts += chunk.summed(expected, len(table))
            forced += chunk.summed(np.where(expected > CERTAIN, 1.0, 0.0), len(table))
        return Survey(self.weights.parameter_counts(counts, table), forced)

    def impossible(self, values: Floats) -> Ints:
        """For each row of probability 0, an example that has it."""
        chunks = self._chunks(self.weights.table(values))
        return np.unique(np.concatenate([c.examples[np.isneginf(c.log_likelihoods())] for c in chunks]))

    def _chunks(self, table: Floats, examples: Ints | None = None) -> Iterator[_Chunk]:
        for batch in self.batches:
            rows = np.arange(len(batch.rows.uses))
            rows = rows if examples is None else rows[np.isin(batch.rows.origins, examples)]
            step = max(1, CHUNK // max(1, batch.sources.shape[1]))
            for start in range(0, len(rows), step):
                yield _Chunk(batch, rows[start : start + step], table)


class _Chunk:
    def __init__(self, batch: Batch, rows: Ints, table: Floats) -> None:
        self._batch = batch
        self._sources = batch.sources[batch.rows.uses[rows]] if len(batch.sources) > 1 else batch.sources
        self._weights, self._evidence = table[self._sources], batch.rows.evidence[rows]
        self.counts, self.examples = batch.rows.counts[rows], batch.rows.origins[rows]

    def log_likelihoods(self) -> Floats:
        # An input is given, and not observed, so its fair coin is no part of the likelihood.
        logs = self._batch.model.evaluate(self._weights, self._evidence).log_evidence
        return logs + self._batch.rows.shape.inputs * math.log(2)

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
