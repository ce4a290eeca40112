"""The families that need not be expanded into focal sets.

A family is a bridge if every path between its node and its parents leads through the family itself. The two
sides then bear on each other only by the sets that the node and the parents take, which `crossing.py` finds
from the rows. In a polytree every family is one. On a loop, a family's draws stay tied to their parents'
values for the far side of the loop to see, so it is expanded.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, product
from math import prod
from typing import TypeAlias

from bn.errors import listing, located
from bn.inference.factors import Factor, MassFactor, RelationFactor, RowFactor
from bn.sets import bitsets
from bn.sets.frame import Frame, Variable, subframe
from bn.sets.limits import Budget
from bn.sets.masses import Weigh, Weight

# A family is quicker expanded if its configurations times its focal sets are fewer than this.
SMALL = 512

Draws: TypeAlias = Mapping[int, Weight]  # weights on sets, each of which is the bits of an integer
Scope: TypeAlias = Sequence[str]


@dataclass(frozen=True, eq=False)
class Bridge:
    """One family, or some with the same parents, as a draw for each configuration of those parents."""

    factors: Sequence[Factor]
    child: Frame  # the nodes
    groups: Sequence[Frame]  # the parents, in groups that are connected only by this bridge
    tables: Sequence[tuple[Weight, Sequence[Draws]]]  # a mixture, within whose terms the rows are independent
    is_free: bool  # Neither it nor a family below it draws differently when its parents' set is different.

    @property
    def given(self) -> Frame:
        return self.factors[0].given

    @property
    def ends(self) -> list[Frame]:
        return [*self.groups, self.child]

    @property
    def is_boxed(self) -> bool:
        return _is_boxed(self.factors[0])


def find_bridges(
    factors: Sequence[Factor],
    scopes: Sequence[Scope],
    variables: Mapping[str, Variable],
    weigh: Weigh,
    limit: int,
) -> list[Bridge]:
    """The bridges worth having among factors in topological order. Each scope must stay within a clique."""
    broods = _broods(factors)
    if not any(_is_wide(brood) for brood in broods):
        return []
    free, bridges = _free_nodes(factors), []
    for siblings, groups in _crossings(broods, factors, scopes):
        if _is_wide(siblings):
            nodes = [factor.nodes[0] for factor in siblings]
            with located(f"node {listing(nodes)}"):
                tables = _tables(siblings, weigh, Budget(limit))
            frames = [subframe(variables, group) for group in groups]
            bridges.append(
                Bridge(siblings, subframe(variables, nodes), frames, tables, free.issuperset(nodes))
            )
    return bridges


def _broods(factors: Sequence[Factor]) -> list[list[Factor]]:
    """The candidates. Ballooning rows with the same parents stand together, since they can be multiplied."""
    precise: set[str] = set()  # Over single values of its parents, a family expands to just its rows.
    broods: dict[object, list[Factor]] = {}
    for factor in factors:
        if not precise.issuperset(factor.parents) and not isinstance(factor, MassFactor):
            is_ballooning = isinstance(factor, RowFactor) and not _is_boxed(factor)
            broods.setdefault(factor.parents if is_ballooning else factor.nodes[0], []).append(factor)
        elif precise.issuperset(factor.parents) and factor.is_precise:
            precise.update(factor.nodes)
    return list(broods.values())


def _is_wide(siblings: Sequence[Factor]) -> bool:
    given = siblings[0].given
    return given.size * prod(min(f.width * f.count(given.whole), SMALL) for f in siblings) >= SMALL


def _crossings(
    broods: Sequence[Sequence[Factor]], factors: Sequence[Factor], scopes: Sequence[Scope]
) -> Iterator[tuple[list[Factor], list[list[str]]]]:
    """The siblings that cross together, with the groups of their parents."""
    import networkx as nx

    # A graph of variables and of the numbered ties between them, of which the broods are the first.
    ties: list[Scope] = [[*brood[0].parents, *(factor.nodes[0] for factor in brood)] for brood in broods]
    candidates = {factor.nodes for factor in chain(*broods)}
    ties += [factor.frame.names for factor in factors if factor.nodes not in candidates]
    ties += [scope for scope in scopes if len(scope) > 1]
    graph: nx.Graph[int | str] = nx.Graph((number, name) for number, tie in enumerate(ties) for name in tie)
    # Two edges of a tie are in one block just if their variables are connected without the tie.
    blocks = enumerate(nx.biconnected_component_edges(graph))
    block = {frozenset(edge): number for number, edges in blocks for edge in edges}
    together = [set(scope) for scope in (*(factor.parents for factor in factors), *scopes) if len(scope) > 1]
    for number, brood in enumerate(broods):
        groups: dict[int, list[str]] = {}
        children: dict[int, list[Factor]] = {}
        for parent in brood[0].parents:
            groups.setdefault(block[frozenset((number, parent))], []).append(parent)
        for factor in brood:
            children.setdefault(block[frozenset((number, factor.nodes[0]))], []).append(factor)
        for key, siblings in children.items():
            # Siblings cross in one frame, which costs nothing more if they share a clique in any case.
            nodes = {factor.nodes[0] for factor in siblings}
            if key not in groups and (len(nodes) == 1 or any(nodes <= scope for scope in together)):
                yield siblings, list(groups.values()) if len(children) == 1 else [list(brood[0].parents)]


def _free_nodes(factors: Sequence[Factor]) -> set[str]:
    free, bound = set[str](), set[str]()
    for factor in reversed(factors):
        if isinstance(factor, MassFactor) or _is_boxed(factor) or not bound.isdisjoint(factor.nodes):
            bound.update(factor.parents)
        else:
            free.update(factor.nodes)
    return free


def _is_boxed(factor: Factor) -> bool:
    return isinstance(factor, RowFactor) and factor.expansion == "boxed"


def _tables(siblings: Sequence[Factor], weigh: Weigh, budget: Budget) -> list[tuple[Weight, list[Draws]]]:
    first, one = siblings[0], weigh(Fraction(1))
    if isinstance(first, RelationFactor):
        allowed = [0] * first.given.size
        for parent, value in (divmod(index, first.width) for index in bitsets.members(first.relation)):
            allowed[parent] |= 1 << value
        terms = (first.mass, allowed), (1 - first.mass, [(1 << first.width) - 1] * len(allowed))
        return [(weigh(mass), [{bits: one} for bits in table]) for mass, table in terms if mass]
    families = [factor for factor in siblings if isinstance(factor, RowFactor)]
    budget.check(sum(prod(len(f.rows[i].masses) for f in families) for i in range(first.given.size)))
    table = families[0].draws(weigh)
    for factor in families[1:]:
        table = [_product(a, b, factor.width) for a, b in zip(table, factor.draws(weigh), strict=True)]
    return [(one, table)]


def _product(left: Draws, right: Draws, width: int) -> Draws:
    """The Cartesian products of two independent draws. `width` is the size of the right one's frame."""
    spread = {sum(1 << width * i for i in bitsets.members((0, bits))): v for bits, v in left.items()}
    return {a * b: v * w for (a, v), (b, w) in product(spread.items(), right.items())}
