"""MAP in diagnosis: the queries are independent faults, and each observation is a noisy-or of some.

An absent finding only makes each of its causes less likely. The present ones ask for a cheap set of faults
that covers them, which is searched with no compiled model, and so at any width. A fault gains less the more
likely its findings already are. So if the findings' chances are raised until no free fault gains as much as
it costs, those chances bound every completion. That is dual ascent, as for facility location.

Every probability here is a logarithm.
"""

from collections.abc import Sequence
from math import exp, expm1, fsum, inf, log, log1p
from typing import NamedTuple

import numpy as np

from backends.kernels import Array
from backends.model import Floats
from backends.protocol import Unsuitable
from backends.search import FREE, Findings
from compile.program.dependency import dependencies
from compile.program.ground import GroundProgram, Rule
from compile.program.ragged import Ints, Ragged
from compile.program.structure import components

ROUNDS = 4
LINK_SECONDS, FAULT_SECONDS = 6e-7, 3e-8  # for a node
LEAST = -600.0  # the complement of a smaller probability would round to 1
ROUNDING = 1e-9  # of a bound, relative to the best value


class _NoisyOr(NamedTuple):
    """The chance that an atom is false: with no fault, and a further factor for each fault that is there."""

    unaided: float
    misses: dict[int, float]


class Diagnosis:
    """The search's problem. Raises `Unsuitable` for a program of another kind."""

    def __init__(self, program: GroundProgram) -> None:
        priors, atoms = _noisy_ors(program)
        self._base, costs = fsum(absent for _, absent in priors), [no - yes for yes, no in priors]
        present = []
        for atom, value in dict.fromkeys((seen.atom, seen.value) for seen in program.evidence):
            if value:
                present.append(atoms[atom])
                continue
            self._base += atoms[atom].unaided
            for fault, miss in atoms[atom].misses.items():
                costs[fault] -= miss
        self._costs, self._unaided = np.array(costs), np.array([finding.unaided for finding in present])
        self._causes = Ragged.of([list(finding.misses) for finding in present])  # each value is a *link*
        self._misses = np.array([miss for finding in present for miss in finding.misses.values()])
        self._links = Ragged.grouped(self._causes.values, np.arange(len(self._misses)), len(costs))
        self._twins = self._first_twins()
        self.sizes: Ints = np.full(len(costs), 2)
        self.cost = 1 + len(costs) + len(self._misses)
        self.seconds = LINK_SECONDS * len(self._misses) + FAULT_SECONDS * len(costs)

    def examine(self, nodes: Ints, best: float) -> Findings:
        with np.errstate(divide="ignore", invalid="ignore"):
            nodes = self._settled(nodes)
            missed = self._missed(nodes)
            odds = missed - _complements(missed)
            gains = self._by_fault(self._gains(odds)) - self._costs
            nodes = np.where((nodes == FREE) & ~(gains > 0), 0, nodes).astype(np.int16)
            chances, slack = self._ascend(nodes == FREE, odds)
            bounds = self._paid(nodes) + chances.sum(axis=1)
            guesses = self._guesses(nodes, slack)
            values = self._paid(guesses) + _complements(self._missed(guesses)).sum(axis=1)
            best = max(best, values.max())
            nodes[(nodes == FREE) & (bounds[:, None] - slack < best - ROUNDING * (1 + abs(best)))] = 0
        return Findings(nodes, bounds, -slack, guesses, values)

    def _settled(self, nodes: Ints) -> Ints:
        """A fault with a negative cost can only help. The twins of an absent one would do no better."""
        is_absent, (rows, faults) = np.zeros(nodes.shape, bool), np.nonzero(nodes == 0)
        is_absent[rows, self._twins[faults]] = True
        values = np.where(is_absent[:, self._twins] | np.isinf(self._costs), 0, FREE)
        return np.where(nodes == FREE, np.where(self._costs < 0, 1, values), nodes)

    def _paid(self, nodes: Ints) -> Floats:
        return np.asarray(self._base - np.where(nodes == 1, self._costs, 0).sum(axis=1))

    def _missed(self, nodes: Ints) -> Floats:
        """The chance against each finding, from just the faults that are there."""
        misses = np.where(nodes[:, self._causes.values] == 1, self._misses, 0)
        return np.asarray(self._unaided + _reduce(np.add, misses, self._causes, 0))

    def _gains(self, odds: Floats) -> Floats:
        """By how much each link raises its finding's chance, when the odds against the findings are these."""
        return np.asarray(np.logaddexp(0, odds[:, self._causes.owners] + _complements(self._misses)))

    def _by_fault(self, values: Floats) -> Floats:
        return _reduce(np.add, values[:, self._links.values], self._links, 0)

    def _ascend(self, is_free: Ints, most_odds: Floats) -> tuple[Floats, Floats]:
        """The findings' raised chances, and by how much each fault's cost then exceeds its gains.

        From certainty, the chances are lowered in rounds. Each fault shares out its slack among those of its
        findings that can still fall.
        """
        faults, owners = self._causes.values, self._causes.owners
        odds, gains = np.full(most_odds.shape, -inf), np.zeros((len(is_free), len(faults)))
        slack, is_open = np.broadcast_to(self._costs, is_free.shape), np.ones(odds.shape, bool)
        for _ in range(ROUNDS):
            shares = slack / np.maximum(self._by_fault(is_open[:, owners].astype(float)), 1)
            allowed = gains + shares[:, faults]
            limits = np.where(is_free[:, faults], allowed + _complements(-allowed), inf)
            least = _reduce(np.minimum, limits - _complements(self._misses), self._causes, inf)
            odds = np.where(is_open, np.minimum(least, most_odds), odds)
            gains = self._gains(odds)
            slack = np.where(is_free, self._costs - self._by_fault(gains), inf).clip(0)
            is_tight = (slack <= ROUNDING)[:, faults]
            is_open = (odds < most_odds) & ~_reduce(np.maximum, is_tight, self._causes, False)
            if not is_open.any():
                break
        return -np.logaddexp(0, odds), slack

    def _guesses(self, nodes: Ints, slack: Floats) -> Ints:
        """Each node with one more fault: the first of those with the least slack."""
        is_tightest = np.arange(nodes.shape[1]) == slack.argmin(axis=1)[:, None]
        return np.where(nodes == FREE, is_tightest, nodes).astype(np.int16)

    def _first_twins(self) -> Ints:
        """For each fault, the first one with the same cost and the same effects."""
        links = self._links
        findings, misses = (links.with_values(v[links.values]) for v in (self._causes.owners, self._misses))
        keys = zip(self._costs.tolist(), findings.tuples(), misses.tuples(), strict=True)
        firsts: dict[object, int] = {}
        return np.array([firsts.setdefault(key, fault) for fault, key in enumerate(keys)], int)


