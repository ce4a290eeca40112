"""What is to be learned: the clauses labelled `t(_)::`, `t(0.3)::` or `t(_,X)::`, and their parameters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from compile.errors import InputError, PlpError
from compile.program.ground import Distribution
from compile.program.ragged import Ints, Mask, Ragged
from plp.language.asp.forms import Probabilistic
from plp.language.asp.program import AnswerSetProgram
from plp.language.printing import show
from plp.language.probabilities import STAND_IN, StandIn, distribution, probability
from plp.language.program import Clause, Program, gather
from plp.language.terms import Struct, Term, Var, arguments, indicator, is_ground, variables
from plp.language.unification import Bindings, substitute

if TYPE_CHECKING:
    from backends.model import Floats

LEAST_DRAW = 0.2  # of a random weight, against a greatest of 1, so that no start lies near an edge
LEAST_LEFT = 0.1  # of a family's mass, for the outcomes that have no start, however much the others take


def is_learnable(label: Term) -> bool:
    return type(label) is Struct and indicator(label)[0] == "t"


@dataclass(frozen=True, eq=False)
class Learnable:
    """A clause with at least one label `t(...)`."""

    clause: Clause
    statement: Probabilistic | None = None  # what the clause stands for, in an answer-set program

    @cached_property
    def keys(self) -> tuple[Var, ...]:
        """The variables that the labels depend on. Each of their values has parameters of its own."""
        bound = variables(*self.clause.heads, *self.clause.body)
        for label in filter(is_learnable, self.clause.labels):
            for variable in variables(*arguments(label)[1:]):
                if variable not in bound and not variable.name.startswith("_"):
                    message = f"{variable} occurs only in the label, so nothing binds it"
                    raise InputError(message, self.clause.location.at(variable.name))
        return tuple(variable for variable in variables(*self.clause.labels) if variable in bound)

    def with_stand_ins(self, number: int) -> Clause:
        return standing_in(self.clause, number, *self.keys)


def standing_in(clause: Clause, *terms: Term) -> Clause:
    """The clause with probabilities that allow every outcome, and that lead back to these terms."""
    share = Struct("/", (1, len(clause.heads) + 1))
    labels = (Struct(STAND_IN, (share, *terms)), *[share] * (len(clause.heads) - 1))
    chances = None if variables(*terms) else distribution([probability(label) for label in labels])
    used = tuple(variables(*clause.heads, *clause.body, *terms))
    return replace(clause, labels=labels, distribution=chances, variables=used)


class Family(NamedTuple):
    """The parameters of one clause for one value of its keys. They are one distribution, over its heads."""

    learnable: Learnable
    key: tuple[Term, ...]

    @property
    def bindings(self) -> Bindings:
        return dict(zip(self.learnable.keys, self.key, strict=False))

    def stated(self) -> list[Fraction | None]:
        """For each head, its fixed probability or its start. None if it has neither."""
        clause = self.learnable.clause
        try:
            values = [_stated(substitute(label, self.bindings)) for label in clause.labels]
            pairs = zip(values, clause.labels, strict=True)
            distribution([value or Fraction() for value, label in pairs if not is_learnable(label)])
        except PlpError as error:
            raise type(error)(error.message, clause.location) from None
        return values


def _stated(label: Term) -> Fraction | None:
    if not is_learnable(label):
        return probability(label)
    start = arguments(label)[0]
    if not is_ground(start):
        return None
    if not 0 <= (value := probability(start)) <= 1:
        raise InputError(f"the start of {show(label)} is outside [0, 1]")
    return value


def find_learnables(program: Program) -> list[Learnable]:
    if isinstance(program, AnswerSetProgram):
        from plp.language.asp.labels import as_clause, is_learned

        own = (s for s in program.statements if type(s) is Probabilistic and is_learned(s.labels))
        return [Learnable(as_clause(statement), statement) for statement in own]
    return [Learnable(clause) for clause in program.outline if any(map(is_learnable, clause.labels))]


def with_stand_ins(program: Program, learnables: list[Learnable]) -> Program:
    """The program in a form that can be grounded."""
    if isinstance(program, AnswerSetProgram):
        standing = {
            id(old.statement): old.statement._replace(stand_ins=old.with_stand_ins(number).labels)
            for number, old in enumerate(learnables)
            if old.statement
        }
        statements = tuple(standing.get(id(old), old) for old in program.statements)
        return replace(program, statements=statements)
    changed: dict[object, Clause] = {
        learnable.clause: learnable.with_stand_ins(number) for number, learnable in enumerate(learnables)
    }
    return replace(program, clauses=gather(changed.get(part, part) for part in program.parts))


def family_of(chances: Distribution, learnables: list[Learnable]) -> Family | None:
    """The family that a ground choice of `with_stand_ins` draws from, or None if the choice is fixed."""
    first = chances.probabilities[0]
    if not isinstance(first, StandIn):
        return None
    number, *key = first.terms
    assert isinstance(number, int)
    return Family(learnables[number], tuple(key))


@dataclass(frozen=True, eq=False)
class Space:
    """A vector has an entry for each head of each family, and after them one for "no head", its rest.

    The `free` entries of a family share whatever its other entries, which are fixed, leave of 1.
    """

    stated: Ragged  # a row for each family: the fixed probabilities, the starts, and NaN for neither
    free: Mask
    mass: Floats  # what the free entries of each family share
    left: Floats  # what its starts leave of that, which floats would round away beside a start near 1

    @classmethod
    def of(cls, families: Sequence[Family]) -> Space:
        """Every rest is free."""
        stated, free, mass, left = [], [], [], []
        for family in families:
            values, learned = family.stated(), list(map(is_learnable, family.learnable.clause.labels))
            fixed = sum(value or 0 for value, is_free in zip(values, learned, strict=True) if not is_free)
            stated.append([np.nan if value is None else float(value) for value in (*values, None)])
            free += [*learned, True]
            mass.append(float(max(1 - fixed, 0)))
            left.append(float(max(1 - sum(filter(None, values)), 0)))
        return cls(Ragged.of(stated, np.float64), np.array(free, bool), np.array(mass), np.array(left))

    @property
    def rests(self) -> Ints:
        return self.stated.offsets[1:] - 1

    def without_rests(self, families: Mask) -> Space:
        """The space in which some head of each of these families always holds."""
        stated, free = self.stated.values.copy(), self.free.copy()
        stated[self.rests[families]], free[self.rests[families]] = 0, False
        return replace(self, stated=self.stated.with_values(stated), free=free)

    def totals(self, values: Floats) -> Floats:
        """The sum of each family's entries."""
        return np.asarray(np.bincount(self.stated.owners, values, len(self.stated)), float)

    def spread(self, by_family: NDArray[Any]) -> NDArray[Any]:
        return by_family[self.stated.owners]

    def shares(self, weights: Floats, otherwise: Floats) -> Floats:
        """The vector whose free entries are in proportion to `weights`, in each family that has any."""
        totals = self.spread(self.totals(np.where(self.free, weights, 0)))
        scaled = np.divide(weights * self.spread(self.mass), totals, out=otherwise.copy(), where=totals > 0)
        return np.where(self.free, scaled, self.stated.values)

    def draw(self, random: np.random.Generator) -> Floats:
        """A random vector in which every free outcome is possible."""
        weights = random.uniform(LEAST_DRAW, 1, len(self.free))
        return self.shares(weights, weights)

    def start(self, guess: Floats) -> Floats:
        """The starts that the program states. Outcomes without one divide what is left, as `guess` does."""
        stated = self.stated.values
        unstated = np.where(np.isnan(stated), guess, 0)
        has_open_head = self.totals(np.isnan(stated)) > np.isnan(stated[self.rests])
        left = np.where(has_open_head & (self.left == 0), LEAST_LEFT * self.mass, self.left)
        scale = np.divide(left, totals := self.totals(unstated), out=np.zeros_like(left), where=totals > 0)
        return self.shares(np.nan_to_num(stated) + unstated * self.spread(scale), guess)

    def even_start(self) -> Floats:
        """As `start`, with equal shares. Among several heads, the rest gets one only if all have starts."""
        unstated_heads = self.totals(np.isnan(self.stated.values)) > 1
        space = self.without_rests(unstated_heads & (self.stated.lengths > 2))
        return space.start(space.shares(ones := np.ones(len(self.free)), ones))
