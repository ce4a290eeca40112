"""A conjunction of sentences as a weighted sum of counts, and what it will cost to evaluate."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import TypeAlias

from backends.lifted.two_variable.cells import cells
from backends.lifted.two_variable.classes import Count, arrange
from backends.lifted.two_variable.diagrams import Formula
from backends.lifted.two_variable.logic import Logic
from backends.lifted.two_variable.sentences import Universal, universals

Sum: TypeAlias = Mapping[Count, Fraction]

SECONDS_A_STEP = 5e-7
SECONDS_A_COUNT = 2e-3


class Sums:
    """Makes the sums for one domain. Queries have many universal sentences in common."""

    def __init__(self, logic: Logic, size: int) -> None:
        self._logic, self._size = logic, size
        self._counts: dict[Universal, Count | None] = {}

    def of(self, sentences: Iterable[Formula]) -> Sum:
        """The sum whose value is the probability that all these sentences hold."""
        weights: dict[Count, Fraction] = defaultdict(Fraction)
        for sentence, weight in universals(self._logic, sentences).items():
            if sentence not in self._counts:
                found = cells(self._logic, sentence, self._size)
                possible = all(any(group.weights) for group in found.groups)
                self._counts[sentence] = arrange(found) if possible else None
            if count := self._counts[sentence]:
                weights[count] += weight
        return {count: weight for count, weight in weights.items() if weight}

    @property
    def counts(self) -> set[Count]:
        return set(filter(None, self._counts.values()))

    def seconds(self, exact: bool) -> float:
        """An estimate of the time to evaluate all the sums so far."""
        steps = sum(count.work(pruned=not exact) for count in self.counts)
        return SECONDS_A_COUNT * len(self.counts) + SECONDS_A_STEP * min(steps, 10**300)
