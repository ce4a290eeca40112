"""Running each network once for a whole batch, and sharing its output out among the shapes of query."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import torch
from torch import Tensor

from compile.errors import InputError
from plp.language.printing import show
from plp.language.terms import NIL, Term, arguments, indicator, split_list, subterms
from plp.torch.labels import INPUT, STORED, is_tensor
from plp.torch.queries import Column, Queries, to_python
from plp.torch.shapes import SAME, Call, Shape

Network: TypeAlias = Callable[..., Any]
_Key: TypeAlias = tuple[int | None, Term]  # a call, and the number of its group unless it is shared


class Group(NamedTuple):
    """The rows of a batch that have one shape."""

    shape: Shape
    rows: Sequence[int]


class _Run:
    """A network's output for several calls, each with so many rows. A tuple holds several outputs."""

    def __init__(self, name: Term, output: Any, counts: list[int]) -> None:
        self.name, self._counts, self._output = name, counts, output
        self.starts, rows = np.cumsum([0, *counts]).tolist(), sum(counts)
        for part in self._parts:
            is_tensor = isinstance(part, Tensor)
            if not (part.ndim if is_tensor else isinstance(part, list)) or len(part) != rows:
                found = f"the shape {tuple(part.shape)}" if is_tensor else f"this {type(part).__name__}"
                raise InputError(f"{_named(name)} must give a row for each of {rows:,} inputs, not {found}")

    @cached_property
    def columns(self) -> list[tuple[Column, ...]]:
        """For each call, its rows of each output."""
        spans = list(zip(self.starts, self.starts[1:], strict=False))
        pieces = (
            torch.split(p, self._counts) if isinstance(p, Tensor) else [p[a:b] for a, b in spans]
            for p in self._parts
        )
        return list(zip(*pieces, strict=True))

    @cached_property
    def matrix(self) -> Tensor:
        if not isinstance(self._output, Tensor) or not self._output.is_floating_point():
            raise InputError(f"{_named(self.name)} must give one tensor of floats, as probabilities")
        if not ((self._output >= 0) & (self._output <= 1)).all():
            raise InputError(
                f"{_named(self.name)} gives numbers that are not between 0 and 1\n"
                "It must give probabilities, so end it with a softmax or a sigmoid."
            )
        return self._output.reshape(len(self._output), -1)

    @property
    def _parts(self) -> tuple[Any, ...]:
        return self._output if isinstance(self._output, tuple) else (self._output,)


class Outputs:
    """What the networks make of a batch. One that reads its own output runs once for each depth."""

    def __init__(
        self,
        groups: Sequence[Group],
        queries: Queries,
        networks: Mapping[str, Network],
        device: torch.device | None,
    ) -> None:
        self._groups, self._queries, self._device = groups, queries, device
        self._found: dict[_Key, tuple[_Run, int]] = {}  # with the call's number in that run
        by_depth: dict[int, dict[_Key, None]] = defaultdict(dict)
        for place, group in enumerate(groups):
            for call in group.shape.calls:
                by_depth[call.depth][_key(place, call)] = None
        for depth in sorted(by_depth):
            waiting: dict[tuple[Term, int], dict[_Key, list[Column]]] = defaultdict(dict)
            for number, term in by_depth[depth]:
                name, inputs = arguments(term)
                columns = self._inputs(number, inputs)
                waiting[name, len(columns)][number, term] = columns
            for (name, _), calls in waiting.items():
                output = networks[str(name)](*map(self._joined, zip(*calls.values(), strict=True)))
                run = _Run(name, output, [self._count(number) for number, _ in calls])
                self._found.update((key, (run, place)) for place, key in enumerate(calls))

    def probabilities(self) -> list[Tensor]:
        """For each group, the matrix that its model takes. One gather makes them all."""
        offsets, size, places = dict[_Run, int](), 0, []
        for number, (shape, rows) in enumerate(self._groups):
            starts, strides = np.zeros((2, len(shape.calls)), int)
            for own in np.unique(shape.sources).tolist():
                run, place = self._found[_key(number, call := shape.calls[own])]
                width = run.matrix.shape[1]
                for wanted in call.widths - {width}:
                    cause = f"gives {width:,} numbers for an input, and its label needs {wanted:,}"
                    raise InputError(f"{_named(run.name)} {cause}")
                if run not in offsets:
                    offsets[run], size = size, size + run.matrix.numel()
                starts[own], strides[own] = (
                    offsets[run] + run.starts[place] * width,
                    0 if call.is_shared else width,
                )
            places.append(
                starts[shape.sources] + shape.entries + np.outer(range(len(rows)), strides[shape.sources])
            )
        flat = torch.cat([run.matrix.flatten() for run in offsets] or [torch.zeros(0, device=self._device)])
        found = flat.index_select(0, torch.as_tensor(np.concatenate(places, axis=None), device=flat.device))
        return [
            own.view(at.shape)
            for own, at in zip(torch.split(found, [at.size for at in places]), places, strict=True)
        ]

    def _count(self, number: int | None) -> int:
        return 1 if number is None else len(self._groups[number].rows)

    def _inputs(self, number: int | None, inputs: Term) -> list[Column]:
        """Another network's outputs may stand for the whole list."""
        if is_tensor(inputs):
            return list(self._tensors(number, inputs))
        items, tail = split_list(inputs)
        if tail != NIL:
            raise InputError(f"the inputs of a network must be a list, not {show(inputs)}")
        return [self._column(number, item) for item in items]

    def _column(self, number: int | None, term: Term) -> Column:
        if is_tensor(term):
            first, *others = self._tensors(number, term)
            return list(zip(first, *others, strict=True)) if others else first
        held = {part: list(self._column(number, part)) for part in subterms(term) if is_tensor(part)}
        if not held:
            return [to_python(term, {})] * self._count(number)
        return [
            to_python(term, dict(zip(held, row, strict=True))) for row in zip(*held.values(), strict=True)
        ]

    def _tensors(self, number: int | None, term: Term) -> tuple[Column, ...]:
        if indicator(term) == INPUT:
            assert number is not None
            return (self._queries.tensors(term, self._groups[number].rows),)
        if indicator(term) == STORED:
            return ([self._queries.sources.fetch(term)] * self._count(number),)
        if (number, term) in self._found:
            run, place = self._found[number, term]
            return run.columns[place]
        run, place = self._found[None, term]
        return tuple(list(column) * self._count(number) for column in run.columns[place])

    def _joined(self, columns: Sequence[Column]) -> Column:
        """One argument of a network: a tensor if its items are numbers, or tensors of one shape."""
        tensors = [column for column in columns if isinstance(column, Tensor)]
        if len(tensors) == len(columns) and len({column.shape[1:] for column in tensors}) == 1:
            return torch.cat(tensors)
        items = list(chain.from_iterable(columns))
        if all(isinstance(item, Tensor) and item.shape == items[0].shape for item in items):
            return torch.stack(items)
        is_numeric = all(isinstance(item, int | float) for item in items)
        return torch.tensor(items, device=self._device) if is_numeric else items


def _named(name: Term) -> str:
    return "a tensor that is a label" if name == SAME else f"the network {name}"


def _key(number: int, call: Call) -> _Key:
    return None if call.is_shared else number, call.term
