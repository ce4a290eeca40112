"""How a program is to be read and grounded."""

from dataclasses import dataclass

DEFAULT_MAX_GROWTH = 100_000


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

    @property
    def over_constants(self) -> bool:
        return self.herbrand or self.domain is not None
