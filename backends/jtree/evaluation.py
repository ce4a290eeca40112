"""A network's probabilities, from the quickest kind of number that is good enough."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache
from math import isclose

import numpy as np

from backends.jtree.arithmetic import Floats, Logarithms, Rationals
from backends.jtree.axes import Axes
from backends.jtree.levels import Levels
from backends.jtree.network import CONSTANT, Condition, Network
from backends.jtree.plan import Products, make_plan
from backends.jtree.propagation import Propagation, Schedule
from backends.jtree.templates import masked
from backends.protocol import Number
from compile.errors import ImpossibleEvidence
from compile.monitor import Monitor

MAX_TABLE = 1 << 28  # entries, which take 2 GB
MAX_KEPT = 1 << 30  # in all the tables that wait for the pass down
NOISE = 1e-14  # some fifty times the rounding of a float
TOLERANCE = 1e-8


class Evaluation:
    def __init__(
        self, network: Network, order: Sequence[int], asked: Sequence[Condition], monitor: Monitor
    ) -> None:
        self._plan = plan = make_plan(network, order)
        self._asked = asked
        self._monitor = monitor
        self._homes = {v: plan.factors[network.homes[v]] for v, _ in asked if v != CONSTANT}
        self._schedule = Schedule(plan, {batch for _, batch, _ in self._homes.values()})
        self._levels = cache(Levels)

    @property
    def batch_count(self) -> int:
        return len(self._plan.batches)

    @property
    def fits_in_memory(self) -> bool:
        steps = {n: batch for n, batch in enumerate(self._plan.batches) if isinstance(batch, Products)}
        kept = (batch for number, batch in steps.items() if number in self._schedule.kept)
        waiting = sum(batch.entries / (1 + batch.sums) * len(batch.operands[0].columns) for batch in kept)
        return waiting <= MAX_KEPT and all(batch.entries <= MAX_TABLE for batch in steps.values())

    def exact(self) -> list[Number]:
        return self._run(Rationals())[0]

    def rounded(self) -> tuple[str, list[Number]] | None:
        """The kind of number that served, and the probabilities. None if only rationals will do."""
        with suppress(FloatingPointError):
            return "floats", self._signed() if self._plan.cycles else self._run(Floats())[0]
        with suppress(FloatingPointError):
            return None if self._plan.cycles else ("logarithms", self._run(Logarithms())[0])
        return None

    def _signed(self) -> list[Number]:
        """Sums on cycles have signs, and may cancel. They are trusted only if added noise changes nothing."""
        noisy, noisy_evidence = self._run(Floats(), NOISE)
        try:
            clean, evidence = self._run(Floats())
        except ImpossibleEvidence:
            raise FloatingPointError from None
        agree = all(isclose(a, b, rel_tol=TOLERANCE) for a, b in zip(clean, noisy, strict=True))
        if not agree or abs(evidence - noisy_evidence) > TOLERANCE:
            raise FloatingPointError
        return clean

    def _run(self, numbers: Floats, noise: float = 0) -> tuple[list[Number], float]:
        """The probabilities that are asked for, and in floats, the logarithm of the evidence's."""
        axes = Axes(self._plan, numbers, self._levels, noise)
        propagation = Propagation(self._plan, self._schedule, numbers, axes, self._monitor)
        with np.errstate(all="raise"):
            propagation.up()
            evidence = numbers.log_scale
            shares = propagation.down()

        def probability(variable: int, mask: int) -> Number:
            if variable == CONSTANT:
                return Fraction(mask)
            _, batch, column = self._homes[variable]
            return sum(masked(shares[batch][column], mask))

        return [probability(*condition) for condition in self._asked], evidence
