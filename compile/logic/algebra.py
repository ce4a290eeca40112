"""Boolean algebras. A program's meaning is computed once, in `formulas`, for any of them:
circuits, SDDs, or bit vectors with a bit for each sampled world.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Protocol, TypeVar

F = TypeVar("F")

LONGEST_CHAIN = 64


class Algebra(Protocol[F]):
    """Elements that compare equal must be equivalent. The converse only saves work."""

    true: F
    false: F
    longest_chain: int  # of a fold, beyond which operands are paired up

    def conjoin(self, left: F, right: F) -> F: ...

    def disjoin(self, left: F, right: F) -> F: ...

    def negate(self, formula: F) -> F: ...


def all_of(algebra: Algebra[F], formulas: Sequence[F]) -> F:
    return combine(algebra.conjoin, formulas, algebra.longest_chain) if formulas else algebra.true


def any_of(algebra: Algebra[F], formulas: Sequence[F]) -> F:
    return combine(algebra.disjoin, formulas, algebra.longest_chain) if formulas else algebra.false


def agreement(algebra: Algebra[F], left: F, right: F) -> F:
    """Where both hold, or neither."""
    return algebra.disjoin(algebra.conjoin(left, right), algebra.negate(algebra.disjoin(left, right)))


def combine(operation: Callable[[F, F], F], items: Sequence[F], longest_chain: int = LONGEST_CHAIN) -> F:
    """Fold in a chain, which adds least to the width, unless it is so long that depth matters more."""
    while len(items) > longest_chain:
        items = [reduce(operation, items[start : start + 2]) for start in range(0, len(items), 2)]
    return reduce(operation, items)
