"""The ground rules behind the resolver's answers, and behind the literals that built-ins define."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from compile.program.ground import Rule
from plp.grounding.builder import Builder
from plp.grounding.topdown.tables import Derivation, Table
from plp.language.builtins.registry import Literals
from plp.language.terms import is_ground

MAX_ASSUMPTIONS = 64  # steps in unfolding one literal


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
