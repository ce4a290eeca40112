"""A circuit as a compiled model.

A method starts a `Draft`, adds layers that read its `weights` and `allows`, and finishes it with the
nodes that hold the answers. It may leave out a factor that is 1 because a choice's weights sum to 1.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from backends.circuit.layers import ONE, ZERO, Builder
from backends.circuit.passes import Pass
from backends.kernels import Array
from backends.model import Evaluation, Request
from backends.numbers import PLAIN, Numbers, Rationals, WideFloats
from backends.protocol import Marginal
from compile.errors import ImpossibleEvidence
from compile.monitor import Monitor
from compile.program.columns import ChoiceTable
from compile.program.ground import Distribution
from compile.program.ragged import Ints

if TYPE_CHECKING:
    from backends.model import Evidence, Floats

T = TypeVar("T")

FIRST_WEIGHT = 2
CHUNK_VALUES = 1 << 24  # nodes times rows
CHUNK_ROWS = 128
CACHED_VALUES = 1 << 16  # a small circuit takes more rows at once, up to so many values
FEWEST_ROWS = 4  # fewer are quicker one by one
TERM_SECONDS, RATIONAL_TERM_SECONDS, LAYER_SECONDS = 1.5e-8, 2e-6, 4e-6


class Outputs(NamedTuple):
    """Nodes. A query's answers are its `true` and its `undefined`, over its `totals`."""

    true: Ints
    undefined: Ints | None  # None if no query can be undefined
    totals: Ints
    evidence: int  # the probability of all the evidence


class Draft(Builder):
    """`weights` has a node for each outcome column. `allows[j, v]` is 1 unless a row's evidence says that
    observable `j` does not have the value `v`, which is 0 or 1.
    """

    def __init__(self, columns: int, observables: int) -> None:
        super().__init__()
        self.weights = self.inputs(columns)
        self.allows = self.inputs(2 * observables).reshape(-1, 2)

    def finish(self, outputs: Outputs) -> CircuitModel:
        return CircuitModel(self.size, len(self.weights), Pass(self.layers), outputs)


class Derivatives(NamedTuple):
    """The layers that go on from a circuit's own to its gradient."""

    size: int
    seeds: Ints  # for the `true` nodes, the `totals` and the `evidence`, in turn
    backward: Pass
    slopes: Ints  # for each outcome column


