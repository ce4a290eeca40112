"""Goals as formulas of two-variable logic: an atom is true just if the body of one of its clauses is.

Only the two names x and y are ever in use. A rule may have more variables, if a name is free for each of
them by the time that it is needed, as along a chain.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple, TypeAlias

from backends.lifted.two_variable.diagrams import FALSE, TRUE, Formula
from backends.lifted.two_variable.logic import Coin, Listed, Logic, Same, X, Y
from compile.source import Location
from plp.language.goals import outer_variables
from plp.language.printing import show
from plp.language.program import Clause
from plp.language.terms import (
    NOT,
    Indicator,
    Term,
    Var,
    arguments,
    indicator,
    operands,
    split_sign,
    variables,
)
from plp.lifted.forms import Obstacle
from plp.lifted.two_variable.populations import BETWEEN, is_fact, range_of
from plp.lifted.two_variable.rules import EQUALITIES, TRUTHS

Names: TypeAlias = Mapping[Var, int]  # whether each variable in scope is x or y

_SLOTS = Var("x"), Var("y")  # x and y among constants, which may be integers too
_NAME_OF = dict(zip(_SLOTS, (X, Y), strict=True))


class _Conjunct(NamedTuple):
    needs: Sequence[Var]
    formula: Callable[[Names], Formula]


class Translation:
    def __init__(self, logic: Logic, clauses: Mapping[Indicator, Sequence[Clause]], herbrand: bool) -> None:
        self._logic, self._clauses, self._herbrand = logic, clauses, herbrand
        self._atoms: dict[tuple[Indicator, tuple[Term, ...]], Formula] = {}
        self._open: dict[Indicator, set[int]] = {}
        self._coins: dict[Clause, list[Coin]] = {}
        self._listed: dict[Hashable, Listed] = {}

    def sentences(self, goal: Term, place: Location) -> list[Formula]:
        """A formula for each conjunct of a ground goal."""
        return [self._goal(part, place, {}) for part in operands(goal, ",")]

    def _goal(self, goal: Term, place: Location, names: Names) -> Formula:
        logic, predicate = self._logic, indicator(goal)
        if predicate == (NOT, 1):
            return logic.negation(self._body(operands(arguments(goal)[0], ","), place, names))
        if predicate == (";", 2):
            formula = FALSE
            for branch in operands(goal, ";"):
                formula = logic.either(formula, self._body(operands(branch, ","), place, names))
            return formula
        if predicate in TRUTHS:
            return TRUE if TRUTHS[predicate] else FALSE
        terms = tuple(_SLOTS[names[term]] if type(term) is Var else term for term in arguments(goal))
        if predicate in EQUALITIES:
            return self._equal(*terms) if EQUALITIES[predicate] else logic.negation(self._equal(*terms))
        if predicate == BETWEEN:
            integers = range_of(goal) or ()
            return self._among(integers, lambda: dict.fromkeys(integers, Fraction(1)), terms[2])
        return self._call(goal, terms, place)

    def _body(self, goals: Sequence[Term], place: Location, names: Names, *more: _Conjunct) -> Formula:
        uses = Counter([*names, *(v for goal in goals for v in variables(goal))])
        uses.update(variable for conjunct in more for variable in conjunct.needs)
        conjuncts = []
        for goal in goals:
            # These quantify for themselves the variables that occur nowhere else.
            encloses = indicator(goal) == (";", 2) or (indicator(goal) == (NOT, 1) and not self._herbrand)
            needs = [variable for variable in variables(goal) if not encloses or uses[variable] > 1]
            conjuncts.append(_Conjunct(needs, partial(self._goal, goal, place)))
        return self._quantified([*conjuncts, *more], place, names)

    def _quantified(self, conjuncts: Sequence[_Conjunct], place: Location, names: Names) -> Formula:
        """Some values of the variables that have no name make all the conjuncts true."""
        formula = TRUE
        for part in _linked(conjuncts, names):
            kept = {v: names[v] for conjunct in part for v in conjunct.needs if v in names}
            nearest = sorted(part, key=lambda conjunct: kept.keys().isdisjoint(conjunct.needs))
            variable = next((v for conjunct in nearest for v in conjunct.needs if v not in kept), None)
            if variable is None:
                formula = self._logic.both(formula, part[0].formula(kept))
                continue
            name = next((name for name in (X, Y) if name not in kept.values()), None)
            if name is None:
                raise Obstacle(
                    f"a rule must need only two variables at a time, but {variable} is a third", place
                )
            inner = self._quantified(part, place, {**kept, variable: name})
            formula = self._logic.both(formula, self._logic.exists(name, inner))
        return formula

    def _call(self, goal: Term, terms: tuple[Term, ...], place: Location) -> Formula:
        """A constant that a variable of a head could take is passed as x or y, and put in afterwards.

        That way a clause's coin is one atom, whether it is reached for one constant or for all of them.
        """
        predicate = indicator(goal)
        takes = self._open_positions(predicate)
        constants = dict.fromkeys(t for at, t in enumerate(terms) if at in takes and type(t) is not Var)
        free = [slot for slot in _SLOTS if slot not in terms]
        if len(constants) > len(free):
            raise Obstacle(f"an atom must be about two constants at most, unlike {show(goal)}", place)
        slots = dict(zip(constants, free, strict=False))
        key = predicate, tuple(slots.get(t, t) if at in takes else t for at, t in enumerate(terms))
        if key not in self._atoms:
            self._atoms[key] = self._completion(*key)
        formula = self._atoms[key]
        for constant, slot in reversed(slots.items()):
            formula = self._logic.instance(_NAME_OF[slot], constant, formula)
        return formula

    def _open_positions(self, predicate: Indicator) -> set[int]:
        if predicate not in self._open:
            heads = (atom for clause in self._clauses[predicate] for atom, _, _ in _heads(clause, predicate))
            found = {at for head in heads for at, term in enumerate(arguments(head)) if type(term) is Var}
            self._open[predicate] = {0} if predicate[1] == 1 else found
        return self._open[predicate]

    def _completion(self, predicate: Indicator, terms: tuple[Term, ...]) -> Formula:
        """Some clause causes the atom, and no negated head inhibits it."""
        logic, slots = self._logic, [slot for slot in _SLOTS if slot in terms]
        logic.spend(len(self._clauses[predicate]))
        derived, chances = {True: FALSE, False: FALSE}, dict[Hashable, Fraction]()
        for clause in self._clauses[predicate]:
            if len(slots) == 1 and is_fact(clause) and (predicate[1] == 1 or not clause.labels):
                pairs = list(zip(terms, arguments(clause.heads[0]), strict=True))
                value = dict(pairs)[slots[0]]
                if all(given == (value if term is slots[0] else term) for term, given in pairs):
                    chance = clause.distribution.probabilities[0] if clause.distribution else Fraction(1)
                    chances[value] = 1 - (1 - chances[value]) * (1 - chance) if value in chances else chance
                continue
            for head, position, positive in _heads(clause, predicate):
                derived[positive] = logic.either(
                    derived[positive], self._clause(clause, head, position, terms)
                )
        if chances:
            key = predicate, tuple(None if term is slots[0] else term for term in terms)
            derived[True] = logic.either(derived[True], self._among(key, lambda: chances, slots[0]))
        return logic.both(derived[True], logic.negation(derived[False]))

    def _clause(self, clause: Clause, head: Term, position: int, terms: Sequence[Term]) -> Formula:
        matches, passed = TRUE, dict[Var, Term]()
        for argument, term in zip(arguments(head), terms, strict=True):
            expected = passed.setdefault(argument, term) if type(argument) is Var else argument
            matches = self._logic.both(matches, self._equal(expected, term))
        if matches == FALSE:
            return FALSE
        names = {variable: _SLOTS.index(slot) for variable, slot in passed.items()}
        choice = [self._choice(clause, position)] if clause.labels else []
        return self._logic.both(matches, self._body(clause.body, clause.location, names, *choice))

    def _choice(self, clause: Clause, position: int) -> _Conjunct:
        """An annotated disjunction tosses a coin for each head in turn, until one of them comes up."""
        assert clause.distribution
        instance = variables(*clause.heads, *outer_variables(clause.body))
        if len(instance) > 2:
            message = (
                f"a clause with a probability must have two variables at most, but this has {len(instance)}"
            )
            raise Obstacle(message, clause.location)
        if clause not in self._coins:
            self._coins[clause], left = [], Fraction(1)
            for chance in clause.distribution.probabilities:
                self._coins[clause].append(Coin(chance / left if left else left))
                left -= chance

        def chosen(names: Names) -> Formula:
            logic, on = self._logic, [names[variable] for variable in instance]
            *earlier, formula = (logic.atom(coin, *on) for coin in self._coins[clause][: position + 1])
            for toss in earlier:
                formula = logic.choose(toss, FALSE, formula)
            return formula

        return _Conjunct(instance, chosen)

    def _equal(self, left: Term, right: Term) -> Formula:
        if type(left) is Var and type(right) is Var:
            return self._logic.atom(Same(), _NAME_OF[left], _NAME_OF[right])
        for slot, constant in (left, right), (right, left):
            if type(slot) is Var:
                return self._logic.is_constant(_NAME_OF[slot], constant)
        return TRUE if left == right else FALSE

    def _among(
        self, key: Hashable, chances: Callable[[], Mapping[Hashable, Fraction]], term: Term
    ) -> Formula:
        if key not in self._listed:
            self._listed[key] = Listed(chances())
        if type(term) is Var:
            return self._logic.atom(self._listed[key], _NAME_OF[term])
        return self._logic.instance(X, term, self._logic.atom(self._listed[key], X))


def _heads(clause: Clause, predicate: Indicator) -> Iterator[tuple[Term, int, bool]]:
    """The atom, the position and the sign of each head that has this predicate."""
    for position, (atom, positive) in enumerate(map(split_sign, clause.heads)):
        if indicator(atom) == predicate:
            yield atom, position, positive


def _linked(conjuncts: Sequence[_Conjunct], names: Names) -> list[list[_Conjunct]]:
    """Group the conjuncts that share a variable with no name yet."""
    alone: list[list[_Conjunct]] = []
    parts: list[tuple[set[Var], list[_Conjunct]]] = []
    for conjunct in conjuncts:
        free, members = set(conjunct.needs).difference(names), [conjunct]
        if not free:
            alone.append(members)
            continue
        for part in [part for part in parts if part[0] & free]:
            parts.remove(part)
            free, members = free | part[0], part[1] + members
        parts.append((free, members))
    return alone + [members for _, members in parts]
