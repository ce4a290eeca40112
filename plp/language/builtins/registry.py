"""The one table of built-in predicates.

An entry is a function from an `Engine` and the goal's arguments to the goal's solutions. It has one mode
for each argument:

    ?   any term
    +   a term that must be ground
    @   a term that is inspected as it stands, so binding a variable of it later could change the outcome
    0   a goal that runs in the built-in's place
    :   a goal that runs in its place, with the arguments after it added
    !   a goal of which only the first solution counts
    ^   a goal that is solved apart, and binds nothing

The engine, the analyses and the manual all read this table, so a new built-in is one entry.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias, TypeVar

from compile.errors import InputError
from plp.language.printing import show
from plp.language.terms import NIL, Indicator, Struct, Term, Var, split_list

GOAL_MODES = "0:!^"
INSPECTING_MODES = "@!^"

Literals: TypeAlias = tuple[int, ...]  # a conjunction, over the atoms of the ground program
Equations: TypeAlias = Iterable[tuple[Term, Term]]
# How a goal's solutions are counted: each distinct one, each proof, or as far as one can be the first.
Counting: TypeAlias = Literal["answers", "proofs", "first"]


class Solution(NamedTuple):
    """One way for a goal to succeed: the pairs unify, the literals hold, and then the goals succeed."""

    equations: Equations = ()
    literals: Literals = ()
    goals: Sequence[Term] = ()


class Found(NamedTuple):
    """An instance of a template, and the one literal under which it holds, unless it is certain."""

    term: Term
    literals: Literals


class Unbound(Exception):
    """A built-in needs the value of the arguments at these positions."""

    def __init__(self, *positions: int) -> None:
        self.positions = positions


class Engine(Protocol):
    """What a built-in may ask of the grounder.

    `truth` and `solutions` may abandon the built-in, which is called again once their goal is solved.
    """

    limit: int  # on the new terms of one recursion
    memory: dict[Hashable, Any]  # for a built-in to keep results in, as long as the grounding lasts

    def truth(self, goal: Term) -> bool | int:
        """Whether a goal has a solution: in every world, in none, or where the atom returned holds."""

    def solutions(self, template: Term, goal: Term, counting: Counting) -> Sequence[Found]:
        """A fresh instance of the template for each solution of a goal, in Prolog's order."""

    def any_of(self, bodies: Sequence[Literals]) -> Literals:
        """At most one literal, which holds just when one of these conjunctions does."""

    def exclusive(self, cases: Iterable[Literals]) -> None:
        """Note that no two of these results of `any_of` hold together."""

    def is_exhaustive(self, cases: Sequence[Literals]) -> bool:
        """Whether one of these cases, which exclude each other, is known to hold in every world."""

    def assumptions(self, literals: Literals) -> Mapping[Hashable, object]:
        """Values of variables, such as the outcomes of choices, that hold just when the literals do."""

    def draw(
        self, identifier: Term, values: Sequence[Term], weights: Sequence[Fraction]
    ) -> Mapping[int, Literals]:
        """For the position of each value that a draw may pick, when it does."""

    def probabilities(self, goal: Term, evidence: Sequence[Term]) -> Sequence[tuple[Term, float]]:
        """Each instance of a goal with its probability, given this evidence and no other."""

    def clauses(self, predicate: Indicator | None) -> Iterable[tuple[Term, Term, Term | None]]:
        """The head, body and label of the program's clauses as written, for one predicate or for all."""

    def is_defined(self, predicate: Indicator) -> bool: ...

    def is_own(self, predicate: Indicator) -> bool:
        """Whether the program has its own definition, which replaces any other."""

    def count_number(self, number: Term) -> None:
        """Count a computed number against the limit on growth."""

    def new_list(self, items: Sequence[Term], tail: Term = NIL) -> Term:
        """A list of these items, which is counted against the limit on growth."""

    def data_list(self, items: Sequence[Term]) -> Term:
        """A list that a recursion may walk, as it may one that is written in the program."""

    def count_terms(self, count: int) -> None:
        """Refuse to make so many terms at once, if that is past the limit."""

    def check_order(self, terms: Iterable[Term]) -> None:
        """Warn if ProbLog would order these terms differently."""


Solve: TypeAlias = Callable[..., Iterable[Solution]]  # it raises when it is called, and never as it is read
_Function = TypeVar("_Function", bound=Callable[..., object])


class Builtin(NamedTuple):
    name: str
    modes: str
    solve: Solve
    topic: str = ""  # its row in the manual
    library: str | None = None  # what a program must import to use it

    @property
    def predicate(self) -> Indicator:
        return self.name, len(self.modes)

    @property
    def calls_goals(self) -> bool:
        return not set(GOAL_MODES).isdisjoint(self.modes)


BUILTINS: dict[Indicator, Builtin] = {}
SUCCESS = (Solution(),)


class Topic(NamedTuple):
    """Decorators that add built-ins under one heading. A name that starts with `$` is plp's own."""

    heading: str
    library: str | None = None

    def builtin(self, name: str, *modes: str) -> Callable[[_Function], _Function]:
        """Add a function of the engine and the arguments, at the arity of each string of modes."""
        return self._adding(name, modes, lambda solve: solve)

    def test(self, name: str, *modes: str) -> Callable[[_Function], _Function]:
        """Add a function from the arguments to a truth value."""
        return self._adding(name, modes, lambda holds: lambda _, *args: SUCCESS if holds(*args) else ())

    def relation(self, name: str, *modes: str) -> Callable[[_Function], _Function]:
        """Add a function from the arguments to pairs of terms. Each pair that unifies is a solution."""
        return self._adding(name, modes, lambda pairs: lambda _, *args: [Solution([p]) for p in pairs(*args)])

    def _adding(
        self, name: str, modes: Sequence[str], adapt: Callable[..., Solve]
    ) -> Callable[[_Function], _Function]:
        def add(function: _Function) -> _Function:
            for signature in modes:
                BUILTINS[name, len(signature)] = Builtin(name, signature, adapt(function), *self)
            return function

        return add


def equal(left: Term, right: Term) -> list[Solution]:
    return [Solution([(left, right)])]


def integer_at(position: int, term: Term) -> int:
    match term:
        case int():
            return term
        case Struct(name="-", args=(int(size),)):
            return -size
        case Var():
            raise Unbound(position)
    raise InputError(f"{show(term)} is not an integer")


def items_at(position: int, term: Term) -> list[Term]:
    items, tail = split_list(term)
    if type(tail) is Var:
        raise Unbound(position)
    if tail != NIL:
        raise InputError(f"{show(term)} is not a list")
    return items
