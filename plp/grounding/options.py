"""How a program is to be read and grounded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from compile.monitor import Monitor
from compile.source import Location
from plp.language.program import Program
from plp.language.terms import Term

DEFAULT_MAX_GROWTH = 100_000

# From a goal and literals that are observed, to each instance of the goal with its probability.
Subquery = Callable[[Term, Sequence[Term], Location], Sequence[tuple[Term, float]]]


@dataclass(frozen=True)
class GroundingOptions:
    herbrand: bool = False  # every variable ranges over the constants
    domain: int | None = None  # pad the constants to so many; implies `herbrand`
    max_growth: int = DEFAULT_MAX_GROWTH  # see `growth.py`
    stable: bool = False  # take in whatever can rule out a stable model
    keep_choices: bool = False  # keep outcomes of probability 0 and 1, since these may be changed later
    merge: bool = False  # let one atom stand for all that are equal to it, at the cost of their names
    keep_derivations: bool = False  # keep every way to derive an atom, and as the clauses are written
    all_heads: bool = False  # name every head of a ground disjunction, even those that nothing reads
    subqueries: "Callable[[Program, GroundingOptions, Monitor], Subquery] | None" = None  # what answers them

    @property
    def over_constants(self) -> bool:
        return self.herbrand or self.domain is not None
