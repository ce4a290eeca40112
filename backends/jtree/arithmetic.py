"""The numbers in the tables. Only ratios matter, so each table may be scaled as is convenient.

The last axis of an array runs over the tables of a batch.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from math import log
from sys import float_info
from typing import Any

import numpy as np

from backends.jtree.templates import Array
from backends.protocol import Number
from compile.errors import ImpossibleEvidence
from compile.program.ground import Distribution

DRIFT = 1e9  # a table that is this near to 1 is left as it is


class Floats:
    """The quickest. Underflow raises `FloatingPointError`, since it may lose a state that matters later."""

    multiply: np.ufunc = np.multiply
    add: np.ufunc = np.add
    zero: Any = 0.0
    one: Any = 1.0
    dtype: type = float

    def __init__(self) -> None:
        self.log_scale = 0.0  # of all that `rescale` has divided by

    def parameters(self, columns: Sequence[Sequence[Distribution]]) -> Array:
        values = np.array([p for column in columns for chances in column for p in chances.floats])
        for chances in {chances for column in columns for chances in column}:
            pairs = zip(chances.floats, (*chances.probabilities, chances.rest), strict=True)
            if any(rounded < float_info.min and exact for rounded, exact in pairs):
                raise FloatingPointError
        return values.reshape(len(columns), -1).T

    def encode(self, table: Array) -> Array:
        return table

    def rescale(self, table: Array) -> Array:
        if table.shape[-1] > 1:
            peaks = np.abs(table.reshape(-1, table.shape[-1])).max(axis=0)
            if not peaks.all():
                raise ImpossibleEvidence
            self.log_scale += np.log(peaks).sum()
            return np.asarray(table / peaks)
        if not (peak := float(table.max()) or -float(table.min())):
            raise ImpossibleEvidence
        if table.size > 1 and 1 / DRIFT < abs(peak) < DRIFT:
            return table
        self.log_scale += log(abs(peak))
        return table / abs(peak)

    def shares(self, weights: Array) -> Sequence[Sequence[Number]]:
        """For each column, its entries as shares of their sum."""
        with np.errstate(under="ignore"):
            return list((weights / weights.sum(axis=0)).T.tolist())


class Logarithms(Floats):
    """For tables whose entries are too far apart for floats. They cannot be negative."""

    multiply = np.add
    add = np.logaddexp
    zero, one = -np.inf, 0.0

    def encode(self, table: Array) -> Array:
        with np.errstate(divide="ignore"):
            logarithms: Array = np.log(table)
        return logarithms

    def rescale(self, table: Array) -> Array:
        peaks = table.reshape(-1, table.shape[-1]).max(axis=0)
        if np.isinf(peaks).any():
            raise ImpossibleEvidence
        return np.asarray(table - peaks)

    def shares(self, weights: Array) -> Sequence[Sequence[Number]]:
        with np.errstate(under="ignore"):
            return super().shares(np.exp(self.rescale(weights)))


class Rationals(Floats):
    zero, one, dtype = 0, 1, object

    def parameters(self, columns: Sequence[Sequence[Distribution]]) -> Array:
        from flint import fmpq

        @cache
        def exact(chances: Distribution) -> list[fmpq]:
            return [fmpq(p.numerator, p.denominator) for p in (*chances.probabilities, chances.rest)]

        return np.array([[p for chances in column for p in exact(chances)] for column in columns], object).T

    def rescale(self, table: Array) -> Array:
        if not (table != 0).reshape(-1, table.shape[-1]).any(axis=0).all():
            raise ImpossibleEvidence
        return table

    def shares(self, weights: Array) -> Sequence[Sequence[Number]]:
        columns = ([Fraction(int(w.numerator), int(w.denominator)) for w in column] for column in weights.T)
        return [[weight / total for weight in column] for column in columns for total in [sum(column)]]
