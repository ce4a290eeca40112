"""A compiled program as a layer of a network."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch

from backends.circuit.calculus import Wiring
from backends.circuit.model import CircuitModel
from compile.errors import InputError
from plp.api.compiled import CompiledProgram, insides
from plp.api.parameters import Parameter
from plp.tasks.answers import canonical
from plp.torch.autograd import Operation
from plp.torch.kernels import Kernel, preferring_circuit


class Outputs(NamedTuple):
    """`probabilities` has a last axis of queries, and `log_evidence` has only the axes of the batch."""

    probabilities: torch.Tensor
    log_evidence: torch.Tensor


class Layer(torch.nn.Module):
    """From a batch of probabilities to a batch of answers, with exact derivatives.

    `inputs` are the parameters that the columns of a batch stand for, each a `Parameter` of `compiled` or
    the head of just one. By default they are all of them. The others keep the program's probabilities.
    If it is `exhaustive`, each disjunction whose heads are all inputs sums to 1, as a softmax does.

    The layer has no weights of its own. Its results have the type and the device of its input, though under
    evidence it computes in double precision. If it `is_circuit`, it computes on that device too, and has
    derivatives of every order. Otherwise it computes in NumPy, and raises an error for all but the gradient.
    """

    def __init__(
        self,
        compiled: CompiledProgram,
        inputs: Iterable[str | Parameter] | None = None,
        *,
        exhaustive: bool = False,
    ) -> None:
        super().__init__()
        if not isinstance(compiled, CompiledProgram):
            raise TypeError(f"expected the result of plp.compile, not {type(compiled).__name__}")
        self.compiled, self.queries, self.observables = compiled, compiled.queries, compiled.observables
        self.inputs = compiled.parameters if inputs is None else _chosen(compiled.parameters, inputs)
        model, request, backend, evidence = insides(compiled)
        model = preferring_circuit(model, request, backend)
        self.is_circuit = isinstance(model, CircuitModel)

        weights = request.program.choice_table.weights
        choices, outcomes = np.array([parameter._coin for parameter in self.inputs], int).reshape(-1, 2).T
        is_whole = (np.bincount(choices, minlength=len(weights)) == weights.lengths - 1) & (
            weights.lengths > 2
        )
        wiring = Wiring(weights, weights.offsets[choices] + outcomes, is_whole & exhaustive)
        kernel = Kernel(model, request, wiring, [parameter.head for parameter in self.inputs])
        self._operation = Operation(kernel, len(self.queries))

        # For each observable, whether the program's own evidence allows it to be false, and to be true.
        denied = {(observation.name, not observation.value) for observation in evidence}
        allows = [[(name, value) not in denied for value in (False, True)] for name in self.observables]
        self._allows = torch.tensor(allows, dtype=torch.bool, device="cpu").reshape(-1, 2)

    def extra_repr(self) -> str:
        return f"inputs={len(self.inputs)}, queries={len(self.queries)}, observables={len(self.observables)}"

    def forward(self, probabilities: torch.Tensor, evidence: torch.Tensor | None = None) -> torch.Tensor:
        """The probability of each of `queries`, given the evidence. See `evaluate` for the arguments."""
        return self.evaluate(probabilities, evidence).probabilities

    def evaluate(self, probabilities: torch.Tensor, evidence: torch.Tensor | None = None) -> Outputs:
        """The answers, and the logarithm of the probability of the evidence, which never underflows.

        The last axis of `probabilities` runs over `inputs`, and that of `evidence` over `observables`, with
        1, 0, or NaN for not observed. Their other axes are the batch, and broadcast against each other.
        Impossible evidence gives NaN answers, and -inf for the logarithm.
        """
        _require_columns("probabilities", probabilities, len(self.inputs))
        if not probabilities.is_floating_point():
            probabilities = probabilities.to(torch.get_default_dtype())
        batch, allows = probabilities.shape[:-1], self._allows.to(probabilities)
        if evidence is not None:
            _require_columns("evidence", evidence, len(self.observables))
            batch = torch.broadcast_shapes(batch, evidence.shape[:-1])  # type: ignore[no-untyped-call]
            seen = evidence.detach().to(probabilities)[..., None]
            allows = torch.where(seen.isnan(), allows, torch.cat([1 - seen, seen], dim=-1))
        answers, logs = self._operation(_rows(probabilities, batch), _rows(allows.flatten(-2), batch))
        return Outputs(answers.reshape(*batch, len(self.queries)), logs.reshape(batch))


def _chosen(parameters: Sequence[Parameter], inputs: Iterable[str | Parameter]) -> tuple[Parameter, ...]:
    named: dict[str | Parameter, list[Parameter]] = {}
    for parameter in parameters:
        named[parameter] = [parameter]
        named.setdefault(parameter.head, []).append(parameter)
    chosen = []
    for key in inputs:
        found = named.get(key) or named.get(canonical(key) if isinstance(key, str) else key, [])
        if len(found) != 1:
            raise InputError(f"{key} names {len(found):,} of the compiled program's `parameters`, not one")
        chosen += found
    if len(set(chosen)) < len(chosen):
        raise InputError("a parameter is among the inputs twice")
    return tuple(chosen)


def _require_columns(name: str, tensor: object, count: int) -> None:
    if not isinstance(tensor, torch.Tensor):
        raise TypeError(f"expected a tensor of {name}, not {type(tensor).__name__}")
    if tensor.shape[-1:] != (count,):
        raise InputError(f"the last axis of the {name} must have {count:,} entries: {tuple(tensor.shape)}")


def _rows(tensor: torch.Tensor, batch: torch.Size) -> torch.Tensor:
    return tensor.expand(*batch, -1).reshape(batch.numel(), tensor.shape[-1])
