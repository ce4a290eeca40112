"""The `jtree` backend."""

from collections.abc import Sequence
from math import inf

from backends.jtree.evaluation import Evaluation
from backends.jtree.network import NEVER, Network
from backends.jtree.translation import translate
from backends.protocol import Bounds, Marginal, Result, Settings, Unsuitable
from compile.decomposition import decompose
from compile.errors import LimitError
from compile.ground import GroundProgram
from compile.monitor import Monitor
from compile.unfolding import unfold

MAX_ENTRIES = 2e10  # in all tables, some ten minutes' work
EXACT_COST = 60  # of a rational entry, in float entries
CYCLE_COST = 10  # of an entry on a cycle's axis, which is gathered, and computed twice
ADVICE = "Use --backend sdd, or --backend sample for an estimate."


def solve(program: GroundProgram, settings: Settings, monitor: Monitor) -> Sequence[Result]:
    return JunctionTree(program, settings, monitor).solve(settings.budget or inf, monitor)


class JunctionTree:
    """A program's network and its elimination order. The cost is known before any table is made."""

    def __init__(self, program: GroundProgram, settings: Settings, monitor: Monitor) -> None:
        with monitor.stage("jtree: translate") as details:
            stratified, network = _network(program, settings)
            details.update(variables=len(network.sizes) - 1, tables=len(network.factors))
        self._network = network
        self._settings = settings
        self._is_unfolded = stratified is not program
        self._asked = [network.atoms.get(query.atom, NEVER) for query in stratified.queries]
        self._unit = CYCLE_COST if network.cycles else 1
        with monitor.stage("jtree: decompose") as details:
            self._decomposition = decompose(
                len(network.sizes),
                [factor.scope for factor in network.factors],
                lambda variable, others: network.entry_count([variable, *others]),
                self._unit,
            )
            self.width = self._decomposition.width
            self.fits = self.cost(settings.exact) <= MAX_ENTRIES
            details.update(
                width=self.width, entries=round(self._decomposition.cost) if self.fits else "too many"
            )

    def cost(self, exact: bool) -> float:
        """The work, in entries of float tables."""
        return self._decomposition.cost * self._unit * (EXACT_COST if exact else 1)

    def solve(self, budget: float, monitor: Monitor) -> Sequence[Result]:
        """The budget limits the turn to rationals, if floats prove too coarse."""
        evaluation = self._plan(monitor)
        with monitor.stage("jtree: propagate") as details:
            found = None if self._settings.exact else evaluation.rounded()
            if found is None and self.cost(exact=True) > min(budget, MAX_ENTRIES):
                raise LimitError(
                    f"floats are too coarse for this junction tree, and rationals too slow\n{ADVICE}"
                )
            details["numbers"], numbers = found or ("rationals", evaluation.exact())
        if self._is_unfolded:
            return list(map(Marginal, numbers[::2], numbers[1::2]))
        return [Bounds(p, p) if self._settings.semantics == "credal" else Marginal(p) for p in numbers]

    def _plan(self, monitor: Monitor) -> Evaluation:
        if self.fits:
            with monitor.stage("jtree: plan") as details:
                evaluation = Evaluation(self._network, self._decomposition.order, self._asked, monitor)
                details.update(batches=evaluation.batch_count)
            if evaluation.fits_in_memory:
                return evaluation
        entries = self._decomposition.cost
        raise LimitError(
            f"at width {self.width}, the junction tree is too large: {entries:.2g} entries\n{ADVICE}"
        )


def _network(program: GroundProgram, settings: Settings) -> tuple[GroundProgram, Network]:
    """A stratified program that gives the answers, and its network."""
    if program.constraints:
        raise Unsuitable("jtree takes no integrity constraints\nUse --backend sdd.")
    if network := translate(program):
        return program, network
    if settings.semantics == "credal":
        raise Unsuitable("jtree gives credal bounds only for stratified programs\nUse --backend sdd.")
    if (unfolded := unfold(program)) and (network := translate(unfolded)):
        return unfolded, network
    raise Unsuitable(f"jtree takes only small cycles through negation\n{ADVICE}")
