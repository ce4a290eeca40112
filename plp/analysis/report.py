"""What `plp check` has found out. It is plain data, so that it can leave the process that found it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from compile.errors import PlpError
from compile.source import Location

CLAUSE_WIDTH = 80
MAX_STEPS = 12
HEAD_CYCLE_FREE = "head-cycle-free"
_COVERED = ("acyclic", "stratified", "locally stratified")  # by the hardness theorems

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

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.clause}"


class Step(NamedTuple):
    head: str
    goal: str
    negations: int
    place: Place | None


Counterexample: TypeAlias = tuple[tuple[Step, ...], ...]  # a cycle, or two paths


def described(path: tuple[Step, ...]) -> Iterator[str]:
    """A line for each step, with the clause that it comes from."""
    for head, goal, negations, place in path[:MAX_STEPS]:
        yield f"  {head} depends on {'not ' * negations}{goal}{f'    {place}' if place else ''}"
    if len(path) > MAX_STEPS:
        yield f"  and {len(path) - MAX_STEPS:,} more steps"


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
        for name in _COVERED:
            if self.verdicts[name].holds:
                return name
        return (
            "not stratified"
            if self.verdicts["locally stratified"].holds is None
            else "not locally stratified"
        )


class Theorem(NamedTuple):
    """A statement about the worst case of a class of programs, and not about any one of them."""

    measure: str
    complexity: str
    programs: str


def theorems(report: Report) -> list[Theorem]:
    """Those of Cozman and Mauá that cover the program, from the narrowest class to the widest."""
    if report.syntax.dialect == "asp":
        return []
    if report.obstacle:
        return _hardness(report)
    easy = Theorem("inferential", "polynomial", "positive queries in the tractable fragment")
    return [easy] if report.syntax.has_questions else [easy, *_hardness(report)]


def _hardness(report: Report) -> list[Theorem]:
    if why_not_covered(report):
        return []
    kind = "acyclic" if report.program_class == "acyclic" else "locally stratified"
    query = Theorem("query", "#P", f"{kind} programs")
    if report.syntax.propositional:
        return [Theorem("inferential", "#P", f"{kind} propositional programs"), query]
    return [
        Theorem("inferential", "#NP", f"{kind} programs of bounded arity"),
        Theorem("inferential", "#EXP", f"{kind} programs of any arity"),
        query,
    ]


def why_not_covered(report: Report) -> str | None:
    """What puts a program outside the language or the classes that the hardness theorems are for."""
    for name, place in report.syntax.extensions.items():
        return f"they leave out {name} ({place.file}:{place.line})"
    if report.program_class not in _COVERED:
        known = (
            "" if report.program_class == "not locally stratified" else ", and this is not known to be one"
        )
        return f"they are for locally stratified programs{known}"
    return None
