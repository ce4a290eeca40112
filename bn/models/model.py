"""Decomposable models: a junction tree with the marginal assignment of each clique."""

from collections.abc import Collection, Iterable, Mapping
from math import prod

from bn.errors import BeliefError
from bn.graphs.junction import Clique, JunctionTree, link_cliques
from bn.inference.conditioning import Given, Rule
from bn.inference.factorisation import check_consistent
from bn.inference.sweep import Cliques
from bn.models.assignment import BasicAssignment, tables_of
from bn.models.posterior import Conditioned, Posterior, Uncertain
from bn.sets.frame import Variable, Variables, subframe
from bn.sets.limits import DEFAULT_LIMIT
from bn.sets.masses import Mass, wide_floats
from bn.sets.stated import alike
from bn.sets.subset import values_by_name
from bn.views.display import Sheet, Tabular


class DecomposableModel(Tabular):
    """The composition of some clique marginals. Keep one to ask many questions of the same network.

    Build one from `marginals`, in any order, or get one from `BeliefNetwork.decompose`. The marginals must
    agree on the variables that they share, and their cliques must have a running-intersection order.
    Results are exact if all their masses are. `limit` bounds the number of focal sets held at once.

    `tree` is its junction tree. `uncovered` gives, for each node of the network that it came from, the mass
    of the parents' focal sets that its family lacks, where the node is vacuous.

    >>> A, B, C = ({name: ["0", "1"]} for name in "ABC")
    >>> same = [({("0", "0")}, "1/4"), ({("0", "0"), ("1", "1")}, "3/4")]
    >>> model = DecomposableModel([BasicAssignment(A | B, same), BasicAssignment(B | C, same)])
    >>> model.condition({"A": "1"}, "dempster")["C"].belief("1")
    Fraction(1, 1)
    """

    def __init__(self, marginals: Iterable[BasicAssignment], *, limit: int = DEFAULT_LIMIT) -> None:
        tables = alike(tables_of([marginals] if isinstance(marginals, BasicAssignment) else marginals))
        self._cliques = Cliques(link_cliques([table.frame.names for table in tables]), tables, limit)
        with wide_floats():
            check_consistent(self.tree, tables)
        self._variables: Mapping[str, Variable] = {v.name: v for t in tables for v in t.frame.variables}
        self.uncovered: Mapping[str, Mass] = dict.fromkeys(self._variables, 0.0)

    @classmethod
    def _of(
        cls, variables: Mapping[str, Variable], cliques: Cliques, uncovered: Mapping[str, Mass]
    ) -> "DecomposableModel":
        model = cls.__new__(cls)
        model._variables, model._cliques, model.uncovered = variables, cliques, uncovered
        return model

    @property
    def tree(self) -> JunctionTree:
        return self._cliques.tree

    @property
    def variables(self) -> dict[str, tuple[str, ...]]:
        return values_by_name(self._variables.values())

    def marginal(self, *names: str) -> BasicAssignment:
        """The marginal on variables that share a clique."""
        if not names:
            raise BeliefError("a marginal needs one or more variables")
        frame = subframe(self._variables, names)
        with wide_floats():
            return BasicAssignment._of(self._cliques.marginal(frame))

    def condition(
        self,
        given: Given | None = None,
        rule: Rule = "composition",
        *,
        uncertain: Uncertain = (),
        targets: Collection[str] | None = None,
    ) -> Posterior:
        """Like `BeliefNetwork.condition`. Joint posteriors and uncertain evidence must fit a clique."""
        return Conditioned(self._variables, self._as_it_is, rule).given(given, uncertain).posterior(targets)

    def _as_it_is(self, *_: object) -> Cliques:
        return self._cliques

    def sizes(self) -> dict[Clique, int]:
        """The number of focal sets of each clique."""
        return {
            clique: len(table.masses)
            for clique, table in zip(self.tree.cliques, self._cliques.tables, strict=True)
        }

    def _sheet(self) -> Sheet:
        return clique_sheet(self.tree, self.variables, self.sizes())

    def __repr__(self) -> str:
        return f"<DecomposableModel with {len(self._cliques.tables):,} cliques>"


def clique_sheet(
    tree: JunctionTree, variables: Variables, sizes: Mapping[Clique, int], start: Collection[str] = ()
) -> Sheet:
    """The cliques in a running-intersection order. `sizes` is empty if the focal sets were not counted."""
    parents = tree.rooted(tree.home(start))
    numbers = {clique: str(number) for number, clique in enumerate(parents, start=1)}
    rows = []
    for position, parent in parents.items():
        clique = tree.cliques[position]
        separator = ", ".join(name for name in clique if name in tree.cliques[parent])
        link = ("", "") if position == parent else (numbers[parent], separator)
        configurations = prod(len(variables[name]) for name in clique)
        focal_sets = f"{sizes[clique]:,}" if sizes else "?"
        rows.append((numbers[position], ", ".join(clique), *link, f"{configurations:,}", focal_sets))
    return Sheet(("order", "clique", "joins", "separator", "configurations", "focal sets"), rows)
