"""The `jtree` backend."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache
from math import inf, isclose

import numpy as np

from backends.jtree.arithmetic import Floats, Logarithms, Rationals
from backends.jtree.axes import Axes
from backends.jtree.levels import Levels
from backends.jtree.network import CONSTANT, NEVER
from backends.jtree.plan import Products, make_plan
from backends.jtree.propagation import Propagation, Schedule
from backends.jtree.translation import translate
from backends.protocol import Bounds, Marginal, Number, Result, Settings, Unsuitable
from compile.decomposition import decompose
from compile.errors import ImpossibleEvidence, LimitError
from compile.ground import GroundProgram
from compile.monitor import Monitor

MAX_ENTRIES = 1 << 28  # in one table, which then takes 2 GB
MAX_KEPT = 1 << 30  # in all the tables that wait for the pass down
EXACT_COST = 60  # of a rational entry, in float entries
CYCLE_COST = 5  # of an entry on a cycle's axis, which is gathered, and computed twice
NOISE = 1e-14  # some fifty times the rounding of a float
TOLERANCE = 1e-8


def solve(program: GroundProgram, settings: Settings, monitor: Monitor) -> Sequence[Result]:
    return JunctionTree(program, monitor).solve(settings, monitor)


class JunctionTree:
    """A program's network and its elimination order. The cost is known before any table is made."""

    def __init__(self, program: GroundProgram, monitor: Monitor) -> None:
        if program.constraints:
            raise Unsuitable("the jtree backend takes no integrity constraints: use --backend sdd")
        with monitor.stage("jtree: translate") as details:
            self._network = network = translate(program)
            details.update(variables=len(network.sizes) - 1, tables=len(network.factors))
        self._conditions = [network.atoms.get(query.atom, NEVER) for query in program.queries]
        self._unit = CYCLE_COST if network.cycles else 1
        with monitor.stage("jtree: decompose") as details:
            self._decomposition = decompose(
                len(network.sizes),
                [factor.scope for factor in network.factors],
                lambda variable, others: network.entry_count([variable, *others]),
                self._unit,
            )
            details.update(width=self.width, entries=f"{self._decomposition.cost:.3g}")

    @property
    def width(self) -> int:
        return self._decomposition.width

    def cost(self, exact: bool) -> float:
        """The work, in table entries."""
        return self._decomposition.cost * self._unit * (EXACT_COST if exact else 1)

    def solve(self, settings: Settings, monitor: Monitor) -> Sequence[Result]:
        if self._decomposition.cost > MAX_ENTRIES * len(self._network.sizes):
            raise self._too_wide()
        with monitor.stage("jtree: plan") as details:
            self._plan = plan = make_plan(self._network, self._decomposition.order)
            self._homes = {
                v: plan.factors[self._network.homes[v]] for v, _ in self._conditions if v != CONSTANT
            }
            self._schedule = Schedule(plan, {batch for _, batch, _ in self._homes.values()})
            details.update(batches=len(plan.batches))
            self._require_room()
        self._levels = cache(Levels)
        with monitor.stage("jtree: propagate") as details:
            details["numbers"], probabilities = self._probabilities(settings, monitor)
        return [Bounds(p, p) if settings.semantics == "credal" else Marginal(p) for p in probabilities]

    def _require_room(self) -> None:
        steps = {n: batch for n, batch in enumerate(self._plan.batches) if isinstance(batch, Products)}
        kept = sum(
            steps[n].entries * len(steps[n].operands[0].columns) for n in self._schedule.kept & steps.keys()
        )
        if kept / 2 > MAX_KEPT or any(batch.entries > MAX_ENTRIES for batch in steps.values()):
            raise self._too_wide()

    def _too_wide(self) -> LimitError:
        return LimitError(
            f"at width {self.width}, the junction tree has {self._decomposition.cost:.2g} entries: too many\n"
            "Try --backend sdd, or --backend sample for an estimate."
        )

    def _probabilities(self, settings: Settings, monitor: Monitor) -> tuple[str, list[Number]]:
        """From the quickest numbers that are good enough."""
        if not settings.exact:
            with suppress(FloatingPointError):
                return "floats", self._in_floats(monitor)
            if not self._network.cycles:
                with suppress(FloatingPointError):
                    return "logarithms", self._run(Logarithms(), monitor)[0]
        if self.cost(exact=True) > (settings.budget or inf):
            raise LimitError("floats are too coarse for this junction tree, and rationals too slow")
        return "rationals", self._run(Rationals(), monitor)[0]

    def _in_floats(self, monitor: Monitor) -> list[Number]:
        """Sums on cycles have signs, and may cancel. They are trusted only if added noise changes nothing."""
        if not self._network.cycles:
            return self._run(Floats(), monitor)[0]
        noisy, noisy_evidence = self._run(Floats(), monitor, NOISE)
        try:
            clean, evidence = self._run(Floats(), monitor)
        except ImpossibleEvidence:
            raise FloatingPointError from None
        agree = all(isclose(a, b, rel_tol=TOLERANCE) for a, b in zip(clean, noisy, strict=True))
        if not agree or abs(evidence - noisy_evidence) > TOLERANCE:
            raise FloatingPointError
        return clean

    def _run(self, numbers: Floats, monitor: Monitor, noise: float = 0) -> tuple[list[Number], float]:
        """The queries' probabilities, and in floats, the logarithm of the evidence's."""
        axes = Axes(self._plan, numbers, self._levels, noise)
        propagation = Propagation(self._plan, self._schedule, numbers, axes, monitor)
        with np.errstate(all="raise"):
            propagation.up()
            evidence = numbers.log_scale
            shares = propagation.down()

        def probability(variable: int, mask: int) -> Number:
            if variable == CONSTANT:
                return Fraction(mask)
            _, batch, column = self._homes[variable]
            return sum([share for value, share in enumerate(shares[batch][column]) if mask >> value & 1])

        return [probability(*condition) for condition in self._conditions], evidence
