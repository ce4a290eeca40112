"""The ground program: what grounding produces and every backend reads.

Atoms are the integers from 1. A literal is an atom, or minus an atom for its negation as failure.
An atom that heads no rule is false.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import chain
from math import lcm
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from compile.source import Location

if TYPE_CHECKING:
    from compile.program.columns import ChoiceTable, RuleTable

NO_HEAD = 0


class Distribution:
    """The probabilities of a choice's outcomes. With probability `rest`, it has none of them.

    Instances of one clause share one object, so the conversions below are paid once.
    """

    __slots__ = ("floats", "has_certainty", "probabilities", "rest")

    def __init__(self, probabilities: Iterable[Fraction]) -> None:
        self.probabilities = tuple(probabilities)
        scale = lcm(*[p.denominator for p in self.probabilities])
        shares = [p.numerator * (scale // p.denominator) for p in self.probabilities]
        left = scale - sum(shares)
        self.rest = Fraction(left, scale)
        self.floats = tuple([share / scale for share in (*shares, left)])  # the rest comes last
        self.has_certainty = 0 in shares or scale in shares  # some outcome never or always happens

    def __repr__(self) -> str:
        return f"Distribution({', '.join(map(str, self.probabilities))})"


class Rule(NamedTuple):
    """When the body holds, so does the head for the outcome of the choice.

    A rule with no choice has one head. Otherwise it has one for each outcome, and `NO_HEAD` for an
    outcome that derives nothing of interest. Several rules may share a choice.
    """

    heads: tuple[int, ...]
    body: tuple[int, ...]
    choice: int | None = None
    location: Location | None = None


class DisjunctiveRule(NamedTuple):
    """When the body holds, so does some head, and a stable model has no more of them than it needs."""

    heads: tuple[int, ...]
    body: tuple[int, ...]


class ChoiceRule(NamedTuple):
    """When the body holds, a stable model may have any of the heads. No probability is involved."""

    heads: tuple[int, ...]
    body: tuple[int, ...]


class WeightRule(NamedTuple):
    """The head holds when the weights, all positive, of the body's true literals add up to the bound."""

    head: int
    body: tuple[int, ...]
    weights: tuple[int, ...]
    bound: int

    @property
    def heads(self) -> tuple[int, ...]:
        return (self.head,)


ExtendedRule: TypeAlias = DisjunctiveRule | ChoiceRule | WeightRule


class Query(NamedTuple):
    name: str
    atom: int


class Observation(NamedTuple):
    name: str
    atom: int
    value: bool
    location: Location | None = None

    def __str__(self) -> str:
        return f"{self.name} is {'true' if self.value else 'false'}"


@dataclass(frozen=True, eq=False)
class GroundProgram:
    """Rules over independent choices, with the questions that are asked of them.

    `choices` and the range of atoms may have entries that no rule uses. Auxiliary atoms have no name.
    A large program holds its rules and choices as the tables of `columns`. A small one holds lists,
    and is answered before NumPy would have loaded.

    Only answer-set programs have the last three fields, and only `backends.stable` reads them. Everything
    else takes a program that `is_normal`.
    """

    atom_count: int
    names: Mapping[int, str]
    rules: Sequence[Rule]
    choices: Sequence[Distribution]
    queries: Sequence[Query] = ()
    evidence: Sequence[Observation] = ()
    constraints: Sequence[int] = ()  # atoms that no stable model may contain
    extended: Sequence[ExtendedRule] = ()
    # The least and the greatest probability of a one-headed choice. `choices` has a value between them.
    intervals: Mapping[int, tuple[Fraction, Fraction]] = field(default_factory=dict)
    # The further evidence of single queries, by their names.
    conditions: Mapping[str, Sequence[Observation]] = field(default_factory=dict)

    @property
    def is_normal(self) -> bool:
        return not (self.extended or self.intervals or self.conditions)

    @cached_property
    def table(self) -> "RuleTable":
        from compile.program.columns import RuleTable

        return RuleTable.of(self.rules)

    @cached_property
    def choice_table(self) -> "ChoiceTable":
        from compile.program.columns import ChoiceTable

        return ChoiceTable.of(self.choices)

    @cached_property
    def definitions(self) -> dict[int, list[Rule]]:
        """The rules that can derive each atom."""
        found: dict[int, list[Rule]] = {}
        for rule in self.rules:
            for head in rule.heads if len(rule.heads) == 1 else dict.fromkeys(rule.heads):
                if head in found:
                    found[head].append(rule)
                elif head != NO_HEAD:
                    found[head] = [rule]
        return found

    @cached_property
    def used_choices(self) -> list[int]:
        if isinstance(self.rules, list | tuple):
            return sorted({rule.choice for rule in self.rules if rule.choice is not None})
        import numpy as np

        return np.flatnonzero(np.bincount(self.table.choices + 1)[1:]).tolist()

    @property
    def targets(self) -> list[int]:
        """The atoms that the queries, the evidence and the constraints read."""
        observations = chain(self.evidence, *self.conditions.values())
        return [*(q.atom for q in self.queries), *(e.atom for e in observations), *self.constraints]
