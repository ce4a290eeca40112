"""How a program is to be read and grounded."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Flag, auto

from compile.monitor import Monitor
from compile.source import Location
from plp.language.program import Program
from plp.language.terms import Term

DEFAULT_MAX_GROWTH = 100_000

# From a goal and literals that are observed, to each instance of the goal with its probability.
Subquery = Callable[[Term, Sequence[Term], Location], Sequence[tuple[Term, float]]]


class Technique(Flag):
    """What makes grounding quicker, or its result smaller. None of them changes an answer."""

    COPYING = auto()  # of clauses that are ground as written
    COMPILING = auto()
    CLOSURES = auto()
    TAILS = auto()
    JOINS = auto()
    PROJECTION = auto()
    CHAINS = auto()
    FUSION = auto()

    REWRITINGS = CLOSURES | TAILS | JOINS | PROJECTION | CHAINS | FUSION  # these change the derivations
    ALL = COPYING | COMPILING | REWRITINGS


@dataclass(frozen=True)
class GroundingOptions:
    herbrand: bool = False  # every variable ranges over the constants
    domain: int | None = None  # pad the constants to so many; implies `herbrand`
    max_growth: int = DEFAULT_MAX_GROWTH  # see `growth.py`
    # Gives the program whose constants count, where a task grounds one of its own making.
    universe: Callable[[], Program] | None = None
    stable: bool = False  # take in whatever can rule out a stable model
    keep_choices: bool = False  # keep outcomes of probability 0 and 1, since these may be changed later
    merge: bool = False  # let one atom stand for all that are equal to it, at the cost of their names
    keep_relevant: bool = False  # keep the rules of atoms that turn out to be certain: see `relevance.py`
    keep_origins: bool = False  # keep what `origins.py` needs
    all_heads: bool = False  # name every head of a ground disjunction, even those that nothing reads
    techniques: Technique = Technique.ALL
    one_model: bool = False  # take any answer-set program that proves to have one stable model in each world
    uniform: Callable[[], float] | None = None  # random numbers, by which each draw picks just one value
    subqueries: "Callable[[Program, GroundingOptions, Monitor], Subquery] | None" = None  # what answers them

    @property
    def over_constants(self) -> bool:
        return self.herbrand or self.domain is not None
