"""What a clause is compiled from: the pattern of its call, and a plan of its steps.

A pattern is the shape of a call: which parts of it the caller supplies, and which the answers bind.
"""

from collections import Counter
from collections.abc import Container, Sequence
from enum import Enum, auto
from typing import NamedTuple

from plp.grounding.auxiliary import MARK
from plp.grounding.context import Site
from plp.grounding.database import Entry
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

IDENTITY = {("=", 2): True, ("==", 2): True, ("\\=", 2): False, ("\\==", 2): False}  # on ground terms
ORDER = {("@<", 2): "<", ("@=<", 2): "<=", ("@>", 2): ">", ("@>=", 2): ">="}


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
    """A goal as its pattern, the terms that fill the blanks, and its variables in their order."""

    pattern: Pattern
    inputs: list[Term]
    outputs: list[Var]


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


def open_parts(term: Term) -> int:
    """How many of the structures in a term have a variable."""
    found = [term] if type(term) is Struct and not term.ground else []
    for part in found:
        found += [arg for arg in part.args if type(arg) is Struct and not arg.ground]
    return len(found)


class Method(Enum):
    CALL = auto()
    NEGATE = auto()  # its call is ground
    MATCH = auto()  # `=`, with one side ground
    TEST = auto()  # a comparison of ground terms or of numbers, which may be negated
    EVALUATE = auto()
    COUNT = auto()  # `between`
    MEMBER = auto()  # of a ground list
    ASSUME = auto()  # a literal that is given as a number
    SEARCH = auto()  # of a chain
    RANGE = auto()  # `between`, with a call for each number, as a chain
    DELEGATE = auto()


class Comparison(NamedTuple):
    own: Term
    relation: str  # one of < =< > >= = \=
    other: Term
    is_numeric: bool
    is_written_on_terms: bool  # with `@<` or the like

    @property
    def is_order(self) -> bool:
        return self.relation not in ("=", "\\=")


class Search(NamedTuple):
    """A row has its own side of each comparison, and then the inputs of `rest`, which gives the answers."""

    comparisons: list[Comparison]
    others: list[Term]  # the values of the other sides
    width: int  # of a row
    rest: Call
    is_lazy: bool  # whether `rest` has any goal


class Step(NamedTuple):
    method: Method
    goal: Term
    inputs: list[Var]  # the goal's variables that are bound before it
    outputs: list[Var]  # those that it binds
    call: Call | None = None
    search: Search | None = None  # of the rows that `call` gives

    @property
    def callees(self) -> list[Pattern]:
        return [call.pattern for call in (self.call, self.search and self.search.rest) if call]


class Plan(NamedTuple):
    """One branch of one clause, with its head unified with a pattern."""

    entry: Entry
    site: Site
    inputs: list[Term]  # what the caller's values must match
    outputs: list[Term]
    head: Term
    heads: list[Term]  # all those of its clause
    chosen: list[Term]  # the values that tell its choices apart
    steps: list[Step]
    # Terms of a merged head, and the values that they must have together.
    among: tuple[Sequence[Term], Sequence[tuple[Term, ...]]] = ((), ())
    is_kept: bool = False  # whether an answer that holds in every world still gets its atom and rules

    @property
    def derives_all(self) -> bool:
        """Whether it has a merged head, and its call leaves that free to take each of the values."""
        terms, fixed = self.among[0], variables(*self.inputs, *self.heads, *self.chosen)
        return bool(terms) and list(terms) == [v for v in variables(*terms) if v not in fixed]
