"""Check that a program means the same whether goals bind its variables or these range over the constants.

Without --herbrand it does if every variable is bound by the time that it is tested or returned. A variable
that occurs in one negation alone is the exception: the negation then denies every value of it.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

from compile.monitor import Notice
from plp.language.goals import outer_variables
from plp.language.program import Clause
from plp.language.terms import (
    NOT,
    Indicator,
    Term,
    Var,
    arguments,
    indicator,
    split_sign,
    subterms,
    variables,
)
from plp.lifted.forms import Obstacle, open_fact_warning
from plp.lifted.two_variable.rules import EQUALITIES


class Bindings:
    """Follows goals from left to right, as the grounder would, and gathers the same warnings."""

    def __init__(self, clauses: Mapping[Indicator, Sequence[Clause]], constants: int) -> None:
        self.warnings: dict[Notice, None] = {}
        self.ranges_over_constants = False  # some probabilistic fact is called with a free variable
        self._clauses, self._constants = clauses, constants
        self._called: set[tuple[Indicator, tuple[bool, ...]]] = set()

    def ask(self, goal: Term, clause: Clause) -> None:
        _require_bound(variables(goal), self._after([goal], set(), clause), clause)

    def _after(self, goals: Sequence[Term], bound: set[Var], clause: Clause) -> set[Var]:
        """The variables that are sure to be bound once these goals have succeeded."""
        for goal in goals:
            predicate, inner = indicator(goal), arguments(goal)
            if predicate == (",", 2):
                bound = self._after(inner, bound, clause)
            elif predicate == (";", 2):
                bound = set.intersection(*(self._after([branch], bound, clause) for branch in inner))
            elif predicate == (NOT, 1):
                self._negation(goal, bound, clause)
            else:
                known = tuple(type(argument) is not Var or argument in bound for argument in inner)
                if predicate in EQUALITIES and not (predicate[0] == "=" and any(known)):
                    _require_bound(variables(goal), bound, clause)
                self._call(predicate, known)
                bound = bound.union(variables(goal))
        return bound

    def _negation(self, goal: Term, bound: set[Var], clause: Clause) -> None:
        outside = Counter(subterms(*clause.heads, *clause.body)) - Counter(subterms(goal))
        _require_bound([variable for variable in variables(goal) if outside[variable]], bound, clause)
        for variable in outer_variables(arguments(goal)):
            if variable not in bound and not variable.name.startswith("_"):
                message = (
                    f"{variable} is unbound at this negation, which therefore means 'for no {variable}'\n"
                    f"Bind it in an earlier goal, write _{variable} if this is meant, or use --herbrand."
                )
                self.warnings[Notice(message, clause.location.at(variable.name))] = None
        self._after(arguments(goal), bound, clause)

    def _call(self, predicate: Indicator, known: tuple[bool, ...]) -> None:
        if (predicate, known) in self._called:
            return
        self._called.add((predicate, known))
        for clause in self._clauses.get(predicate, ()):
            for head in clause.heads if clause.variables or clause.body else ():
                if indicator(atom := split_sign(head)[0]) == predicate:
                    given = (argument for argument, flag in zip(arguments(atom), known, strict=True) if flag)
                    self._enter(clause, set(variables(*given)))

    def _enter(self, clause: Clause, bound: set[Var]) -> None:
        if clause.labels and not clause.body:
            for variable in (variable for variable in clause.variables if variable not in bound):
                self.warnings[open_fact_warning(variable, clause, self._constants)] = None
                self.ranges_over_constants = True
            return
        needed = variables(*clause.heads, *(outer_variables(clause.body) if clause.labels else ()))
        _require_bound(needed, self._after(clause.body, bound, clause), clause)


def _require_bound(needed: Sequence[Var], bound: set[Var], clause: Clause) -> None:
    for variable in needed:
        if variable not in bound:
            raise Obstacle(
                f"without --herbrand, a goal must bind each variable before its use, but {variable} is free",
                clause.location.at(variable.name),
            )
