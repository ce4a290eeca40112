"""What a query returns."""

import math
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from backends.protocol import Bounds, Estimate, Marginal, Number, Result
from compile.errors import InputError
from plp.language.asking import read_goal
from plp.language.printing import show
from plp.tasks.precision import Reported, logarithm, rounded, tidy


@dataclass(frozen=True, slots=True)
class Answer:
    """The answer to one ground query. Its numbers are `Fraction`s if exact ones were asked for.

    Under the well-founded semantics it has a `probability`, of being true, and one of being `undefined`.
    Under the credal semantics it has `lower` and `upper` instead. A sampled answer also has a 95%
    confidence `interval` and the number of `effective_samples`.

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
    _tiny: tuple[tuple[str, Decimal], ...] = field(default=(), repr=False)  # what the floats cannot hold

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
        if self.probability is not None and not self.undefined and not self._tiny:
            return {"probability": self.probability}
        named: dict[str, Reported | None] = {
            "probability": self.probability,
            "undefined": self.undefined or None,
            "lower": self.lower,
            "upper": self.upper,
        }
        return {name: number for name, number in (named | dict(self._tiny)).items() if number is not None}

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
        self._answers: dict[str, Answer | float] = {answer.query: answer for answer in answers}
        self.semantics = semantics
        self.backend = backend
        self.inconsistent = inconsistent

    @classmethod
    def of(
        cls, results: Iterable[tuple[str, Result]], exact: bool, semantics: str, backend: str
    ) -> "Answers":
        """There may be millions, so a plain probability becomes an `Answer` only when it is looked up."""
        answers, least = cls((), semantics, backend), math.inf if exact else sys.float_info.min
        for query, result in results:
            number = result[0]
            if isinstance(number, float) and type(result) is Marginal and number >= least and not result[1]:
                answers._answers[query] = number
            else:
                answers._answers[query] = to_answer(query, result, exact)
        return answers

    def entries(self) -> Iterable[tuple[str, Answer | float]]:
        """As `items`, but quicker: an answer that is only a probability may come as a float, not yet tidy."""
        return self._answers.items()

    def __getitem__(self, query: str) -> Answer:
        try:
            name = query if query in self._answers else canonical(query)
            found = self._answers[name]
        except (InputError, TypeError):
            raise KeyError(query) from None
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


def canonical(goal: str) -> str:
    """A goal's text as plp prints it."""
    return show(read_goal(goal, "<query>")[0])


def to_answer(query: str, result: Result, exact: bool) -> Answer:
    if isinstance(result, Estimate):
        return Answer(query, result.probability, result.undefined, None, None, *result[2:])
    names = ("lower", "upper") if isinstance(result, Bounds) else ("probability", "undefined")
    numbers: dict[str, Any] = {names[0]: tidy(result[0], exact), names[1]: tidy(result[1], exact)}
    if Decimal not in map(type, numbers.values()):
        return Answer(query, **numbers)
    tiny = {name: number for name, number in numbers.items() if isinstance(number, Decimal)}
    numbers |= {name: float(number) for name, number in tiny.items()}
    return Answer(query, **numbers, _tiny=tuple(tiny.items()))
