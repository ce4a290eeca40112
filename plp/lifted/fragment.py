"""Whether a whole program, with its questions, lies in the tractable fragment.

Cozman and Mauá give two polynomial cases for positive queries: ground definite programs in which no atom
heads two clauses, and programs of unary and binary predicates whose clauses have a few set forms.
They are recognised as one fragment, since the same count serves a mixture of the two.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain

from compile.source import Location
from plp.grounding.questions import Question
from plp.grounding.topdown.predicates import is_simply_false
from plp.language.printing import show, show_indicator
from plp.language.program import QUERY, QUESTIONS, Clause, Program
from plp.language.terms import Indicator, Struct, Term, arguments, indicator, is_ground, operands
from plp.lifted.forms import Obstacle, check_form, observed

ENDS = 50  # clauses
ROWS_A_CLAUSE = 100
FEW_ROWS = 1_000


class Fragment:
    """A program's clauses by what they define. Raises the first `Obstacle` if there is one."""

    def __init__(self, program: Program) -> None:
        check_libraries(program)
        self.ground: dict[Term, Clause] = {}  # by their heads
        self.general: dict[Indicator, Clause] = {}  # the clauses with variables
        self.heads: dict[Indicator, list[Term]] = {}  # of each predicate's ground clauses
        self.queries: list[Question] = []
        self.evidence: list[Question] = []
        questions = []
        for clause in program.clauses:
            check_form(clause)
            if clause.is_question:
                questions.append(clause)
            else:
                self._add(clause)
        for clause in sorted(questions, key=lambda clause: indicator(clause.heads[0])):
            self._add_question(clause)
        self.relations = self._quantified_relations()
        self._check_overlaps()
        self._check_goals(program)

    def _add(self, clause: Clause) -> None:
        head = clause.heads[0]
        heads = self.heads.setdefault(indicator(head), [])
        if clause.variables:
            earlier = self.general.setdefault(indicator(head), clause)
        elif (earlier := self.ground.setdefault(head, clause)) is clause:
            heads.append(head)
        if earlier is not clause and not (is_certain_fact(earlier) and is_certain_fact(clause)):
            raise _two_clauses(head, clause, earlier)

    def _add_question(self, clause: Clause) -> None:
        if indicator(clause.heads[0]) == QUERY:
            self.queries.append(Question(arguments(clause.heads[0])[0], clause.location))
        elif (goal := observed(clause)) is not None:
            self.evidence.append(Question(goal, clause.location))

    def _quantified_relations(self) -> list[Indicator]:
        """The binary predicates that occur with variables. Each is a matrix with one probability."""
        atoms = (atom for clause in self.general.values() for atom in (*clause.heads, *clause.body))
        return [predicate for predicate in dict.fromkeys(map(indicator, atoms)) if predicate[1] == 2]

    def _check_overlaps(self) -> None:
        for predicate in dict.fromkeys([*self.general, *self.relations]):
            for head in self.heads.get(predicate, ()):
                if is_certain_fact(clause := self.ground[head]):
                    continue
                if predicate[1] == 2:
                    raise Obstacle(
                        "the cells of a binary relation must be certain or share one probability, "
                        f"but {show(head)} has a {'rule' if clause.body else 'probability'} of its own",
                        clause.location,
                    )
                if clause.body or self.general[predicate].body:
                    raise _two_clauses(head, clause, self.general[predicate])

    def _check_goals(self, program: Program) -> None:
        known = set(self.heads)
        for atom, place in self._goals():
            if (predicate := indicator(atom)) not in known:
                check_is_false(predicate, program, place)
                known.add(predicate)
        for goal, place, _ in self.queries:
            if not is_ground(goal) and indicator(goal) in self.general and len(arguments(goal)) == 2:
                raise Obstacle("a query on a binary relation must be ground, but this has a variable", place)
        heads = ((head, clause.location) for head, clause in self.ground.items())
        for atom, place in chain(heads, self._goals()) if self.general else ():
            if type(atom) is Struct and atom.depth > 1:
                raise Obstacle(f"a program with variables must have no functions, as in {show(atom)}", place)

    def _goals(self) -> Iterator[tuple[Term, Location]]:
        for clause in chain(self.general.values(), self.ground.values()):
            for goal in clause.body:
                yield goal, clause.location
        for question in chain(self.queries, self.evidence):
            for goal in operands(question.goal, ","):
                yield goal, question.location


def recognise(program: Program, thorough: bool = False) -> Fragment | None:
    """The program as a fragment, if it is one. Most others are turned down without being read through.

    Unless `thorough` is set, so is one that is nearly all tables of facts, which the grounder reads faster.
    """
    outline = program.outline
    is_mostly_tables = len(program.clauses) > ROWS_A_CLAUSE * len(outline) + FEW_ROWS
    if is_mostly_tables and not thorough and not any(c.variables and c.labels for c in outline):
        return None
    with suppress(Obstacle):
        _screen(outline)
        return Fragment(program)
    return None


def _screen(clauses: Sequence[Clause]) -> None:
    """Look where obstacles tend to be: in the questions at either end, and in the rules among the facts."""
    for clause in chain(clauses[-ENDS:], clauses[:ENDS]):
        check_form(clause)
    rules: dict[Term, Clause] = {}
    for clause in clauses:
        if clause.body or clause.variables:
            check_form(clause)
            if (earlier := rules.setdefault(clause.heads[0], clause)) is not clause and clause.body:
                raise _two_clauses(clause.heads[0], clause, earlier)


def is_certain_fact(clause: Clause) -> bool:
    return not clause.body and not clause.labels


def _two_clauses(head: Term, clause: Clause, other: Clause) -> Obstacle:
    there = other.location
    where = f"line {there.line}" if there.source is clause.location.source else str(there)
    message = f"no atom may head two clauses, but {show(head)} heads this one and the one at {where}"
    return Obstacle(message, clause.location)


def check_libraries(program: Program) -> None:
    if "scope" in program.libraries:
        message = "every clause must be the program's own, but library(scope) adds some"
        raise Obstacle(message, program.clauses[0].location)


def check_is_false(predicate: Indicator, program: Program, place: Location) -> None:
    """A predicate with no clause is false if the program says so. Else it is the library's, or a mistake."""
    if predicate not in QUESTIONS and not program.functions and is_simply_false(predicate, program, place):
        return
    message = f"goals must be the program's own atoms, but no clause defines {show_indicator(predicate)}"
    raise Obstacle(message, place.at(predicate[0]))
