"""The terms of a count, many at a time, in any of three arithmetics."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import flint
import numpy as np
from numpy.typing import NDArray

from backends.lifted.two_variable.classes import Count

Sizes = NDArray[np.int64]  # a row for each term, and a column for each class
Numbers = NDArray[np.object_]

PRIME = 2**64 - 1469  # half of one less is prime too, so no short power of a probability is 1 by accident
BATCH = 200_000  # steps


class Arithmetic(NamedTuple):
    number: Callable[[Fraction], Any]
    binomials: Callable[[Sizes, Sizes], Numbers]
    base: Callable[[Numbers], Numbers] = lambda numbers: numbers  # makes a difference fit to raise to a power


def _rational(number: Fraction) -> Any:
    return flint.fmpq(number.numerator, number.denominator)


def _off_centre(ball: Any) -> Any:
    """flint takes no power of an inexact ball whose middle is 0, so this gives one that contains it."""
    return flint.arb(ball.rad(), 2 * ball.rad()) if ball.mid().is_zero() else ball


def _binomials(n: Sizes, k: Sizes) -> Numbers:
    return _each_once(np.frompyfunc(flint.fmpz.bin_uiui, 2, 1), n, k)


def _rounded_binomials(n: Sizes, k: Sizes) -> Numbers:
    whole, taken, left = (_each_once(np.frompyfunc(flint.arb.fac_ui, 1, 1), m) for m in (n, k, n - k))
    binomials: Numbers = whole / (taken * left)
    return binomials


def _residue(number: Fraction) -> Any:
    return flint.nmod(number.numerator, PRIME) / flint.nmod(number.denominator, PRIME)


RATIONALS = Arithmetic(_rational, _binomials)
BALLS = Arithmetic(lambda p: flint.arb(_rational(p)), _rounded_binomials, np.frompyfunc(_off_centre, 1, 1))
RESIDUES = Arithmetic(_residue, _binomials)


def all_sizes(count: Count) -> Sizes:
    """Every way to spread the elements over the classes, within each class's range."""
    least, most = count.ranges()
    sizes = np.zeros((1, len(least)), np.int64)
    for places, size in count.components():
        for position, c in enumerate(places):
            left, later = size - sizes[:, places].sum(1), places[position + 1 :]
            low, high = left - sum(most[d] for d in later), left - sum(least[d] for d in later)
            rows, taken = _spans(np.maximum(low, least[c]), np.minimum(high, most[c]))
            sizes = sizes[rows]
            sizes[:, c] = taken
    return sizes


