"""The boundary to OxiDD. Nothing else imports it.

Its binary decision diagrams are SDDs on a right-linear vtree, which it builds several times as fast as PySDD.
"""

import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from time import process_time
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from backends.sdd.manager import require_memory
from backends.sdd.stack import on_large_stack
from compile.errors import LimitError
from compile.monitor import Monitor
from compile.program.ragged import Ints

Bdd: TypeAlias = Any
T = TypeVar("T")

START_SECONDS = 0.04  # to load the library
LEAST_CAPACITY, CAPACITY_FOR_A_LITERAL, GROWTH = 1 << 19, 8, 6
MAX_CAPACITY = 1 << 24  # nodes
BYTES_FOR_A_NODE, BYTES_FOR_THREADS = 32, 150 << 20  # of address space
BITS_FOR_A_LEVEL = 32  # OxiDD needs so much less stack for a bit than PySDD for a level of its vtree
NODES_FOR_A_CACHE_ENTRY = 4
MOST_FILLED, MOST_ALIVE = 0.8, 0.5  # shares of the capacity
CAPACITY_SECONDS, NODE_SECONDS, OPERATION_SECONDS, EXPORT_SECONDS = 2e-8, 2.5e-7, 3e-6, 1e-6
# A step that has stalled is likely to take longer still, and to be followed by others.
STALL_SECONDS, STALL_FACTOR = 0.7, 4
OPERATIONS_AT_ONCE = 500  # that are announced together
FALSE, TRUE = 0, 1  # as nodes of a `Graph`


class Full(Exception):
    """The diagrams need a greater capacity."""


class Graph(NamedTuple):
    """Diagrams in arrays. Each node but the first two tests a variable."""

    variables: Ints
    children: Ints  # two rows: where the variable is false, and where it is true
    roots: Ints


class Bdds:
    """An algebra of diagrams over the variables from 0, in that order. It announces its work afterwards.

    The capacity is never filled on purpose. The library starts to collect garbage on another thread
    when it is nearly full, and whether a step then fits would be a matter of timing.
    """

    longest_chain = 1  # a chain would copy its growing result at each step

    def __init__(self, variables: int, capacity: int, monitor: Monitor) -> None:
        from oxidd.bcdd import BCDDManager
        from oxidd.util import BooleanOperator, DDMemoryError

        self._manager = _manager(BCDDManager, variables, capacity, monitor)
        self.true: Bdd = self._manager.true()
        self.false: Bdd = self._manager.false()
        self.built = 0  # nodes, dead ones too
        self._capacity, self._monitor, self._no_room = capacity, monitor, DDMemoryError
        self._and = BooleanOperator.AND
        self._size = self._operations = self._collections = 0
        self._count = self._manager.approx_num_inner_nodes
        self._steps = self._steps_seen = 0  # odd while the library is at work
        self._turn, self._seen_at = Lock(), 0.0

    def notice_stall(self) -> None:
        """To be called now and then from another thread.

        One step may take the product of its operands' sizes, build next to nothing, and cannot be stopped.
        Only the clock shows that. The time is then announced, so that rivals go on beside the step.
        """
        with self._turn:
            if not self._steps % 2 or self._steps != self._steps_seen:
                self._steps_seen, self._seen_at = self._steps, process_time()
            elif process_time() - self._seen_at > STALL_SECONDS:
                self._monitor.spend(STALL_FACTOR * STALL_SECONDS)
                self._seen_at = process_time()

    def literal(self, variable: int, value: bool) -> Bdd:
        return self._manager.var(variable) if value else self._manager.not_var(variable)

    def conjoin(self, left: Bdd, right: Bdd) -> Bdd:
        return self._step(left.__and__, right)

    def disjoin(self, left: Bdd, right: Bdd) -> Bdd:
        return ~self.conjoin(~left, ~right)

    def negate(self, formula: Bdd) -> Bdd:
        return ~formula

    def branch(self, condition: Bdd, then: Bdd, otherwise: Bdd) -> Bdd:
        return self._step(condition.ite, then, otherwise)

    def exists(self, variables: Collection[int], left: Bdd, right: Bdd) -> Bdd:
        cube = self.true
        for variable in sorted(variables, reverse=True):
            cube = self.conjoin(self.literal(variable, True), cube)
        return self._step(left.apply_exists, self._and, right, cube)

    def height(self, formula: Bdd) -> tuple[int, ...]:
        return () if (variable := formula.node_var()) is None else (-variable,)

    def implicant(self, formula: Bdd) -> dict[int, bool]:
        return {variable: value for variable, value in enumerate(formula.pick_cube()) if value is not None}

    def graph(self, roots: Sequence[Bdd]) -> Graph:
        _, variables, then, otherwise, tops = _exported(self._manager, roots, self._monitor)
        # An edge may negate its node. So node n of the file becomes 2n − 1, and its negation 2n − 2.
        children = _unsigned(np.stack([otherwise, then])).repeat(2, axis=1)
        children[:, ::2] ^= 1
        return Graph(
            np.append([-1, -1], variables.repeat(2)),
            np.hstack([[[FALSE, TRUE]] * 2, children]),
            _unsigned(tops),
        )

    def _step(self, operation: Callable[..., Bdd], *operands: Any) -> Bdd:
        self._steps += 1
        try:
            result = operation(*operands)
        except self._no_room:
            raise Full from None
        finally:
            with self._turn:
                self._steps += 1
        self._operations += 1
        if self._operations == OPERATIONS_AT_ONCE or self._count() > self._size + self._capacity // 64:
            self._account()
        return result

    def _account(self) -> None:
        manager, size = self._manager, self._count()
        if manager.gc_count() > self._collections:
            raise Full
        self.built += size - self._size
        self._monitor.spend(NODE_SECONDS * (size - self._size) + OPERATION_SECONDS * self._operations)
        if size > MOST_FILLED * self._capacity:
            if self._capacity < MAX_CAPACITY or size - manager.gc() > MOST_ALIVE * self._capacity:
                raise Full
            size, self._collections = self._count(), manager.gc_count()
        self._size, self._operations = size, 0


