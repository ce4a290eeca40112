"""What the functions for best worlds, explanations and decisions return."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from plp.tasks.answers import ByAtom
from plp.tasks.precision import Reported


class _KeyedByAtoms:
    """A result in whose dictionaries an atom is found however it is spaced."""

    def __post_init__(self) -> None:
        vars(self).update({name: ByAtom(value) for name, value in vars(self).items() if type(value) is dict})


@dataclass(frozen=True)
class Assignment(_KeyedByAtoms):
    """Truth values of atoms, and the probability that they hold together with the evidence.

    It has a `log_bound` only if a search stopped at a limit. It is then just the best that was found, and
    no assignment has a `log_probability` above that bound.
    """

    probability: Reported
    log_probability: float
    world: dict[str, bool]
    log_bound: float | None = None


class Share(NamedTuple):
    """What the utilities of one literal add to a strategy's: `expected` is `value` times `probability`."""

    value: float | Fraction
    probability: Reported
    expected: float | Fraction


@dataclass(frozen=True)
class Strategy(_KeyedByAtoms):
    """Decisions, their expected utility given the evidence, and each literal's share in it.

    It has a `bound` only if a search stopped at a limit. It is then just the best that was found, has no
    `shares`, and no strategy has a `utility` above that bound.
    """

    utility: float | Fraction
    decisions: dict[str, bool]
    shares: dict[str, Share]
    bound: float | None = None


class Origin(NamedTuple):
    """Where a rule is written, and the probability that it gives, if it gives one."""

    file: str | None
    line: int | None
    probability: Reported | None


@dataclass(frozen=True)
class Step:
    """One rule's part in a derivation.

    A negation needs a step for each of its atom's rules, in which that `rule_fails`. In a step that
    `is_case`, the proof leaves some premise open, and other steps cover the other cases.
    """

    conclusion: str
    premises: tuple[str, ...]
    origin: Origin
    rule_fails: bool = False
    is_case: bool = False


@dataclass(frozen=True)
class Proof:
    """Outcomes and denials that make a query true, their prior probability, and how the query follows."""

    probability: Reported
    literals: tuple[str, ...]
    steps: tuple[Step, ...] = field(repr=False)


@dataclass(frozen=True)
class Explanation(_KeyedByAtoms):
    """A query's probability given the evidence, its best proofs, and what that probability depends on.

    `influence` is its derivative in each parameter, the largest first, and `origins` says where those are.
    Unless `is_best`, the search stopped at a limit, and there may be better or smaller proofs.
    """

    query: str
    probability: Reported
    proofs: tuple[Proof, ...]
    influence: dict[str, float]
    origins: dict[str, Origin] = field(repr=False)
    is_best: bool = True
