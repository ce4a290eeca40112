"""Fusion: a list that one goal builds and others only walk is never made.

`rolls(N,L), sum_list(L,S)` has 6^N lists. But a predicate that stands for both goals can be defined by
unfolding a step of each, and folding the two goals that are left back into it:

    both(0, S, S).
    both(N, A, S) :- N > 0, roll(N,D), M is N-1, B is A+D, both(M, B, S).

That has a call for each N and running sum. This is the elimination of unnecessary variables (Proietti and
Pettorossi, 1995). Goals change places only where they share no unbound variable, so each is still called with
the same ones bound. If the list cannot be got rid of in a few steps, the clause is left as it is.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain, count

from plp.grounding.database import Database
from plp.grounding.datalog.branches import branches
from plp.language.builtins import BUILTINS
from plp.language.goals import map_goals
from plp.language.libraries import SYSTEM, libraries_of, library_clauses
from plp.language.terms import (
    CONS,
    Indicator,
    Struct,
    Term,
    Var,
    add_arguments,
    arguments,
    compound,
    indicator,
    is_callable,
    make_list,
    split_list,
    subterms,
    variables,
)
from plp.language.unification import Bindings, rename, substitute, unify, variant_key

MAX_STEPS = 200  # of unfolding, for one list and those in the clauses that it leads to, which may never end
MAX_NAMES = 8  # new predicates for one list, since the goals of a quicksort multiply and never come back
MAX_CLAUSES = 12  # of a predicate that is unfolded
STEPWISE = "stepwise_"  # starts the name of a library's clauses that are unfolded in place of a predicate

Rule = tuple[Term, list[Term]]  # a head and its goals


class _Unfused(Exception):
    """The list is needed after all."""


class Fuser:
    """Rewrites bodies. The predicates that it makes are `added`, and may be fused in their turn."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.added: dict[Indicator, list[Rule]] = {}
        self._steps: dict[Indicator, Iterator[int]] = {}  # the count that each of them goes on with

    def rewritten(self, goals: list[Term], head: Term, given: Collection[Var]) -> list[Term] | None:
        """The goals without one uncertain list. None if there is none to do without."""
        for tail in self._lists(goals, head):
            attempt = _Fusion(self, steps := self._steps.get(indicator(head), count()))
            with suppress(_Unfused):
                changed = attempt.eliminated(tail, goals, head, given)
                if attempt.has_folded:
                    self.added |= attempt.added
                    self._steps |= dict.fromkeys(attempt.added, steps)
                    self.database.graph.add_uncertain(attempt.added)
                    return changed
        return None

    def rules(self, goal: Term) -> list[Rule] | None:
        """The clauses for a goal that may be unfolded. A probabilistic one needs its own instances."""
        name, arity = predicate = indicator(goal)
        if predicate in self.added:
            return self.added[predicate]
        if predicate not in self.database.redefined:
            is_known = name.startswith(SYSTEM) or predicate in BUILTINS or any(libraries_of(predicate))
            short = name.removeprefix(SYSTEM).rpartition(".")[2]
            return _library_rules("lists", "apply").get((short, arity)) if is_known else None
        own = self.database.own.get(predicate)
        if not own or own.tables or own.has_choice or len(own.written) > MAX_CLAUSES:
            return None
        return [(entry.head, list(entry.clause.body)) for entry in own.written]

    def _lists(self, goals: list[Term], head: Term) -> Iterator[Var]:
        """The variables of a body alone in which an uncertain goal builds a list."""
        seen = set(variables(head))
        for goal in goals:
            for position, tail in enumerate(split_list(arg)[1] for arg in arguments(goal)):
                is_new = type(tail) is Var and tail not in seen
                if (
                    is_new
                    and self._builds(goal, position, set())
                    and self.database.graph.calls_uncertain(goal)
                ):
                    yield from variables(tail)
            seen.update(variables(goal))

    def _builds(self, goal: Term, position: int, seen: set[tuple[Indicator, int]]) -> bool:
        if (indicator(goal), position) in seen:
            return False
        seen.add((indicator(goal), position))
        for head, body in self.rules(goal) or ():
            if indicator(arg := arguments(head)[position]) == (CONS, 2):
                return True
            for part in (part for part in subterms(*body) if type(arg) is Var and arg in arguments(part)):
                is_cell = indicator(part) == ("=", 2) and (CONS, 2) in map(indicator, arguments(part))
                if is_cell or self._builds(part, arguments(part).index(arg), seen):
                    return True
        return False


