"""And-inverter circuits. Equal gates are built only once."""

from collections.abc import Iterable

from compile.graphs.components import reachable
from compile.logic.algebra import LONGEST_CHAIN

TRUE, FALSE = 1, -1


class Circuit:
    """An algebra whose elements are literals: a node's number, or minus it for the negation.

    Node 1 is the constant true. Any other is an input or an and-gate, numbered after its operands.
    """

    true, false, longest_chain = TRUE, FALSE, LONGEST_CHAIN

    def __init__(self) -> None:
        self.size = 1
        self.gates: dict[int, tuple[int, int]] = {}
        self._built: dict[tuple[int, int], int] = {}

    def input(self) -> int:
        self.size += 1
        return self.size

    def conjoin(self, left: int, right: int) -> int:
        if left in (TRUE, right):
            return right
        if right == TRUE:
            return left
        if FALSE in (left, right) or left == -right:
            return FALSE
        return self.gate(left, right)

    def disjoin(self, left: int, right: int) -> int:
        return -self.conjoin(-left, -right)

    def negate(self, formula: int) -> int:
        return -formula

    def as_gate(self, literal: int) -> int:
        """An equivalent literal that is not an input's."""
        return literal if abs(literal) == TRUE or abs(literal) in self.gates else self.gate(literal, literal)

    def cone(self, literals: Iterable[int]) -> list[int]:
        """The inputs and gates that these literals depend on, operands first."""
        nodes = reachable(map(abs, literals), lambda node: map(abs, self.gates.get(node, ())))
        return sorted(node for node in nodes if node != TRUE)

    def implied(self, literals: Iterable[int]) -> set[int]:
        """These literals, and those that hold with them because a true gate needs both its operands."""
        return set(reachable([TRUE, *literals], lambda literal: self.gates.get(literal, ())))

    def gate(self, left: int, right: int) -> int:
        """An and-gate, even where a simpler literal would do."""
        operands = (left, right) if left < right else (right, left)
        if operands not in self._built:
            self._built[operands] = node = self.input()
            self.gates[node] = operands
        return self._built[operands]
