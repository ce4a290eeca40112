"""The ground program: what grounding produces and every backend reads.

Atoms are the integers from 1. A literal is an atom, or minus an atom for its negation as failure.
An atom that heads no rule is false.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import chain
from typing import NamedTuple, TypeAlias

import numpy as np

from compile.program.columns import NO_HEAD, ChoiceTable, Distribution, Rule, RuleTable
from compile.source import Location

__all__ = [
    "NO_HEAD",
    "ChoiceRule",
    "DisjunctiveRule",
    "Distribution",
    "ExtendedRule",
    "GroundProgram",
    "Observation",
    "Query",
    "Rule",
    "WeightRule",
]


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
    Rules and choices may be given as any sequences, and are held as the tables of `columns`.

    Only answer-set programs have the last three fields, and only the credal planner takes them. Everything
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

    def __post_init__(self) -> None:
        vars(self).update(rules=self.table, choices=self.choice_table)

    @property
    def is_normal(self) -> bool:
        return not (self.extended or self.intervals or self.conditions)

    @property
    def table(self) -> RuleTable:
        return RuleTable.of(self.rules)

    @property
    def choice_table(self) -> ChoiceTable:
        return ChoiceTable.of(self.choices)

    @property
    def literal_count(self) -> int:
        """Of heads and bodies. The work of most passes is in proportion to it."""
        return len(self.table.heads.values) + len(self.table.bodies.values)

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
        return np.flatnonzero(np.bincount(self.table.choices + 1)[1:]).tolist()

    @property
    def targets(self) -> list[int]:
        """The atoms that the queries, the evidence and the constraints read."""
        observations = chain(self.evidence, *self.conditions.values())
        return [*(q.atom for q in self.queries), *(e.atom for e in observations), *self.constraints]
