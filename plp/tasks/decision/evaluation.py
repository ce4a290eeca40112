"""One compiled model, for any strategy: a decision is a choice whose weights are 1 and 0."""

from collections.abc import Callable, Sequence

import numpy as np

from backends import planner
from backends.model import Evaluation, Floats, Request
from compile.monitor import Monitor
from compile.program.ragged import Ints
from plp.tasks.decision.problem import Problem
from plp.tasks.preparing import own_row

MAX_CELLS = 4_000_000  # of the weights of the strategies that are evaluated at a time


class Evaluator:
    """Some atoms' probabilities under a batch of strategies, with NaN where the evidence is impossible."""

    def __init__(self, problem: Problem, atoms: Sequence[int], backend: str, monitor: Monitor) -> None:
        program = problem.asking(atoms)
        self.cost = len(program.rules) + len(program.choice_table.weights.values)
        self._problem = problem
        self._model = planner.build(Request(program, varying=True), monitor, backend)
        own, self._no_evidence = own_row(program)
        columns = program.choice_table.weights
        self._starts = columns.offsets[list(problem.decisions)]
        self._undecided = np.where(np.isin(columns.owners, problem.decisions), 0.0, own)

    def probabilities(self, strategies: Ints) -> Floats:
        return self._in_chunks(strategies, lambda rows: self._model.evaluate(rows, self._no_evidence)[0])

    def slopes(self, strategies: Ints, values: Floats) -> Floats:
        """By decision and value, the derivative of the atoms' worth. Only differences have a meaning."""
        problem = self._problem
        options = np.minimum(np.arange(problem.sizes.max())[:, None], problem.sizes - 1)
        columns = (self._starts + problem.outcomes(options)).T

        def gradient(rows: Floats) -> Floats:
            adjoint = Evaluation(np.tile(values, (len(rows), 1)), np.zeros(len(rows)))
            return self._model.gradient(rows, self._no_evidence, adjoint)[:, columns]

        return self._in_chunks(strategies, gradient)

    def _in_chunks(self, strategies: Ints, compute: Callable[[Floats], Floats]) -> Floats:
        found, size = [], 1 + MAX_CELLS // self._undecided.size
        for start in range(0, len(strategies), size):
            chosen = self._starts + self._problem.outcomes(strategies[start : start + size])
            weights = np.repeat(self._undecided, len(chosen), axis=0)
            np.put_along_axis(weights, chosen, 1.0, axis=1)
            found.append(compute(weights))
        return np.concatenate(found)
