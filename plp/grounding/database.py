"""The clauses of a rewritten program, by predicate and indexed on their arguments."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property
from heapq import merge
from itertools import count
from typing import NamedTuple

from compile.graphs.components import strong_components
from plp.grounding.auxiliary import auxiliary, is_auxiliary, public_name
from plp.grounding.herbrand import domain
from plp.grounding.options import GroundingOptions
from plp.grounding.rewrite import rewrite
from plp.language.goals import calls
from plp.language.libraries import DRAWS
from plp.language.program import Clause, FactTable, Part, Program, in_written_order
from plp.language.terms import Indicator, Term, arguments, indicator, is_ground

MAX_UNINDEXED = 8  # so few clauses need no index


class Entry(NamedTuple):
    """One head of one clause."""

    number: int  # its place among its predicate's entries
    clause: Clause
    position: int
    head: Term


def is_fact(clause: Clause) -> bool:
    return not clause.body and not clause.variables and (not clause.labels or clause.distribution is not None)


class Definition:
    """The clauses of one predicate: its `tables` of facts, and the entries that are `written` out."""

    def __init__(self) -> None:
        self.written: list[Entry] = []
        self.tables: list[FactTable] = []
        self._places: list[int] = []  # how many written entries come before each table's first row
        self._indexes: dict[tuple[int, ...], tuple[dict[tuple[Term, ...], list[Entry]], list[Entry]]] = {}

    def add_table(self, table: FactTable) -> None:
        self.tables.append(table)
        self._places.append(len(self.written))

    @cached_property
    def facts(self) -> list[Entry]:
        return [entry for entry in self.written if is_fact(entry.clause)]

    @cached_property
    def rules(self) -> list[Entry]:
        return [entry for entry in self.written if not is_fact(entry.clause)]

    @cached_property
    def callees(self) -> list[Indicator]:
        """The predicates that its rules name as goals. A goal that is a variable names none."""
        goals = [goal for clause in dict.fromkeys(e.clause for e in self.rules) for goal in clause.body]
        return list(dict.fromkeys(indicator(call.goal) for call in calls(goals)))

    @cached_property
    def has_choice(self) -> bool:
        return any(e.clause.labels for e in self.written) or not all(t.is_certain for t in self.tables)

    @cached_property
    def entries(self) -> list[Entry]:
        """All of them, in the program's order. This makes a clause of each row of a table."""
        if not self.tables:
            return self.written
        parts: list[Part] = [entry.clause for entry in self.written]
        for place, table in zip(self._places[::-1], self.tables[::-1], strict=True):
            parts.insert(place, table)
        positions = iter(entry.position for entry in self.written)
        pairs = ((clause, 0 if clause.row else next(positions)) for clause in in_written_order(parts))
        return [
            Entry(n, clause, position, clause.heads[position]) for n, (clause, position) in enumerate(pairs)
        ]

    def candidates(self, goal: Term) -> list[Entry]:
        """The entries that may match a goal, in the program's order."""
        args = arguments(goal)
        if len(self.tables) == 1 and not self.written:
            columns = tuple([position for position, arg in enumerate(args) if is_ground(arg)])
            key = args[columns[0]] if len(columns) == 1 else tuple([args[column] for column in columns])
            return list(map(self._row, self.tables[0].index(columns).get(key, ())))
        if len(self.entries) <= MAX_UNINDEXED:
            return self.entries
        positions = tuple([position for position in self._selective if is_ground(args[position])])
        keyed, others = self._indexes.get(positions) or self._index(positions)
        matches = keyed.get(tuple([args[position] for position in positions]), [])
        return list(merge(matches, others)) if others else matches

    @cached_property
    def _row(self) -> Callable[[int], Entry]:
        table = self.tables[0]
        return cache(lambda row: Entry(row, clause := table.clause(row), 0, clause.heads[0]))

    @cached_property
    def _selective(self) -> list[int]:
        columns = zip(*(arguments(entry.head) for entry in self.entries), strict=True)
        return [i for i, column in enumerate(columns) if 2 * sum(map(is_ground, column)) > len(column)]

    def _index(self, positions: tuple[int, ...]) -> tuple[dict[tuple[Term, ...], list[Entry]], list[Entry]]:
        keyed, others = self._indexes[positions] = {}, []
        for entry in self.entries:
            args = arguments(entry.head)
            key = tuple([args[position] for position in positions])
            (keyed.setdefault(key, []) if all(map(is_ground, key)) else others).append(entry)
        return self._indexes[positions]


