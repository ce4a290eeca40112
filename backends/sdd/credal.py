"""The credal semantics without enumeration.

Each atom that is negated within a cycle gets a variable that guesses its value. Quantifying the guesses
away leaves a formula for the total choices in which some stable model has a given property.
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product

from backends.protocol import Bounds, Settings, credal_bounds
from backends.sdd.diagram import Diagram
from backends.sdd.encoding import Request
from backends.sdd.manager import Sdd
from compile.algebra import all_of
from compile.choices import no_stable_model
from compile.errors import ImpossibleEvidence, LimitError
from compile.ground import GroundProgram
from compile.monitor import Monitor
from compile.structure import cycles, has_odd_cycle, restrict

MAX_JOINT_ATOMS = 12
MAX_FOCAL_SETS = 100_000

FocalSet = frozenset[tuple[bool, ...]]


class StableModels:
    def __init__(self, program: GroundProgram, settings: Settings, monitor: Monitor) -> None:
        _require_consistency(program, settings, monitor)
        self._exact = settings.exact
        self._diagram = Diagram(Request(program, guessing=True), monitor, settings.budget)
        self._manager = self._diagram.manager
        self._counter = self._diagram.counter(settings.exact)

    def bounds(self, atoms: Sequence[int]) -> list[Bounds]:
        diagram = self._diagram
        # If no evidence depends on a guess, an atom below every guess simply has a probability.
        precise = [atom for atom in atoms if diagram.is_named(atom)] if diagram.observed.is_true() else []
        marginals = dict(zip(precise, diagram.marginals(precise, self._exact), strict=True))
        return [
            Bounds(marginals[atom].probability, marginals[atom].probability)
            if atom in marginals
            else self._bounds(diagram.formulas.true[atom])
            for atom in atoms
        ]

    def masses(self, atoms: Sequence[int]) -> dict[FocalSet, Fraction]:
        """The mass of each set of joint values that the stable models of a total choice take.

        Evidence removes the models that contradict it, which is Dempster's rule of conditioning.
        """
        if len(atoms) > MAX_JOINT_ATOMS:
            raise LimitError(
                f"{len(atoms)} atoms are too many for a joint mass function: {MAX_JOINT_ATOMS} at most"
            )
        manager, formulas = self._manager, self._diagram.formulas
        regions: dict[FocalSet, Sdd] = {frozenset(): self._diagram.worlds}
        for values in product((True, False), repeat=len(atoms)):
            cube = all_of(manager, [formulas.has_value(*pair) for pair in zip(atoms, values, strict=True)])
            possible = self._in_some(manager.conjoin(self._diagram.observed, cube))
            parts = [(f | {values}, manager.conjoin(region, possible)) for f, region in regions.items()]
            parts += [(f, manager.conjoin(region, manager.negate(possible))) for f, region in regions.items()]
            regions = {focal: region for focal, region in parts if not region.is_false()}
            if len(regions) > MAX_FOCAL_SETS:
                raise LimitError(
                    f"the mass function has over {MAX_FOCAL_SETS:,} focal sets: ask for fewer atoms"
                )
        weights = {focal: self._counter.count(region) for focal, region in regions.items() if focal}
        if not (total := sum(weights.values())):
            raise ImpossibleEvidence
        return {focal: weight / total for focal, weight in weights.items()}

    def _bounds(self, query: Sdd) -> Bounds:
        manager, observed = self._manager, self._diagram.observed
        holds, fails = manager.conjoin(observed, query), manager.conjoin(observed, manager.negate(query))
        regions = self._in_all(holds), self._in_some(holds), self._in_some(fails), self._in_all(fails)
        return credal_bounds(
            *(self._counter.count(manager.conjoin(self._diagram.worlds, r)) for r in regions)
        )

    def _in_some(self, formula: Sdd) -> Sdd:
        return self._manager.exists(
            self._diagram.guesses, self._manager.conjoin(self._diagram.stable, formula)
        )

    def _in_all(self, formula: Sdd) -> Sdd:
        return self._manager.negate(self._in_some(self._manager.negate(formula)))


def _require_consistency(program: GroundProgram, settings: Settings, monitor: Monitor) -> None:
    """Refuse unless every total choice has a stable model, whatever the evidence says about it."""
    odd = [component[0] for component in cycles(program) if has_odd_cycle(program, component)]
    if not odd and not program.constraints:
        return
    core = restrict(replace(program, queries=(), evidence=()), [*odd, *program.constraints])
    diagram = Diagram(Request(core, guessing=True), monitor, settings.budget)
    manager = diagram.manager
    failing = manager.conjoin(diagram.worlds, manager.negate(manager.exists(diagram.guesses, diagram.stable)))
    if not failing.is_false():
        raise no_stable_model(core, diagram.total_choice(failing))
