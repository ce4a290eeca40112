"""The forms of statement in an answer-set program. Each keeps its text, which clingo grounds."""

from fractions import Fraction
from typing import NamedTuple, TypeAlias

from compile.source import Location
from plp.language.terms import Term


class Plain(NamedTuple):
    """A statement in clingo's own language. `text` is that of `location`, with blanks for comments."""

    text: str
    location: Location


class Probabilistic(NamedTuple):
    """`label::head; ... :- body.` A label is an expression, or two for the ends of an interval."""

    labels: tuple[tuple[str, ...], ...]
    heads: tuple[str, ...]
    body: str
    location: Location
    stand_ins: tuple[Term, ...] = ()  # for all the labels, while some are being learned


class Statistical(NamedTuple):
    """`(consequent | antecedent)[lower, upper].`"""

    consequent: str
    antecedent: str
    lower: Fraction
    upper: Fraction
    location: Location


class Literal(NamedTuple):
    atom: str
    value: bool


class Question(NamedTuple):
    """A query of a conjunction, given some more literals; or else evidence, which has only those."""

    goal: tuple[Literal, ...]
    given: tuple[Literal, ...]
    body: str
    location: Location


class Declaration(NamedTuple):
    """`#semantics credal.` or `#semantics maxent.`"""

    semantics: str
    location: Location


Statement: TypeAlias = Plain | Probabilistic | Statistical | Question | Declaration
