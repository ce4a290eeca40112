"""Estimates for the queries and the evidence that plain samples hardly ever meet."""

from collections.abc import Sequence
from dataclasses import replace
from math import exp, hypot, sqrt

import numpy as np

from backends.protocol import Estimate
from backends.sample.annealing import Populations, anneal
from backends.sample.tally import DIGITS, Z, interval
from compile.monitor import Monitor
from compile.passes.parts import Splitter
from compile.program.columns import RuleTable
from compile.program.ground import GroundProgram, Query, Rule

T = 2.04  # standard errors that hold 95% of Student's distribution, for the fewest populations
LEAST = 1e-290  # below this, floats could not hold an estimate's variance
ROUNDING = 1e-9


class Rare:
    def __init__(
        self, program: GroundProgram, worlds: int, random: np.random.Generator, monitor: Monitor
    ) -> None:
        self._program, self._splitter = program, Splitter(program)
        self._worlds, self._random, self._monitor = worlds, random, monitor

    def given_evidence(self, evidence: Sequence[int], atoms: Sequence[int]) -> dict[int, Estimate] | None:
        """The estimates of these atoms, from worlds in which some literals hold."""
        asked = replace(self._program, queries=[Query("", atom) for atom in atoms])
        if not (found := self._anneal(asked, evidence)):
            return None
        weights = np.exp(found.log_masses - found.log_masses.max())
        weights /= weights.sum()
        effective, estimates = 1 / (weights**2).sum(), {}
        for atom, shares in zip(atoms, found.shares, strict=True):
            p = round(float(weights @ shares), DIGITS)
            variance = ((weights * (shares - p)) ** 2).sum() * (T / Z) ** 2 / max(1 - 1 / effective, ROUNDING)
            # The worlds of a population may all descend from one, so agreement shows no more than that would.
            size = min(p * (1 - p) / variance, self._worlds) if variance > 0 and 0 < p < 1 else effective
            estimates[atom] = Estimate(p, 0.0, interval(p, size), round(float(size), 1))
        return estimates

    def query(self, number: int) -> Estimate | None:
        """The probability of a query together with the evidence that bears on it, over that of the latter."""
        part = self._splitter.apart(np.array([number])).program
        evidence = [seen.atom if seen.value else -seen.atom for seen in part.evidence]
        atom, part = part.queries[0].atom, replace(part, queries=())
        if not (joint := self._anneal(part, [atom, *evidence])):
            return None
        log, error = _mean(joint)
        if evidence:
            if not (given := self._anneal(part, evidence)):
                return None
            log, error = log - _mean(given)[0], hypot(error, _mean(given)[1])
        if (p := float(f"{exp(min(log, 0)):.{DIGITS}g}")) < LEAST:
            return None
        factor = exp(T * (error := error + ROUNDING))
        return Estimate(p, 0.0, (p / factor, min(p * factor, 1.0)), float(f"{(1 - p) / p / error**2:.3g}"))

    def _anneal(self, program: GroundProgram, literals: Sequence[int]) -> Populations | None:
        goal = program.atom_count + 1
        rules = RuleTable.concatenate([program.table, RuleTable.of([Rule((goal,), tuple(literals))])])
        asked = [Query("", goal), *program.queries]
        whole = GroundProgram(goal, {}, rules, program.choices, asked)
        part = Splitter(whole).needed_by(np.arange(len(asked))).program
        own = replace(part, queries=part.queries[1:])
        return anneal(own, part.queries[0].atom, self._worlds, self._random, self._monitor)


def _mean(found: Populations) -> tuple[float, float]:
    """The logarithm of the mean of the populations' estimates, and its relative standard error."""
    masses = np.exp(found.log_masses - (peak := found.log_masses.max()))
    return peak + np.log(masses.mean()), masses.std(ddof=1) / masses.mean() / sqrt(len(masses))
