"""What a query returns."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction

from backends.protocol import Bounds, Estimate, Number, Result, Semantics
from compile.errors import InputError
from plp.language.asking import read_goal
from plp.language.printing import show

DIGITS = 12  # beyond these, a float shows only the rounding of the backend that computed it


@dataclass(frozen=True, slots=True)
class Answer:
    """The answer to one ground query. Its numbers are `Fraction`s if exact ones were asked for.

    Under the well-founded semantics it has a `probability`, of being true, and one of being `undefined`.
    Under the credal semantics it has `lower` and `upper` instead. A sampled answer also has a 95%
    confidence `interval` and the number of `effective_samples`.
    """

    query: str
    probability: Number | None = None
    undefined: Number = 0
    lower: Number | None = None
    upper: Number | None = None
    interval: tuple[float, float] | None = None
    effective_samples: float | None = None

    def __float__(self) -> float:
        if self.probability is None:
            raise TypeError(f"{self.query} has lower and upper probabilities, and no single one")
        return float(self.probability)


class Answers(Mapping[str, Answer]):
    """The answers, by query. Spacing and the choice between `not` and `\\+` do not matter in a key."""

    def __init__(self, answers: Iterable[Answer], semantics: Semantics, backend: str) -> None:
        self._answers = {answer.query: answer for answer in answers}
        self.semantics = semantics
        self.backend = backend

    def __getitem__(self, query: str) -> Answer:
        try:
            return self._answers.get(query) or self._answers[canonical(query)]
        except (InputError, TypeError):
            raise KeyError(query) from None

    def __iter__(self) -> Iterator[str]:
        return iter(self._answers)

    def __len__(self) -> int:
        return len(self._answers)

    def __repr__(self) -> str:
        shown = {q: (a.lower, a.upper) if a.probability is None else a.probability for q, a in self.items()}
        return f"Answers({shown})"


def canonical(goal: str) -> str:
    """A goal's text as plp prints it."""
    return show(read_goal(goal, "<query>")[0])


def to_answer(query: str, result: Result, exact: bool) -> Answer:
    tidy = Fraction if exact else _rounded
    if isinstance(result, Bounds):
        return Answer(query, lower=tidy(result.lower), upper=tidy(result.upper))
    if isinstance(result, Estimate):
        return Answer(query, result.probability, result.undefined, None, None, *result[2:])
    return Answer(query, tidy(result.probability), tidy(result.undefined))


def _rounded(number: Number) -> float:
    return min(1.0, float(f"{float(number):.{DIGITS}g}")) if number else 0.0
