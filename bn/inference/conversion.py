"""Turn a belief network into a decomposable model: the marginal of its joint on each clique.

The paper composes the cliques in an order that has the running intersection property and also puts
parents first. There need be none: take X → A → C ← B ← Y. This works on any junction tree instead.
It adds the families in topological order, and each clique always holds the marginal on those of its
variables that have been added so far. A bridge is added as a root, with the marginal of its nodes.
"""

from collections.abc import Container, Sequence
from fractions import Fraction

from bn.errors import listing, located
from bn.graphs.junction import JunctionTree
from bn.inference.bridges import Bridge
from bn.inference.crossing import prior_marginal
from bn.inference.factors import Factor, MassFactor, RowFactor
from bn.sets.focal import FocalSets, compose, extend
from bn.sets.frame import Frame, braces
from bn.sets.limits import Budget
from bn.sets.masses import Weigh, Weight

_FEWER = "use fewer focal sets or parents, ask for a target with fewer ancestors"
_BOX = 'expand rows as boxes ("expansion": "boxed" in JSON, --expansion boxed for BIF)'


def clique_marginals(
    factors: Sequence[Factor], bridges: Sequence[Bridge], tree: JunctionTree, weigh: Weigh, limit: int
) -> tuple[list[FocalSets], dict[str, Weight]]:
    """The cliques' tables, and for each node the mass of the parent sets that its family lacks."""
    nothing = Frame([])
    tables = [FocalSets(nothing, {nothing.whole: weigh(Fraction(1))})] * len(tree.cliques)
    costs, used, remedy = [0] * len(tables), 0, _remedy(factors)
    bridge_of = {node: bridge for bridge in bridges for node in bridge.child.names}
    _refuse_early(factors, bridge_of, tree, Budget(limit, remedy=remedy))
    uncovered: dict[str, Weight] = {}
    for factor in factors:
        if factor.nodes[0] in uncovered:  # It has crossed with its siblings.
            continue
        if bridge := bridge_of.get(factor.nodes[0]):
            priors = {group: tables[tree.home(group.names)].marginal(group) for group in bridge.groups}
            with located(f"node {listing(bridge.child.names)}"):
                factor = MassFactor(bridge.child, nothing, prior_marginal(bridge, priors, Budget(limit)))
        home = tree.home(factor.frame.names)
        for clique, parent in tree.rooted(home, through=factor.nodes).items():
            table, budget = tables[clique], Budget(limit, used - costs[clique], remedy)
            with located(_place(factor, tree.cliques[clique])):
                if clique == home:
                    table, vacuous = _add_family(table, factor, _same if bridge else weigh, budget)
                    uncovered |= dict.fromkeys(factor.nodes, vacuous)
                else:
                    table = _push(tables[parent], table, tree.cliques[clique], budget)
            tables[clique], costs[clique] = table, table.cost
            used = budget.used + costs[clique]
    return tables, uncovered


def _same(weight: Weight) -> Weight:
    return weight


def _refuse_early(
    factors: Sequence[Factor], bridged: Container[str], tree: JunctionTree, budget: Budget
) -> None:
    """Size each family's largest expansion before any work, where it is sure to be reached.

    It is if all the ancestors can be vacuous together, as they can in any discounted network.
    """
    vacuous: set[str] = set()
    for factor in factors:
        if vacuous.issuperset(factor.parents):
            if factor.nodes[0] not in bridged:
                with located(_place(factor, tree.cliques[tree.home(factor.frame.names)])):
                    factor.check_size([factor.given.whole], budget)
            if factor.can_be_vacuous:
                vacuous.update(factor.nodes)


def _add_family(table: FocalSets, factor: Factor, weigh: Weigh, budget: Budget) -> tuple[FocalSets, Weight]:
    parents = table.marginal(factor.given).masses
    factor.check_size(parents, budget)
    conditional = factor.conditional(parents, weigh)
    vacuous = sum(mass * (key not in conditional) for key, mass in parents.items())
    return extend(table, factor.frame, conditional, budget), vacuous


def _push(source: FocalSets, table: FocalSets, clique: Sequence[str], budget: Budget) -> FocalSets:
    """Pass new variables on to a neighbouring clique. The two agree on the old ones, so ▷ commutes."""
    separator = source.frame.part([name for name in source.frame.names if name in clique])
    return compose(table, source.marginal(separator), budget)


def _place(factor: Factor, clique: Sequence[str]) -> str:
    return f"node {listing(factor.nodes)}: clique {braces(clique)}"


def _remedy(factors: Sequence[Factor]) -> str:
    balloons = any(isinstance(f, RowFactor) and f.expansion == "ballooning" for f in factors)
    return f"{_BOX}, {_FEWER}" if balloons else _FEWER