@cache
def _library_rules(*libraries: str) -> dict[Indicator, list[Rule]]:
    found: dict[Indicator, list[Rule]] = {}
    for clause in chain.from_iterable(map(library_clauses, libraries)):
        found.setdefault(indicator(clause.heads[0]), []).append((clause.heads[0], list(clause.body)))
    same = Var("_")
    stepwise = {
        (name.removeprefix(STEPWISE), n): rules for (name, n), rules in found.items() if STEPWISE in name
    }
    return found | stepwise | {("=", 2): [(Struct("=", (same, same)), [])]}


class _Fusion:
    """One attempt, on one list."""

    def __init__(self, fuser: Fuser, steps: Iterator[int]) -> None:
        self.added: dict[Indicator, list[Rule]] = {}
        self.has_folded = False  # whether a new predicate calls itself, without which it saves nothing
        self._database, self._rules = fuser.database, fuser.rules
        self._names: dict[Term, str] = {}  # of the new predicates, by the goals that they stand for
        self._steps = steps

    def eliminated(self, tail: Var, goals: list[Term], head: Term, given: Collection[Var]) -> list[Term]:
        """The goals, with one call in place of those that have the list."""
        before, block, after = _gathered(goals, tail, given)
        shared = set(variables(head, *before, *after))
        values: Bindings = {}
        block = self._generalised(block, tail, {*given, *variables(*before)}, values)
        parameters = [variable for variable in variables(*block) if variable in shared or variable in values]
        key = variant_key(make_list([make_list(parameters), *map(self._canonical, block)]))
        if key in self._names:
            self.has_folded = True
        elif len(self._names) >= MAX_NAMES:
            raise _Unfused
        else:
            name = self._names[key] = self._database.new_name("fused")
            new, rules = compound(name, parameters), self.added.setdefault((name, len(parameters)), [])
            can_walk = any(self._step(block, place, tail, False) for place in range(1, len(block)))
            for bindings, body in [(Bindings(), block[:1])] if can_walk else self._unfoldings(block[0]):
                rules += self._advanced(bindings, new, [*body, *block[1:]], tail)
        return [*before, substitute(compound(self._names[key], parameters), values), *after]

    def _canonical(self, goal: Term) -> Term:
        """A goal by the one name of its clauses, since a library's predicate has several."""
        rules = indicator(goal) not in self._database.redefined and self._rules(goal)
        return compound(SYSTEM + indicator(rules[0][0])[0], arguments(goal)) if rules else goal

    def _advanced(self, bindings: Bindings, head: Term, goals: list[Term], items: Term) -> Iterator[Rule]:
        """The clauses for a body, once each goal has walked as much of the list as has been built."""
        if next(self._steps) >= MAX_STEPS:
            raise _Unfused
        head, items = substitute(head, bindings), substitute(items, bindings)
        goals, tail = [map_goals(substitute(goal, bindings), _direct) for goal in goals], split_list(items)[1]
        places = [place for place, goal in enumerate(goals) if tail in variables(goal)]
        if type(tail) is not Var or tail in variables(head) or not places:
            yield head, goals
            return
        for place in places:
            if (ways := self._step(goals, place, tail, is_first=place == places[0])) is not None:
                for more, body in ways:
                    yield from self._advanced(more, head, [*goals[:place], *body, *goals[place + 1 :]], items)
                return
        yield head, self.eliminated(tail, goals, head, ())

    def _step(
        self, goals: list[Term], place: int, tail: Var, is_first: bool
    ) -> list[tuple[Bindings, list[Term]]] | None:
        """The ways to unfold a goal that has the list. None if it builds the list, or waits for more."""
        goal = goals[place]
        if (alternatives := branches([goal], on_any_condition=True)) is None:
            raise _Unfused
        if alternatives != [[goal]]:
            return [({}, body) for body in alternatives]
        if is_first:
            return list(self._unfoldings(goal)) if indicator(goal) == ("=", 2) else None
        has_item = any(type(arg) is Struct and split_list(arg)[1] is tail for arg in arguments(goal))
        if not (rules := self._rules(goal)) or not (has_item or len(rules) == 1):
            return None
        ways = list(self._unfoldings(goal))
        if any(type(substitute(tail, bindings)) is not Var for bindings, _ in ways):
            return None
        earlier = [v for v in variables(goal) if v is not tail and v in variables(*goals[:place])]
        if all(_leaves_alone(bindings, earlier, variables(goal)) for bindings, _ in ways):
            return ways
        # A head must not bind what an earlier goal has, which would then be called with more bound.
        copies: Bindings = {variable: Var("_") for variable in earlier}
        equations: list[Term] = [Struct("=", pair) for pair in copies.items()]
        return [(more, equations + body) for more, body in self._unfoldings(substitute(goal, copies))]

    def _unfoldings(self, goal: Term) -> Iterator[tuple[Bindings, list[Term]]]:
        if (rules := self._rules(goal)) is None:
            raise _Unfused
        for head, body in rules:
            (args, *goals), bindings = (
                arguments(rename(Struct("", (make_list(arguments(head)), *body)))),
                Bindings(),
            )
            if unify(args, make_list(arguments(goal)), bindings):
                yield bindings, goals

    def _generalised(self, block: list[Term], tail: Var, bound: set[Var], values: Bindings) -> list[Term]:
        """The goals with variables for their other arguments, so that the next step may give the same."""

        def general(term: Term, others: Sequence[Term]) -> Term:
            items, end = split_list(term)
            if items and end is tail:
                return make_list([general(item, others) for item in items], tail)
            passed_on = set(variables(term)).intersection(variables(*others)) - bound
            if type(term) is Var or passed_on or tail in variables(term):
                return term
            values[variable := Var("_")] = term
            return variable

        found = []
        for place, goal in enumerate(block):
            rules, args, others = (
                self._rules(goal) or [],
                arguments(goal),
                [*block[:place], *block[place + 1 :]],
            )
            # One clause alone is no recursion, and the first argument in library(apply) is a closure.
            kept = len(args) if len(rules) < 2 else int(indicator(rules[0][0]) in _library_rules("apply"))
            args = (*args[:kept], *(general(arg, others) for arg in args[kept:]))
            found.append(compound(indicator(goal)[0], args))
        return found


