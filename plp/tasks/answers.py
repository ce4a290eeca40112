"""What a query returns."""

import math
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from importlib import import_module
from itertools import chain, islice, zip_longest
from typing import Any, TypeVar

from backends.protocol import CredalBounds, Estimate, Interval, Marginal, Number, Result
from compile.errors import InputError
from plp.language.asking import read_goal
from plp.language.printing import show, show_ratio
from plp.language.python import values
from plp.language.terms import NIL, Real, String, Term, arguments, indicator, split_list
from plp.tasks.precision import Reported, is_tiny, logarithm, rounded, tidy

T = TypeVar("T")

ORDERS = ("probability", "query")
_ABSENT = {"probability": None, "exact_probability": None, "inexact": False}  # in a table's cells


class ByAtom(dict[str, T]):
    """A dictionary whose keys are goals. Spacing, and the choice between `not` and `\\+`, do not matter."""

    def key(self, goal: Any) -> str:
        """The goal as it is spelt here. Raises `KeyError` if it is not here."""
        if super().__contains__(goal):
            return str(goal)
        with suppress(InputError, TypeError, KeyError):
            name = canonical(goal)
            return name if super().__contains__(name) else self._respelt[name]
        raise KeyError(goal)

    @cached_property
    def _respelt(self) -> dict[str, str]:
        """The keys that are not printed as terms are, such as those of answer-set programs."""
        return {show(_goal(key)): key for key in self if " " in key}

    def __missing__(self, goal: str) -> T:
        return super().__getitem__(self.key(goal))

    def __contains__(self, goal: object) -> bool:
        return self.get(goal, self) is not self

    def get(self, goal: Any, default: Any = None, /) -> Any:
        try:
            return self[goal]
        except KeyError:
            return default


@dataclass(frozen=True, slots=True)
class Answer:
    """The answer to one ground query. Its numbers are `Fraction`s if exact ones were asked for.

    Under the well-founded semantics it has a `probability`, of being true, and one of being `undefined`.
    Under the credal semantics it has `lower` and `upper` instead. A sampled answer also has a 95%
    confidence `interval` and the number of `effective_samples`.

    An `inexact` answer has no `probability`, only a `lower` and an `upper` bound that certainly hold it.
    Where there may be such answers, the exact ones have both bounds too.

    A float loses its digits below about 1e-308, and then becomes 0. `log_probability`, `log_undefined`,
    `log_lower` and `log_upper` are the natural logarithms, and are right however small the numbers are.
    """

    query: str
    probability: Number | None = None
    undefined: Number = 0
    lower: Number | None = None
    upper: Number | None = None
    interval: tuple[float, float] | None = None
    effective_samples: float | None = None
    inexact: bool = field(default=False, repr=False)
    _tiny: tuple[tuple[str, Decimal], ...] = field(default=(), repr=False)  # what the floats cannot hold

    @property
    def predicate(self) -> str:
        """The name of the query's predicate. That of a negation or a conjunction is its operator."""
        return indicator(_goal(self.query))[0]

    @property
    def arguments(self) -> tuple[Any, ...]:
        """The query's arguments as numbers, text and lists. Any other is a term with `functor` and `args`."""
        return tuple(map(_value, arguments(_goal(self.query))))

    @property
    def log_probability(self) -> float | None:
        return self._log("probability")

    @property
    def log_undefined(self) -> float | None:
        return self._log("undefined")

    @property
    def log_lower(self) -> float | None:
        return self._log("lower")

    @property
    def log_upper(self) -> float | None:
        return self._log("upper")

    def numbers(self) -> dict[str, Reported]:
        """The probabilities that the answer has, by name. One that a float cannot hold is a `Decimal`."""
        if self.probability is not None and self.lower is None and not self.undefined and not self._tiny:
            return {"probability": self.probability}
        named: dict[str, Reported | None] = {
            "probability": self.probability,
            "undefined": self.undefined or None,
            "lower": self.lower,
            "upper": self.upper,
        }
        return {name: number for name, number in (named | dict(self._tiny)).items() if number is not None}

    def fields(self) -> dict[str, Any]:
        """Its numbers as JSON has them: floats, the logarithms of tiny ones, and exact ones as ratios."""
        numbers, found = self.numbers(), dict[str, Any]()
        for name, number in numbers.items():
            if is_tiny(number):
                found |= {name: tidy(number), f"log_{name}": logarithm(number)}
            else:
                found[name] = float(number)
        if exact := {name: show_ratio(n) for name, n in numbers.items() if isinstance(n, Fraction)}:
            found["exact"] = exact
        if self.interval:
            found |= {"interval": self.interval, "effective_samples": self.effective_samples}
        return found | {"inexact": True} if self.inexact else found

    def _log(self, name: str) -> float | None:
        number = self.numbers().get(name, getattr(self, name))
        return None if number is None else logarithm(number)

    def __float__(self) -> float:
        if self.probability is None:
            raise TypeError(f"{self.query} has lower and upper probabilities, and no single one")
        return float(self.probability)


