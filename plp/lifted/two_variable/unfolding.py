"""Rules without the built-ins that a look at the program can settle.

A parameter such as `size(N)` gives its value to ranges and probabilities, a comparison that picks from a
population becomes a table of those that pass, and `forall` becomes two negations.
"""

from dataclasses import replace

from compile.errors import PlpError
from plp.language.arithmetic import compute, evaluate
from plp.language.builtins.numbers import COMPARISONS
from plp.language.goals import ARITHMETIC_TESTS, map_goals, outer_variables
from plp.language.probabilities import distribution, probability
from plp.language.program import Clause, Part
from plp.language.terms import NOT, Indicator, Struct, Term, Var, arguments, indicator, is_ground, variables
from plp.language.unification import Bindings, substitute, unify
from plp.lifted.two_variable.populations import BETWEEN, clauses_of, is_fact, population

FORALL, IS = ("forall", 2), ("is", 2)
MAX_TESTED = 20_000  # members, over all comparisons; the work is wasted if lifting then fails

_SETTLED = ARITHMETIC_TESTS | {BETWEEN, FORALL, IS}


class Unfolding:
    """Rewrites the `definitions` in place, and adds the tables that it makes.

    What it cannot settle, or what would be an error, it leaves as it is.
    """

    def __init__(self, definitions: dict[Indicator, list[Part]], herbrand: bool) -> None:
        self._definitions, self._herbrand = definitions, herbrand
        self._done = set(definitions) if not _SETTLED.isdisjoint(definitions) else set[Indicator]()
        self._room = MAX_TESTED
        self._unfolded: dict[Clause, Clause] = {}  # the heads of a disjunction must still share one clause

    def unfold(self, predicate: Indicator) -> None:
        if predicate in self._definitions and predicate not in self._done:
            self._done.add(predicate)
            self._definitions[predicate] = [
                self._rule(part) if isinstance(part, Clause) and part.body else part
                for part in self._definitions[predicate]
            ]

    def _rule(self, rule: Clause) -> Clause:
        if _SETTLED.isdisjoint(map(indicator, rule.body)) and (rule.distribution or not rule.labels):
            return rule
        if rule not in self._unfolded:
            self._unfolded[rule] = rule
            try:
                new = self._with_parameters(rule)
                body = tuple(self._goal(new, place) for place in range(len(new.body)))
            except (PlpError, RecursionError):
                return rule
            free = tuple(variables(*new.labels, *new.heads, *body))
            self._unfolded[rule] = replace(new, body=body, variables=free)
        return self._unfolded[rule]

    def _with_parameters(self, rule: Clause) -> Clause:
        """Put in the numbers that only arithmetic, the ends of a range and the probabilities read."""
        bindings: Bindings = {}
        body: list[Term] = []
        for place, written in enumerate(rule.body):
            goal = substitute(written, bindings)
            others = (term for later in rule.body[place + 1 :] for term in _as_elements(later))
            is_local = set(variables(goal)).isdisjoint(variables(*rule.heads, *body, *others))
            values = self._only_solution(goal) if is_local else None
            body.append("true" if values else goal)
            bindings |= values or {}
        labels = tuple(substitute(label, bindings) for label in rule.labels)
        if labels == rule.labels or not all(map(is_ground, labels)):
            return replace(rule, body=tuple(body), labels=labels)
        chances = distribution([probability(label) for label in labels])
        return replace(rule, body=tuple(body), labels=labels, distribution=chances)

    def _only_solution(self, goal: Term) -> Bindings | None:
        if indicator(goal) == IS:
            result, expression = arguments(goal)
            return {result: compute(expression)} if type(result) is Var and is_ground(expression) else None
        values: Bindings = {}
        match list(clauses_of(self._definitions.get(indicator(goal), ()), 1) or ()):
            case [fact] if is_fact(fact) and not fact.labels and unify(goal, fact.heads[0], values):
                return values
        return None

    def _goal(self, rule: Clause, place: int) -> Term:
        goal = rule.body[place]
        if indicator(goal) == FORALL and not self._herbrand:
            shared = variables(*rule.heads, *outer_variables(rule.body))
            own: Bindings = {v: Var(f"_{v.name}") for v in variables(goal) if v not in shared}
            return map_goals(substitute(goal, own), _as_negations)
        if indicator(goal) in ARITHMETIC_TESTS and len(free := variables(goal)) == 1:
            for earlier in rule.body[:place]:
                self.unfold(indicator(earlier))
                if (members := population(free[0], [earlier], self._definitions, self._room)) is not None:
                    self._room -= len(members)
                    return self._table(goal, free[0], members, rule)
        return goal

    def _table(self, test: Term, variable: Var, members: list[Term], rule: Clause) -> Term:
        name, holds = f"\0passes {len(self._definitions)}", COMPARISONS[indicator(test)[0]]
        self._definitions[name, 1] = [
            Clause((Struct(name, (member,)),), (), rule.location)
            for member in members
            if holds(*map(evaluate, arguments(substitute(test, {variable: member}))))
        ]
        return Struct(name, (variable,))


def _as_elements(goal: Term) -> tuple[Term, ...]:
    """The parts of a goal that stand for members of the domain, and not just for numbers."""
    if indicator(goal) == BETWEEN:
        return arguments(goal)[2:]
    if indicator(goal) == IS:
        return arguments(goal)[:1]
    return () if indicator(goal) in ARITHMETIC_TESTS else (goal,)


def _as_negations(goal: Term) -> Term:
    if indicator(goal) != FORALL:
        return goal
    cases, test = arguments(goal)
    return Struct(NOT, (Struct(",", (cases, Struct(NOT, (test,)))),))
