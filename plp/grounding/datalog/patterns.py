"""The shape of a call: which parts of it the caller supplies, and which the answers bind."""

from collections import Counter
from collections.abc import Container
from enum import Enum, auto
from typing import NamedTuple

from plp.grounding.auxiliary import MARK
from plp.language.terms import (
    Indicator,
    Struct,
    Term,
    Var,
    arguments,
    compound,
    indicator,
    subterms,
    variables,
)

MAX_OPEN_PARTS = 40  # structures with an unbound variable in one call; a recursion could add them for ever

_GIVEN = f"{MARK}given"
_WANTED = f"{MARK}wanted"


class Clauses(Enum):
    """Which of a predicate's clauses answer a call."""

    ALL = auto()
    EXITS = auto()  # those that do not recurse, if it is a closure or a tail recursion
    FORWARD = auto()  # the one that `tails` puts in their place


class Pattern(NamedTuple):
    """A call with its ground parts blanked out and its variables numbered."""

    shape: Term
    clauses: Clauses = Clauses.ALL

    @property
    def predicate(self) -> Indicator:
        return indicator(self.shape)

    @property
    def free(self) -> list[int]:
        """The positions of the arguments that are variables, and occur nowhere else in the call."""
        parts = Counter(subterms(self.shape))
        args = enumerate(arguments(self.shape))
        return [position for position, arg in args if indicator(arg)[0] == _WANTED and parts[arg] == 1]

    def example(self) -> tuple[Term, list[Var], list[Var]]:
        """A call of this shape in fresh variables, then those that it supplies, then those that it wants."""
        inputs: list[Var] = []
        outputs: dict[Term, Var] = {}

        def filled(part: Term) -> Term:
            if part == _GIVEN:
                inputs.append(Var("_"))
                return inputs[-1]
            if indicator(part)[0] == _WANTED:
                return outputs.setdefault(part, Var("_"))
            return compound(indicator(part)[0], [filled(arg) for arg in arguments(part)])

        return filled(self.shape), inputs, list(outputs.values())


class Call(NamedTuple):
    """A goal as its pattern, the terms that fill the blanks, and its variables in their order.

    A ground goal may share the table of all its outcomes. It then wants only the answer `outcome`.
    """

    pattern: Pattern
    inputs: list[Term]
    outputs: list[Var]
    outcome: Term | None = None


def call_of(goal: Term, bound: Container[Var] = (), clauses: Clauses = Clauses.ALL) -> Call | None:
    """The call that a goal makes once these variables have values. None if it has too many open parts."""
    inputs: list[Term] = []
    outputs: dict[Var, int] = {}

    def blanked(part: Term) -> Term:
        if all(variable in bound for variable in variables(part)):
            inputs.append(part)
            return _GIVEN
        if type(part) is Var:
            return Struct(_WANTED, (outputs.setdefault(part, len(outputs)),))
        return Struct(indicator(part)[0], tuple(map(blanked, arguments(part))))

    if open_parts(goal) > MAX_OPEN_PARTS:
        return None
    shape = compound(indicator(goal)[0], [blanked(arg) for arg in arguments(goal)])
    return Call(Pattern(shape, clauses), inputs, list(outputs))


def call_for_outcome(goal: Term, bound: Container[Var], position: int) -> Call | None:
    """The call that leaves this argument of a ground goal open, and then picks the goal's own answer."""
    args = arguments(goal)
    call = call_of(Struct(indicator(goal)[0], (*args[:position], Var("_"), *args[position + 1 :])), bound)
    return call and Call(call.pattern, call.inputs, [], args[position])


def open_parts(term: Term) -> int:
    """How many of the structures in a term have a variable."""
    found = [term] if type(term) is Struct and not term.ground else []
    for part in found:
        found += [arg for arg in part.args if type(arg) is Struct and not arg.ground]
    return len(found)
