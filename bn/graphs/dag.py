"""Directed acyclic graphs, written as a mapping from each node to its parents."""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from bn.errors import BeliefError

Dag = Mapping[str, Sequence[str]]


def topological_order(dag: Dag) -> list[str]:
    """Every node, parents before children. A node that appears only as a parent is a root."""
    for node, parents in dag.items():
        if isinstance(parents, str):
            raise BeliefError(f"node {node}: its parents are a list of names, such as [{parents!r}]")
    try:
        return list(TopologicalSorter(dag).static_order())
    except CycleError as error:
        cycle = error.args[1]
        shown = cycle if len(cycle) <= 12 else [*cycle[:8], "...", *cycle[-3:]]
        raise BeliefError(f"the graph has a cycle: {' -> '.join(shown)}") from None


def ancestral_set(dag: Dag, nodes: Iterable[str]) -> set[str]:
    """The given nodes and all their ancestors."""
    found = set(nodes)
    pending = list(found)
    while pending:
        fresh = set(dag[pending.pop()]) - found
        found |= fresh
        pending += fresh
    return found
