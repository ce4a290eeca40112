"""Running the steps of a `Function` in tensor operations, on whatever device holds its arguments.

A step gathers the factors of all its terms at once. It then adds up the first term of every node, the second
of every node that has one, and so on, as the jagged diagonals of a sparse matrix are (Saad, 1989).

Plain floats are tried first. An underflow there is an error below the least float, which only a division can
magnify. So if a divisor is tiny, the steps are repeated with a separate exponent for each number. Logarithms
would serve the values too, but they lose the derivatives at 0.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import ceil, isfinite, log
from typing import NamedTuple, TypeAlias

import numpy as np
import torch
from torch import Tensor

from backends.circuit.calculus import Function, Map
from backends.circuit.layers import ONE, Layer, Terms
from compile.program.ragged import run_starts
from plp.language.probabilities import ROUNDING

STEP_VALUES = 1 << 17  # terms times rows: on a CPU, so many outweigh a step's overhead and stay in the cache
FEWEST_ROWS = 64  # in a chunk, unless it would have more than the following
MOST_VALUES = 1 << 25  # nodes and terms, times rows
KEPT_VALUES = 1 << 22  # likewise, for memory that the next run may use again
FEWEST_NODES = 16  # in a diagonal, unless the rest of the terms have at most the following
LAST_DIAGONALS = 4  # which cost as much as one sum by segments
NOISE = 4  # the error of a softmax's sum, in units of its last place
SAFE_DIVISIONS = 6  # an underflow stays negligible if it is divided by the least divisor fewer times
EXPONENT_OF_ZERO = -1e30  # below that of any other number, so that 0 never sets the scale of a sum

_Bound: TypeAlias = tuple[Tensor, list[Callable[[], object]]]  # values, and the operations that fill them


class Run(NamedTuple):
    """Each has a row for each row of the arguments."""

    results: list[Tensor]
    totals: Tensor
    is_impossible: Tensor


class Orders:
    """A function and its derivatives. Each is made when it is first run.

    They compute in the precision of their arguments, but in no less than `precision`.
    """

    def __init__(self, function: Function, precision: torch.dtype) -> None:
        self._functions, self._precision = {0: function}, precision
        self._passes: dict[tuple[int, torch.device], _Passes] = {}

    def __reduce__(self) -> tuple[type[Orders], tuple[Function, torch.dtype]]:
        return Orders, (self._functions[0], self._precision)

    def run(self, order: int, arguments: Sequence[Tensor], dtype: torch.dtype) -> Run:
        """The arguments are matrices with equally many rows. The results are new ones, of this type."""
        if (key := (order, device := arguments[0].device)) not in self._passes:
            self._passes[key] = _Passes(self._function(order), device)
        return self._passes[key].run(
            arguments, torch.promote_types(arguments[0].dtype, self._precision), dtype
        )

    def _function(self, order: int) -> Function:
        if order not in self._functions:
            self._functions[order] = self._function(order - 1).derivative()
        return self._functions[order]


class _Step(NamedTuple):
    """A `Step` in tensors. Its terms are those of each diagonal, and then the rest, node by node."""

    nodes: slice
    factors: Tensor  # the left ones of all the terms, and then the right ones
    owners: Tensor  # of the terms, counted from the first node
    lengths: list[int]  # of the diagonals, and of the rest if there is one
    rest: tuple[Tensor, Tensor] | None  # the numbers of its terms, and where each node's begin
    then: Map

    @classmethod
    def of(cls, layer: Layer, then: Map, tensor: Callable[..., Tensor]) -> _Step:
        owners = Terms.of([layer]).owners - layer.first
        lengths = np.bincount(diagonals := np.arange(len(owners)) - layer.starts[owners])
        count, rest = max(int((lengths >= FEWEST_NODES).sum()), 1), None
        if len(lengths) > count + LAST_DIAGONALS:
            diagonals = diagonals.clip(max=count)
            is_first = run_starts(owners[diagonals == count])
            rest = tensor(np.arange(len(is_first))), tensor(np.flatnonzero(is_first))
        order = np.argsort(diagonals, kind="stable")
        factors = tensor(layer.left[order], layer.right[order])
        return cls(layer.nodes, factors, tensor(owners[order]), np.bincount(diagonals).tolist(), rest, then)

    def calls(self, values: Tensor, scratch: Tensor, rounding: float) -> Iterator[Callable[[], object]]:
        """The views are made beforehand, since each costs about as much as an operation."""
        gathered, sums, count = scratch[: len(self.factors)], values[self.nodes], len(self.lengths)
        parts = gathered.split_with_sizes(self.lengths * 2)
        yield partial(torch.index_select, values, 0, self.factors, out=gathered)
        if self.then:
            yield lambda: sums.copy_(_mapped(self.then, parts[0], rounding))
            return
        yield partial(torch.mul, parts[0], parts[count], out=sums)
        for place in range(1, count - bool(self.rest)):
            yield partial(sums[: self.lengths[place]].addcmul_, parts[place], parts[count + place])
        if rest := self.rest:
            longest = sums[: len(rest[1])]
            yield lambda: longest.add_(torch.embedding_bag(parts[count - 1].mul_(parts[-1]), *rest)[0])


class _Passes:
    """A function's arrays on one device. Values have a row for each node, and a column for each case."""

    def __init__(self, function: Function, device: torch.device) -> None:
        def tensor(*arrays: np.ndarray) -> Tensor:
            return torch.tensor(np.concatenate(arrays), dtype=torch.int64, device=device)

        terms = [len(layer.left) for layer, _ in function.steps] or [1]
        self._function, self._steps = function, [_Step.of(*step, tensor) for step in function.steps]
        self._most_factors = 2 * max(terms)
        self._spare: dict[object, _Bound] = {}  # of the last run. A run takes it out, so threads share none.
        self._constants = torch.tensor(function.constants[:, None], device=device)
        self._results, self._totals = [tensor(nodes) for nodes in function.results], tensor(function.totals)
        divisors = [layer.left for layer, then in function.steps if then in (Map.INVERSE, Map.LOGARITHM)]
        self._divisors = tensor(*divisors) if divisors else None
        cached = (
            max(STEP_VALUES * len(terms) // sum(terms), FEWEST_ROWS) if device.type == "cpu" else MOST_VALUES
        )
        self._rows = max(min(cached, MOST_VALUES // (function.size + self._most_factors)), 1)

    def run(self, arguments: Sequence[Tensor], precision: torch.dtype, dtype: torch.dtype) -> Run:
        first, read = arguments[0], [*self._results, self._totals]
        count, rounding = first.shape[0], min(NOISE * torch.finfo(first.dtype).eps, float(ROUNDING))
        results = [first.new_empty(count, nodes.shape[0], dtype=dtype) for nodes in self._results]
        totals = first.new_empty(count, self._totals.shape[0], dtype=precision)
        run = Run(results, totals, first.new_zeros(count, 1, dtype=torch.bool))
        size = ceil(count / ceil(count / self._rows)) if count else 1
        key = (size, precision, rounding, torch.is_inference_mode_enabled())
        plain, calls = bound = self._spare.pop(key, None) or self._bound(size, precision, rounding)
        for start in range(0, count, size):
            rows = slice(min(start, count - size), start + size)  # the last chunk may overlap, to be as long
            chunk = arguments if count == size else [own[rows] for own in arguments]
            values = self._started(plain, chunk)
            for call in calls:
                call()
            found = [values.index_select(0, nodes) for nodes in read]
            if not self._is_in_range(values, found[0]):
                values = self._started(torch.zeros_like(values, dtype=torch.float64), chunk)
                found = self._wide(values, read, rounding)
            for whole, part in zip([*results, totals], found, strict=True):
                if part.numel():
                    whole[rows] = part.T
            if self._function.evidence != ONE:
                run.is_impossible[rows, 0] = values[self._function.evidence] == 0
        if first.is_cpu and (len(plain) + self._most_factors) * size <= KEPT_VALUES:
            self._spare = {key: bound}
        return run

    def _bound(self, size: int, precision: torch.dtype, rounding: float) -> _Bound:
        values = self._constants.new_empty(self._function.size, size, dtype=precision)
        scratch = values.new_empty(self._most_factors, size)
        return values, [call for step in self._steps for call in step.calls(values, scratch, rounding)]

    def _started(self, values: Tensor, arguments: Sequence[Tensor]) -> Tensor:
        values[: (end := len(self._function.constants))] = self._constants
        for own, width in zip(arguments, self._function.widths, strict=True):
            if width:
                values[end : (end := end + width)] = own.T
        return values

    def _is_in_range(self, values: Tensor, result: Tensor) -> bool:
        if self._divisors is None:
            return True
        least = torch.finfo(values.dtype).tiny ** (1 / SAFE_DIVISIONS)
        return float(values.index_select(0, self._divisors).min()) >= least and isfinite(result.sum())

    def _wide(self, mantissas: Tensor, read: Sequence[Tensor], rounding: float) -> list[Tensor]:
        """The values become mantissas. Those of the steps must start at 0."""
        mantissas[:], exponents = _normal(mantissas, 0)
        for nodes, factors, owners, lengths, _, then in self._steps:
            terms = torch.mul(*mantissas.index_select(0, factors).chunk(2))
            bits = torch.add(*exponents.index_select(0, factors).chunk(2))
            if len(lengths) > 1:
                peaks = exponents[nodes].scatter_reduce_(0, owners[:, None].expand_as(bits), bits, "amax")
                aligned = _shifted(terms, bits.sub_(peaks.index_select(0, owners)))
                terms, bits = mantissas[nodes].index_add_(0, owners, aligned), peaks
            elif then == Map.INVERSE:
                terms, bits = _mapped(then, terms, rounding), -bits
            elif then == Map.LOGARITHM:
                terms, bits = terms.log() + bits * log(2), torch.zeros_like(bits)
            elif then == Map.REST:
                terms, bits = _mapped(then, _shifted(terms, bits), rounding), torch.zeros_like(bits)
            mantissas[nodes], exponents[nodes] = _normal(terms, bits)
        return [_shifted(mantissas[nodes], exponents[nodes]) for nodes in read]


def _mapped(then: Map, values: Tensor, rounding: float) -> Tensor:
    if then == Map.INVERSE:
        return values.reciprocal().masked_fill_(values == 0, 0)
    return values.log() if then == Map.LOGARITHM else torch.threshold(1 - values, rounding, 0)


def _normal(mantissas: Tensor, exponents: Tensor | int) -> tuple[Tensor, Tensor]:
    mantissas, shifts = torch.frexp(mantissas)
    return mantissas, shifts.to(mantissas.dtype).add_(exponents).masked_fill_(
        mantissas == 0, EXPONENT_OF_ZERO
    )


def _shifted(mantissas: Tensor, bits: Tensor) -> Tensor:
    return mantissas * torch.exp2(bits)
