"""The proof that two goals are independent: their supports, the choices beneath them, do not meet.

To list every support would take quadratic time, so a node is of one of three kinds.

- A *basic* node is a choice, or an atom through which alone everything beneath it is read. It is its own
  support, and is never looked into.
- A *shallow* atom has its support listed, as basic nodes.
- A *deep* atom has no list. A basic node is not beneath it if every deep atom that lists the node among its
  goals' supports is on a higher level. Nor does it meet a deep atom from which no path leads to it.
"""

import numpy as np

from backends.independence import graphs
from backends.independence.arrays import distinct, flagged, greatest, least, paired, stable_order, unpaired
from backends.independence.definitions import Definitions
from backends.independence.formulas import Costs, Formulas
from compile.program.ragged import Ints, Mask, Ragged, offsets_of, ranges

SHORT = 8  # a list of this length is always affordable
LISTED_FOR_A_GOAL = 8  # the entries that longer lists may take to make and to read
LISTED_LEVELS = 48
ANYWHERE = -1  # in place of a region


class Supports:
    def __init__(self, definitions: Definitions, spare: float) -> None:
        """The lists may take so many `spare` entries more than the program's size allows."""
        self._definitions = definitions
        self._is_read = definitions.readers.lengths > 0
        is_basic = _basic(definitions)
        levels = np.where(is_basic, 0, np.maximum(definitions.levels, 1))
        # A term stands as high as its atom, and a basic node has height 0.
        self.heights = np.append(levels, levels.repeat(np.diff(definitions.starts)).clip(1))
        self._pool: Ints = definitions.units[: definitions.first_term]
        self._starts, self._sizes = np.arange(definitions.first_term), is_basic.astype(np.int32)
        self._list(
            np.flatnonzero(~is_basic & self._is_read & (definitions.levels != graphs.UNREACHED)), spare
        )
        self._is_deep = self._sizes == 0
        self._births, self._regions = self._find_births(), self._find_regions()
        by_goal = np.maximum(self._sizes, 1)
        by_term = np.bincount(
            definitions.terms.owners, by_goal[definitions.terms.values >> 1], len(definitions.terms)
        )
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

        The groups ascend. A label is the index of the first node that has it.
        """
        items, goals = self._without_terms(nodes)
        is_deep = self._is_deep[goals]
        lists = self._lists(goals[~is_deep])
        holders = items[~is_deep][lists.owners]
        edges = [_equal(paired(groups[holders], lists.values), holders)]
        if is_deep.any():
            deep, items, count = goals[is_deep], items[is_deep], int(groups[-1]) + 1
            tops = greatest(groups[items], self._definitions.levels[deep], count)
            beneath = holders[self._births[lists.values] <= tops[groups[holders]]]
            anywhere = groups[items[self._regions[deep] == ANYWHERE]]
            is_merged = flagged(np.append(groups[beneath], anywhere), count)
            regions = np.where(is_merged[groups[items]], 0, self._regions[deep])
            keys = paired(groups[np.append(items, beneath)], np.append(regions, np.zeros_like(beneath)))
            edges.append(_equal(keys, np.append(items, beneath)))
        return graphs.components(len(nodes), *np.concatenate(edges, axis=1))

    def _without_terms(self, nodes: Ints) -> tuple[Ints, Ints]:
        """The nodes with each term replaced by its goals: the index that each one had, and the nodes."""
        is_term = nodes >= self._definitions.first_term
        terms, others = np.flatnonzero(is_term), np.flatnonzero(~is_term)
        goals = self._definitions.terms.take(nodes[terms] - self._definitions.first_term)
        return np.append(others, terms[goals.owners]), np.append(nodes[others], goals.values >> 1)

    def _lists(self, nodes: Ints) -> Ragged:
        sizes = self._sizes[nodes]
        return Ragged(offsets_of(sizes), self._pool[ranges(self._starts[nodes], sizes)])

    def _list(self, atoms: Ints, spare: float) -> None:
        """List the supports of as many of these atoms as is affordable, from the bottom up."""
        definitions = self._definitions
        left = spare + LISTED_FOR_A_GOAL * len(definitions.goals.values)
        atoms = atoms[stable_order(definitions.levels[atoms])]
        cuts = np.flatnonzero(np.diff(definitions.levels[atoms], prepend=-1, append=-1))[: LISTED_LEVELS + 1]
        for level in np.split(atoms, cuts)[1:-1]:
            goals = definitions.goals.take(level)
            sizes = self._sizes[goals.values]
            lengths = np.bincount(goals.owners, sizes, len(level))
            costs = np.where(lengths <= SHORT, 0, lengths * (1 + definitions.readers.lengths[level]))
            order = np.flatnonzero(goals.count(sizes == 0) == 0)
            order = order[np.argsort(costs[order], kind="stable")]
            order = order[np.cumsum(costs[order]) <= left]
            left -= costs[order].sum()
            if len(order):
                self._add_lists(level[order], goals.take(order))

    def _add_lists(self, atoms: Ints, goals: Ragged) -> None:
        lists = self._lists(goals.values)
        rows, members = unpaired(distinct(paired(goals.owners[lists.owners], lists.values)))
        sizes = np.bincount(rows, minlength=len(atoms))
        self._starts[atoms], self._sizes[atoms] = len(self._pool) + offsets_of(sizes)[:-1], sizes
        self._pool = np.append(self._pool, members.astype(np.int32))

    def _find_births(self) -> Ints:
        """For each basic node, the lowest level of a deep goal that it is beneath."""
        definitions = self._definitions
        atoms = np.flatnonzero(self._is_deep & self._is_read & (definitions.levels != graphs.UNREACHED))
        goals = definitions.goals.take(atoms)
        lists = self._lists(goals.values)
        levels = definitions.levels[atoms][goals.owners][lists.owners]
        return least(lists.values, levels, definitions.first_term)

    def _find_regions(self) -> Ints:
        """The connected components beneath those deep atoms that are read together with others."""
        goals, count = self._definitions.goals, self._definitions.first_term
        is_deep = self._is_deep[goals.values]
        readers, deep = goals.owners[is_deep], goals.values[is_deep]
        has_several = least(readers, deep, count) < greatest(readers, deep, count)
        if not has_several.any():
            return np.broadcast_to(ANYWHERE, count)
        inside = graphs.reachable(goals, deep[has_several[readers]])
        edges = inside[goals.owners]
        return np.where(inside, graphs.components(count, goals.owners[edges], goals.values[edges]), ANYWHERE)


def _basic(definitions: Definitions) -> Mask:
    """The nodes that have nothing beneath them with two readers."""
    readers = definitions.readers
    read = np.flatnonzero(readers.lengths > 1)
    shared = read[readers.values[readers.offsets[read]] != readers.values[readers.offsets[read + 1] - 1]]
    return ~graphs.reachable(readers, readers.take(shared).values)


def _equal(keys: Ints, items: Ints) -> Ints:
    """Edges that connect the items of equal keys, as two rows."""
    order = stable_order(keys)
    keys, items = keys[order], items[order]
    same = np.flatnonzero(keys[1:] == keys[:-1])
    return np.stack([items[same], items[same + 1]])
