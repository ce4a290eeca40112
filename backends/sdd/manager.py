"""The boundary to PySDD. Nothing else imports it."""

import mmap
import threading
from array import array
from collections.abc import Collection, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from backends.circuit.layers import ONE, ZERO, Builder, Terms
from compile.errors import LimitError
from compile.graphs.decomposition import Decomposition
from compile.graphs.vtree import Vtree
from compile.logic.algebra import LONGEST_CHAIN
from compile.monitor import Monitor
from compile.program.ragged import Ints

Sdd: TypeAlias = Any

DECOMPOSED = "an SDD on a tree decomposition"
COLLECT_AT = 2_000_000  # dead elements
BYTES_FOR_A_MANAGER = 200 << 20  # of address space, for its caches
BYTES_FOR_AN_ELEMENT = 100
FIRST_CHECK = 100_000  # elements
ELEMENT_SECONDS, ELEMENTS_AT_ONCE = 2.5e-6, 1_000
ENTRY_SECONDS, LONGEST_WAIT = 1e-7, 10.0
FIRST_LITERAL = 2

_creating = threading.Lock()  # so that two threads do not count on the same free memory


class Sums(NamedTuple):
    """Diagrams as sums of products, which exclude each other.

    A root or a factor is `ZERO`, `ONE`, the complement of a sum's number, or a literal. Those count from
    `FIRST_LITERAL`, with each variable followed by its negation.
    """

    terms: Terms
    roots: Ints

    @property
    def size(self) -> int:
        return int(self.terms.owners.max(initial=-1)) + 1

    def circuit(self, leaves: Ints, builder: Builder) -> Ints:
        """A node for the weight of each root. `leaves` has a node for each literal."""
        known = np.append([ZERO, ONE], leaves)
        left, right = (np.where(x < 0, x, known[np.maximum(x, 0)]) for x in self.terms[1:])
        sums = builder.graph(Terms(self.terms.owners, left, right), self.size)
        return np.append(known, sums[::-1])[self.roots]


class Manager:
    """An algebra of SDDs over the variables from 0. It needs a stack as deep as the vtree is high."""

    longest_chain = LONGEST_CHAIN

    def __init__(self, vtree: Vtree, monitor: Monitor) -> None:
        from pysdd import sdd

        with TemporaryDirectory() as folder, _creating:  # PySDD reads a vtree only from a file
            path = Path(folder, "vtree")
            path.write_text(vtree.text)
            require_memory(BYTES_FOR_A_MANAGER)
            self._manager = sdd.SddManager.from_vtree(sdd.Vtree.from_file(bytes(path)))
        self.true: Sdd = self._manager.true()
        self.false: Sdd = self._manager.false()
        self._monitor, self._collected, self._announced = monitor, 0, 0
        self._next_check = FIRST_CHECK

    @property
    def size(self) -> int:
        return int(self._manager.live_size())

    def literal(self, variable: int, value: bool) -> Sdd:
        return self._manager.literal(variable + 1 if value else ~variable)

    def conjoin(self, left: Sdd, right: Sdd) -> Sdd:
        return self._account(self._manager.conjoin(left, right))

    def disjoin(self, left: Sdd, right: Sdd) -> Sdd:
        return self._account(self._manager.disjoin(left, right))

    def negate(self, formula: Sdd) -> Sdd:
        return self._manager.negate(formula)

    def branch(self, condition: Sdd, then: Sdd, otherwise: Sdd) -> Sdd:
        return self.disjoin(self.conjoin(condition, then), self.conjoin(self.negate(condition), otherwise))

    def exists(self, variables: Collection[int], left: Sdd, right: Sdd) -> Sdd:
        chosen = array("i", [0]) * (self._manager.var_count() + 1)
        for variable in variables:
            chosen[variable + 1] = 1
        return self._account(self._manager.exists_multiple_static(chosen, self.conjoin(left, right)))

    def height(self, formula: Sdd) -> tuple[int, ...]:
        return () if (node := formula.vtree()) is None else (node.var_count(), -node.position())

    def implicant(self, formula: Sdd) -> dict[int, bool]:
        values, pending = {}, [formula]
        while pending:
            node = pending.pop()
            if node.is_literal():
                values[abs(node.literal) - 1] = node.literal > 0
            elif node.is_decision():
                pending += next(element for element in node.elements() if not element[1].is_false())
        return values

    def graph(self, roots: Sequence[Sdd]) -> Sums:
        decisions, numbers = list[Sdd](), dict[int, int]()

        def name(node: Sdd) -> int:
            if node.is_decision():
                if node.id not in numbers:
                    numbers[node.id] = len(decisions)
                    decisions.append(node)
                return ~numbers[node.id]
            if node.is_literal():
                return int(FIRST_LITERAL + 2 * (abs(node.literal) - 1) + (node.literal < 0))
            return ONE if node.is_true() else ZERO

        names = np.array(list(map(name, roots)), np.int32)
        terms = [
            (number, name(prime), name(sub))
            for number, node in enumerate(decisions)  # which grows meanwhile
            for prime, sub in node.elements()
            if not sub.is_false()
        ]
        return Sums(Terms(*np.array(terms, np.int32).reshape(-1, 3).T), names)

    def _account(self, result: Sdd) -> Sdd:
        manager = self._manager
        size = manager.size()
        if (fresh := size + self._collected - self._announced) > ELEMENTS_AT_ONCE:
            self._announced += fresh
            self._monitor.spend(ELEMENT_SECONDS * fresh)
        if size > self._next_check:
            self._next_check = size + size // 4
            require_memory(BYTES_FOR_AN_ELEMENT * size)
        if (dead := manager.dead_size()) > COLLECT_AT and 2 * dead > size:
            self._collected += dead
            manager.garbage_collect()
        return result


def forecast(tree: Decomposition, monitor: Monitor) -> None:
    """One step cannot be interrupted, so an SDD first waits for as long as its width suggests."""
    monitor.spend(min(ENTRY_SECONDS * tree.cost, LONGEST_WAIT))


def require_memory(size: int) -> None:
    """The library ends the process when an allocation fails, so ask the system first."""
    try:
        mmap.mmap(-1, size).close()
    except OSError:
        raise LimitError("there is no memory left for the SDD\nAllow more, or ask for less.") from None
