"""The one planner. Every task comes here with a request, and the ways to serve it are raced."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, NamedTuple, TypeAlias

from backends import registry
from backends.model import Model, Optimum, PartlySuitable, Request, evaluated
from backends.planner import pieces, splitting
from backends.planner.splitting import Share
from backends.protocol import Result, Settings, Unsuitable
from backends.race import SURE, Entry, Meter, NoWinner, race
from compile.collector import no_collection
from compile.errors import LimitError
from compile.monitor import Monitor, Relay
from compile.program.ground import GroundProgram
from compile.program.structure import is_stratified

Task: TypeAlias = Literal["solve", "build", "maximise"]

AUTO = "auto"
PARTS, APART, SEARCH = "independent parts", "each query apart", "search"
# The methods have so long to finish with the whole before it is split or searched, in seconds.
HEAD_START, HEAD_START_FOR_A_LITERAL = 0.4, 1e-5
PATIENCE_FOR_A_LITERAL = 1e-4  # of all the trials together, beyond that of the settings
WORRYING = 0.1  # the share of the usual patience after which the user is warned
MAX_NAMED = 3


class Done(NamedTuple):
    methods: frozenset[str]
    product: Any  # results, a model or an optimum

    def named(self) -> tuple[str, Any]:
        return "+".join(sorted(self.methods)), self.product


# What a way hands in. The rest of its work needs no rival, since no other way could do better at it.
Finish: TypeAlias = Callable[[Monitor], Done]


def solve(
    program: GroundProgram, settings: Settings, monitor: Monitor, backend: str = AUTO
) -> tuple[str, Sequence[Result]]:
    """The names of the methods that were used, and each query's result in the well-founded model."""
    return _Planner("solve", backend).run(Request(program, settings), monitor).named()


def build(request: Request, monitor: Monitor, backend: str = AUTO) -> Model:
    """A model for the request. It is a `Sampler` if the request is `sampled`."""
    return named_model(request, monitor, backend)[1]


def named_model(request: Request, monitor: Monitor, backend: str = AUTO) -> tuple[str, Model]:
    """The names of the methods that were used, and a model for the request."""
    return _Planner("build", backend).run(request, monitor).named()


def maximise(request: Request, monitor: Monitor, backend: str = AUTO) -> Optimum:
    """The best values of the maximised variables. A search tells the monitor of its best `Optimum` so far."""
    optimum: Optimum = _Planner("maximise", backend).run(request, monitor).product
    return optimum


