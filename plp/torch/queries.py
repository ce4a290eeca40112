"""A batch of queries, from Python's values to terms and back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from torch import Tensor

from compile.errors import InputError
from compile.source import Location
from plp.language.asking import read_goal
from plp.language.printing import show
from plp.language.python import values as python
from plp.language.tables.cells import term_of
from plp.language.terms import NIL, Real, Struct, Term, arguments, indicator, make_list, split_list, subterms
from plp.language.unification import substitute
from plp.torch.labels import INPUT, STORED

Column: TypeAlias = Tensor | list[Any]  # an item for each of some rows

_FETCHED = ""  # in place of a variable's name, for the tensors that come from sources
_read_goal = lru_cache(maxsize=1 << 14)(read_goal)


class Instance(NamedTuple):
    """The rows that have the same goal, but for their tensors."""

    goal: Term
    location: Location
    rows: list[int]


class Sources(NamedTuple):
    """What `tensor(Name(Key))` stands for. Unless a program `names` such terms, it cannot tell them apart."""

    by_name: Mapping[str, Any]
    names: bool

    def fetch(self, term: Term) -> Any:
        (item,) = arguments(term)
        name, keys = indicator(item)[0], tuple(to_python(key, {}) for key in arguments(item))
        if name not in self.by_name:
            advice = f"Give the model one, as in tensors={{{name!r}: images}}."
            raise InputError(f"{show(term)} has no source\n{advice}")
        try:
            return self.by_name[name][keys[0] if len(keys) == 1 else keys] if keys else self.by_name[name]
        except LookupError:
            raise InputError(f"{show(term)} is not in its source") from None


class Queries:
    """The goals, with the values in place of the variables of the same names."""

    def __init__(self, goals: object, values: Mapping[str, object], sources: Sources) -> None:
        self.sources = sources
        self._whole: dict[Term, Tensor] = {}  # by the variable's name, a tensor with an axis of rows
        self._listed: dict[Term, list[list[Tensor]]] = {}  # or the tensors of each row
        texts = [str(goal) if isinstance(goal, python.Term) else goal for goal in _rows(goals)]
        columns = {name: self._terms(name, value) for name, value in values.items()}
        lengths = {
            name: len(_rows(value)) for name, value in {"goals": goals, **values}.items() if _is_batch(value)
        }
        if len(set(lengths.values())) > 1:
            counts = ", ".join(f"{count:,} for {name}" for name, count in lengths.items())
            raise InputError(f"the numbers of rows differ: {counts}")
        self.count = next(iter(lengths.values()), 1)

        alike: dict[tuple[Any, ...], list[int]] = {}
        keys = (own * self.count if len(own) == 1 else own for own in (texts, *columns.values()))
        for row, key in enumerate(zip(*keys, strict=True)):
            alike.setdefault(key, []).append(row)
        self.instances, unused = [], set(columns)
        self._listed[_FETCHED] = [[]] * self.count
        for (text, *terms), rows in alike.items():
            goal, variables, location = _read_goal(text, "<query>")
            given = dict(zip(columns, terms, strict=True))
            bindings = {variable: given[variable.name] for variable in variables if variable.name in given}
            self.instances.append(Instance(self._fetched(substitute(goal, bindings), rows), location, rows))
            unused.difference_update(variable.name for variable in bindings)
        if unused and alike:
            raise InputError(f"no goal has a variable {min(unused)}")

    def tensors(self, term: Term, rows: Sequence[int]) -> Column:
        """What an input's term stands for in these rows."""
        name, place = arguments(term)
        if name in self._whole:
            return self._whole[name] if rows == range(self.count) else self._whole[name][list(rows)]
        assert isinstance(place, int)
        return [self._listed[name][row][place] for row in rows]

    def _fetched(self, goal: Term, rows: Sequence[int]) -> Term:
        """The goal with its items of sources as inputs, so that other items give the same shape."""
        if not self.sources.by_name or self.sources.names:
            return goal
        items = dict.fromkeys(part for part in subterms(goal) if indicator(part) == STORED)
        tensors = list(map(self.sources.fetch, items))
        for row in rows:
            self._listed[_FETCHED][row] = tensors
        return _replaced(goal, {item: Struct(INPUT[0], (_FETCHED, n)) for n, item in enumerate(items)})

    def _terms(self, name: str, value: object) -> list[Term]:
        """A term for each row, or one for all."""
        if isinstance(value, Tensor) and value.ndim and (value.ndim > 1 or value.requires_grad):
            self._whole[name] = value
            return [Struct(INPUT[0], (name, 0))]
        if isinstance(value, Tensor):
            value = value.detach().cpu().numpy()  # whose floats keep their shortest digits
        rows = _rows(value.tolist() if isinstance(value, np.ndarray) and value.dtype.kind in "iu" else value)
        self._listed[name] = tensors = [list[Tensor]() for _ in rows]
        return [_term(row, name, own) for row, own in zip(rows, tensors, strict=True)]


def _replaced(term: Term, changes: dict[Term, Term]) -> Term:
    for part in reversed(list(subterms(term))):  # so a part comes before what holds it
        if type(part) is Struct and part not in changes:
            changes[part] = Struct(part.name, tuple(changes.get(arg, arg) for arg in part.args))
    return changes.get(term, term)


def _is_batch(value: object) -> bool:
    return isinstance(value, list | tuple | range) or bool(getattr(value, "ndim", 0))


def _rows(value: Any) -> Any:
    return value if _is_batch(value) else [value]


def _term(value: Any, name: str, tensors: list[Tensor]) -> Term:
    if type(value) is int:
        return value
    if isinstance(value, Tensor) and (value.ndim or value.requires_grad):
        tensors.append(value)
        return Struct(INPUT[0], (name, len(tensors) - 1))
    if isinstance(value, Tensor):
        value = value.cpu().numpy()[()]
    if _is_batch(value):
        return make_list([_term(item, name, tensors) for item in value])
    term = value.term if isinstance(value, python.Term) else term_of(value)
    return Real(float(term)) if type(term) is int and isinstance(value, float | np.floating) else term


def to_python(term: Term, tensors: Mapping[Term, object]) -> Any:
    """Numbers, text and lists as Python's own. A term that holds tensors is its name and its arguments."""
    items, tail = split_list(term)
    if term in tensors or (type(term) is str and tail != NIL):
        return tensors.get(term, term)
    if tail == NIL:
        return [to_python(item, tensors) for item in items]
    if any(part in tensors for part in subterms(term)):
        return (indicator(term)[0], *(to_python(part, tensors) for part in arguments(term)))
    return python.to_python(term)
