"""Choices as independent coins. A choice tosses one for each outcome in turn, until one shows heads."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Generic

from compile.logic.algebra import Algebra, F
from compile.program.ground import Distribution

Coin = tuple[int, int]  # a choice and an outcome


def biases(distribution: Distribution) -> list[Fraction]:
    """The probability of each outcome, given that no earlier one happened."""
    result, left = [distribution.probabilities[0]], Fraction(1)
    for earlier, probability in zip(distribution.probabilities, distribution.probabilities[1:], strict=False):
        left -= earlier
        result.append(probability / left if left else Fraction(0))
    return result


class Biases:
    def __init__(self, choices: Sequence[Distribution]) -> None:
        self._choices = choices
        self._known: dict[Distribution, list[Fraction]] = {}

    def __getitem__(self, coin: Coin) -> Fraction:
        distribution = self._choices[coin[0]]
        if distribution not in self._known:
            self._known[distribution] = biases(distribution)
        return self._known[distribution][coin[1]]


class Outcomes(Generic[F]):
    """The formula of each outcome, over coins that `toss` makes when they are first needed.

    Given `fixed` biases, a coin that always shows the same side is a constant.
    """

    def __init__(self, algebra: Algebra[F], toss: Callable[[Coin], F], fixed: Biases | None) -> None:
        self._algebra = algebra
        self._toss = toss
        self._fixed = fixed
        self._tossed: dict[int, list[tuple[F, F]]] = {}  # each coin, and that all before it show tails

    def __call__(self, choice: int, outcome: int) -> F:
        algebra, tossed = self._algebra, self._tossed.setdefault(choice, [])
        while len(tossed) <= outcome:
            coin = self._coin((choice, len(tossed)))
            earlier, none_yet = tossed[-1] if tossed else (algebra.false, algebra.true)
            if tossed:
                none_yet = algebra.conjoin(none_yet, algebra.negate(earlier))
            tossed.append((coin, none_yet))
        return algebra.conjoin(*tossed[outcome])

    def _coin(self, coin: Coin) -> F:
        if self._fixed is not None and (bias := self._fixed[coin]).denominator == 1:
            return self._algebra.true if bias else self._algebra.false
        return self._toss(coin)
