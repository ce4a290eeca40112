"""One compiled model, for any strategy: a decision is a choice whose weights are 1 and 0."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from math import gcd, lcm
from sys import float_info
from typing import TypeAlias

import numpy as np

from backends.decisions.problem import Problem
from backends.model import EXPECTED_RUNS, Evaluation, Floats, Model, Request
from backends.protocol import Number
from backends.race import Meter
from compile.errors import ImpossibleEvidence
from compile.monitor import Monitor
from compile.program.choices import certainly
from compile.program.dependency import dependencies
from compile.program.ground import GroundProgram
from compile.program.ragged import Ints, Mask, ranges

Build: TypeAlias = Callable[[Request, Monitor], Model]

MAX_CELLS = 4_000_000  # of the weights of the strategies that are evaluated at a time
NO_EVIDENCE = np.zeros((1, 0), np.int8)
CELL_SECONDS = 1e-8
RUN_ROWS = 4  # a run that a method has announced takes as long as so many rows of a batch
EXACT_SECONDS, RATIONAL_COST = 1e-3, 100  # for a row in fractions: to begin, and in rows of floats
ERROR, ERROR_ON_CYCLES = 1e-12, 1e-10  # of a model's floats, relative to them; cycles may need signed sums
SHARE_OF_THE_VALUE, SHARE_OF_THE_UNIT = 1e-9, 1e-2  # the error that may be neglected


class Evaluator:
    """The probabilities of the program's queries, when the `decisions` have these rows of outcomes."""

    def __init__(
        self, program: GroundProgram, decisions: Sequence[int], build: Build, monitor: Monitor
    ) -> None:
        self._model = build(Request(program, varying=True), meter := Meter(monitor))
        self._choices, self._decisions, columns = (
            program.choice_table,
            decisions,
            program.choice_table.weights,
        )
        self._starts, self._lengths = columns.offsets[list(decisions)], columns.lengths[list(decisions)]
        self._undecided = columns.values.copy()
        self._undecided[ranges(self._starts, self._lengths)] = 0
        self.cost = len(program.rules) + len(columns.values)
        self.seconds = max(
            CELL_SECONDS * self.cost, meter.sure_seconds / EXPECTED_RUNS / RUN_ROWS
        )  # for a row
        self.exact_seconds = EXACT_SECONDS + RATIONAL_COST * self.seconds
        # With even chances, every strategy has its share in the evidence.
        if program.evidence and np.isneginf(self._model.evaluate(columns.values[None], NO_EVIDENCE)[1][0]):
            raise ImpossibleEvidence

    def probabilities(self, outcomes: Ints) -> Floats:
        """NaN where the evidence is impossible."""
        return self._in_chunks(outcomes, lambda rows: self._model.evaluate(rows, NO_EVIDENCE)[0])

    def exactly(self, outcomes: Ints) -> list[Number]:
        """For one row, as fractions. Raises `ImpossibleEvidence`."""
        made = map(certainly, outcomes.tolist(), (self._lengths - 1).tolist())
        choices = self._choices.changed(dict(zip(self._decisions, made, strict=True)))
        return [found.probability for found in self._model.marginals(choices, NO_EVIDENCE[0], exact=True)]

    def slopes(self, outcomes: Ints, values: Floats, wanted: Ints) -> Floats:
        """The derivative of the queries' worth in each of the wanted outcomes, whose last axis has decisions.

        Only the differences between the outcomes of one decision have a meaning.
        """

        def gradient(rows: Floats) -> Floats:
            adjoint = Evaluation(np.tile(values, (len(rows), 1)), np.zeros(len(rows)))
            return self._model.gradient(rows, NO_EVIDENCE, adjoint)[:, self._starts + wanted]

        return self._in_chunks(outcomes, gradient)

    def _in_chunks(self, outcomes: Ints, compute: Callable[[Floats], Floats]) -> Floats:
        found, size = [], 1 + MAX_CELLS // self._undecided.size
        for start in range(0, len(outcomes), size):
            chosen = self._starts + outcomes[start : start + size]
            weights = np.tile(self._undecided, (len(chosen), 1))
            np.put_along_axis(weights, chosen, 1.0, axis=1)
            found.append(compute(weights))
        return np.concatenate(found)


class Rounding:
    """How far a utility in floats may be off, and whether that matters. If it does, fractions must decide.

    It does not if it is far below both the utility itself and the problem's *unit*: the greatest number that
    divides all the values, times the least probability. So a huge value never sets the scale for the others.
    """

    def __init__(self, problem: Problem, exact: bool) -> None:
        program, values = problem.whole, {term.value for term in problem.terms}
        divisor = Fraction(gcd(*(v.numerator for v in values)), lcm(*(v.denominator for v in values)))
        chances = program.choice_table.weights.values[~program.choice_table.is_zero]
        self._negligible = 0.0 if exact else SHARE_OF_THE_UNIT * float(divisor) * chances.min()
        self._relative = ERROR_ON_CYCLES if dependencies(program).on_cycle.any() else ERROR
        self._underflow = float_info.min * float(problem.penalty)

    def error(self, magnitudes: Floats) -> Floats:
        """Of sums whose terms, without their signs, add up to so much."""
        return self._relative * magnitudes + self._underflow

    def is_negligible(self, errors: Floats, utilities: Floats) -> Mask:
        return errors <= np.minimum(self._negligible, SHARE_OF_THE_VALUE * np.abs(utilities))
