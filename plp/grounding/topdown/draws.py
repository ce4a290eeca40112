"""The choices behind `select_weighted`, and the library's other draws from a list.

As in ProbLog, a draw walks along its list and stops at each value with its share of the weight that is left.
Two draws with one identifier share those choices for as much of the ends of their lists as they have in
common. A draw that turns out to share none is one annotated disjunction, which is easier to reason about.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from compile.program.ground import Distribution, Rule
from compile.source import Location
from plp.grounding.builder import Builder
from plp.language.probabilities import distribution
from plp.language.terms import Term


class _Stage(NamedTuple):
    """The end of a list, from some value on. Equal ends have one number."""

    number: int
    weight: Fraction
    left: Fraction  # the weight of this value and of all after it


class _Draw(NamedTuple):
    identifier: Term
    values: Sequence[Term]
    stages: list[_Stage]
    atoms: list[int]  # that it picks the value of each stage
    location: Location


class Draws:
    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._stages: dict[Hashable, _Stage] = {}
        self._draws: dict[tuple[Term, int], _Draw] = {}
        self._finished = 0  # of the draws
        self._marks: dict[tuple[Term, int], float] = {}  # the random number of each stage of one world
        self._stop = cache(lambda stage: distribution([stage.weight / stage.left]))

    def atoms(
        self, identifier: Term, values: Sequence[Term], weights: Sequence[Fraction], location: Location
    ) -> list[int]:
        """For each value that the draw can come to, the atom that it is picked."""
        stages = self._walk(values, weights)
        if (key := (identifier, stages[0].number)) not in self._draws:
            atoms = [self._builder.new_atom() for _ in stages]
            self._draws[key] = _Draw(identifier, values, stages, atoms, location)
        return self._draws[key].atoms

    def pick(
        self,
        identifier: Term,
        values: Sequence[Term],
        weights: Sequence[Fraction],
        uniform: Callable[[], float],
    ) -> int:
        """The position of the value that is picked in one random world."""
        *stages, _ = self._walk(values, weights)
        for position, (number, weight, left) in enumerate(stages):
            if self._marks.setdefault((identifier, number), uniform()) < _ratio(weight, left):
                return position
        return len(stages)

    def picks(self) -> dict[int, tuple[Term, Sequence[Term], int]]:
        """For each of the `atoms`, its draw's identifier and values, and the position that it stands for."""
        return {a: (d.identifier, d.values, n) for d in self._draws.values() for n, a in enumerate(d.atoms)}

    def finish(self) -> None:
        """Give each new draw its rules, now that it is known which share their choices."""
        draws, self._finished = list(self._draws.values())[self._finished :], len(self._draws)
        uses = Counter((draw.identifier, stage.number) for draw in draws for stage in draw.stages[:-1])
        choices: dict[tuple[Term, int], int] = {}
        for draw in draws:
            if any(uses[draw.identifier, stage.number] > 1 for stage in draw.stages[:-1]):
                self._add_walk(draw, choices)
            else:
                self._add_disjunction(draw)

    def _walk(self, values: Sequence[Term], weights: Sequence[Fraction]) -> list[_Stage]:
        """The stages, as far as any weight is left. The last value takes the weights that have no value."""
        count = min(len(values), len(weights))
        later: Hashable = tuple(values[count:]), tuple(weights[count:])
        stages, left = [], sum(weights[count:], Fraction(0))
        for value, weight in zip(values[count - 1 :: -1], weights[count - 1 :: -1], strict=True):
            if (key := (value, weight.numerator, weight.denominator, later)) not in self._stages:
                self._stages[key] = _Stage(len(self._stages), weight, left + weight)
            later, _, left = stage = self._stages[key]
            stages += [stage] if left else []
        return stages[::-1]

    def _add_disjunction(self, draw: _Draw) -> None:
        *stages, last = draw.stages
        total = draw.stages[0].left
        chances = Distribution([*(stage.weight / total for stage in stages), last.left / total])
        choice = self._builder.new_choice(chances) if stages else None
        self._builder.rules.append(Rule(tuple(draw.atoms), (), choice, draw.location))

    def _add_walk(self, draw: _Draw, choices: dict[tuple[Term, int], int]) -> None:
        """A choice is made only where the walk comes to it, so a best world weighs no other."""
        builder, reached = self._builder, tuple[int, ...]()
        for stage, atom in zip(draw.stages[:-1], draw.atoms, strict=False):
            if (key := (draw.identifier, stage.number)) not in choices:
                choices[key] = builder.new_choice(self._stop(stage))
            passed = builder.new_atom()
            builder.rules.append(Rule((atom,), reached, choices[key], draw.location))
            builder.rules.append(Rule((passed,), (*reached, -atom), None, draw.location))
            reached = (passed,)
        builder.rules.append(Rule((draw.atoms[-1],), reached, None, draw.location))


def _ratio(part: Fraction, whole: Fraction) -> float:
    """Quicker than dividing the fractions, and right even if floats cannot hold them."""
    return part.numerator * whole.denominator / (part.denominator * whole.numerator)
