"""Circuits with quotients and logarithms, whose derivatives of every order are circuits of the same kind.

A `Function` only describes the passes, so any library of arrays can run them.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from backends.circuit.layers import ONE, ZERO, Builder, Layer, Terms
from backends.circuit.model import CircuitModel
from backends.model import Floats
from compile.program.ragged import Ints, Mask, Ragged, offsets_of, run_starts
from compile.program.searches import reachable

MINUS_ONE = 2  # the node after `ZERO` and `ONE`


class Map(IntEnum):
    """What a step does to each of its sums."""

    NOTHING = 0
    INVERSE = 1  # 0 for 0
    LOGARITHM = 2
    REST = 3  # what the sum leaves of 1, or 0 if that is negative or only rounding


class Step(NamedTuple):
    layer: Layer
    then: Map


@dataclass(frozen=True, eq=False)
class Function:
    """From vectors to vectors. The nodes are the constants, the arguments and the steps, in turn.

    Within a step, the nodes with the most terms come first.
    """

    constants: Floats
    widths: tuple[int, ...]  # of the arguments
    steps: Sequence[Step]
    size: int
    results: tuple[Ints, ...]
    evidence: int  # where this node is 0, the results have no meaning
    totals: Ints  # nodes that a run computes too, for the caller to check

    def derivative(self) -> Function:
        """It takes these arguments and then a seed for each result, and gives a slope for each argument.

        The slopes are the gradient of the sum of the seeds times the results.
        """
        draft = _Draft(self.size, self.steps)
        linear = [draft.linearised(step) for step in self.steps]
        cuts = len(self.constants) + offsets_of(np.array(self.widths))
        arguments = [np.arange(start, end) for start, end in pairwise(cuts)]
        seeds = [draft.inputs(len(nodes)) for nodes in self.results]
        backward = Builder(draft.size, linear)
        slopes = backward.derivatives(*map(np.concatenate, (self.results, seeds, arguments)))
        draft.size, draft.layers = backward.size, draft.layers + backward.layers[len(linear) :]
        results = np.split(slopes, cuts[1:-1] - cuts[0])
        return draft.finish(self.constants, arguments + seeds, results, self.evidence, self.totals[:0])


class Wiring(NamedTuple):
    """How the weights of a model follow from a vector of probabilities.

    A choice that has some of its outcomes in the vector leaves what they do not take to its rest. If it is
    `exhaustive`, its other outcomes are impossible instead, and rounding is divided out of their sum.
    """

    weights: Ragged  # for each choice, those that hold unless the vector replaces them
    columns: Ints  # the outcome column of each entry
    exhaustive: Mask  # by choice

    @property
    def summed(self) -> Ints:
        """The choices whose sums a function's `totals` are. A lone head needs none."""
        is_given = np.bincount(self.weights.owners[self.columns], minlength=len(self.weights)) > 0
        return np.flatnonzero(is_given & (self.exhaustive | (self.weights.lengths > 2)))

    def weighing(self) -> Function:
        """From the vector to the weights."""
        draft, vector, weights, totals = self._draft()
        return draft.finish(self._constants, [vector], [weights], ONE, totals)

    def answering(self, model: CircuitModel, observables: int, logarithms: bool) -> Function:
        """From the vector and the `allows` of a `Draft` to the answers and the evidence's logarithm."""
        draft, vector, weights, totals = self._draft()
        allows = draft.inputs(2 * observables)
        true, _, divisors, whole = model.copy_to(draft, weights, allows)
        divisors, places = np.unique(divisors, return_inverse=True)
        answers = draft.products(true, draft.map(Map.INVERSE, divisors)[places])
        answers = draft.map(Map.LOGARITHM, answers) if logarithms else answers
        results = [answers, draft.map(Map.LOGARITHM, np.array([whole]))]
        return draft.finish(self._constants, [vector, allows], results, whole, totals)

    @property
    def _constants(self) -> Floats:
        return np.append([0.0, 1.0, -1.0], self.weights.values)

    def _draft(self) -> tuple[_Draft, Ints, Ints, Ints]:
        """A draft, and its nodes for the vector, the weights and the totals."""
        draft, table, summed = _Draft(MINUS_ONE + 1), self.weights, self.summed
        weights, vector = draft.inputs(len(table.values)), draft.inputs(len(self.columns))
        choices, rests = table.owners[self.columns], table.offsets[1:] - 1
        weights[(table.values == 0) | self.exhaustive[table.owners]] = weights[rests[choices]] = ZERO
        weights[self.columns] = vector
        outcomes = table.with_values(weights).take(summed)
        totals = draft.sums(outcomes.owners, len(summed), outcomes.values)

        is_open, is_scaled = ~self.exhaustive[summed], self.exhaustive[choices]
        weights[rests[summed[is_open]]] = draft.map(Map.REST, totals[is_open])
        inverses = draft.map(Map.INVERSE, totals)[np.searchsorted(summed, choices[is_scaled])]
        weights[self.columns[is_scaled]] = draft.products(vector[is_scaled], inverses)

        # What a lone head leaves is exact, however small it is.
        is_lone = ~np.isin(choices, summed)
        count, left = int(is_lone.sum()), np.column_stack([np.full_like(vector, ONE), vector])[is_lone]
        signs = np.tile([ONE, MINUS_ONE], count)
        weights[rests[choices[is_lone]]] = draft.layer(2 * np.arange(count), left.ravel(), signs)
        return draft, vector, weights, totals


