"""What the grounders of one attempt share, and where a goal stands."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from compile.monitor import Monitor
from compile.source import Location
from plp.grounding.database import Database
from plp.grounding.growth import Growth
from plp.language.dialect import problog_order
from plp.language.goals import outer_variables
from plp.language.printing import show
from plp.language.tables.memo import Memo
from plp.language.terms import Indicator, Term, Var, arguments, is_ground, variables
from plp.language.unification import Bindings, standard_order, substitute


class Site(NamedTuple):
    """The clause that a goal is written in. For a library's goal, the place is that of the user's call."""

    head: Term
    location: Location
    in_library: bool = False


Goals: TypeAlias = "tuple[Term, Goals] | None"  # a linked list, so that branches share their tail


def push(goals: Sequence[Term], rest: Goals) -> Goals:
    for goal in reversed(goals):
        rest = goal, rest
    return rest


def unbound_in(terms: Sequence[Term], bindings: Bindings) -> list[Var]:
    """The written variables that lack a ground value."""
    return [variable for variable in variables(*terms) if not is_ground(substitute(variable, bindings))]


def brief(term: Term) -> str:
    text = show(term)
    return text if len(text) <= 60 else f"{text[:57]}..."


class TermOrder:
    """The standard order of terms. It warns, once for each clause, where ProbLog's order differs."""

    def __init__(self, monitor: Monitor) -> None:
        self.rank = Memo(standard_order())  # of ground terms
        self._problog_rank = Memo(problog_order)
        self._monitor = monitor
        self._warned: set[Location] = set()

    def compare(self, location: Location, left: Term, right: Term) -> int:
        """Below, at or above 0 as one ground term comes before, with or after another."""
        is_less = self.rank[left] < self.rank[right]
        if is_less != (self._problog_rank[left] < self._problog_rank[right]):
            self.check([left, right], location)
        return -1 if is_less else int(left != right)

    def check(self, terms: Iterable[Term], location: Location) -> None:
        if location in self._warned:
            return
        for low, high in pairwise(sorted(filter(is_ground, terms), key=standard_order())):
            if problog_order(low) > problog_order(high):
                self._warned.add(location)
                self._monitor.warn(
                    f"{brief(low)} comes before {brief(high)} here, as in Prolog, but ProbLog orders "
                    "them by their text and may answer differently",
                    location,
                )
                return


class Context:
    """If it `keeps_relevant`, an uncertain predicate's answer keeps its rules even if it always holds.

    If it `forgives`, a built-in that rejects its arguments just fails.
    """

    def __init__(
        self, database: Database, monitor: Monitor, keeps_relevant: bool = False, forgives: bool = False
    ) -> None:
        self.database = database
        self.monitor = monitor
        self.keeps_relevant = keeps_relevant
        self.forgives = forgives
        self.order = TermOrder(monitor)
        self.growth = Growth(database.program, database.options.max_growth)

    def keeps(self, predicate: Indicator) -> bool:
        return self.keeps_relevant and self.database.graph.is_uncertain(predicate)

    def check_negation(self, written: Term, site: Site, bindings: Bindings) -> None:
        """Warn of each named variable that a negation reads while it is unbound."""
        for variable in () if site.in_library else unbound_in([written], bindings):
            if not variable.name.startswith("_") and variable in outer_variables(arguments(written)):
                negation = site.location.at("\\+" if "\\+" in site.location.text else "not")
                self.monitor.warn(
                    f"{variable} is unbound at this negation, which therefore means 'for no {variable}'\n"
                    f"Bind it in an earlier goal, write _{variable} if this is meant, or use --herbrand.",
                    negation.at(variable.name),
                )
