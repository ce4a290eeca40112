"""What `plp check` has found out. It is plain data, so that it can leave the process that found it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from compile.errors import PlpError
from compile.source import Location

CLAUSE_WIDTH = 80
HEAD_CYCLE_FREE = "head-cycle-free"

# What a verdict is about: the graph of the predicates, all the ground instances of the rules, those
# that the queries and the evidence depend on, or what is left once clingo has evaluated all that is certain.
Scope: TypeAlias = Literal["predicates", "instances", "questions", "ground"]


class Place(NamedTuple):
    file: str
    line: int
    clause: str  # shortened, and on one line

    @classmethod
    def of(cls, location: Location) -> "Place":
        text = " ".join(location.text[: 10 * CLAUSE_WIDTH].split())
        shown = text if len(text) <= CLAUSE_WIDTH else f"{text[: CLAUSE_WIDTH - 3]}..."
        return cls(location.source.name, location.line, "".join(c if c.isprintable() else " " for c in shown))


class Step(NamedTuple):
    head: str
    goal: str
    negations: int
    place: Place | None


Counterexample: TypeAlias = tuple[tuple[Step, ...], ...]  # a cycle, or two paths


class Verdict(NamedTuple):
    """`holds` is None if the predicates have a counterexample, and nothing is known of their instances."""

    holds: bool | None
    scope: Scope
    counterexample: Counterexample = ()


class Cause(NamedTuple):
    message: str
    place: Place


@dataclass(frozen=True)
class Syntax:
    clauses: int
    predicates: int
    constants: int
    max_arity: int
    propositional: bool
    definite: bool
    has_questions: bool
    extensions: dict[str, Place]  # what goes beyond plain normal rules, and where each is first used
    dialect: str = "problog"

    @property
    def disjunctive(self) -> bool:
        return "disjunctive heads" in self.extensions


@dataclass(frozen=True)
class GroundSize:
    """Of the simplified ground program that a backend would be given."""

    atoms: int
    rules: int
    choices: int
    cycles: int  # strong components that have one
    largest_cycle: int
    negative_cycles: int
    width: int | None = None


@dataclass(frozen=True)
class Report:
    syntax: Syntax
    verdicts: dict[str, Verdict]
    strata: list[list[str]] | None
    obstacle: Cause | None  # to the tractable fragment
    lifting: str | Cause | None = None  # why it can be answered without grounding, or why not
    ground: GroundSize | None = None
    unfinished: str | None = None  # why something above is unknown
    mistake: PlpError | None = None  # one that `plp query` would refuse the program for

    @property
    def liftable(self) -> bool:
        return self.obstacle is None or isinstance(self.lifting, str)

    @property
    def program_class(self) -> str:
        """The narrowest class that the program is known to be in."""
        for name in ("acyclic", "stratified", "locally stratified"):
            if self.verdicts[name].holds:
                return name
        return (
            "not stratified"
            if self.verdicts["locally stratified"].holds is None
            else "not locally stratified"
        )