def _noisy_ors(program: GroundProgram) -> tuple[list[tuple[float, float]], dict[int, _NoisyOr]]:
    """Each fault's chances to be there and not, and the observed atoms. Those share nothing but faults."""
    table, faults = program.table, {query.atom: number for number, query in enumerate(program.queries)}
    observed = {seen.atom for seen in program.evidence}
    reads = np.bincount(np.abs(table.bodies.values), minlength=program.atom_count + 1)
    reads[[seen.atom for seen in dict.fromkeys(program.evidence)]] += 1
    reads[list(faults)] = 0
    _require(bool(faults) and program.is_normal and not program.constraints and reads.max() <= 1)
    _require(np.bincount(table.choices + 1)[1:].max(initial=0) <= 1 and (table.heads.lengths == 1).all())
    _require(not dependencies(program).on_cycle.any())
    priors, atoms = [], {atom: _NoisyOr(0.0, {fault: -inf}) for atom, fault in faults.items()}
    for rules in (program.definitions.get(atom, []) for atom in faults):
        _require(len(rules) == 1 and not rules[0].body)
        priors.append((chance := _chance(program, rules[0]), _complement(chance)))
        _require(chance < 0)
    for (atom,) in components(program, observed):
        if atom not in faults:
            atoms[atom] = _any([_cause(program, rule, atoms) for rule in program.definitions.get(atom, ())])
    return priors, atoms


def _cause(program: GroundProgram, rule: Rule, atoms: dict[int, _NoisyOr]) -> _NoisyOr:
    chance, steered = _chance(program, rule), list[_NoisyOr]()
    for goal in rule.body:
        if (read := atoms[abs(goal)]).misses:
            _require(goal > 0 and not steered)
            steered.append(read)
        else:
            chance += _complement(read.unaided) if goal > 0 else read.unaided
    if not steered:
        return _NoisyOr(_complement(chance), {})
    (read,) = steered
    if not chance:
        return read
    _require(not read.unaided and len(read.misses) == 1)
    return _NoisyOr(0.0, {f: _complement(chance + _complement(miss)) for f, miss in read.misses.items()})


def _any(causes: Sequence[_NoisyOr]) -> _NoisyOr:
    misses: dict[int, float] = {}
    for cause in causes:
        for fault, miss in cause.misses.items():
            misses[fault] = misses.get(fault, 0.0) + miss
    return _NoisyOr(fsum(cause.unaided for cause in causes), misses)


def _chance(program: GroundProgram, rule: Rule) -> float:
    if rule.choice is None:
        return 0.0
    holds, fails = program.choices[rule.choice].floats
    _require(holds > 0)
    return log(holds) if holds < fails else log1p(-fails)


def _complement(chance: float) -> float:
    _require(chance > LEAST or chance == -inf)
    if chance < -log(2):
        return log1p(-exp(chance))
    return log(-expm1(chance)) if chance else -inf


def _complements(chances: Floats) -> Floats:
    return np.where(chances < -log(2), np.log1p(-np.exp(chances)), np.log(-np.expm1(chances)))


def _reduce(operation: np.ufunc, values: Array, rows: Ragged, empty: float) -> Array:
    """In each row of the values, over the stretch of each of these rows."""
    found = np.full((len(values), len(rows)), empty, values.dtype)
    if (filled := np.flatnonzero(rows.lengths)).size:
        found[:, filled] = operation.reduceat(values, rows.offsets[filled], axis=1)
    return found


def _require(condition: object) -> None:
    if not condition:
        raise Unsuitable("the evidence is not made of noisy-ors of the queries")
