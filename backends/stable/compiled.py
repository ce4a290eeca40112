"""The answers of a program, from the diagrams of its stable models.

Each is a ratio of the weights of *regions*, which are sets of total choices. The first two regions are always
those with a stable model and those with none. Unless the settings condition on the first, a total choice in
the second is an `InputError`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from backends.circuit.layers import ONE
from backends.circuit.model import Draft, Outputs
from backends.model import Request
from backends.protocol import (
    CredalBounds,
    FocalSet,
    Marginal,
    Masses,
    Solution,
    Values,
    conditional,
    credal_bounds,
)
from backends.sdd.bdd import TRUE, Graph
from backends.sdd.manager import Sums
from backends.stable.diagram import Models
from backends.stable.intervals import least_odds
from backends.stable.layers import as_sums, layers_of
from backends.stable.maxent import mean_shares
from backends.stable.orders import compile_models
from compile.errors import ImpossibleEvidence, LimitError
from compile.logic.algebra import F, all_of
from compile.logic.coins import Biases, Coin
from compile.monitor import Monitor
from compile.program.choices import no_stable_model
from compile.program.extended import by_evidence
from compile.program.ground import Distribution, GroundProgram, Observation

MAX_FOCAL_SETS = 100_000


class Regions(NamedTuple):
    """Diagrams that need their library no more. Variable `n` is `coins[n]`."""

    graph: Graph | Sums
    coins: Sequence[Coin]

    @property
    def sums(self) -> Sums:
        return self.graph if isinstance(self.graph, Sums) else as_sums(self.graph)


Weigh: TypeAlias = Callable[[Regions], Sequence[Fraction]]  # in place of the program's own probabilities


def solve(request: Request, monitor: Monitor, weigh: Weigh | None = None) -> Solution:
    program, is_maxent = request.program, request.settings.maxent
    groups = list(by_evidence(program))

    def read(models: Models[Any]) -> Regions:
        find = _shared if is_maxent else _bounding
        return _regions(request, models, [region for group in groups for region in find(models, group)])

    regions = compile_models(program, read, monitor, ordered=is_maxent or bool(program.intervals))
    with monitor.stage("sdd: count"):
        if is_maxent or program.intervals:
            kept, lost, *weights = (_mean_shares if is_maxent else _least_odds)(program, regions, monitor)
        else:
            kept, lost, *weights = weigh(regions) if weigh else _weights(request, regions, monitor)
    results: dict[Any, Marginal | CredalBounds | None] = {}
    for place, query in enumerate(query for group in groups for query in group.queries):
        if is_maxent:
            results[query] = conditional(weights[3 * place + 2], weights[3 * place + 1])
        else:
            belief, doubt, disbelief, plausibility = weights[4 * place : 4 * place + 4]
            results[query] = credal_bounds(belief, plausibility, doubt, disbelief)
    return Solution([results[query] for query in program.queries], lost / (kept + lost))


def masses(request: Request, monitor: Monitor, weigh: Weigh | None = None) -> Masses:
    """The stable models that contradict the evidence are removed, which is Dempster's rule."""

    def read(models: Models[Any]) -> tuple[list[FocalSet], Regions]:
        found = _focal_regions(models, request.program)
        return list(found), _regions(request, models, list(found.values()))

    focal_sets, regions = compile_models(request.program, read, monitor)
    with monitor.stage("sdd: count") as details:
        _, _, *weights = weigh(regions) if weigh else _weights(request, regions, monitor)
        details.update(focal_sets=len(focal_sets))
    if not (total := sum(weights)):
        raise ImpossibleEvidence
    return {focal: weight / total for focal, weight in zip(focal_sets, weights, strict=True) if weight}


def possibilities(program: GroundProgram, monitor: Monitor) -> Regions:
    """Where there is no stable model. Then for each query, where some has it, and where they differ."""

    def read(models: Models[Any]) -> Regions:
        diagrams, found = models.diagrams, [models.diagrams.negate(models.consistent)]
        for _, atom in program.queries:
            has, lacks = (models.in_some(models.holds(literal), [atom]) for literal in (atom, -atom))
            found += has, diagrams.conjoin(has, lacks)
        return Regions(diagrams.graph(found), models.coins)

    return compile_models(program, read, monitor)


def _regions(request: Request, models: Models[F], formulas: Sequence[F]) -> Regions:
    diagrams, inconsistent = models.diagrams, models.diagrams.negate(models.consistent)
    if inconsistent == diagrams.true or (inconsistent != diagrams.false and not request.settings.condition):
        raise no_stable_model(request.program, models.total_choice(inconsistent))
    return Regions(diagrams.graph([models.consistent, inconsistent, *formulas]), models.coins)


def _observed(models: Models[F], evidence: Sequence[Observation]) -> tuple[F, list[int]]:
    formulas = [models.holds(seen.atom if seen.value else -seen.atom) for seen in evidence]
    return all_of(models.diagrams, formulas), [seen.atom for seen in evidence]


