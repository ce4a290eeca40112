"""The proof that two goals are independent: their supports, the choices beneath them, do not meet.

To list every support would take quadratic time, so a node is of one of three kinds.

- A *basic* node is a choice, or an atom through which alone everything beneath it is read. It is its own
  support, and is never looked into.
- A *shallow* atom has its support listed, as basic nodes. The list leaves out those that only one lower atom
  reads: whatever shares them shares that atom, and so the rest of its list too.
- A *deep* atom has no list. `Depths` says what may be beneath it.

Put the deep atoms in any order in which each comes after all that it reads. A basic node cannot be beneath
one of them if all the deep atoms that take the node in, through a goal that lists it, come later. That
proves, in constant time, that each step of a recursion is independent of the steps before it.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from backends.independence.arrays import flagged, greatest, least, stable_order
from backends.independence.definitions import Definitions
from backends.independence.formulas import Costs, Formulas
from compile.program import searches
from compile.program.ragged import Ints, Mask, Ragged, distinct, offsets_of, paired, ranges, unpaired
from compile.program.searches import strong_labels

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


SHORT = 8  # a list of this length is always affordable
LISTED_LEVELS = 64


class Supports:
    def __init__(self, definitions: Definitions, entries: float) -> None:
        """The longer lists may have so many `entries`, where each list counts as often as it is read."""
        self._definitions, self._is_shared = definitions, _shared(definitions.readers)
        above_shared = definitions.readers.take(np.flatnonzero(self._is_shared)).values
        self._is_basic = ~searches.reachable(definitions.readers, above_shared)
        levels = np.where(self._is_basic, 0, np.maximum(definitions.levels, 1))
        # A term stands as high as its atom, and a basic node has height 0.
        self.heights = np.append(levels, levels.repeat(np.diff(definitions.starts)).clip(1))
        self._pool: Ints = definitions.units[: definitions.first_term]
        self._starts, self._sizes = np.arange(definitions.first_term), self._is_basic.astype(np.int32)
        self._list(entries)
        self._is_deep = self._sizes == 0
        self._depths = Depths(definitions, self._is_deep, self._is_basic, self._lists)
        by_goal, terms = np.maximum(self._sizes, 1), definitions.terms
        by_term = np.bincount(terms.owners, by_goal[terms.values >> 1], len(terms))
        self._costs = np.append(by_goal, by_term.astype(np.int32))

    def costs(self, formulas: Formulas) -> Costs:
        """The work that it takes to compare the goals of each formula."""
        by_goal = self._costs[formulas.terms.values >> 1]
        return np.bincount(formulas.readers, by_goal, formulas.count).astype(float, copy=False)

    def are_shallow(self, formulas: Formulas) -> Mask:
        """Whether each formula, which reads no term, has no deep goal."""
        return ~flagged(formulas.readers[self._is_deep[formulas.terms.values >> 1]], formulas.count)

    def overlaps(self, groups: Ints, nodes: Ints) -> Ints:
        """Labels for these nodes. Within a group, the nodes of one label are independent of all the others.

        The groups ascend. A label is the index of the first node that has it. If a group has a node that
        only one atom reads, it has nothing above that atom.
        """
        items, goals = self._without_terms(nodes)
        is_deep = self._is_deep[goals]
        lists = self._lists(goals[~is_deep])
        holders = items[~is_deep][lists.owners]
        edges = [_equal(paired(groups[holders], lists.values), holders)]
        if is_deep.any():
            deep, items, count = goals[is_deep], items[is_deep], int(groups[-1]) + 1
            beneath = holders[self._depths.may_hold(groups[items], deep, groups[holders], lists.values)]
            regions = self._depths.regions[deep]
            is_merged = flagged(np.append(groups[beneath], groups[items[regions == ANYWHERE]]), count)
            regions = np.append(np.where(is_merged[groups[items]], 0, regions), np.zeros_like(beneath))
            items = np.append(items, beneath)
            edges.append(_equal(paired(groups[items], regions), items))
        return searches.components(len(nodes), *np.concatenate(edges, axis=1))

    def _without_terms(self, nodes: Ints) -> tuple[Ints, Ints]:
        """The nodes with each term replaced by its goals: the index that each one had, and the nodes."""
        is_term = nodes >= self._definitions.first_term
        terms, others = np.flatnonzero(is_term), np.flatnonzero(~is_term)
        goals = self._definitions.terms.take(nodes[terms] - self._definitions.first_term)
        return np.append(others, terms[goals.owners]), np.append(nodes[others], goals.values >> 1)

    def _lists(self, nodes: Ints) -> Ragged:
        sizes = self._sizes[nodes]
        return Ragged(offsets_of(sizes), self._pool[ranges(self._starts[nodes], sizes)])

    def _list(self, entries: float) -> None:
        """List the supports of as many goals as is affordable, from the bottom up."""
        levels, reads = self._definitions.levels, self._definitions.readers.lengths
        atoms = np.flatnonzero(~self._is_basic & (reads > 0) & (levels != searches.UNREACHED))
        atoms = atoms[stable_order(levels[atoms])]
        cuts = np.flatnonzero(np.diff(levels[atoms], prepend=-1, append=-1))[: LISTED_LEVELS + 1]
        for level in np.split(atoms, cuts)[1:-1]:
            goals = self._definitions.goals.take(level)
            level = level[goals.count(self._sizes[goals.values] == 0) == 0]
            if not len(level):
                continue
            lists = self._inherited(level)
            costs = np.where(lists.lengths <= SHORT, 0, lists.lengths * reads[level])
            order = stable_order(costs)
            order = order[np.cumsum(costs[order]) <= entries]
            entries -= costs[order].sum()
            lists, level = lists.take(order), level[order]
            self._starts[level], self._sizes[level] = len(self._pool) + lists.offsets[:-1], lists.lengths
            self._pool = np.append(self._pool, lists.values.astype(np.int32))

    def _inherited(self, atoms: Ints) -> Ragged:
        """The lists of atoms whose goals all have theirs."""
        goals = self._definitions.goals.take(atoms)
        lists = self._lists(goals.values)
        kept = self._is_shared[lists.values] | self._is_basic[goals.values][lists.owners]
        rows, members = unpaired(distinct(paired(goals.owners[lists.owners], lists.values)[kept]))
        return Ragged(offsets_of(np.bincount(rows, minlength=len(atoms))), members)


def _shared(readers: Ragged) -> Mask:
    """The nodes that several atoms read. Each node's readers ascend."""
    read = np.flatnonzero(readers.lengths > 1)
    firsts, lasts = readers.values[readers.offsets[read]], readers.values[readers.offsets[read + 1] - 1]
    return flagged(read[firsts != lasts], len(readers))


def _equal(keys: Ints, items: Ints) -> Ints:
    """Edges that connect the items of equal keys, as two rows."""
    order = stable_order(keys)
    keys, items = keys[order], items[order]
    same = np.flatnonzero(keys[1:] == keys[:-1])
    return np.stack([items[same], items[same + 1]])
