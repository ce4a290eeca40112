"""The guard against grounding that cannot end.

A program has finitely many atoms unless recursion makes new terms: computed numbers, or structures
deeper than any in the text. So only those are counted, and a large finite program is never stopped.
"""

from collections import Counter
from functools import cached_property
from itertools import chain

from compile.errors import LimitError
from compile.graphs.components import reachable
from compile.source import Location
from plp.grounding.auxiliary import public_name
from plp.language.dependencies import dependencies, recursive_components
from plp.language.printing import show_indicator
from plp.language.program import Program
from plp.language.terms import Indicator, Struct, Term, indicator, split_sign

NEW_TERM = 10  # what a new term costs, where computing a known number again costs 1
COPIES = 4
SLACK = 3  # calls wrap the text's terms a little, even in a finite program


class Growth:
    def __init__(self, program: Program, limit: int) -> None:
        self.limit = limit
        self._program = program
        self._spent: Counter[Indicator] = Counter()
        self._numbers: set[Term] = set()

    def computed(self, number: Term, clause_head: Term, location: Location) -> None:
        cost = 1 if number in self._numbers else NEW_TERM
        self._numbers.add(number)
        size = number.bit_length() >> 10 if type(number) is int else 0
        self._spend(cost * (1 + size), clause_head, location, "numbers")

    def constructed(self, clause_head: Term, location: Location) -> None:
        """A clause has made a new structure. Trees multiply so fast that their depth would show too late."""
        self._spend(NEW_TERM, clause_head, location, "terms")

    def built(self, atom: Term, location: Location) -> None:
        if type(atom) is Struct and atom.depth > SLACK and atom.depth > self._written_depth + SLACK:
            copied = 0 if atom.ground else COPIES * atom.depth  # an open term is copied at each step
            self._spend(NEW_TERM + copied, atom, location, "terms")

    def exceeded(self, cause: str, location: Location) -> LimitError:
        return LimitError(
            f"{cause}, past the limit of {self.limit:,}\n"
            "Give the recursion a bound. If it does end, raise the limit with --max-growth.",
            location,
        )

    def _spend(self, cost: int, atom: Term, location: Location, what: str) -> None:
        name, arity = indicator(atom)
        predicate = public_name(name), arity
        self._spent[predicate] += cost
        if self._spent[predicate] > NEW_TERM * (self.limit + 1):
            if culprit := self._drivers[predicate] if predicate in self._drivers else self._caller(location):
                cause = f"{show_indicator(culprit)} keeps growing: it makes ever more {what}"
                raise self.exceeded(cause, location)
            self._spent[predicate] = 0

    def _caller(self, location: Location) -> Indicator:
        """The user's predicate to blame for what the library makes, or a goal of no predicate."""
        clause = next(c for c in self._program.clauses if c.location == location)
        predicate = indicator(split_sign(clause.heads[0])[0]) if clause.heads else (":-", 1)
        return self._drivers.get(predicate) or predicate

    @cached_property
    def _written_depth(self) -> int:
        terms = chain.from_iterable((*clause.heads, *clause.body) for clause in self._program.clauses)
        return max((term.depth for term in terms if type(term) is Struct), default=0)

    @cached_property
    def _drivers(self) -> dict[Indicator, Indicator | None]:
        """For each of the user's predicates, a recursive one that calls it, if there is any."""
        graph = dependencies(self._program)
        drivers: dict[Indicator, Indicator | None] = dict.fromkeys(graph)

        def undriven(predicate: Indicator) -> list[Indicator]:
            return [edge.on for edge in graph.get(predicate, ()) if not drivers.get(edge.on)]

        for component in recursive_components(graph):
            drivers |= dict.fromkeys(reachable(component, undriven), component[0])
            drivers |= {member: member for member in component}
        return drivers
