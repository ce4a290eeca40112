"""A parsed program: its clauses, and its tables of facts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, groupby
from typing import Any, NamedTuple, TypeAlias

from compile.monitor import Notice
from compile.program.ground import Distribution
from compile.source import Location, Spans
from plp.language.goals import OUTPUT, calls, is_builtin
from plp.language.probabilities import DISTRIBUTED, HAS_VALUE
from plp.language.tables.facts import Chance, Index, Row, index_of
from plp.language.terms import (
    Indicator,
    Struct,
    Term,
    Var,
    arguments,
    compound,
    indicator,
    is_callable,
    split_sign,
    subterms,
    variables,
)

QUERY = ("query", 1)
EVIDENCE = (("evidence", 1), ("evidence", 2))
QUESTIONS = frozenset([QUERY, *EVIDENCE])


@dataclass(eq=False, slots=True)
class Clause:
    """`label::head; ... :- goal, ...`. Each object is a cause of its own, even beside an equal one.

    A head may be negated. A clause with no head is an integrity constraint. Queries and evidence are
    clauses too. Clauses are never changed; `frozen` is left off only because it slows large tables.
    """

    heads: tuple[Term, ...]
    body: tuple[Term, ...]
    location: Location
    variables: tuple[Var, ...] = ()
    labels: tuple[Term, ...] = ()  # one for each head, or none if the clause is certain
    distribution: Distribution | None = None  # the labels' values, if they are constant
    # The table and the row that it was made from. A changed copy belongs to no table.
    row: tuple[FactTable, int] | None = field(default=None, init=False, repr=False)

    @property
    def is_question(self) -> bool:
        return len(self.heads) == 1 and indicator(self.heads[0]) in QUESTIONS

    @property
    def has_value(self) -> bool:
        """Whether it gives a random variable a distribution."""
        return not self.distribution and any(indicator(label)[0] == DISTRIBUTED for label in self.labels)

    @property
    def is_printing(self) -> bool:
        """Whether it is a directive that prints. Only stable models take one as an integrity constraint."""
        return not self.heads and any(indicator(goal) in OUTPUT for goal, _ in calls(self.body))


def query_clause(goal: Term, location: Location) -> Clause:
    return Clause((Struct("query", (goal,)),), (), location, tuple(variables(goal)))


@dataclass(frozen=True, eq=False, repr=False)
class FactTable:
    """Facts of one predicate, from one source. A row whose chance is None is certain."""

    predicate: Indicator
    rows: Sequence[Row]
    chances: Sequence[Chance | None]
    locations: Spans
    _indexes: dict[tuple[int, ...], Index] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Clause]:
        return map(self.clause, range(len(self)))

    def __reduce__(self) -> tuple[Any, ...]:
        return FactTable, (self.predicate, self.rows, self.chances, self.locations)

    @property
    def location(self) -> Location:
        return next(iter(self.locations))

    @cached_property
    def is_certain(self) -> bool:
        return not any(self.chances)

    @cached_property
    def without_certain_labels(self) -> FactTable:
        """The same facts, where those of probability 1 are certain."""
        ones = {c for c in set(self.chances) if c and c.has_certainty and c.floats[0]}
        return replace(self, chances=[None if c in ones else c for c in self.chances]) if ones else self

    def clause(self, row: int) -> Clause:
        head, chance = compound(self.predicate[0], self.rows[row]), self.chances[row]
        clause = Clause((head,), (), self.locations[row], (), (chance.label,) if chance else (), chance)
        clause.row = self, row
        return clause

    def index(self, columns: tuple[int, ...]) -> Index:
        """The `index_of` these columns. It is kept, so later queries of the same program are quick."""
        if columns not in self._indexes:
            self._indexes[columns] = index_of(self.rows, columns)
        return self._indexes[columns]


Part: TypeAlias = Clause | FactTable


class Clauses(Sequence[Clause]):
    """The clauses of a program that has tables of facts. The rows become clauses only if they are read."""

    def __init__(self, parts: tuple[Part, ...]) -> None:
        self.parts = parts

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: Any) -> Any:
        return _first(self.parts[0]) if index == 0 else self._all[index]

    def __iter__(self) -> Iterator[Clause]:
        return iter(self._all)

    def __add__(self, other: Sequence[Clause]) -> Sequence[Clause]:
        return Clauses(self.parts + _parts(other))

    def __radd__(self, other: Sequence[Clause]) -> Sequence[Clause]:
        return Clauses(_parts(other) + self.parts)

    @cached_property
    def _length(self) -> int:
        return sum(1 if isinstance(part, Clause) else len(part) for part in self.parts)

    @cached_property
    def _all(self) -> tuple[Clause, ...]:
        return tuple(in_written_order(self.parts))


def gather(parts: Iterable[Part]) -> Sequence[Clause]:
    """Clauses and tables as the `clauses` of a program."""
    kept: tuple[Any, ...] = tuple(parts)
    return kept if set(map(type, kept)) <= {Clause} else Clauses(kept)


def in_written_order(parts: Iterable[Part]) -> Iterator[Clause]:
    """All the clauses. A table stands where its first row does, and the others may lie among later parts."""
    for _, run in groupby(parts, lambda part: part.location.source):
        clauses = list(chain.from_iterable([part] if isinstance(part, Clause) else part for part in run))
        has_rows = any(clause.row for clause in clauses)
        yield from sorted(clauses, key=lambda clause: clause.location.start) if has_rows else clauses


def _parts(clauses: Sequence[Clause]) -> tuple[Part, ...]:
    return clauses.parts if isinstance(clauses, Clauses) else tuple(clauses)


def _first(part: Part) -> Clause:
    return part if isinstance(part, Clause) else part.clause(0)


def predicate_of(part: Part) -> Indicator | None:
    if isinstance(part, Clause):
        return indicator(part.heads[0]) if part.heads else None
    return part.predicate


class Module(NamedTuple):
    """A module that the program asks for and plp cannot load. It matters only if a query needs it."""

    name: str
    location: Location
    target: Term  # as `use_module` takes it


@dataclass(frozen=True, eq=False, repr=False)
class Program:
    """An immutable program. Get one from `plp.load` or `plp.parse`; `+` joins two."""

    clauses: Sequence[Clause] = ()
    declared: frozenset[Indicator] = frozenset()  # predicates that may have no clauses
    unknown_fails: bool = False
    missing_modules: tuple[Module, ...] = ()
    warnings: tuple[Notice, ...] = ()
    libraries: frozenset[str] = frozenset()  # those that it asks for; plp loads them in any case
    functions: tuple[Any, ...] = ()  # the predicates that are written in Python
    asks_by_default: bool = False  # its queries are a network's marginals, and give way to any others

    def __add__(self, other: Program) -> Program:
        by_default = self.asks_by_default or other.asks_by_default
        if by_default and (self._has_own_query or other._has_own_query):
            self, other = (p.without(QUERY) if p.asks_by_default else p for p in (self, other))
            by_default = False
        return Program(
            gather(self.parts + other.parts),
            self.declared | other.declared,
            self.unknown_fails or other.unknown_fails,
            self.missing_modules + other.missing_modules,
            self.warnings + other.warnings,
            self.libraries | other.libraries,
            self.functions + other.functions,
            by_default,
        )

    @property
    def _has_own_query(self) -> bool:
        return not self.asks_by_default and QUERY in map(predicate_of, self.parts)

    def __repr__(self) -> str:
        return f"<Program of {len(self.clauses):,} clauses>"

    def without(self, *predicates: Indicator) -> Program:
        return replace(self, clauses=gather(p for p in self.parts if predicate_of(p) not in predicates))

    def facts_and_rules(self, *predicates: Indicator) -> list[Clause]:
        """The clauses whose first head has one of these predicates."""
        return list(in_written_order(part for part in self.parts if predicate_of(part) in predicates))

    @property
    def parts(self) -> tuple[Part, ...]:
        """The tables of facts, and the clauses that are in none."""
        return _parts(self.clauses)

    @cached_property
    def outline(self) -> Sequence[Clause]:
        """The clauses, with only the first row of each table. It is quick however large the tables are."""
        return tuple(map(_first, self.parts)) if isinstance(self.clauses, Clauses) else self.clauses

    @cached_property
    def has_values(self) -> bool:
        """Whether it has a random variable with a distribution."""
        return any(clause.has_value for clause in self.outline if clause.labels and not clause.distribution)

    @cached_property
    def random_names(self) -> dict[Indicator, Indicator]:
        """The terms that stand for a random value in arithmetic, each with the predicate that declares it."""
        names = {}
        for clause in (c for c in self.outline if c.has_value) if self.has_values else ():
            if (predicate := indicator(head := clause.heads[0])) == (HAS_VALUE, 2):
                names[indicator(arguments(head)[0])] = predicate
            elif indicator(clause.labels[0]) == (DISTRIBUTED, 1):
                names[predicate] = predicate
        return names

    @cached_property
    def predicates(self) -> tuple[Indicator, ...]:
        """The predicates that have clauses, less those of queries and evidence."""
        heads = (indicator(split_sign(head)[0]) for clause in self.outline for head in clause.heads)
        return tuple(predicate for predicate in dict.fromkeys(heads) if predicate not in QUESTIONS)

    @cached_property
    def constants(self) -> tuple[Term, ...]:
        """The atoms, numbers and strings in the arguments of the program's atoms, queries included."""
        parts = subterms(*dict.fromkeys(self._arguments()))
        return tuple(leaf for leaf in dict.fromkeys(parts) if not arguments(leaf) and type(leaf) is not Var)

    def _arguments(self) -> Iterator[Term]:
        defined = set(self.predicates)
        for part in self.parts:
            if not isinstance(part, Clause) and part.predicate not in QUESTIONS:
                yield from chain.from_iterable(part.rows)
                continue
            for clause in [part] if isinstance(part, Clause) else part:
                heads = arguments(clause.heads[0])[:1] if clause.is_question else clause.heads
                for atom, _ in calls([*heads, *clause.body]):
                    if is_callable(atom) and (indicator(atom) in defined or not is_builtin(indicator(atom))):
                        yield from arguments(atom)
