"""Belief networks: a DAG with a family for each node, whose joint is the families' composition."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache, partial
from typing import overload

from bn.errors import BeliefError, listing, located
from bn.graphs.dag import ancestral_set, topological_order
from bn.graphs.junction import Graph, JunctionTree, junction_tree, moralise
from bn.inference.bounds import Bounds
from bn.inference.bridges import find_bridges
from bn.inference.conditioning import Given, MassRule, Rule
from bn.inference.conversion import clique_marginals
from bn.inference.factors import Factor, MassFactor, RowFactor
from bn.inference.sweep import Cliques
from bn.models.assignment import BasicAssignment, table_of
from bn.models.families import Family, Relation, Rows
from bn.models.model import DecomposableModel
from bn.models.posterior import Conditioned, Observations, Posterior, RuleComparison, Scopes, Uncertain
from bn.sets.frame import Variable, Variables, declare
from bn.sets.limits import DEFAULT_LIMIT
from bn.sets.masses import Weight, as_mass, weigher, wide_floats
from bn.sets.subset import values_by_name
from bn.views.display import Sheet, Tabular

AnyFamily = Family | Rows | Relation | Factor


class BeliefNetwork(Tabular):
    """Variables, and one family for each, in any order. Immutable.

    Results are floats unless `exact` is set. `limit` bounds the number of focal sets held at once.

    >>> network = BeliefNetwork(
    ...     {"Rain": ["yes", "no"], "Wet": ["yes", "no"]},
    ...     [
    ...         Family("Rain", [], {"yes": 0.2, "no": 0.5, ...: 0.3}),
    ...         Relation("Wet", ["Rain"], lambda rain, wet: rain == wet, mass=0.9),
    ...     ],
    ... )
    >>> network.marginal("Wet").belief("yes")
    0.18
    """

    def __init__(self, variables: Variables, families: Iterable[AnyFamily], about: str = "") -> None:
        self._about = about
        self._variables = declare(variables)
        self._families = tuple(_bind(family, self._variables) for family in families)
        self._family_of = _family_of(self._families, self._variables)
        self._order = topological_order(self.dag)

    @classmethod
    def from_assignment(cls, joint: BasicAssignment) -> "BeliefNetwork":
        """The network whose only family is this joint assignment."""
        return cls(joint.variables, [Family(tuple(joint.variables), (), joint)])

    @classmethod
    def from_model(cls, model: DecomposableModel) -> "BeliefNetwork":
        """The network with the same joint assignment, in which each clique's marginal is a family."""
        families, seen = [], set[str]()
        for clique in model.tree.order():
            if nodes := [name for name in clique if name not in seen]:
                families.append(
                    Family(nodes, [name for name in clique if name in seen], model.marginal(*clique))
                )
            seen.update(clique)
        return cls(model.variables, families)

    @property
    def about(self) -> str:
        return self._about

    @property
    def variables(self) -> dict[str, tuple[str, ...]]:
        return values_by_name(self._variables.values())

    @property
    def families(self) -> tuple[Factor, ...]:
        """The checked families. Each has `nodes` and `parents`, and can go into another network."""
        return self._families

    @property
    def dag(self) -> dict[str, tuple[str, ...]]:
        """Each node's parents. In a joint family, each node also has the ones before it."""
        families = ((name, self._family_of[name].frame.names) for name in self._variables)
        return {name: names[: names.index(name)] for name, names in families}

    def moral_graph(self) -> Graph:
        """Each variable's neighbours once parents are married and directions dropped."""
        return moralise(family.frame.names for family in self._families)

    def junction_tree(self) -> JunctionTree:
        """The cliques of a triangulation of the moral graph."""
        return junction_tree((family.frame.names for family in self._families), self._variables)

    def decompose(self, *, exact: bool = False, limit: int = DEFAULT_LIMIT) -> DecomposableModel:
        """The decomposable model with the same joint assignment."""
        cliques, uncovered = self._decompose(tuple((name,) for name in self._variables), None, exact, limit)
        masses = {name: as_mass(uncovered[name]) for name in self._variables}
        return DecomposableModel._of(self._variables, cliques, masses)

    @overload
    def marginal(
        self,
        *names: str,
        given: Given | None = ...,
        rule: MassRule = ...,
        uncertain: Uncertain = ...,
        exact: bool = ...,
        limit: int = ...,
    ) -> BasicAssignment: ...
    @overload
    def marginal(
        self,
        *names: str,
        given: Given | None = ...,
        rule: Rule,
        uncertain: Uncertain = ...,
        exact: bool = ...,
        limit: int = ...,
    ) -> BasicAssignment | Bounds: ...
    def marginal(
        self,
        *names: str,
        given: Given | None = None,
        rule: Rule = "composition",
        uncertain: Uncertain = (),
        exact: bool = False,
        limit: int = DEFAULT_LIMIT,
    ) -> BasicAssignment | Bounds:
        """The joint assignment of any variables, given the evidence, which is stated as for `condition`."""
        decompose = partial(self._cliques, exact=exact, limit=limit)
        return Conditioned(self._variables, decompose, rule).given(given, uncertain).marginal(names)

    def condition(
        self,
        given: Given | None = None,
        rule: Rule = "composition",
        *,
        uncertain: Uncertain = (),
        targets: Collection[str] | None = None,
        exact: bool = False,
        limit: int = DEFAULT_LIMIT,
    ) -> Posterior:
        """Every variable's result given the observations, or only the targets', in one sweep.

        Parameters:
            given: maps variables to a value, or to a collection of values.
            rule: "composition", "dempster", "geometric" or "fagin-halpern".
            uncertain: assignments on any of the variables, each an independent source. They are combined
                with the network, so the rule must be "dempster".
            targets: the variables to report.

        The result also gives joint posteriors, and can be conditioned again.
        """
        decompose = partial(self._cliques, exact=exact, limit=limit)
        return Conditioned(self._variables, decompose, rule).given(given, uncertain).posterior(targets)

    def compare_rules(
        self,
        given: Given,
        *,
        targets: Collection[str] | None = None,
        exact: bool = False,
        limit: int = DEFAULT_LIMIT,
    ) -> RuleComparison:
        """The posterior under each rule of conditioning. The arguments are those of `condition`."""
        decompose = cache(partial(self._cliques, exact=exact, limit=limit))
        return RuleComparison(
            lambda rule: Conditioned(self._variables, decompose, rule).given(given, ()).posterior(targets)
        )

    def with_prior(self, prior: BasicAssignment) -> "BeliefNetwork":
        """The composition of a joint assignment of some roots with the families of all other nodes.

        The prior replaces those roots' families. Its other variables join the network.
        """
        joint = BasicAssignment._of(table_of(prior, self._variables))
        names = joint.variables
        replaced = [self._family_of[name] for name in names if name in self._family_of]
        for family in replaced:
            if family.parents:
                raise BeliefError(
                    f"node {listing(family.nodes)}: a prior is for roots, and it has the parents "
                    f"{listing(family.parents)}; marginalise the prior, or combine it with a marginal"
                )
            if left_out := [node for node in family.nodes if node not in names]:
                raise BeliefError(
                    f"node {listing(family.nodes)}: these have a joint prior, so the new one must "
                    f"cover {listing(left_out)} too"
                )
        kept = [family for family in self._families if family.nodes[0] not in names]
        return BeliefNetwork(self.variables | names, [Family(tuple(names), (), joint), *kept], self._about)

    def _cliques(self, scopes: Scopes, observations: Observations | None, exact: bool, limit: int) -> Cliques:
        return self._decompose(scopes, observations, exact, limit)[0]

    def _decompose(
        self, scopes: Scopes, observations: Observations | None, exact: bool, limit: int
    ) -> tuple[Cliques, dict[str, Weight]]:
        """The cliques that `Conditioned` asks for, and each node's uncovered mass."""
        # Composition keeps its left side as a marginal, so only ancestors bear on the needed variables.
        needed = (name for scope in scopes for name in scope)
        ancestors = ancestral_set({n: family.frame.names for n, family in self._family_of.items()}, needed)
        variables = {name: variable for name, variable in self._variables.items() if name in ancestors}
        leaders = (
            name for name in self._order if name in ancestors and name == self._family_of[name].nodes[0]
        )
        families, bridges, weigh = [self._family_of[name] for name in leaders], [], weigher(exact=exact)
        with wide_floats():
            if observations is not None:
                families = _with_leaves_pooled(families, observations)
                bridges = find_bridges(families, scopes, variables, weigh, limit)
            bridged = {node for bridge in bridges for node in bridge.child.names}
            frames = [family.frame for family in families if family.nodes[0] not in bridged]
            frames += [end for bridge in bridges for end in bridge.ends]
            tree = junction_tree([*(frame.names for frame in frames), *scopes], variables)
            tables, uncovered = clique_marginals(families, bridges, tree, weigh, limit)
        return Cliques(tree, tables, limit, bridges), uncovered

    def _sheet(self) -> Sheet:
        rows = [
            (name, ", ".join(variable.values), ", ".join(family.parents), _form(family))
            for name, variable in self._variables.items()
            for family in [self._family_of[name]]
        ]
        return Sheet(("node", "values", "parents", "form"), rows)

    def __eq__(self, other: object) -> bool:
        """The same variables and families, stated in the same forms."""
        if not isinstance(other, BeliefNetwork):
            return NotImplemented
        return (self._variables, self._family_of) == (other._variables, other._family_of)

    def __hash__(self) -> int:
        return hash(frozenset(self._variables))

    def __repr__(self) -> str:
        return f"<BeliefNetwork on {listing(self._variables)}>"


