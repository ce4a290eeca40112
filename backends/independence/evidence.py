"""Conditional probabilities as ratios of two conjunctions.

Evidence on an outcome changes the weights of its choice, and needs no formula. Other evidence is joined to
the queries that some path connects it to.
"""

from typing import NamedTuple

import numpy as np

from backends.independence.arrays import ranked
from backends.independence.definitions import FIRST_OUTCOME, Definitions, define
from backends.independence.formulas import TRUE, Formulas
from backends.independence.model import READINGS, Observations
from backends.model import Request
from backends.protocol import Unsuitable
from compile.program import searches
from compile.program.ragged import Ints, Ragged

MAX_CONNECTED = 32  # observations of derived atoms


class Ratios(NamedTuple):
    """Literals of the definitions. Each query's answer is its `true` over its `totals`."""

    definitions: Definitions
    observations: Observations
    true: Ints
    totals: Ints
    evidence: Ints  # independent of each other; together, all that `observations` leaves to the formulas


def ratios(request: Request) -> Ratios:
    program, observable = request.program, np.array(request.observable, np.int64)
    is_plain = request.needs_worlds or request.circuit  # a circuit alone, with no `ConditionedModel` round it
    if is_plain and len(observable):
        raise Unsuitable("the independence backend gives no worlds or circuit under evidence that changes")
    columns = program.choice_table.weights.offsets
    # What a row says of an observable atom is the outcome of a further choice.
    readings = columns[-1] + len(READINGS) * np.arange(len(observable) + 1)
    definitions, literals = define(program, np.append(columns[:-1], readings))
    queries = literals[np.fromiter((query.atom for query in program.queries), np.int64, len(program.queries))]
    seen = literals[np.array([e.atom for e in program.evidence], np.int64)]
    seen ^= np.array([not e.value for e in program.evidence], np.int64)
    watched = literals[observable]
    is_seen_direct, is_direct = definitions.is_outcome(seen >> 1), definitions.is_outcome(watched >> 1)
    is_seen_direct &= not is_plain  # a descent must meet the outcomes that are seen
    direct = np.append(seen[is_seen_direct], watched[is_direct]) - 2 * FIRST_OUTCOME
    observations = Observations.of(columns, direct, np.flatnonzero(is_direct))
    agreements = _agreements(watched[~is_direct], FIRST_OUTCOME + readings[:-1][~is_direct])
    derived = np.append(seen[~is_seen_direct & (seen != TRUE)], _next_literals(definitions, agreements.count))
    if not len(derived):
        return Ratios(definitions, observations, queries, np.full_like(queries, TRUE), derived)
    return _joined(definitions.extended(agreements), observations, queries, derived)


def _agreements(literals: Ints, readings: Ints) -> Formulas:
    """For each literal, that it does not contradict its reading, given the first outcome of that."""
    unobserved, false, true = (2 * (readings + outcome) for outcome in range(len(READINGS)))
    pairs = [unobserved, np.full_like(literals, TRUE), false, literals ^ 1, true, literals]
    terms = Ragged.from_matrix(np.column_stack(pairs).reshape(-1, 2))
    return Formulas(len(literals), np.arange(len(literals)).repeat(len(READINGS)), terms).normal()


def _joined(definitions: Definitions, observations: Observations, queries: Ints, seen: Ints) -> Ratios:
    goals = definitions.goals
    labels = searches.components(len(goals), goals.owners, goals.values)
    parts, members = ranked(labels[definitions.units[seen >> 1]])
    conjunctions = Ragged.grouped(members, seen, len(parts))
    if (most := conjunctions.lengths.max()) > MAX_CONNECTED:
        raise Unsuitable(f"the independence backend does not take {most:,} observations that are connected")
    evidence = _next_literals(definitions, len(parts))
    by_label = np.full(len(labels), TRUE)
    by_label[parts] = evidence
    totals = by_label[labels[definitions.units[queries >> 1]]]
    is_joined, true = totals != TRUE, queries.copy()
    true[is_joined] = _next_literals(definitions, len(parts) + int(is_joined.sum()))[len(parts) :]
    joints = Ragged.from_matrix(np.column_stack([queries, totals])[is_joined])
    formulas = Formulas.conjunctions(Ragged.concatenate([conjunctions, joints])).normal()
    return Ratios(definitions.extended(formulas), observations, true, totals, evidence)


def _next_literals(definitions: Definitions, count: int) -> Ints:
    """The literals that so many further atoms would get."""
    return 2 * (definitions.first_term + np.arange(count))
