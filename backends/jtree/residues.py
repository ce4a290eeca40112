"""Arithmetic modulo a prime, which tells an answer of 0 from one that is only very small.

No precision is enough to show that a signed sum is exactly 0, and rationals grow with the program.
"""

from typing import Any

import numpy as np

from backends.jtree.arithmetic import Floats
from backends.jtree.kernels import Array
from compile.program.columns import ChoiceTable
from compile.program.ragged import Ints

# A product of two residues fits in 63 bits. About one number in 10²⁸ is a multiple of all three primes.
PRIMES = 2_718_281_831, 2_645_751_323, 2_236_067_989


class Residues(Floats):
    """A run's results say only which values are not 0. Its magnitude is -inf if the evidence's residue is."""

    name = "residues"
    zero, one = 0, 1

    def __init__(self, prime: int) -> None:
        self._prime = prime
        self.multiply = self._product  # type: ignore[assignment]  # it is called as the ufunc is

    def encode(self, plain: Array) -> Array:
        return plain.astype(np.int64)

    def weights(self, choices: ChoiceTable) -> Array:
        prime, ratios = self._prime, [weight.as_integer_ratio() for weight in choices.exact_weights()]
        denominators = {denominator for _, denominator in ratios}
        if not all(denominator % prime for denominator in denominators):
            raise FloatingPointError
        inverses = {denominator: pow(denominator, -1, prime) for denominator in denominators}
        return np.array([part * inverses[whole] % prime for part, whole in ratios], np.int64)

    def coefficients(self, integers: Ints) -> Array:
        return integers.astype(np.int64)

    def divide(self, left: Array, right: Array) -> Array:
        return np.asarray(self._reduced(left) != 0, float)

    def log(self, values: Array) -> Array:
        return np.where(self._reduced(values) == 0, -np.inf, 0.0)

    def rescale(self, tables: Array) -> tuple[Array, Array]:
        return tables, np.zeros(1)

    def _product(self, left: Array, right: Array, **options: Any) -> Array:
        """Sums are left as they are, so the operands are reduced here."""
        product: Array = np.multiply(self._reduced(left), self._reduced(right), **options)
        product -= product // self._prime * self._prime
        return product

    def _reduced(self, values: Array) -> Array:
        """NumPy finds a quotient far more quickly than a remainder."""
        return np.asarray(values - values // self._prime * self._prime)
