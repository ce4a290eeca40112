"""Ground rules of one form, as one flat array of numbers, so that a rule is no object of its own."""

from array import array
from dataclasses import dataclass, field

import numpy as np

from compile.program.columns import NO_CHOICE, RuleTable
from compile.program.ragged import Ragged
from compile.source import Location, Spans

CERTAIN = 0  # in place of a literal, for what holds in every world


@dataclass(eq=False)
class Batch:
    """For each rule in turn, `values` has the heads, the literals, and then any choice.

    The instances of a clause share its location. A rule from a table ends with the number of its row.
    """

    place: Location | Spans
    heads: int
    goals: int
    has_choice: bool
    values: "array[int]" = field(default_factory=lambda: array("i"))

    @property
    def _width(self) -> int:
        return self.heads + self.goals + self.has_choice + self._has_places

    @property
    def _has_places(self) -> bool:
        return isinstance(self.place, Spans)

    def __len__(self) -> int:
        return len(self.values) // self._width

    def drain(self) -> RuleTable:
        """The rules as a table. The batch is left empty."""
        rows = np.array(self.values, np.int32).reshape(-1, self._width)
        del self.values[:]
        end = self.heads + self.goals
        bodies = Ragged.from_matrix(rows[:, self.heads : end])
        return RuleTable(
            Ragged.from_matrix(rows[:, : self.heads]),
            bodies if bodies.values.all() else bodies.keep(bodies.values != CERTAIN),
            rows[:, end] if self.has_choice else np.full(len(rows), NO_CHOICE, np.int32),
            rows[:, -1] if self._has_places else np.zeros(len(rows), np.int32),
            self.place if isinstance(self.place, Spans) else [self.place],
        )
