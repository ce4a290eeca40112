"""The ground facts of a predicate, which get their atoms and rules when grounding first reaches them."""

from abc import ABC, abstractmethod
from array import array
from collections.abc import Callable, Mapping, Sequence

from compile.program.columns import NO_CHOICE
from compile.program.ground import Distribution
from compile.source import Location
from plp.grounding.batches import CERTAIN, Batch
from plp.grounding.database import Entry
from plp.language.program import FactTable
from plp.language.tables.facts import Index, Row, index_of
from plp.language.terms import arguments


class Facts(ABC):
    def __init__(self, rows: Sequence[Row], is_certain: bool, location: Location) -> None:
        self.rows = rows
        self.is_certain = is_certain
        self.location = location
        self.atoms = [0] * len(rows)  # of the rows that have been reached

    @abstractmethod
    def index(self, columns: tuple[int, ...]) -> Index:
        """The numbers of the rows, by their values in these columns."""

    @abstractmethod
    def atom(self, row: int) -> int:
        """Add a row's rule to the ground program, and give its head."""

    @abstractmethod
    def literal(self, row: int) -> int:
        """For a row that has no atom yet: `CERTAIN` if it has no probability, and otherwise its `atom`."""


class TableFacts(Facts):
    def __init__(self, table: FactTable, numbers: Mapping[Row, int], choices: list[Distribution]) -> None:
        super().__init__(table.rows, table.is_certain, table.location)
        self.batch = Batch(table.locations, heads=1, goals=0, has_choice=True)
        self._table, self._chances, self._numbers, self._distributions = (
            table,
            table.chances,
            numbers,
            choices,
        )
        self._choices = array("i", [NO_CHOICE]) * len(table)
        self._emit = self.batch.values.fromlist

    def index(self, columns: tuple[int, ...]) -> Index:
        return self._table.index(columns)

    def atom(self, row: int) -> int:
        return self.atoms[row] or self.literal(row, named=True)

    def literal(self, row: int, named: bool = False) -> int:
        chance, choice = self._chances[row], self._choices[row]
        if chance is None:
            if not named:
                return CERTAIN
        elif choice == NO_CHOICE:  # as in `choice`, whose call would cost a fifth of the time here
            self._choices[row] = choice = len(self._distributions)
            self._distributions.append(chance)
        self.atoms[row] = atom = self._numbers[self.rows[row]]
        self._emit([atom, choice, row])
        return atom

    def choice(self, row: int) -> int:
        choice = self._choices[row]
        if choice == NO_CHOICE and (chance := self._chances[row]) is not None:
            self._choices[row] = choice = len(self._distributions)
            self._distributions.append(chance)
        return choice


class WrittenFacts(Facts):
    """Facts that are in no table, among them the heads of disjunctions. `add` gives an entry its rule."""

    def __init__(self, entries: Sequence[Entry], add: Callable[[Entry], int]) -> None:
        is_certain = not any(entry.clause.labels for entry in entries)
        super().__init__([arguments(entry.head) for entry in entries], is_certain, entries[0].clause.location)
        self._entries, self._add = entries, add
        self._indexes: dict[tuple[int, ...], Index] = {}

    def index(self, columns: tuple[int, ...]) -> Index:
        if columns not in self._indexes:
            self._indexes[columns] = index_of(self.rows, columns)
        return self._indexes[columns]

    def atom(self, row: int) -> int:
        self.atoms[row] = atom = self._add(self._entries[row])
        return atom

    def literal(self, row: int) -> int:
        return self.atom(row) if self._entries[row].clause.labels else CERTAIN
