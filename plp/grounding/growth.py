"""The guard against grounding that cannot end.

A program has finitely many atoms unless recursion makes new terms: computed numbers, or structures
deeper than any in the text. So only those are counted, and a large finite program is never stopped.
A recursion that makes them is also stopped after too much work, since each may take longer than the last.

The limit rises with the data that a recursion may be walking: the clauses, the longest list, and the steps of
a count towards a bound. It does not rise for what merely ends, such as the 2^n lists of n coins.
"""

from collections import Counter
from collections.abc import Container, Iterable
from functools import cached_property
from itertools import chain
from typing import Any

from compile.errors import LimitError
from compile.graphs.components import reachable
from compile.source import Location
from plp.grounding.auxiliary import public_name
from plp.language.arithmetic import MAX_BITS
from plp.language.dependencies import Dependency, dependencies, recursive_components
from plp.language.goals import calls
from plp.language.printing import show_indicator
from plp.language.program import Clause, FactTable, Program
from plp.language.terms import Indicator, Struct, Term, Var, arguments, indicator, split_sign

NEW_TERM_COST = 10  # what a new term costs, where computing a known number again costs 1
COPY_COST = 4
LONG_LIST = 30  # a shorter list would add too little to the limit to be worth noting
DEPTH_SLACK = 3  # calls wrap the text's terms a little, even in a finite program
STEPS_PER_TERM = 50  # of compiled clauses, for each new term that the limit allows
DELEGATION_STEPS = 15  # steps, for a goal that a compiled clause hands to the resolver
BOUNDED_FACTOR = 100  # from one `between`, likewise: it always ends, so it may go much further than recursion
TERMS_PER_COUNT = 5  # new terms, for each step of a count towards a bound

_ASCENDING = {
    ("<", 2): 1,
    ("=<", 2): 1,
    (">", 2): -1,
    (">=", 2): -1,
}  # the step that puts the lesser side first