class Zdds:
    """Families of sets of the variables from 0, as zero-suppressed diagrams. Their difference is `-`."""

    def __init__(self, variables: int, capacity: int, monitor: Monitor) -> None:
        from oxidd.zbdd import ZBDDManager

        self._manager = _manager(ZBDDManager, variables, capacity, monitor)
        self.empty: Bdd = self._manager.empty()
        self.base: Bdd = self._manager.base()  # has just the empty set
        self._singletons = [self._manager.singleton(variable) for variable in range(variables)]
        self._capacity, self._monitor, self._size, self._operations = capacity, monitor, 0, 0

    def node(self, variable: int, within: Bdd, without: Bdd) -> Bdd:
        """The sets of one family with the variable added, and the other's. Both have only later variables."""
        self._operations += 1
        if self._operations % OPERATIONS_AT_ONCE == 0:
            size = self._manager.approx_num_inner_nodes()
            if size > MOST_FILLED * self._capacity or self._manager.gc_count():
                raise Full
            self._monitor.spend(NODE_SECONDS * (size - self._size))
            self._size = size
        return self._singletons[variable].make_node(within, without)

    def graph(self, root: Bdd) -> Graph:
        """In it, `FALSE` stands for the `empty` family and `TRUE` for `base`."""
        terminals, variables, within, without, top = _exported(self._manager, [root], self._monitor)
        ends = [TRUE if name == "B" else FALSE for name in terminals]
        numbers = np.concatenate([[-1], ends, np.arange(len(variables)) + TRUE + 1])
        children = np.hstack([[[FALSE, TRUE]] * 2, numbers[np.stack([without, within])]])
        return Graph(np.append([-1, -1], variables), children, numbers[top])


def with_bdds(work: Callable[[Bdds], T], variables: int, literals: int, monitor: Monitor) -> T:
    """The result of work on a program of so many literals. It starts again if it needs more room."""

    def within(capacity: int) -> T:
        bdds = Bdds(variables, capacity, monitor)
        return on_large_stack(lambda: work(bdds), variables // BITS_FOR_A_LEVEL, bdds.notice_stall)

    return _with_room(within, literals)


def with_zdds(work: Callable[[Zdds], T], variables: int, steps: int, monitor: Monitor) -> T:
    """As `with_bdds`, for work of so many steps."""
    from oxidd.util import DDMemoryError

    def within(capacity: int) -> T:
        try:
            zdds = Zdds(variables, capacity, monitor)
            return on_large_stack(lambda: work(zdds), variables // BITS_FOR_A_LEVEL)
        except DDMemoryError:
            raise Full from None

    return _with_room(within, steps)


def _with_room(within: Callable[[int], T], size: int) -> T:
    """The library cannot grow its tables, and large ones take long to make. So they start small."""
    capacity = min(LEAST_CAPACITY + CAPACITY_FOR_A_LITERAL * size, MAX_CAPACITY)
    while True:
        with suppress(Full):
            return within(capacity)
        if capacity == MAX_CAPACITY:
            raise LimitError(f"the diagrams pass {MAX_CAPACITY // 2:,} nodes")
        capacity = min(GROWTH * capacity, MAX_CAPACITY)


def _manager(kind: Any, variables: int, capacity: int, monitor: Monitor) -> Any:
    monitor.spend(CAPACITY_SECONDS * capacity)
    require_memory(BYTES_FOR_A_NODE * capacity + BYTES_FOR_THREADS)
    # Each manager has a worker thread, which stays idle here and would reserve a stack of 1 GB.
    os.environ.setdefault("OXIDD_STACK_SIZE", str(8 << 20))
    manager = kind(capacity, capacity // NODES_FOR_A_CACHE_ENTRY, 1)
    manager.add_vars(variables)
    return manager


def _exported(
    manager: Any, roots: Sequence[Bdd], monitor: Monitor
) -> tuple[list[str], Ints, Ints, Ints, Ints]:
    """The terminals' names, the variables and the two children of the other nodes, and the roots.

    A million nodes are too many to walk from Python, so the library writes them to a file, numbered from 1.
    """
    with TemporaryDirectory() as folder:
        manager.export_dddmp(path := Path(folder, "diagram"), roots, ascii=True)
        with path.open(encoding="ascii") as file:
            header = {key: words for key, *words in map(str.split, iter(file.readline, ".nodes\n"))}
            count, terminals, rows = int(header[".nnodes"][0]), list[str](), np.zeros(0, np.int32)
            monitor.spend(EXPORT_SECONDS * count, sure=True)
            while (line := file.readline()).endswith(" 0 0\n"):
                terminals.append(line.split()[1])
            if count > len(terminals):
                rows = np.loadtxt(chain([line], file), np.int32, max_rows=count - len(terminals))
    _, tested, then, otherwise = rows.reshape(-1, 4).T
    variables, tops = (np.array(header[key], np.int32) for key in (".ids", ".rootids"))
    return terminals, variables[tested], then, otherwise, tops


def _unsigned(edges: Ints) -> Ints:
    return np.asarray(2 * np.abs(edges) - 1 - (edges < 0))