class _Planner(NamedTuple):
    task: Task
    backend: str
    barred: Collection[str] = ()

    def run(self, request: Request, monitor: Monitor) -> Done:
        program = request.program
        if (request.needs_worlds or request.maximised) and not is_stratified(program):
            raise Unsuitable(
                "the program has a cycle through negation, so some worlds may leave an atom undefined\n"
                "'plp check' shows the cycle."
            )
        entries = self._entries(request)
        with no_collection():
            if len(entries) == 1:
                return entries[0].run(monitor)(monitor)
            try:
                _, finish = race(
                    entries, Patience(monitor, request) if self.backend == AUTO else monitor, AUTO
                )
            except NoWinner as refusal:
                raise _out_of_reach(request, refusal) from None
            return finish(monitor)

    def _entries(self, request: Request) -> list[Entry[Finish]]:
        names = registry.EXACT if self.backend == AUTO else [self.backend]
        if request.maximised == "decisions":
            return self._ways_to_decide(request, names)
        own = replace(request, has_rivals=len(names) > 1)
        entries = [Entry(name, partial(self._by_method, name, own), *registry.cost(name)) for name in names]
        later = HEAD_START + HEAD_START_FOR_A_LITERAL * request.program.literal_count
        if self.backend == AUTO:
            entries.append(Entry(PARTS, partial(self._by_parts, request), later))
            entries.append(Entry(APART, partial(self._apart, request), later))
        if request.maximised == "queries":
            search = Entry(SEARCH, partial(self._by_search, request), later / 4)
            entries = [*entries, search] if len(request.program.queries) > 1 else [search]
        return [entry for entry in entries if entry.name not in self.barred]

    def _ways_to_decide(self, request: Request, names: Collection[str]) -> list[Entry[Finish]]:
        from backends.decisions.ways import Planner, entries

        def run(way: Entry[Optimum], monitor: Monitor) -> Finish:
            optimum = way.run(monitor)
            return lambda _: Done(frozenset([way.name]), optimum)

        planner = Planner(
            names, partial(build, backend=self.backend), partial(maximise, backend=self.backend)
        )
        return [Entry(way.name, partial(run, way), way.start, way.pace) for way in entries(request, planner)]

    def _without(self, *ways: str) -> _Planner:
        return self._replace(barred=[*self.barred, *ways])

    def _by_method(self, name: str, request: Request, monitor: Monitor) -> Finish:
        try:
            product = self._product(name, request, monitor)
        except PartlySuitable as some:
            covered, rest = splitting.covered_and_rest(request, some.queries)
            model = some.model
            done = Done(
                frozenset([name]),
                model if self.task == "build" else evaluated(lambda *_: model, request, monitor),
            )
            return lambda outer: self._join(request, [covered, rest], [done, self.run(rest.request, outer)])
        return lambda _: Done(frozenset([name]), product)

    def _product(self, name: str, request: Request, monitor: Monitor) -> Any:
        method = registry.module(name)
        if hasattr(method, self.task):
            return getattr(method, self.task)(request, monitor)
        if self.task != "solve":
            what = "compiles no model" if self.task == "build" else "finds no maximum"
            raise Unsuitable(f"the {name} backend {what}\nLeave out the backend.")
        return evaluated(method.build, request, monitor)

    def _by_parts(self, request: Request, _: Monitor) -> Finish:
        if request.maximised == "queries":
            raise Unsuitable("the search takes the parts by itself")
        shares, planner = splitting.independent_parts(request), self._without(PARTS)
        return lambda outer: self._join(request, shares, [planner.run(s.request, outer) for s in shares])

    def _apart(self, request: Request, monitor: Monitor) -> Finish:
        """The first batch of queries shows whether this works, and what the others will cost."""
        shares, results, planner = list[Share](), list[Done](), self._without(APART)
        meter = Meter(monitor)
        for share in splitting.queries_apart(request):
            shares.append(share)
            results.append(planner.run(share.request, meter))
            if not meter.vouches and len(share.part.queries):
                others = len(request.program.queries) / len(share.part.queries) - 1
                monitor.spend(0, ahead=SURE * meter.seconds * others)
                meter.vouches = True
        return lambda _: self._join(request, shares, results)

    def _by_search(self, request: Request, monitor: Monitor) -> Finish:
        from backends.planner.joint_search import search

        direct, building = self._without(SEARCH), self._replace(task="build")
        optimum = search(
            request,
            monitor,
            maximise=lambda part, within: direct.run(part, within).product,
            build=lambda part, within: building.run(part, within).product,
        )
        return lambda _: Done(frozenset([SEARCH]), optimum)

    def _join(self, request: Request, shares: Sequence[Share], results: Sequence[Done]) -> Done:
        joins: dict[Task, Callable[..., Any]] = {
            "solve": pieces.results,
            "build": pieces.model,
            "maximise": pieces.best_world,
        }
        methods = frozenset[str]().union(*(done.methods for done in results))
        return Done(methods, joins[self.task](request.program, shares, [done.product for done in results]))


class Patience(Relay):
    """Warns when trials go on for long, and later ends them. Work that is sure to succeed may go on."""

    def __init__(self, parent: Monitor, request: Request) -> None:
        super().__init__(parent)
        self._request, self._tried = request, 0.0
        more = PATIENCE_FOR_A_LITERAL * request.program.literal_count
        self._most, self._usual = request.settings.patience + more, Settings.patience + more

    def spend(self, seconds: float, *, ahead: float = 0.0, sure: bool = False) -> None:
        if not sure:
            if self._tried + seconds > self._most:
                raise LimitError(f"no method has finished in about {self._most:,.0f} s of trials")
            if self._tried > WORRYING * self._usual:
                self.warn(f"exact inference may be out of reach\n{self._request.settings.advice}")
            self._tried += seconds
        super().spend(seconds, ahead=ahead, sure=sure)


def _out_of_reach(request: Request, refusal: NoWinner) -> LimitError:
    """The planner has split the program as far as it can, so the part that failed says who is to blame."""
    queries, evidence = request.program.queries, request.program.evidence
    names = list(dict.fromkeys(question.name for question in queries or evidence))
    more = f" and {len(names) - MAX_NAMED:,} more" if len(names) > MAX_NAMED else ""
    subject = "the answer to" if queries else "the evidence on"
    return LimitError(
        f"exact inference is out of reach: {refusal.reasons.get('jtree', refusal.message)}\n"
        f"It is {subject} {', '.join(names[:MAX_NAMED]) or 'the observable atoms'}{more} that is too hard.\n"
        f"{request.settings.advice}\nTo go on until memory runs out, use --backend sdd."
    )
