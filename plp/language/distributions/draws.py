"""A program with random variables, as an ordinary one that leaves their values to a `Draws`.

A value that is not known is an `Unknown` float. Unification passes it round like any other, and arithmetic
goes through the `Draws`. For `level ~ normal(M, 2) :- mean(M).` and `high :- level > 5.` the clauses are

    '$made'(0, level, normal(M, 2)) :- mean(M).
    level ~= V :- '$made'(0, level, Law), '$value'('$made'(0, level, Law), V, Then), call(Then).
    high :- plp_holds(level > 5).
    plp_holds(Goal) :- '$arithmetic'(Goal, Then), call(Then).

where `Then` is what must hold for the value or the comparison to be so.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, NoReturn, cast

from compile.errors import InputError
from compile.program.ground import Distribution, GroundProgram
from compile.source import Location, Source
from plp.language.builtins import BUILTINS
from plp.language.builtins.registry import SUCCESS, Builtin, Engine, Solution, equal
from plp.language.dialect import fresh_prefix
from plp.language.distributions.laws import CONTINUOUS, NUMERIC, NeedsValues
from plp.language.goals import ARITHMETIC_TESTS, map_goals
from plp.language.printing import show
from plp.language.probabilities import HAS_VALUE
from plp.language.program import EVIDENCE, QUESTIONS, Clause, Part, Program, gather, predicate_of
from plp.language.reader import read_term
from plp.language.terms import (
    Real,
    Struct,
    Term,
    Var,
    arguments,
    compound,
    indicator,
    indicators,
    join,
    subterms,
    variables,
)
from plp.language.unification import substitute

SAMPLE = "Estimate the answers with 'plp query --backend sample', or draw worlds with 'plp sample'."

OWN = Location(Source("<library distributions>", ""), 0, 0)  # so that a fault is shown at the caller's place

_MADE, _VALUE, _ARITHMETIC, _DECLARED = "$made", "$value", "$arithmetic", "$declared"
_EVALUATING = ARITHMETIC_TESTS | {("is", 2)}
_PIECEWISE = indicators("abs/1 min/2 max/2")
_HALF = Distribution([Fraction(1, 2)])
_PROBLOGS_NAMES = ("value", "sample")  # for `~=`


class ValueInAnswer(NeedsValues):
    """A query has a continuous value among its answers."""


class Unknown:
    """Stands in a `Real` for its float. Whatever would need the float itself is refused."""

    def __init__(self, text: str, name: Term) -> None:
        self._text, self.name = text, name

    def __repr__(self) -> str:
        return self._text

    @property
    def term(self) -> Term:
        return Real(cast(float, self))

    def refuse(self, *_: object) -> NoReturn:
        cause = (
            f"this needs the value of {show(self.name)}, and only its comparisons with constants are exact"
        )
        raise NeedsValues(f"{cause}\n{SAMPLE}")

    __float__ = __int__ = __index__ = __round__ = __neg__ = __pos__ = __abs__ = __bool__ = refuse
    __lt__ = __le__ = __gt__ = __ge__ = __add__ = __radd__ = __sub__ = __rsub__ = refuse
    __mul__ = __rmul__ = __truediv__ = __rtruediv__ = __floordiv__ = __rfloordiv__ = refuse
    __mod__ = __rmod__ = __pow__ = __rpow__ = refuse
    numerator = bit_length = property(refuse)


def unknown_in(*terms: Term) -> Any:
    """The first `Unknown` in these terms, or None."""
    return next((p.value for p in subterms(*terms) if type(p) is Real and isinstance(p.value, Unknown)), None)


class Draw(NamedTuple):
    """One random variable under one of the distributions that it may have."""

    number: int  # of the clause, among those that give one
    name: Term
    law: Term

    @property
    def made(self) -> Term:
        """The atom that holds in the worlds where it is drawn."""
        return Struct(_MADE, tuple(self))


class Draws(ABC):
    """Gives the random variables of a program their values."""

    def __init__(self, program: Program, over_constants: bool) -> None:
        if over_constants and program.has_values:
            raise InputError(
                "a distribution's values are not among the constants\nLeave out --herbrand and --domain."
            )
        self.prefix = fresh_prefix([name for name, _ in program.predicates])
        self._program, self._holds = program, f"{self.prefix}holds"
        self._is_observed = any(predicate_of(part) in EVIDENCE for part in program.parts)
        self._declarations = [clause for clause in program.outline if clause.has_value]
        self._names = program.random_names

    @abstractmethod
    def values(self, draw: Draw) -> Iterable[tuple[Term, Term]]:
        """Each value that a draw may have, and the goal that holds just when it does."""

    @abstractmethod
    def computed(self, expression: Term) -> Iterable[tuple[Term, Term]]:
        """Likewise for a ground expression that has an `Unknown`."""

    @abstractmethod
    def compared(self, comparison: Struct) -> Term:
        """The goal that holds just when a ground comparison with an `Unknown` does."""

    def rewritten(self) -> Program:
        if not self._declarations:
            return self._program
        parts = [new for part in self._program.parts for new in self._parts(part)]
        functions = (
            Builtin(_VALUE, "???", self._value),
            Builtin(_ARITHMETIC, "??", self._arithmetic),
            Builtin(_DECLARED, "?", self._declared),
        )
        clauses = gather([*parts, *self._definitions()])
        return replace(self._program, clauses=clauses, functions=(*self._program.functions, *functions))

    def location(self, draw: Draw) -> Location:
        return self._declarations[draw.number].location

    def as_written(self, question: str) -> str:
        """The name of a query or of an observation, as it was before the rewriting."""
        if self._holds not in question:
            return question
        goal = read_term(Source("<question>", question))[0]
        return show(map_goals(goal, lambda g: arguments(g)[0] if indicator(g) == (self._holds, 1) else g))

    def require_listable(self, grounded: GroundProgram) -> None:
        if any(f"{self.prefix}value(" in query.name for query in grounded.queries):
            raise ValueInAnswer(
                "a query has a continuous value among its answers, which therefore cannot be listed\n"
                "Compare the value with a number in a rule, and ask for that. 'plp sample' draws values."
            )

    def require_no_evidence(self, name: Term) -> None:
        """Equality with a number has probability 0, so a query can take it as false, and evidence cannot."""
        if self._is_observed:
            raise InputError(
                f"{show(name)} is continuous, and evidence of its exact value is not supported\n"
                "Observe a narrow range instead, by a rule that compares the value with its two ends."
            )

    def _parts(self, part: Part) -> Iterator[Part]:
        if not isinstance(part, Clause):
            is_asking = part.predicate in QUESTIONS and any(
                self._marked(row[0]) != row[0] for row in part.rows
            )
            yield from (new for clause in part for new in self._parts(clause)) if is_asking else [part]
            return
        heads, body = part.heads, [self._marked(goal) for goal in part.body]
        if part.has_value:
            yield from self._declaration(part, body)
            return
        if part.is_question:
            goal, *stated = arguments(heads[0])
            heads = (Struct(indicator(heads[0])[0], (self._marked(goal), *stated)),)
        lookups, labels = self._looked_up(part.labels)
        if lookups:
            yield clause_of(heads, [*body, *lookups], part.location, labels)
        else:
            yield replace(part, heads=heads, body=tuple(body))

    def _marked(self, goal: Term) -> Term:
        """The goal with its arithmetic inside `plp_holds`, which may be true in one world and not another."""
        return map_goals(goal, lambda g: Struct(self._holds, (g,)) if indicator(g) in _EVALUATING else g)

    def _declaration(self, clause: Clause, body: list[Term]) -> Iterator[Clause]:
        *value, law = arguments(clause.labels[0])
        number, name, location, lookups = self._numbers[clause], _name(clause), clause.location, list[Term]()
        if indicator(law) in NUMERIC:
            lookups, parameters = self._looked_up(arguments(law))
            law = compound(indicator(law)[0], parameters)
        yield clause_of([Struct(_MADE, (number, name, law))], [*body, *lookups], location)
        head, made, then = clause.heads[0], Struct(_MADE, (number, name, Var("_"))), Var("_")
        if not value:  # ProbLog's atom is true wherever it has a value
            yield clause_of([head], [made], location)
            value = [Var("_")]
            head = Struct(HAS_VALUE, (name, *value))
        yield clause_of(
            [head], [made, Struct(_VALUE, (made, *value, then)), Struct("call", (then,))], location
        )

    @cached_property
    def _numbers(self) -> dict[Clause, int]:
        return {clause: number for number, clause in enumerate(self._declarations)}

    def _definitions(self) -> Iterator[Clause]:
        sides = Var("_"), Var("_")
        yield clause_of([Struct(self._holds, sides[:1])], _evaluation(sides[0]), OWN)
        if self._names:
            yield clause_of([Struct(HAS_VALUE, sides)], [Struct(_DECLARED, sides[:1]), "fail"], OWN)
            for name in _PROBLOGS_NAMES:
                if (name, 2) not in self._program.predicates:
                    yield clause_of([Struct(name, sides)], [Struct(HAS_VALUE, sides)], OWN)

    def _looked_up(self, expressions: Sequence[Term]) -> tuple[list[Term], list[Term]]:
        """The goals that find the values of the variables that are named, and the expressions over those."""
        found: dict[Term, Var] = {}

        def with_values(term: Term) -> Term:
            if indicator(term) in self._names:
                return found.setdefault(term, Var("_"))
            return Struct(term.name, tuple(map(with_values, term.args))) if type(term) is Struct else term

        plain = list(map(with_values, expressions))
        return [Struct(HAS_VALUE, pair) for pair in found.items()], plain

    def _declared(self, _: Engine, name: Term) -> Sequence[Solution]:
        if type(name) is not Var and indicator(name) not in self._names:
            raise InputError(
                f"{show(name)} is no random variable\nGive it a distribution, as in x ~ normal(0, 1)."
            )
        return SUCCESS

    def _value(self, _: Engine, made: Struct, value: Term, then: Term) -> list[Solution]:
        number, name, law = made.args
        if not made.ground:
            raise InputError(f"the random variable {show(name)} or its {show(law)} has an unbound variable")
        assert isinstance(number, int)
        outcomes = list(self.values(Draw(number, name, law)))
        if _is_number(value) and indicator(law) in CONTINUOUS and value != outcomes[0][0]:
            self.require_no_evidence(name)
        return [Solution([(value, outcome), (then, goal)]) for outcome, goal in outcomes]

    def _arithmetic(self, engine: Engine, goal: Struct, then: Term) -> Iterable[Solution]:
        result, inputs = (goal.args[:1], goal.args[1:]) if goal.name == "is" else ((), goal.args)
        lookups, plain = self._looked_up(inputs)
        if lookups:
            return equal(then, join(",", [*lookups, *_evaluation(Struct(goal.name, (*result, *plain)))]))
        if variables(*inputs):
            raise InputError(f"{show(goal)} has an unbound variable\nBind it in an earlier goal.")
        if (unknown := unknown_in(*inputs)) is None:
            solutions = BUILTINS[goal.name, 2].solve(engine, *goal.args)
            return [Solution([*solution.equations, (then, "true")]) for solution in solutions]
        if cases := _by_cases(goal):
            return equal(then, self._marked(cases))
        if not result:
            return equal(then, self.compared(goal))
        if _is_number(result[0]):
            self.require_no_evidence(unknown.name)
        outcomes = list(self.computed(inputs[0])) if type(inputs[0]) is Struct else [(inputs[0], "true")]
        for value, _ in outcomes:
            engine.count_number(value)
        return [Solution([(result[0], value), (then, holds)]) for value, holds in outcomes]


def clause_of(
    heads: Sequence[Term], body: Sequence[Term], location: Location, labels: Sequence[Term] = ()
) -> Clause:
    return Clause(
        tuple(heads), tuple(body), location, tuple(variables(*labels, *heads, *body)), tuple(labels)
    )


def coin(name: str) -> Clause:
    """A predicate of one argument, each of whose instances may be true or false."""
    instance = Var("_")
    return Clause((Struct(name, (instance,)),), (), OWN, (instance,), (Real(0.5),), _HALF)


def _evaluation(goal: Term) -> list[Term]:
    then = Var("_")
    return [Struct(_ARITHMETIC, (goal, then)), Struct("call", (then,))]


def _by_cases(goal: Term) -> Term | None:
    """The goal as a disjunction, if it takes the absolute value of an `Unknown`, or a minimum or maximum."""
    for part in reversed(list(subterms(goal))):
        if indicator(part) in _PIECEWISE and unknown_in(part) is not None:
            name, (one, *others) = indicator(part)[0], arguments(part)
            other = others[0] if others else Struct("-", (one,))
            tests = (Struct(test, (one, other)) for test in (("=<", ">") if name == "min" else (">=", "<")))
            branches = (_replaced(goal, part, value) for value in (one, other))
            return join(";", [Struct(",", case) for case in zip(tests, branches, strict=True)])
    return None


def _replaced(term: Term, old: Term, new: Term) -> Term:
    if term == old:
        return new
    return (
        Struct(term.name, tuple(_replaced(a, old, new) for a in term.args)) if type(term) is Struct else term
    )


def _is_number(term: Term) -> bool:
    return isinstance(term, int | Real) and unknown_in(term) is None


def _is_cplints(declaration: Clause) -> bool:
    """Whether the value is an argument of an ordinary atom, as in `g(X):gaussian(X,0,1)`."""
    return len(arguments(declaration.labels[0])) == 2 and indicator(declaration.heads[0]) != (HAS_VALUE, 2)


def _name(declaration: Clause) -> Term:
    head, (*value, _) = declaration.heads[0], arguments(declaration.labels[0])
    if _is_cplints(declaration):
        return substitute(head, dict.fromkeys(variables(*value), "value"))
    return arguments(head)[0] if value else head
