"""A compiled program as a PyTorch module. Nothing else in plp imports PyTorch.

>>> import plp, plp.torch, torch
>>> wet = plp.torch.Layer(plp.compile(plp.parse("0.3::rain. 0.5::hose. wet :- rain ; hose."), "wet"))
>>> chances = torch.tensor([[0.5, 0.25]], requires_grad=True)
>>> wet(chances).sum().backward()
>>> chances.grad
tensor([[0.7500, 0.5000]])
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from plp import CompiledProgram, InputError, Parameter
from plp.runtime.packages import install_command
from plp.tasks.answers import canonical

try:
    import torch
except ImportError as error:
    raise ImportError(f"plp.torch needs PyTorch\nInstall it with: {install_command('torch')}") from error

__all__ = ["Layer", "Outputs"]


class Outputs(NamedTuple):
    """`probabilities` has a last axis of queries, and `log_evidence` has only the axes of the batch."""

    probabilities: torch.Tensor
    log_evidence: torch.Tensor


class Layer(torch.nn.Module):
    """From a batch of probabilities to a batch of answers, with exact gradients.

    `inputs` are the parameters that the columns of a batch stand for, each a `Parameter` of `compiled` or
    the head of just one. By default they are all of them. The others keep the program's probabilities.
    The layer has no weights of its own. It computes on the CPU, in double precision, and gives its results
    the type and the device of its input.
    """

    def __init__(self, compiled: CompiledProgram, inputs: Iterable[str | Parameter] | None = None) -> None:
        super().__init__()
        if not isinstance(compiled, CompiledProgram):
            raise TypeError(f"expected the result of plp.compile, not {type(compiled).__name__}")
        self.compiled, parameters = compiled, compiled.parameters
        self._columns = list(range(len(parameters))) if inputs is None else _columns(parameters, inputs)
        self._defaults = np.array([float(parameter.probability) for parameter in parameters])
        self.inputs = tuple(parameters[column] for column in self._columns)
        self.queries, self.observables = compiled.queries, compiled.observables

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
        batch, observed = probabilities.shape[:-1], None
        if evidence is not None:
            _require_columns("evidence", evidence, len(self.observables))
            batch = torch.Size(np.broadcast_shapes(batch, evidence.shape[:-1]))
            observed = _array(_rows(evidence, batch))
        answers, logs = _Evaluate.apply(_rows(probabilities, batch), observed, self)  # type: ignore[no-untyped-call]
        return Outputs(answers.reshape(*batch, len(self.queries)), logs.reshape(batch))


class _Evaluate(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, chances: torch.Tensor, evidence: Any, layer: Layer) -> tuple[torch.Tensor, ...]:
        everything = np.tile(layer._defaults, (len(chances), 1))
        everything[:, layer._columns] = _array(chances)
        ctx.batch, ctx.columns = layer.compiled.evaluate(everything, evidence), layer._columns
        return chances.new_tensor(ctx.batch.probabilities), chances.new_tensor(ctx.batch.log_evidence)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, answers: torch.Tensor, logs: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        pulls = _array(answers), _array(logs)
        gradient = ctx.batch.gradient(*pulls)[:, ctx.columns]
        gradient[~pulls[0].any(axis=1) & (pulls[1] == 0)] = 0  # an impossible row that the loss leaves out
        return answers.new_tensor(gradient), None, None


def _columns(parameters: Sequence[Parameter], inputs: Iterable[str | Parameter]) -> list[int]:
    places: dict[str | Parameter, list[int]] = {}
    for column, parameter in enumerate(parameters):
        places[parameter] = [column]
        places.setdefault(parameter.head, []).append(column)
    columns = []
    for key in inputs:
        found = places.get(key) or places.get(canonical(key) if isinstance(key, str) else key, [])
        if len(found) != 1:
            raise InputError(f"{key} names {len(found):,} of the compiled program's `parameters`, not one")
        columns += found
    if len(set(columns)) < len(columns):
        raise InputError("a parameter is among the inputs twice")
    return columns


def _require_columns(name: str, tensor: object, count: int) -> None:
    if not isinstance(tensor, torch.Tensor):
        raise TypeError(f"expected a tensor of {name}, not {type(tensor).__name__}")
    if tensor.shape[-1:] != (count,):
        raise InputError(f"the last axis of the {name} must have {count:,} entries: {tuple(tensor.shape)}")


def _rows(tensor: torch.Tensor, batch: torch.Size) -> torch.Tensor:
    return tensor.expand(*batch, -1).reshape(batch.numel(), tensor.shape[-1])


def _array(tensor: torch.Tensor) -> Any:
    """A copy, since the backward pass reads it after the caller may have changed the tensor."""
    return tensor.detach().to("cpu", torch.float64, copy=True).numpy()
