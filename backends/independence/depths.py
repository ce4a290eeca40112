"""What may be beneath an atom whose support is too long to list.

Put the deep atoms in any order in which each comes after all that it reads. A basic node cannot be beneath
one of them if all the deep atoms that take the node in, through a goal that lists it, come later. That
proves, in constant time, that each step of a recursion is independent of the steps before it.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from backends.independence.arrays import greatest, least
from backends.independence.definitions import Definitions
from compile.program import searches
from compile.program.ragged import Ints, Mask, Ragged

ANYWHERE = -1  # in place of a region
LAST = np.iinfo(np.int32).max


class Order(NamedTuple):
    places: Ints  # of deep atoms; several may share one
    births: Ints  # of each basic node: the first place of a goal that takes it in


class Depths:
    def __init__(self, definitions: Definitions, is_deep: Mask, lists: Callable[[Ints], Ragged]) -> None:
        self._definitions, self._is_deep = definitions, is_deep
        atoms = np.flatnonzero(is_deep & (definitions.levels != searches.UNREACHED))
        goals = definitions.goals.take(atoms)
        self._readers, self._goals, self._lists = atoms[goals.owners], goals.values, lists

    def may_hold(self, atom_groups: Ints, atoms: Ints, groups: Ints, nodes: Ints) -> Mask:
        """Whether each basic node may be beneath one of the deep atoms of its group."""
        count = max(atom_groups.max(initial=0), groups.max(initial=0)) + 1

        def is_early(order: Order) -> Mask:
            found: Mask = order.births[nodes] <= greatest(atom_groups, order.places[atoms], count)[groups]
            return found

        found = is_early(self._by_level)
        return found & is_early(self._in_step) if found.any() else found

    @cached_property
    def regions(self) -> Ints:
        """The connected components beneath those deep atoms that are read together with others."""
        goals, count = self._definitions.goals, self._definitions.first_term
        is_deep = self._is_deep[self._goals]
        readers, deep = self._readers[is_deep], self._goals[is_deep]
        has_several = least(readers, deep, count) < greatest(readers, deep, count)
        if not has_several.any():
            return np.broadcast_to(ANYWHERE, count)
        inside = searches.reachable(goals, deep[has_several[readers]])
        edges = inside[goals.owners]
        return np.where(
            inside, searches.components(count, goals.owners[edges], goals.values[edges]), ANYWHERE
        )

    @cached_property
    def _intake(self) -> tuple[Ints, Ints]:
        """Pairs of a deep atom that is itself a goal, and a basic node that one of its own goals lists."""
        is_goal = self._definitions.readers.lengths[self._readers] > 0
        lists = self._lists(self._goals[is_goal])
        return self._readers[is_goal][lists.owners], lists.values

    @cached_property
    def _by_level(self) -> Order:
        return self._order(self._definitions.levels)

    @cached_property
    def _in_step(self) -> Order:
        """An order for recursions that share their choices, and reach them after different numbers of steps.

        No atom takes a node in before all who will are ready to. Those that this leaves stuck come last.
        """
        count, (takers, nodes), is_deep = (
            self._definitions.first_term,
            self._intake,
            self._is_deep[self._goals],
        )
        readers, goals = self._readers[is_deep], self._goals[is_deep]
        # The vertex `count + a` stands for all the deep goals of the atom `a`.
        sources = np.concatenate([goals, count + readers, count + takers, nodes])
        targets = np.concatenate([count + readers, readers, nodes, takers])
        places = searches.levels(
            Ragged.grouped(sources, targets, 2 * count), np.bincount(targets, minlength=2 * count)
        )
        return self._order(np.where(places == searches.UNREACHED, LAST, places)[:count])

    def _order(self, places: Ints) -> Order:
        takers, nodes = self._intake
        return Order(places, least(nodes, places[takers], len(places)))
