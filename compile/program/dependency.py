"""The dependency graph of a ground program, in arrays.

Its vertices are the atoms and then the rules. An atom leads to the rules that derive it, and a rule to the
atoms of its body, so the graph is no larger than the program, however many heads a rule has.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from compile.graphs.components import Partition, reachable, strong_components
from compile.program.columns import RuleTable
from compile.program.ground import NO_HEAD, GroundProgram
from compile.program.ragged import Ints, Mask, Ragged

WORTH_SCIPY = 100_000  # edges: a smaller graph is searched in Python before SciPy would have loaded


class Dependencies:
    """Rule `r` is the vertex `first_rule + r`. Vertex 0, which is no atom, has no edges."""

    def __init__(self, atom_count: int, table: RuleTable) -> None:
        self.first_rule = atom_count + 1
        self._table = table
        heads = table.heads.keep(table.heads.values != NO_HEAD)
        deriving = Ragged.grouped(heads.values, heads.owners + self.first_rule, self.first_rule)
        self.edges = Ragged.concatenate([deriving, table.bodies.with_values(np.abs(table.bodies.values))])

    @cached_property
    def components(self) -> Ints:
        return strong_labels(self.edges)

    @cached_property
    def on_cycle(self) -> Mask:
        found: Mask = np.bincount(self.components)[self.components] > 1
        return found

    @property
    def is_stratified(self) -> bool:
        bodies = self._table.bodies
        negated = np.flatnonzero(bodies.values < 0)
        if not len(negated):
            return True
        readers = self.components[bodies.owners[negated] + self.first_rule]
        return not (readers == self.components[-bodies.values[negated]]).any()


_known: WeakKeyDictionary[GroundProgram, Dependencies] = WeakKeyDictionary()


def dependencies(program: GroundProgram) -> Dependencies:
    if program not in _known:
        _known[program] = Dependencies(program.atom_count, program.table)
    return _known[program]


def restricted(program: GroundProgram, roots: Sequence[int] | Ints) -> RuleTable:
    """The rules that the roots depend on, without the heads that they do not."""
    graph, table = dependencies(program), program.table
    needed = reached(graph.edges, np.asarray(roots, np.int32))
    if (
        needed[graph.first_rule :].all()
        and (needed[table.heads.values] | (table.heads.values == NO_HEAD)).all()
    ):
        return table
    kept = table.take(np.flatnonzero(needed[graph.first_rule :]))
    heads = kept.heads.with_values(np.where(needed[kept.heads.values], kept.heads.values, NO_HEAD))
    return RuleTable(heads, kept.bodies, kept.choices, kept.places, kept.locations)


def reached(edges: Ragged, roots: Ints) -> Mask:
    """The vertices that the roots lead to, themselves included."""
    found = np.zeros(len(edges) + 1, bool)
    if len(edges.values) < WORTH_SCIPY:
        found[reachable(roots.tolist(), _successors(edges))] = True
    else:
        from scipy.sparse.csgraph import breadth_first_order

        rooted = _matrix(Ragged.concatenate([edges, Ragged.from_matrix(roots[None])]))
        found[breadth_first_order(rooted, len(edges), return_predecessors=False)] = True
    return found[:-1]


def strong_labels(edges: Ragged) -> Ints:
    """The number of each vertex's strong component. No edge leads to a greater number."""
    if len(edges.values) < WORTH_SCIPY:
        members = Ragged.of(list(strong_components(range(len(edges)), _successors(edges))))
        labels: Ints = np.empty(len(edges), np.int32)
        labels[members.values] = members.owners
        return labels
    from scipy.sparse.csgraph import connected_components

    matrix = _matrix(edges).copy()
    matrix.sum_duplicates()  # SciPy's search does not allow for parallel edges
    labels = np.asarray(connected_components(matrix, connection="strong")[1])
    # Pearce's algorithm numbers the components as it finishes them, though SciPy does not promise so.
    assert (labels[edges.values] <= labels[edges.owners]).all()
    return labels


def weak_labels(edges: Ragged) -> Ints:
    """The number of each vertex's component, whatever the edges' directions."""
    if len(edges.values) >= WORTH_SCIPY:
        from scipy.sparse.csgraph import connected_components

        return np.asarray(connected_components(_matrix(edges), connection="weak")[1])
    partition = Partition()
    for vertex, others in enumerate(edges.tuples()):
        partition.join((vertex, *others))
    return np.unique(list(map(partition.find, range(len(edges)))), return_inverse=True)[1]


def with_edges(edges: Ragged, sources: Ints, targets: Ints, count: int) -> Ragged:
    """The graph with more edges, on so many vertices."""
    return Ragged.grouped(np.append(edges.owners, sources), np.append(edges.values, targets), count)


def _successors(edges: Ragged) -> Callable[[int], tuple[int, ...]]:
    return edges.tuples().__getitem__


def _matrix(edges: Ragged) -> Any:
    from scipy.sparse import csr_array

    columns = np.ones(len(edges.values)), edges.values.astype(np.int32), edges.offsets.astype(np.int32)
    return csr_array(columns, shape=(len(edges), len(edges)))
