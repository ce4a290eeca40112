"""The compiled model: what every exact method builds, and every task runs.

A model holds arrays only, so it can be pickled and used from several threads. Its inputs have a row
for each case:

- `weights` has the outcome columns of `ChoiceTable`. Each choice's weights sum to 1.
- `evidence` has a column for each observable atom: 1, 0 or `UNOBSERVED`.

Either may have a single row, which then serves every row of the other. A model keeps its own memory
bounded, by taking the rows in chunks.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import fsum
from typing import Literal, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from backends.numbers import Logarithms
from backends.protocol import Marginal, Settings, Unsuitable
from compile.monitor import Monitor
from compile.program.columns import ChoiceTable
from compile.program.ground import Distribution, GroundProgram
from compile.program.ragged import Ints

Floats: TypeAlias = NDArray[np.float64]
Evidence: TypeAlias = NDArray[np.int8]

EXPECTED_RUNS = 30
UNOBSERVED = -1
UNMADE = -1  # in place of an outcome, for a choice whose rule's body is false


@dataclass(frozen=True)
class Request:
    """What a model must be able to do. It answers the program's queries, given the program's evidence."""

    program: GroundProgram
    settings: Settings = Settings()
    observable: Sequence[int] = ()  # the atoms on which each row may add evidence of its own
    varying: bool = False  # the weights may differ from the program's, so their values decide nothing
    sampled: bool = False  # the model must give samples
    circuit: bool = False  # the model must be a `CircuitModel`, whose layers another library can run
    has_rivals: bool = False  # other methods are raced on it too
    # The variables of a maximum: the values of the queries, with the rest summed out; all the choices;
    # or the `decisions`, for the greatest sum of each query's probability times its utility.
    maximised: Literal["queries", "choices", "decisions"] | None = None
    decisions: Sequence[int] = ()  # choices with even chances. One with several heads takes one of them.
    utilities: Sequence[Fraction] = ()

    @property
    def needs_worlds(self) -> bool:
        """Then each term of each sum must stand for some worlds, and so none may be negative."""
        return self.sampled or self.maximised == "choices"

    @property
    def runs(self) -> int:
        """How often the model is likely to be run, which says how much a cheaper one is worth."""
        return EXPECTED_RUNS if self.varying or len(self.observable) else 1


class Evaluation(NamedTuple):
    """A row with impossible evidence has NaN for its answers, and -inf for the logarithm."""

    probabilities: Floats  # (rows, queries): that each is true, given the evidence
    log_evidence: Floats  # (rows,): of the program's evidence together with the row's


class Model(Protocol):
    def evaluate(self, weights: Floats, evidence: Evidence) -> Evaluation: ...

    def gradient(self, weights: Floats, evidence: Evidence, adjoint: Evaluation) -> Floats:
        """By row, the gradient in the weights of the sum of `adjoint` times `evaluate`.

        Only the differences between the columns of one choice have a meaning, since its weights sum to 1.
        They are right at weights of 0 too. A row with impossible evidence is NaN.
        """
        ...

    def marginals(
        self, choices: Sequence[Distribution], evidence: Evidence, exact: bool, monitor: Monitor | None = None
    ) -> Sequence[Marginal]:
        """The answers for one row of evidence, with every digit right, however small they are.

        They are `Fraction`s if `exact`, and wherever a float cannot hold them. Raises `ImpossibleEvidence`.
        """
        ...


class Sampler(Model, Protocol):
    """The model of a request that is `sampled`."""

    def sample(self, weights: Floats, evidence: Evidence, count: int, random: np.random.Generator) -> Ints:
        """For one row of each input, the outcome of each choice in so many independent worlds, a row each.

        A choice is `UNMADE` where the evidence says nothing about it. Raises `ImpossibleEvidence`.
        """
        ...


class Optimum(NamedTuple):
    """The best values of some variables: 1 or 0 for a query, and for a choice the index of its outcome.

    The rest is the last outcome. A choice is `UNMADE`, and weighs 1, unless a body of its rules holds.
    Decisions have their outcomes among those of all the choices. Their `value` is left at 0.
    """

    value: float  # the logarithm of their probability together with the evidence
    values: Ints
    bound: float | None = None  # on the value of any other, if a search has not finished
    gap: float | None = None  # for decisions in its place: the utility that another strategy may gain

    @classmethod
    def of_world(cls, choices: ChoiceTable, outcomes: Ints) -> Optimum:
        made = np.flatnonzero(outcomes != UNMADE)
        with (numbers := Logarithms()).guarded():
            return cls(
                fsum(numbers.weights(choices)[choices.weights.offsets[made] + outcomes[made]]), outcomes
            )


class Relaxed(Protocol):
    """Upper bounds on the best values of the queries, from an order that may take a maximum before a sum.

    That needs no more width than marginals do. Park and Darwiche (2003) guide a search with such bounds.
    """

    seconds: float  # for a row

    def __call__(self, values: Ints) -> Floats:
        """For each row of the queries' values, which are 1, 0 or -1 for free, the logarithm of a bound.

        It is exact for a row in which no query is free.
        """
        ...


class PartlySuitable(Unsuitable):
    """A method has a model of only some of the queries, and the others need much less of the program."""

    queries: Ints
    model: Model


def evaluated(
    build: Callable[[Request, Monitor], Model], request: Request, monitor: Monitor
) -> Sequence[Marginal]:
    """The answers of the model that a method builds, for the program's own probabilities."""
    model, unseen = build(request, monitor), np.full(len(request.observable), UNOBSERVED, np.int8)
    with monitor.stage("evaluate"):
        return model.marginals(request.program.choice_table, unseen, request.settings.exact, monitor)
