"""Tables of one variable, through which atoms are observed and asked about.

Evidence goes in as zeros in such a table, and the table's context is its variable's marginal.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from backends.jtree.network import Condition, Factors, Network
from backends.jtree.plan import Leaves, Plan
from backends.jtree.templates import Given, Source, values_of
from backends.kernels import Array
from backends.numbers import PLAIN
from compile.program.ragged import Ints, Mask, Ragged, offsets_of


class Indicators(NamedTuple):
    """An indicator table for each variable that holds some of a list of atoms."""

    source: Source
    entries: Ragged  # of each table. They are numbered together.
    tables: Ints  # of each atom
    members: Ragged  # for each atom, the entries in which it holds

    def take(self, atoms: Ints) -> "Indicators":
        return self._replace(tables=self.tables[atoms], members=self.members.take(atoms))

    def leaves(self, plan: Plan) -> Iterator[tuple[Ints, Ints]]:
        """For each size, the atoms' tables as the plan numbers them, and a row of entries for each."""
        is_used = np.zeros(len(self.entries.values), bool)
        is_used[self.entries.offsets[self.tables]] = True
        for leaves in filter(self._owns, plan.leaves):
            if len(rows := np.flatnonzero(is_used[leaves.starts[:, 0]])):
                yield leaves.first + rows, leaves.starts[rows] + np.arange(leaves.template.shape[0])

    def numbers(self, plan: Plan) -> Ints:
        """The atoms' tables, as the plan numbers them."""
        return np.concatenate([np.zeros(0, np.intp), *(tables for tables, _ in self.leaves(plan))])

    def spread(self, amounts: Array) -> Array:
        """For each entry and row, the sum of the amounts of the atoms that hold in it."""
        return PLAIN.gather(amounts[self.members.owners], self.members.values, len(self.entries.values))

    def allowed(self, evidence: Array) -> Array:
        """For each entry and row, 1 if it agrees with the atoms' evidence, which is 1, 0 or unobserved."""
        true, false = (evidence == 1).astype(np.int32), (evidence == 0).astype(np.int32)
        needed = PLAIN.gather(true, self.tables, len(self.entries))[self.entries.owners]
        return np.asarray(self.spread(true - false) == needed, float)

    def holds(self, plan: Plan, chosen: Ints) -> Mask:
        """For each atom and world, whether it holds, given the entry of each of the plan's tables there."""
        is_chosen = np.zeros((len(self.entries.values), chosen.shape[1]), np.int8)
        for tables, entries in self.leaves(plan):
            np.put_along_axis(is_chosen, entries[:, :1] + chosen[tables], 1, 0)
        return PLAIN.gather(is_chosen[self.members.values], self.members.owners, len(self.tables)) > 0

    def _owns(self, leaves: Leaves) -> bool:
        return isinstance(leaves.template, Given) and leaves.template.source == self.source


def with_indicators(
    network: Network, conditions: Sequence[Condition], source: Source
) -> tuple[Network, Indicators]:
    owners, masks = zip(*conditions, strict=True) if conditions else ((), ())
    variables, tables = np.unique(np.array(owners, np.intp), return_inverse=True)
    sizes = np.array(network.sizes)[variables]
    offsets = offsets_of(sizes)
    factors = [
        Factors(Given((size,), source), variables[sizes == size, None], offsets[:-1][sizes == size, None])
        for size in sorted(set(sizes.tolist()))
    ]
    numbers = {mask: number for number, mask in enumerate(dict.fromkeys(masks))}
    values = Ragged.of([values_of(mask, mask.bit_length()) for mask in numbers])
    values = values.take(np.fromiter(map(numbers.__getitem__, masks), np.intp, len(masks)))
    members = values.with_values(values.values + offsets[tables][values.owners])
    indicators = Indicators(source, Ragged(offsets, np.arange(offsets[-1])), tables, members)
    return replace(network, factors=[*network.factors, *factors]), indicators
