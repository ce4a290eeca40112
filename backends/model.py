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
from math import inf
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias

from backends.protocol import Marginal, Result, Settings, Unsuitable
from compile.monitor import Monitor
from compile.program.ground import Distribution, GroundProgram
from compile.program.structure import is_stratified

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from compile.program.ragged import Ints

    Floats: TypeAlias = NDArray[np.float64]
    Evidence: TypeAlias = NDArray[np.int8]

UNOBSERVED = -1
UNMADE = -1  # in place of an outcome, for a choice whose rule's body is false


@dataclass(frozen=True)
class Request:
    """What a model must be able to do. It answers the program's queries, given the program's evidence."""

    program: GroundProgram
    settings: Settings = Settings()
    observable: Sequence[int] = ()  # the atoms on which each row may add evidence of its own
    varying: bool = False  # the weights may differ from the program's, so their values decide nothing
    worlds: bool = False  # it must be a `WorldModel`, so none of its sums may have a negative term
    seconds: float = inf  # a method that cannot know its cost gives up after about so much work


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
        self, choices: Sequence[Distribution], evidence: Evidence, exact: bool
    ) -> Sequence[Marginal]:
        """The answers for one row of evidence, with every digit right, however small they are.

        They are `Fraction`s if `exact`, and wherever a float cannot hold them. Raises `ImpossibleEvidence`.
        """
        ...


class World(NamedTuple):
    log_probability: float  # joint with the evidence
    outcomes: Ints  # for each choice, the index of its outcome, where the rest comes last; or UNMADE


class WorldModel(Model, Protocol):
    """Both methods take one row of each input, and raise `ImpossibleEvidence`."""

    def best(self, weights: Floats, evidence: Evidence) -> World:
        """The most probable world. A choice counts only if the body of one of its rules holds there."""
        ...

    def sample(self, weights: Floats, evidence: Evidence, count: int, random: np.random.Generator) -> Ints:
        """The `outcomes` of so many independent worlds, a row each, drawn given the evidence."""
        ...


class Offer(NamedTuple):
    """What a method would do for a request. Either function may still raise `LimitError`."""

    seconds: float  # estimated from counts of work and never from the clock, so a plan is repeatable
    reason: str  # the counts behind the estimate, in words
    build: Callable[[], Model]
    solve: Callable[[], Sequence[Result]]  # builds and evaluates once, under the request's settings
    covers: Sequence[int] | None = None  # the indices of the queries that it answers, unless it answers all


class Method(Protocol):
    def offer(self, request: Request, monitor: Monitor) -> Offer:
        """Raises `Unsuitable`, with the reason, if the method does not take the request."""
        ...


def require_two_values(request: Request) -> None:
    """Refuse to give worlds in which an atom may be neither true nor false."""
    if request.worlds and not is_stratified(request.program):
        raise Unsuitable(
            "the program has a cycle through negation, so some worlds may leave an atom undefined\n"
            "'plp check' shows the cycle."
        )
