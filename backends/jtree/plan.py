"""The order of the work. Each step multiplies two tables, and may sum out a variable.

Steps that look alike and read the same earlier batches form a batch, which NumPy does in one go.
Here the variables are numbered in the order of their elimination, and each scope is sorted.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from backends.jtree.network import Cycle, Network
from backends.jtree.templates import Template
from compile.program.ground import Distribution

Scope: TypeAlias = tuple[int, ...]
Table: TypeAlias = tuple[Scope, int, int]  # with its batch, and its column there

BATCH_ENTRIES = 1 << 20


class Operand(NamedTuple):
    scope: Scope
    batch: int
    columns: list[int]


class Leaves(NamedTuple):
    """A batch of the network's factors. Its scope is that of the first, in the template's order."""

    scope: Scope
    template: Template
    distributions: list[Sequence[Distribution]]


class Products(NamedTuple):
    """A batch of steps. The scopes are those of the first."""

    scope: Scope
    operands: tuple[Operand, ...]
    sums: bool  # the scope's first variable is summed out
    entries: float


@dataclass
class Plan:
    sizes: Sequence[int]
    cycles: dict[int, Cycle]
    batches: list[Leaves | Products] = field(default_factory=list)
    factors: list[Table] = field(default_factory=list)  # where each of the network's factors is


def make_plan(network: Network, order: Sequence[int]) -> Plan:
    return _Planner(network, order).run()


class _Planner:
    def __init__(self, network: Network, order: Sequence[int]) -> None:
        self._network = network
        self._order = order
        self._position = [0] * len(order)
        for position, variable in enumerate(order):
            self._position[variable] = position
        cycles = {self._position[variable]: cycle for variable, cycle in network.cycles.items()}
        self._plan = Plan([network.sizes[variable] for variable in order], cycles)
        self._leaves: dict[Hashable, tuple[int, Leaves]] = {}
        self._products: dict[Hashable, tuple[int, Products]] = {}

    def run(self) -> Plan:
        buckets: list[list[Table]] = [[] for _ in self._order]
        for scope, template, distributions in self._network.factors:
            table = self._leaf(tuple(map(self._position.__getitem__, scope)), template, distributions)
            self._plan.factors.append(table)
            if scope:
                buckets[table[0][0]].append(table)
        for bucket in buckets:
            if bucket and (message := self._eliminate(bucket))[0]:
                buckets[message[0][0]].append(message)
        return self._plan

    def _leaf(self, scope: Scope, template: Template, distributions: Sequence[Distribution]) -> Table:
        ordered, batches = tuple(sorted(scope)), self._plan.batches
        key = template, tuple(map(ordered.index, scope)), self._plan.cycles.get(scope[-1]) if scope else None
        if key not in self._leaves:
            self._leaves[key] = _, leaves = len(batches), Leaves(scope, template, [])
            batches.append(leaves)
        number, leaves = self._leaves[key]
        leaves.distributions.append(distributions)
        return ordered, number, len(leaves.distributions) - 1

    def _eliminate(self, bucket: list[Table]) -> Table:
        if len(bucket) > 2:
            bucket = self._pair_up(bucket) if len(bucket) > 8 else bucket
            bucket.sort(key=lambda table: (len(table[0]), table[1]), reverse=True)
            while len(bucket) > 2:
                bucket.append(self._step((bucket.pop(), bucket.pop()), sums=False))
        return self._step(bucket, sums=True)

    def _pair_up(self, bucket: list[Table]) -> list[Table]:
        """Multiply the tables of each scope in a balanced tree, whose layers make large batches."""
        by_scope: dict[Scope, list[Table]] = {}
        for table in sorted(bucket):
            by_scope.setdefault(table[0], []).append(table)
        for tables in by_scope.values():
            while len(tables) > 1:
                pairs = zip(tables[::2], tables[1::2], strict=False)
                tables[:] = [*(self._step(pair, sums=False) for pair in pairs), *tables[len(tables) & ~1 :]]
        return [tables[0] for tables in by_scope.values()]

    def _step(self, tables: Sequence[Table], sums: bool) -> Table:
        (left, left_batch, _), (right, right_batch, _) = tables[0], tables[-1]
        scope, places = left, None
        if left != right:
            scope = tuple(sorted({*left, *right}))
            places = *map(scope.index, left), *map(scope.index, right)
        key = left_batch, right_batch, len(tables), places, sums
        found = self._products.get(key)
        if not found or len(found[1].operands[0].columns) * found[1].entries > BATCH_ENTRIES:
            operands = tuple([Operand(table[0], table[1], []) for table in tables])
            entries = self._network.entry_count([self._order[variable] for variable in scope])
            self._products[key] = found = len(self._plan.batches), Products(scope, operands, sums, entries)
            self._plan.batches.append(found[1])
        for operand, table in zip(found[1].operands, tables, strict=True):
            operand.columns.append(table[2])
        return scope[1:] if sums else scope, found[0], len(operand.columns) - 1
