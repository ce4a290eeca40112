"""A close bound for decisions in sequence, where each term depends mostly on the last few.

A term is bounded by a table over its nearest decisions, with all the others relaxed. Bucket elimination
maximises the sum of those tables, and leaves for each decision the regret of each of its values, given
the earlier ones. The search then takes the decisions in that order (Kask and Dechter, 2001).
"""

from math import prod

import numpy as np

from backends.model import Floats
from backends.protocol import Unsuitable
from backends.search import FREE
from compile.program.ground import GroundProgram
from compile.program.ragged import Ints
from compile.program.structure import body_atoms, components
from plp.tasks.decision.problem import Problem
from plp.tasks.decision.relaxation import Relaxation

MAX_WINDOW, MAX_BUCKET = 2**8, 2**16  # entries
MAX_WORK = 2**28  # the strategies to evaluate, times the rules

_Table = tuple[tuple[int, ...], Floats]  # some decisions in their order, and an axis for each


class Windows:
    """Raises `Unsuitable` if the decisions are too entangled, or too many."""

    def __init__(self, problem: Problem, relaxation: Relaxation) -> None:
        program = problem.asking(term.atom for term in problem.terms)
        numbers = {choice: number for number, choice in enumerate(problem.decisions)}
        made = (
            rule.choice for c in components(program) for a in c for rule in program.definitions.get(a, ())
        )
        self.order = list(dict.fromkeys([*(numbers[c] for c in made if c in numbers), *numbers.values()]))
        self.ranks: Ints = np.argsort(self.order)
        self._sizes = problem.sizes
        if len(problem.terms) * MAX_WINDOW * len(program.rules) > MAX_WORK:
            raise Unsuitable("there are too many windows")
        windows = [self._nearest(program, term.atom, numbers) for term in problem.terms]
        bounds = {window: relaxation.term_bounds(self._all_values(window)) for window in set(windows)}
        self._terms = [(w, bounds[w][:, n].reshape(self._sizes[list(w)])) for n, w in enumerate(windows)]
        self._regrets: dict[int, _Table] = {}
        self._optimum = self._eliminate()

    def complete(self, nodes: Ints) -> Ints:
        """The completions that the tables rate highest."""
        nodes = nodes.copy()
        for decision in self.order:
            scope, regrets = self._regrets[decision]
            best = regrets.argmin(axis=-1)[tuple(nodes[:, list(scope[:-1])].T)]
            nodes[:, decision] = np.where(nodes[:, decision] == FREE, best, nodes[:, decision])
        return nodes

    def bounds(self, nodes: Ints, term_bounds: Floats) -> Floats:
        """Each node must have values for the first so many decisions. It may know closer `term_bounds`."""
        bounds = np.full(len(nodes), self._optimum)
        for table in self._regrets.values():
            bounds -= np.nan_to_num(_entries(table, nodes))
        for table, closer in zip(self._terms, term_bounds.T, strict=True):
            bounds -= np.nan_to_num(_entries(table, nodes) - closer)
        return bounds

    def _nearest(self, program: GroundProgram, atom: int, numbers: dict[int, int]) -> tuple[int, ...]:
        window, seen, atoms = list[int](), {atom}, [atom]
        for atom in atoms:
            for rule in program.definitions.get(atom, ()):
                if rule.choice in numbers and numbers[rule.choice] not in window:
                    if prod(self._sizes[[*window, numbers[rule.choice]]].tolist()) > MAX_WINDOW:
                        return self._in_order(window)
                    window.append(numbers[rule.choice])
            atoms += [other for other in dict.fromkeys(body_atoms(program, atom)) if other not in seen]
            seen.update(body_atoms(program, atom))
        return self._in_order(window)

    def _in_order(self, decisions: list[int]) -> tuple[int, ...]:
        return tuple(sorted(set(decisions), key=self.ranks.__getitem__))

    def _all_values(self, window: tuple[int, ...]) -> Ints:
        sizes = self._sizes[list(window)].tolist()
        nodes = np.full((prod(sizes), len(self._sizes)), FREE, np.int16)
        nodes[:, list(window)] = np.indices(sizes).reshape(len(sizes), len(nodes)).T
        return nodes

    def _eliminate(self) -> float:
        buckets: dict[int | None, list[_Table]] = {decision: [] for decision in [None, *self.order]}
        for scope, table in self._terms:
            buckets[scope[-1] if scope else None].append((scope, table))
        for decision in reversed(self.order):
            scope = self._in_order([decision, *(other for own, _ in buckets[decision] for other in own)])
            if prod(shape := self._sizes[list(scope)].tolist()) > MAX_BUCKET:
                raise Unsuitable("the windows overlap too much")
            total = np.zeros(shape)
            for own, table in buckets[decision]:
                total += table.reshape(
                    [size if d in own else 1 for d, size in zip(scope, shape, strict=True)]
                )
            best = total.max(axis=-1)
            self._regrets[decision] = scope, best[..., None] - total
            buckets[scope[-2] if len(scope) > 1 else None].append((scope[:-1], best))
        return float(sum(table for _, table in buckets[None]))


def _entries(table: _Table, nodes: Ints) -> Floats:
    """NaN for the nodes that leave one of the table's decisions open."""
    values = nodes[:, list(table[0])]
    return np.where((values == FREE).any(axis=1), np.nan, table[1][tuple(values.T)])
