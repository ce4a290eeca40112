"""The planner of questions about stable models.

A query whose bounds are the answers of ordinary programs goes to the planner of those. For the others,
compiling races enumeration.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, Literal

from backends import registry
from backends.model import UNMADE, Request
from backends.planner import planning
from backends.planner.planning import AUTO, Patience
from backends.protocol import CredalBounds, Masses, Result, Settings, Solution, Unsuitable, credal_bounds
from backends.race import Entry, NoWinner, race
from compile.collector import no_collection
from compile.errors import ImpossibleEvidence, InputError, LimitError
from compile.monitor import Monitor
from compile.passes.extremes import Copies, Signs, copies
from compile.passes.normalising import with_choice_rules
from compile.passes.simplify import simplify
from compile.program.choices import Outcome, no_stable_model
from compile.program.columns import RuleTable
from compile.program.extended import by_evidence, relevant_part
from compile.program.ground import GroundProgram, Observation, Query, Rule

COMPILING, LISTING, PROJECTING = "sdd", "clingo", "sdd, above an ordinary program"
HEAD_START = 0.05  # in seconds, for compiling the whole


def solve_stable(
    program: GroundProgram, settings: Settings, monitor: Monitor, backend: str = AUTO
) -> tuple[str, Solution]:
    """The names of the methods that were used, and the answers under the credal semantics or maxent."""
    if settings.maxent and program.intervals:
        raise InputError("maxent needs one probability for each fact, and this program has intervals")
    if backend == LISTING:  # which cross-checks the others, and so takes the program as it is
        methods, solution = _raced("solve", Request(program, settings), monitor, backend)
        return "+".join(methods), solution
    program = with_choice_rules(program)
    signs, ordinary = Signs(program), _Ordinary(Request(program, settings), monitor, backend)
    groups = [replace(group, queries=signs.extreme(group, settings.maxent)) for group in by_evidence(program)]
    is_estimate = backend not in (AUTO, *registry.EXACT)
    if (settings.condition and not signs.decides_consistency) or (
        is_estimate and (program.constraints or not settings.maxent)
    ):
        groups = []
    results: dict[Query, Result | None] = {query: None for group in groups for query in group.queries}
    hard, lost = [query for query in program.queries if query not in results], None
    if hard or not signs.decides_consistency:
        rest = relevant_part(replace(program, queries=hard), "counts" if settings.maxent else "questions")
        methods, (found, lost) = _raced("solve", Request(rest, settings), monitor, backend)
        ordinary.methods.update(methods)
        results.update(zip(hard, found, strict=True))
    constraints = program.constraints if lost is None or lost else ()
    groups = [replace(group, constraints=constraints) for group in groups if group.queries]
    both = copies(program, [*constraints, *(atom for group in groups for atom in group.targets)])
    broken = [both.lower(atom) for atom in constraints]
    lost = ordinary.lost(both.program, broken) if lost is None else lost
    consistent = [Observation("", atom, False) for atom in broken if lost]
    for group in groups:
        results.update(zip(group.queries, ordinary.answers(both, group, consistent), strict=True))
    return "+".join(sorted(ordinary.methods)) or COMPILING, Solution(
        [results[q] for q in program.queries], lost
    )


def masses(program: GroundProgram, settings: Settings, monitor: Monitor) -> Masses:
    """The mass of each set of joint values that the queries take in the stable models of a total choice."""
    found: Masses = _raced("masses", Request(with_choice_rules(program), settings), monitor, AUTO)[1]
    return found


def likeliest_with(program: GroundProgram, literals: Sequence[int], monitor: Monitor) -> dict[int, Outcome]:
    """The choices of the best world in which one of these literals holds, or else `ImpossibleEvidence`."""
    program, atom = _with_atom(program, [(literal,) for literal in literals])
    seen = simplify(replace(program, queries=(), evidence=[Observation("", atom, True)], constraints=()))
    outcomes = planning.maximise(Request(seen, maximised="choices"), monitor).values.tolist()
    rests = (program.choice_table.weights.lengths - 1).tolist()
    return {c: None if o == rests[c] else o for c, o in enumerate(outcomes) if o != UNMADE}


def _raced(
    task: Literal["solve", "masses"], request: Request, monitor: Monitor, backend: str
) -> tuple[set[str], Any]:
    from backends.enumeration import credal as enumeration
    from backends.stable import compiled

    def by(name: str, method: Callable[[Request, Monitor], Any], within: Monitor) -> tuple[set[str], Any]:
        return {name}, method(request, within)

    compiling, listing = getattr(compiled, task), getattr(enumeration, task)
    entries = [Entry(COMPILING, partial(by, COMPILING, compiling), *registry.cost(COMPILING))]
    if not request.settings.maxent and not request.program.intervals:
        entries.append(Entry(PROJECTING, partial(_projected, compiling, request, backend), HEAD_START))
    rival = Entry(LISTING, partial(by, LISTING, listing), *registry.cost(LISTING))
    if backend == LISTING:
        return rival.run(monitor)
    if backend not in (AUTO, COMPILING):
        raise Unsuitable(
            f"the {backend} backend does not take this program under the credal semantics\n"
            "Leave out --backend, or use sdd or clingo."
        )
    try:
        with no_collection():
            if backend == COMPILING:
                return race(entries, monitor, AUTO)[1]
            return race([*entries, rival], Patience(monitor, request), AUTO)[1]
    except NoWinner as refusal:
        advice = "\nTo go on until memory runs out, use --backend sdd." * (backend == AUTO)
        raise LimitError(f"exact inference is out of reach: {refusal.message}{advice}") from None


def _projected(
    method: Callable[..., Any], request: Request, backend: str, monitor: Monitor
) -> tuple[set[str], Any]:
    from backends.stable.compiled import Regions
    from backends.stable.projection import Projection

    projection, ordinary = Projection(request.program), _Ordinary(request, monitor, backend)
    if not projection.is_narrower:
        raise Unsuitable("the guesses read as many atoms as there are choices under them")

    def weigh(regions: Regions) -> list[Fraction]:
        program, (_, inconsistent, *others) = projection.with_regions(regions)
        lost = ordinary.lost(program, [inconsistent])
        return [
            1 - lost,
            lost,
            *ordinary.chances(program, [Query("", x) for x in others], projection.evidence),
        ]

    found = method(Request(projection.top, replace(request.settings, condition=True)), monitor, weigh)
    return {COMPILING, *ordinary.methods}, found


class _Ordinary:
    """Asks ordinary programs on behalf of a request. Here the atom of a query may be a literal."""

    def __init__(self, request: Request, monitor: Monitor, backend: str) -> None:
        self._request, self._monitor, self._backend = request, monitor, backend
        self._settings = replace(request.settings, semantics="well-founded", maxent=False, condition=False)
        self.methods: set[str] = set()

    def answers(
        self, both: Copies, questions: GroundProgram, consistent: Sequence[Observation]
    ) -> Sequence[Result | None]:
        """Given that some stable model has the evidence, or that all do, weigh one copy of the queries."""
        program, queries = both.program, questions.queries
        some, every = (
            [*consistent, *(_seen(e, copy) for e in questions.evidence)] for copy in (both.upper, both.lower)
        )
        upper, lower = ([q._replace(atom=copy(q.atom)) for q in queries] for copy in (both.upper, both.lower))
        try:
            if self._request.settings.maxent:
                return self._solve(program, upper, some)
            if some == every:
                most = [result[0] for result in self._solve(program, upper, some)]
                least = most if lower == upper else [r[0] for r in self._solve(program, lower, some)]
                return list(map(CredalBounds, least, most))
            plausibility = self.chances(program, upper, some)
        except ImpossibleEvidence:
            return [None] * len(queries)
        doubt = self.chances(program, _negated(lower), some)
        wider, fits = _with_atom(program, [tuple([e.atom if e.value else -e.atom for e in every])])
        (sure,) = self.chances(wider, [Query("the evidence", fits)], some)
        belief, disbelief = (
            [sure * chance for chance in self.chances(program, asked, every)] if sure else [sure] * len(asked)
            for asked in (lower, _negated(upper))
        )
        return list(map(credal_bounds, belief, plausibility, doubt, disbelief))

    def lost(self, program: GroundProgram, broken: Sequence[int]) -> Fraction:
        """The probability that one of these literals holds, which leaves a total choice no stable model."""
        if not broken:
            return Fraction(0)
        program, atom = _with_atom(program, [(literal,) for literal in broken])
        asked = [Query("the constraints", atom), Query("the constraints", -atom)]
        lost, kept = self.chances(program, asked, ())
        if not kept:
            raise no_stable_model(self._request.program, {})
        if lost and not self._request.settings.condition:
            raise no_stable_model(self._request.program, likeliest_with(program, [atom], self._monitor))
        return lost

    def chances(
        self, program: GroundProgram, asked: Sequence[Query], given: Sequence[Observation]
    ) -> list[Fraction]:
        return [Fraction(result[0]) for result in self._solve(program, asked, given)]

    def _solve(
        self, program: GroundProgram, asked: Sequence[Query], given: Sequence[Observation]
    ) -> Sequence[Result]:
        negations = {q.atom: program.atom_count + n for n, q in enumerate(asked, 1) if q.atom < 0}
        if negations:
            rules = RuleTable.of([Rule((atom,), (literal,)) for literal, atom in negations.items()])
            program = replace(
                program,
                atom_count=program.atom_count + len(asked),
                rules=RuleTable.concatenate([program.table, rules]),
            )
            asked = [query._replace(atom=negations.get(query.atom, query.atom)) for query in asked]
        part = simplify(replace(program, queries=asked, evidence=given), merge=True)
        names, results = planning.solve(part, self._settings, self._monitor, self._backend)
        self.methods.update(names.split("+"))
        return results


def _seen(observation: Observation, copy: Callable[[int], int]) -> Observation:
    return observation._replace(atom=abs(copy(observation.atom if observation.value else -observation.atom)))


def _negated(queries: Sequence[Query]) -> list[Query]:
    return [query._replace(atom=-query.atom) for query in queries]


def _with_atom(program: GroundProgram, bodies: Sequence[tuple[int, ...]]) -> tuple[GroundProgram, int]:
    atom = program.atom_count + 1
    rules = RuleTable.concatenate([program.table, RuleTable.of([Rule((atom,), body) for body in bodies])])
    return replace(program, atom_count=atom, rules=rules), atom
