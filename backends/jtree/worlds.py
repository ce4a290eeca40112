"""A junction tree that also gives its best world, and samples.

Either is traced from the roots of a finished pass up.
The run must be in logarithms, without signs, and have kept its tables. Each step picks one of the terms of
its result's chosen entry, which chooses an entry of each of its operands.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from backends.jtree.contraction import RESULT, Candidates
from backends.jtree.indicators import Indicators
from backends.jtree.model import CHUNK_ENTRIES, TreeModel
from backends.jtree.plan import Leaves
from backends.jtree.propagation import Propagation, uncertain_leaves
from backends.jtree.rules import CERTAIN, FIRST_WEIGHT
from backends.jtree.schedule import Batches, Schedule, make_batches
from backends.jtree.templates import NONE, Conditional, Source
from backends.kernels import Array
from backends.model import UNMADE
from backends.numbers import LOG_FLOOR, Logarithms, Maxima, Numbers
from compile.errors import ImpossibleEvidence
from compile.program.ragged import Ints

# From the logarithms of some weights, to an index along their first axis.
Pick: TypeAlias = Callable[[Array], Ints]


def greatest(scores: Array) -> Ints:
    return np.asarray(scores.argmax(axis=0))


def drawn(random: np.random.Generator, scores: Array) -> Ints:
    sums = np.cumsum(np.exp(scores - np.maximum(scores.max(axis=0), LOG_FLOOR)), axis=0)
    return np.asarray((sums < (1 - random.random(scores.shape[1:])) * sums[-1]).sum(axis=0))


def choose_entries(run: Propagation, worlds: int, pick: Pick) -> Ints:
    """For each table, its entry in each world."""
    schedule, flat = run.batches.schedule, run.flat[:, 0]
    tasks, chosen = schedule.tasks, np.zeros((schedule.plan.table_count, worlds), np.int32)
    for batch in reversed(run.batches.batches):
        firsts, seconds, entries = (
            tasks.firsts[batch.tasks],
            tasks.seconds[batch.tasks],
            chosen[tasks.targets[batch.tasks]],
        )
        if batch.bank:
            own = np.s_[:, batch.columns[:, None], entries]
            first, second, coefficients = batch.bank.terms
            terms = Candidates(first[own], second[own], None if coefficients is None else coefficients[own])
            scores = flat[terms.first + batch.firsts] + flat[terms.second + batch.seconds]
        else:
            terms = schedule.contractions[tasks.forms[batch.tasks[0]]].candidates(RESULT, entries)
            scores = _entries(run, firsts, terms.first) + _entries(run, seconds, terms.second)
        if terms.coefficients is not None:
            scores[terms.coefficients == 0] = -np.inf
        picked = pick(scores) if len(scores) > 1 else np.zeros_like(entries)
        chosen[firsts], chosen[seconds] = _taken(terms.first, picked), _taken(terms.second, picked)
    return chosen


def choose_outcomes(leaves: Leaves, entries: Ints, parameters: Array, numbers: Numbers, pick: Pick) -> Ints:
    """For each rule of each of some `Conditional` tables, its outcome in each world, or `UNMADE`."""
    template = leaves.template
    assert isinstance(template, Conditional)
    layout, outcomes = template.layout, template.layout.outcomes
    numbered = np.arange(np.prod(template.shape, dtype=int)).reshape(template.shape)
    entries = np.concatenate([numbered.transpose(axes).ravel()[entries[run]] for run, axes in leaves.runs])
    cells, value = np.divmod(entries, len(template.values))
    value = np.array(template.values)[value]
    tables, worlds = np.divmod(np.arange(entries.size).reshape(entries.shape), entries.shape[1])
    # Replay the rules of each chosen cell, for the weights of having no head yet, and the chosen one.
    none, fired, turns = np.zeros(entries.shape), np.full(entries.shape, -np.inf), []
    for places, rules in layout.rounds:
        rule_of = np.full(np.prod(layout.sizes, dtype=int), -1)
        rule_of[places] = rules
        applies = rule_of[cells] >= 0
        rule = rule_of[cells[applies]]
        own = np.arange(outcomes.lengths[rules].max())[:, None]
        exists, own = own < outcomes.lengths[rule], np.minimum(own, outcomes.lengths[rule] - 1)
        weights = np.where(exists, parameters[leaves.starts[tables[applies], rule] + own], -np.inf)
        leads_to = outcomes.values[outcomes.offsets[rule] + own]
        silent, firing = (
            np.where(leads_to == v, weights, -np.inf) + none[applies] for v in (NONE, value[applies])
        )
        turns.append((applies, rule, silent, np.concatenate([firing, weights + fired[applies]])))
        none[applies], fired[applies] = numbers.total(silent, (0,)), numbers.total(turns[-1][3], (0,))
    found, has_fired = np.full((*leaves.starts.shape, entries.shape[1]), UNMADE, np.int32), value != NONE
    for applies, rule, silent, ways in reversed(turns):
        ways = np.where(has_fired[applies], ways, np.concatenate([silent, np.full_like(silent, -np.inf)]))
        has_fired[applies], found[tables[applies], rule, worlds[applies]] = np.divmod(pick(ways), len(silent))
    return found


def _entries(run: Propagation, tables: Ints, entries: Ints) -> Array:
    """The second axis of the entries runs over the tables, which have one size."""
    first = run.table(int(tables[0]))
    stack = run.read(tables, len(first)) if len(tables) > 1 else first[None]
    return np.asarray(stack[np.arange(len(tables))[:, None], entries, 0])


def _taken(options: Ints, picked: Ints) -> Ints:
    return np.take_along_axis(options, picked[None], 0).squeeze(0)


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
