"""The steps of the pass up. Each multiplies two tables, and may sum out a variable.

The tables are numbered: first `ONE`, then the network's factors, and then the steps' results. The axes of
each follow the order in which their variables are eliminated.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from backends.jtree.contraction import Signature, signature
from backends.jtree.network import Network
from backends.jtree.ordering import Elimination
from backends.jtree.rules import CERTAIN
from backends.jtree.states import Kind
from backends.jtree.templates import Given, Template
from compile.program.ragged import Ints, Mask, Ragged, paired, unpaired

ONE = 0  # the table with no variable, whose entry is 1
FEW_TABLES = 8  # a bucket of so many is multiplied from its smallest table up


class Leaves(NamedTuple):
    """Factors of one template, which have consecutive numbers."""

    template: Template
    runs: Sequence[tuple[slice, list[int]]]  # some of the tables, and the template's axes in their order
    places: tuple[int, ...]  # of the template's atoms on a cycle, among those of a state
    kind: Kind | None
    starts: Ints
    first: int

    @property
    def is_certain(self) -> bool:
        """Then the tables are equal, but for the order of their axes."""
        return not isinstance(self.template, Given) and bool((self.starts == CERTAIN).all())

    @property
    def tables(self) -> Ints:
        return np.arange(self.first, self.first + len(self.starts))


@dataclass(frozen=True, eq=False)
class Plan:
    leaves: Sequence[Leaves]
    signatures: Sequence[Signature]
    # Each step comes after those whose results it reads.
    tables: Ints  # three rows: each step's left table, its right one and its result
    forms: Ints  # each step's signature
    levels: Ints  # each step's height in the tree

    @property
    def table_count(self) -> int:
        return 1 + sum(len(leaves.starts) for leaves in self.leaves) + len(self.forms)


class _Waiting(NamedTuple):
    """Tables in their buckets. A scope has a bit for each variable of the bucket's bag."""

    tables: Ints
    buckets: Ints
    scopes: Ints

    def take(self, rows: Ints | Mask) -> "_Waiting":
        return _Waiting(self.tables[rows], self.buckets[rows], self.scopes[rows])


def make_plan(network: Network, elimination: Elimination, maximised: Mask | None = None) -> Plan:
    """The `maximised` variables are eliminated by a maximum instead of a sum."""
    order = elimination.order
    maximised = np.zeros(len(order), bool) if maximised is None else maximised[order]
    position = np.empty(len(order), np.int64)
    position[order] = np.arange(len(order))
    separators = elimination.separators
    # A bag is a bucket's variable, and then its separator. Each of these keys is a variable in a bag.
    buckets = np.concatenate([np.arange(len(order)), separators.owners])
    members = np.concatenate([np.arange(len(order)), position[separators.values]])
    keys = np.sort(paired(buckets, members), kind="stable")
    bags = Ragged(separators.offsets + np.arange(len(order) + 1), unpaired(keys)[1])
    leaves, scopes = _leaves(network, position)
    used = np.zeros(len(order), bool)
    used[scopes.values] = True
    scopes = Ragged.concatenate([scopes, bags.keep(bags.positions > 0).take(np.flatnonzero(used))])
    results = np.zeros(len(order), np.int64)
    results[used] = np.arange(1 + len(scopes) - used.sum(), 1 + len(scopes))
    # A maximum must follow the whole product, whose terms on a cycle are summed.
    operands = np.where(maximised & bool(network.cycles), 1, 2)
    steps = _steps(_place(scopes, keys, bags), results, operands, 1 + len(scopes))
    steps = steps[:, np.argsort(steps[3], kind="stable")]
    tables, (buckets, left, right, sums) = steps[:3], steps[3:]
    shapes, shape_of = _bag_shapes(network, bags.with_values(order[bags.values]))
    columns = shape_of[buckets], left, right, sums, sums & maximised[buckets]
    firsts, forms = distinct_rows(*columns)
    found = [
        signature(shapes[shape], *rest)
        for shape, *rest in zip(*(c[firsts].tolist() for c in columns), strict=True)
    ]
    numbers = {form: number for number, form in enumerate(dict.fromkeys(found))}
    forms = np.array([numbers[form] for form in found], np.intp)[forms]
    return Plan(leaves, list(numbers), tables, forms, _levels(tables))


def distinct_rows(*columns: Ints) -> tuple[Ints, Ints]:
    """A row of each kind, with the kinds in ascending order, and each row's kind."""
    order = np.lexsort(columns[::-1])
    is_first = np.arange(len(order)) == 0
    for column in columns:
        is_first[1:] |= np.diff(column[order]) != 0
    kinds = np.empty(len(order), np.intp)
    kinds[order] = np.cumsum(is_first) - 1
    return order[is_first], kinds


def _leaves(network: Network, position: Ints) -> tuple[list[Leaves], Ragged]:
    """The factors in groups, and their sorted scopes."""
    found, first, scopes = [], 1, [Ragged.of([], np.int64)]
    for template, variables, starts in network.factors:
        own, count = position[variables], len(template.shape)
        kind = network.cycles[variables[0, -1]].kind if own.shape[1] > count else None
        axes, places = own[:, :count].argsort(), (-own[:, count:]).argsort().argsort()
        for rows in _alike(places):
            runs = _alike(axes[rows])
            ends = pairwise(accumulate(map(len, runs), initial=0))
            orders = [
                (slice(*span), axes[rows[run[0]]].tolist()) for span, run in zip(ends, runs, strict=True)
            ]
            rows = rows[np.concatenate(runs)]
            found.append(Leaves(template, orders, tuple(places[rows[0]].tolist()), kind, starts[rows], first))
            scopes.append(Ragged.from_matrix(np.sort(own[rows])))
            first += len(rows)
    return found, Ragged.concatenate(scopes)


