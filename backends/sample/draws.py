"""The outcomes of the choices in a batch of worlds: drawn freely, or steered to agree with an observation."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from backends.model import Floats
from backends.sample.worlds import Bits, pack, unpack
from compile.program.choices import Outcome


class Cause(NamedTuple):
    """A choice that makes an observed atom true if it takes one of some outcomes, where a body holds."""

    choice: int
    outcomes: list[int]
    active: Bits
    is_shared: bool  # something besides the observed atom reads the choice


class Draws:
    def __init__(
        self, chances: Mapping[int, Mapping[Outcome, float]], size: int, random: np.random.Generator
    ) -> None:
        self.drawn: dict[int, dict[Outcome, Bits]] = {}
        self._chances = chances
        self._size = size
        self._random = random

    def outcome(self, choice: int, outcome: int) -> Bits:
        """The worlds in which a choice has this outcome. It is drawn when it is first needed."""
        if choice not in self.drawn:
            self._settle(choice, [], self._random.random(self._size))
        return self.drawn[choice].get(outcome, 0)

    def prevent(self, causes: Sequence[Cause]) -> Floats:
        """Draw the causes given that none fires, and return the probability of that in each world."""
        likelihood = np.ones(self._size)
        for cause in causes:
            active = self._indices(cause.active)
            likelihood[active] *= self.odds(cause)[1]
            self._steer(cause, active[:0], active)
        return likelihood

    def force(self, causes: Sequence[Cause]) -> Floats:
        """Draw the causes given that one at least fires, and return the probability of that in each world."""
        likelihood = np.zeros(self._size)
        for _, active, share in self._first_to_fire(causes):
            likelihood[active] += share
        if any(cause.is_shared for cause in causes):
            # Pick the first to fire. Those before it must not, and those after it are free.
            mark, passed = self._random.random(self._size) * likelihood, np.zeros(self._size)
            for cause, active, share in self._first_to_fire(causes):
                is_open = passed[active] <= mark[active]
                passed[active] += share
                is_past = passed[active] > mark[active]
                self._steer(cause, active[is_open & is_past], active[~is_past])
        return likelihood

    def odds(self, cause: Cause) -> tuple[float, float]:
        """The probabilities that an active cause fires, and that it does not."""
        chances = self._chances[cause.choice].items()
        fires = sum(chance for outcome, chance in chances if outcome in cause.outcomes)
        return fires, sum(chance for outcome, chance in chances if outcome not in cause.outcomes)

    def _first_to_fire(self, causes: Sequence[Cause]) -> Iterator[tuple[Cause, NDArray[np.intp], Floats]]:
        """Each cause, the worlds where it is active, and there the probability that it fires first."""
        none_yet = np.ones(self._size)
        for cause in causes:
            active, (fires, fails) = self._indices(cause.active), self.odds(cause)
            before = none_yet[active]
            none_yet[active] = before * fails
            yield cause, active, before * fires

    def _steer(self, cause: Cause, firing: NDArray[np.intp], failing: NDArray[np.intp]) -> None:
        if cause.is_shared:
            uniform, (fires, fails) = self._random.random(self._size), self.odds(cause)
            uniform[firing] *= fires
            uniform[failing] = fires + uniform[failing] * fails
            self._settle(cause.choice, cause.outcomes, uniform)

    def _settle(self, choice: int, first: Sequence[int], uniform: Floats) -> None:
        """Lay the outcomes along the unit interval, some of them first, and see where each world falls."""
        chances = self._chances[choice]
        *others, last = sorted(chances, key=lambda outcome: outcome not in first)
        outcomes, edge, below = dict[Outcome, Bits](), 0.0, 0
        for outcome in others:
            edge += chances[outcome]
            outcomes[outcome] = pack(uniform < edge) ^ below
            below |= outcomes[outcome]
        if last is not None:
            outcomes[last] = ((1 << self._size) - 1) ^ below
        self.drawn[choice] = outcomes

    def _indices(self, bits: Bits) -> NDArray[np.intp]:
        return np.flatnonzero(unpack(bits, self._size))
