"""The ground program while it grows. Every grounder adds to one builder, so they share atoms and choices."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from compile.program.columns import ChoiceTable, RuleTable
from compile.program.ground import NO_HEAD, Distribution, GroundProgram, Rule
from compile.program.ragged import Ragged, offsets_of
from compile.source import Location
from plp.grounding.batches import Batch
from plp.grounding.choices import Choices
from plp.grounding.database import Definition, Entry
from plp.grounding.facts import Facts, TableFacts, WrittenFacts
from plp.grounding.names import Names
from plp.language.program import Clause, FactTable
from plp.language.tables.facts import Row
from plp.language.terms import NOT, Indicator, Struct, Term, Var, indicator
from plp.language.unification import substitute


class Builder:
    """With `all_heads`, every head of a disjunction gets its atom, even if nothing reads it."""

    def __init__(self, all_heads: bool = False) -> None:
        self.rules: list[Rule] = []
        self.uncertain: list[int] = []  # atoms of uncertain predicates, if `relevance` needs them
        self.new_atom = count(1).__next__
        self._atoms: dict[Indicator, dict[Row, int]] = defaultdict(lambda: defaultdict(self.new_atom))
        self._intermediates: list[int] = []
        self._batches: list[Batch] = []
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

    def batch(self, location: Location, heads: int, goals: int, has_choice: bool) -> Batch:
        self._batches.append(Batch(location, heads, goals, has_choice))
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

    def program(self) -> GroundProgram:
        """The finished program. The builder is left empty."""
        atom_count = self.new_atom() - 1
        names, batches = Names(self._atoms, atom_count), [batch for batch in self._batches if batch]
        rules, self.rules, choices, self._distributions = self.rules, [], self._distributions, []
        # Reference cycles keep the builder alive, and the later stages need its memory.
        for held in (
            self._atoms,
            self._batches,
            self._choices,
            self._ground_choices,
            self._tables,
            self._added,
        ):
            held.clear()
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
