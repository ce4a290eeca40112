"""A shape of query, compiled: its model, and the tensors that its probabilities come from.

The shape of a query is its goal, with a term in place of each tensor.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from backends import planner
from backends.circuit.calculus import Wiring
from backends.model import Request
from compile.errors import InputError
from compile.monitor import Monitor
from compile.program.choices import first_rules
from compile.program.ground import GroundProgram
from compile.source import Location
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions
from plp.language.asking import read_goal
from plp.language.goals import outer_variables
from plp.language.printing import show
from plp.language.probabilities import StandIn, distribution, probability
from plp.language.program import Clause, Program, query_clause
from plp.language.terms import (
    Struct,
    Term,
    arguments,
    compound,
    indicator,
    make_list,
    operands,
    subterms,
    variables,
)
from plp.torch.autograd import Operation
from plp.torch.kernels import Kernel, preferring_circuit
from plp.torch.labels import INPUT, LABELS, OUTPUT, VECTOR, is_tensor

Values: TypeAlias = tuple[Term, ...]

ANSWER = "plp_answer"
# These stand in for networks: one gives its input back, and one gives all the probabilities of `t` labels.
SAME, LEARNED = "=", "t"


class Source(NamedTuple):
    """The entry of a network's output that is the weight of an outcome."""

    call: Term
    entry: int
    width: int | None  # that the output must have


class Call(NamedTuple):
    """A network's output for some inputs."""

    term: Term
    depth: int  # how many networks its inputs have come through
    is_shared: bool  # by all rows, since it reads none of their tensors
    widths: frozenset[int]  # that labels expect of it


class Shape:
    """`answers` has the place among the results of each tuple of values for the goal's variables.

    Each probability of the model is one of the `entries` of the output of one of the `calls`, its `source`.
    `families` has the place in the vector of `t` labels at which the terms of each stand-in begin.
    """

    def __init__(
        self,
        program: Program,
        goal: Term,
        location: Location,
        families: Mapping[Values, int],
        backend: str,
        monitor: Monitor,
    ) -> None:
        grounded = ground_goal(program, goal, location, monitor)
        names = (read_goal(query.name, "<answer>")[0] for query in grounded.queries)
        self.answers: dict[Values, int] = {arguments(name): place for place, name in enumerate(names)}

        wiring, sources = _wired(grounded, families)
        self.calls = _calls(sources)
        numbers = {call.term: number for number, call in enumerate(self.calls)}
        self.sources = np.array([numbers[source.call] for source in sources], int)
        self.entries = np.array([source.entry for source in sources], int)
        request = Request(grounded, varying=True)
        model = preferring_circuit(planner.build(request, monitor, backend), request, backend)
        heads = [show(call.term) for call in self.calls]
        self._kernel = partial(Kernel, model, request, wiring, [heads[number] for number in self.sources])
        self._operations: dict[bool, Operation] = {}
        self.ignores_tensors = _holds_input(goal) and all(call.is_shared for call in self.calls)

    def operation(self, logarithms: bool) -> Operation:
        if logarithms not in self._operations:
            self._operations[logarithms] = Operation(self._kernel(logarithms), len(self.answers))
        return self._operations[logarithms]


def ground_goal(program: Program, goal: Term, location: Location, monitor: Monitor) -> GroundProgram:
    """Its queries have the values of the goal's variables as their arguments."""
    head = compound(ANSWER, tuple(outer_variables([goal])))
    asking = (
        Clause((head,), tuple(operands(goal, ",")), location, tuple(variables(goal))),
        query_clause(head, location),
    )
    return ground(program + Program(asking), GroundingOptions(keep_choices=True), monitor)


def stand_ins(grounded: GroundProgram) -> Iterator[tuple[int, Values]]:
    """The choices whose probabilities are yet to come, each with the terms that say from where."""
    for choice in grounded.used_choices:
        if isinstance(first := grounded.choices[choice].probabilities[0], StandIn):
            yield choice, first.terms


def _wired(grounded: GroundProgram, families: Mapping[Values, int]) -> tuple[Wiring, list[Source]]:
    table, stated = grounded.choice_table, {}
    sources, exhaustive = dict[int, Source](), np.zeros(len(table), bool)
    for choice, terms in stand_ins(grounded):
        columns = range(*table.weights.offsets[choice : choice + 2])
        exhaustive[choice] = terms[0] != LABELS
        try:
            if terms[0] == VECTOR:
                found = [Source(terms[1], entry, len(columns) - 1) for entry in range(len(columns) - 1)]
                sources.update(zip(columns, found, strict=False))
            elif terms[0] == LABELS:
                pairs = zip(columns, terms[1:], strict=False)
                sources.update((column, _single(label)) for column, label in pairs if is_tensor(label))
                stated[choice] = distribution(
                    [Fraction() if is_tensor(x) else probability(x) for x in terms[1:]]
                )
            elif terms in families:
                learned = Struct("nn", (LEARNED, make_list([])))
                sources.update((c, Source(learned, n, None)) for n, c in enumerate(columns, families[terms]))
            else:
                raise InputError(
                    f"this label has no parameter for {', '.join(map(show, terms[1:]))}\n"
                    "Give the clause a body that lists all the values of the label's variables."
                )
        except InputError as error:
            raise InputError(error.message, first_rules(grounded)[choice].location) from None
    return Wiring(table.changed(stated).weights, np.array(list(sources), int), exhaustive), [
        *sources.values()
    ]


def _calls(sources: Sequence[Source]) -> list[Call]:
    """Those that the sources read, and those that give them their inputs."""
    widths, calls = defaultdict[Term, set[int]](set), dict[Term, Call]()
    for source in sources:
        widths[source.call].update(filter(None, [source.width]))
    for term in reversed(list(subterms(*widths))):  # so a part comes before what holds it
        if indicator(term) == OUTPUT and term not in calls:
            depth = max((calls[part].depth + 1 for part in subterms(term) if part in calls), default=0)
            calls[term] = Call(term, depth, not _holds_input(term), frozenset(widths.get(term, ())))
    return list(calls.values())[::-1]


def _holds_input(term: Term) -> bool:
    return INPUT in map(indicator, subterms(term))


def _single(tensor: Term) -> Source:
    return Source(tensor if indicator(tensor) == OUTPUT else Struct("nn", (SAME, make_list([tensor]))), 0, 1)
