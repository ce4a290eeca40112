"""The resolver's memory: a table of answers for each call, and the ground rules behind them."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from compile.program.ground import Rule
from compile.source import Location
from plp.grounding.auxiliary import GOAL
from plp.grounding.builder import Builder
from plp.grounding.database import Entry
from plp.grounding.topdown.steps import Goals
from plp.language.terms import Term, indicator, is_ground
from plp.language.unification import Bindings

CERTAIN = 0  # in place of a literal, for what holds in every world


@dataclass(eq=False, slots=True)
class Answer:
    term: Term  # an instance of the call
    certain: bool = False
    atom: int = CERTAIN  # set when its table is complete


# A ground literal, or a condition that has none yet: an answer of an open table, or its lack of any.
Condition: TypeAlias = "int | Answer | Table"


class Task(NamedTuple):
    """A clause on its way to an answer: the goals that are left, and the conditions met so far."""

    table: "Table"
    entry: Entry | None
    goals: Goals
    bindings: Bindings
    conditions: tuple[Condition, ...]


class Derivation(NamedTuple):
    answer: Answer
    conditions: tuple[Condition, ...]
    location: Location
    choice: int | None = None
    position: int = 0  # of the answer among the heads


@dataclass(eq=False, slots=True)
class Table:
    call: Term
    location: Location
    depth: int  # its place among the open tables
    answers: dict[Term, Answer] = field(default_factory=dict)
    derivations: list[Derivation] = field(default_factory=list)
    consumers: list[tuple[Task, Term]] = field(default_factory=list)  # each with its instance of the call
    absorbed: set[Term] | None = None  # tail calls that it answers itself
    complete: bool = False
    # Whether it tested a variable of the call while unbound, as `\+` and `var` do. Then its answers need
    # not hold for a more specific call, and cannot share that call's atoms.
    impure: bool = False


def complete(tables: list[Table], builder: Builder) -> None:
    """Give atoms to the answers of mutually dependent tables, and turn their derivations into rules."""
    impure = any(table.impure for table in tables)
    if len(tables) == 1 and _is_goal(tables[0]):
        _borrow_atoms(tables[0])
    for table in tables:
        table.complete, table.impure = True, impure and not is_ground(table.call)
        shared = _has_plain_answers(table)
        for answer in table.answers.values():
            if not answer.certain and not answer.atom:
                answer.atom = builder.atom(answer.term) if shared else builder.new_atom()
    for table in tables:
        for derivation in table.derivations:
            if not derivation.answer.certain and (body := _body(derivation.conditions)) is not None:
                answer, _, location, choice, position = derivation
                if choice is None:
                    builder.rules.append(Rule((answer.atom,), body, None, location))
                else:
                    builder.add_outcome(answer.atom, body, choice, position, location)
        table.derivations, table.consumers, table.absorbed = [], [], None


def _has_plain_answers(table: Table) -> bool:
    """Whether each answer holds just when a call of that very atom succeeds, so that both can be one atom.

    Beside an open answer, a ground one lacks the proofs of the open one, and a later `==` can tell.
    """
    return not table.impure and not _is_goal(table) and all(is_ground(a.term) for a in table.answers.values())


def _is_goal(table: Table) -> bool:
    return indicator(table.call)[0] == GOAL


def _borrow_atoms(table: Table) -> None:
    """Let an answer to a goal that rests on just one atom be that atom, so that it keeps its name."""
    counts = Counter(derivation.answer for derivation in table.derivations)
    for answer, conditions, *_ in table.derivations:
        match conditions:
            case (int(atom),) if atom > 0 and counts[answer] == 1 and not answer.certain:
                answer.atom = atom
    table.derivations = [derivation for derivation in table.derivations if not derivation.answer.atom]


def _body(conditions: tuple[Condition, ...]) -> tuple[int, ...] | None:
    """The literals of a derivation, or None if a delayed negation has turned out to fail."""
    literals = []
    for condition in conditions:
        if isinstance(condition, int):
            literals.append(condition)
        elif isinstance(condition, Answer):
            literals += [] if condition.certain else [condition.atom]
        elif any(answer.certain for answer in condition.answers.values()):
            return None
        else:
            literals += [-answer.atom for answer in condition.answers.values()]
    return tuple(literals)
