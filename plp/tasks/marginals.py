"""The whole path from a program to its answers."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from backends import planner
from backends.protocol import Result, Settings, Unsuitable
from backends.registry import BACKENDS
from compile.errors import ImpossibleEvidence, InputError, LimitError
from compile.monitor import Monitor
from compile.program.ground import GroundProgram
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions
from plp.language.asking import require_probabilities
from plp.language.asp.program import AnswerSetProgram
from plp.language.distributions.laws import NeedsValues
from plp.language.program import QUERY, Program
from plp.language.terms import indicator
from plp.lifted.planning import Lifting, plan_lifting
from plp.tasks.answers import Answers

BACKEND_NAMES = ("auto", "lifted", *BACKENDS)


def infer(
    program: Program, options: GroundingOptions, settings: Settings, method: str, monitor: Monitor
) -> Answers:
    """Answer the program's queries with the backend of this name."""
    require_query(program)
    if isinstance(program, AnswerSetProgram) or settings.maxent or settings.condition:
        from plp.tasks.stable import infer_stable

        return infer_stable(program, options, settings, method, monitor)
    if lifting := _lifting(program, options, settings, method):
        found = lifting.solve(monitor)
        return _answers(found.items(), settings, "lifted", monitor)
    try:
        grounded = ground(
            program, replace(options, stable=settings.semantics == "credal", merge=True), monitor
        )
    except (LimitError, NeedsValues) as obstacle:
        if method != "sample":
            raise
        from plp.tasks.lazy_sampling import estimates

        return _answers(estimates(program, options, settings, obstacle, monitor), settings, method, monitor)
    method, results = solve_ground(grounded, settings, method, monitor)
    names = (query.name for query in grounded.queries)
    answers = _answers(zip(names, results, strict=True), settings, method, monitor)
    doubtful = (q for q, result in zip(grounded.queries, results, strict=True) if result[1])
    if undefined := [query for query in doubtful if answers[query.name].undefined]:
        from plp.tasks.diagnosis import explain_undefined

        monitor.warn(explain_undefined(grounded, undefined))
    return answers


def require_query(program: Program) -> None:
    if isinstance(program, AnswerSetProgram) and program.has_query:
        return
    if not any(clause.heads and indicator(clause.heads[0]) == QUERY for clause in reversed(program.outline)):
        require_probabilities(program)
        where = f"{program.outline[0].location.source.name} has" if program.outline else "the program has"
        raise InputError(f"{where} no query\nAdd one, as in query(alarm). or pass -q alarm.")


def _lifting(program: Program, options: GroundingOptions, settings: Settings, method: str) -> Lifting | None:
    if method not in ("auto", "lifted"):
        return None
    found = plan_lifting(program, options, settings, insist=method == "lifted")
    if isinstance(found, Lifting):
        return found if method == "lifted" or found.seconds <= found.grounding_seconds else None
    if method == "lifted":
        raise Unsuitable(
            f"the lifted backend does not take this program: {found.message}\n"
            "Leave out --backend to have it grounded.",
            found.location,
        )
    return None


def _answers(
    results: Iterable[tuple[str, Result]], settings: Settings, method: str, monitor: Monitor
) -> Answers:
    answers = Answers.of(results, settings.exact, settings.semantics, method)
    if not answers:
        monitor.warn("no instance of any query can be true, so there is nothing to list")
    return answers


def solve_ground(
    program: GroundProgram, settings: Settings, method: str, monitor: Monitor
) -> tuple[str, Sequence[Result]]:
    """The name of the backend that answered, and its results. Impossible evidence is explained."""
    try:
        return planner.solve(program, settings, monitor, method)
    except ImpossibleEvidence:
        from plp.tasks.diagnosis import explain_impossible

        raise explain_impossible(program, settings) from None
