"""From the labels of a clause's heads to an exact distribution."""

from collections.abc import Sequence
from decimal import MAX_PREC, Context, Decimal
from fractions import Fraction
from functools import reduce
from typing import Any

from compile.errors import InputError
from compile.program.ground import Distribution
from compile.source import Location
from plp.language.arithmetic import evaluate_exactly
from plp.language.printing import show
from plp.language.terms import Struct, Term, indicator

ROUNDING = Fraction(1, 10**6)  # heads that pass 1 by no more than this are rescaled
_EXACT = Context(prec=MAX_PREC)
_OTHER_TASKS = {"t": ("parameter learning", "learn"), "?": ("decision theory", "decide")}

DISTRIBUTED = "~"  # the label `Value ~ Law`, or `~(Law)` on ProbLog's atom that has a value
HAS_VALUE = "~="

IF_EQUAL = "if equal"  # a label of this name has two terms, its value if they are equal, and that if not
STAND_IN = "\0stand_in"  # a label of this name has a probability, and then any terms


class StandIn(Fraction):
    """A probability that is yet to be learned. Its `terms` say which clause and instance it stands for."""

    terms: tuple[Term, ...]


class Decimals(Distribution):
    """Probabilities as they are written. Fractions are slow to make, so they wait until asked for."""

    __slots__ = ("_texts",)

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        values = list(map(Decimal, texts))
        rest = reduce(_EXACT.subtract, values, Decimal(1))
        if rest < 0:
            self._make_exact()  # which rescales them, or words the refusal
        else:
            self.floats = (*map(float, texts), float(rest))
            self.has_certainty = not all(values) or max(values) == 1

    def __getattr__(self, name: str) -> Any:
        if name not in Distribution.__slots__:
            raise AttributeError(name)
        self._make_exact()
        return getattr(self, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return Decimals, (self._texts,)

    def _make_exact(self) -> None:
        super().__init__(distribution([Fraction(Decimal(text)) for text in self._texts]).probabilities)


def refuse_other_tasks(label: Term, location: Location | None = None) -> None:
    name, arity = indicator(label)
    if name in _OTHER_TASKS and (name == "t") == (arity > 0):
        task, command = _OTHER_TASKS[name]
        raise InputError(f"the label {show(label)} belongs to {task}: use 'plp {command}'", location)
    if name == "nn" and arity > 1:
        raise InputError(
            f"the label {show(label)} makes this a neural predicate of DeepProbLog, and it has no network\n"
            "Give the program and its networks to plp.torch.Model, in Python.",
            location,
        )


def probability(label: Term) -> Fraction:
    while type(label) is Struct and label.name == IF_EQUAL:
        label = label.args[2 if label.args[0] == label.args[1] else 3]
    if type(label) is Struct and label.name == STAND_IN:
        stand_in = StandIn(evaluate_exactly(label.args[0]))
        stand_in.terms = label.args[1:]
        return stand_in
    refuse_other_tasks(label)
    if indicator(label) == (".", 2):
        raise InputError("a probability interval is answer-set syntax\nTo read it, use --dialect asp.")
    return evaluate_exactly(label)


def distribution(probabilities: Sequence[Fraction]) -> Distribution:
    for value in probabilities:
        if not 0 <= value.numerator <= value.denominator:
            raise InputError(f"the probability {_approximately(value)} is outside [0, 1]")
    result = Distribution(probabilities)
    if result.rest.numerator >= 0:
        return result
    total = 1 - result.rest
    if total > 1 + ROUNDING:
        raise InputError(
            f"the probabilities of this disjunction sum to {_approximately(total)}, which is more than 1\n"
            "At most one head holds at a time. For independent heads, write one clause for each."
        )
    return Distribution(value / total for value in probabilities)


def _approximately(value: Fraction) -> str:
    return f"{float(value):.15g}" if abs(value) < 10**300 else "of over 300 digits"
