"""The whole path from a program to its answers."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from math import inf

from backends.bounds import Aim, Solved, estimate_advice
from backends.protocol import Result, Settings, Unsuitable, Width
from backends.registry import BACKENDS
from compile.errors import InputError, LimitError
from compile.monitor import Monitor
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions
from plp.language.asking import require_probabilities
from plp.language.asp.program import AnswerSetProgram
from plp.language.distributions.laws import NeedsValues
from plp.language.program import QUERY, Program
from plp.lifted.planning import Lifting, plan_lifting
from plp.tasks.answers import Answers
from plp.tasks.preparing import Naming, has_clause
from plp.tasks.solving import explain_undefined, solve_ground

BACKEND_NAMES = ("auto", "lifted", *BACKENDS)


def infer(
    program: Program,
    options: GroundingOptions,
    settings: Settings,
    method: str,
    monitor: Monitor,
    aim: Aim | None = None,
) -> Answers:
    """Answer the program's queries with the backend of this name.

    With an aim they may be bounds, and the monitor hears of the best `Answers` so far.
    """
    require_query(program)
    if is_bounded := bool(aim and aim.width):
        _require_boundable(program, settings, method)
    if isinstance(program, AnswerSetProgram) or settings.maxent or settings.condition:
        from plp.tasks.stable import infer_stable

        return infer_stable(program, options, settings, method, monitor)
    if lifting := _lifting(program, options, settings, method):
        found = lifting.solve(monitor)
        return _answers(found.items(), settings, "lifted", monitor, is_bounded)
    try:
        grounded = ground(
            program, replace(options, stable=settings.semantics == "credal", merge=True), monitor
        )
    except (LimitError, NeedsValues) as obstacle:
        from plp.tasks.lazy_sampling import draws_at_once, estimates

        if method != "sample":
            is_wanted = isinstance(obstacle, LimitError) and settings.semantics == "well-founded"
            if not (is_wanted and draws_at_once(program, options)):
                raise
            instead = estimate_advice(aim.width if aim else None, settings.exact)
            raise LimitError(f"{obstacle.message}\n{instead}", obstacle.location) from None
        for shares in estimates(program, options, settings, obstacle, monitor):
            if shares:
                monitor.interim(_answers(shares, settings, method, monitor))
        return _answers(shares, settings, method, monitor)

    def named(solved: Solved, with_bounds: bool = True) -> Answers:
        results = zip((query.name for query in grounded.queries), solved[1], strict=True)
        return _answers(results, settings, solved[0], monitor, with_bounds)

    method, results = solve_ground(grounded, settings, method, Naming(monitor, named), aim)
    answers = named((method, results), is_bounded)
    doubtful = (q for q, result in zip(grounded.queries, results, strict=True) if result[1])
    if undefined := [query for query in doubtful if answers[query.name].undefined]:
        monitor.warn(explain_undefined(grounded, undefined))
    return answers


def read_width(within: object) -> Width:
    """A number is the width itself, and a percentage such as "5%" is relative to the lower bound."""
    text = str(float(within) if isinstance(within, Fraction) else within)
    with suppress(ValueError):
        if 0 <= (most := float(text.removesuffix("%"))) < inf:
            return Width(most / 100, True) if text.endswith("%") else Width(most)
    raise InputError(f"the width must be a number such as 0.01, or a percentage such as 5%, not {within!r}")


def _require_boundable(program: Program, settings: Settings, method: str) -> None:
    if method == "sample":
        raise Unsuitable("sampling gives no certain bounds\nLeave out --within, or --backend sample.")
    if isinstance(program, AnswerSetProgram) or settings.semantics != "well-founded":
        raise Unsuitable(
            "--within needs ProbLog's syntax and the well-founded semantics\nLeave it out for exact answers."
        )


def require_query(program: Program) -> None:
    if not has_clause(program, QUERY):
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
    results: Iterable[tuple[str, Result]],
    settings: Settings,
    method: str,
    monitor: Monitor,
    with_bounds: bool = False,
) -> Answers:
    answers = Answers.of(results, settings.exact, settings.semantics, method, with_bounds)
    if not answers:
        monitor.warn("no instance of any query can be true, so there is nothing to list")
    return answers
