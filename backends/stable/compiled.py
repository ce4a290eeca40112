"""The answers of an answer-set program, from its diagram."""

from collections.abc import Sequence
from fractions import Fraction
from math import inf

from backends.enumeration.credal import Solution, conditional
from backends.protocol import Bounds, Marginal, Settings, credal_bounds
from backends.sdd.credal import FocalSet, Projection
from backends.sdd.manager import Sdd
from backends.stable.diagram import StableDiagram
from backends.stable.intervals import least_odds
from backends.stable.layers import layers_of
from backends.stable.layout import has_long_counter
from backends.stable.maxent import mean_shares
from compile.logic.algebra import all_of
from compile.logic.coins import Biases
from compile.monitor import Monitor
from compile.program.choices import no_stable_model
from compile.program.ground import GroundProgram, Observation

COUNTS_FOR_AN_ELEMENT = 5  # of the budget


class CompiledModels:
    """Raises `InputError` if a total choice has no stable model, unless the settings condition on one."""

    def __init__(self, program: GroundProgram, settings: Settings, monitor: Monitor) -> None:
        self._program, self._settings, self._monitor = program, settings, monitor
        linear = settings.maxent or bool(program.intervals) or has_long_counter(program)
        self._diagram = diagram = StableDiagram(program, linear, settings.budget, monitor)
        self._manager = manager = diagram.manager
        self._counter = diagram.counter(settings.exact)
        self._models = Projection(manager, diagram.guesses, diagram.stable)
        biases = Biases(program.choices)
        self._biases = {variable: biases[coin] for coin, variable in diagram.coins.items()}
        with monitor.stage("sdd: consistency"):
            self._consistent = self._models.in_some(manager.true)
        if self._consistent.is_false() or not (self._consistent.is_true() or settings.condition):
            raise no_stable_model(program, diagram.total_choice(manager.negate(self._consistent)))

    def solve(self) -> Solution:
        program, manager = self._program, self._manager
        answer = self._share if self._settings.maxent else self._bounds
        with self._monitor.stage("sdd: count"):
            results = []
            for done, (name, atom) in enumerate(program.queries):
                self._monitor.progress(done, len(program.queries))
                observed = self._observed([*program.evidence, *program.conditions.get(name, ())])
                results.append(answer(self._diagram.values[atom], observed))
            kept, lost = self._least_odds(self._consistent, manager.negate(self._consistent))
        return Solution(results, lost / (kept + lost))

    def masses(self, atoms: Sequence[int]) -> dict[FocalSet, Fraction]:
        formulas, observed = [self._diagram.values[a] for a in atoms], self._observed(self._program.evidence)
        with self._monitor.stage("sdd: count"):
            return self._models.masses(formulas, observed, self._counter.count)

    def _observed(self, evidence: Sequence[Observation]) -> Sdd:
        return all_of(self._manager, [self._diagram.holds(e.atom if e.value else -e.atom) for e in evidence])

    def _bounds(self, query: Sdd, observed: Sdd) -> Bounds | None:
        all_hold, some_hold, some_fail, all_fail = self._models.regions(query, observed)
        if some_hold.is_false() and some_fail.is_false():
            return None
        # What all the models of a total choice do counts only if it has some.
        belief, doubt = self._least_odds(self._manager.conjoin(self._consistent, all_hold), some_fail)
        disbelief, plausibility = self._least_odds(
            self._manager.conjoin(self._consistent, all_fail), some_hold
        )
        return credal_bounds(belief, plausibility, doubt, disbelief)

    def _least_odds(self, first: Sdd, second: Sdd) -> tuple[Fraction, Fraction]:
        """The weights of two sets of total choices, or numbers in the least ratio that those can have."""
        if not (intervals := self._program.intervals):
            return self._counter.count(first), self._counter.count(second)
        ranges = {
            variable: intervals.get(choice, (self._biases[variable], self._biases[variable]))
            for (choice, _), variable in self._diagram.coins.items()
        }
        return least_odds(layers_of(self._manager, [(first, second)]), ranges)

    def _share(self, query: Sdd, observed: Sdd) -> Marginal | None:
        manager, stable = self._manager, self._diagram.stable
        fitting = manager.conjoin(stable, observed)
        layers = layers_of(manager, [(stable,), (fitting,), (manager.conjoin(fitting, query),)])
        budget = COUNTS_FOR_AN_ELEMENT * (self._settings.budget or inf)
        _, evidence, joint = mean_shares(layers, self._biases, set(self._diagram.guesses), budget)
        return conditional(joint, evidence)
