"""The choices of one probabilistic clause: one for each ground instance."""

from decimal import Decimal
from math import isfinite

from compile.errors import PlpError
from compile.program.ground import Distribution
from compile.source import Location
from plp.grounding.auxiliary import is_auxiliary
from plp.grounding.rewrite import instance_variables
from plp.language.printing import show
from plp.language.probabilities import distribution, probability
from plp.language.program import Clause
from plp.language.tables.facts import Chance, Row
from plp.language.terms import Real, Var, variables
from plp.language.unification import substitute


class Choices(dict[Row, int]):
    """Choices by the values of the clause's `variables`. A new one is added to `distributions`."""

    def __init__(self, clause: Clause, distributions: list[Distribution]) -> None:
        self.variables = instance_variables(clause)
        self.emitted: set[object] = set()  # the instances that have their rule, if there are several heads
        self._clause, self._distributions = clause, distributions
        self._labelled = len(variables(*clause.labels))  # the labels' variables come first
        self._computed: dict[Row, Distribution] = {}

    def __missing__(self, values: Row, location: Location | None = None) -> int:
        chances = self._clause.distribution or self._computed.get(values[: self._labelled])
        self._distributions.append(chances or self._compute(values, location or self._clause.location))
        self[values] = choice = len(self._distributions) - 1
        return choice

    def find(self, values: Row, location: Location) -> int:
        """As a lookup, but a fault in the probabilities is reported at this place."""
        return self[values] if values in self else self.__missing__(values, location)

    def _compute(self, values: Row, location: Location) -> Distribution:
        clause, bindings = self._clause, dict(zip(self.variables, values, strict=True))
        chances: Distribution
        try:
            match clause.labels, values:
                case (Var(),), (Real(value, digits), *_) if isfinite(value):
                    chances = Chance(*Decimal(digits or repr(value)).as_integer_ratio())
                case _:
                    chances = distribution(
                        [probability(substitute(label, bindings)) for label in clause.labels]
                    )
        except PlpError as error:
            cause, _, advice = error.message.partition("\n")
            instance = show(substitute(clause.heads[0], bindings))
            where = f", for {instance}" if clause.variables and not is_auxiliary(instance) else ""
            raise type(error)(f"{cause}{where}\n{advice}".rstrip(), location) from None
        self._computed[values[: self._labelled]] = chances
        return chances