def _direct(goal: Term) -> Term:
    """A library's goal in the form that can be compiled."""
    (name, arity), args = indicator(goal), arguments(goal)
    if name == "call" and arity > 1 and is_callable(args[0]):
        return add_arguments(args[0], args[1:])
    return compound("is", args) if name == f"{SYSTEM}is" else goal


def _leaves_alone(bindings: Bindings, protected: Sequence[Var], unknowns: Sequence[Var]) -> bool:
    """Whether the bindings at most rename some variables, and keep them apart from the others."""
    images = [substitute(variable, bindings) for variable in unknowns]
    parts = [part for image in images for part in variables(image)]
    pairs = zip(unknowns, images, strict=True)
    return all(type(image) is Var and parts.count(image) == 1 for v, image in pairs if v in protected)


def _gathered(
    goals: list[Term], tail: Var, given: Collection[Var]
) -> tuple[list[Term], list[Term], list[Term]]:
    """The goals that go before those that have the list, those, and the goals that go after them."""
    first, *_, last = [place for place, goal in enumerate(goals) if tail in variables(goal)] * 2
    before, block, after = goals[:first], list[Term](), list[Term]()
    early, inner, late = {*given, *variables(*before)}, set[Var](), set[Var]()
    for goal in goals[first : last + 1]:
        new = set(variables(goal)) - early
        if tail in new:
            if new & late:
                raise _Unfused  # it needs what is worked out only once the list is complete
            block.append(goal)
            inner |= new
        elif new & (inner | late):
            after.append(goal)
            late |= new - inner
        else:
            before.append(goal)
            early |= new
    return before, block, after + goals[last + 1 :]
