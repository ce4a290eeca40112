"""Checked families, ready to compose.

Rows and relations say what the child does for each configuration of its parents, but composition
asks about sets of configurations. They are expanded for just the sets that the parents can take.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from math import prod
from typing import Literal, get_args

from bn.errors import BeliefError, listing
from bn.sets import bitsets
from bn.sets.bitsets import Bitset
from bn.sets.focal import Conditional, FocalSets, summed
from bn.sets.frame import Frame, Variable, look_up
from bn.sets.limits import Budget, cost
from bn.sets.masses import Weigh, Weight

Expansion = Literal["ballooning", "boxed"]
EXPANSIONS: tuple[Expansion, ...] = get_args(Expansion)


@dataclass(frozen=True)
class Factor(ABC):
    """A family on `frame`: the variables of `given`, which are the parents, then its own nodes."""

    frame: Frame
    given: Frame

    @property
    def parents(self) -> tuple[str, ...]:
        return self.given.names

    @property
    def nodes(self) -> tuple[str, ...]:
        """One node, or several if this is their joint assignment."""
        return self.frame.names[len(self.parents) :]

    @property
    def width(self) -> int:
        """The number of configurations of the nodes."""
        return self.frame.size // self.given.size

    def bind(self, variables: Mapping[str, Variable]) -> "Factor":
        """Reuse this family in another network."""
        for variable in self.frame.variables:
            if look_up(variables, variable.name) != variable:
                raise BeliefError(
                    f"it was made for {variable.name} with the values ({listing(variable.values)})"
                )
        return self

    @property
    @abstractmethod
    def can_be_vacuous(self) -> bool:
        """Whether the whole frame has mass."""

    @property
    @abstractmethod
    def is_precise(self) -> bool:
        """Whether the nodes take single values, if the parents do."""

    def check_size(self, parent_sets: Collection[Bitset], budget: Budget) -> None:
        """Refuse an expansion that would not fit."""
        budget.check(sum(self.count(key) * cost(bitsets.span(key) * self.width) for key in parent_sets))

    def count(self, parent_set: Bitset) -> int:
        """How many focal sets to expect over one parent set."""
        return 1

    @abstractmethod
    def conditional(self, parent_sets: Collection[Bitset], weigh: Weigh) -> Conditional:
        """The family's focal sets over each parent set. Over a set left out, the node is vacuous."""


@dataclass(frozen=True)
class MassFactor(Factor):
    table: FocalSets

    @property
    def can_be_vacuous(self) -> bool:
        return self.frame.whole in self.table.masses

    @property
    def is_precise(self) -> bool:
        singletons = [low for low, bits in self.table.masses if bits == 1]
        is_covered = len({index // self.width for index in singletons}) == self.given.size
        return is_covered and len(singletons) == len(self.table.masses)

    def conditional(self, parent_sets: Collection[Bitset], weigh: Weigh) -> Conditional:
        return self.table.weighed(weigh).conditional(self.given)


@dataclass(frozen=True)
class RelationFactor(Factor):
    relation: Bitset
    mass: Fraction

    @property
    def can_be_vacuous(self) -> bool:
        return self.mass < 1

    @property
    def is_precise(self) -> bool:
        return self.mass == 1 and bitsets.size(self.relation) == self.given.size

    def conditional(self, parent_sets: Collection[Bitset], weigh: Weigh) -> Conditional:
        branches = [(self.relation, self.mass), (self.frame.whole, 1 - self.mass)]
        weighed = [(allowed, weigh(mass)) for allowed, mass in branches if mass]
        _, join = self.given.join(self.frame)
        return {
            key: list(summed((join(key, allowed), w) for allowed, w in weighed).items())
            for key in parent_sets
        }


@dataclass(frozen=True)
class RowFactor(Factor):
    rows: tuple[FocalSets, ...]  # one for each configuration of the parents
    expansion: Expansion

    @property
    def can_be_vacuous(self) -> bool:
        return all(row.frame.whole in row.masses for row in self.rows)

    @property
    def is_precise(self) -> bool:
        return all(bits == 1 for row in self.rows for _, bits in row.masses)

    def draws(self, weigh: Weigh) -> list[Mapping[int, Weight]]:
        """The rows, with each set as the bits of an integer."""
        return [{bits << low: weigh(mass) for (low, bits), mass in row.masses.items()} for row in self.rows]

    def pooled(self, observed: Bitset) -> "RowFactor":
        """The family with one value in place of all that are not observed."""
        others = bitsets.complement(observed, self.width)
        if bitsets.size(others) <= 1:
            return self

        def pool(focal: Bitset) -> Bitset:
            inside = bitsets.intersection(focal, observed)
            return inside if inside == focal else bitsets.union(inside, (others[0], 1))

        rows = (
            FocalSets(r.frame, summed((pool(f), mass) for f, mass in r.masses.items())) for r in self.rows
        )
        return replace(self, rows=tuple(rows))

    def conditional(self, parent_sets: Collection[Bitset], weigh: Weigh) -> Conditional:
        rows = self.draws(weigh)
        return {key: self._expand(key, rows) for key in parent_sets}

    def count(self, parent_set: Bitset) -> int:
        """Exact for ballooning, and an upper bound for boxes."""
        choices = prod(len(self.rows[parent].masses) for parent in bitsets.members(parent_set))
        return choices if self.expansion == "ballooning" else min(choices, 2**self.width - 1)

    def _expand(self, parent_set: Bitset, rows: list[Mapping[int, Weight]]) -> list[tuple[Bitset, Weight]]:
        """Draw a set from each parent's row, independently, and unite the draws.

        Ballooning keeps each draw beside its own parent. A box pools them, and gives the pool to all.
        """
        parents, boxed = bitsets.members(parent_set), self.expansion == "boxed"
        offsets = [(parent - parents[0]) * self.width for parent in parents]
        unions: Mapping[int, Weight] = {0: 1}
        for parent, offset in zip(parents, offsets, strict=True):
            draws = [(draw if boxed else draw << offset, w) for draw, w in rows[parent].items()]
            unions = summed((union | draw, v * w) for union, v in unions.items() for draw, w in draws)
        _, copies = bitsets.of(offsets if boxed else [0])
        return [(bitsets.shifted(union * copies, parents[0] * self.width), w) for union, w in unions.items()]
