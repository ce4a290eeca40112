"""DeepProbLog's labels as clauses that can be grounded before any network has run.

A tensor is known by a term: `tensor('X',0)` is the first that a query gives for X, `tensor(train(7))` is an
item of a source, and `nn(net,Inputs)` is what a network makes of a list of inputs. A choice whose
probabilities are tensors gets stand-ins that name them.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace

from compile.errors import InputError
from plp.language.goals import calls, is_builtin
from plp.language.printing import show
from plp.language.program import QUERY, Clause, Program, gather
from plp.language.terms import (
    NIL,
    Struct,
    Term,
    Var,
    arguments,
    indicator,
    is_ground,
    make_list,
    split_list,
    variables,
)
from plp.language.unification import substitute
from plp.tasks.learning.parameters import is_learnable, standing_in

INPUT, STORED, OUTPUT = ("tensor", 2), ("tensor", 1), ("nn", 2)
# The first term of a stand-in. The next is one vector for all the heads, or there is a label for each.
VECTOR, LABELS = "vector", "labels"


def is_tensor(term: Term) -> bool:
    return indicator(term) in (INPUT, STORED, OUTPUT)


def without_networks(program: Program, networks: Collection[str]) -> Program:
    """The program with no `nn` label and no query."""
    program = program.without(QUERY)
    parts = [_rewritten(part, networks) if isinstance(part, Clause) else part for part in program.parts]
    return replace(program, clauses=gather([*parts, *_functions(program, networks)]))


def _rewritten(clause: Clause, networks: Collection[str]) -> Clause:
    neural = [label for label in clause.labels if indicator(label)[0] == "nn" and len(arguments(label)) > 1]
    for label in neural:
        _check(label, clause, networks)
    if neural and len(arguments(neural[0])) > 2:
        network, inputs, result, *domain = arguments(neural[0])
        assert isinstance(result, Var)
        output = Struct("nn", (network, inputs))
        values = split_list(domain[0])[0] if domain else [output]
        heads = tuple(substitute(clause.heads[0], {result: value}) for value in values)
        certain = Clause(heads, clause.body, clause.location, tuple(variables(*heads, *clause.body)))
        return standing_in(certain, VECTOR, output) if domain else certain
    may_be_tensor = any(type(label) is Var or is_tensor(label) for label in clause.labels)
    if may_be_tensor and not any(map(is_learnable, clause.labels)):
        return standing_in(clause, LABELS, *clause.labels)
    return clause


def _check(label: Term, clause: Clause, networks: Collection[str]) -> None:
    network, inputs, *rest = arguments(label)
    values, tail = split_list(rest[1]) if len(rest) == 2 else ([NIL], NIL)
    if len(rest) > 2 or (type(inputs) is not Var and split_list(inputs)[1] != NIL):
        fault = "must be nn(Network,[Input,...]), or that with an output, or with an output and its values"
    elif network not in networks:
        fault = f"names a network that was not given\nThe networks are: {', '.join(networks) or 'none'}."
    elif any(map(is_learnable, clause.labels)) or (rest and len(clause.heads) > 1):
        fault = "cannot share a disjunction with these other heads"
    elif rest and (type(rest[0]) is not Var or rest[0] in variables(inputs, *clause.body)):
        fault = "needs a variable for its output, which only the head may use"
    elif not values or tail != NIL or not all(map(is_ground, values)):
        fault = "needs a list of ground values for its output"
    else:
        return
    raise InputError(f"the label {show(label)} {fault}", clause.location)


def _functions(program: Program, networks: Collection[str]) -> Iterator[Clause]:
    """A goal that has a network's name, and no clause, takes inputs and then gives that network's output."""
    called = {indicator(goal): clause for clause in program.outline for goal, _ in calls(clause.body)}
    for (name, arity), clause in called.items():
        if (
            name in networks
            and arity > 1
            and (name, arity) not in program.predicates
            and not is_builtin((name, arity))
        ):
            inputs = tuple(Var(f"_{place}") for place in range(1, arity))
            head = Struct(name, (*inputs, Struct("nn", (name, make_list(inputs)))))
            yield Clause((head,), (), clause.location, inputs)
