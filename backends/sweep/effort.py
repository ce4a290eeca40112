"""What a sweep has cost so far, estimated from counts, and when it gives up."""

from compile.errors import LimitError

# In seconds.
EPOCH = 3e-4
LITERAL = 5e-7
LITERAL_IN_A_ROW = 4e-11
CYCLIC_RULE = 4  # in literals
ROW, COLUMN, CELL = 4e-7, 6e-7, 3e-9

MAX_ROWS = 2e6
MAX_CELLS = 4e8  # of one table, at a byte each in a few copies
MAX_TERMS = 5e7  # of the circuit
OPTIMISM = 3  # the later tables may well be so many times smaller than the present one


def require_time(epochs: int, literals: int, allowed: float) -> None:
    """Give up unless a sweep could be done in the time, with a single state throughout."""
    if epochs * EPOCH + literals * LITERAL > allowed:
        raise LimitError(f"a sweep would take at least {epochs:,} steps")


class Effort:
    def __init__(self, epochs: int, literals: int, allowed: float) -> None:
        self.seconds, self.rows, self.terms = 0.0, 1, 0
        self._epochs, self._literals, self._allowed = epochs, literals, allowed
        require_time(epochs, literals, allowed)

    def derive(self, literals: int, rows: int, repeated: int = 0) -> None:
        """An epoch is done. Some of its rules, on cycles, were `repeated`."""
        self.seconds += (literals + CYCLIC_RULE * repeated) * (LITERAL + rows * LITERAL_IN_A_ROW)
        self._epochs, self._literals = self._epochs - 1, self._literals - literals

    def tabulate(self, rows: int, columns: int) -> None:
        """A table of this size is about to be made."""
        table = rows * ROW + columns * COLUMN + rows * columns * CELL
        self.seconds, self.rows, self.terms = (
            self.seconds + EPOCH + table,
            max(self.rows, rows),
            self.terms + rows,
        )
        ahead = (self._epochs * table + self._literals * rows * LITERAL_IN_A_ROW) / OPTIMISM
        is_too_large = rows > MAX_ROWS or rows * columns > MAX_CELLS or self.terms > MAX_TERMS
        if is_too_large or self.seconds + self._least() + ahead > self._allowed:
            raise LimitError(f"a sweep reaches {rows:,} states, with {self._epochs:,} steps to go")

    def _least(self) -> float:
        return self._epochs * EPOCH + self._literals * LITERAL
