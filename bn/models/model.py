"""Decomposable models: a junction tree with the marginal assignment of each clique."""

from collections.abc import Collection, Mapping, Sequence
from math import prod

from bn.errors import BeliefError
from bn.graphs.junction import Clique, JunctionTree
from bn.inference.bounds import Bounds
from bn.inference.conditioning import Given, Query, Rule, observed_values, read_evidence
from bn.models.assignment import BasicAssignment
from bn.models.posterior import Posterior
from bn.sets.focal import FocalSets
from bn.sets.frame import Frame, Variable, Variables, look_up, subframe
from bn.sets.masses import Mass
from bn.sets.weights import wide_floats
from bn.views.display import Sheet, Tabular


class DecomposableModel(Tabular):
    """Made by `BeliefNetwork.decompose`. Keep one to ask many questions of the same network.

    `tree` is its junction tree. `case_b` gives, for each node, the mass of the parents' focal sets
    that its family does not cover, where the node is vacuous.
    """

    def __init__(
        self,
        variables: Mapping[str, Variable],
        tree: JunctionTree,
        tables: Sequence[FocalSets],
        case_b: Mapping[str, Mass],
        limit: int,
    ) -> None:
        self.tree, self.case_b = tree, case_b
        self._variables, self._tables, self._limit = variables, tables, limit

    def marginal(self, *names: str) -> BasicAssignment:
        """The marginal on variables that share a clique."""
        if not names:
            raise BeliefError("a marginal needs one or more variables")
        frame = subframe(self._variables, names)
        with wide_floats():
            return BasicAssignment._of(self._tables[self.tree.home(names)].marginal(frame))

    def condition(
        self,
        given: Given | None = None,
        rule: Rule = "composition",
        *,
        targets: Collection[str] | None = None,
    ) -> Posterior:
        """Every variable's result given the observations, or only the targets', in one sweep."""
        evidence = read_evidence(given or {}, self._variables, rule)
        names = read_targets(targets, self._variables)
        frames = [Frame([self._variables[name]]) for name in names]
        answers = Query(self.tree, self._tables, evidence, frames, self._limit).answer(rule)
        results = [
            answer if isinstance(answer, Bounds) else BasicAssignment._of(answer) for answer in answers
        ]
        observed = {variable.name: observed_values(variable, values) for variable, values in evidence.items()}
        return Posterior(rule, observed, dict(zip(names, results, strict=True)))

    def sizes(self) -> dict[Clique, int]:
        """The number of focal sets of each clique."""
        return {
            clique: len(table.masses) for clique, table in zip(self.tree.cliques, self._tables, strict=True)
        }

    def _sheet(self) -> Sheet:
        return clique_sheet(self.tree, {n: v.values for n, v in self._variables.items()}, self.sizes())

    def __repr__(self) -> str:
        return f"<DecomposableModel with {len(self._tables):,} cliques>"


def read_targets(targets: Collection[str] | None, variables: Mapping[str, Variable]) -> list[str]:
    if targets is None:
        return list(variables)
    if not targets:
        raise BeliefError("no target is named; leave the targets out to get every variable")
    names = [targets] if isinstance(targets, str) else targets
    return list(dict.fromkeys(look_up(variables, name).name for name in names))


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