class Answers(Mapping[str, Answer]):
    """The answers, by query. Spacing and the choice between `not` and `\\+` do not matter in a key.

    Under `inconsistent="condition"`, `inconsistent` is the probability that was lost: that the total choice
    has no stable model. With interval facts it is the upper one.
    """

    def __init__(
        self, answers: Iterable[Answer], semantics: str, backend: str, inconsistent: Number | None = None
    ) -> None:
        self._answers: ByAtom[Answer | float] = ByAtom((answer.query, answer) for answer in answers)
        self.semantics = semantics
        self.backend = backend
        self.inconsistent = inconsistent

    @classmethod
    def of(
        cls,
        results: Iterable[tuple[str, Result]],
        exact: bool,
        semantics: str,
        backend: str,
        with_bounds: bool = False,
    ) -> "Answers":
        """There may be millions, so a plain probability becomes an `Answer` only when it is looked up."""
        answers, least = cls((), semantics, backend), math.inf if exact or with_bounds else sys.float_info.min
        for query, result in results:
            number = result[0]
            if isinstance(number, float) and type(result) is Marginal and number >= least and not result[1]:
                answers._answers[query] = number
            else:
                answers._answers[query] = to_answer(query, result, exact, with_bounds)
        return answers

    def entries(self) -> Iterable[tuple[str, Answer | float]]:
        """As `items`, but quicker: an answer that is only a probability may come as a float, not yet tidy."""
        return self._answers.items()

    def sorted(self, by: str = "probability") -> "Answers":
        """The same answers, the most probable first, or by "query": by predicate and then by arguments."""
        if by not in ORDERS:
            raise InputError(f"answers are sorted by {' or '.join(ORDERS)}, not by {by!r}")
        if by == "query":
            return self._with(sorted(self.entries(), key=lambda entry: _standard_order(_goal(entry[0]))))
        return self._with(sorted(self.entries(), key=lambda entry: _likelihood(entry[1]), reverse=True))

    def top(self, count: int) -> "Answers":
        """So many of the most probable answers, in that order. Equal ones keep theirs."""
        if count < 0:
            raise InputError(f"the number of answers must be 0 or more, not {count}")
        return self._with(islice(self.sorted().entries(), count))

    def _with(self, entries: Iterable[tuple[str, Answer | float]]) -> "Answers":
        answers = copy(self)
        answers._answers = ByAtom(entries)
        return answers

    def argument_columns(self, *names: str) -> list[tuple[str, list[Any]]]:
        """The predicate, and each argument as a number or text, under these names or as `arg1` and so on."""
        goals = list(map(_goal, self))
        columns = list(zip_longest(*(map(_cell, arguments(goal)) for goal in goals)))
        if goals and len(names) > len(columns):
            raise InputError(f"there are {len(names)} names for the answers' {len(columns)} arguments")
        headings = [*names, *(f"arg{number + 1}" for number in range(len(names), len(columns)))]
        named = zip(headings, map(list, columns or [()] * len(names)), strict=True)
        return [("predicate", [indicator(goal)[0] for goal in goals]), *named]

    def number_columns(self) -> dict[str, list[Any]]:
        """A column for each of the `fields` that some answer has."""
        full = {query: _flat(found.fields()) for query, found in self.entries() if isinstance(found, Answer)}
        usual = ["probability"] if len(full) < len(self) or not full else []
        columns = {}
        for name in dict.fromkeys(chain(usual, *full.values())):
            absent = None if name.startswith("log_") else _ABSENT.get(name, 0)
            columns[name] = [
                full[query].get(name, absent)
                if isinstance(found, Answer)
                else (rounded(found) if name == "probability" else absent)
                for query, found in self.entries()
            ]
        return columns

    def to_columns(self, *names: str) -> dict[str, list[Any]]:
        """A table of the query, its predicate, its arguments under these names, and the numbers."""
        numbers = {
            name: [_table_cell(name, number) for number in column]
            for name, column in self.number_columns().items()
        }
        columns = [("query", list(self)), *self.argument_columns(*names), *numbers.items()]
        if len(dict(columns)) < len(columns):
            raise InputError(f"each column needs a name of its own, which {', '.join(names)} do not give")
        return dict(columns)

    def to_pandas(self, *names: str) -> Any:
        """`to_columns` as a pandas frame."""
        return import_module("pandas").DataFrame(self.to_columns(*names))

    def to_polars(self, *names: str) -> Any:
        """`to_columns` as a polars frame, in which a column that has both numbers and text is all text."""
        return import_module("polars").DataFrame(self.to_columns(*names), strict=False)

    def __getitem__(self, query: str) -> Answer:
        found = self._answers[name := self._answers.key(query)]
        return found if isinstance(found, Answer) else Answer(name, rounded(found), 0.0)

    def __iter__(self) -> Iterator[str]:
        return iter(self._answers)

    def __len__(self) -> int:
        return len(self._answers)

    def __repr__(self) -> str:
        shown = (f"{query!r}: {_brief(answer)}" for query, answer in self.items())
        return f"Answers({{{', '.join(shown)}}})"

    def _repr_html_(self) -> str:
        from plp.tasks.bars import as_html

        return as_html(self.values())


