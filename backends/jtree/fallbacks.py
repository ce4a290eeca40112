"""Which states and which numbers a run takes: the quickest that lose no digit of its results.

Floats may underflow, and then logarithms take over. Signed sums may cancel, and then closures take over,
or longer numbers if closures would be slower.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, TypeAlias

import numpy as np

from backends.jtree.ordering import ADVICE, MAX_TERMS
from backends.jtree.plan import Plan
from backends.jtree.propagation import Reading
from backends.jtree.schedule import term_count
from backends.kernels import Array
from backends.numbers import (
    NOISE,
    PLAIN,
    PRIMES,
    Balls,
    Logarithms,
    Numbers,
    Rationals,
    Residues,
    SignedFloats,
    working_precision,
)
from compile.errors import ImpossibleEvidence, LimitError
from compile.program.ragged import Mask

Read: TypeAlias = Callable[[Numbers, bool], Reading]  # runs the tree in these numbers, with signs or without

RATIONAL_COST = 200  # of a term, in terms of floats
UNSIGNED_COST, UNSIGNED_ALLOWANCE = 16, 1e5  # closures come first up to so many times the terms of levels
SIGNED_RUNS, MAX_DETOUR = 2, 1e6  # and only up to so many terms more than the runs with signs have
MAX_SENSITIVITY = 1e6  # of a result to the rounding of the sums behind it
PRECISIONS = 512, 2_048, 8_192, 32_768  # bits: fewer are hardly quicker


class Fallbacks(NamedTuple):
    """The terms of the pass up, which differ only if there are cycles."""

    unsigned: float
    signed: float

    @classmethod
    def of(cls, plan: Plan) -> "Fallbacks":
        unsigned, has_cycles = term_count(plan, False), any(form.joins for form in plan.signatures)
        return cls(unsigned, term_count(plan, True) if has_cycles else unsigned)

    @property
    def starts_signed(self) -> bool:
        bearable = min(UNSIGNED_COST * self.signed, SIGNED_RUNS * self.signed + MAX_DETOUR)
        return self.unsigned > bearable + UNSIGNED_ALLOWANCE

    @property
    def stays_signed(self) -> bool:
        """Whether longer numbers take over when signed sums cancel, and not closures."""
        return self.starts_signed and self.unsigned > RATIONAL_COST * self.signed

    @property
    def lossless_terms(self) -> float:
        """The work of a run in which nothing cancels, in terms of floats."""
        return min(self.unsigned, RATIONAL_COST * self.signed)

    def run(self, read: Read, size: Callable[[Array], Array] = np.abs) -> Reading:
        """Each value is right to about ten digits of its `size`."""
        if (tried := self.with_signs(read, size)) and tried[1].all():
            return tried[0]
        return self.without_loss(read)

    def with_signs(self, read: Read, size: Callable[[Array], Array] = np.abs) -> tuple[Reading, Mask] | None:
        """A run with signs if that comes first and yields anything, and which of its values are sound.

        A second run has noise in its sums, and a value is sound if that moves it by little. The noise is far
        above rounding, so that the two runs do not agree by chance.
        """
        if self.starts_signed:
            with suppress(FloatingPointError):
                noisy, clean = (_run(read, SignedFloats(noisy), True) for noisy in (True, False))
                tolerance = MAX_SENSITIVITY * NOISE
                if np.allclose(clean.magnitude, noisy.magnitude, rtol=0, atol=tolerance):
                    is_sound = np.abs(clean.values - noisy.values) <= tolerance * size(clean.values)
                    return clean, is_sound.all(axis=1)
        return None

    def without_loss(self, read: Read, max_bits: int = 0) -> Reading:
        """A run in which nothing is lost to cancellation. Long floats of up to so many bits may serve."""
        if self.starts_signed and self.lossless_terms > MAX_TERMS:
            raise LimitError(f"floats are too coarse for this junction tree, and rationals slow\n{ADVICE}")
        if not self.stays_signed:
            with suppress(FloatingPointError):
                return _run(read, PLAIN, False)
            return _run(read, Logarithms(), False)
        for bits in (bits for bits in PRECISIONS if bits <= max_bits):
            with suppress(FloatingPointError), working_precision(bits):
                return _run(read, Balls(), True)
        return self.exactly(read)

    def exactly(self, read: Read) -> Reading:
        return _run(read, Rationals(), self.signed < self.unsigned)


def zeros(read: Read, count: int) -> Mask:
    """Which of so many values in one row are exactly 0. Raises `ImpossibleEvidence` if the evidence is."""
    is_zero, is_possible = np.ones(count, bool), False
    for prime in PRIMES:
        try:
            values, magnitude = _run(read, Residues(prime), True)
        except FloatingPointError:  # the prime divides a probability's denominator
            return np.zeros(count, bool)
        is_zero &= values[:, 0] == 0
        is_possible |= bool(np.isfinite(magnitude[0]))
        if is_possible and not is_zero.any():
            break
    if not is_possible:
        raise ImpossibleEvidence
    return is_zero


def _run(read: Read, numbers: Numbers, signed: bool) -> Reading:
    with numbers.guarded():
        return read(numbers, signed)
