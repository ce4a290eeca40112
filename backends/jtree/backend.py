"""The `jtree` backend."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from math import inf
from typing import NamedTuple

from backends.jtree.evaluation import Evaluation
from backends.jtree.network import NEVER, Network
from backends.jtree.translation import translate
from backends.protocol import Bounds, Marginal, NeedsRationals, Result, Settings, Unsuitable
from compile.errors import LimitError
from compile.graphs.decomposition import Decomposition, decompose
from compile.monitor import Monitor
from compile.passes.stratification import unfold
from compile.program.ground import GroundProgram

COSTLY = 2e8  # entries: enough to be worth a second translation
MAX_ENTRIES = 2e10  # in all tables, a minute or two of work
EXACT_COST = 200  # of a rational entry, in float entries
CYCLE_COST = 10  # of an entry on a cycle's axis, which is gathered, and computed twice
ADVICE = "Use --backend sdd, or --backend sample for an estimate."


def solve(program: GroundProgram, settings: Settings, monitor: Monitor) -> Sequence[Result]:
    return JunctionTree(program, settings, monitor).solve(settings.budget or inf, monitor)


class Tree(NamedTuple):
    network: Network
    decomposition: Decomposition
    cost: float  # the work, in entries of float tables

    @property
    def exact_cost(self) -> float:
        return self.decomposition.cost * EXACT_COST


class JunctionTree:
    """A program's network and its elimination order. The cost is known before any table is made."""

    def __init__(self, program: GroundProgram, settings: Settings, monitor: Monitor) -> None:
        with monitor.stage("jtree: translate") as details:
            stratified, network = _network(program, settings)
            details.update(variables=len(network.sizes) - 1, tables=len(network.factors))
        with monitor.stage("jtree: decompose") as details:
            tree = _tree(network)
            with_hubs = translate(stratified, hubs=True) if tree.cost > COSTLY else None
            if with_hubs and len(with_hubs.cycles) > len(network.cycles):
                tree = min(tree, _tree(with_hubs), key=lambda tree: tree.cost)
            self.width = tree.decomposition.width
            self._tree, self._settings = tree, settings
            details.update(
                width=self.width, entries=round(tree.decomposition.cost) if self.fits else "too many"
            )
        self._is_unfolded = stratified is not program
        self._asked = [tree.network.atoms.get(query.atom, NEVER) for query in stratified.queries]

    @property
    def cost(self) -> float:
        return self._tree.exact_cost if self._settings.exact else self._tree.cost

    @property
    def fits(self) -> bool:
        return self.cost <= MAX_ENTRIES

    def in_rationals(self) -> "JunctionTree":
        tree = copy(self)
        tree._settings = replace(self._settings, exact=True)
        return tree

    def solve(self, budget: float, monitor: Monitor) -> Sequence[Result]:
        """The budget limits the turn to rationals, if floats prove too coarse."""
        evaluation = self._plan(monitor)
        with monitor.stage("jtree: propagate") as details:
            found = None if self._settings.exact else evaluation.rounded()
            if found is None and self._tree.exact_cost > min(budget, MAX_ENTRIES):
                raise NeedsRationals(
                    f"floats are too coarse for this junction tree, and rationals slow\n{ADVICE}"
                )
            details["numbers"], numbers = found or ("rationals", evaluation.exact())
        if self._is_unfolded:
            return list(map(Marginal, numbers[::2], numbers[1::2]))
        return [Bounds(p, p) if self._settings.semantics == "credal" else Marginal(p) for p in numbers]

    def _plan(self, monitor: Monitor) -> Evaluation:
        network, decomposition, _ = self._tree
        if self.fits:
            with monitor.stage("jtree: plan") as details:
                evaluation = Evaluation(network, decomposition.order, self._asked, monitor)
                details.update(batches=evaluation.batch_count)
            if evaluation.fits_in_memory:
                return evaluation
        cause = f"at width {self.width}, the junction tree is too large: {decomposition.cost:.2g} entries"
        raise LimitError(f"{cause}\n{ADVICE}")


def _tree(network: Network) -> Tree:
    unit = CYCLE_COST if network.cycles else 1
    scopes = [factor.scope for factor in network.factors]
    decomposition = decompose(
        len(network.sizes), scopes, lambda v, rest: network.entry_count([v, *rest]), unit
    )
    return Tree(network, decomposition, decomposition.cost * unit)


def _network(program: GroundProgram, settings: Settings) -> tuple[GroundProgram, Network]:
    """A stratified program that gives the answers, and its network."""
    if program.constraints:
        raise Unsuitable("jtree takes no integrity constraints\nUse --backend sdd.")
    if network := translate(program, hubs=False):
        return program, network
    if settings.semantics == "credal":
        raise Unsuitable("jtree gives credal bounds only for stratified programs\nUse --backend sdd.")
    if (unfolded := unfold(program)) and (network := translate(unfolded, hubs=False)):
        return unfolded, network
    raise Unsuitable(f"jtree takes only small cycles through negation\n{ADVICE}")
