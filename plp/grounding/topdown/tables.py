"""The resolver's memory: a table of answers for each call, and the derivations behind them."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from compile.source import Location
from plp.grounding.topdown.steps import Site
from plp.language.builtins.registry import Counting, Found
from plp.language.terms import Term, arguments
from plp.language.unification import rename, variant_key

CERTAIN = 0  # in place of a literal, for what holds in every world


@dataclass(eq=False, slots=True)
class Answer:
    term: Term  # an instance of the call
    certain: bool = False
    atom: int = CERTAIN  # set when its table is complete


Condition: TypeAlias = int | Answer  # a ground literal, or an answer that has none yet
# Work that can be set aside. It yields what must be done before it goes on: a new table, or other work.
Job: TypeAlias = "Iterator[Table | Job]"


class Derivation(NamedTuple):
    answer: Answer
    conditions: tuple[Condition, ...]
    location: Location
    choice: int | None = None
    position: int = 0  # of the answer among the heads


@dataclass(eq=False, slots=True)
class Table:
    """The answers of an atom, or of any goal. The call of a goal's table is GOAL with the outputs."""

    call: Term
    site: Site
    counting: Counting = "answers"
    goal: Term | None = None
    depth: int = 0  # its place among the open tables
    answers: dict[Hashable, Answer] = field(default_factory=dict)
    derivations: list[Derivation] = field(default_factory=list)
    consumers: list[Callable[[Answer], Job]] = field(default_factory=list)
    latest: dict[Term, Answer] | None = None  # when counting for the first: by term, its last entry
    absorbed: dict[Term, bool] | None = None  # tail calls that it answers itself, and whether each is done
    verdict: int = 0  # an atom for "it has an answer", if that was asked while it was open
    work: int = 0  # derivations since it was found to be on a cycle
    made: int = 0  # how many new terms there were when that work was last checked
    is_kept: bool = False  # its answers get atoms even if they are certain
    complete: bool = False
    cyclic: bool = False  # it depends on itself, so Prolog's search would not end
    repeats: bool = False  # an answer may have several proofs
    # Whether it tested a variable of the call while unbound, as `\+` and `var` do. Then its answers need
    # not hold for a more specific call, and cannot share that call's atoms.
    impure: bool = False

    def add(self, term: Term) -> tuple[Answer, bool]:
        """The answer that a new proof of this term belongs to, and whether it is a new one."""
        key: Hashable = len(self.answers)
        known = None
        if self.counting == "answers":
            known = self.answers.get(key := variant_key(term))
        elif self.counting == "first":
            self.latest = self.latest or {}
            known = self.latest.get(variant := variant_key(term))
            if known and not known.certain and known is not next(reversed(self.answers.values())):
                known = None  # another answer lies between the two proofs
        if known:
            self.repeats = True
            return known, False
        answer = self.answers[key] = Answer(term)
        if self.latest is not None:
            self.latest[variant] = answer
        return answer, True

    def found(self) -> list[Found]:
        """The values of a complete goal's one output."""
        answers = self.answers.values()
        return [Found(rename(arguments(a.term)[0]), (a.atom,) if a.atom else ()) for a in answers]


class Suspended(Exception):
    """A built-in needs this table, which is not yet solved."""

    def __init__(self, table: Table) -> None:
        self.table = table
