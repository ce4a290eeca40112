"""The results, models or best worlds of a program's parts, as those of the whole."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from backends.circuit.layers import ONE, ZERO
from backends.circuit.model import CircuitModel, Draft, Outputs
from backends.model import UNMADE, Evaluation, Model, Optimum
from backends.planner.splitting import Share
from backends.protocol import Marginal, Result
from compile.monitor import Monitor
from compile.program.columns import ChoiceTable
from compile.program.ground import Distribution, GroundProgram
from compile.program.ragged import Ints, ranges

if TYPE_CHECKING:
    from backends.model import Evidence, Floats

T = TypeVar("T")


def results(_: GroundProgram, shares: Sequence[Share], found: Sequence[Sequence[Result]]) -> list[Result]:
    return _in_order(found, [share.part.queries for share in shares])


def best_world(whole: GroundProgram, shares: Sequence[Share], optima: Sequence[Optimum]) -> Optimum:
    outcomes = np.full(len(whole.choices), UNMADE)
    for share, optimum in zip(shares, optima, strict=True):
        outcomes[share.part.choices] = optimum.values
    return Optimum(sum(optimum.value for optimum in optima), outcomes)


def model(whole: GroundProgram, shares: Sequence[Share], models: Sequence[Model]) -> Model:
    outcomes, found = whole.choice_table.weights, []
    for (part, _, weighs_evidence), own in zip(shares, models, strict=True):
        columns = ranges(outcomes.offsets[part.choices], outcomes.lengths[part.choices])
        found.append(Piece(own, part.queries, part.observed, part.choices, columns, weighs_evidence))
    if shares[0].request.circuit:
        return _one_circuit(found, len(outcomes.values), len(whole.queries))
    return Pieced(found, len(whole.queries), len(whole.choices))


def _one_circuit(pieces: Sequence[Piece], columns: int, queries: int) -> CircuitModel:
    draft = Draft(columns, 1 + max(piece.observed.max(initial=-1) for piece in pieces))
    nodes, evidence = np.full((3, queries), ZERO), []
    for piece in pieces:
        own = piece.model.copy_to(draft, draft.weights[piece.columns], draft.allows[piece.observed])
        for row, found in zip(nodes, (own.true, own.undefined, own.totals), strict=True):
            row[piece.queries] = ZERO if found is None else found
        evidence.append(own.evidence if piece.weighs_evidence else ONE)
    true, undefined, totals = nodes
    return draft.finish(Outputs(true, undefined, totals, draft.product(np.array(evidence))))


class Piece(NamedTuple):
    """A part's model, and the places in the whole of its queries, observables, choices and outcomes."""

    model: Any
    queries: Ints
    observed: Ints
    choices: Ints
    columns: Ints
    weighs_evidence: bool  # those that do have all the evidence between them, and each item once

    def inputs(self, weights: Floats, evidence: Evidence) -> tuple[Floats, Evidence]:
        return weights[..., self.columns], evidence[..., self.observed]


@dataclass(frozen=True, eq=False)
class Pieced:
    """It is a `Sampler` if its pieces are, and share no choice."""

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
        self, choices: Sequence[Distribution], evidence: Evidence, exact: bool, monitor: Monitor | None = None
    ) -> Sequence[Marginal]:
        table = ChoiceTable.of(choices)
        found = [
            p.model.marginals(table.take(p.choices), evidence[..., p.observed], exact, monitor)
            for p in self.pieces
        ]
        return _in_order(found, [piece.queries for piece in self.pieces])

    def sample(self, weights: Floats, evidence: Evidence, count: int, random: np.random.Generator) -> Ints:
        outcomes = np.full((count, self.choice_count), UNMADE, np.int32)
        for piece in self.pieces:
            outcomes[:, piece.choices] = piece.model.sample(*piece.inputs(weights, evidence), count, random)
        return outcomes


def _in_order(results: Sequence[Sequence[T]], queries: Sequence[Ints]) -> list[T]:
    """The pieces' results, in the order of the whole's queries."""
    joined = [result for some in results for result in some]
    return list(map(joined.__getitem__, np.argsort(np.concatenate(queries)).tolist()))
