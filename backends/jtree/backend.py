"""The `jtree` method: what it takes, what that would cost, and the model that it builds."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from backends.jtree.fallbacks import RATIONAL_COST
from backends.jtree.indicators import with_indicators
from backends.jtree.maxima import Relaxation, most_probable
from backends.jtree.model import MAX_MEMORY, TreeModel
from backends.jtree.network import Condition, Network
from backends.jtree.ordering import (
    ADVICE,
    CYCLE_COST,
    MAX_TERMS,
    Elimination,
    TooWide,
    eliminate,
)
from backends.jtree.plan import make_plan
from backends.jtree.rules import FIRST_WEIGHT
from backends.jtree.schedule import FOR_A_LARGE_TERM
from backends.jtree.templates import Source
from backends.jtree.translation import TRANSLATION_SECONDS, Translator
from backends.jtree.worlds import WorldTreeModel
from backends.model import Optimum, Request, evaluated
from backends.numbers import Logarithms
from backends.protocol import Marginal, Result, Unsuitable
from compile.monitor import Monitor
from compile.passes.stratification import unfold
from compile.program.dependency import dependencies
from compile.program.ground import GroundProgram, Observation, Query
from compile.program.structure import restrict

COSTLY = 2e8  # entries: enough to be worth a second translation
FEWEST_CONJUNCTS = 3
WORLD_RUNS = 3  # logarithms are slower, and the way back is another pass
FOR_A_TABLE = 5e-7  # seconds, to put its steps in batches
FOR_A_SIGNATURE = 2e-4


class Tree(NamedTuple):
    network: Network
    conditions: list[Condition]
    elimination: Elimination

    @property
    def cost(self) -> float:
        return self.elimination.entries * (CYCLE_COST if self.network.cycles else 1)


def build(request: Request, monitor: Monitor) -> TreeModel:
    """The cost is known before any table is made, from the translation and the order of elimination."""
    if request.circuit:
        raise Unsuitable("a junction tree is no circuit")
    monitor.spend(TRANSLATION_SECONDS * request.program.literal_count)
    with monitor.stage("jtree: translate") as details:
        translator, is_three_valued = _translator(request)
        network, conditions = translator.translate(monitor, hubs=False)
        details.update(
            variables=len(network.sizes) - 1, tables=sum(len(own.scopes) for own in network.factors)
        )
    with monitor.stage("jtree: decompose") as details:
        tree = _tree(request, translator, network, conditions, monitor)
        width, entries = tree.elimination.width, tree.elimination.entries
        details.update(width=width, entries=round(entries) if tree.cost <= MAX_TERMS else "too many")
        if tree.cost > MAX_TERMS:
            raise TooWide.of(tree.elimination)
    with monitor.stage("jtree: plan") as details:
        model = _model(request, translator, tree, is_three_valued)
        seconds = _seconds(request, model, tree.elimination)
        details.update(steps=len(model.plan.forms))
    monitor.spend(seconds, sure=True)
    return model


def solve(request: Request, monitor: Monitor) -> Sequence[Result]:
    """A lone query that is a conjunction is taken as evidence, whose atoms leave the network."""
    if not (observed := _conjuncts_as_evidence(request)):
        return evaluated(build, request, monitor)
    model = build(replace(request, program=observed), monitor)
    with monitor.stage("evaluate"):
        (logarithm,) = model.evaluate(observed.choice_table.weights.values[None], np.zeros((1, 0), np.int8))[
            1
        ]
    return [Marginal(*Logarithms().answers(np.array([logarithm])))]


def _conjuncts_as_evidence(request: Request) -> GroundProgram | None:
    program, table, settings = request.program, request.program.table, request.settings
    if len(program.queries) != 1 or program.evidence or settings.exact:
        return None
    rules = [
        table[row] for row in table.heads.owners[table.heads.values == program.queries[0].atom][:2].tolist()
    ]
    if len(rules) != 1 or rules[0].choice is not None or len(rules[0].body) < FEWEST_CONJUNCTS:
        return None
    if program.choice_table.has_tiny_weight or dependencies(program).on_cycle.any():
        return None
    observed = replace(program, queries=(), evidence=[Observation("", abs(x), x > 0) for x in rules[0].body])
    return restrict(observed, observed.targets)


def maximise(request: Request, monitor: Monitor) -> Optimum:
    if request.maximised == "queries":
        return most_probable(request.program, monitor)
    model, choices = build(request, monitor), request.program.choice_table
    assert isinstance(model, WorldTreeModel)
    with monitor.stage("jtree: maximise"):
        return Optimum.of_world(choices, model.best(choices.weights.values))


def relax(request: Request, monitor: Monitor) -> Relaxation:
    return Relaxation(request.program, monitor)


def _translator(request: Request) -> tuple[Translator, bool]:
    """For a stratified program that gives the answers, and whether each of its atoms stands for two."""
    program = request.program
    if program.constraints or not program.is_normal:
        raise Unsuitable("jtree takes no integrity constraints, and no answer-set rules\nUse --backend sdd.")
    atoms = [*(query.atom for query in program.queries), *request.observable]
    translator = Translator(program, atoms, varying=request.varying, worlds=request.needs_worlds)
    if translator.is_stratified:
        return translator, False
    if unfolded := unfold(replace(program, queries=[Query("", atom) for atom in atoms])):
        atoms = [query.atom for query in unfolded.queries]
        if (translator := Translator(unfolded, atoms, varying=request.varying, worlds=False)).is_stratified:
            return translator, True
    raise Unsuitable(f"jtree takes only small cycles through negation\n{ADVICE}")


def _tree(
    request: Request, translator: Translator, network: Network, conditions: list[Condition], monitor: Monitor
) -> Tree:
    try:
        tree = Tree(network, conditions, eliminate(network, monitor, request.runs))
    except TooWide:
        if tree_with_hubs := _with_hubs(request, translator, monitor, has_tree=False):
            return tree_with_hubs
        raise
    other = _with_hubs(request, translator, monitor, tree.cost <= MAX_TERMS) if tree.cost > COSTLY else None
    return other if other and other.cost < tree.cost else tree


def _with_hubs(request: Request, translator: Translator, monitor: Monitor, has_tree: bool) -> Tree | None:
    if not request.needs_worlds and translator.may_have_hubs:
        monitor.spend(TRANSLATION_SECONDS * request.program.literal_count, sure=has_tree)
        network, conditions = translator.translate(monitor, hubs=True)
        with suppress(TooWide):
            return Tree(network, conditions, eliminate(network, monitor, request.runs))
    return None


def _model(request: Request, translator: Translator, tree: Tree, is_three_valued: bool) -> TreeModel:
    queries, observables = (
        len(own) * (1 + is_three_valued) for own in (request.program.queries, request.observable)
    )
    asked, others = tree.conditions[:queries], tree.conditions[queries:]
    seen, made = others[:observables], others[observables:]
    network, read = with_indicators(tree.network, asked + made, Source.ASKED)
    network, observed = with_indicators(network, seen, Source.OBSERVED)
    plan = make_plan(network, tree.elimination)
    parts = plan, translator.parameters, read.take(np.arange(queries)), observed, is_three_valued
    if not request.needs_worlds:
        return TreeModel(*parts)
    columns = request.program.choice_table.weights.offsets
    watched = np.searchsorted(columns, translator.made.starts - FIRST_WEIGHT)
    return WorldTreeModel(*parts, columns, watched, read.take(queries + np.arange(len(made))))


def _seconds(request: Request, model: TreeModel, elimination: Elimination) -> float:
    """What is left to do. Raises `TooWide` if that is past the limits."""
    unsigned, signed = fallbacks = model.fallbacks
    if isinstance(model, WorldTreeModel):
        if unsigned > MAX_TERMS:
            raise TooWide(
                f"at width {elimination.width}, the junction tree's cycles need signed sums\n{ADVICE}"
            )
        schedule, runs = model.upward, WORLD_RUNS
    elif request.settings.exact:
        if signed * RATIONAL_COST > MAX_TERMS:
            raise TooWide.of(elimination)
        schedule, runs = model.schedule("marginals", signed < unsigned), 1
    else:
        schedule = model.schedule("gradient" if request.varying else "marginals", fallbacks.starts_signed)
        runs = 1 + fallbacks.starts_signed
    if schedule.memory(request.needs_worlds) > MAX_MEMORY:
        raise TooWide.of(elimination)
    rationals = request.settings.exact * float(schedule.work.sum()) * RATIONAL_COST * FOR_A_LARGE_TERM
    setup = FOR_A_TABLE * len(schedule.work) + FOR_A_SIGNATURE * len(model.plan.signatures)
    return setup + runs * (schedule.overhead + request.runs * schedule.seconds_for_a_row) + rationals