def _by_predicate(parts: Iterable[Part]) -> dict[Indicator, Definition]:
    definitions: defaultdict[Indicator, Definition] = defaultdict(Definition)
    for part in parts:
        if isinstance(part, FactTable):
            definitions[part.predicate].add_table(part)
            continue
        for position, head in enumerate(part.heads):
            entries = definitions[indicator(head)].written
            entries.append(Entry(len(entries), part, position, head))
    return dict(definitions)


def _rewritten(program: Program, options: GroundingOptions) -> Iterator[Part]:
    """The rewritten clauses. The first row of a table stands for it, since all are rewritten alike."""
    tables = {(part.location, part.rows[0]): part for part in program.parts if isinstance(part, FactTable)}
    for clause in rewrite(replace(program, clauses=program.outline), options):
        if (
            tables
            and not clause.body
            and (table := tables.get((clause.location, arguments(clause.heads[0]))))
        ):
            table = table if options.keep_choices else table.without_certain_labels
            predicate = indicator(clause.heads[0])
            yield table if predicate == table.predicate else replace(table, predicate=predicate)
        else:
            yield replace(clause) if clause.row else clause


class CallGraph:
    """What is known of each predicate from the goals that are written, worked out when it is first asked.

    A goal that is a variable does not count. It is judged when it is called, by what it then stands for.
    """

    def __init__(self, own: Mapping[Indicator, Definition]) -> None:
        self._own = own
        self._cycles: dict[Indicator, frozenset[Indicator]] = {}
        self._uncertain: set[Indicator] = set(DRAWS.difference(own))

    def cycle(self, predicate: Indicator) -> frozenset[Indicator]:
        """A predicate, and those that both call it and are called by it."""
        if predicate not in self._cycles:
            for component in strong_components([predicate], self._unvisited_callees):
                self._cycles |= dict.fromkeys(component, frozenset(component))
                has_choice = any(self._own[member].has_choice for member in component if member in self._own)
                if has_choice or any(not self._uncertain.isdisjoint(self._callees(p)) for p in component):
                    self._uncertain.update(component)
        return self._cycles[predicate]

    def is_uncertain(self, predicate: Indicator) -> bool:
        """Whether a predicate depends on a probabilistic clause."""
        self.cycle(predicate)
        return predicate in self._uncertain

    def calls_uncertain(self, goal: Term) -> bool:
        return any(self.is_uncertain(indicator(call.goal)) for call in calls([goal]))

    def add_uncertain(self, new_predicates: Iterable[Indicator]) -> None:
        self._uncertain.update(new_predicates)

    def _callees(self, predicate: Indicator) -> list[Indicator]:
        """The causes and the inhibitors of an atom are as uncertain as it is."""
        if predicate not in self._own:
            return []
        name, arity = predicate
        return self._own[predicate].callees + [(public_name(name), arity)] * is_auxiliary(name)

    def _unvisited_callees(self, predicate: Indicator) -> list[Indicator]:
        return [callee for callee in self._callees(predicate) if callee not in self._cycles]


class Database:
    def __init__(self, program: Program, options: GroundingOptions) -> None:
        self.program = program
        self.options = options
        self.own = _by_predicate(_rewritten(program, options))
        self.graph = CallGraph(self.own)
        self._numbers = count()

    def new_name(self, role: str) -> str:
        """A name for a predicate that grounding adds. Grounders that share a builder must not share these."""
        return auxiliary("", f"{role} {next(self._numbers)}")

    @cached_property
    def redefined(self) -> set[Indicator]:
        """The predicates that the program gives a meaning, in place of any that is built in."""
        return {
            *self.own,
            *self.program.declared,
            *(function.predicate for function in self.program.functions),
        }

    @cached_property
    def constants(self) -> list[Term]:
        return domain(self.program, self.options)
