"""The probabilities of many nodes, given others.

A node's probability is the product of the coins below it, each taken once, and of one cover for each
relation. Queries share most of their coins, so a few products are kept and moved from query to query.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import cache
from typing import Generic, TypeVar

from backends.lifted.precision import WIDE, reported
from backends.lifted.requirements import COLUMN, ROW, Line, Requirements
from backends.lifted.schedule import schedule
from backends.protocol import Number
from compile.monitor import Monitor

N = TypeVar("N", Fraction, Decimal)


def probabilities(
    requirements: Requirements, queries: Sequence[int], evidence: Sequence[int], exact: bool, monitor: Monitor
) -> dict[int, Number]:
    """The probability of each query's node, given all the nodes of the evidence."""
    if exact:
        return dict(_sweep(requirements, set(queries), evidence, Fraction, _exact_cover, monitor))
    with localcontext(WIDE):
        found = _sweep(requirements, set(queries), evidence, _decimal, _rounded_cover, monitor)
    return {query: reported(probability) for query, probability in found.items()}


def _sweep(
    requirements: Requirements,
    queries: set[int],
    evidence: Sequence[int],
    number: Callable[[Fraction], N],
    cover: Callable[[int, int, int, Fraction], N],
    monitor: Monitor,
) -> dict[int, N]:
    chances, cover = [number(node.chance) for node in requirements.nodes], cache(cover)
    products: dict[int, _Product[N]] = {}
    found = {}
    for query, chosen in schedule(requirements.nodes, queries):
        if chosen not in products:
            products[chosen] = _Product(requirements, evidence, chances, cover)
        found[query] = products[chosen].move_to(query)
        monitor.progress(len(found), len(queries))
    return found


class _Product(Generic[N]):
    """The probability of one query given the evidence. The nodes below them are counted by reference."""

    def __init__(
        self,
        requirements: Requirements,
        evidence: Sequence[int],
        chances: Sequence[N],
        cover: Callable[[int, int, int, Fraction], N],
    ) -> None:
        self._nodes, self._densities, self._domain = requirements
        self._chances: Sequence[N] = chances
        self._cover: Callable[[int, int, int, Fraction], N] = cover
        self._references = [0] * len(self._nodes)
        self._query: list[int] = []
        self._coins: N = type(chances[0])(1)
        self._needed, self._filled = Counter[Line](), Counter[Line]()
        self._open = Counter[tuple[str, int]]()  # how many lines of each axis are needed and not filled
        self._given = Counter[tuple[str, int]]()  # the same for the evidence alone
        self._changed: set[str] = set()  # the relations in which the two differ
        self._hold(evidence, +1, weigh=False)  # the evidence's coins cancel out
        self._given, self._changed = self._open.copy(), set()

    def move_to(self, query: int) -> N:
        self._hold([query], +1)  # first, so that what it shares with the last query is never let go
        self._hold(self._query, -1)
        self._query = [query]
        value = self._coins
        for relation in sorted(self._changed):
            value *= self._covered(relation, self._open) / self._covered(relation, self._given)
        return value

    def _hold(self, roots: Sequence[int], change: int, weigh: bool = True) -> None:
        """Take hold of these nodes if `change` is +1, and let go of them if it is -1."""
        pending, references, chances = list(roots), self._references, self._chances
        while pending:
            index = pending.pop()
            references[index] += change
            if references[index] == (change > 0):  # the first reference has come, or the last has gone
                node = self._nodes[index]
                pending += node.parts
                if weigh:
                    self._coins = self._coins * chances[index] if change > 0 else self._coins / chances[index]
                if node.needs:
                    self._count(self._needed, node.needs, change)
                for line in node.fills:
                    self._count(self._filled, line, change)

    def _covered(self, relation: str, lines: Counter[tuple[str, int]]) -> N:
        return self._cover(*_shape(relation, lines), self._domain, self._densities[relation])

    def _count(self, counter: Counter[Line], line: Line, change: int) -> None:
        was_open = self._is_open(line)
        counter[line] += change
        self._open[line.relation, line.axis] += self._is_open(line) - was_open
        if _shape(line.relation, self._open) == _shape(line.relation, self._given):
            self._changed.discard(line.relation)
        else:
            self._changed.add(line.relation)

    def _is_open(self, line: Line) -> bool:
        return self._needed[line] > 0 and not self._filled[line]


def _shape(relation: str, lines: Counter[tuple[str, int]]) -> tuple[int, int]:
    return lines[relation, ROW], lines[relation, COLUMN]


def _decimal(number: Fraction) -> Decimal:
    return Decimal(number.numerator) / number.denominator


# flint takes longer to import than a program without relations takes to answer.
def _exact_cover(rows: int, columns: int, size: int, density: Fraction) -> Fraction:
    from backends.lifted.cover import exact_cover

    return exact_cover(rows, columns, size, density)


def _rounded_cover(rows: int, columns: int, size: int, density: Fraction) -> Decimal:
    from backends.lifted.cover import rounded_cover

    return rounded_cover(rows, columns, size, density)