class _Draft(Builder):
    """A builder whose layers may end in a map. Its first nodes are constants."""

    def __init__(self, size: int, steps: Sequence[Step] = ()) -> None:
        super().__init__(size, [step.layer for step in steps])
        self._maps = {step.layer.first: step.then for step in steps}

    def map(self, then: Map, nodes: Ints) -> Ints:
        if len(nodes):
            self._maps[self.size] = then
        return self.products(nodes, np.full_like(nodes, ONE))

    def linearised(self, step: Step) -> Layer:
        """A layer with the step's derivatives, as long as the nodes that this adds are held constant."""
        layer, nodes = step.layer, step.layer.first + np.arange(len(step.layer.starts))
        minus = np.full_like(layer.left, MINUS_ONE)
        match step.then:
            case Map.INVERSE:
                return layer._replace(right=self.products(nodes, self.products(nodes, minus)))
            case Map.LOGARITHM:
                return layer._replace(right=self.map(Map.INVERSE, layer.left))
            case Map.REST:
                return layer._replace(right=minus)
        return layer

    def finish(
        self,
        constants: Floats,
        arguments: Sequence[Ints],
        results: Sequence[Ints],
        evidence: int,
        totals: Ints,
    ) -> Function:
        """Just the nodes that are needed, in as few steps as possible, since each step has a fixed cost."""
        equal, terms, ranks = self._folded()
        roots = equal[np.concatenate([*results, totals, [evidence, ZERO, ONE, MINUS_ONE]])]
        factors = Ragged.grouped(np.tile(terms.owners, 2), np.append(terms.left, terms.right), self.size)
        is_needed = reachable(factors, roots)
        kept, computed = np.flatnonzero(is_needed[: len(constants)]), np.flatnonzero(is_needed & (ranks > 0))
        counts = np.bincount(terms.owners, minlength=self.size)
        computed = computed[np.lexsort((-counts[computed], ranks[computed]))]
        order = np.concatenate([kept, *arguments, computed])
        numbers = np.full(self.size, ZERO)
        numbers[order] = np.arange(len(order))
        numbers = numbers[equal]

        builder = Builder(first := len(order) - len(computed))
        owners, left, right = (numbers[column[is_needed[terms.owners]]] for column in terms)
        starts = np.flatnonzero(run_starts(ranks[computed]))
        builder.levels(owners - first, left, right, np.append(starts, len(computed)))
        steps = list(map(Step, builder.layers, map(Map, (ranks[computed[starts]] % len(Map)).tolist())))
        widths, found = tuple(map(len, arguments)), tuple(numbers[nodes] for nodes in results)
        return Function(constants[kept], widths, steps, len(order), found, numbers[evidence], numbers[totals])

    def _folded(self) -> tuple[Ints, Terms, Ints]:
        """The earliest node that each one plainly equals, and the terms and the ranks of those that remain.

        A node's rank is above those of its factors, and its remainder by `len(Map)` is the node's map.
        """
        equal, ranks, found = (
            np.arange(self.size),
            np.zeros(self.size, np.int64),
            [np.zeros((3, 0), np.int64)],
        )
        for layer in self.layers:
            then, (owners, left, right) = self._maps.get(layer.first, Map.NOTHING), Terms.of([layer])
            left, right = equal[left], equal[right]
            if then == Map.NOTHING:
                is_live = (left != ZERO) & (right != ZERO)
                owners, left, right = owners[is_live], left[is_live], right[is_live]
                counts = np.bincount(owners - layer.first, minlength=len(layer.starts))
                equal[layer.nodes][counts == 0] = ZERO
                is_copy = (counts[owners - layer.first] == 1) & (np.minimum(left, right) == ONE)
                equal[owners[is_copy]] = np.maximum(left, right)[is_copy]
            else:
                is_copy = left == ONE
                equal[owners[is_copy]] = ONE if then == Map.INVERSE else ZERO
            found.append(terms := np.array([owners, left, right])[:, ~is_copy])
            levels = np.maximum(ranks[terms[1]], ranks[terms[2]]) // len(Map) + 1
            np.maximum.at(ranks, terms[0], levels * len(Map) + then)
        return equal, Terms(*np.concatenate(found, axis=1)), ranks
