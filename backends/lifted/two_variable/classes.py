"""Gather types into classes, so that only the size of each class has to be counted.

That works if the matrix of the pairs' probabilities has rank one on each pair of classes. Then an element
feels the others only through how many of them each class has, and the types within a class add up in closed
form. Types that do not interact at all are the simplest case.
"""

from collections.abc import Hashable, Sequence
from fractions import Fraction
from math import comb, lcm, prod, sqrt
from typing import NamedTuple

from backends.lifted.two_variable.cells import Cells, Group

FEW = 8  # a group of at most so many elements adds few terms, however many classes it spreads over
BITS = 60  # the accuracy of a sum in which nothing cancels
DEVIATIONS = 16  # the width of the range of counts that matters, in standard deviations

Matrix = Sequence[Sequence[int]]


class Count(NamedTuple):
    """A sum over the sizes K of the classes. Each term is the product of

    - `between[c][d]` for each pair of elements in the classes c and d, and
    - the coefficient of x^K in the product, over all elements, of Σ x[c]·A[c], where A[c] is the sum over
      the types t of class c of the element's weight for t, times `feels[t][d]` for each other element in d.
    """

    groups: tuple[Group, ...]  # the largest comes last
    classes: tuple[tuple[int, ...], ...]
    between: tuple[tuple[Fraction, ...], ...]
    feels: tuple[tuple[Fraction, ...], ...]

    @property
    def size(self) -> int:
        return sum(group.size for group in self.groups)

    def open_to(self, group: Group) -> list[int]:
        """The classes that an element of this group can be in."""
        return [c for c, types in enumerate(self.classes) if any(group.weights[t] for t in types)]

    def ranges(self) -> tuple[list[int], list[int]]:
        """The least and the greatest size of each class."""
        least, most = [0] * len(self.classes), [0] * len(self.classes)
        for group in self.groups:
            for c in (places := self.open_to(group)):
                least[c] += group.size * (len(places) == 1)
                most[c] += group.size
        return least, most

    def components(self) -> list[tuple[list[int], int]]:
        """The least sets of classes that no group straddles, each with its number of elements."""
        parts: list[tuple[set[int], int]] = []
        for group in self.groups:
            places, size = set(self.open_to(group)), group.size
            for part in [part for part in parts if part[0] & places]:
                parts.remove(part)
                places, size = places | part[0], size + part[1]
            parts.append((places, size))
        return [(sorted(places), size) for places, size in parts]

    @property
    def dimensions(self) -> int:
        """How many sizes can be chosen freely: the degree of the polynomial that counts the terms."""
        least, most = self.ranges()
        free = ([c for c in places if most[c] - least[c] > FEW] for places, _ in self.components())
        return sum(max(len(places) - 1, 0) for places in free)

    def work(self, *, pruned: bool) -> int:
        """An estimate of the steps of arithmetic, with all the terms or with those that matter."""
        return self.terms(pruned=pruned) * self.steps_a_term()

    def terms(self, *, pruned: bool) -> int:
        sizes: dict[tuple[int, ...], int] = {}
        for group in self.groups:
            places = tuple(self.open_to(group))
            sizes[places] = sizes.get(places, 0) + group.size
        apart = prod(_spreads(size, len(places)) for places, size in sizes.items())
        free = sum(size for places, size in sizes.items() if len(places) > 1)
        every = min(apart, _spreads(free, len({c for p in sizes if len(p) > 1 for c in p})))
        if not pruned or every == 1:
            return every
        widths = self._widths()
        return min(every, prod(prod(sorted(widths[c] for c in part)[:-1]) for part, _ in self.components()))

    def steps_a_term(self) -> int:
        """Sharing the sizes out among the groups takes a step for each way to do so for the next group."""
        places = [set(self.open_to(group)) for group in self.groups]
        steps, ways, spread = sum(map(len, self.classes)), 1, 0
        for number, group in enumerate(self.groups):
            shared = len(places[number] & set().union(*places[number + 1 :]))
            splits = _spreads(group.size, shared)
            steps += ways * splits * len(places[number])
            spread += group.size * (splits > 1)
            ways = min(ways * splits, _spreads(spread, len(self.classes)))
        return steps

    def _widths(self) -> list[int]:
        """About how many sizes of each class matter. Where terms cancel, smaller ones do too."""
        variances, cancelled = [0.0] * len(self.classes), 0.0
        for group in self.groups:
            whole = sum(map(abs, group.weights))
            for c, types in enumerate(self.classes):
                share = float(sum(abs(group.weights[t]) for t in types) / whole)
                variances[c] += group.size * share * (1 - share)
                cancelled += group.size * 4 * max(0.0, float(-sum(group.weights[t] for t in types) / whole))
        reach = DEVIATIONS * sqrt(1 + cancelled / BITS)
        return [
            min(most - least + 1, int(reach * (sqrt(variance) + 1)))
            for least, most, variance in zip(*self.ranges(), variances, strict=True)
        ]


