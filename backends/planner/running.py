"""Climbing the ladder: asking the methods, splitting the program, and taking the best offer."""

from __future__ import annotations

from bisect import insort
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple

from backends import protocol
from backends.model import Model, Offer, Request, require_two_values
from backends.planner import advice
from backends.planner.ladder import (
    APART,
    FACTORED,
    FEW_CHOICES,
    PARTS,
    Rung,
    Step,
    is_tiny,
    ladder,
    next_step,
)
from backends.protocol import Bounds, Result, Settings, Unsuitable
from compile.errors import LimitError, PlpError
from compile.monitor import Monitor
from compile.program.ground import GroundProgram
from compile.program.structure import is_stratified

if TYPE_CHECKING:
    from backends.planner.splitting import Share
    from compile.passes.parts import Part

# Each is a module that follows `Method`, imported when it is first asked.
METHODS = {
    "independence": "backends.independence.backend",
    "sweep": "backends.sweep.backend",
    "jtree": "backends.jtree.backend",
    "sdd": "backends.sdd.backend",
    "clingo": "backends.enumeration.model",
}
CREDAL_WAYS = (PARTS, "sdd")


def solve(
    program: GroundProgram, settings: Settings, monitor: Monitor, backend: str = "auto"
) -> tuple[str, Sequence[Result]]:
    """The names of the methods that were used, and a result for each of the program's queries."""
    if backend != "auto":
        return backend, protocol.backend(backend).solve(program, settings, monitor)
    methods, results = _Planner(monitor, builds=False).run(Request(program, settings))
    return "+".join(sorted(methods)), results


def build(request: Request, monitor: Monitor, backend: str = "auto") -> Model:
    """A model for the request. It is a `WorldModel` if the request asks for worlds."""
    return named_model(request, monitor, backend)[1]


def named_model(request: Request, monitor: Monitor, backend: str = "auto") -> tuple[str, Model]:
    """The names of the methods that were used, and a model for the request."""
    require_two_values(request)
    if backend == "auto":
        methods, model = _Planner(monitor, builds=True).run(request)
        return "+".join(sorted(methods)), model
    if backend not in METHODS:
        raise Unsuitable(f"the {backend} backend compiles no model\nUse one of {', '.join(METHODS)}.")
    offer = _offer(backend, request, monitor)
    if offer.covers is not None and len(offer.covers) < len(request.program.queries):
        raise Unsuitable(
            f"the {backend} backend does not answer all of these queries\nLeave out the backend."
        )
    return backend, offer.build()


def _offer(method: str, request: Request, monitor: Monitor) -> Offer:
    offer: Offer = import_module(METHODS[method]).offer(request, monitor)
    return offer


class Done(NamedTuple):
    methods: set[str]
    product: Any  # a model, or the results


class Bid(NamedTuple):
    seconds: float
    way: str
    reason: str
    run: Callable[[], Done]


@dataclass
class _Climb:
    """What has been learned about one request."""

    rungs: Sequence[Rung]
    climbed: set[Rung] = field(default_factory=set)
    bids: list[Bid] = field(default_factory=list)  # the cheapest first
    refusals: dict[str, str] = field(default_factory=dict)

    def next_step(self) -> Step | None:
        if step := next_step(self.rungs, self.climbed, self.bids[0].seconds if self.bids else inf):
            self.climbed.add(step.rung)
        return step


