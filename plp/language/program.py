"""A parsed program."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from compile.monitor import Notice
from compile.program.ground import Distribution
from compile.source import Location
from plp.language.goals import calls, is_builtin
from plp.language.terms import Indicator, Term, Var, arguments, indicator, is_callable, split_sign, subterms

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

    @property
    def is_question(self) -> bool:
        return len(self.heads) == 1 and indicator(self.heads[0]) in QUESTIONS


class Module(NamedTuple):
    """A module that the program asks for and plp cannot load. It matters only if a query needs it."""

    name: str
    location: Location
    target: Term  # as `use_module` takes it


@dataclass(frozen=True, eq=False, repr=False)
class Program:
    """An immutable program. Get one from `plp.load` or `plp.parse`; `+` joins two."""

    clauses: tuple[Clause, ...] = ()
    declared: frozenset[Indicator] = frozenset()  # predicates that may have no clauses
    unknown_fails: bool = False
    missing_modules: tuple[Module, ...] = ()
    warnings: tuple[Notice, ...] = ()
    libraries: frozenset[str] = frozenset()  # those that it asks for; plp loads them in any case

    def __add__(self, other: "Program") -> "Program":
        return Program(
            self.clauses + other.clauses,
            self.declared | other.declared,
            self.unknown_fails or other.unknown_fails,
            self.missing_modules + other.missing_modules,
            self.warnings + other.warnings,
            self.libraries | other.libraries,
        )

    def __repr__(self) -> str:
        return f"<Program of {len(self.clauses):,} clauses>"

    def without(self, *predicates: Indicator) -> "Program":
        kept = (c for c in self.clauses if not c.heads or indicator(c.heads[0]) not in predicates)
        return replace(self, clauses=tuple(kept))

    @cached_property
    def predicates(self) -> tuple[Indicator, ...]:
        """The predicates that have clauses, less those of queries and evidence."""
        heads = (indicator(split_sign(head)[0]) for clause in self.clauses for head in clause.heads)
        return tuple(predicate for predicate in dict.fromkeys(heads) if predicate not in QUESTIONS)

    @cached_property
    def constants(self) -> tuple[Term, ...]:
        """The atoms, numbers and strings in the arguments of the program's atoms, queries included."""
        defined = set(self.predicates)
        atoms = (a for a in self._atoms() if indicator(a) in defined or not is_builtin(indicator(a)))
        leaves = (part for atom in atoms for part in subterms(*arguments(atom)) if not arguments(part))
        return tuple(leaf for leaf in dict.fromkeys(leaves) if type(leaf) is not Var)

    def _atoms(self) -> Iterator[Term]:
        for clause in self.clauses:
            heads = arguments(clause.heads[0])[:1] if clause.is_question else clause.heads
            yield from (call.goal for call in calls([*heads, *clause.body]) if is_callable(call.goal))
