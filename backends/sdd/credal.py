"""The credal semantics without enumeration.

Each atom that is negated within a cycle gets a variable that guesses its value. Quantifying the guesses
away leaves a formula for the total choices in which some stable model has a given property.
"""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction

from backends.protocol import Bounds, Settings, credal_bounds
from backends.sdd.diagram import Diagram
from backends.sdd.encoding import Request
from backends.sdd.manager import Manager, Sdd
from compile.errors import ImpossibleEvidence, LimitError
from compile.monitor import Monitor
from compile.program.choices import critical_part, no_stable_model
from compile.program.ground import GroundProgram

MAX_FOCAL_SETS = 100_000

Values = tuple[bool, ...]
FocalSet = frozenset[Values]
Regions = dict[FocalSet, Sdd]  # the total choices whose stable models take just these values


class Projection:
    """The total choices in which some stable model, or every one, satisfies a formula."""

    def __init__(self, manager: Manager, guesses: Sequence[int], stable: Sdd) -> None:
        self._manager, self._guesses, self._stable = manager, guesses, stable
        self._in_some: dict[int, tuple[Sdd, Sdd]] = {}  # by a formula's id, with the formula to keep it alive

    def in_some(self, formula: Sdd) -> Sdd:
        if formula.id not in self._in_some:
            models = self._manager.conjoin(self._stable, formula)
            self._in_some[formula.id] = formula, self._manager.exists(self._guesses, models)
        return self._in_some[formula.id][1]

    def in_all(self, formula: Sdd) -> Sdd:
        return self._manager.negate(self.in_some(self._manager.negate(formula)))

    def regions(self, query: Sdd, observed: Sdd) -> tuple[Sdd, Sdd, Sdd, Sdd]:
        """The four sets of total choices whose weights `credal_bounds` takes."""
        manager = self._manager
        holds, fails = manager.conjoin(observed, query), manager.conjoin(observed, manager.negate(query))
        return self.in_all(holds), self.in_some(holds), self.in_some(fails), self.in_all(fails)

    def masses(
        self, formulas: Sequence[Sdd], observed: Sdd, weigh: Callable[[Sdd], Fraction]
    ) -> dict[FocalSet, Fraction]:
        """The mass of each set of joint values that the formulas take in the stable models of a total choice.

        The models that contradict what is observed are removed, which is Dempster's rule of conditioning.
        """
        manager = self._manager
        cubes: dict[Values, Sdd] = {(): observed}
        regions = {frozenset(cubes): self.in_some(observed)}
        for formula in formulas:  # each splits the regions further, so the work follows the result's size
            cubes = {
                (*values, value): manager.conjoin(
                    cubes[values], formula if value else manager.negate(formula)
                )
                for values in set().union(*regions)
                for value in (True, False)
            }
            regions = self._refined(regions, {values: self.in_some(cube) for values, cube in cubes.items()})
        weights = {focal: weight for focal, region in regions.items() if (weight := weigh(region))}
        if not (total := sum(weights.values())):
            raise ImpossibleEvidence
        return {focal: weight / total for focal, weight in weights.items()}

    def _refined(self, regions: Regions, possible: Mapping[Values, Sdd]) -> Regions:
        """Split each focal set's total choices by which extensions of its members some stable model has."""
        manager, refined = self._manager, dict[FocalSet, Sdd]()
        for coarse, whole in regions.items():
            parts: Regions = {frozenset(): whole}
            for values in ((*member, value) for member in coarse for value in (True, False)):
                sides = ([values], possible[values]), (list[Values](), manager.negate(possible[values]))
                split = (
                    (f.union(more), manager.conjoin(r, side))
                    for f, r in parts.items()
                    for more, side in sides
                )
                parts = {focal: region for focal, region in split if not region.is_false()}
                if len(refined) + len(parts) > MAX_FOCAL_SETS:
                    raise LimitError(f"there are over {MAX_FOCAL_SETS:,} focal sets: ask for fewer atoms")
            refined |= parts
        return refined


class StableModels:
    """A normal program. What lies below every guess is a circuit, which may be far larger than the rest."""

    def __init__(self, program: GroundProgram, settings: Settings, monitor: Monitor) -> None:
        _require_consistency(program, settings, monitor)
        self._exact = settings.exact
        self._diagram = diagram = Diagram(Request(program, guessing=True, budget=settings.budget), monitor)
        self._manager = diagram.manager
        self._counter = diagram.counter(settings.exact)
        self._models = Projection(diagram.manager, diagram.guesses, diagram.stable)

    def bounds(self, atoms: Sequence[int]) -> list[Bounds]:
        diagram = self._diagram
        below = [atom for atom in atoms if diagram.is_named(atom)]  # these depend on no guess
        if diagram.observed.is_true():  # nor does the evidence, so they simply have probabilities
            marginals = zip(below, diagram.marginals(below, self._exact), strict=True)
            found = {atom: Bounds(marginal.probability, marginal.probability) for atom, marginal in marginals}
        else:
            found = self._bounds_together(below)
        for atom in atoms:
            if atom not in found:
                found[atom] = self._bounds(diagram.formulas.true[atom])
        return [found[atom] for atom in atoms]

    def masses(self, atoms: Sequence[int]) -> dict[FocalSet, Fraction]:
        formulas = [self._diagram.formulas.true[atom] for atom in atoms]
        return self._models.masses(formulas, self._diagram.observed, self._weight)

    def _bounds_together(self, atoms: Sequence[int]) -> dict[int, Bounds]:
        """Two passes give the bounds of the atoms below every guess, unless the evidence settles them."""
        formulas = {atom: self._diagram.formulas.true[atom] for atom in atoms}
        variables = {atom: formula.literal for atom, formula in formulas.items() if formula.is_literal()}
        if not variables:
            return {}
        literals = [sign * literal for literal in variables.values() for sign in (1, -1)]
        every = self._weights(self._models.in_all(self._diagram.observed), literals)
        some = self._weights(self._models.in_some(self._diagram.observed), literals)
        return {
            atom: credal_bounds(every[literal], some[literal], some[-literal], every[-literal])
            for atom, literal in variables.items()
            if some[literal] and some[-literal]  # a share of 0 may be an underflow, and the bounds jump there
        }

    def _weights(self, region: Sdd, literals: Sequence[int]) -> dict[int, Fraction]:
        """The weight of the total choices in a region that have each literal."""
        worlds = self._manager.conjoin(self._diagram.worlds, region)
        if not (total := self._counter.count(worlds)):
            return dict.fromkeys(literals, total)
        shares = self._counter.marginals(worlds, literals)
        return {literal: total * Fraction(share) for literal, share in zip(literals, shares, strict=True)}

    def _bounds(self, query: Sdd) -> Bounds:
        return credal_bounds(*map(self._weight, self._models.regions(query, self._diagram.observed)))

    def _weight(self, region: Sdd) -> Fraction:
        return self._counter.count(self._manager.conjoin(self._diagram.worlds, region))


def _require_consistency(program: GroundProgram, settings: Settings, monitor: Monitor) -> None:
    """Refuse unless every total choice has a stable model, whatever the evidence says about it."""
    core = critical_part(program)
    if not core.rules:
        return
    diagram = Diagram(Request(core, guessing=True, budget=settings.budget), monitor)
    manager = diagram.manager
    failing = manager.conjoin(diagram.worlds, manager.negate(manager.exists(diagram.guesses, diagram.stable)))
    if not failing.is_false():
        raise no_stable_model(core, diagram.total_choice(failing))