class Growth:
    def __init__(self, program: Program, limit: int) -> None:
        self.limit = limit
        self.numbers: set[Term] = set()  # computing one of these again is no growth
        self.made = 0  # new numbers and structures
        self.work = 0  # in steps: that of `between`, and of the resolver for compiled clauses
        self._program = program
        self._spent: Counter[Indicator] = Counter()
        self._earned: dict[Indicator, int] = {}  # the new terms that are allowed past the usual limit
        self._longest = 0  # of the lists that have been made outside any recursion without a bound
        self.structures: dict[tuple[Any, ...], Term] = {}  # each is made once, and then shared

    def computed(self, number: Term, clause_head: Term, location: Location) -> None:
        is_new = number not in self.numbers
        self.numbers.add(number)
        self.made += is_new
        size = number.bit_length() if type(number) is int else 0
        if size > MAX_BITS:
            raise LimitError(f"this computes a number of more than {MAX_BITS:,} bits", location)
        self._spend((NEW_TERM_COST if is_new else 1) * (1 + (size >> 10)), clause_head, location, "numbers")

    def between(self, low: Term, high: Term) -> range | None:
        """The numbers from one to another, which are then no longer new. None unless they are few enough."""
        if type(low) is not int or type(high) is not int or high - low > BOUNDED_FACTOR * self.limit:
            return None
        numbers = range(low, high + 1)
        self.work += len(numbers)
        self.numbers.update(numbers)
        return numbers

    def structure(self, clause_head: Term, location: Location, parts: tuple[Any, ...]) -> Term:
        """Add to the `structures` one that a clause has put together from a name and ground arguments."""
        term = self.structures[parts] = Struct(parts[0], parts[1:])
        self.made += 1
        if term.depth >= DEPTH_SLACK:
            self.constructed(clause_head, location)
            self.note_list(term.depth, clause_head)
        return term

    def note_list(self, length: int, clause_head: Term) -> None:
        if length > max(self._longest, LONG_LIST) and self._is_bounded(_predicate(clause_head)):
            self._longest = length

    def delegated(self, values: Iterable[Term]) -> None:
        """The resolver has given a compiled clause these values. It may have copied any deep ones."""
        self.work += DELEGATION_STEPS
        for value in values:
            if (
                type(value) is Struct
                and value.depth > DEPTH_SLACK
                and value.depth > self._written_depth + DEPTH_SLACK
            ):
                self.made += 1
                self.work += COPY_COST * value.depth

    def check_work(self, steps: int, clause_head: Term, location: Location) -> None:
        """A recursion has taken so many steps, and is still making new terms."""
        predicate = _predicate(clause_head)
        if steps <= STEPS_PER_TERM * self._allowance or self._is_bounded(predicate):
            return
        if steps > STEPS_PER_TERM * (self._allowance + self._room(predicate)):
            cause = f"{show_indicator(predicate)} keeps growing: it works ever longer on new terms"
            raise self.exceeded(cause, location)

    def constructed(self, clause_head: Term, location: Location) -> None:
        """A clause has made a new structure. Trees multiply so fast that their depth would show too late."""
        self._spend(NEW_TERM_COST, clause_head, location, "terms")

    def built(self, atom: Term, location: Location) -> None:
        if (
            type(atom) is Struct
            and atom.depth > DEPTH_SLACK
            and atom.depth > self._written_depth + DEPTH_SLACK
        ):
            is_copied = not atom.ground and atom.depth > self._longest + DEPTH_SLACK
            copied = COPY_COST * atom.depth * is_copied  # an open term is copied at each step
            self._spend(NEW_TERM_COST + copied, atom, location, "terms")

    def release(self) -> None:
        self.numbers.clear()
        self.structures.clear()

    def exceeded(self, cause: str, location: Location) -> LimitError:
        return LimitError(
            f"{cause}, past the limit of {self.limit:,}\n"
            "Give the recursion a bound. If it does end, raise the limit with --max-growth.",
            location,
        )

    def _spend(self, cost: int, atom: Term, location: Location, what: str) -> None:
        predicate = _predicate(atom)
        self._spent[predicate] += cost
        if self._spent[predicate] > NEW_TERM_COST * (self._allowance + self._earned.get(predicate, 0)):
            self._review(predicate, location, what)

    def _review(self, predicate: Indicator, location: Location, what: str) -> None:
        """Refuse a predicate that has reached its limit, unless that has risen by a good part meanwhile."""
        culprit = self._drivers[predicate] if predicate in self._drivers else self._caller(location)
        if culprit is None:
            self._spent[predicate] = 0
        elif (room := self._room(culprit)) > 1.25 * self._earned.get(predicate, 0):
            self._earned[predicate] = room
        elif self._is_bounded(culprit):
            raise LimitError(
                f"{show_indicator(culprit)} ends, but makes too many {what} for the limit of {self.limit:,}\n"
                "Let its arguments keep less, such as a count in place of a list, or raise the limit with "
                "--max-growth.",
                location,
            )
        else:
            raise self.exceeded(
                f"{show_indicator(culprit)} keeps growing: it makes ever more {what}", location
            )

    def _room(self, predicate: Indicator) -> int:
        """The further terms that the data allows. Taking each item out of a list makes its length squared."""
        room = max(self._written_depth - DEPTH_SLACK, self._longest) ** 2
        if self._is_bounded(predicate):
            room += TERMS_PER_COUNT * max((abs(n) for n in self.numbers if type(n) is int), default=0)
        return min(room, BOUNDED_FACTOR * self.limit)

    def _is_bounded(self, predicate: Indicator) -> bool:
        """Whether it is the user's, and every recursion that leads to it counts towards a bound."""
        return predicate in self._graph and predicate not in self._unbounded

    def _caller(self, location: Location) -> Indicator:
        """The user's predicate to blame for what the library makes, or a goal of no predicate."""
        clause = next(c for c in self._program.outline if c.location == location)
        predicate = indicator(split_sign(clause.heads[0])[0]) if clause.heads else (":-", 1)
        return self._drivers.get(predicate) or predicate

    @cached_property
    def _allowance(self) -> int:
        """A recursion may walk the program's own data, however much there is."""
        return self.limit + len(self._program.clauses)

    @cached_property
    def _written_depth(self) -> int:
        terms = chain.from_iterable((*clause.heads, *clause.body) for clause in self._program.outline)
        rows = (row for part in self._program.parts if isinstance(part, FactTable) for row in part.rows)
        depths = chain(map(_depth, terms), (1 + _depth(arg) for row in rows for arg in row))
        return max(depths, default=0)

    @cached_property
    def _graph(self) -> dict[Indicator, list[Dependency]]:
        return dependencies(self._program)

    @cached_property
    def _unbounded(self) -> set[Indicator]:
        cycles = {member: cycle for cycle in map(set, recursive_components(self._graph)) for member in cycle}
        roots = [
            predicate
            for clause in self._program.outline
            for predicate in (indicator(split_sign(head)[0]) for head in clause.heads)
            if predicate in cycles and not _ends(clause, cycles[predicate])
        ]
        return set(reachable(roots, lambda caller: [edge.on for edge in self._graph.get(caller, ())]))

    @cached_property
    def _drivers(self) -> dict[Indicator, Indicator | None]:
        """For each of the user's predicates, a recursive one that calls it, if there is any."""
        graph = self._graph
        drivers: dict[Indicator, Indicator | None] = dict.fromkeys(graph)

        def undriven(predicate: Indicator) -> list[Indicator]:
            return [edge.on for edge in graph.get(predicate, ()) if not drivers.get(edge.on)]

        for component in recursive_components(graph):
            drivers |= dict.fromkeys(reachable(component, undriven), component[0])
            drivers |= {member: member for member in component}
        return drivers


def _ends(clause: Clause, cycle: Container[Indicator]) -> bool:
    """Whether a clause stays out of a recursion, or steps a number towards one that it is compared with."""
    goals = [call.goal for call in calls(clause.body)]
    if not any(type(goal) is Var or indicator(goal) in cycle for goal in goals):
        return True
    sides = [arguments(g)[:: _ASCENDING[indicator(g)]] for g in goals if indicator(g) in _ASCENDING]
    for goal in goals:
        match goal:
            case Struct(name="is", args=(new, Struct(name="+" | "-" as sign, args=(old, int(step))))) if (
                step > 0
            ):
                if any(pair[sign == "-"] in (old, new) for pair in sides):
                    return True
    return False


def _predicate(atom: Term) -> Indicator:
    name, arity = indicator(atom)
    return public_name(name), arity


def _depth(term: Term) -> int:
    return term.depth if type(term) is Struct else 0
