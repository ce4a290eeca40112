"""What a sweep costs, estimated from counts, and where it runs out of room."""

from compile.errors import LimitError
from compile.monitor import Monitor

EPOCH_SECONDS = 3e-4
LITERAL_SECONDS, LITERAL_IN_A_ROW_SECONDS = 5e-7, 4e-11
ROW_SECONDS, COLUMN_SECONDS, CELL_SECONDS = 4e-7, 6e-7, 3e-9
CYCLIC_RULE = 4  # in literals

MAX_ROWS = 2e6
MAX_CELLS = 4e8  # of one table, at a byte each in a few copies
MAX_TERMS = 5e7  # of the circuit
SHRINKAGE = 3  # the later tables may well be so many times smaller than the present one


class Effort:
    def __init__(self, epochs: int, literals: int, monitor: Monitor) -> None:
        self.rows, self.terms = 1, 0
        self._epochs, self._literals, self._monitor, self._unpaid = epochs, literals, monitor, 0.0

    def derive(self, literals: int, rows: int, repeated: int = 0) -> None:
        """An epoch is done. Some of its rules, on cycles, were `repeated`."""
        self._unpaid += (literals + CYCLIC_RULE * repeated) * (
            LITERAL_SECONDS + rows * LITERAL_IN_A_ROW_SECONDS
        )
        self._epochs, self._literals = self._epochs - 1, self._literals - literals

    def tabulate(self, rows: int, columns: int) -> None:
        """A table of this size is about to be made."""
        self.rows, self.terms = max(self.rows, rows), self.terms + rows
        if rows > MAX_ROWS or rows * columns > MAX_CELLS or self.terms > MAX_TERMS:
            raise LimitError(f"a sweep reaches {rows:,} states, with {self._epochs:,} steps to go")
        table = rows * ROW_SECONDS + columns * COLUMN_SECONDS + rows * columns * CELL_SECONDS
        least = self._epochs * EPOCH_SECONDS + self._literals * LITERAL_SECONDS
        likely = (self._epochs * table + self._literals * rows * LITERAL_IN_A_ROW_SECONDS) / SHRINKAGE
        self._monitor.spend(self._unpaid + EPOCH_SECONDS + table, ahead=least + likely)
        self._unpaid = 0.0
