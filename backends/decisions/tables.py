"""The expected utility as a sum of tables, each over the few decisions that one of its terms reads.

Decisions that no term reads together get one colour, and change together. So a single batch, with a
strategy for each combination of colours, fills every table, however many decisions there are.
Variable elimination then finds the best sum.
"""

from math import inf, prod

import numpy as np

from backends.decisions.evaluation import Evaluator, Rounding
from backends.decisions.problem import Problem, Scope
from backends.jtree.maxima import best_sum
from backends.kernels import Array
from backends.model import Optimum
from backends.numbers import Rationals
from backends.protocol import Settings, Unsuitable
from backends.sample.worlds import truth_table
from compile.errors import ImpossibleEvidence
from compile.monitor import Monitor
from compile.program.ragged import Ints, Mask

MAX_CELLS = 2**25  # strategies times terms


class Colouring:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.colours: dict[int, int] = {}  # by choice
        self.radices: list[int] = []
        scopes = dict.fromkeys([*(t.scope for t in problem.terms), *(c.scope for c in problem.constraints)])
        self.is_complete = None not in scopes
        if self.is_complete:
            self._colour([scope for scope in scopes if scope])

    @property
    def strategies(self) -> float:
        """How many it takes to fill the tables."""
        return prod(self.radices) if self.is_complete else inf

    def rows(self) -> Ints:
        """Those strategies."""
        digits = np.indices(self.radices, np.int16).reshape(len(self.radices), -1).T
        options = digits[:, [self.colours.get(choice, 0) for choice in self.problem.decisions]]
        return np.minimum(options, self.problem.sizes.astype(np.int16) - 1)

    def _colour(self, scopes: list[frozenset[int]]) -> None:
        sizes = dict(zip(self.problem.decisions, self.problem.sizes.tolist(), strict=True))
        taken: dict[int, set[int]] = {choice: set() for choice in sizes}
        neighbours: dict[int, set[int]] = {choice: set() for choice in sizes}
        for scope in scopes:
            for choice in scope:
                neighbours[choice] |= scope
        for choice in (choice for scope in sorted(scopes, key=len, reverse=True) for choice in sorted(scope)):
            if choice not in self.colours:
                colour = self.colours[choice] = min(set(range(len(self.radices) + 1)) - taken[choice])
                self.radices += [1] * (colour == len(self.radices))
                self.radices[colour] = max(self.radices[colour], sizes[choice])
                for other in neighbours[choice]:
                    taken[other].add(colour)


def best_by_tables(
    colouring: Colouring, evaluator: Evaluator, settings: Settings, monitor: Monitor
) -> Optimum:
    """The tables are in floats, and are made again in fractions if rounding may hide a better strategy."""
    problem, rounding = colouring.problem, Rounding(colouring.problem, settings.exact)
    values = [*(term.value for term in problem.terms), *[-problem.penalty] * len(problem.hard_constraints)]
    if colouring.strategies * len(values) > MAX_CELLS:
        raise Unsuitable("the tables of the utility would be too large")
    monitor.spend(evaluator.seconds * colouring.strategies, sure=True)
    rows, floats = problem.outcomes(colouring.rows()), np.array(values, float)
    chances, is_broken = evaluator.probabilities(rows), _is_broken(problem, rows)
    if np.isnan(chances).any():
        raise Unsuitable("some strategies make the evidence impossible")
    sizes, worth = problem.sizes.tolist(), np.hstack([chances, is_broken]) * floats
    scopes, tables = _tables(colouring, worth)
    best = best_sum(sizes, scopes, tables, monitor)
    if _is_broken(problem, problem.outcomes(best[None])).any():
        raise ImpossibleEvidence
    # A strategy that is as good has at most all the gains, and so at most the losses that those make up for.
    gains = chances.max(axis=0) @ floats[: len(problem.terms)].clip(0)
    utility = np.sum([table[tuple(best[scope])] for scope, table in zip(scopes, tables, strict=True)])
    if rounding.is_negligible(rounding.error(2 * gains - utility), utility):
        return problem.optimum(best)
    if not settings.exact:
        errors = _tables(colouring, rounding.error(np.abs(worth)))[1]
        gaps = list(map(_gaps, tables, errors, (tuple(best[scope]) for scope in scopes)))
        if (best_sum(sizes, scopes, gaps, monitor) == best).all():
            return problem.optimum(best)
    monitor.spend(evaluator.exact_seconds * len(rows), sure=True)
    exact, encode = np.array(list(map(evaluator.exactly, rows)), object), Rationals().encode
    worth = encode(np.hstack([exact, is_broken])) * encode(np.array(values))
    return problem.optimum(best_sum(sizes, *_tables(colouring, worth), monitor))


def _gaps(table: Array, errors: Array, entry: tuple[int, ...]) -> Array:
    """The most by which each entry may truly exceed this one. If no sum of those is positive, it is best."""
    gaps = np.array(table - table[entry] + (errors + errors[entry]))
    gaps[entry] = 0
    return gaps


def _tables(colouring: Colouring, worth: Array) -> tuple[list[list[int]], list[Array]]:
    """The scopes and their tables. `worth` has a column for each term, and each hard constraint."""
    problem, radices, sums = colouring.problem, colouring.radices, dict[Scope, Array]()
    read = [*(term.scope for term in problem.terms), *(c.scope for c in problem.hard_constraints)]
    for scope, column in zip(read, worth.T, strict=True):
        sums[scope] = sums[scope] + column if scope in sums else column
    places, sizes = {choice: place for place, choice in enumerate(problem.decisions)}, problem.sizes.tolist()
    scopes, tables = [], []
    for scope, column in sums.items():
        axes = {colouring.colours[choice]: places[choice] for choice in scope or ()}
        cut = tuple(slice(sizes[axes[colour]]) if colour in axes else 0 for colour in range(len(radices)))
        scopes.append([axes[colour] for colour in sorted(axes)])
        tables.append(column.reshape(radices)[cut])
    return scopes, tables


def _is_broken(problem: Problem, rows: Ints) -> Mask:
    """For each row of the decisions' outcomes, and each hard constraint."""
    if not (seen := [constraint.seen for constraint in problem.hard_constraints]):
        return np.zeros((len(rows), 0), bool)
    worlds = np.zeros((len(rows), len(problem.whole.choices)), rows.dtype)
    worlds[:, list(problem.decisions)] = rows
    return np.asarray(truth_table(problem.whole, worlds, [e.atom for e in seen]) != [e.value for e in seen])