def _bounding(models: Models[F], questions: GroundProgram) -> Iterator[F]:
    """For each query, where all stable models have it with the evidence, and where some model has the
    evidence without it. Then the same for its negation.
    """
    conjoin, negate = models.diagrams.conjoin, models.diagrams.negate
    observed, read = _observed(models, questions.evidence)
    all_fit = conjoin(models.consistent, negate(models.in_some(negate(observed), read)))
    for _, atom in questions.queries:
        for literal in (-atom, atom):
            some = models.in_some(conjoin(observed, models.holds(literal)), [*read, atom])
            yield from (conjoin(all_fit, negate(some)), some)


def _shared(models: Models[F], questions: GroundProgram) -> Iterator[F]:
    """For each query, the stable models, those that fit the evidence, and those that have the query too."""
    observed, read = _observed(models, questions.evidence)
    for _, atom in questions.queries:
        yield (stable := models.stable([*read, atom]))
        yield (fitting := models.diagrams.conjoin(stable, observed))
        yield models.diagrams.conjoin(fitting, models.holds(atom))


def _focal_regions(models: Models[F], program: GroundProgram) -> dict[FocalSet, F]:
    """The total choices whose stable models give the queries just these joint values.

    Each query splits the regions further, so the work follows the result's size.
    """
    observed, read = _observed(models, program.evidence)
    cubes: dict[Values, F] = {(): observed}
    regions = {frozenset(cubes): models.in_some(observed, read)}
    for _, atom in program.queries:
        read.append(atom)
        cubes = {
            (*values, value): models.diagrams.conjoin(cubes[values], models.holds(atom if value else -atom))
            for values in set().union(*regions)
            for value in (True, False)
        }
        regions = _refined(models, regions, {v: models.in_some(cube, read) for v, cube in cubes.items()})
    return regions


def _refined(
    models: Models[F], regions: Mapping[FocalSet, F], possible: Mapping[Values, F]
) -> dict[FocalSet, F]:
    """Split each focal set's total choices by which extensions of its members some stable model has."""
    diagrams, refined = models.diagrams, dict[FocalSet, F]()
    for coarse, whole in regions.items():
        parts: dict[FocalSet, F] = {frozenset(): whole}
        for values in ((*member, value) for member in coarse for value in (True, False)):
            sides = ([values], possible[values]), (list[Values](), diagrams.negate(possible[values]))
            split = (
                (f.union(more), diagrams.conjoin(r, side)) for f, r in parts.items() for more, side in sides
            )
            parts = {focal: region for focal, region in split if region != diagrams.false}
            if len(refined) + len(parts) > MAX_FOCAL_SETS:
                raise LimitError(f"there are over {MAX_FOCAL_SETS:,} focal sets: ask for fewer atoms")
        refined |= parts
    return refined


def _biases(program: GroundProgram, coins: Sequence[Coin]) -> dict[int, Fraction]:
    """By variable. The guesses have none."""
    biases = Biases(program.choices)
    return {variable: biases[coin] for variable, coin in enumerate(coins) if coin[0] < len(program.choices)}


def _weights(request: Request, regions: Regions, monitor: Monitor) -> list[Fraction]:
    biases = _biases(request.program, regions.coins)
    tosses = {bias: Distribution([bias]) for bias in {*biases.values()}}
    draft, leaves = Draft(2 * len(biases), 0), np.full((len(regions.coins), 2), ONE)
    leaves[list(biases)] = draft.weights.reshape(-1, 2)
    roots = regions.sums.circuit(leaves, draft)
    circuit = draft.finish(Outputs(roots, None, np.full(len(roots), ONE), ONE))
    circuit.announce(request, monitor)
    found = circuit.marginals(
        [tosses[b] for b in biases.values()], np.zeros(0, np.int8), request.settings.exact
    )
    return [Fraction(probability) for probability, _ in found]


def _least_odds(program: GroundProgram, regions: Regions, monitor: Monitor) -> list[Fraction]:
    """For each pair of regions, numbers in the least ratio that their weights can have."""
    graph = regions.graph
    assert isinstance(graph, Graph)
    ranges = {
        variable: program.intervals.get(regions.coins[variable][0], (bias, bias))
        for variable, bias in _biases(program, regions.coins).items()
    }
    pairs = layers_of(graph, graph.roots.reshape(-1, 2).tolist(), together=True)
    return [weight for pair in pairs for weight in least_odds(pair, ranges, monitor)]


def _mean_shares(program: GroundProgram, regions: Regions, monitor: Monitor) -> list[Fraction]:
    """The weights of the first two regions. For each three after them, their mean shares of the first."""
    graph = regions.graph
    assert isinstance(graph, Graph)
    roots, biases = graph.roots.tolist(), _biases(program, regions.coins)
    groups = layers_of(graph, [[TRUE, *roots[:2]], *graph.roots[2:].reshape(-1, 3).tolist()], together=False)
    return [share for group in groups for share in mean_shares(group, biases, monitor)][1:]
