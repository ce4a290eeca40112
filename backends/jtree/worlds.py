"""A junction tree that also gives its best world, and samples."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from backends.jtree.batches import Batches, make_batches
from backends.jtree.indicators import Indicators
from backends.jtree.model import CHUNK_ENTRIES, TreeModel
from backends.jtree.propagation import Propagation
from backends.jtree.readings import uncertain_leaves
from backends.jtree.rules import CERTAIN, FIRST_WEIGHT
from backends.jtree.schedule import Schedule
from backends.jtree.templates import Source
from backends.jtree.tracing import Pick, choose_entries, choose_outcomes, drawn, greatest
from backends.kernels import Array
from backends.model import UNMADE
from backends.numbers import Logarithms, Maxima, Numbers
from compile.errors import ImpossibleEvidence
from compile.program.ragged import Ints

if TYPE_CHECKING:
    from backends.model import Evidence


@dataclass(frozen=True, eq=False)
class WorldTreeModel(TreeModel):
    """Some choices are made in every world of the network. An atom says whether each counts there."""

    columns: Ints  # where each choice's weights start, and then where the last end
    watched: Ints  # those choices
    made: Indicators  # those atoms, among the `asked` tables

    @cached_property
    def upward(self) -> Schedule:
        return Schedule(self.plan, np.zeros(0, np.intp), signed=False, whole=True)

    def best(self, weights: Array) -> Ints:
        """The outcomes of the most probable world."""
        numbers = Maxima()
        with numbers.guarded():
            inputs = self._one_row(numbers, weights, np.zeros(0, np.int8))
            # A watched choice takes its best outcome where it is not made, though it should weigh 1 there.
            # The worlds that do make it are charged that outcome's weight too, so that all compare fairly.
            peaks = np.maximum.reduceat(numbers.encode(weights.ravel()), self.columns[:-1])[
                self.watched, None
            ]
            inputs[Source.ASKED] = self.made.spread(peaks)
            return np.asarray(self._outcomes(self._run(numbers, inputs), 1, greatest)[0])

    def sample(self, weights: Array, evidence: Evidence, count: int, random: np.random.Generator) -> Ints:
        found = np.empty((count, len(self.columns) - 1), np.int32)
        widest = max((own.most_candidates for own in self.upward.contractions), default=0)
        step = max(1, CHUNK_ENTRIES // 4 // (self.plan.table_count + self.parameters.columns + widest))
        numbers = Logarithms()
        with numbers.guarded():
            run = self._run(numbers, self._one_row(numbers, weights, evidence))
            for start in range(0, count, step):
                found[start : start + step] = self._outcomes(
                    run, min(step, count - start), partial(drawn, random)
                )
        return found

    @cached_property
    def _upward_batches(self) -> Batches:
        return make_batches(self.upward)

    def _one_row(self, numbers: Numbers, weights: Array, evidence: Evidence) -> dict[Source, Array]:
        return self._inputs(numbers, numbers.encode(weights.reshape(-1, 1)), evidence.reshape(-1, 1))

    def _run(self, numbers: Numbers, inputs: dict[Source, Array]) -> Propagation:
        run = Propagation(self._upward_batches, numbers, inputs, keep=True)
        if np.isneginf(run.log_evidence[0]):
            raise ImpossibleEvidence
        return run

    def _outcomes(self, run: Propagation, worlds: int, pick: Pick) -> Ints:
        chosen, parameters = choose_entries(run, worlds, pick), run.inputs[Source.PARAMETERS][:, 0]
        found = np.full((len(self.columns) - 1, worlds), UNMADE, np.int32)
        for leaves in uncertain_leaves(self.plan):
            outcomes = choose_outcomes(leaves, chosen[leaves.tables], parameters, run.numbers, pick)
            has_choice = leaves.starts != CERTAIN
            found[np.searchsorted(self.columns, leaves.starts[has_choice] - FIRST_WEIGHT)] = outcomes[
                has_choice
            ]
        found[self.watched] = np.where(self.made.holds(self.plan, chosen), found[self.watched], UNMADE)
        return found.T
