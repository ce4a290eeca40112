"""The part of a program that is ground as written, such as a Bayesian network's tables.

Its clauses need no grounder: they are copied.
"""

from compile.graphs.components import strong_components
from plp.grounding.builder import Builder
from plp.grounding.database import Database
from plp.language.program import Clause
from plp.language.terms import Indicator, Term, indicator, is_ground, split_sign
from plp.language.unification import unify


class GroundPart:
    def __init__(self, database: Database, builder: Builder) -> None:
        self._own = database.own
        self._builder = builder
        self._callees: dict[Indicator, list[Indicator] | None] = {}  # None if some clause is not ground
        self._holds: dict[Indicator, bool] = {}
        self._copied: set[Indicator] = set()
        self._added: set[Clause] = set()

    def holds(self, predicate: Indicator) -> bool:
        """Whether this predicate, and all that it calls, has only ground clauses of plain literals."""
        if predicate not in self._holds:
            for component in strong_components([predicate], self._undecided_callees):
                called = [self._callees[member] for member in component]
                verdict = all(c is not None and all(self._holds.get(p, True) for p in c) for c in called)
                self._holds |= dict.fromkeys(component, verdict)
        return self._holds[predicate]

    def answers(self, goal: Term) -> list[tuple[Term, int]]:
        self._copy(indicator(goal))
        if is_ground(goal):
            return [(goal, self._builder.atom(goal))]
        heads = dict.fromkeys(entry.head for entry in self._own[indicator(goal)].candidates(goal))
        return [(head, self._builder.atom(head)) for head in heads if unify(goal, head, {})]

    def _undecided_callees(self, predicate: Indicator) -> list[Indicator]:
        clauses = (
            dict.fromkeys(e.clause for e in self._own[predicate].entries) if predicate in self._own else {}
        )
        if not clauses or any(c.variables or (c.labels and not c.distribution) for c in clauses):
            self._callees[predicate] = None
            return []
        goals = dict.fromkeys(goal for clause in clauses for goal in clause.body)
        callees = self._callees[predicate] = list(dict.fromkeys(indicator(split_sign(g)[0]) for g in goals))
        return [callee for callee in callees if callee not in self._holds]

    def _copy(self, root: Indicator) -> None:
        pending = [root]
        while pending:
            predicate = pending.pop()
            if predicate not in self._copied:
                self._copied.add(predicate)
                pending += self._callees[predicate] or ()
                for entry in self._own[predicate].entries:
                    if entry.clause not in self._added:
                        self._added.add(entry.clause)
                        self._builder.add_ground_clause(entry.clause)
