"""The resolver's memory: a table of answers for each call, and the ground rules behind them."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from compile.program.ground import Rule
from compile.source import Location
from plp.grounding.builder import CERTAIN, Builder
from plp.grounding.context import Site
from plp.language.builtins.registry import Counting, Found, Literals
from plp.language.terms import Term, arguments, is_ground
from plp.language.unification import rename, variant_key

MAX_ASSUMPTIONS = 64  # steps in unfolding one literal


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


class _Meaning(NamedTuple):
    """An atom holds just when the body does and, unless `variable` is None, that has this value."""

    body: Literals
    variable: Hashable = None
    value: int = 0


class Rules:
    def __init__(self, builder: Builder, keeps_all: bool) -> None:
        self.builder = builder
        self._keeps_all = keeps_all  # whether a certain answer keeps its other derivations
        self._meanings: dict[int, _Meaning] = {}

    def complete(self, tables: list[Table]) -> None:
        """Give atoms to the answers of mutually dependent tables, and turn their derivations into rules."""
        impure = any(table.impure for table in tables)
        for table in tables if self._keeps_all else ():
            _doubt_certain_answers(table)
        if len(tables) == 1 and (tables[0].goal is not None or tables[0].counting != "answers"):
            _borrow_atoms(tables[0])
        for table in tables:
            table.complete, table.impure = True, impure and not is_ground(table.call)
            table.cyclic |= len(tables) > 1
            table.repeats |= table.cyclic
            if table.derivations:
                self._number_answers(table)
        for table in tables:
            for derivation in table.derivations:
                if not derivation.answer.certain:
                    self._add(derivation, is_only=not table.repeats)
            for answer in table.answers.values() if table.verdict else ():
                if answer.atom != table.verdict:
                    self.builder.rules.append(Rule((table.verdict,), (answer.atom,) if answer.atom else ()))
            table.derivations, table.consumers, table.absorbed, table.latest = [], [], None, None

    def any_of(self, bodies: Sequence[Literals]) -> Literals:
        if len(bodies) == 1 and len(bodies[0]) <= 1:
            return bodies[0]
        if not all(bodies):
            return ()
        atom = self.builder.new_atom()
        for body in bodies:
            self.builder.rules.append(Rule((atom,), body))
        if len(bodies) == 1:
            self._meanings[atom] = _Meaning(bodies[0])
        return (atom,)

    def reading(self, atom: int) -> int:
        """An atom that is true in every world, and yet depends on this one."""
        reader = self.builder.new_atom()
        self.builder.rules += [Rule((reader,), ()), Rule((reader,), (atom,))]
        return reader

    def exclusive(self, cases: Iterable[Literals]) -> None:
        variable = object()
        for value, literals in enumerate(cases):
            if literals and literals[0] > 0:
                self._meanings.setdefault(literals[0], _Meaning((), variable, value))

    def assumptions(self, literals: Literals) -> dict[Hashable, object]:
        """Unfolds the atoms that have only one rule. The others are variables themselves."""
        found: dict[Hashable, object] = {}
        pending, steps = list(literals), 0
        while pending:
            literal, steps = pending.pop(), steps + 1
            meaning = self._meanings.get(abs(literal)) if steps < MAX_ASSUMPTIONS else None
            if meaning and literal > 0:
                pending += meaning.body
                variable, value = meaning.variable, meaning.value
            elif meaning and meaning.variable is None and len(meaning.body) == 1:
                pending.append(-meaning.body[0])
                continue
            else:
                variable, value = abs(literal), literal > 0
            if variable is not None and found.setdefault(variable, value) != value:
                return {abs(literal): literal > 0 for literal in literals}  # they contradict each other
        return found

    def are_all_outcomes(self, cases: Sequence[Literals]) -> bool:
        """Whether some cases that exclude each other are all the outcomes of a choice with no rest."""
        match list({variable for case in cases for variable in self.assumptions(case)}):
            case [("choice", int(choice))]:
                chances = self.builder.distribution(choice)
                return not chances.rest and len(chances.probabilities) == len(cases)
        return False

    def _number_answers(self, table: Table) -> None:
        """An answer is the atom of its name if it holds just when a call of that very atom succeeds.

        Beside an open answer, a ground one lacks the proofs of the open one, and a later `==` can tell.
        """
        answers = table.answers.values()
        is_plain = table.goal is None and table.counting == "answers" and not table.impure
        is_named = is_plain and all(is_ground(answer.term) for answer in answers)
        for answer in answers:
            if not answer.certain and not answer.atom:
                answer.atom = self.builder.atom(answer.term) if is_named else self.builder.new_atom()
                self.builder.uncertain += [answer.atom] if table.is_kept else []

    def _add(self, derivation: Derivation, is_only: bool) -> None:
        answer, conditions, location, choice, position = derivation
        body = tuple([literal for c in conditions if (literal := c if isinstance(c, int) else c.atom)])
        if choice is None:
            self.builder.rules.append(Rule((answer.atom,), body, None, location))
        else:
            self.builder.add_outcome(answer.atom, body, choice, position, location)
        if is_only:
            self._meanings[answer.atom] = _Meaning(
                body, None if choice is None else ("choice", choice), position
            )


def _doubt_certain_answers(table: Table) -> None:
    """Make a certain proof one derivation among others, as where a meta-call has turned out uncertain."""
    for answer, _, location, _, _ in list(table.derivations):
        if answer.certain:
            answer.certain = False
            table.derivations.append(Derivation(answer, (), location))


def _borrow_atoms(table: Table) -> None:
    """Let an answer that rests on just one atom be that atom, so that it keeps its name."""
    counts = Counter(derivation.answer for derivation in table.derivations)
    for answer, conditions, _, choice, _ in table.derivations:
        match conditions:
            case (int(atom),) if atom > 0 and choice is None and counts[answer] == 1 and not answer.certain:
                answer.atom = atom
    table.derivations = [derivation for derivation in table.derivations if not derivation.answer.atom]
