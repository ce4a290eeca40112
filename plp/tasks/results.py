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
    `is_case`, the proof leaves some premise open, and other steps cover the other cases. One that
    `is_certain` rests on no choice. The step of a built-in has no place in its `origin`.
    """

    conclusion: str
    premises: tuple[str, ...]
    origin: Origin
    rule_fails: bool = False
    is_case: bool = False
    is_certain: bool = False
    bindings: dict[str, str] = field(default_factory=dict, hash=False)  # of the rule's named variables


@dataclass(frozen=True)
class Proof:
    """Outcomes and denials that make a query true, their prior probability, and how the query follows."""

    probability: Reported
    literals: tuple[str, ...]
    steps: tuple[Step, ...] = field(repr=False)


class Importance(NamedTuple):
    """An outcome's probability given the query and the evidence, and the query's given the outcome or not.

    Each is None if what it is conditioned on is impossible.
    """

    posterior: Reported | None
    if_true: Reported | None
    if_false: Reported | None


@dataclass(frozen=True)
class Explanation(_KeyedByAtoms):
    """A query's probability given the evidence, its best proofs, and what that probability depends on.

    `influence` is its derivative in each parameter, the largest first. `importance` has further measures of
    those, and `origins` says where they are. If exact inference is out of reach, all three are empty, and the
    `probability` is None but certainly lies from `lower` to `upper`. `proof_count` is the number of all
    minimal proofs, where it is known.
    Unless `is_best`, the search stopped at a limit, and there may be better or smaller proofs.
    """

    query: str
    probability: Reported | None
    proofs: tuple[Proof, ...]
    influence: dict[str, float]
    origins: dict[str, Origin] = field(repr=False)
    is_best: bool = True
    proof_count: int | None = None
    importance: dict[str, Importance] = field(default_factory=dict, repr=False)
    lower: Reported | None = None
    upper: Reported | None = None
