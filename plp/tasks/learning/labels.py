"""The clauses whose probabilities are to be learned: `t(_)::`, `t(0.3)::` and `t(_,X)::`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from compile.errors import InputError, PlpError
from compile.program.ground import Distribution
from plp.language.printing import show
from plp.language.probabilities import STAND_IN, StandIn, distribution, probability
from plp.language.program import Clause, Program, gather
from plp.language.terms import Struct, Term, Var, arguments, indicator, is_ground, variables
from plp.language.unification import Bindings, substitute


def is_learnable(label: Term) -> bool:
    return type(label) is Struct and indicator(label)[0] == "t"


@dataclass(frozen=True, eq=False)
class Learnable:
    """A clause with at least one label `t(...)`."""

    clause: Clause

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
        """The clause with probabilities that allow every outcome, and that lead back to this `number`."""
        clause = self.clause
        share = Struct("/", (1, len(clause.heads) + 1))
        labels = (Struct(STAND_IN, (share, number, *self.keys)), *[share] * (len(clause.heads) - 1))
        chances = None if self.keys else distribution([probability(label) for label in labels])
        used = tuple(variables(*clause.heads, *clause.body))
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
    return [Learnable(clause) for clause in program.outline if any(map(is_learnable, clause.labels))]


def with_stand_ins(program: Program, learnables: list[Learnable]) -> Program:
    """The program in a form that can be grounded."""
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