def _alike(matrix: Ints) -> list[Ints]:
    """The numbers of the rows, in groups of equal rows."""
    if len(matrix) == 1 or matrix.shape[1] <= 1:  # these rows are permutations
        return [np.arange(len(matrix))]
    groups = Ragged.grouped(distinct_rows(*matrix.T)[1], np.arange(len(matrix)), 0)
    return [groups[number] for number in range(len(groups))]


def _place(scopes: Ragged, keys: Ints, bags: Ragged) -> _Waiting:
    """Put each table in the bucket of its first variable. One with no variable is in none."""
    rows = np.flatnonzero(scopes.lengths)
    scopes = scopes.take(rows)
    buckets = scopes.values[scopes.offsets[:-1]]
    owners = buckets[scopes.owners]
    bits = 1 << np.searchsorted(keys, paired(owners, scopes.values)) - bags.offsets[owners]
    return _Waiting(1 + rows, buckets, np.add.reduceat(bits, scopes.offsets[:-1]))


def _steps(waiting: _Waiting, results: Ints, operands: Ints, next_table: int) -> Ints:
    """A column for each step: its three tables, its bucket, its two scopes, and whether it sums.

    Each round takes a step in every bucket, and many in one that has many tables.
    """
    steps = [np.zeros((7, 0), np.int64)]
    while len(waiting.tables):
        waiting = waiting.take(
            np.lexsort((waiting.scopes, np.bitwise_count(waiting.scopes), waiting.buckets))
        )
        places, counts = _runs(waiting.buckets)
        is_final = counts <= operands[waiting.buckets]
        lefts: Ints = np.flatnonzero(is_final & (places == 0))
        left, right, has_right = (
            waiting.take(lefts),
            waiting.take(lefts + counts[lefts] - 1),
            counts[lefts] > 1,
        )
        rows = left.tables, right.tables * has_right, results[left.buckets], left.buckets
        steps.append(np.stack([*rows, left.scopes, right.scopes * has_right, np.ones_like(lefts)]))
        waiting, places, counts = waiting.take(~is_final), places[~is_final], counts[~is_final]
        lefts = _pairs(waiting, places, counts)
        left, right = waiting.take(lefts), waiting.take(lefts + 1)
        products, next_table = next_table + np.arange(len(lefts)), next_table + len(lefts)
        steps.append(
            np.stack(
                [left.tables, right.tables, products, left.buckets, left.scopes, right.scopes, 0 * lefts]
            )
        )
        waiting.tables[lefts], waiting.scopes[lefts] = products, left.scopes | right.scopes
        waiting = waiting.take(np.delete(np.arange(len(places)), lefts + 1))
    return np.concatenate(steps, axis=1)


def _pairs(waiting: _Waiting, places: Ints, counts: Ints) -> Ints:
    """The tables to multiply by the next: those of equal scopes, or else the smallest of a bucket."""
    alike, lengths = _runs(waiting.buckets, waiting.scopes)
    is_twin = (alike % 2 == 0) & (alike + 1 < lengths) & (counts > 3)
    is_small = (places % 2 == 0) & (places < np.where(counts > FEW_TABLES, counts // 2, 1))
    firsts = np.arange(len(places)) - places
    has_twins = np.bincount(firsts[is_twin], minlength=len(places))[firsts] > 0
    return np.flatnonzero(is_twin | (is_small & ~has_twins))


def _runs(*columns: Ints) -> tuple[Ints, Ints]:
    """For each row, its place in its run of equal rows, and the length of that run."""
    count = len(columns[0])
    changes = np.flatnonzero(np.any([np.diff(column) != 0 for column in columns], axis=0)) + 1
    runs = Ragged(np.concatenate([[0], changes, [count]]), columns[0])
    return runs.positions, runs.lengths[runs.owners]


def _bag_shapes(network: Network, bags: Ragged) -> tuple[list[list[int]], Ints]:
    """The distinct shapes, as `signature` takes them, and each bag's."""
    codes = np.array(network.sizes, np.int64)
    codes[list(network.cycles)] = [-len(Kind) * number - kind for number, kind in network.cycles.values()]
    text, numbers = codes[bags.values].tobytes(), dict[bytes, int]()
    ends = pairwise((bags.offsets * codes.itemsize).tolist())
    shape_of = np.array([numbers.setdefault(text[start:end], len(numbers)) for start, end in ends])
    return [np.frombuffer(shape, np.int64).tolist() for shape in numbers], shape_of


def _levels(tables: Ints) -> Ints:
    levels = [0] * (1 + tables.max(initial=0))
    for left, right, result in zip(*tables.tolist(), strict=True):
        levels[result] = 1 + (levels[left] if levels[left] > levels[right] else levels[right])
    return np.asarray(np.take(levels, tables[2]))
