"""The semantics over stable models as they are defined, one total choice at a time."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import TypeAlias

from backends.enumeration.worlds import ADVICE, MAX_TOTAL_CHOICES, Atoms, World, Worlds, forecast
from backends.model import Request
from backends.protocol import CredalBounds, FocalSet, Marginal, Masses, Solution, conditional, credal_bounds
from compile.errors import ImpossibleEvidence, LimitError
from compile.monitor import Monitor
from compile.program.choices import no_stable_model
from compile.program.ground import Observation

MAX_MODELS = 2**18  # of one total choice, where each must be seen
FEW_MODELS = 8

# The weight of some total choices, by the outcomes of the interval facts, each of which is a bit.
Tally: TypeAlias = Counter[int]


def solve(request: Request, monitor: Monitor) -> Solution:
    with monitor.stage("clingo: enumerate") as details:
        run = _Enumeration(request, monitor)
        details.update(choices=len(run.worlds.choices))
        results = run.shares() if request.settings.maxent else run.bounds()
        kept, lost = run.least_odds(run.kept, run.lost)
        return Solution(results, lost / (kept + lost))


def masses(request: Request, monitor: Monitor) -> Masses:
    """The mass of each set of joint values, with the evidence applied by Dempster's rule."""
    program, atoms = request.program, [query.atom for query in request.program.queries]
    with monitor.stage("clingo: enumerate"):
        run, weights = _Enumeration(request, monitor), Counter[FocalSet]()
        for world, _, _ in run.consistent_worlds(1):
            found, pending = set(), [_literals(program.evidence)]
            while pending:  # there may be far more models than values, so each prefix is asked for in turn
                for model in run.worlds.stable_models(world, 1, prefix := pending.pop()):
                    found.add(tuple(atom in model for atom in atoms))
                    own = [atom if atom in model else -atom for atom in atoms]
                    start = len(prefix) - len(program.evidence)
                    pending += [[*prefix, *own[start:i], -own[i]] for i in range(start, len(atoms))]
            weights[frozenset(found)] += world.weight
    del weights[frozenset()]
    if not (total := weights.total()):
        raise ImpossibleEvidence
    return {focal: Fraction(weight, total) for focal, weight in weights.items()}


class _Enumeration:
    def __init__(self, request: Request, monitor: Monitor) -> None:
        self._program = program = request.program
        self._settings, self._monitor = request.settings, monitor
        forecast(program, monitor)
        self.worlds = Worlds(program, program.targets, MAX_TOTAL_CHOICES, ADVICE)
        self.kept, self.lost = Tally(), Tally()
        self._imprecise = [i for i, choice in enumerate(self.worlds.choices) if choice in program.intervals]
        self._questions = [
            (atom, _literals([*program.evidence, *program.conditions.get(name, ())]))
            for name, atom in program.queries
        ]

    def consistent_worlds(self, most: int) -> Iterator[tuple[World, int, list[Atoms]]]:
        """Each with its key in a `Tally`, and with up to so many of its stable models."""
        for world in self.worlds.each(self._monitor):
            key = sum(1 << bit for bit, i in enumerate(self._imprecise) if world.outcomes[i] is not None)
            if models := self.worlds.stable_models(world, most):
                self.kept[key] += world.weight
                yield world, key, models
            elif self._settings.condition:
                self.lost[key] += world.weight
            else:
                raise no_stable_model(
                    self._program, dict(zip(self.worlds.choices, world.outcomes, strict=True))
                )
        if not self.kept:
            raise no_stable_model(self._program, {})

    def bounds(self) -> list[CredalBounds | None]:
        # By query and value: where some stable model has that value and the evidence, and where all do.
        some, every = ([{True: Tally(), False: Tally()} for _ in self._questions] for _ in range(2))
        for world, key, models in self.consistent_worlds(FEW_MODELS):
            models += self._witnesses(world) if len(models) == FEW_MODELS else []
            for index, (atom, evidence) in enumerate(self._questions):
                seen = {atom in model if _fits(evidence, model) else None for model in models}
                for value in filter(seen.__contains__, (True, False)):
                    some[index][value][key] += world.weight
                    if len(seen) == 1:
                        every[index][value][key] += world.weight
        results: list[CredalBounds | None] = []
        for possible, certain in zip(some, every, strict=True):
            belief, doubt = self.least_odds(certain[True], possible[False])
            disbelief, plausibility = self.least_odds(certain[False], possible[True])
            results.append(credal_bounds(belief, plausibility, doubt, disbelief))
        return results

    def _witnesses(self, world: World) -> list[Atoms]:
        """Enough of a world's stable models, of which there may be very many, to show all that can happen."""
        wishes = [(*evidence, sign * atom) for atom, evidence in self._questions for sign in (1, -1)]
        wishes += dict.fromkeys((-literal,) for _, evidence in self._questions for literal in evidence)
        found: list[Atoms] = []
        for wish in wishes:
            if not any(_fits(wish, model) for model in found):
                found += self.worlds.stable_models(world, 1, wish)
        return found

    def shares(self) -> list[Marginal | None]:
        joint, observed = ([Fraction(0)] * len(self._questions) for _ in range(2))
        for world, _, models in self.consistent_worlds(MAX_MODELS + 1):
            if len(models) > MAX_MODELS:
                raise LimitError(f"a total choice has more than {MAX_MODELS:,} stable models to count")
            for index, (atom, evidence) in enumerate(self._questions):
                fitting = [atom in model for model in models if _fits(evidence, model)]
                joint[index] += Fraction(world.weight * sum(fitting), len(models))
                observed[index] += Fraction(world.weight * len(fitting), len(models))
        return list(map(conditional, joint, observed))

    def least_odds(self, first: Tally, second: Tally) -> tuple[Fraction, Fraction]:
        """The two weights at the ends of the intervals that give their least ratio, with a second above 0."""
        pairs = [
            pair for pair in zip(self._at_corners(first), self._at_corners(second), strict=True) if pair[1]
        ]
        return min(pairs, key=lambda pair: pair[0] / pair[1], default=(Fraction(1), Fraction(0)))

    def _at_corners(self, tally: Tally) -> list[Fraction]:
        """The weight for each pick of ends, one bit at a time. The tally is of the intervals' middles."""
        weights = [Fraction(tally[key]) for key in range(1 << len(self._imprecise))]
        for bit, place in enumerate(self._imprecise):
            ends = self._program.intervals[choice := self.worlds.choices[place]]
            (middle,), step = self._program.choices[choice].probabilities, 1 << bit
            for key in (key for key in range(len(weights)) if not key & step):
                false, true = weights[key] / (1 - middle), weights[key | step] / middle
                weights[key], weights[key | step] = (end * true + (1 - end) * false for end in ends)
        return weights


def _literals(evidence: Sequence[Observation]) -> list[int]:
    return [seen.atom if seen.value else -seen.atom for seen in evidence]


def _fits(literals: Sequence[int], model: Atoms) -> bool:
    return all((abs(literal) in model) == (literal > 0) for literal in literals)
