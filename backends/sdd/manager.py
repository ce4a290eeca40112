"""The boundary to PySDD. Nothing else imports it."""

import math
import mmap
import threading
from array import array
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

from backends.sdd.stack import require_levels
from compile.errors import LimitError
from compile.graphs.components import strong_components
from compile.graphs.vtree import Vtree
from compile.logic.algebra import LONGEST_CHAIN
from compile.monitor import Monitor

Sdd: TypeAlias = Any
Weights: TypeAlias = Sequence[tuple[Fraction, Fraction]]  # of each variable, from 1: when true, when false

COLLECT_AT = 2_000_000  # dead elements
BYTES_FOR_A_MANAGER = 200 << 20  # of address space, for its caches
BYTES_FOR_AN_ELEMENT = 100
FIRST_CHECK = 100_000  # elements
ELEMENT_SECONDS, ELEMENTS_AT_ONCE = 2.5e-6, 1_000
LEAST_LOG = -700  # of a number that a float holds with all its digits

_creating = threading.Lock()  # so that two threads do not count on the same free memory


class Manager:
    """An algebra of SDDs over one vtree. It gives up once it has built more elements than the budget."""

    longest_chain = LONGEST_CHAIN

    def __init__(
        self, vtree: Vtree, width: int, budget: float | None = None, monitor: Monitor | None = None
    ) -> None:
        from pysdd import sdd

        require_levels(vtree.height)
        with TemporaryDirectory() as folder, _creating:  # PySDD reads a vtree only from a file
            path = Path(folder, "vtree")
            path.write_text(vtree.text)
            require_memory(BYTES_FOR_A_MANAGER)
            self._manager = sdd.SddManager.from_vtree(sdd.Vtree.from_file(bytes(path)))
        self.true: Sdd = self._manager.true()
        self.false: Sdd = self._manager.false()
        self._width = width
        self._budget = budget or math.inf
        self._monitor, self._collected, self._announced = monitor or Monitor(), 0, 0
        self._next_check = FIRST_CHECK

    @property
    def size(self) -> int:
        return int(self._manager.live_size())

    @property
    def variable_count(self) -> int:
        return int(self._manager.var_count())

    def literal(self, literal: int) -> Sdd:
        return self._manager.literal(literal)

    def conjoin(self, left: Sdd, right: Sdd) -> Sdd:
        return self._account(self._manager.conjoin(left, right))

    def disjoin(self, left: Sdd, right: Sdd) -> Sdd:
        return self._account(self._manager.disjoin(left, right))

    def negate(self, formula: Sdd) -> Sdd:
        return self._manager.negate(formula)

    def exists(self, variables: Iterable[int], formula: Sdd) -> Sdd:
        chosen = array("i", [0]) * (self.variable_count + 1)
        for variable in variables:
            chosen[variable] = 1
        return self._account(self._manager.exists_multiple_static(chosen, formula))

    def implicant(self, formula: Sdd) -> list[int]:
        """Literals that together make a satisfiable formula true."""
        literals, pending = [], [formula]
        while pending:
            node = pending.pop()
            if node.is_literal():
                literals.append(node.literal)
            elif node.is_decision():
                pending += next(element for element in node.elements() if not element[1].is_false())
        return literals

    def _account(self, result: Sdd) -> Sdd:
        manager = self._manager
        if (size := manager.size()) + self._collected > self._budget:
            raise LimitError(f"at width {self._width}, the SDD passed {self._budget:,.0f} elements")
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


class FloatCounter:
    """Counts in PySDD's log space, where thousands of observations do not underflow."""

    def __init__(self, weights: Weights) -> None:
        negative = [_log(false) for _, false in reversed(weights)]
        self._logs = array("d", [*negative, *(_log(true) for true, _ in weights)])

    def count(self, formula: Sdd) -> Fraction:
        """The weighted count, rounded. It is a `Fraction` because it may be too small for a float."""
        logarithm = -math.inf if formula.is_false() else self._counter(formula).propagate()
        return _exp(logarithm)

    def marginals(self, formula: Sdd, literals: Sequence[int]) -> Sequence[float | Fraction]:
        """Each literal's share of a formula's count, which must not be 0. One pass gives them all."""
        counter = self._counter(formula)
        counter.propagate()
        logarithms = map(counter.literal_pr, literals)
        return [math.exp(logarithm) if logarithm > LEAST_LOG else _exp(logarithm) for logarithm in logarithms]

    def _counter(self, formula: Sdd) -> Any:
        counter = formula.wmc(log_mode=True)
        counter.set_literal_weights_from_array(self._logs)
        return counter


