"""A program with neural predicates, in DeepProbLog's syntax, as a module that answers batches of queries."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain
from math import inf
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from backends.registry import EXACT
from compile.errors import InputError, PlpError
from compile.source import Location
from plp.api.calling import asking, reporting, require_one_of
from plp.language.goals import outer_variables
from plp.language.printing import show
from plp.language.program import Program
from plp.language.terms import Real, Struct, Term, Var, indicator, is_ground, make_list, subterms
from plp.language.unification import standard_order, variant_key
from plp.tasks.learning.parameters import find_learnables, with_stand_ins
from plp.torch.labels import STORED, without_networks
from plp.torch.learned import Label, Learned
from plp.torch.networks import Group, Network, Outputs
from plp.torch.queries import Instance, Queries, Sources, to_python
from plp.torch.results import is_worth_opening
from plp.torch.shapes import LEARNED, SAME, Shape, Values

_ADVICE = (
    "A program cannot look into a tensor, so give it numbers and lists as Python's own. "
    "To name one tensor twice, repeat its variable."
)


class Solutions(NamedTuple):
    """`probabilities` has a row for each query, and a column for each of `values`."""

    values: list[Any]
    probabilities: Tensor


class Model(torch.nn.Module):
    """A program and its networks, which the labels `nn(...)` name. Its `t` labels are parameters too.

    >>> import plp, plp.torch, torch
    >>> program = plp.parse("nn(coin,[X],S,[heads,tails])::toss(X,S). same(X,Y) :- toss(X,S), toss(Y,S).")
    >>> model = plp.torch.Model(program, {"coin": torch.nn.Softmax(dim=1)})
    >>> model("same(X,Y)", X=torch.zeros(3, 2), Y=torch.randn(3, 2))
    tensor([0.5000, 0.5000, 0.5000])

    A network takes an argument for each input of its label, and each argument has a row for each case.
    `tensors` are the sources of terms such as `tensor(train(7))`, which stands for `tensors["train"][7]`.
    """

    def __init__(
        self,
        program: Program,
        networks: Mapping[str, Network] | None = None,
        *,
        tensors: Mapping[str, Any] | None = None,
        backend: str = "auto",
    ) -> None:
        super().__init__()
        require_one_of("backend", backend, ("auto", *EXACT))
        networks = dict(networks or {})
        if not all(isinstance(name, str) and callable(network) for name, network in networks.items()):
            raise TypeError("expected networks by their names, as in {'reader': module}")
        program = without_networks(asking(program, (), None), networks)
        learnables = find_learnables(program)
        self._program, self._backend = with_stand_ins(program, learnables), backend
        self.networks = torch.nn.ModuleDict(
            {k: v for k, v in networks.items() if isinstance(v, torch.nn.Module)}
        )
        self._functions = {name: network for name, network in networks.items() if name not in self.networks}
        with reporting() as monitor:
            self.learned = Learned(self._program, learnables, monitor) if learnables else None
        self._shapes: dict[Term, Shape] = {}
        self._opened: dict[tuple[str, Values], Shape | None] = {}  # by a goal without its last argument
        terms = (term for clause in program.clauses for term in (*clause.heads, *clause.body))
        self._sources = Sources(
            dict(tensors or {}), bool(tensors) and STORED in map(indicator, subterms(*terms))
        )

    def forward(self, goals: Any, /, *, log: bool = False, **values: Any) -> Tensor:
        """The probability of each query, or with `log` its logarithm, which never underflows.

        `goals` is one goal for all rows, or a list with one for each. Each keyword gives the variable of its
        name a value in each row: it is a tensor whose first axis runs over the rows, or a list. A row's value
        is a tensor, a number, an atom's name, a `plp.Term`, or a list of those.
        """
        if torch.compiler.is_compiling():
            return torch.compiler.disable(self.forward)(goals, log=log, **values)  # type: ignore[no-any-return, no-untyped-call]
        queries = Queries(goals, values, self._sources)
        asked = [self._asked(instance) for instance in queries.instances]
        results = self._run(queries, [shape for shape, _ in asked], log)
        columns = np.zeros(queries.count, int)
        for instance, (shape, answer) in zip(queries.instances, asked, strict=True):
            columns[instance.rows] = shape.answers.get(answer, len(shape.answers))
        return _picked(results, [columns[group.rows, None] for group, _ in results], log)[:, 0]

    def answers(self, goals: Any, /, *, log: bool = False, **values: Any) -> Solutions:
        """As `forward`, for goals that keep some variables: the probability of each value that they can have.

        The values are in Prolog's standard order. Those of several variables are tuples.
        """
        if torch.compiler.is_compiling():
            return torch.compiler.disable(self.answers)(goals, log=log, **values)  # type: ignore[no-any-return, no-untyped-call]
        queries = Queries(goals, values, self._sources)
        results = self._run(queries, [self._shape(own.goal, own.location) for own in queries.instances], log)
        order = standard_order()
        found = sorted(
            {a for group, _ in results for a in group.shape.answers}, key=lambda a: order(make_list(a))
        )
        columns = [
            np.tile([shape.answers.get(answer, len(shape.answers)) for answer in found], (len(rows), 1))
            for (shape, rows), _ in results
        ]
        named = [tuple(to_python(term, {}) for term in answer) for answer in found]
        return Solutions([own[0] if len(own) == 1 else own for own in named], _picked(results, columns, log))

    def labels(self) -> list[Label]:
        """The present probability of each head that has a `t` label."""
        return self.learned.labels() if self.learned else []

    def _asked(self, instance: Instance) -> tuple[Shape, Values]:
        """A shape, and which of its answers the goal is. Goals that differ only in a result share a shape."""
        goal, location, _ = instance
        if not is_ground(goal) and (open_ := outer_variables([goal])):
            advice = "Give it one by keyword, or ask for all its values with `answers`."
            raise InputError(f"{open_[0]} has no value\n{advice}", location)
        if type(goal) is not Struct or not goal.ground or not (shape := self._open_shape(goal, location)):
            return self._shape(goal, location), ()
        result = goal.args[-1]
        if (result,) not in shape.answers and (other := _in_other_type(result),) in shape.answers:
            _warn(f"{show(goal)} has no proof, since the program gives {show(other)}, and not {show(result)}")
        return shape, (result,)

    def _open_shape(self, goal: Struct, location: Location) -> Shape | None:
        """The shape that has a variable for the goal's last argument, if that serves."""
        if (key := (goal.name, goal.args[:-1])) not in self._opened:
            shape = None
            with suppress(PlpError):  # the fault may lie only with other results
                if is_worth_opening(self._program, goal, location):
                    shape = self._shape(Struct(goal.name, (*goal.args[:-1], Var("_"))), location)
            self._opened[key] = shape
        return self._opened[key]

    def _shape(self, goal: Term, location: Location) -> Shape:
        if (key := variant_key(goal)) not in self._shapes:
            with reporting() as monitor:
                families = self.learned.starts if self.learned else {}
                self._shapes[key] = Shape(self._program, goal, location, families, self._backend, monitor)
        return self._shapes[key]

    def _run(self, queries: Queries, shapes: Sequence[Shape], log: bool) -> list[tuple[Group, Tensor]]:
        """For the rows of each shape, all its answers. `shapes` has that of each instance."""
        rows: dict[Shape, list[int]] = {}
        for shape, instance in zip(shapes, queries.instances, strict=True):
            rows.setdefault(shape, []).extend(instance.rows)
        if not rows:
            return []
        if all(shape.ignores_tensors for shape in self._shapes.values()):
            _warn(f"{show(queries.instances[0].goal)} depends on none of its tensors\n{_ADVICE}")
        groups = [Group(shape, own if len(rows) > 1 else range(queries.count)) for shape, own in rows.items()]
        networks: dict[str, Any] = {**self.networks, **self._functions, SAME: _same, LEARNED: self.learned}
        device = next((own.device for own in chain(self.parameters(), self.buffers())), None)
        chances = Outputs(groups, queries, networks, device).probabilities()
        return [
            (group, group.shape.operation(log)(own, own.new_empty(len(own), 0))[0])
            for group, own in zip(groups, chances, strict=True)
        ]


def _warn(message: str) -> None:
    with reporting() as monitor:
        monitor.warn(message)


def _in_other_type(term: Term) -> Term:
    if type(term) is Real and term.value.is_integer():
        return int(term.value)
    return Real(float(term)) if type(term) is int and abs(term) < 2**53 else term


def _same(tensor: Tensor) -> Tensor:
    return tensor


def _picked(results: Sequence[tuple[Group, Tensor]], columns: Sequence[np.ndarray], log: bool) -> Tensor:
    """These columns of each row, in the batch's order. The one after the last is for what has no proof."""
    if not results:
        return torch.zeros(0, 1)
    picked = []
    for (_, answers), own in zip(results, columns, strict=True):
        padded = torch.nn.functional.pad(answers, (0, 1), value=-inf if log else 0)
        picked.append(padded.gather(1, torch.as_tensor(own, dtype=torch.int64, device=answers.device)))
    order = np.argsort(np.concatenate([group.rows for group, _ in results]))
    return torch.cat(picked).index_select(0, torch.as_tensor(order, device=picked[0].device))