@dataclass(frozen=True, eq=False)
class CircuitModel:
    size: int
    columns: int
    forward: Pass
    outputs: Outputs

    def announce(self, request: Request, monitor: Monitor) -> None:
        """Tell the monitor what the runs will take."""
        layers = self.forward.layers
        term = RATIONAL_TERM_SECONDS if request.settings.exact else TERM_SECONDS
        terms = request.runs * sum(len(layer.left) for layer in layers)
        monitor.spend(term * terms + LAYER_SECONDS * len(layers), sure=True)

    def evaluate(self, weights: Floats, evidence: Evidence) -> Evaluation:
        true, _, totals, whole = self.outputs
        count = _row_count(weights, evidence)
        result = Evaluation(np.empty((count, len(true))), np.empty(count))

        def answers(numbers: Numbers) -> Evaluation:
            values = self.values(numbers.encode(_rows(weights, rows)), _rows(evidence, rows), numbers)
            shares = numbers.decode(numbers.divide(values[true], values[totals]))
            return Evaluation(np.minimum(shares.T, 1.0), numbers.log(values[whole]))

        for rows in _chunks(count, self.size):
            result.probabilities[rows], result.log_evidence[rows] = _without_underflow(answers)
        result.probabilities[np.isneginf(result.log_evidence)] = np.nan
        return result

    def gradient(self, weights: Floats, evidence: Evidence, adjoint: Evaluation) -> Floats:
        true, _, totals, whole = self.outputs
        size, seeds, backward, slopes = self._derivatives
        result = np.empty((_row_count(weights, evidence, adjoint.log_evidence), self.columns))

        def slopes_in(numbers: Numbers) -> Floats:
            values = self.values(numbers.encode(_rows(weights, rows)), _rows(evidence, rows), numbers, size)
            pulls = _rows(adjoint.probabilities, rows)
            shares = numbers.decode(numbers.divide(values[true], values[totals]))
            for_evidence = _rows(adjoint.log_evidence[:, None], rows)
            shape = values.shape[1:]
            parts = [np.broadcast_to(p, (len(p), *shape)) for p in (pulls, -pulls * shares, for_evidence)]
            divisors = values[np.concatenate([totals, totals, [whole]])]
            values[seeds] = numbers.divide(numbers.encode(np.concatenate(parts)), divisors)
            backward.run(values, numbers)
            return np.where(values[whole].real == 0, np.nan, numbers.decode(values[slopes])).T

        for rows in _chunks(len(result), size):
            result[rows] = _without_underflow(slopes_in)
        return result

    def marginals(
        self, choices: Sequence[Distribution], evidence: Evidence, exact: bool, monitor: Monitor | None = None
    ) -> Sequence[Marginal]:
        table, (true, undefined, totals, whole) = ChoiceTable.of(choices), self.outputs

        def answers(numbers: Numbers) -> list[Marginal]:
            values = self.values(numbers.weights(table), evidence.ravel(), numbers)
            if values[whole] == values[0]:
                raise ImpossibleEvidence
            columns = [true] if undefined is None else [true, undefined]
            shares = (numbers.answers(numbers.divide(values[nodes], values[totals])) for nodes in columns)
            return list(map(Marginal, *shares))

        return answers(Rationals()) if exact else _without_underflow(answers)

    def values(self, weights: Array, evidence: Array, numbers: Numbers, size: int = 0) -> Array:
        """The value of every node. The inputs have an entry, or a row, for each of their columns."""
        shape = np.broadcast_shapes(weights.shape[1:], evidence.shape[1:])
        values = np.empty((size or self.size, *shape), weights.dtype)
        values[0], values[1] = numbers.encode(np.array([0.0, 1.0]))
        start, end = FIRST_WEIGHT + self.columns, FIRST_WEIGHT + self.columns + 2 * len(evidence)
        values[FIRST_WEIGHT:start] = weights
        values[start:end:2] = numbers.encode((evidence != 1).astype(float))
        values[start + 1 : end : 2] = numbers.encode((evidence != 0).astype(float))
        self.forward.run(values, numbers)
        return values

    def copy_to(self, builder: Builder, weights: Ints, allows: Ints) -> Outputs:
        """Add the layers to another circuit, where these nodes stand for the inputs of a `Draft`."""
        nodes, inputs = np.empty(self.size, np.int32), np.concatenate([[ZERO, ONE], weights, allows.ravel()])
        nodes[: len(inputs)] = inputs
        for layer in self.forward.layers:
            nodes[layer.nodes] = builder.layer(layer.starts, nodes[layer.left], nodes[layer.right])
        true, undefined, totals, whole = self.outputs
        return Outputs(
            nodes[true], None if undefined is None else nodes[undefined], nodes[totals], nodes[whole]
        )

    @cached_property
    def _derivatives(self) -> Derivatives:
        true, _, totals, whole = self.outputs
        builder, roots = Builder(self.size, self.forward.layers), np.concatenate([true, totals, [whole]])
        seeds = builder.inputs(len(roots))
        slopes = builder.derivatives(roots, seeds, np.arange(self.columns) + FIRST_WEIGHT)
        return Derivatives(builder.size, seeds, Pass(builder.layers[len(self.forward.layers) :]), slopes)


def _without_underflow(work: Callable[[Numbers], T]) -> T:
    try:
        with PLAIN.guarded():
            return work(PLAIN)
    except FloatingPointError:
        with (numbers := WideFloats()).guarded():
            return work(numbers)


def _row_count(*inputs: Array) -> int:
    return int(np.broadcast_shapes(*((len(rows),) for rows in inputs))[0])


def _chunks(count: int, size: int) -> Iterator[int | slice]:
    step = min(CHUNK_VALUES // size, max(CHUNK_ROWS, CACHED_VALUES // size), count)
    if step < FEWEST_ROWS:
        return iter(range(count))
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def _rows(matrix: Array, rows: int | slice) -> Array:
    """These rows as columns. A matrix of one row serves for all."""
    if isinstance(rows, int):
        return np.asarray(matrix[rows if len(matrix) > 1 else 0])
    return np.broadcast_to(
        matrix[rows if len(matrix) > 1 else slice(1)].T, (matrix.shape[1], rows.stop - rows.start)
    )
