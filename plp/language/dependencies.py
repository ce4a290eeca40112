"""Which predicates depend on which, and with what sign."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from itertools import product
from typing import NamedTuple

from compile.graphs.components import is_balanced, strong_components
from compile.source import Location
from plp.language.goals import Call, calls, is_builtin
from plp.language.program import Clause, Program
from plp.language.terms import (
    Indicator,
    Term,
    Var,
    arguments,
    compound,
    indicator,
    indicators,
    split_sign,
    subterms,
)

# These build the goal that they call, and may affirm or deny it.
_INDIRECT = indicators("phrase/2 phrase/3 cut/1 cut/2 cut/3 on_fail/2 =>/2")


class Dependency(NamedTuple):
    on: Indicator
    negations: int  # how many negations enclose the goal; a negated head counts as one more
    location: Location


def dependencies(program: Program) -> dict[Indicator, list[Dependency]]:
    """For each predicate, what its clauses call. Built-ins are left out.

    A goal that is a variable may call any predicate whose name occurs in the program as data.
    """
    graph: dict[Indicator, dict[tuple[Indicator, int], Location]] = {p: {} for p in program.predicates}
    mentioned = cache(lambda: _mentioned_as_data(program))
    for clause in program.outline:
        if clause.is_question or not (clause.body or program.random_names):
            continue
        for goal, negations in _goals(clause, program.random_names):
            predicate = indicator(goal)
            is_indirect = predicate in _INDIRECT and predicate not in graph
            callees = mentioned() if is_indirect or type(goal) is Var else [predicate]
            for callee, denied in product(callees, range(1 + is_indirect)):
                if callee in graph or not is_builtin(callee):
                    for atom, positive in map(split_sign, clause.heads):
                        edges = graph.setdefault(indicator(atom), {})
                        edges.setdefault((callee, negations + denied + (not positive)), clause.location)
    return {
        predicate: [Dependency(*edge, location) for edge, location in edges.items()]
        for predicate, edges in graph.items()
    }


def _goals(clause: Clause, random_names: Mapping[Indicator, Indicator]) -> Iterator[Call]:
    """To name a random variable, in a goal or in a label, is to call the clauses that declare it."""
    yield from calls(clause.body)
    for term, negations in (
        (*calls(clause.body), *(Call(label, 0) for label in clause.labels)) if random_names else ()
    ):
        for name, arity in (random_names[p] for p in map(indicator, subterms(term)) if p in random_names):
            yield Call(compound(name, [Var("_")] * arity), negations)


def recursive_components(graph: dict[Indicator, list[Dependency]]) -> Iterator[list[Indicator]]:
    def callees(predicate: Indicator) -> list[Indicator]:
        return [dependency.on for dependency in graph.get(predicate, ())]

    return (c for c in strong_components(graph, callees) if len(c) > 1 or c[0] in callees(c[0]))


def on_odd_cycles(program: Program) -> list[Indicator]:
    """The predicates that recurse through an odd number of negations, and so can rule out models."""
    graph = dependencies(program)

    def edges(predicate: Indicator) -> list[tuple[Indicator, bool]]:
        return [(dependency.on, dependency.negations % 2 == 1) for dependency in graph[predicate]]

    return [
        p for component in recursive_components(graph) if not is_balanced(component, edges) for p in component
    ]


def _mentioned_as_data(program: Program) -> list[Indicator]:
    names = {indicator(term)[0] for clause in program.clauses for term in _data(clause)}
    return [predicate for predicate in program.predicates if predicate[0] in names]


def _data(clause: Clause) -> Iterable[Term]:
    heads = arguments(clause.heads[0])[:1] if clause.is_question else clause.heads
    return (part for goal, _ in calls([*heads, *clause.body]) for part in subterms(*arguments(goal)))
