"""One vector that holds the weights of every ground choice: the parameters, the fixed ones, and the pools.

A choice is known by its *start*, the entry of its first outcome. A *pool* is one coin that stands for several
independent causes of one atom, and shows heads if any of them does. Rules over a table of relations give an
atom anything from one cause to thousands, and as pools, all those atoms have one shape.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from compile.program.ragged import Ints, Mask, Ragged

if TYPE_CHECKING:
    from backends.model import Floats

FLAT = 1e-11  # a slope below this is rounding: the outcome makes no difference to the example
LEAST_LOG = -1_000.0  # in place of the logarithm of 0, so that it can be subtracted again


class Weights:
    """It takes new entries while the examples are compiled, and none after the first call of `table`."""

    def __init__(self, parameter_count: int, fixed: Iterable[tuple[float, ...]]) -> None:
        coin, probe = (0.5, 0.5), (0.0, 1.0)
        rows = list(dict.fromkeys([coin, probe, *fixed]))
        self._fixed = Ragged.of(rows, np.float64)
        self.starts = dict(zip(rows, (self._fixed.offsets + parameter_count).tolist(), strict=False))
        self.coin, self.probe = self.starts[coin], self.starts[probe]
        self._parameter_count = parameter_count
        self.first_pool = parameter_count + len(self._fixed.values)
        self._pools: dict[tuple[int, ...], int] = {}

    def is_learned(self, starts: Ints) -> Mask:
        return (starts < self._parameter_count) | (starts >= self.first_pool)

    def pooled(self, causes: Sequence[tuple[int, ...]]) -> Ints:
        """The start of a pool for each of these lists of the starts of coins."""
        numbers = [self._pools.setdefault(members, len(self._pools)) for members in causes]
        return self.first_pool + 2 * np.array(numbers, np.int64)

    def table(self, parameters: Floats) -> Floats:
        own = np.concatenate([parameters, self._fixed.values])
        _, none = self._log_failures(own)
        return np.concatenate([own, np.column_stack([-np.expm1(none), np.exp(none)]).ravel()])

    def parameter_counts(self, counts: Floats, table: Floats) -> Floats:
        """From the expected counts of all entries. A pool that shows heads shares them among its causes."""
        pools, starts, repeats = self._causes
        logs, none = self._log_failures(table)
        chances, heads, tails = table[self.first_pool :: 2], *counts[self.first_pool :].reshape(-1, 2).T
        shares = np.divide(heads, chances, out=np.zeros(len(heads)), where=chances > 0)[pools]
        others = none[pools] - logs  # the logarithm of the probability that all the other causes fail
        # A cause says nothing beside a sure one, unless the pool may have failed, which must be weighed too.
        shares *= (np.exp(others) > FLAT * chances[pools]) | (tails[pools] > 0)
        successes = np.bincount(starts, repeats * shares * table[starts], len(counts))
        failures = repeats * (tails[pools] - shares * table[starts + 1] * np.expm1(others))
        return (counts + successes + np.bincount(starts + 1, failures, len(counts)))[: self._parameter_count]

    @cached_property
    def _causes(self) -> tuple[Ints, Ints, Ints]:
        """For each pool and each distinct start among its causes: both, and how many causes have it."""
        members = Ragged.of(list(self._pools), np.int64)
        keys = members.owners.astype(np.int64) * self.first_pool + members.values
        keys, repeats = np.unique(keys, return_counts=True)
        return *np.divmod(keys, self.first_pool), repeats

    def _log_failures(self, table: Floats) -> tuple[Floats, Floats]:
        """The logarithm of the probability that each cause fails, and that all those of each pool do."""
        pools, starts, repeats = self._causes
        heads, tails = table[: self.first_pool - 1], table[1 : self.first_pool]
        with np.errstate(divide="ignore"):
            logs = np.maximum(
                np.where(heads < tails, np.log1p(-heads.clip(max=1)), np.log(tails)), LEAST_LOG
            )[starts]
        return logs, np.asarray(np.bincount(pools, repeats * logs, len(self._pools)), float)