def _spreads(size: int, classes: int) -> int:
    """In how many ways so many elements can be spread over so many classes."""
    return comb(size + classes - 1, classes - 1) if classes else 1


def arrange(cells: Cells) -> Count:
    """The cheaper of two greedy partitions: by what the others see of an element, and by what it demands."""
    scale = lcm(*(pair.denominator for row in cells.pairs for pair in row))
    matrix = [[pair.numerator * (scale // pair.denominator) for pair in row] for row in cells.pairs]
    groups = tuple(sorted(cells.groups))
    crowds = [group for group in groups if group.size > FEW] or groups[-1:]
    crowded = [t for t in range(len(matrix)) if any(group.weights[t] for group in crowds)]
    partitions = (_partition(matrix, keys, crowded) for keys in (cells.views, cells.demands))
    counts = (_factorised(groups, cells.pairs, classes) for classes in partitions)
    return min(counts, key=lambda count: count.work(pruned=True))


def _partition(matrix: Matrix, keys: Sequence[Hashable], crowded: Sequence[int]) -> list[list[int]]:
    """Merge the types that many elements can have: first those with one key, then any. Then add the rest."""
    alike: dict[Hashable, list[list[int]]] = {}
    for t in crowded:
        others = [types for key, same in alike.items() if key != keys[t] for types in same]
        _place(matrix, [t], alike.setdefault(keys[t], []), others)
    pending = [types for same in alike.values() for types in same]
    pending += [[t] for t in range(len(matrix)) if t not in crowded]
    classes: list[list[int]] = []
    while pending:
        _place(matrix, pending.pop(0), classes, pending)
    return classes


def _place(matrix: Matrix, types: list[int], classes: list[list[int]], others: Sequence[list[int]]) -> None:
    """Add the types to the first of the classes that can take them, or else as a class of their own."""
    for host in classes:
        union = host + types
        rest = (other for other in (union, *classes, *others) if other is not host)
        if all(_has_rank_one(matrix, union, other) for other in rest):
            host += types
            return
    classes.append(types)


def _has_rank_one(matrix: Matrix, rows: Sequence[int], columns: Sequence[int]) -> bool:
    """Whether the block is a column times a row, as a block of zeros is too."""
    pivot = next(((r, c) for r in rows for c in columns if matrix[r][c]), None)
    if pivot is None:
        return True
    top, left = matrix[pivot[0]], pivot[1]
    return all(matrix[r][c] * top[left] == matrix[r][left] * top[c] for r in rows for c in columns)


def _factorised(
    groups: tuple[Group, ...], pairs: Sequence[Sequence[Fraction]], classes: Sequence[Sequence[int]]
) -> Count:
    """Each block is scaled by its greatest entry, so that every factor is at most 1."""
    between = [[max(pairs[r][c] for r in rows for c in columns) for columns in classes] for rows in classes]
    feels = {
        t: tuple(
            max(pairs[t][c] for c in columns) / greatest if greatest else Fraction(1)
            for columns, greatest in zip(classes, between[number], strict=True)
        )
        for number, types in enumerate(classes)
        for t in types
    }
    return Count(
        groups,
        tuple(map(tuple, classes)),
        tuple(map(tuple, between)),
        tuple(feels[t] for t in range(len(pairs))),
    )
