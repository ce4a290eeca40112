"""The best world, the best values of some choices, and worlds at random, by descending a circuit.

The terms of the evidence's circuit must exclude each other at every sum, and no product may read a choice
twice. One term of each sum is then followed from the root, and the weights that it meets are the outcomes.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from backends.circuit.layers import ONE, ZERO, Terms
from backends.circuit.model import FIRST_WEIGHT, CircuitModel
from backends.model import UNMADE, Evidence, Floats, Optimum, Request
from backends.numbers import LOG_FLOOR, Logarithms, WideFloats
from backends.protocol import Unsuitable
from compile.errors import ImpossibleEvidence
from compile.monitor import Monitor
from compile.passes.maximising import HOLDS, guarded_choices, with_tolls
from compile.program.columns import ChoiceTable
from compile.program.ragged import Ints, Mask, Ragged, offsets_of

CHUNK_OUTCOMES = 1 << 22  # worlds times choices
TOLL_SECONDS = 2e-5


@dataclass(frozen=True, eq=False)
class CircuitWorlds(CircuitModel):
    offsets: Ints  # of each choice's outcome columns

    @classmethod
    def of(cls, model: CircuitModel, choices: ChoiceTable) -> "CircuitWorlds":
        return cls(model.size, model.columns, model.forward, model.outputs, choices.weights.offsets)

    def best(self, choices: ChoiceTable, free: Mask, maximised: Mask | None = None) -> Optimum:
        """The best outcomes of the `maximised` choices, or of all. Each sum is over one choice.

        A choice that the descent does not meet is unmade, unless it is `free`: then its best outcome counts.
        """
        with (numbers := Logarithms()).guarded():
            weights = choices.weights.with_values(numbers.weights(choices))
            favourites = weights.first_peaks()
            # Relative to its best outcome, a free choice weighs 1 where it is left out, as it does in a sum.
            scales = np.where(free, weights.values[favourites], 0.0)
            values = self._maxima(weights.values - scales[weights.owners], maximised)
        if np.isneginf(logarithm := values[self.outputs.evidence]):
            raise ImpossibleEvidence
        terms, offsets = self._terms
        picks = Ragged(offsets, values[terms.left] + values[terms.right]).first_peaks()
        outcomes = np.where(free, favourites - self.offsets[:-1], UNMADE)[None]
        self._descend(outcomes, picks.__getitem__)
        return Optimum(float(logarithm + scales.sum()), outcomes[0])

    def bounds(self, weights: Floats, maximised: Ints, outcomes: Ints) -> Floats:
        """For each row of outcomes of some choices of one head, a bound on `best` with those outcomes.

        The weights are logarithms, and an `UNMADE` choice is free. The choices may stand in any order.
        """
        columns = self.offsets[maximised, None] + np.arange(2)
        rows = weights[:, None].repeat(len(outcomes), 1)
        own = np.where(outcomes.T[:, None] == np.array([[1], [0]]), -np.inf, rows[columns])
        scales = own.max(axis=1)
        rows[columns] = own - scales.clip(LOG_FLOOR)[:, None]
        values = self._maxima(rows, np.isin(np.arange(len(self.offsets) - 1), maximised))
        return np.asarray(values[self.outputs.evidence] + scales.sum(axis=0))

    def sample(self, weights: Floats, evidence: Evidence, count: int, random: np.random.Generator) -> Ints:
        terms, offsets = self._terms
        with (numbers := WideFloats()).guarded():
            values = self.values(numbers.encode(weights.ravel()), evidence.ravel(), numbers)
            numbers.multiply(products := values[terms.left], values[terms.right], out=products)
            shares = numbers.decode(numbers.divide(products, values[terms.owners]))
        if not values[self.outputs.evidence].real:
            raise ImpossibleEvidence
        draw = _drawing(Ragged(offsets, shares), random)
        outcomes = np.full((count, len(self.offsets) - 1), UNMADE, np.int32)
        step = max(CHUNK_OUTCOMES // len(self.offsets), 1)
        for start in range(0, count, step):
            self._descend(outcomes[start : start + step], draw)
        return outcomes

    def _maxima(self, weights: Floats, maximised: Mask | None) -> Floats:
        """The logarithm of each node, with the greatest term in place of each sum over a maximised choice."""
        values, is_maximised = np.empty((self.size, *weights.shape[1:])), np.zeros(self.size, bool)
        values[ZERO], values[ONE], values[FIRST_WEIGHT : FIRST_WEIGHT + self.columns] = -np.inf, 0.0, weights
        if maximised is not None:
            is_maximised[FIRST_WEIGHT : FIRST_WEIGHT + self.columns] = maximised.repeat(np.diff(self.offsets))
        for layer in self.forward.layers:
            terms = values.take(layer.left, 0) + values.take(layer.right, 0)
            found = np.maximum.reduceat(terms, layer.starts)
            if maximised is not None and (is_sum := ~is_maximised[layer.left[layer.starts]]).any():
                found[is_sum] = np.logaddexp.reduceat(terms, layer.starts)[is_sum]
            values[layer.nodes] = found
        return values

    def _descend(self, outcomes: Ints, pick: Callable[[Ints], Ints]) -> None:
        """Follow one term of each node that is reached, for every world at once, and note the outcomes."""
        terms, offsets = self._terms
        first_sum = self.size - (len(offsets) - 1)
        choices = Ragged(self.offsets, np.arange(self.columns)).owners
        worlds, nodes = np.arange(len(outcomes)), np.full(len(outcomes), self.outputs.evidence)
        while len(nodes):
            is_weight = (nodes >= FIRST_WEIGHT) & (nodes < FIRST_WEIGHT + self.columns)
            columns = nodes[is_weight] - FIRST_WEIGHT
            outcomes[worlds[is_weight], choices[columns]] = columns - self.offsets[choices[columns]]
            is_sum = nodes >= first_sum
            picked, worlds = pick(nodes[is_sum] - first_sum), worlds[is_sum]
            nodes = np.concatenate([terms.left[picked], terms.right[picked]])
            worlds = np.concatenate([worlds, worlds])

    @cached_property
    def _terms(self) -> tuple[Terms, Ints]:
        """All terms, and where those of each node that is not an input start."""
        terms = Terms.of(self.forward.layers)
        return terms, offsets_of(np.bincount(terms.owners - terms.owners[:1]))


def best_world(
    request: Request,
    build: Callable[[Request, Monitor], CircuitModel],
    monitor: Monitor,
    understood: Collection[int] = (),
) -> Optimum:
    """The most probable world, from the circuit that `build` gives.

    Of the choices that are made only where a body holds, the circuit meets the `understood` ones just there.
    """
    if request.maximised != "choices":
        raise Unsuitable("this backend finds only the best values of all the choices")
    program = replace(request.program, queries=())
    guarded = sorted(set(guarded_choices(program)).difference(understood))
    monitor.spend(TOLL_SECONDS * len(guarded))
    tolled, tolls = with_tolls(program, guarded) if guarded else (program, np.zeros(0, int))
    free = np.isin(np.arange(len(tolled.choices)), list(set(tolled.used_choices).difference(understood)))
    circuit = CircuitWorlds.of(build(replace(request, program=tolled), monitor), tolled.choice_table)
    outcomes = circuit.best(tolled.choice_table, free).values
    outcomes[guarded] = np.where(outcomes[tolls] == HOLDS, outcomes[guarded], UNMADE)
    return Optimum.of_world(program.choice_table, outcomes[: len(program.choices)])


def _drawing(shares: Ragged, random: np.random.Generator) -> Callable[[Ints], Ints]:
    """A function that draws the place of one value from each of the given rows. It never draws a 0."""
    running = np.concatenate([[0.0], np.cumsum(shares.values)])

    def draw(rows: Ints) -> Ints:
        low, high = running[shares.offsets[rows]], running[shares.offsets[rows + 1]]
        points = np.minimum(low + random.random(rows.shape) * (high - low), np.nextafter(high, 0))
        after: Ints = np.searchsorted(running, points, side="right")
        return after - 1

    return draw
