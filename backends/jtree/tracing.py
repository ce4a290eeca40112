"""From the roots of a finished pass up back to one world: the best one, or a sample.

The run must be in logarithms, without signs, and have kept its tables. Each step picks one of the terms of
its result's chosen entry, which chooses an entry of each of its operands.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from backends.jtree.contraction import RESULT, Candidates
from backends.jtree.plan import Leaves
from backends.jtree.propagation import Propagation
from backends.jtree.templates import NONE, Conditional
from backends.kernels import Array
from backends.model import UNMADE
from backends.numbers import LOG_FLOOR, Numbers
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
    tables, worlds = np.unravel_index(np.arange(entries.size).reshape(entries.shape), entries.shape)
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
    """The second axis of the entries runs over the tables."""
    return np.stack([run.table(table)[entries[:, n], 0] for n, table in enumerate(tables.tolist())], 1)


def _taken(options: Ints, picked: Ints) -> Ints:
    return np.take_along_axis(options, picked[None], 0).squeeze(0)
