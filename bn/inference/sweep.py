"""The plan of a sweep through a junction tree: inward to a root, then outward to the targets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bn.graphs.junction import JunctionTree
from bn.sets.bitsets import Bitset
from bn.sets.focal import FocalSets
from bn.sets.frame import Frame, Variable
from bn.sets.limits import Budget

Evidence = Mapping[Variable, Bitset]


@dataclass(frozen=True)
class Sweep:
    """Cliques are known by their positions. `parents` lists all but the root, outward from it."""

    tables: Sequence[FocalSets]
    root: int
    parents: Mapping[int, int]
    separators: Mapping[int, Frame]
    observed: Mapping[int, Sequence[tuple[Frame, Bitset]]]
    uncertain: Mapping[int, Sequence[FocalSets]]
    wanted: frozenset[int]  # the cliques on the way from the root to a target
    budget: Budget


def plan(
    tree: JunctionTree,
    tables: Sequence[FocalSets],
    evidence: Evidence,
    homes: Sequence[int],
    sources: Sequence[FocalSets],
    budget: Budget,
) -> Sweep:
    """Plan a sweep that ends in the cliques `homes`. `sources` are the pieces of uncertain evidence."""
    root = homes[0]
    parents = tree.rooted(root)
    del parents[root]
    separators = {c: tables[c].frame.shared_with(tables[parent].frame) for c, parent in parents.items()}
    observed: dict[int, list[tuple[Frame, Bitset]]] = {}
    for variable, values in evidence.items():
        observed.setdefault(tree.home(variable.name), []).append((Frame([variable]), values))
    uncertain: dict[int, list[FocalSets]] = {}
    for source in sources:
        uncertain.setdefault(tree.home(source.frame.names), []).append(source)
    wanted = set(homes)
    for clique in reversed(parents):
        if clique in wanted:
            wanted.add(parents[clique])
    return Sweep(tables, root, parents, separators, observed, uncertain, frozenset(wanted), budget)
