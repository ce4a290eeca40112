"""Reduced ordered binary decision diagrams, for formulas about one or two elements."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import TypeAlias

from compile.errors import LimitError

Formula: TypeAlias = int  # equivalent formulas are the same number

FALSE, TRUE = 0, 1


class Diagrams:
    """A store of formulas over numbered variables. It raises `LimitError` after `budget` steps."""

    def __init__(self, budget: float) -> None:
        self.budget = budget
        self._nodes = [(-1, FALSE, FALSE), (-1, TRUE, TRUE)]  # the greatest variable, and its two branches
        self._numbers: dict[tuple[int, Formula, Formula], Formula] = {}
        self._choices: dict[tuple[Formula, Formula, Formula], Formula] = {}
        self._supports: dict[Formula, frozenset[int]] = {FALSE: frozenset(), TRUE: frozenset()}

    def spend(self, steps: int = 1) -> None:
        self.budget -= steps
        if self.budget < 0:
            raise LimitError("its constants fall into too many types")

    def variable(self, variable: int) -> Formula:
        return self._node(variable, FALSE, TRUE)

    def negation(self, formula: Formula) -> Formula:
        return self.choose(formula, FALSE, TRUE)

    def both(self, left: Formula, right: Formula) -> Formula:
        return self.choose(left, right, FALSE)

    def either(self, left: Formula, right: Formula) -> Formula:
        return self.choose(left, TRUE, right)

    def choose(self, test: Formula, yes: Formula, no: Formula) -> Formula:
        """If `test` then `yes`, else `no`."""
        if test == TRUE or yes == no:
            return yes
        if test == FALSE:
            return no
        key = test, yes, no
        if key not in self._choices:
            self.spend()
            nodes = [self._nodes[formula] for formula in key]
            top = max(nodes)[0]
            sides = [node[1:] if node[0] == top else (f, f) for f, node in zip(key, nodes, strict=True)]
            low, high = (self.choose(*side) for side in zip(*sides, strict=True))
            self._choices[key] = self._node(top, low, high)
        return self._choices[key]

    def support(self, formula: Formula) -> frozenset[int]:
        """The variables that the formula depends on."""
        if formula not in self._supports:
            variable, low, high = self._nodes[formula]
            self._supports[formula] = self.support(low) | self.support(high) | {variable}
        return self._supports[formula]

    def substitute(self, formula: Formula, replacements: Mapping[int, Formula]) -> Formula:
        """Put formulas in the place of some variables, all at once."""
        done: dict[Formula, Formula] = {}

        def visit(part: Formula) -> Formula:
            if part not in done:
                self.spend()
                if replacements.keys().isdisjoint(self.support(part)):
                    return part
                variable, low, high = self._nodes[part]
                test = replacements[variable] if variable in replacements else self.variable(variable)
                if test in (FALSE, TRUE):
                    done[part] = visit(high if test == TRUE else low)
                else:
                    done[part] = self.choose(test, visit(high), visit(low))
            return done[part]

        return visit(formula)

    def probability(self, formula: Formula, chance: Callable[[int], Fraction]) -> Fraction:
        """The probability of the formula, if its variables are independent and have these chances."""
        done = {FALSE: Fraction(0), TRUE: Fraction(1)}

        def visit(part: Formula) -> Fraction:
            if part not in done:
                self.spend()
                variable, low, high = self._nodes[part]
                done[part] = visit(low) + chance(variable) * (visit(high) - visit(low))
            return done[part]

        return visit(formula)

    def _node(self, variable: int, low: Formula, high: Formula) -> Formula:
        if low == high:
            return low
        node = variable, low, high
        if node not in self._numbers:
            self._numbers[node] = len(self._nodes)
            self._nodes.append(node)
        return self._numbers[node]