class ExactCounter:
    """Counts in rationals. A variable's two weights must sum to 1, unless every model determines it."""

    def __init__(self, weights: Weights) -> None:
        from flint import fmpq

        self._zero, self._one = fmpq(0), fmpq(1)
        self._weights = {
            sign * variable: fmpq(weight.numerator, weight.denominator)
            for variable, pair in enumerate(weights, 1)
            for sign, weight in zip((1, -1), pair, strict=True)
        }

    def count(self, formula: Sdd) -> Fraction:
        return _fraction(self._upward(formula)[0][formula.id])

    def marginals(self, formula: Sdd, literals: Sequence[int]) -> Sequence[float | Fraction]:
        """As for floats, but only for literals of variables that every model determines."""
        values, elements, leaves = self._upward(formula)
        slopes = dict.fromkeys(values, self._zero) | {formula.id: self._one}
        for node in reversed(values):
            for prime, sub in elements[node]:
                slopes[prime] += slopes[node] * values[sub]
                slopes[sub] += slopes[node] * values[prime]
        shares = {
            literal: slopes[node] * values[node] / values[formula.id] for literal, node in leaves.items()
        }
        return [_fraction(shares.get(literal, self._zero)) for literal in literals]

    def _upward(
        self, formula: Sdd
    ) -> tuple[dict[int, Any], dict[int, list[tuple[int, int]]], dict[int, int]]:
        values: dict[int, Any] = {}
        elements, leaves = {}, {}
        for number, literal, elements[number] in nodes_below([formula]):
            if literal:
                values[number], leaves[literal] = self._weights[literal], number
            elif elements[number]:
                values[number] = sum(
                    (values[prime] * values[sub] for prime, sub in elements[number]), self._zero
                )
            else:
                values[number] = self._zero if formula.is_false() else self._one
        return values, elements, leaves


def nodes_below(formulas: Sequence[Sdd]) -> Iterator[tuple[int, int, list[tuple[int, int]]]]:
    """Each node after those that it reads: its number, its literal or 0, and its primes and subs.

    Elements that are false are left out, so a node with neither literal nor elements is true, unless it is
    one of the formulas and is false.
    """
    nodes, elements = {formula.id: formula for formula in formulas}, dict[int, list[tuple[int, int]]]()

    def children(number: int) -> list[int]:
        pairs = nodes[number].elements() if nodes[number].is_decision() else []
        pairs = [(prime, sub) for prime, sub in pairs if not sub.is_false()]
        nodes.update((child.id, child) for pair in pairs for child in pair)
        elements[number] = [(prime.id, sub.id) for prime, sub in pairs]
        return [child for pair in elements[number] for child in pair]

    for (number,) in strong_components(list(nodes), children):
        yield number, nodes[number].literal, elements.pop(number)


def require_memory(size: int) -> None:
    """The library ends the process when an allocation fails, so ask the system first."""
    try:
        mmap.mmap(-1, size).close()
    except OSError:
        raise LimitError("there is no memory left for the SDD\nAllow more, or ask for less.") from None


def _exp(logarithm: float) -> Fraction:
    if logarithm == -math.inf:
        return Fraction(0)
    exponent = round(logarithm / math.log(2))
    return Fraction(math.exp(logarithm - exponent * math.log(2))) * Fraction(2) ** exponent


def _log(weight: Fraction) -> float:
    return math.log(weight.numerator) - math.log(weight.denominator) if weight else -math.inf


def _fraction(number: Any) -> Fraction:
    return Fraction(int(number.p), int(number.q))
