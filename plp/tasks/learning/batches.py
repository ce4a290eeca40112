"""One compiled model for each shape, with the distinct rows that the examples give it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from backends import planner
from backends.model import UNOBSERVED, Model, Request
from compile.errors import LimitError
from compile.monitor import Monitor
from compile.program.ragged import Ints, Ragged
from plp.tasks.learning.parts import Shape
from plp.tasks.learning.pieces import Observations, Piece
from plp.tasks.learning.probes import NO_PROBE, with_probes

if TYPE_CHECKING:
    from backends.model import Evidence, Floats

MAX_KEY = 2**62


@dataclass(frozen=True, eq=False)
class Weights:
    """Where each ground choice finds its weights: in the parameters' vector, with `fixed` joined to it."""

    starts: Mapping[int, int]
    fixed: Floats
    coin: int  # the start of (1/2, 1/2)
    probe: int  # the start of (0, 1)


@dataclass(frozen=True, eq=False)
class Batch:
    model: Model
    sources: Ints  # for each distinct use of the shape, the entry that each outcome column takes
    learned: Ragged  # the outcome columns of each learned choice
    probes: Ints  # for each learned choice, the first outcome column of its probe, or NO_PROBE
    inputs: int
    # The rest have an entry for each row.
    uses: Ints
    evidence: Evidence
    counts: Floats
    examples: Ints  # the first that gives the row


@dataclass(frozen=True, eq=False)
class Compiler:
    observations: Observations
    weights: Weights
    counts: Floats  # of the examples
    backend: str
    monitor: Monitor

    def batches(self) -> list[Batch]:
        """A shape that is too wide is cut again at each example's own observations, which may suffice."""
        batches, retried, failures = [], [], {}
        for shape, pieces in self._by_shape(self.observations.pieces()):
            try:
                batches.append(self._batch(shape, pieces))
            except LimitError as error:
                failures[shape] = error
                retried += [small for p in pieces for small in self.observations.by_pattern(p.part) or ()]
        if failed := next((piece for piece in retried if piece.part.shape in failures), None):
            raise failures[failed.part.shape]
        return batches + [self._batch(shape, pieces) for shape, pieces in self._by_shape(retried)]

    def _by_shape(self, pieces: Iterable[Piece]) -> Iterable[tuple[Shape, list[Piece]]]:
        groups: dict[Shape, list[Piece]] = {}
        for piece in pieces:
            groups.setdefault(piece.part.shape, []).append(piece)
        for done, group in enumerate(groups.items()):
            self.monitor.progress(done, len(groups))
            yield group

    def _batch(self, shape: Shape, pieces: list[Piece]) -> Batch:
        starts: dict[tuple[int, ...], int] = {}
        keys = (tuple(map(self.weights.starts.__getitem__, piece.part.choices)) for piece in pieces)
        uses = np.repeat(
            [starts.setdefault(key, len(starts)) for key in keys], [len(p.examples) for p in pieces]
        )
        evidence = np.concatenate([piece.evidence for piece in pieces])
        examples = np.concatenate([piece.examples for piece in pieces])
        first, rows = _distinct(uses, evidence)
        uses, evidence = uses[first], evidence[first]

        complete = np.flatnonzero((evidence != UNOBSERVED).all(axis=0)) + 1
        always = np.where(complete > shape.observed, complete + shape.hidden, complete)
        program, observable, probes = with_probes(shape, set(always.tolist()))
        model = planner.build(Request(program, observable=observable, varying=True), Monitor(), self.backend)

        outcomes = program.choice_table.weights
        columns = outcomes.with_values(np.arange(len(outcomes.values)))
        added = [self.weights.coin] * shape.inputs
        added += [self.weights.probe] * (len(outcomes) - len(shape.learned) - shape.inputs)
        firsts = np.array([[*key, *added] for key in starts], np.int64)
        learned = np.flatnonzero(shape.learned)
        own_probes = np.array(probes, np.int64)[learned]
        return Batch(
            model,
            firsts[:, outcomes.owners] + outcomes.positions,
            columns.take(learned),
            np.where(own_probes == NO_PROBE, NO_PROBE, outcomes.offsets[own_probes]),
            shape.inputs,
            uses,
            evidence,
            np.bincount(rows, self.counts[examples]),
            examples[first],
        )


def _distinct(uses: Ints, evidence: Evidence) -> tuple[Ints, Ints]:
    """The first of each set of equal rows, and for every row, the number of its set."""
    if (int(uses.max()) + 1) * 3 ** evidence.shape[1] < MAX_KEY:  # integers sort many times faster than bytes
        keys = uses.astype(np.int64)
        for column in evidence.T:
            keys = 3 * keys + column
    else:
        joined = np.hstack([uses.astype(np.int64)[:, None].view(np.int8), evidence])
        keys = np.ascontiguousarray(joined).view(f"V{joined.shape[1]}").ravel()
    _, first, rows = np.unique(keys, return_index=True, return_inverse=True)
    return first, rows
