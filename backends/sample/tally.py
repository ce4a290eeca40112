"""Weighted samples, summed batch by batch, and the estimates that they give."""

from collections.abc import Sequence
from math import exp, inf, sqrt

import numpy as np

from backends.protocol import Estimate
from backends.sample.batch import Batch
from backends.sample.worlds import unpack

DIGITS = 10  # beyond these, a ratio of sums shows only their rounding
TOO_FEW = 10  # effective samples, to say anything about their own error
Z = 1.959964  # standard deviations that hold 95% of a normal distribution


class Tally:
    """Weights are kept relative to the largest so far, since they may be too small for a float."""

    def __init__(self, atoms: Sequence[int]) -> None:
        self.atoms = atoms
        self._log_unit = self._log_ceiling = -inf
        # Sums of the weights and of their squares: over all worlds, and where each atom is true or undefined.
        self._all = np.zeros(2)
        self._true = np.zeros((len(atoms), 2))
        self._undefined = np.zeros((len(atoms), 2))

    @property
    def total(self) -> float:
        return float(self._all[0])

    @property
    def effective_samples(self) -> float:
        """Kish's: so many unweighted samples would be about as precise."""
        return float(self._all[0] ** 2 / self._all[1])

    @property
    def heaviest_share(self) -> float:
        """The weight of one world that suits the evidence best, as a share of all the samples', up to 1."""
        return exp(min(0.0, self._log_ceiling - self._log_unit - np.log(self.total)))

    def add(self, batch: Batch) -> None:
        logs = np.where(unpack(batch.fitting, batch.size), batch.log_weights, -inf)
        if (unit := max(self._log_unit, logs.max())) == -inf:
            return
        for sums in self._all, self._true, self._undefined:
            sums *= np.exp((self._log_unit - unit) * np.array([1, 2]))
        self._log_unit, self._log_ceiling = unit, max(self._log_ceiling, batch.log_ceiling)
        weights = np.exp(logs - unit)
        powers = np.stack([weights, weights * weights])
        self._all += powers.sum(axis=1)
        for index, atom in enumerate(self.atoms):
            true, undefined = batch.true[atom], batch.possible[atom] ^ batch.true[atom]
            for sums, worlds in (self._true, true), (self._undefined, undefined):
                if worlds:
                    sums[index] += np.einsum("ij,j->i", powers, unpack(worlds, batch.size).astype(float))

    def estimates(self) -> dict[int, Estimate]:
        return {atom: self._estimate(index) for index, atom in enumerate(self.atoms)}

    def _estimate(self, index: int) -> Estimate:
        (total, squares), (true, true_squares) = self._all.tolist(), self._true[index].tolist()
        p, undefined = (float(f"{part / total:.{DIGITS}g}") for part in (true, self._undefined[index, 0]))
        # The delta method's variance shows when the weights are most uneven just where they matter.
        variance = ((1 - p) ** 2 * true_squares + p**2 * (squares - true_squares)) / total**2
        size = self.effective_samples
        if 0 < p < 1 and variance > 0:
            size = min(size, p * (1 - p) / variance)
        return Estimate(p, undefined, interval(p, size), round(size, 1))


def interval(p: float, size: float) -> tuple[float, float]:
    """Agresti and Coull's, which keeps its coverage near 0 and 1."""
    if size < TOO_FEW:
        return 0.0, 1.0
    padded = size + Z**2
    centre = (p * size + Z**2 / 2) / padded
    margin = Z * sqrt(centre * (1 - centre) / padded)
    return max(0.0, centre - margin), min(1.0, centre + margin)
