"""One step of top-down evaluation, as far as it is the same for the resolver and for `findall`."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from compile.errors import InputError, LimitError, PlpError
from compile.monitor import Monitor
from compile.source import Location
from plp.grounding.auxiliary import DOMAIN, NONE, OPEN
from plp.grounding.database import LIBRARY, Database, Definition
from plp.grounding.growth import Growth
from plp.language.builtins.primitives import RELATIONS, TESTS, Unbound
from plp.language.dialect import problog_order
from plp.language.goals import TERM_COMPARISONS, add_arguments, indicators, outer_variables
from plp.language.printing import show, show_indicator
from plp.language.terms import (
    NIL,
    Indicator,
    Struct,
    Term,
    Var,
    arguments,
    indicator,
    is_callable,
    is_ground,
    operands,
    split_list,
    variables,
)
from plp.language.unification import Bindings, standard_order, substitute, unify, walk

NUMBERS_PER_GROWTH = 100  # `between` always ends, so it may go much further than recursion
_COMPUTING = {("is", 2), ("succ", 2), ("plus", 3)}
_ORDERING = indicators("@</2 @>/2 @=</2 @>=/2 compare/3 sort/2")


class Site(NamedTuple):
    """The clause that a goal is written in. For a library's goal, the place is that of the user's call."""

    head: Term
    location: Location
    in_library: bool = False

    def enter(self, head: Term, location: Location) -> "Site":
        return Site(head, self.location, True) if location.source is LIBRARY else Site(head, location)


Goals: TypeAlias = "tuple[Term, Site, Goals] | None"  # a linked list, so that branches share their tail


def push(goals: Sequence[Term], site: Site, rest: Goals) -> Goals:
    for goal in reversed(goals):
        rest = goal, site, rest
    return rest


class Steps:
    def __init__(self, database: Database, monitor: Monitor) -> None:
        self.database = database
        self.growth = Growth(database.program, database.options.max_growth)
        self._monitor = monitor
        self._reordered: set[Location] = set()  # the clauses that `_check_dialect` has warned of

    def definition(self, predicate: Indicator, site: Site) -> Definition:
        found = self.database.definition(predicate, site.location)
        if not site.in_library and (caveat := self.database.caveat(predicate)):
            self._monitor.warn(caveat, site.location.at(predicate[0]))
        return found

    def expand(self, goal: Term, site: Site, bindings: Bindings) -> list[list[Term]] | None:
        """The alternative goal lists that a control construct stands for. None for any other goal."""
        match walk(goal, bindings):
            case Struct(name=",", args=(_, _)) as conjunction:
                return [operands(conjunction, ",")]
            case Struct(name=";", args=(_, _)) as disjunction:
                return [[branch] for branch in operands(disjunction, ";")]
            case Struct(name="call", args=(closure, *extra)):
                return [[add_arguments(self._callable(closure, site, bindings), extra)]]
            case Struct(name="forall", args=(cases, test)) if ("forall", 2) not in self.database.own:
                return [[Struct(NONE, (Struct(",", (cases, Struct(NONE, (test,)))),))]]
            case Struct(name="$member", args=(item, items)) if (
                split_list(substitute(items, bindings))[1] != NIL
            ):
                return [[Struct("$search", (item, items))]]
        self._callable(goal, site, bindings)
        return None

    def is_primitive(self, predicate: Indicator) -> bool:
        known = predicate in TESTS or predicate in RELATIONS or predicate[0] in (DOMAIN, OPEN, "$member")
        return known and predicate not in self.database.own

    def solve(self, written: Term, goal: Term, goals: Goals, bindings: Bindings) -> list[Bindings]:
        """The new bindings for each solution of a primitive, which heads `goals`."""
        assert goals
        site, predicate, args = goals[1], indicator(goal), arguments(goal)
        try:
            if predicate in TERM_COMPARISONS and not is_ground(goal):
                self._check_order(written, goal, goals, bindings)
            if predicate in _ORDERING:
                self._check_dialect(goal, site)
            if predicate in TESTS:
                return [{}] if TESTS[predicate](*args) else []
            solutions = []
            for left, right in self._pairs(written, goal, site):
                if predicate in _COMPUTING:
                    self.growth.computed(right, site.head, site.location)
                solution: Bindings = {}
                if unify(left, right, solution):
                    solutions.append(solution)
            return solutions
        except Unbound as error:
            needed = [arguments(walk(written, bindings))[position] for position in error.positions]
            raise _unbound(needed, predicate, goals, bindings) from None
        except LimitError as error:
            raise LimitError(error.message, error.location or site.location.at(predicate[0])) from None
        except PlpError as error:
            if error.location:
                raise
            raise type(error)(f"{error.message}, in {_brief(goal)}", site.location.at(predicate[0])) from None

    def check_negation(self, written: Term, site: Site, bindings: Bindings) -> None:
        if indicator(written)[0] != NONE and not site.in_library:
            for variable in _free([written], bindings):
                if not variable.name.startswith("_") and variable in outer_variables(arguments(written)):
                    self._monitor.warn(
                        f"{variable} is unbound at this negation, which therefore means 'for no {variable}'\n"
                        f"Bind it in an earlier goal, write _{variable} if this is meant, or use --herbrand.",
                        _at_negation(site.location).at(variable.name),
                    )

    def _callable(self, goal: Term, site: Site, bindings: Bindings) -> Term:
        value = walk(goal, bindings)
        if type(value) is Var:
            name = goal.name if type(goal) is Var else value.name
            raise InputError(f"the goal {name} is an unbound variable", site.location.at(name))
        if not is_callable(value):
            raise InputError(f"{show(value)} is not a goal", site.location)
        return value

    def _pairs(self, written: Term, goal: Term, site: Site) -> Iterator[tuple[Term, Term]]:
        (name, arity), args = indicator(goal), arguments(goal)
        if name == "$member":
            return ((args[0], item) for item in split_list(args[1])[0])
        if name in (DOMAIN, OPEN):
            return self._over_constants(arguments(written)[0], args[0], site, warn=name == OPEN)
        match goal:
            case Struct(name="between", args=(int(low), int(high), Var())):
                self._check_count(high - low, goal, site)
            case Struct(name="length" | "functor", args=(Var(), *_, int(size))):
                self._check_count(size, goal, site)
        return iter(RELATIONS[name, arity](*args))

    def _check_count(self, count: int, goal: Term, site: Site) -> None:
        if count > NUMBERS_PER_GROWTH * self.growth.limit:
            raise self.growth.exceeded(f"{_brief(goal)} makes too many terms", site.location)

    def _over_constants(
        self, written: Term, value: Term, site: Site, warn: bool
    ) -> Iterator[tuple[Term, Term]]:
        if type(value) is not Var:
            return iter([(value, value)])
        if warn:
            self._monitor.warn(
                f"{show(written)} is unbound when this probabilistic fact is called, so it ranges over the "
                f"program's {len(self.database.constants):,} constants\nUse --herbrand if this is meant.",
                site.location.at(show(written)),
            )
        return ((value, constant) for constant in self.database.constants)

    def _check_dialect(self, goal: Term, site: Site) -> None:
        """Warn where ProbLog would order the terms of a comparison or a sort differently."""
        name, args = indicator(goal)[0], arguments(goal)
        terms = split_list(args[0])[0] if name == "sort" else args[-2:]
        if site.location not in self._reordered:
            for low, high in pairwise(sorted(filter(is_ground, terms), key=standard_order())):
                if problog_order(low) > problog_order(high):
                    self._reordered.add(site.location)
                    self._monitor.warn(
                        f"{_brief(low)} comes before {_brief(high)} here, as in Prolog, but ProbLog orders "
                        "them by their text and may answer differently",
                        site.location.at(name),
                    )
                    return

    def _check_order(self, written: Term, goal: Term, goals: Goals, bindings: Bindings) -> None:
        """Refuse a comparison whose outcome a later goal could change."""
        assert goals
        left, right = arguments(goal)
        undecided = indicator(goal)[0].startswith("@") or unify(left, right, {})
        if undecided and left != right and not goals[1].in_library:
            bound_later = _bound_later(goals, bindings)
            early = [
                v for v in _free([written], bindings) if bound_later & set(_free([v], bindings, deep=True))
            ]
            if early:
                raise _unbound(early, indicator(goal), goals, bindings)


def _free(terms: Sequence[Term], bindings: Bindings, deep: bool = False) -> list[Var]:
    """The written variables that lack a ground value, or with `deep`, the variables in their values."""
    if deep:
        return variables(*(substitute(term, bindings) for term in terms))
    return [variable for variable in variables(*terms) if not is_ground(substitute(variable, bindings))]


def _bound_later(goals: Goals, bindings: Bindings) -> set[Var]:
    """The variables that the rest of this clause passes to a goal that can bind them."""
    assert goals
    later, site, rest = [], goals[1], goals[2]
    while rest and rest[1] is site:
        later += [] if indicator(rest[0]) in TESTS else [rest[0]]
        rest = rest[2]
    return set(_free(outer_variables(later), bindings, deep=True))


def _unbound(needed: Sequence[Term], predicate: Indicator, goals: Goals, bindings: Bindings) -> InputError:
    assert goals
    site = goals[1]
    if site.in_library:
        return InputError(
            "a library predicate that this clause calls needs more arguments bound", site.location
        )
    variable = _free(needed, bindings)[0]
    if _bound_later(goals, bindings) & set(_free([variable], bindings, deep=True)):
        advice = f"Move it after the goal that binds {variable}."
    else:
        advice = f"Check the spelling of {variable}, and bind it in an earlier goal or in the call."
    cause = f"{variable} is unbound when {show_indicator(predicate)} is reached"
    return InputError(f"{cause}\n{advice}", site.location.at(predicate[0]))


def _at_negation(location: Location) -> Location:
    return location.at("\\+") if "\\+" in location.text else location.at("not")


def _brief(goal: Term) -> str:
    text = show(goal)
    return text if len(text) <= 60 else f"{text[:57]}..."
