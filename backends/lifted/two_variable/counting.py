"""The values of sums of counts: exact, or with every digit of a float certain.

The terms have both signs and can cancel almost wholly. So they are added in ball arithmetic, the bound on
the pruned ones widens the ball, and the precision doubles until the ball is narrow.
"""

from decimal import Decimal
from fractions import Fraction
from math import ceil, inf, log, log10
from typing import Any

import flint

from backends.lifted.precision import require_few_digits
from backends.lifted.two_variable.classes import Count
from backends.lifted.two_variable.pruning import Pruned, prune
from backends.lifted.two_variable.sums import Sum
from backends.lifted.two_variable.terms import (
    BALLS,
    RATIONALS,
    RESIDUES,
    Arithmetic,
    Sizes,
    all_sizes,
    partial_sums,
)
from backends.numbers import working_precision
from compile.errors import LimitError
from compile.monitor import Monitor

ACCURATE_BITS = 42
FIRST_BITS = 52
ZERO_BITS = 200  # a sum that cancels in so many bits is tested for being 0
MAX_BITS = 2**17
FEW_STEPS = 20_000  # less work than pruning would be
MAX_STEPS = 10**9
MAX_TERMS = 10**7


class Counter:
    """Evaluates sums, and remembers the counts that they share."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._exact: dict[tuple[Count, Arithmetic], Any] = {}
        self._balls: dict[tuple[Count, int], tuple[float, Any]] = {}

    def exact(self, weights: Sum) -> Fraction:
        for count in weights:
            _require_short(count)
        total = self._whole(weights, RATIONALS)
        return Fraction(int(total.p), int(total.q))

    def rounded(self, weights: Sum) -> Decimal:
        """Right to 12 digits, however small it is."""
        bits = FIRST_BITS
        while bits <= MAX_BITS:
            with working_precision(bits + 32):
                total = self._enclosure(weights, bits)
                if total.rel_accuracy_bits() >= ACCURATE_BITS:
                    return _decimal(total)
            if bits >= ZERO_BITS and total.contains(0) and self._vanishes(weights):
                return Decimal(0)
            bits *= 2
        raise LimitError(
            f"the probability cannot be told from 0 with {MAX_BITS:,} bits\nTry a smaller domain."
        )

    def _vanishes(self, weights: Sum) -> bool:
        """No ball shows that a sum is exactly 0, but its residue does, save once in 10¹⁹ times."""
        return all(_fits(count, count.terms(pruned=False)) for count in weights) and (
            self._whole(weights, RESIDUES) == 0
        )

    def _whole(self, weights: Sum, arithmetic: Arithmetic) -> Any:
        total = arithmetic.number(Fraction(0))
        for count, weight in weights.items():
            if (count, arithmetic) not in self._exact:
                if not _fits(count, count.terms(pruned=False)):
                    raise _too_many_terms(count)
                self._exact[count, arithmetic] = self._add_up(count, all_sizes(count), arithmetic)
            total += arithmetic.number(weight) * self._exact[count, arithmetic]
        return total

    def _enclosure(self, weights: Sum, bits: int) -> Any:
        """The cheap counts come first, since beside them most of a dear one may be negligible."""
        total, scale = flint.arb(0), -inf
        for count in sorted(weights, key=lambda count: count.work(pruned=True)):
            weight = BALLS.number(weights[count])
            part = weight * self._ball(count, bits, scale - _magnitude(weight))
            total, scale = total + part, max(scale, _magnitude(part))
        return total

    def _ball(self, count: Count, bits: int, scale: float) -> Any:
        """The count, to so many bits of itself or of a number whose logarithm is `scale`."""
        if (count, bits) not in self._balls or self._balls[count, bits][0] > scale:
            sizes, rest = _terms(count, bits, scale)
            # A power multiplies the error of its base by its exponent, which is at most the number of pairs.
            with working_precision(bits + 32 + 2 * count.size.bit_length()):
                error = (
                    flint.arb(0) if rest == -inf else flint.arb(0, 1) * flint.arb(2) ** ceil(rest / log(2))
                )
                ball = self._add_up(count, sizes, BALLS) + error
            self._balls[count, bits] = -inf if rest == -inf else scale, ball
        return self._balls[count, bits][1]

    def _add_up(self, count: Count, sizes: Sizes, arithmetic: Arithmetic) -> Any:
        total = arithmetic.number(Fraction(0))
        for done, part in enumerate(partial_sums(count, sizes, arithmetic)):
            total += part
            self._monitor.progress(done, 0)
        return total


def _terms(count: Count, bits: int, scale: float) -> Pruned:
    if count.terms(pruned=False) == 1 or count.work(pruned=False) <= FEW_STEPS:
        return Pruned(all_sizes(count), -inf)
    # The more dimensions there are, the more dropped boxes line the edge of what is kept.
    depth = bits * log(2) + count.dimensions * log(4 * count.size) / 2
    pruned = prune(count, depth, scale, min(MAX_TERMS, MAX_STEPS // count.steps_a_term()))
    if pruned is None:
        raise _too_many_terms(count)
    return pruned


def _magnitude(ball: Any) -> float:
    """The logarithm of the least absolute value in a ball."""
    least = ball.abs_lower()
    return float(least.log().mid()) if least > 0 else -inf


def _fits(count: Count, terms: int) -> bool:
    return terms <= MAX_TERMS and terms * count.steps_a_term() <= MAX_STEPS


def _too_many_terms(count: Count) -> LimitError:
    return LimitError(
        f"counting the ways to spread {count.size:,} constants over {len(count.classes)} classes of types "
        "takes too many terms\nTry a smaller domain, or fewer different observations."
    )


def _require_short(count: Count) -> None:
    pairs = max(p.denominator for rows in (count.between, count.feels) for row in rows for p in row)
    own = sum(group.size * log10(max(w.denominator for w in group.weights)) for group in count.groups)
    require_few_digits(own + log10(pairs) * count.size * (count.size - 1) / 2)


def _decimal(ball: Any) -> Decimal:
    try:
        return Decimal(ball.mid().str(20, radius=False))
    except ArithmeticError:
        raise LimitError("a probability is too small to write down\nTry a smaller domain.") from None
