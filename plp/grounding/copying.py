"""The part of a program that is ground as written, such as a Bayesian network's tables.

Its clauses need no grounder: they are copied. Of a table of facts, only the rows that are read are.
"""

from collections.abc import Iterable, Sequence

from compile.graphs.components import strong_components
from plp.grounding.builder import Builder
from plp.grounding.database import Database
from plp.grounding.datalog.branches import branches
from plp.language.program import Clause
from plp.language.tables.facts import Row
from plp.language.terms import Indicator, Term, arguments, indicator, is_ground, split_sign
from plp.language.unification import unify


class Copier:
    def __init__(self, database: Database, builder: Builder) -> None:
        self._own = database.own
        self._builder = builder
        self._callees: dict[Indicator, list[Indicator] | None] = {}  # None if some clause is not ground
        self._is_ground: dict[Indicator, bool] = {}
        self._bodies: dict[Clause, Sequence[Sequence[Term]]] = {}  # with their disjunctions multiplied out
        self._copied: dict[Indicator, None] = {}

    def takes(self, predicate: Indicator) -> bool:
        """Whether this predicate, and all that it calls, has only ground clauses of plain literals.

        Mere tables are left to the compiled clauses, which look rows up in their indexes.
        """
        if predicate not in self._is_ground:
            for component in strong_components([predicate], self._undecided_callees):
                called = [self._callees[member] for member in component]
                verdict = all(c is not None and all(self._is_ground.get(p, True) for p in c) for c in called)
                self._is_ground |= dict.fromkeys(component, verdict)
        return self._is_ground[predicate] and bool(self._own[predicate].written)

    def atoms(self, predicate: Indicator, rows: Sequence[Row]) -> list[int]:
        self._copy(predicate)
        return list(map(self._builder.atoms(predicate).__getitem__, rows))

    def answers(self, goal: Term) -> list[tuple[Row, int]]:
        self._copy(indicator(goal))
        if is_ground(goal):
            return [(arguments(goal), self._builder.atom(goal))]
        heads = dict.fromkeys(entry.head for entry in self._own[indicator(goal)].candidates(goal))
        return [(arguments(head), self._builder.atom(head)) for head in heads if unify(goal, head, {})]

    def finish(self) -> None:
        """Add the rows of the tables that the copied clauses and the answers read."""
        for predicate in self._copied:
            for table in self._own[predicate].tables:
                facts, index = self._builder.table(table), table.index(tuple(range(predicate[1])))
                for args in list(self._builder.atoms(predicate)):
                    for row in index.get(args[0] if len(args) == 1 else args, ()):
                        facts.atom(row)

    def _undecided_callees(self, predicate: Indicator) -> list[Indicator]:
        definition = self._own.get(predicate)
        clauses = dict.fromkeys(entry.clause for entry in definition.written) if definition else {}
        if not definition or any(c.variables or (c.labels and not c.distribution) for c in clauses):
            self._callees[predicate] = None
            return []
        callees = _callees(clause.body for clause in clauses)
        if (";", 2) in callees:
            self._bodies.update((clause, branches(clause.body) or [list(clause.body)]) for clause in clauses)
            callees = _callees(body for clause in clauses for body in self._bodies[clause])
        self._callees[predicate] = callees
        return [callee for callee in callees if callee not in self._is_ground]

    def _copy(self, root: Indicator) -> None:
        pending = [root]
        while pending:
            predicate = pending.pop()
            if predicate not in self._copied:
                self._copied[predicate] = None
                pending += self._callees[predicate] or ()
                for entry in self._own[predicate].written:
                    self._builder.add_ground_clause(entry.clause, self._bodies.get(entry.clause))


def _callees(bodies: Iterable[Sequence[Term]]) -> list[Indicator]:
    return list({indicator(split_sign(goal)[0]): None for body in bodies for goal in body})
