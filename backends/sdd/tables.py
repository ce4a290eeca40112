"""The atoms of conditional probability tables, as variables of the SDD.

Each row of a table is an annotated disjunction over the same heads. A gate for each row would make a
Bayesian network far wider than it is, so only the heads get variables, and a table is one formula over its
parents' variables and its own coins.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from backends.sdd.manager import Manager, Sdd
from compile.logic.algebra import agreement, all_of
from compile.logic.formulas import Formulas
from compile.program.ground import GroundProgram

Table: TypeAlias = tuple[int, ...]  # its heads


def tables_of(program: GroundProgram) -> list[Table]:
    """The sets of heads that a choice has. An atom is in only the first that has it."""
    homes: dict[int, Table] = {}
    for rule in program.rules:
        if rule.choice is not None and (rule.body or len(rule.heads) > 1):
            fresh = tuple(head for head in dict.fromkeys(rule.heads) if head and head not in homes)
            homes |= dict.fromkeys(fresh, fresh)
    return list(dict.fromkeys(homes.values()))


class Tables:
    def __init__(
        self,
        tables: Sequence[Table],
        manager: Manager,
        formulas: Formulas[Sdd],
        variable: Callable[[int], Sdd],
    ) -> None:
        self._homes = {atom: table for table in tables for atom in table}
        self._manager, self._formulas, self._variable = manager, formulas, variable
        self._definitions: dict[int, Sdd] = {}

    def replace(self, atom: int) -> Iterator[Sdd]:
        """Let later rules read a variable in place of a head's formula, and give the tie between the two."""
        if (table := self._homes.get(atom)) is None:
            return
        manager, variable = self._manager, self._variable(atom)
        self._definitions[atom] = self._formulas.true[atom]
        yield agreement(manager, variable, self._definitions[atom])
        self._formulas.assume(atom, variable, variable)
        if all(head in self._definitions for head in table) and self._is_exclusive(table):
            # Then at most one row of each child holds under any assignment, which keeps its formula small.
            for head in table:
                others = [manager.negate(self._variable(other)) for other in table if other != head]
                alone = all_of(manager, [self._variable(head), *others])
                self._formulas.assume(head, alone, alone)

    def _is_exclusive(self, table: Table) -> bool:
        earlier = self._manager.false
        for definition in map(self._definitions.pop, table):
            if not self._manager.conjoin(earlier, definition).is_false():
                return False
            earlier = self._manager.disjoin(earlier, definition)
        return True
