"""Searches of graphs that are held as arrays: row `n` of a `Ragged` lists the successors of node `n`.

A wide frontier advances by array operations, and a narrow one node by node, so depth is harmless.
"""

import numpy as np

from compile.graphs.components import strong_components
from compile.program.ragged import Ints, Mask, Ragged, distinct

NARROW = 48  # nodes
WORTH_SCIPY = 100_000  # edges: a smaller graph is searched in Python before SciPy would have loaded
UNREACHED = -1


def reverse(successors: Ragged) -> Ragged:
    return Ragged.grouped(successors.values, successors.owners, len(successors))


def reachable(successors: Ragged, roots: Ints) -> Mask:
    """The roots and all that they reach."""
    seen = np.zeros(len(successors), bool)
    seen[roots] = True
    is_seen, offsets, values = seen.data, successors.offsets.data, successors.values.data
    frontier: Ints = np.flatnonzero(seen)
    while len(frontier):
        if len(frontier) > NARROW:
            found = successors.take(frontier).values
            frontier = distinct(found[~seen[found]])
            seen[frontier] = True
            continue
        pending = frontier.tolist()
        while 0 < len(pending) <= NARROW:
            nodes, pending = pending, []
            for node in nodes:
                for successor in values[offsets[node] : offsets[node + 1]]:
                    if not is_seen[successor]:
                        is_seen[successor] = True
                        pending.append(successor)
        frontier = np.array(pending, np.int64)
    return seen


def levels(successors: Ragged, waiting: Ints) -> Ints:
    """The length of the longest path to each node, given how many edges each one waits for (Kahn's method).

    A node that is on a cycle, or after one, is `UNREACHED`. So is one that waits for an edge that is missing.
    """
    found, waiting, level = np.full(len(successors), UNREACHED, np.int32), waiting.astype(np.int64), 0
    level_of, left, offsets, values = (
        found.data,
        waiting.data,
        successors.offsets.data,
        successors.values.data,
    )
    frontier: Ints = np.flatnonzero(waiting == 0)
    while len(frontier):
        if len(frontier) > NARROW:
            found[frontier], level = level, level + 1
            reached = successors.take(frontier).values
            np.subtract.at(waiting, reached, 1)
            frontier = distinct(reached[waiting[reached] == 0])
            continue
        pending = frontier.tolist()
        while 0 < len(pending) <= NARROW:
            nodes, pending = pending, []
            for node in nodes:
                level_of[node] = level
                for successor in values[offsets[node] : offsets[node + 1]]:
                    left[successor] -= 1
                    if not left[successor]:
                        pending.append(successor)
            level += 1
        frontier = np.array(pending, np.int64)
    return found


def components(count: int, ends: Ints, others: Ints) -> Ints:
    """For each node of an undirected graph with these edges, the least node that it is connected to."""
    labels = np.arange(count)
    while (apart := ends != others).any():
        ends, others = ends[apart], others[apart]
        np.minimum.at(labels, np.maximum(ends, others), np.minimum(ends, others, dtype=np.int64))
        while not np.array_equal(jumped := labels[labels], labels):
            labels = jumped
        ends, others = labels[ends], labels[others]
    return labels


def strong_labels(edges: Ragged) -> Ints:
    """The number of each vertex's strong component. No edge leads to a greater number."""
    if len(edges.values) < WORTH_SCIPY:
        members = Ragged.of(list(strong_components(range(len(edges)), edges.tuples().__getitem__)))
        labels: Ints = np.empty(len(edges), np.int32)
        labels[members.values] = members.owners
        return labels
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    columns = np.ones(len(edges.values)), edges.values.astype(np.int32), edges.offsets.astype(np.int32)
    matrix = csr_array(columns, shape=(len(edges), len(edges)))
    matrix.sum_duplicates()  # SciPy's search does not allow for parallel edges
    labels = np.asarray(connected_components(matrix, connection="strong")[1])
    # Pearce's algorithm numbers the components as it finishes them, though SciPy does not promise so.
    assert (labels[edges.values] <= labels[edges.owners]).all()
    return labels


def weak_labels(edges: Ragged) -> Ints:
    """For each vertex, the least one that it is connected to, whatever the edges' directions."""
    return components(len(edges), edges.owners, edges.values)


def with_edges(edges: Ragged, sources: Ints, targets: Ints, count: int) -> Ragged:
    """The graph with more edges, on so many vertices."""
    return Ragged.grouped(np.append(edges.owners, sources), np.append(edges.values, targets), count)