class _Planner:
    def __init__(self, monitor: Monitor, builds: bool) -> None:
        self._monitor = monitor
        self._builds = builds

    def run(self, request: Request, barred: Collection[str] = ()) -> Done:
        program, settings = request.program, request.settings
        if is_tiny(program):
            self._note(chose="sdd", because="the program is tiny")
            return self._take("sdd", _offer("sdd", request, self._monitor))
        rungs = ladder(len(program.table.heads.values) + len(program.table.bodies.values), request.varying)
        if settings.semantics == "credal" and not self._builds:
            if program.constraints or not is_stratified(program):
                return self._climb(request, [rung for rung in rungs if rung.way in CREDAL_WAYS])
            done = self.run(replace(request, settings=replace(settings, semantics="well-founded")), barred)
            return Done(done.methods, [Bounds(probability, probability) for probability, _ in done.product])
        return self._climb(request, [rung for rung in rungs if rung.way not in barred])

    def _climb(self, request: Request, rungs: Sequence[Rung]) -> Done:
        """Gather bids while that is worthwhile, and run the best. If it fails, go on climbing."""
        climb = _Climb(rungs)
        while True:
            while step := climb.next_step():
                self._ask(request, step, climb)
            if not climb.bids:
                raise advice.out_of_reach(request, climb.refusals)
            best = climb.bids.pop(0)
            self._note(chose=best.way, because=best.reason)
            if best.way in (PARTS, APART, FACTORED):
                return best.run()  # if a part is out of reach by every method, so is the whole
            try:
                return best.run()
            except (Unsuitable, LimitError) as refusal:
                self._pass_over(best.way, refusal, climb)

    def _ask(self, request: Request, step: Step, climb: _Climb) -> None:
        if step.rung == climb.rungs[-1]:
            self._monitor.warn(advice.warning(request, climb.refusals))
        try:
            insort(climb.bids, self._bid(request, step), key=lambda bid: bid.seconds)
        except (Unsuitable, LimitError) as refusal:
            self._pass_over(step.rung.way, refusal, climb)
            is_hopeless = isinstance(refusal, Unsuitable) and refusal.is_hopeless
            if is_hopeless and len(request.program.used_choices) > FEW_CHOICES:
                climb.climbed.add(climb.rungs[-1])

    def _pass_over(self, way: str, refusal: PlpError, climb: _Climb) -> None:
        climb.refusals[way] = refusal.message.splitlines()[0]
        self._note(passed_over=way, because=climb.refusals[way])

    def _bid(self, request: Request, step: Step) -> Bid:
        way = step.rung.way
        if way == FACTORED:
            return self._bid_factored(request, step)
        if way in (PARTS, APART):
            return self._bid_by_parts(request) if way == PARTS else self._bid_apart(request, step)
        offer = _offer(way, replace(request, seconds=step.seconds), self._monitor)
        if offer.covers is None or len(offer.covers) == len(request.program.queries):
            return Bid(offer.seconds, way, offer.reason, partial(self._take, way, offer))
        from backends.planner.splitting import covered_and_rest

        covered, rest = covered_and_rest(request, offer)

        def run() -> Done:
            return self._join(
                request, [(self._take(way, offer), covered, False), self._run_share(rest, [way])]
            )

        return Bid(0.0, PARTS, f"{way} answers {len(offer.covers):,} of the queries: {offer.reason}", run)

    def _bid_factored(self, request: Request, step: Step) -> Bid:
        """Factoring also hides the rows of a conditional probability table, so it must beat any offer."""
        from compile.passes.factoring import factor_products

        factored = replace(request, program=factor_products(request.program))
        if factored.program is request.program:
            raise Unsuitable("no rule is a product of independent halves")
        seconds = 0.0 if step.seconds == inf else _offer("jtree", factored, self._monitor).seconds
        reason = f"{len(factored.program.rules):,} rules do the work of {len(request.program.rules):,}"
        return Bid(seconds, FACTORED, reason, partial(self.run, factored, [FACTORED]))

    def _bid_by_parts(self, request: Request) -> Bid:
        from backends.planner.splitting import independent_parts

        shares = independent_parts(request)
        return Bid(0.0, PARTS, f"there are {len(shares):,}", partial(self._run_shares, request, shares))

    def _bid_apart(self, request: Request, step: Step) -> Bid:
        from backends.planner.splitting import QueriesApart

        apart = QueriesApart(request)
        seconds, reason = 0.0, "together they are out of reach"
        if not step.rung.is_last_resort:
            offer = _offer("jtree", apart.sample.request, self._monitor)
            seconds, reason = offer.seconds / apart.sampled_share, f"for a few of them, {offer.reason}"
        return Bid(seconds, APART, reason, partial(self._run_shares, request, apart.shares(), [APART]))

    def _run_shares(self, request: Request, shares: Iterable[Share], barred: Collection[str] = ()) -> Done:
        return self._join(request, [self._run_share(share, barred) for share in shares])

    def _run_share(self, share: Share, barred: Collection[str]) -> tuple[Done, Part, bool]:
        return self.run(share.request, barred), share.part, share.weighs_evidence

    def _take(self, method: str, offer: Offer) -> Done:
        return Done({method}, offer.build() if self._builds else offer.solve())

    def _join(self, request: Request, pieces: Sequence[tuple[Done, Part, bool]]) -> Done:
        from backends.planner.pieces import Piece, Pieced, in_order

        methods, program = set().union(*(done.methods for done, _, _ in pieces)), request.program
        if not self._builds:
            return Done(methods, in_order([p[0].product for p in pieces], [p[1].queries for p in pieces]))
        models = [Piece.of(done.product, part, program.choice_table, weighs) for done, part, weighs in pieces]
        return Done(methods, Pieced(models, len(program.queries), len(program.choices)))

    def _note(self, **details: str) -> None:
        with self._monitor.stage("auto") as noted:
            noted.update(details)
