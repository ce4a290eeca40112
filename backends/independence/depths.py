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
from compile.program.dependency import strong_labels
from compile.program.ragged import Ints, Mask, Ragged

ANYWHERE = -1  # in place of a region


class Order(NamedTuple):
    places: Ints  # of deep atoms; several may share one
    births: Ints  # of each basic node: the first place of a goal that takes it in


class Depths:
    def __init__(
        self, definitions: Definitions, is_deep: Mask, is_basic: Mask, lists: Callable[[Ints], Ragged]
    ) -> None:
        self._definitions, self._is_deep, self._is_basic = definitions, is_deep, is_basic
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
        found = found & is_early(self._in_step) if found.any() else found
        return found & is_early(self._in_rows) if found.any() else found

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
        return _order(self._definitions.levels, *self._intake)

    @cached_property
    def _in_step(self) -> Order:
        """For recursions that share their choices, and reach them after different numbers of steps."""
        is_deep = self._is_deep[self._goals]
        return self._tied(self._readers[is_deep], self._goals[is_deep], *self._intake)

    @cached_property
    def _in_rows(self) -> Order:
        """For a table of atoms whose rows each share a choice. The lists would tie many rows together."""
        goals = self._definitions.goals
        is_basic = self._is_basic[goals.values]
        return self._tied(goals.owners, goals.values, goals.owners[is_basic], goals.values[is_basic])

    def _tied(self, readers: Ints, goals: Ints, takers: Ints, nodes: Ints) -> Order:
        """All who take a node in get one place, and so does whatever lies between them."""
        count = self._definitions.first_term
        sources, targets = np.concatenate([goals, takers, nodes]), np.concatenate([readers, nodes, takers])
        labels = strong_labels(Ragged.grouped(sources, targets, count))
        is_across = labels[sources] != labels[targets]
        sources, targets = labels[sources[is_across]], labels[targets[is_across]]
        places = searches.levels(
            Ragged.grouped(sources, targets, count), np.bincount(targets, minlength=count)
        )
        return _order(places[labels], takers, nodes)


def _order(places: Ints, takers: Ints, nodes: Ints) -> Order:
    return Order(places, least(nodes, places[takers], len(places)))
