"""How many sets a zero-suppressed diagram holds, and the cheapest of them, by passes over its arrays."""

from collections.abc import Iterator

import numpy as np

from backends.model import Floats
from backends.proofs import MAX_PROOFS, Wanted
from backends.race import Halt
from backends.sdd.bdd import TRUE, Graph
from compile.program.ragged import Ints, Ragged

MAX_MEMBERS = 50_000_000  # of all the sets that are listed


def size(family: Graph) -> int:
    counts = np.zeros(len(family.variables), object)
    counts[TRUE] = 1
    for _, nodes, without, within in _levels(family):
        counts[nodes] = counts[without] + counts[within]
    return int(counts[family.roots[0]])


def cheapest(family: Graph, costs: Floats, lengths: Ints, wanted: Wanted) -> Ragged:
    """The wanted sets, from the cheapest on, where each variable has a cost and a length.

    All paths go down the diagram together, and only as many go on as are wanted. That loses none, since the
    cost of the best way to finish each path is known exactly.
    """
    room = wanted.max_length
    if room is None or room >= _greatest_length(family, lengths):
        room, lengths = 0, np.zeros_like(lengths)
    least, limit = _least_costs(family, costs, lengths, room), min(wanted.max_cost, np.finfo(float).max)
    # Each path has a node, a cost, the length that it has left, and a list of variables, linked by `parents`.
    nodes, spent, rooms, lists = family.roots, np.zeros(1), np.array([room]), np.array([-1])
    taken, parents, links = [np.zeros(0, int)], [np.zeros(0, int)], 0
    while True:
        bounds = spent + least[nodes, rooms]
        kept = np.flatnonzero(bounds <= limit)
        if len(kept) > wanted.most:
            kept = kept[np.argsort(bounds[kept], kind="stable")[: wanted.most]]
        nodes, spent, rooms, lists = nodes[kept], spent[kept], rooms[kept], lists[kept]
        if len(kept) > MAX_PROOFS or links > MAX_MEMBERS:
            raise Halt(
                f"there are {size(family):,} minimal proofs, and too many of them are asked for\n"
                "Lower --proofs, or use --max-length or --min-probability."
            )
        if not len(going := np.flatnonzero(nodes != TRUE)):
            break
        taken.append(variables := family.variables[nodes[going]])
        parents.append(lists[going])
        nodes = np.append(family.children[1, nodes[going]], family.children[0, nodes])
        spent = np.append(spent[going] + costs[variables], spent)
        rooms = np.append(np.maximum(rooms[going] - lengths[variables], -1), rooms)
        lists, links = np.append(links + np.arange(len(going)), lists), links + len(going)
    return _unlinked(lists[np.argsort(spent, kind="stable")], np.concatenate(taken), np.concatenate(parents))


def _levels(family: Graph) -> Iterator[tuple[int, Ints, Ints, Ints]]:
    """From the bottom up, each variable with its nodes and their two children."""
    order = np.argsort(-family.variables, kind="stable")
    for nodes in np.split(order, np.flatnonzero(np.diff(family.variables[order])) + 1)[:-1]:
        yield family.variables[nodes[0]], nodes, family.children[0, nodes], family.children[1, nodes]


def _greatest_length(family: Graph, lengths: Ints) -> int:
    longest = np.zeros(len(family.variables), int)
    for variable, nodes, without, within in _levels(family):
        longest[nodes] = np.maximum(longest[without], longest[within] + lengths[variable])
    return int(longest[family.roots[0]])


def _least_costs(family: Graph, costs: Floats, lengths: Ints, room: int) -> Floats:
    """For each node, and each length up to `room`, the cost of its cheapest set that is no longer."""
    least = np.full((len(family.variables), room + 2), np.inf)  # the last column is for a length of -1
    least[TRUE, :-1] = 0
    for variable, nodes, without, within in _levels(family):
        left = np.maximum(np.arange(room + 1) - lengths[variable], -1)
        least[nodes, :-1] = np.minimum(least[without, :-1], costs[variable] + least[within][:, left])
    return least


def _unlinked(lists: Ints, items: Ints, parents: Ints) -> Ragged:
    count, owners, values = len(lists), [np.arange(len(lists))], [np.zeros(0, int)]
    while len(lists):
        owners.append(owners[-1][lists >= 0])
        values.append(items[lists := lists[lists >= 0]])
        lists = parents[lists]
    return Ragged.grouped(np.concatenate([values[0], *owners[1:]]), np.concatenate(values), count)
