"""The boundary to PySDD. Nothing else imports it."""

import math
import threading
from array import array
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias, TypeVar

from compile.errors import LimitError
from compile.graphs.components import strong_components

Sdd: TypeAlias = Any
Weights: TypeAlias = Sequence[tuple[Fraction, Fraction]]  # of each variable, from 1: when true, when false
T = TypeVar("T")

STACK_BYTES = 1 << 30  # apply takes 48 kB for each level of the vtree, and would overrun a usual stack
COLLECT_AT = 2_000_000  # dead elements


def on_large_stack(work: Callable[[], T]) -> T:
    results: list[T] = []
    failures: list[BaseException] = []

    def run() -> None:
        try:
            results.append(work())
        except BaseException as failure:
            failures.append(failure)

    usual = threading.stack_size(STACK_BYTES)
    try:
        thread = threading.Thread(target=run, daemon=True)
        thread.start()
    finally:
        threading.stack_size(usual)
    thread.join()
    if failures:
        raise failures[0]
    return results[0]


class Manager:
    """An algebra of SDDs over one vtree. It gives up once it has built more elements than the budget."""

    def __init__(self, vtree_text: str, width: int, budget: float | None = None) -> None:
        from pysdd.sdd import SddManager, Vtree

        with TemporaryDirectory() as folder:  # PySDD reads a vtree only from a file
            path = Path(folder, "vtree")
            path.write_text(vtree_text)
            self._manager = SddManager.from_vtree(Vtree.from_file(bytes(path)))
        self.true: Sdd = self._manager.true()
        self.false: Sdd = self._manager.false()
        self._width = width
        self._budget = budget or math.inf
        self._collected = 0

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
        if manager.size() + self._collected > self._budget:
            raise LimitError(f"at width {self._width}, the SDD passed {self._budget:,.0f} elements")
        if (dead := manager.dead_size()) > COLLECT_AT and 2 * dead > manager.size():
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
        if logarithm == -math.inf:
            return Fraction(0)
        exponent = round(logarithm / math.log(2))
        return Fraction(math.exp(logarithm - exponent * math.log(2))) * Fraction(2) ** exponent

    def marginals(self, formula: Sdd, literals: Sequence[int]) -> Sequence[float | Fraction]:
        """Each literal's share of a formula's count, which must not be 0. One pass gives them all."""
        counter = self._counter(formula)
        counter.propagate()
        return [math.exp(counter.literal_pr(literal)) for literal in literals]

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
        nodes, elements = {formula.id: formula}, dict[int, list[tuple[int, int]]]()

        def children(number: int) -> list[int]:
            pairs = nodes[number].elements() if nodes[number].is_decision() else []
            nodes.update((child.id, child) for pair in pairs for child in pair)
            elements[number] = [(prime.id, sub.id) for prime, sub in pairs]
            return [child for pair in elements[number] for child in pair]

        values: dict[int, Any] = {}
        leaves = {}
        for (number,) in strong_components([formula.id], children):
            node = nodes[number]
            if node.is_literal():
                values[number], leaves[node.literal] = self._weights[node.literal], number
            else:
                products = (values[prime] * values[sub] for prime, sub in elements[number])
                values[number] = sum(products, self._one if node.is_true() else self._zero)
        return values, elements, leaves


def _log(weight: Fraction) -> float:
    return math.log(weight.numerator) - math.log(weight.denominator) if weight else -math.inf


def _fraction(number: Any) -> Fraction:
    return Fraction(int(number.p), int(number.q))
