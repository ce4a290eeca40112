"""The `jtree` method: what it takes, what that would cost, and the model that it builds."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from backends.jtree.fallbacks import RATIONAL_COST
from backends.jtree.indicators import with_indicators
from backends.jtree.model import MAX_MEMORY, TreeModel
from backends.jtree.network import Condition, Network
from backends.jtree.ordering import (
    ADVICE,
    CYCLE_COST,
    MAX_TERMS,
    SHORTEST_SEARCH,
    Elimination,
    TooWide,
    eliminate,
)
from backends.jtree.plan import make_plan
from backends.jtree.rules import FIRST_WEIGHT
from backends.jtree.schedule import FOR_A_LARGE_TERM
from backends.jtree.templates import Source
from backends.jtree.translation import Translator
from backends.jtree.worlds import WorldTreeModel
from backends.model import UNOBSERVED, Offer, Request
from backends.protocol import Bounds, Result, Settings, Unsuitable
from compile.collector import no_collection
from compile.errors import LimitError
from compile.monitor import Monitor
from compile.passes.stratification import unfold
from compile.program.ground import GroundProgram, Query

COSTLY = 2e8  # entries: enough to be worth a second translation
EXPECTED_ROWS = 30  # of a model that is built to be run again and again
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


def solve(program: GroundProgram, settings: Settings, monitor: Monitor) -> Sequence[Result]:
    try:
        return offer(Request(program, settings), monitor).solve()
    except TooWide as refusal:
        raise LimitError(refusal.message) from None


@no_collection()
def offer(request: Request, monitor: Monitor) -> Offer:
    """The cost is known before any table is made, from the translation and the order of elimination."""
    program, settings = request.program, request.settings
    with monitor.stage("jtree: translate") as details:
        translator, is_three_valued = _translator(request)
        network, conditions = translator.translate(hubs=False)
        details.update(
            variables=len(network.sizes) - 1, tables=sum(len(own.scopes) for own in network.factors)
        )
    with monitor.stage("jtree: decompose") as details:
        tree = _tree(request, translator, network, conditions)
        width, entries = tree.elimination.width, tree.elimination.entries
        details.update(width=width, entries=round(entries) if tree.cost <= MAX_TERMS else "too many")
        if tree.cost > MAX_TERMS:
            raise TooWide.of(tree.elimination)
    with monitor.stage("jtree: plan") as details:
        model = _model(request, translator, tree, is_three_valued)
        seconds = _seconds(request, model, tree.elimination)
        details.update(steps=len(model.plan.forms))

    @no_collection()
    def solve_once() -> Sequence[Result]:
        unseen = np.full(len(request.observable), UNOBSERVED, np.int8)
        budget = min(MAX_TERMS, max(tree.cost, settings.budget or MAX_TERMS))
        found = model.marginals(program.choice_table, unseen, settings.exact, monitor, budget)
        return [Bounds(p, p) for p, _ in found] if settings.semantics == "credal" else found

    return Offer(
        seconds, f"a junction tree of width {width} has {entries:.2g} entries", lambda: model, solve_once
    )


def _translator(request: Request) -> tuple[Translator, bool]:
    """For a stratified program that gives the answers, and whether each of its atoms stands for two."""
    program = request.program
    if program.constraints or not program.is_normal:
        raise Unsuitable("jtree takes no integrity constraints, and no answer-set rules\nUse --backend sdd.")
    atoms = [*(query.atom for query in program.queries), *request.observable]
    translator = Translator(program, atoms, varying=request.varying, worlds=request.worlds)
    if translator.is_stratified:
        return translator, False
    if request.worlds or request.settings.semantics == "credal":
        what = "best worlds and samples" if request.worlds else "credal bounds"
        raise Unsuitable(f"jtree gives {what} only for stratified programs\nUse --backend sdd.")
    if unfolded := unfold(replace(program, queries=[Query("", atom) for atom in atoms])):
        atoms = [query.atom for query in unfolded.queries]
        if (translator := Translator(unfolded, atoms, varying=request.varying, worlds=False)).is_stratified:
            return translator, True
    raise Unsuitable(f"jtree takes only small cycles through negation\n{ADVICE}")


def _tree(request: Request, translator: Translator, network: Network, conditions: list[Condition]) -> Tree:
    rows = EXPECTED_ROWS if request.varying or len(request.observable) else 1
    try:
        tree = Tree(network, conditions, eliminate(network, rows, seconds=request.seconds))
    except TooWide:
        if tree_with_hubs := _with_hubs(request, translator, rows):
            return tree_with_hubs
        raise
    other = _with_hubs(request, translator, rows) if tree.cost > COSTLY else None
    return other if other and other.cost < tree.cost else tree


def _with_hubs(request: Request, translator: Translator, rows: int) -> Tree | None:
    if request.seconds >= SHORTEST_SEARCH and not request.worlds and translator.may_have_hubs:
        network, conditions = translator.translate(hubs=True)
        with suppress(TooWide):
            return Tree(network, conditions, eliminate(network, rows, seconds=request.seconds))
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
    if not request.worlds:
        return TreeModel(*parts)
    columns = request.program.choice_table.weights.offsets
    watched = np.searchsorted(columns, translator.made.starts - FIRST_WEIGHT)
    return WorldTreeModel(*parts, columns, watched, read.take(queries + np.arange(len(made))))


def _seconds(request: Request, model: TreeModel, elimination: Elimination) -> float:
    """What is left to do for one row. Raises `TooWide` if that is past the limits."""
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
    if schedule.memory(request.worlds) > MAX_MEMORY:
        raise TooWide.of(elimination)
    rationals = request.settings.exact * float(schedule.work.sum()) * RATIONAL_COST * FOR_A_LARGE_TERM
    setup = FOR_A_TABLE * len(schedule.work) + FOR_A_SIGNATURE * len(model.plan.signatures)
    return setup + runs * (schedule.overhead + schedule.seconds_for_a_row) + rationals