def _brief(answer: Answer) -> str:
    shown = {k: f"{n:g}" if isinstance(n, Decimal) else repr(n) for k, n in answer.numbers().items()}
    return shown.get("probability") or f"({shown['lower']}, {shown['upper']})"


def _likelihood(found: Answer | float) -> tuple[Reported, Reported]:
    """The least and the greatest probability that it allows."""
    if not isinstance(found, Answer):
        return (probability := rounded(found)), probability
    numbers = found.numbers()
    return numbers.get("lower", numbers.get("probability", 0)), numbers.get(
        "upper", numbers.get("probability", 0)
    )


def _table_cell(name: str, number: Any) -> Any:
    if number is None or name == "inexact":
        return number
    return str(number) if name.startswith("exact_") else float(number)


def _flat(fields: dict[str, Any]) -> dict[str, Any]:
    exact = {f"exact_{name}": ratio for name, ratio in fields.pop("exact", {}).items()}
    interval = dict(zip(("interval_low", "interval_high"), fields.pop("interval", ()), strict=False))
    return fields | exact | interval


def _goal(query: str) -> Term:
    """An answer's query as a term. One that only clingo can read is taken as one name."""
    try:
        return read_goal(query, "<query>")[0]
    except InputError:
        return query


def _value(term: Term) -> Any:
    items, tail = split_list(term)
    if tail == NIL:
        return list(map(_value, items))
    return _cell(term) if isinstance(term, str | int | Real | String) else values.wrapped(term)


def _cell(term: Term) -> str | int | float:
    if isinstance(term, str | int):
        return term
    return term.value if type(term) is Real else term.text if type(term) is String else show(term)


def _standard_order(goal: Term) -> tuple[object, ...]:
    """Numbers come before text, so that 9 comes before 10."""
    return indicator(goal), *((isinstance(cell, str), cell) for cell in map(_cell, arguments(goal)))


def canonical(goal: Any) -> str:
    """A goal's text as plp prints it."""
    return show(read_goal(goal, "<query>")[0])


def to_answer(query: str, result: Result, exact: bool, with_bounds: bool = False) -> Answer:
    if isinstance(result, Estimate):
        return Answer(query, result.probability, result.undefined, None, None, *result[2:])
    names = (
        ("lower", "upper") if isinstance(result, CredalBounds | Interval) else ("probability", "undefined")
    )
    numbers: dict[str, Any] = {names[0]: tidy(result[0], exact), names[1]: tidy(result[1], exact)}
    if with_bounds and "probability" in numbers:
        numbers["lower"] = numbers["upper"] = numbers["probability"]
    numbers["inexact"] = isinstance(result, Interval)
    if Decimal not in map(type, numbers.values()):
        return Answer(query, **numbers)
    tiny = {name: number for name, number in numbers.items() if isinstance(number, Decimal)}
    numbers |= {name: float(number) for name, number in tiny.items()}
    return Answer(query, **numbers, _tiny=tuple(tiny.items()))
