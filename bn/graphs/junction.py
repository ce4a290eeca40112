"""Junction trees: the cliques of a triangulated graph, linked so that each variable's are connected."""

import heapq
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import prod

from bn.errors import BeliefError, unknown
from bn.sets.frame import Variable, braces, subframe
from bn.sets.limits import MAX_CONFIGURATIONS
from compile.graphs.decomposition import decompose

Clique = tuple[str, ...]
Graph = dict[str, set[str]]


@dataclass(frozen=True)
class JunctionTree:
    """`cliques`, and the `links` between them as pairs of positions in `cliques`."""

    cliques: tuple[Clique, ...]
    links: tuple[tuple[int, int], ...]

    def graph(self) -> Graph:
        """The triangulated graph, as each variable's neighbours."""
        return moralise(self.cliques)

    def order(self, start: str | Collection[str] = ()) -> list[Clique]:
        """The cliques in a running-intersection order, from one that holds the variables `start`."""
        return [self.cliques[clique] for clique in self.rooted(self.home(start))]

    def home(self, names: str | Collection[str]) -> int:
        """The position of the first clique that holds all these variables."""
        wanted = [names] if isinstance(names, str) else names
        for name in wanted:
            if name not in self._holders:
                raise unknown("variable", name, self._holders)
        for clique in min((self._holders[name] for name in wanted), key=len, default=[0]):
            if all(name in self.cliques[clique] for name in wanted):
                return clique
        raise BeliefError(f"no clique holds all of {braces(wanted)}")

    def rooted(self, root: int, through: Iterable[str] | None = None) -> dict[int, int]:
        """Each clique's parent, outward from the root, which is its own parent.

        With `through`, only the cliques that hold one of those variables are visited.
        """
        names = None if through is None else set(through)
        parents, queue = {root: root}, [root]
        for clique in queue:
            for other in self._neighbours[clique]:
                if other not in parents and (names is None or not names.isdisjoint(self.cliques[other])):
                    parents[other] = clique
                    queue.append(other)
        return parents

    @cached_property
    def _neighbours(self) -> list[list[int]]:
        neighbours: list[list[int]] = [[] for _ in self.cliques]
        for a, b in self.links:
            neighbours[a].append(b)
            neighbours[b].append(a)
        return neighbours

    @cached_property
    def _holders(self) -> dict[str, list[int]]:
        holders: dict[str, list[int]] = {}
        for position, clique in enumerate(self.cliques):
            for name in clique:
                holders.setdefault(name, []).append(position)
        return holders


def moralise(families: Iterable[Sequence[str]]) -> Graph:
    """The undirected graph in which the members of each family are all neighbours."""
    graph: Graph = {}
    for family in families:
        for node in family:
            graph.setdefault(node, set()).update(other for other in family if other != node)
    return graph


def junction_tree(families: Iterable[Sequence[str]], variables: Mapping[str, Variable]) -> JunctionTree:
    """A junction tree of the moral graph. Separate components are linked by empty separators."""
    names, sizes = list(variables), [len(variable.values) for variable in variables.values()]
    rank = {name: position for position, name in enumerate(names)}

    def cost(node: int, around: Collection[int]) -> float:
        """Focal sets multiply far faster than configurations, so the widest clique counts for most."""
        return min(sizes[node] * prod(sizes[other] for other in around), 2 * MAX_CONFIGURATIONS) ** 2

    found = decompose(len(names), ([rank[name] for name in family] for family in families), cost)
    bags = {}
    for node, around in zip(found.order, found.separators, strict=True):
        # Making the frame refuses a clique that is too wide.
        bags[names[node]] = subframe(variables, [names[other] for other in sorted({node, *around})]).names
    return _link(bags)


def link_cliques(cliques: Sequence[Clique]) -> JunctionTree:
    """A junction tree with just these cliques, by Tarjan and Yannakakis's maximum cardinality search."""
    holders = JunctionTree(tuple(cliques), ())._holders
    reached = [0] * len(cliques)  # how many of each clique's variables are in cliques already taken
    latest: dict[int, int] = {}  # the last clique to have added to that number
    heap, taken, seen, links = [(0, clique) for clique in range(len(cliques))], set[int](), set[str](), []
    while heap:
        if (clique := heapq.heappop(heap)[1]) in taken:
            continue
        parent, shared = latest.get(clique, 0), [name for name in cliques[clique] if name in seen]
        if not set(shared) <= set(cliques[parent]):
            raise BeliefError(
                f"the cliques have no running-intersection order: {braces(cliques[clique])} closes a cycle "
                f"through {braces(shared)}"
            )
        links += [(parent, clique)] if taken else []
        taken.add(clique)
        for other in (other for name in cliques[clique] if name not in seen for other in holders[name]):
            reached[other], latest[other] = reached[other] + 1, clique
            heapq.heappush(heap, (-reached[other], other))
        seen.update(cliques[clique])
    return JunctionTree(tuple(cliques), tuple(links))


def _link(bags: Mapping[str, Clique]) -> JunctionTree:
    """Hang each bag on that of its next node to be eliminated, and merge the bags that are not maximal."""
    step = {node: position for position, node in enumerate(bags)}
    cliques: list[Clique] = []
    home: dict[str, int] = {}
    links, roots = [], []
    for node, bag in reversed(list(bags.items())):
        later = set(bag) - {node}
        parent = home[min(later, key=step.__getitem__)] if later else None
        if parent is not None and len(cliques[parent]) == len(later):
            cliques[parent], home[node] = bag, parent
            continue
        home[node] = len(cliques)
        cliques.append(bag)
        if parent is None:
            roots.append(home[node])
        else:
            links.append((parent, home[node]))
    return JunctionTree(tuple(cliques), (*links, *pairwise(roots)))