def _with_leaves_pooled(families: Sequence[Factor], observations: Observations) -> list[Factor]:
    """Only a child could tell apart the values that an observation rules out, and they make many sets."""
    parents = {parent for family in families for parent in family.parents}
    seen = {variable.name: values for variable, values in observations if variable.name not in parents}
    return [
        family.pooled(seen[family.nodes[0]])
        if isinstance(family, RowFactor) and family.nodes[0] in seen
        else family
        for family in families
    ]


def _bind(family: AnyFamily, variables: Mapping[str, Variable]) -> Factor:
    with located(f"node {listing(map(str, family.nodes))}"):
        return family.bind(variables)


def _family_of(families: Iterable[Factor], variables: Collection[str]) -> dict[str, Factor]:
    found = {}
    for family in families:
        for node in family.nodes:
            if node in found:
                raise BeliefError(f"node {node}: it has two families")
            found[node] = family
    if missing := [name for name in variables if name not in found]:
        raise BeliefError(f"node {missing[0]}: it has no family")
    return found


def _form(family: Factor) -> str:
    if isinstance(family, MassFactor):
        return "masses" if len(family.nodes) == 1 else f"joint masses of {listing(family.nodes)}"
    return f"rows, {family.expansion}" if isinstance(family, RowFactor) else "relation"
