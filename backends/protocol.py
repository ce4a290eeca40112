"""What every backend takes and gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple, TypeAlias

from compile.errors import InputError

Semantics: TypeAlias = Literal["well-founded", "credal"]
Number: TypeAlias = float | Fraction
Values: TypeAlias = tuple[bool, ...]  # of the queries
FocalSet: TypeAlias = frozenset[Values]
Masses: TypeAlias = dict[FocalSet, Fraction]

DEFAULT_MAX_NODES = 10_000_000


@dataclass(frozen=True)
class Settings:
    semantics: Semantics = "well-founded"
    exact: bool = False  # results must be `Fraction`s, with no rounding
    samples: int | None = None  # by default, as many as suit the way of sampling
    seed: int = 0
    maxent: bool = False  # a total choice shares its mass equally among its stable models
    condition: bool = False  # condition on there being a stable model
    max_nodes: int = DEFAULT_MAX_NODES  # of a search for a maximum
    patience: float = 100.0  # the seconds of trials after which the planner gives up on a small program
    advice: str = "Fewer queries or observations may bring it within reach."  # which it then gives


class Marginal(NamedTuple):
    """The probabilities that a query is true, and that it is undefined, in the well-founded model."""

    probability: Number
    undefined: Number = 0


class CredalBounds(NamedTuple):
    """The least and the greatest probability of a query, over the stable models."""

    lower: Number
    upper: Number


class Interval(NamedTuple):
    """Certain bounds on a probability that is not known exactly."""

    lower: Fraction
    upper: Fraction


class Width(NamedTuple):
    """How far apart bounds may be. A `relative` width is a share of the lower bound."""

    most: float
    relative: bool = False

    def allows(self, interval: Interval) -> bool:
        lower, upper = interval
        # The bounds must still be near enough once a reader has subtracted their floats.
        return upper - lower + upper / 10**15 <= Fraction(self.most) * (lower if self.relative else 1)

    def __str__(self) -> str:
        return f"{100 * self.most:g}%" if self.relative else f"{self.most:g}"


class Estimate(NamedTuple):
    """A sampled `Marginal`, with a 95% confidence interval for its probability."""

    probability: float
    undefined: float
    interval: tuple[float, float]
    effective_samples: float


Result: TypeAlias = Marginal | CredalBounds | Interval | Estimate


class Solution(NamedTuple):
    """The answers under a semantics of stable models."""

    results: Sequence[Result | None]  # None for a query whose evidence is impossible
    inconsistent: Fraction  # the greatest probability that the total choice has no stable model


class Unsuitable(InputError):
    """This backend does not take this kind of program or question. `sdd` takes them all."""


def conditional(joint: Fraction, evidence: Fraction) -> Marginal | None:
    return Marginal(joint / evidence) if evidence else None


def credal_bounds(
    belief: Fraction, plausibility: Fraction, doubt: Fraction, disbelief: Fraction
) -> CredalBounds | None:
    """The bounds of q given e, from the weights of the total choices in which

    every stable model has q and e; some has q and e; some has e and not q; every one has e and not q.
    """
    if not plausibility and not doubt:
        return None  # the evidence is impossible
    lower = belief / (belief + doubt) if doubt else Fraction(1)
    return CredalBounds(lower, plausibility / (plausibility + disbelief) if plausibility else Fraction(0))
