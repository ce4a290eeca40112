"""The probabilities of the asp dialect: expressions, over integers that grounding may have to supply."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from compile.errors import InputError, PlpError
from compile.program.ground import Distribution
from compile.source import Location, Source
from plp.language.asp.forms import Probabilistic
from plp.language.asp.text import global_variables
from plp.language.asp.text import variables as variable_names
from plp.language.probabilities import distribution, probability
from plp.language.program import Clause
from plp.language.reader import read_term
from plp.language.terms import Term, Var, compound, variables
from plp.language.unification import substitute

_NUMBER = re.compile(r"\s*(?:\d{0,99}\.\d{1,99}|\d{1,99}(?:/[1-9]\d{0,99})?)\s*")
_LEARNED = re.compile(r"t\s*\(")
_NAME = re.compile(r"(?<![\w.])[A-Za-z_][\w']*+(?!\s*\()")


class Chances(NamedTuple):
    distribution: Distribution  # with the middle of an interval
    interval: tuple[Fraction, Fraction] | None = None


def names_in(labels: Sequence[Sequence[str]]) -> list[str]:
    """The variables and constants whose values the labels need."""
    return list(dict.fromkeys(name for label in labels for end in label for name in _NAME.findall(end)))


def is_learned(labels: Sequence[Sequence[str]]) -> bool:
    return any(_LEARNED.match(label[0]) for label in labels)


def as_clause(statement: Probabilistic) -> Clause:
    """The labels and the heads as terms. A single goal stands for the body, and has the rule's variables."""
    names = dict.fromkeys([*variable_names(*statement.heads), *global_variables(statement.body)])
    own = {name: Var(name) for name in names}

    def read(source: str) -> Term:
        term, used, _ = read_term(Source("<label>", source))
        return substitute(term, {v: own.setdefault(v.name, Var(v.name)) for v in used if v.name != "_"})

    def head(source: str) -> Term:
        try:
            return read(source)
        except InputError:  # as a range is. It only names the parameter, and a variable prints as it is.
            return Var(source.strip())

    try:
        labels = tuple(read(label[0]) for label in statement.labels)
    except InputError as error:
        raise InputError(error.message, statement.location) from None
    body = (compound("body", [own[name] for name in names]),)
    return Clause(tuple(map(head, statement.heads)), body, statement.location, tuple(own.values()), labels)


def needed_by(statement: Probabilistic) -> list[str]:
    """What grounding must supply for the probabilities of each instance."""
    if statement.stand_ins:
        return [variable.name for variable in variables(*statement.stand_ins)]
    for label, *_ in statement.labels:
        if _LEARNED.match(label):
            raise InputError(
                f"the label {label} belongs to parameter learning: use 'plp learn'", statement.location
            )
    return names_in(statement.labels)


def chances_of(statement: Probabilistic, values: Sequence[str]) -> Chances:
    """Of an instance, given the text of a value for all that is `needed_by` the statement."""
    if not (labels := statement.stand_ins):
        known = dict(zip(names_in(statement.labels), (value.strip('"') for value in values), strict=True))
        return chances(statement.labels, known, statement.location)
    try:
        terms = [read_term(Source("<value>", value))[0] for value in values]
    except InputError:
        raise InputError(f"a parameter cannot be named by {', '.join(values)}", statement.location) from None
    bindings = dict(zip(variables(*labels), terms, strict=True))
    return Chances(distribution([probability(substitute(label, bindings)) for label in labels]))


def chances(labels: Sequence[Sequence[str]], values: Mapping[str, str], location: Location) -> Chances:
    """The labels' distribution, given the text of a value for each of their names."""
    try:
        ends = [
            [number(_NAME.sub(lambda m: _operand(values[m[0]]), end)) for end in label] for label in labels
        ]
        if len(ends[0]) == 1:
            return Chances(distribution([label[0] for label in ends]))
        lower, upper = (distribution([end]).probabilities[0] for end in ends[0])
    except PlpError as error:
        raise type(error)(error.message, location) from None
    if lower > upper:
        raise InputError("the lower end of this interval is above its upper end", location)
    return Chances(Distribution([(lower + upper) / 2]), (lower, upper) if lower < upper else None)


def _operand(value: str) -> str:
    return value if value.isidentifier() else f"({value})"


def number(text: str) -> Fraction:
    if _NUMBER.fullmatch(text):
        return Fraction(text)
    try:
        return probability(read_term(Source("<probability>", text))[0])
    except InputError:
        raise InputError(f"{text.strip() or 'nothing'} is not a probability") from None
