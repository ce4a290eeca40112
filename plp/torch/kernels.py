"""A compiled model and its derivatives, as functions between matrices that have a row for each case.

Order 0 takes probabilities and what the evidence allows, and gives answers and the evidence's logarithm. Each
further order takes the arguments of the one before and a seed for each of its results, and gives slopes.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from math import isfinite, nan

import numpy as np
import torch
from torch import Tensor

from backends import planner
from backends.circuit.calculus import Wiring
from backends.circuit.model import CircuitModel
from backends.model import UNOBSERVED, Evaluation, Model, Request
from backends.protocol import Unsuitable
from backends.race import Allowance
from compile.errors import InputError, LimitError
from compile.monitor import Monitor
from plp.language.probabilities import ROUNDING
from plp.torch.passes import Orders, Run

# A circuit that takes longer to find is likely to be slower than the model that is at hand.
CIRCUIT_SECONDS, CIRCUIT_SECONDS_FOR_A_LITERAL = 3.0, 1e-4
SLACK = 0.01  # in the sum of an exhaustive choice, which may come from a softmax in half precision


def preferring_circuit(model: Model, request: Request, backend: str) -> Model:
    """A circuit for the request if one is within easy reach, and otherwise this model of it."""
    if not isinstance(model, CircuitModel):
        seconds = CIRCUIT_SECONDS + CIRCUIT_SECONDS_FOR_A_LITERAL * request.program.literal_count
        with suppress(LimitError, Unsuitable):
            return planner.build(replace(request, circuit=True), Allowance(Monitor(), seconds), backend)
    return model


class Kernel:
    """`heads` name the probabilities in messages. With `logarithms`, the answers are their logarithms."""

    def __init__(
        self, model: Model, request: Request, wiring: Wiring, heads: Sequence[str], logarithms: bool = False
    ) -> None:
        self._wiring, self._heads, self._logarithms = wiring, heads, logarithms
        is_exhaustive = wiring.exhaustive[wiring.summed]
        self._bounds = np.where(is_exhaustive, [[1 - SLACK], [1 + SLACK]], [[0.0], [1 + float(ROUNDING)]])
        # Division by a small probability magnifies rounding, so single precision serves only without one.
        divides = logarithms or len(request.observable) or request.program.evidence
        self._orders: Orders | _InNumpy
        if isinstance(model, CircuitModel):
            function = wiring.answering(model, len(request.observable), logarithms)
            self._orders = Orders(function, torch.float64 if divides else torch.float32)
        else:
            self._orders = _InNumpy(model, Orders(wiring.weighing(), torch.float64), logarithms)

    def run(self, order: int, arguments: Sequence[Tensor]) -> list[Tensor]:
        """The results are new tensors, with the type and the device of the probabilities."""
        chances, allows = arguments[:2]
        if chances.is_mps:  # Apple's GPUs have no double precision
            return [own.to(chances.device) for own in self.run(order, [own.cpu() for own in arguments])]
        if not order:
            self._check_values(chances, allows)
        results, totals, is_impossible = self._orders.run(order, arguments, chances.dtype)
        if order:
            _mend_slopes(results, arguments, is_impossible)
        else:
            self._check_totals(totals)
            results[0].clamp_(max=0 if self._logarithms else 1)
            if is_impossible.any():
                results[0].masked_fill_(is_impossible, nan)
        return results

    def _check_values(self, chances: Tensor, allows: Tensor) -> None:
        if chances.numel() and not all(0 <= float(extreme) <= 1 for extreme in torch.aminmax(chances)):
            row, column = (~((chances >= 0) & (chances <= 1))).nonzero()[0].tolist()
            where = f"for {self._heads[column]} in row {row}"
            raise InputError(f"the probability {chances[row, column]:g} is outside [0, 1], {where}")
        if allows.numel() and len(wrong := (seen := allows[:, 1::2])[(seen != 0) & (seen != 1)]):
            raise InputError(f"evidence must be 1, 0, or NaN for not observed, not {wrong[0]:g}")

    def _check_totals(self, totals: Tensor) -> None:
        if not totals.numel():
            return
        least, most = (own.cpu().numpy() for own in (totals.amin(dim=0), totals.amax(dim=0)))
        for place in np.flatnonzero((least < self._bounds[0]) | (most > self._bounds[1]))[:1]:
            row = (
                totals[:, place].argmax()
                if most[place] > self._bounds[1, place]
                else totals[:, place].argmin()
            )
            choices, total = self._wiring.weights.owners[self._wiring.columns], totals[row, place]
            head = self._heads[int(np.argmax(choices == self._wiring.summed[place]))]
            raise InputError(
                f"the probabilities of a disjunction sum to {total:.9g}, "
                f"which is {'more' if total > 1 else 'less'} than 1, for {head} in row {row}"
            )


class _InNumpy:
    """The first two orders of a model that is no circuit."""

    def __init__(self, model: Model, weighing: Orders, logarithms: bool) -> None:
        self._model, self._weighing, self._logarithms = model, weighing, logarithms

    def run(self, order: int, arguments: Sequence[Tensor], dtype: torch.dtype) -> Run:
        if order > 1:
            raise Unsuitable(
                "second derivatives and forward-mode derivatives need a circuit, and this program has none\n"
                'Compile it with backend="sdd", which may take much longer.'
            )
        device = arguments[0].device
        chances, allows, *seeds = (own.detach().cpu() for own in arguments)
        (weights,), totals, _ = self._weighing.run(0, [chances], torch.float64)
        false, true = allows[:, ::2].bool().numpy(), allows[:, 1::2].bool().numpy()
        inputs = weights.numpy(), np.where(false == true, UNOBSERVED, true).astype(np.int8)
        is_impossible = torch.tensor(~(false | true).all(axis=1, keepdims=True))
        if not order or self._logarithms:
            answers, evidence = map(torch.tensor, self._model.evaluate(*inputs))
        if order:
            pulls = seeds[0].double()
            pulls = (pulls / answers).masked_fill_(answers == 0, 0) if self._logarithms else pulls
            adjoint = Evaluation(pulls.numpy(), seeds[1][:, 0].double().numpy())
            slopes = torch.tensor(self._model.gradient(*inputs, adjoint))
            is_impossible |= slopes.isnan().any(dim=1, keepdim=True)
            results = [*self._weighing.run(1, [chances, slopes], dtype).results, torch.zeros_like(allows)]
        else:
            is_impossible |= evidence[:, None].isneginf()
            evidence = evidence[:, None].masked_fill(is_impossible, -torch.inf)
            results = [answers.log() if self._logarithms else answers, evidence]
        return Run([own.to(device, dtype).contiguous() for own in results], totals, is_impossible.to(device))


def _mend_slopes(slopes: list[Tensor], arguments: Sequence[Tensor], is_impossible: Tensor) -> None:
    if not isfinite(slopes[0].sum()):
        # A softmax multiplies the slope at 0 by 0, so one that is past the type's range must stay finite.
        most = torch.finfo(slopes[0].dtype).max / 2
        slopes[0] = torch.where(arguments[0] == 0, slopes[0].clamp(-most, most), slopes[0])
    if is_impossible.any():
        # An impossible row that the loss leaves out does no harm.
        is_read = torch.cat(list(arguments[len(slopes) :]), dim=1).any(dim=1, keepdim=True)
        for own in slopes:
            own.masked_fill_(is_impossible, 0).masked_fill_(is_impossible & is_read, nan)
