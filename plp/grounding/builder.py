"""The ground program while it grows. Every grounder adds to one builder, so they share atoms and choices."""

from abc import ABC, abstractmethod
from array import array
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import count
from math import isfinite

import numpy as np

from compile.errors import PlpError
from compile.program.columns import NO_CHOICE, ChoiceTable, RuleTable
from compile.program.ground import NO_HEAD, Distribution, GroundProgram, Rule
from compile.program.ragged import Ragged, offsets_of
from compile.source import Location, Spans
from plp.grounding.auxiliary import is_auxiliary
from plp.grounding.database import Definition, Entry
from plp.grounding.names import Names
from plp.grounding.rewrite import instance_variables
from plp.language.printing import show
from plp.language.probabilities import distribution, probability
from plp.language.program import Clause, FactTable
from plp.language.tables.facts import Chance, Index, Row, index_of
from plp.language.terms import NOT, Indicator, Real, Struct, Term, Var, arguments, indicator, variables
from plp.language.unification import substitute

CERTAIN = 0  # in place of a literal, for what holds in every world


@dataclass(eq=False)
class RuleBatch:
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


class Choices(dict[Row, int]):
    """Choices by the values of the clause's `variables`. A new one is added to `distributions`."""

    def __init__(self, clause: Clause, distributions: list[Distribution]) -> None:
        self.variables = instance_variables(clause)
        self.emitted: set[object] = set()  # the instances that have their rule, if there are several heads
        self._clause, self._distributions = clause, distributions
        self._labelled = len(variables(*clause.labels))  # the labels' variables come first
        self._computed: dict[Row, Distribution] = {}

    def __missing__(self, values: Row, location: Location | None = None) -> int:
        chances = self._clause.distribution or self._computed.get(values[: self._labelled])
        self._distributions.append(chances or self._compute(values, location or self._clause.location))
        self[values] = choice = len(self._distributions) - 1
        return choice

    def find(self, values: Row, location: Location) -> int:
        """As a lookup, but a fault in the probabilities is reported at this place."""
        return self[values] if values in self else self.__missing__(values, location)

    def _compute(self, values: Row, location: Location) -> Distribution:
        clause, bindings = self._clause, dict(zip(self.variables, values, strict=True))
        chances: Distribution
        try:
            match clause.labels, values:
                case (Var(),), (Real(value, digits), *_) if isfinite(value):
                    chances = Chance(*Decimal(digits or repr(value)).as_integer_ratio())
                case _:
                    chances = distribution(
                        [probability(substitute(label, bindings)) for label in clause.labels]
                    )
        except PlpError as error:
            cause, _, advice = error.message.partition("\n")
            instance = show(substitute(clause.heads[0], bindings))
            where = f", for {instance}" if clause.variables and not is_auxiliary(instance) else ""
            raise type(error)(f"{cause}{where}\n{advice}".rstrip(), location) from None
        self._computed[values[: self._labelled]] = chances
        return chances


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
        self.batch = RuleBatch(table.locations, heads=1, goals=0, has_choice=True)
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