def partial_sums(count: Count, sizes: Sizes, arithmetic: Arithmetic) -> Iterator[Any]:
    """Numbers that add up to the terms with these sizes. Each takes about the same time."""
    batch = max(1, BATCH // count.steps_a_term())
    for start in range(0, len(sizes), batch):
        yield _Batch(count, sizes[start : start + batch], arithmetic).total()


class _Batch:
    def __init__(self, count: Count, sizes: Sizes, arithmetic: Arithmetic) -> None:
        self._count, self._sizes, self._arithmetic = count, sizes, arithmetic
        self._felt = {t: self._feeling(t, c) for c, types in enumerate(count.classes) for t in types}

    def total(self) -> Any:
        """Deal the places in the classes to one group after another. Deals that leave the same merge."""
        count = self._count
        terms, unfilled, values = np.arange(len(self._sizes)), self._sizes, self._between()
        room = np.array(count.ranges()[1])  # how many elements of the later groups each class can take
        for group in count.groups:
            places, left = count.open_to(group), np.full(len(terms), group.size)
            room[places] -= group.size
            for position, c in enumerate(places):
                least, later = np.maximum(unfilled - room, 0), places[position + 1 :]
                low = np.maximum(least[:, c], left - unfilled[:, later].sum(1))
                rows, taken = _spans(low, np.minimum(unfilled[:, c], left - least[:, later].sum(1)))
                terms, unfilled, left = terms[rows], unfilled[rows], left[rows]
                values = values[rows] * self._powers(group.weights, c, terms, taken)
                if position + 1 < len(places):
                    values *= self._arithmetic.binomials(left, taken)
                unfilled[:, c] -= taken
                left -= taken
            if len(terms) > len(self._sizes) and group is not count.groups[-1]:
                order, starts = _runs([terms, *unfilled.T])
                first = order[starts]
                terms, unfilled, values = (
                    terms[first],
                    unfilled[first],
                    np.add.reduceat(values[order], starts),
                )
        return values.sum(initial=self._arithmetic.number(Fraction(0)))

    def _between(self) -> Numbers:
        values = np.full(len(self._sizes), self._arithmetic.number(Fraction(1)), object)
        for c, d in combinations_with_replacement(range(len(self._count.classes)), 2):
            if (factor := self._count.between[c][d]) != 1:
                here, there = self._sizes[:, c].astype(object), self._sizes[:, d].astype(object)
                values *= self._power(factor, here * (here - 1) // 2 if c == d else here * there)
        return values

    def _feeling(self, t: int, own: int) -> Numbers | None:
        """The product of what an element of this type feels of all the others, or None if that is 1."""
        product = None
        for c, factor in enumerate(self._count.feels[t]):
            if factor != 1:
                others, inverse = np.unique(
                    np.maximum(self._sizes[:, c] - (c == own), 0), return_inverse=True
                )
                powers = self._power(factor, others)[inverse]
                product = powers if product is None else product * powers
        return product

    def _power(self, factor: Fraction, exponents: NDArray[Any]) -> Numbers:
        powers: Numbers = np.full(1, self._arithmetic.number(factor), object) ** exponents.astype(object)
        return powers

    def _powers(self, weights: Sequence[Fraction], c: int, terms: Sizes, taken: Sizes) -> Numbers:
        """The weight of an element in class c, raised to the number of them that are taken."""
        number, types = self._arithmetic.number, [t for t in self._count.classes[c] if weights[t]]
        constant = number(sum((weights[t] for t in types if self._felt[t] is None), Fraction(0)))
        felt = [(t, feeling) for t in types if (feeling := self._felt[t]) is not None]
        if not felt:
            return _each_once(lambda exponents: np.full(1, constant, object) ** exponents, taken)
        base = np.full(1, constant, object)
        for t, feeling in felt:
            base = base + feeling * np.full(1, number(weights[t]), object)
        if any(weights[t] < 0 for t in types):
            base = self._arithmetic.base(base)
        if len(terms) <= len(base):
            powers: Numbers = base[terms] ** taken.astype(object)
            return powers
        return _each_once(lambda rows, exponents: base[rows.astype(np.int64)] ** exponents, terms, taken)


def _spans(low: Sizes, high: Sizes) -> tuple[Sizes, Sizes]:
    """Each row's position, paired with every number from its low to its high."""
    lengths = np.maximum(high - low + 1, 0)
    rows = np.repeat(np.arange(len(low)), lengths)
    return rows, np.arange(len(rows)) - (np.cumsum(lengths) - lengths)[rows] + low[rows]


def _runs(columns: Sequence[Sizes]) -> tuple[Sizes, Sizes]:
    """An order of the rows that puts equal ones together, and where in it each run of them starts."""
    order = np.lexsort(columns[::-1])
    differs = np.ones(len(order), bool)
    differs[1:] = np.any([np.diff(column[order]) != 0 for column in columns], axis=0)
    return order, np.flatnonzero(differs)


def _each_once(function: Callable[..., Numbers], *columns: Sizes) -> Numbers:
    """The function of each row of integers. It is computed once for equal rows."""
    order, starts = _runs(columns)
    distinct = function(*(column[order[starts]].astype(object) for column in columns))
    values = np.empty(len(order), object)
    values[order] = np.repeat(distinct, np.diff(starts, append=len(order)))
    return values
