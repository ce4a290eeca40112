"""One compiled model for each shape, with the distinct rows that the examples give it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from backends import planner
from backends.model import UNOBSERVED, Model, Request
from compile.errors import LimitError
from compile.monitor import Monitor
from compile.program.ground import Observation
from compile.program.ragged import Ints, Ragged
from plp.tasks.learning.parts import Shape
from plp.tasks.learning.pieces import Observations, Piece, distinct_rows
from plp.tasks.learning.probes import NO_PROBE, with_probes
from plp.tasks.learning.specialising import specialised

if TYPE_CHECKING:
    from backends.model import Evidence, Floats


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
        """If a shape is too wide, the program is cut at each example's own observations, which may do."""
        batches: list[Batch] = []
        shapes = _by_shape(self.observations.pieces())
        try:
            batches.extend(self._compiled(shapes))
        except LimitError:
            too_wide, shapes = list(shapes)[len(batches)], _by_shape(self.observations.pieces(apart=True))
            if too_wide in shapes:
                raise
            return list(self._compiled(shapes))
        return batches

    def _compiled(self, shapes: dict[Shape, list[Piece]]) -> Iterator[Batch]:
        for done, (shape, pieces) in enumerate(shapes.items()):
            self.monitor.progress(done, len(shapes))
            yield self._batch(shape, pieces)

    def _batch(self, shape: Shape, pieces: list[Piece]) -> Batch:
        starts: dict[tuple[int, ...], int] = {}
        keys = (tuple(map(self.weights.starts.__getitem__, piece.part.choices)) for piece in pieces)
        uses = np.repeat(
            [starts.setdefault(key, len(starts)) for key in keys], [len(p.examples) for p in pieces]
        )
        evidence = np.concatenate([piece.evidence for piece in pieces])
        examples = np.concatenate([piece.examples for piece in pieces])
        first, rows = distinct_rows(uses, evidence)
        uses, evidence = uses[first], evidence[first]

        complete = np.flatnonzero((evidence != UNOBSERVED).all(axis=0)) + 1
        always = np.where(complete > shape.observed, complete + shape.hidden, complete)
        program, observable, probes = with_probes(shape, set(always.tolist()))
        # What every row agrees on is compiled in, which can make the model much smaller.
        varies = (evidence != evidence[0]).any(axis=0)
        columns = list(zip(observable, evidence[0].tolist(), varies.tolist(), strict=True))
        common = [
            Observation("an example", atom, value == 1)
            for atom, value, differs in columns
            if not differs and value != UNOBSERVED
        ]
        request = Request(
            replace(program, evidence=[*program.evidence, *common]),
            observable=[atom for atom, _, differs in columns if differs],
            varying=True,
        )
        model = planner.build(request, Monitor(), self.backend)

        outcomes = program.choice_table.weights
        added = [self.weights.coin] * shape.inputs
        added += [self.weights.probe] * (len(outcomes) - len(shape.learned) - shape.inputs)
        firsts = np.array([[*key, *added] for key in starts], np.int64)
        learned = np.flatnonzero(shape.learned)
        own_probes = np.array(probes, np.int64)[learned]
        return Batch(
            model,
            firsts[:, outcomes.owners] + outcomes.positions,
            outcomes.with_values(np.arange(len(outcomes.values))).take(learned),
            np.where(own_probes == NO_PROBE, NO_PROBE, outcomes.offsets[own_probes]),
            shape.inputs,
            uses,
            evidence[:, varies],
            np.bincount(rows, self.counts[examples]).astype(float),
            examples[first],
        )


def _by_shape(pieces: Iterable[Piece]) -> dict[Shape, list[Piece]]:
    def grouped(pieces: Iterable[Piece]) -> dict[Shape, list[Piece]]:
        groups: dict[Shape, list[Piece]] = {}
        for piece in pieces:
            groups.setdefault(piece.part.shape, []).append(piece)
        return groups

    return grouped(small for group in grouped(pieces).items() for small in specialised(*group))
