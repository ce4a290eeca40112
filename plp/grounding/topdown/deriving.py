"""Entering a proof's answer in its table, within the limits on growth."""

from typing import NamedTuple

from compile.errors import LimitError
from plp.grounding.builder import Builder
from plp.grounding.database import Entry
from plp.grounding.growth import Growth
from plp.grounding.topdown.agenda import Agenda
from plp.grounding.topdown.steps import Site
from plp.grounding.topdown.tables import Answer, Condition, Derivation, Table
from plp.grounding.topdown.unbound import instance_values
from plp.language.printing import show_indicator
from plp.language.terms import indicator
from plp.language.unification import Bindings, substitute

PROOFS_PER_GROWTH = 2
DERIVATIONS_PER_CHECK = 4096
STEPS_PER_DERIVATION = 25  # the steps of a compiled clause that take as long


class Proving(NamedTuple):
    """A clause of a table, or the table's goal, on its way to answers."""

    table: Table
    entry: Entry | None
    site: Site


class Deriver:
    def __init__(self, builder: Builder, growth: Growth, agenda: Agenda) -> None:
        self.proofs = 0  # that are kept apart for the goal that is being collected
        self._builder, self._growth, self._agenda = builder, growth, agenda

    def derive(self, proving: Proving, bindings: Bindings, conditions: tuple[Condition, ...]) -> Answer:
        """The answer of a finished proof. If it is new, the clauses that wait for its table are resumed."""
        table, entry, site = proving
        answer, is_new = table.add(substitute(table.call, bindings))
        if entry and (clause := entry.clause).labels:
            values = instance_values(self._builder.variables(clause), clause, bindings, site.location)
            choice = self._builder.choice(clause, values, site.location)
            table.derivations.append(Derivation(answer, conditions, site.location, choice, entry.position))
        elif conditions or table.is_kept:
            table.derivations.append(Derivation(answer, conditions, site.location))
        else:
            answer.certain = True
        if table.cyclic:
            self._count_work(table, site)
        if is_new:
            self._growth.built(answer.term, site.location)
            if table.consumers:
                self._agenda.jobs += [resume(answer) for resume in table.consumers]
            if entry and table.counting != "answers":
                self._count_proof(table)
        return answer

    def _count_work(self, table: Table, site: Site) -> None:
        """A recursion that still makes new terms may never end, however few it has made so far."""
        table.work += 1
        if not table.work % DERIVATIONS_PER_CHECK and self._growth.made > table.made:
            table.made = self._growth.made
            self._growth.check_work(STEPS_PER_DERIVATION * table.work, site.head, site.location)

    def _count_proof(self, table: Table) -> None:
        self.proofs += 1
        if self.proofs > PROOFS_PER_GROWTH * self._growth.limit:
            raise LimitError(
                f"{show_indicator(indicator(table.call))} has too many proofs to list\n"
                "Use all/3, which counts each answer once, or raise the limit with --max-growth.",
                table.site.location,
            )
