"""The models of a program's parts, as one model of the whole."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from backends.model import UNMADE, Evaluation, World
from backends.protocol import Marginal
from compile.passes.parts import Part
from compile.program.columns import ChoiceTable
from compile.program.ground import Distribution
from compile.program.ragged import Ints, ranges

if TYPE_CHECKING:
    from backends.model import Evidence, Floats

T = TypeVar("T")


class Piece(NamedTuple):
    """A part's model, and the places in the whole of its queries, observables, choices and outcomes."""

    model: Any
    queries: Ints
    observed: Ints
    choices: Ints
    columns: Ints
    weighs_evidence: bool  # those that do have all the evidence between them, and each item once

    @classmethod
    def of(cls, model: Any, part: Part, whole: ChoiceTable, weighs_evidence: bool) -> Piece:
        outcomes = whole.weights
        columns = ranges(outcomes.offsets[part.choices], outcomes.lengths[part.choices])
        return cls(model, part.queries, part.observed, part.choices, columns, weighs_evidence)

    def inputs(self, weights: Floats, evidence: Evidence) -> tuple[Floats, Evidence]:
        return weights[..., self.columns], evidence[..., self.observed]


@dataclass(frozen=True, eq=False)
class Pieced:
    """It is a `WorldModel` if its pieces are, and share no choice."""

    pieces: Sequence[Piece]
    query_count: int
    choice_count: int

    def evaluate(self, weights: Floats, evidence: Evidence) -> Evaluation:
        (rows,) = np.broadcast_shapes((len(weights),), (len(evidence),))
        probabilities, log_evidence = np.empty((rows, self.query_count)), np.zeros(rows)
        for piece in self.pieces:
            probabilities[:, piece.queries], logarithms = piece.model.evaluate(
                *piece.inputs(weights, evidence)
            )
            log_evidence += logarithms if piece.weighs_evidence else 0
        probabilities[np.isneginf(log_evidence)] = np.nan
        return Evaluation(probabilities, log_evidence)

    def gradient(self, weights: Floats, evidence: Evidence, adjoint: Evaluation) -> Floats:
        (rows,) = np.broadcast_shapes((len(weights),), (len(evidence),), (len(adjoint.log_evidence),))
        total = np.zeros((rows, weights.shape[1]))
        for piece in self.pieces:
            own = Evaluation(
                adjoint.probabilities[:, piece.queries], adjoint.log_evidence * piece.weighs_evidence
            )
            slopes = piece.model.gradient(*piece.inputs(weights, evidence), own)
            np.add.at(total.T, piece.columns, slopes.T)  # a piece may hold copies of one choice
            if not len(piece.columns):  # it has no slope by which to show an impossible row
                logarithms = piece.model.evaluate(*piece.inputs(weights, evidence)).log_evidence
                total += np.where(np.isneginf(logarithms), np.nan, 0)[:, None]
        total[np.isnan(total).any(axis=1)] = np.nan
        return total

    def marginals(
        self, choices: Sequence[Distribution], evidence: Evidence, exact: bool
    ) -> Sequence[Marginal]:
        table = ChoiceTable.of(choices)
        found = [
            p.model.marginals(table.take(p.choices), evidence[..., p.observed], exact) for p in self.pieces
        ]
        return in_order(found, [piece.queries for piece in self.pieces])

    def best(self, weights: Floats, evidence: Evidence) -> World:
        total, outcomes = 0.0, np.full(self.choice_count, UNMADE)
        for piece in self.pieces:
            logarithm, outcomes[piece.choices] = piece.model.best(*piece.inputs(weights, evidence))
            total += logarithm
        return World(total, outcomes)

    def sample(self, weights: Floats, evidence: Evidence, count: int, random: np.random.Generator) -> Ints:
        outcomes = np.full((count, self.choice_count), UNMADE, np.int32)
        for piece in self.pieces:
            outcomes[:, piece.choices] = piece.model.sample(*piece.inputs(weights, evidence), count, random)
        return outcomes


def in_order(results: Sequence[Sequence[T]], queries: Sequence[Ints]) -> list[T]:
    """The pieces' results, in the order of the whole's queries."""
    joined = [result for some in results for result in some]
    return list(map(joined.__getitem__, np.argsort(np.concatenate(queries)).tolist()))
