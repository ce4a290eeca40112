"""Exact answers about random variables: each is an annotated disjunction, over its values or its intervals.

The intervals of a continuous variable lie between the constants that it is compared with. Only grounding can
find those, since they may come from any fact. So the program is ground with a coin for each new comparison,
and then again with the disjunctions. For `level ~ normal(4, 2)`, compared with 5 and 7, they are

    0.69::plp_between(level, normal(4,2), -inf, 5); 0.24::plp_between(level, normal(4,2), 5, 7); ...
    '$event'(0) :- plp_between(level, normal(4,2), 7, inf).
    '$event'(1) :- '$event'(0) ; plp_between(level, normal(4,2), 5, 7).

A value that is scaled and shifted stays exact, since its comparisons can be solved for the variable.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

from compile.errors import InputError
from compile.program.ground import GroundProgram
from plp.language.arithmetic import evaluate, evaluate_exactly
from plp.language.builtins.numbers import COMPARISONS
from plp.language.distributions import laws, numeric
from plp.language.distributions.draws import SAMPLE, Draw, Draws, Unknown, clause_of, coin, unknown_in
from plp.language.printing import show
from plp.language.probabilities import distribution, probability
from plp.language.program import Clause, Program, gather
from plp.language.terms import Real, Struct, Term, indicator

_EVENT, _NEW = "$event", "$new"
_INFINITY: Term = "inf"


class _Event(NamedTuple):
    """That a draw is below or above a threshold, or has the outcome of this number."""

    draw: Draw
    kind: Literal["<", ">", "="]
    point: Fraction | int


class _Linear(NamedTuple):
    """`scale * draw + shift`"""

    draw: Draw | None
    scale: Fraction
    shift: Fraction


class Intervals(Draws):
    """Without `past_floats`, a tail that is too small for a float is 0."""

    def __init__(self, program: Program, over_constants: bool, past_floats: bool) -> None:
        super().__init__(program, over_constants)
        self._below = partial(numeric.below, past_floats=past_floats)
        self._plain = self.rewritten()
        self._events: dict[_Event, int] = {}
        self._defined = 0  # how many of them the last program had
        self._unknowns: dict[_Linear, Unknown] = {}
        self._forms: dict[Unknown, _Linear] = {}
        self._labels: dict[Draw, Term] = {}
        self._namesakes = Counter[tuple[Term, Term]]()

    def program(self) -> Program:
        """The program with a disjunction for each draw that has been met so far."""
        self._defined = len(self._events)
        by_draw = defaultdict[Draw, list[_Event]](list)
        for event in self._events:
            by_draw[event.draw].append(event)
        added = [clause for draw, events in by_draw.items() for clause in self._clauses(draw, events)]
        return replace(self._plain, clauses=gather([*self._plain.parts, *added, coin(_NEW)]))

    def have_sufficed_for(self, grounded: GroundProgram) -> bool:
        """Whether the grounding of the last program met nothing new."""
        self.require_listable(grounded)
        return self._defined == len(self._events)

    def with_written_names(self, grounded: GroundProgram) -> GroundProgram:
        queries = [query._replace(name=self.as_written(query.name)) for query in grounded.queries]
        evidence = [seen._replace(name=self.as_written(seen.name)) for seen in grounded.evidence]
        return replace(grounded, queries=queries, evidence=evidence)

    def values(self, draw: Draw) -> Iterable[tuple[Term, Term]]:
        if indicator(draw.law) not in laws.CONTINUOUS:
            outcomes = enumerate(_outcomes(draw))
            return [(v, "true" if p == 1 else self._goal(_Event(draw, "=", n))) for n, (v, p) in outcomes]
        numeric.resolved(draw.law)  # which checks the parameters
        return [(self._term(_Linear(draw, Fraction(1), Fraction(0))), "true")]

    def computed(self, expression: Term) -> Iterable[tuple[Term, Term]]:
        return [(self._term(self._linear(expression)), "true")]

    def compared(self, comparison: Struct) -> Term:
        for side, sign in zip(comparison.args, (1, -1), strict=True):
            if unknown_in(side) is None and math.isinf(bound := evaluate(side)):
                return "true" if COMPARISONS[comparison.name](sign * bound, 0) else "fail"
        return self._with_zero(self._linear(Struct("-", comparison.args)), comparison.name)

    def _with_zero(self, form: _Linear, operator: str) -> Term:
        """The goal that holds when this compares so with 0."""
        draw, scale, shift = form
        if draw is None:
            return "true" if COMPARISONS[operator](shift, 0) else "fail"
        if operator in ("=:=", "=\\="):
            if operator == "=:=":
                self.require_no_evidence(draw.name)
            return "fail" if operator == "=:=" else "true"
        is_below, threshold = (operator in ("<", "=<")) == (scale > 0), -shift / scale
        if (lower := self._below(draw.law, threshold)) is None:
            raise laws.NeedsValues(f"{show(draw.law)} has no distribution function in closed form\n{SAMPLE}")
        if lower in (0, 1):
            return "true" if lower == is_below else "fail"
        return self._goal(_Event(draw, "<" if is_below else ">", threshold))

    def _goal(self, event: _Event) -> Term:
        number = self._events.setdefault(event, len(self._events))
        return Struct(_EVENT if number < self._defined else _NEW, (number,))

    def _linear(self, expression: Term) -> _Linear:
        unknown = unknown_in(expression)
        if unknown is None:
            return _Linear(None, Fraction(0), evaluate_exactly(expression))
        if type(expression) is not Struct:
            return self._forms[unknown]
        match expression.name, *map(self._linear, expression.args):
            case "+", _Linear() as only:
                return only
            case "-", _Linear() as only:
                return _scaled(only, Fraction(-1))
            case "+" | "-" as name, _Linear() as left, _Linear() as right:
                right = _scaled(right, Fraction(-1)) if name == "-" else right
                if None in (left.draw, right.draw) or left.draw == right.draw:
                    scale = left.scale + right.scale
                    return _Linear(
                        (left.draw or right.draw) if scale else None, scale, left.shift + right.shift
                    )
            case ("*", _Linear(None, _, factor), _Linear() as other) | (
                "*",
                _Linear() as other,
                _Linear(None, _, factor),
            ):
                return _scaled(other, factor)
            case "/", _Linear() as above, _Linear(None, _, divisor):
                if not divisor:
                    raise InputError("division by zero")
                return _scaled(above, 1 / divisor)
        raise unknown.refuse()

    def _term(self, form: _Linear) -> Term:
        return Real(float(form.shift)) if form.draw is None else self._unknown(form).term

    def _unknown(self, form: _Linear) -> Unknown:
        if form not in self._unknowns:
            assert form.draw
            text = show(Struct(f"{self.prefix}value", (self._label(form.draw), form.draw.law)))
            if form.scale != 1 or form.shift:
                text = f"({show(_number(form.scale))}*{text}+ {show(_number(form.shift))})"
            self._unknowns[form] = unknown = Unknown(text, form.draw.name)
            self._forms[unknown] = form
        return self._unknowns[form]

    def _label(self, draw: Draw) -> Term:
        """Its name, which is numbered if another clause gives that name the same distribution."""
        if draw not in self._labels:
            self._namesakes[draw.name, draw.law] += 1
            count = self._namesakes[draw.name, draw.law]
            self._labels[draw] = draw.name if count == 1 else Struct("#", (draw.name, count))
        return self._labels[draw]

    def _clauses(self, draw: Draw, events: Sequence[_Event]) -> Iterator[Clause]:
        name, location = (self._label(draw), draw.law), self.location(draw)
        rules: list[tuple[_Event, Term]]
        if events[0].kind == "=":
            values, chances = zip(*_outcomes(draw), strict=True)
            # A value may be listed twice, so an outcome is told apart by its number.
            heads = [Struct(f"{self.prefix}equals", (*name, value, n + 1)) for n, value in enumerate(values)]
            rules = [(event, heads[int(event.point)]) for event in events]
        else:
            points = sorted({Fraction(event.point) for event in events})
            levels = accumulate((self._below(draw.law, point) or Fraction(0) for point in points), max)
            chances = tuple(high - low for low, high in pairwise([Fraction(0), *levels, Fraction(1)]))
            ends = pairwise([Struct("-", (_INFINITY,)), *map(_number, points), _INFINITY])
            heads = [Struct(f"{self.prefix}between", (*name, *pair)) for pair in ends]
            rules = [
                *self._sides(events, "<", points, heads),
                *self._sides(events, ">", points[::-1], heads[::-1]),
            ]
        labels = tuple(Struct("/", chance.as_integer_ratio()) for chance in chances)
        yield Clause(tuple(heads), (draw.made,), location, (), labels, distribution(chances))
        for event, goal in rules:
            yield clause_of([self._goal(event)], [goal], location)

    def _sides(
        self,
        events: Sequence[_Event],
        kind: Literal["<", ">"],
        points: Sequence[Fraction],
        intervals: Sequence[Term],
    ) -> Iterator[tuple[_Event, Term]]:
        """Each event of this kind, with each goal that implies it. It builds on the one before it."""
        causes: list[Term] = []
        for point, interval in zip(points, intervals, strict=False):
            causes.append(interval)
            if (event := _Event(events[0].draw, kind, point)) in self._events:
                yield from ((event, cause) for cause in causes)
                causes = [self._goal(event)]


def _outcomes(draw: Draw) -> Sequence[tuple[Term, Fraction]]:
    """The possible values of a discrete draw, with their probabilities."""
    if indicator(draw.law) in laws.LISTED:
        values, labels = zip(*laws.listed_outcomes(draw.law), strict=True)
        chances = distribution(list(map(probability, labels))).probabilities
        return [(value, chance) for value, chance in zip(values, chances, strict=True) if chance]
    if (outcomes := numeric.outcomes(draw.law)) is None:
        raise laws.NeedsValues(
            f"{show(draw.law)} has over {numeric.MAX_VALUES:,} values, too many to list\n{SAMPLE}"
        )
    return outcomes


def _scaled(form: _Linear, factor: Fraction) -> _Linear:
    return _Linear(form.draw if factor else None, form.scale * factor, form.shift * factor)


def _number(value: Fraction) -> Term:
    """A term that tells it from every other number."""
    if value.denominator == 1:
        return value.numerator
    is_short = Fraction(repr(float(value))) == value
    return Real(float(value)) if is_short else Struct("/", value.as_integer_ratio())