class Builder:
    """With `all_heads`, every head of a disjunction gets its atom, even if nothing reads it."""

    def __init__(self, all_heads: bool = False) -> None:
        self.rules: list[Rule] = []
        self.uncertain: list[int] = []  # atoms of uncertain predicates, if `relevance` needs them
        self.new_atom = count(1).__next__
        self._atoms: dict[Indicator, dict[Row, int]] = defaultdict(lambda: defaultdict(self.new_atom))
        self._intermediates: list[int] = []
        self._batches: list[RuleBatch] = []
        self._distributions: list[Distribution] = []
        self._choices: dict[Clause, Choices] = {}
        self._ground_choices: dict[Clause, int] = {}
        self._tables: dict[FactTable, TableFacts] = {}
        self._added: set[Clause] = set()
        self._disjunctions: dict[tuple[int, tuple[int, ...]], int] = {}  # a rule, by its choice and body
        self._heads: dict[int, list[int]] | None = {} if all_heads else None  # of each choice

    def new_intermediate(self) -> int:
        """An atom for a part of a body. It is never negated, and may be put back where it saves nothing."""
        self._intermediates.append(atom := self.new_atom())
        return atom

    def atoms(self, predicate: Indicator) -> Mapping[Row, int]:
        """The atoms of a predicate, by their arguments. Looking one up for the first time numbers it."""
        return self._atoms[predicate]

    @property
    def predicates(self) -> list[Indicator]:
        return list(self._atoms)

    def atom(self, term: Term) -> int:
        if type(term) is Struct:
            return self._atoms[term.name, len(term.args)][term.args]
        return self._atoms[indicator(term)][()]

    def literal(self, term: Term) -> int:
        if type(term) is Struct and term.name == NOT and len(term.args) == 1:
            return -self.atom(term.args[0])
        return self.atom(term)

    def choices(self, clause: Clause) -> Choices:
        if clause not in self._choices:
            self._choices[clause] = Choices(clause, self._distributions)
        return self._choices[clause]

    def variables(self, clause: Clause) -> list[Var]:
        return self.choices(clause).variables if clause.variables else []

    def choice(self, clause: Clause, values: tuple[Term, ...], location: Location) -> int:
        """The choice of a probabilistic clause for these values of its `variables`."""
        if clause.row:
            return self.table(clause.row[0]).choice(clause.row[1])
        choice = (
            self.choices(clause).find(values, location) if values else self.ground_choice(clause, location)
        )
        if self._heads is not None and len(clause.heads) > 1 and choice not in self._heads:
            bindings = dict(zip(self.variables(clause), values, strict=True))
            self._heads[choice] = [self.atom(substitute(head, bindings)) for head in clause.heads]
        return choice

    def distribution(self, choice: int) -> Distribution:
        return self._distributions[choice]

    def new_choice(self, chances: Distribution) -> int:
        self._distributions.append(chances)
        return len(self._distributions) - 1

    def ground_choice(self, clause: Clause, location: Location) -> int:
        """The choice of a clause with no `variables`. Most such clauses need no `Choices` of their own."""
        if not clause.distribution:
            return self.choices(clause).find((), location)
        choice = self._ground_choices.setdefault(clause, len(self._distributions))
        if choice == len(self._distributions):
            self._distributions.append(clause.distribution)
        return choice

    def table(self, table: FactTable) -> TableFacts:
        if table not in self._tables:
            self._tables[table] = TableFacts(table, self._atoms[table.predicate], self._distributions)
            self._batches.append(self._tables[table].batch)
        return self._tables[table]

    def facts(self, definition: Definition) -> list[Facts]:
        written: list[Facts] = [WrittenFacts(definition.facts, self._add_fact)] if definition.facts else []
        return [*written, *map(self.table, definition.tables)]

    def batch(self, location: Location, heads: int, goals: int, has_choice: bool) -> RuleBatch:
        self._batches.append(RuleBatch(location, heads, goals, has_choice))
        return self._batches[-1]

    def add_ground_clause(self, clause: Clause, bodies: Sequence[Sequence[Term]] | None = None) -> None:
        """Add a clause of plain literals, or else a rule for each of these bodies in place of its own."""
        if clause not in self._added:
            self._added.add(clause)
            choice = self.ground_choice(clause, clause.location) if clause.labels else None
            heads = tuple(map(self.atom, clause.heads))
            for body in bodies or (clause.body,):
                self.rules.append(Rule(heads, tuple(map(self.literal, body)), choice, clause.location))

    def add_outcome(
        self, atom: int, body: tuple[int, ...], choice: int, position: int, location: Location
    ) -> None:
        """Derive one head of a choice. Heads that are derived from the same body end up in one rule."""
        heads, index = [NO_HEAD] * (len(self._distributions[choice].floats) - 1), len(self.rules)
        if self._heads and choice in self._heads:
            heads = list(self._heads[choice])
        earlier = self._disjunctions.setdefault((choice, body), index) if len(heads) > 1 else index
        if earlier < index and self.rules[earlier].heads[position] in (NO_HEAD, atom):
            heads, index = list(self.rules[earlier].heads), earlier
        heads[position] = atom
        self.rules[index : index + 1] = [Rule(tuple(heads), body, choice, location)]

    def instances(self) -> dict[int, tuple[Clause, Row]]:
        """By choice, its clause and the values of that one's `variables`. Rows of tables are left out."""
        found: dict[int, tuple[Clause, Row]] = {choice: (c, ()) for c, choice in self._ground_choices.items()}
        return found | {choice: (c, row) for c, own in self._choices.items() for row, choice in own.items()}

    def program(self, keeps_choices: bool = False) -> GroundProgram:
        """The finished program. The builder is left empty, or else fit for another over the same choices."""
        atom_count = self.new_atom() - 1
        names, batches = Names(self._atoms, atom_count), [batch for batch in self._batches if batch]
        rules, self.rules, choices = self.rules, [], self._distributions
        # Reference cycles keep the builder alive, and the later stages need its memory.
        for held in self._atoms, self._batches, self._added, self._disjunctions:
            held.clear()
        if not keeps_choices:
            self._distributions, self._choices, self._ground_choices, self._tables = [], {}, {}, {}
        table = RuleTable.concatenate([RuleTable.of(rules), *(batch.drain() for batch in batches)])
        if self._intermediates:
            table = _unfolded(table, self._intermediates, atom_count)
        return GroundProgram(atom_count, names, table, ChoiceTable.of(choices))

    def _add_fact(self, entry: Entry) -> int:
        self.add_ground_clause(entry.clause)
        return self.atom(entry.head)


def _unfolded(table: RuleTable, intermediates: Sequence[int], atom_count: int) -> RuleTable:
    """The rules without each intermediate atom that has one rule, and is read once or equals one literal."""
    heads, bodies, size = table.heads, table.bodies, atom_count + 1
    firsts = heads.values[heads.offsets[:-1]]
    is_single = np.zeros(size, bool)
    is_single[intermediates] = np.bincount(firsts, minlength=size)[intermediates] == 1
    readers = np.bincount(np.abs(bodies.values), minlength=size)
    is_unfolded = is_single[firsts] & ((bodies.lengths <= 1) | (readers[firsts] <= 1))
    definitions = np.full(size, -1)
    definitions[firsts[is_unfolded]] = np.flatnonzero(is_unfolded)
    kept = table.take(np.flatnonzero(~is_unfolded))
    read = kept.bodies
    while (is_read := (rows := definitions[np.abs(read.values)]) >= 0).any():
        unfolded = bodies.take(rows[is_read])
        lengths = np.ones(len(rows), np.int64)
        lengths[is_read] = unfolded.lengths
        values = np.repeat(read.values, lengths)
        values[np.repeat(is_read, lengths)] = unfolded.values
        read = Ragged(offsets_of(lengths)[read.offsets], values)
    return replace(kept, bodies=read)
