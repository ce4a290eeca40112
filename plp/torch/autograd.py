"""A kernel as an operation that PyTorch can differentiate, in both modes and to any order, and compile."""

from __future__ import annotations

from collections.abc import Sequence
from inspect import signature
from itertools import count
from typing import Any
from weakref import WeakValueDictionary

import torch
from torch import Tensor

from plp.torch.kernels import Kernel

# A compiled graph holds only tensors and numbers, so it knows a kernel by a number.
_kernels: WeakValueDictionary[int, Kernel] = WeakValueDictionary()
_numbers = count()


class Operation:
    """The kernel's order 0, for a model of so many queries."""

    def __init__(self, kernel: Kernel, queries: int) -> None:
        self._kernel, self._queries, self._number = kernel, queries, next(_numbers)
        _kernels[self._number] = kernel

    def __reduce__(self) -> tuple[type[Operation], tuple[Kernel, int]]:
        return Operation, (self._kernel, self._queries)

    def __call__(self, chances: Tensor, allows: Tensor) -> Sequence[Tensor]:
        results: Sequence[Tensor] = _apply(self._number, 0, (self._queries, 1), chances, allows)
        return results


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _apply(number: int, order: int, widths: Sequence[int], *arguments: Tensor) -> Any:
    """`torch.compile` cannot read a `Function` that has a `jvp`, but it can trace one that it is told to."""
    return _Order.apply(number, order, widths, *arguments)  # type: ignore[no-untyped-call]


class _Order(torch.autograd.Function):
    """The rules call nothing but other orders, since PyTorch does not differentiate within a `jvp`."""

    @staticmethod
    def forward(*inputs: Any) -> tuple[Tensor, ...]:
        return tuple(torch.ops.plp.run.default(*inputs[:3], inputs[3:]))

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.number, ctx.order, ctx.widths, *arguments = inputs
        ctx.kernel = _kernels.get(int(ctx.number))  # the graph may outlive the module
        ctx.save_for_backward(*arguments)
        ctx.save_for_forward(*arguments)

    @staticmethod
    def backward(ctx: Any, *seeds: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, None, *_slopes(ctx.number, ctx.order, ctx.saved_tensors, seeds)

    @staticmethod
    def jvp(ctx: Any, *tangents: Tensor) -> Any:
        """The slopes are linear in the seeds, so their own slopes in the seeds are the results' tangents."""
        arguments = ctx.saved_tensors
        seeds = _empty(arguments[0], ctx.widths)
        found = _slopes(ctx.number, ctx.order + 1, [*arguments, *map(torch.zero_, seeds)], tangents[3:])
        return found[len(arguments) :]

    @staticmethod
    def vmap(info: Any, axes: Any, *inputs: Any) -> Any:
        """The mapped axis joins the rows."""
        stacked = [
            own.expand(info.batch_size, -1, -1) if axis is None else own.movedim(axis, 0)
            for own, axis in zip(inputs[3:], axes[3:], strict=True)
        ]
        found = _apply(*inputs[:3], *(own.flatten(0, 1) for own in stacked))
        return tuple(own.unflatten(0, stacked[0].shape[:2]) for own in found), (0,) * len(found)


# PyTorch would work this out at every call, which takes as long as a small circuit does.
_Order.forward.__signature__ = signature(_Order.forward)  # type: ignore[attr-defined]


def _slopes(number: int, order: int, arguments: Sequence[Tensor], seeds: Sequence[Tensor]) -> Any:
    return _apply(number, order + 1, tuple(own.shape[1] for own in arguments), *arguments, *seeds)


def _empty(like: Tensor, widths: Sequence[int]) -> list[Tensor]:
    return [like.new_empty(like.shape[0], width) for width in widths]


# A kernel branches on its values, so a compiled graph holds each order as one operator.
torch.library.define("plp::run", "(int number, int order, SymInt[] widths, Tensor[] arguments) -> Tensor[]")
torch.library.register_fake("plp::run", lambda number, order, widths, arguments: _empty(arguments[0], widths))


@torch.library.impl("plp::run", "default")
@torch.compiler.disable  # type: ignore[untyped-decorator]
def _run(number: int, order: int, _: Sequence[int], arguments: Sequence[Tensor]) -> list[Tensor]:
    return _kernels[number].run(order, arguments)
