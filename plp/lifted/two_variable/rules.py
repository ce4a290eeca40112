"""The clauses that a program's questions depend on, if they are acyclic and free of functions and built-ins.

This runs before most queries, so it reads no table of facts until everything else has passed.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from math import prod

from compile.graphs.components import strong_components
from compile.source import Location
from plp.language.goals import is_builtin
from plp.language.printing import show, show_indicator
from plp.language.program import QUESTIONS, Clause, Part, Program
from plp.language.terms import NOT, Indicator, Term, Var, arguments, indicator, is_callable, split_sign
from plp.lifted.forms import Obstacle
from plp.lifted.fragment import check_is_false, check_libraries
from plp.lifted.two_variable.populations import BETWEEN, MAX_LISTED, is_fact, is_range
from plp.lifted.two_variable.unfolding import Unfolding

CONNECTIVES = frozenset([(",", 2), (";", 2), (NOT, 1)])
EQUALITIES = {("=", 2): True, ("==", 2): True, ("\\=", 2): False, ("\\==", 2): False}
TRUTHS = {("true", 0): True, ("fail", 0): False, ("false", 0): False}

MAX_PAIRS = 16  # facts of a relation that a rule reads with two variables
MAX_RULES = 5_000


class Rules:
    """Raises the first `Obstacle`, if there is one."""

    def __init__(self, program: Program, herbrand: bool) -> None:
        check_libraries(program)
        self._program = program
        self.have_ranges = False  # whether between/3 adds integers to the constants
        self._rules: list[Clause] = []  # the clauses that matter, less the facts
        self._counted: dict[Indicator, int] = {}
        self._parts: dict[Indicator, list[Part]] = {}
        for part in program.parts:
            for predicate in _defined_by(part):
                self._parts.setdefault(predicate, []).append(part)
        self._unfolding = Unfolding(self._parts, herbrand)
        self._reached = [p for component in self._components() for p in component]

    @cached_property
    def clauses(self) -> dict[Indicator, list[Clause]]:
        """For each predicate that matters, the clauses that have it in a head."""
        found = {predicate: list(_clauses(self._parts.get(predicate, ()))) for predicate in self._reached}
        for predicate, clauses in found.items():
            for clause in clauses if predicate not in QUESTIONS else ():
                _check_heads(clause)
        return found

    @property
    def facts(self) -> int:
        """How many facts and questions matter."""
        return sum(map(self._rows, self._reached))

    def instances(self, constants: int) -> int:
        """About how many ground instances the largest rule has, if it has two variables at most."""
        most = 0
        for rule in self._rules:
            extents: dict[Term, int] = dict.fromkeys(rule.variables, constants)
            for goal in rule.body:
                if len(terms := arguments(goal)) == 1 and terms[0] in extents and self._is_table(goal):
                    extents[terms[0]] = min(extents[terms[0]], self._rows(indicator(goal)))
            most = max(most, prod(sorted(extents.values())[-2:]))
        return most

    def _is_table(self, goal: Term) -> bool:
        parts = self._parts.get(indicator(goal), ())
        return bool(parts) and all(not isinstance(part, Clause) or is_fact(part) for part in parts)

    def _rows(self, predicate: Indicator) -> int:
        if predicate not in self._counted:
            parts = self._parts.get(predicate, ())
            self._counted[predicate] = sum(is_fact(p) if isinstance(p, Clause) else len(p) for p in parts)
        return self._counted[predicate]

    def _components(self) -> Iterator[list[Indicator]]:
        callees: dict[Indicator, dict[Indicator, Location]] = {}

        def called_by(predicate: Indicator) -> list[Indicator]:
            callees[predicate] = {}
            for goal, location in self._goals(predicate):
                if self._is_own(goal, location):
                    callees[predicate].setdefault(indicator(goal), location)
            return list(callees[predicate])

        for component in strong_components(sorted(QUESTIONS), called_by):
            for callee, location in callees[component[0]].items():
                if callee in component:
                    name = show_indicator(callee)
                    raise Obstacle(f"the program must be acyclic, but {name} depends on itself", location)
            yield component

    def _goals(self, predicate: Indicator) -> Iterator[tuple[Term, Location]]:
        self._unfolding.unfold(predicate)
        parts = self._parts.get(predicate, ())
        if predicate in QUESTIONS:
            for clause in _clauses(parts):
                yield from ((g, clause.location) for g in literals([arguments(clause.heads[0])[0]]))
        for part in parts:
            if isinstance(part, Clause) and (part.body or part.variables):
                self._rules.append(part)
                if len(self._rules) > MAX_RULES:
                    raise Obstacle(f"the questions must depend on {MAX_RULES:,} rules at most", part.location)
                yield from ((goal, part.location) for goal in literals(part.body))

    def _is_own(self, goal: Term, location: Location) -> bool:
        """Whether the goal calls a predicate of the program's, and not a built-in that can be lifted."""
        predicate = indicator(goal)
        if not is_callable(goal):
            raise Obstacle(f"goals must be atoms, but {show(goal)} is not one", location)
        if predicate not in self._parts and (
            predicate in EQUALITIES or predicate in TRUTHS or is_range(goal)
        ):
            _check_flat(goal, location)
            self.have_ranges |= predicate == BETWEEN
            return False
        if is_builtin(predicate) or predicate in QUESTIONS:
            name = show_indicator(predicate)
            message = f"a built-in must be =, \\= or one that certain facts settle, not {name} as used here"
            raise Obstacle(message, location.at(predicate[0]))
        _check_flat(goal, location)
        if predicate not in self._parts:
            check_is_false(predicate, self._program, location)
        self._check_size(goal, location)
        return True

    def _check_size(self, goal: Term, location: Location) -> None:
        free = len({argument for argument in arguments(goal) if type(argument) is Var})
        most = MAX_PAIRS if free > 1 else MAX_LISTED
        if free and self._rows(indicator(goal)) > most:
            name = show_indicator(indicator(goal))
            raise Obstacle(
                f"constants must be alike, but over {most:,} facts of {name} tell them apart", location
            )


def literals(goals: Sequence[Term]) -> Iterator[Term]:
    """The goals within conjunctions, disjunctions and negations."""
    pending = list(goals[::-1])
    while pending:
        if indicator(goal := pending.pop()) in CONNECTIVES:
            pending += arguments(goal)[::-1]
        else:
            yield goal


def _defined_by(part: Part) -> set[Indicator]:
    if not isinstance(part, Clause):
        return {part.predicate}
    if not part.heads:
        raise Obstacle("every clause must have a head, but this is an integrity constraint", part.location)
    return {indicator(split_sign(head)[0]) for head in part.heads}


def _clauses(parts: Sequence[Part]) -> Iterator[Clause]:
    for part in parts:
        yield from [part] if isinstance(part, Clause) else part


def _check_heads(clause: Clause) -> None:
    if clause.labels and not clause.distribution:
        labels = ", ".join(map(show, clause.labels))
        raise Obstacle(f"probabilities must be numbers, but this clause has {labels}", clause.location)
    for head in clause.heads:
        _check_flat(split_sign(head)[0], clause.location)


def _check_flat(atom: Term, location: Location) -> None:
    if any(map(arguments, arguments(atom))):
        name = show_indicator(indicator(atom))
        raise Obstacle(f"arguments must be constants or variables, but {name} has a compound one", location)
