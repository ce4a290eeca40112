"""Solving a ground program, and telling the user why evidence is impossible or an atom undefined."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from backends import bounds, planner
from backends.protocol import Result, Settings
from backends.race import Allowance
from compile.errors import ImpossibleEvidence, LimitError, PlpError
from compile.monitor import Monitor
from compile.program.ground import GroundProgram, Observation, Query
from compile.program.structure import cycles, negated_within, restrict

MAX_LISTED = 8
SEARCH_RULES = 400_000  # solved in all, while looking for the observations that conflict
TRIAL_SECONDS = 10.0  # an explanation is not worth longer work
FEW_SAMPLES = Settings(samples=2_000)


def solve_ground(
    program: GroundProgram, settings: Settings, method: str, monitor: Monitor, aim: bounds.Aim | None = None
) -> bounds.Solved:
    """The name of the backend that answered, and its results. Impossible evidence is explained."""
    try:
        if aim:
            return bounds.solve(program, settings, aim, monitor, method)
        return planner.solve(program, settings, monitor, method)
    except ImpossibleEvidence:
        raise explain_impossible(program, settings) from None


def explain_impossible(program: GroundProgram, settings: Settings) -> ImpossibleEvidence:
    return impossible(_conflict(program, settings))


def impossible(conflict: Sequence[Observation]) -> ImpossibleEvidence:
    """The error for observations that cannot all hold."""
    lines = [f"  {e}" + (f" ({e.location})" if e.location else "") for e in conflict[:MAX_LISTED]]
    lines += [f"  and {len(conflict) - MAX_LISTED:,} more"] if len(conflict) > MAX_LISTED else []
    if len(conflict) == 1:
        return ImpossibleEvidence(
            f"the evidence has probability 0: it cannot be that {conflict[0]}", conflict[0].location
        )
    cause = "the evidence has probability 0: these observations cannot all hold"
    return ImpossibleEvidence("\n".join([cause, *lines]), conflict[-1].location)


def _conflict(program: GroundProgram, settings: Settings) -> list[Observation]:
    """Few observations that are impossible together: drop ever smaller runs while the rest still are."""
    conflict, allowance = list(program.evidence), max(SEARCH_RULES, 3 * len(program.rules))
    run = len(conflict) // 2
    while run:
        for start in reversed(range(0, len(conflict), run)):
            trial = replace(program, queries=(), evidence=conflict[:start] + conflict[start + run :])
            if settings.semantics == "credal":  # under which the evidence is weighed only for a query
                trial = replace(trial, queries=[Query(e.name, e.atom) for e in trial.evidence[:1]])
            else:
                trial = restrict(trial, trial.targets)
            allowance -= len(trial.rules) + SEARCH_RULES // 400
            if allowance < 0:
                return conflict
            try:
                if trial.evidence:
                    planner.solve(trial, replace(settings, exact=False), Allowance(Monitor(), TRIAL_SECONDS))
            except ImpossibleEvidence:
                conflict = list(trial.evidence)
            except LimitError:
                return conflict
        run //= 2
    return conflict


def explain_undefined(program: GroundProgram, undefined: Sequence[Query]) -> str:
    others = f" and {len(undefined) - 1:,} more are" if len(undefined) > 1 else " is"
    return (
        f"{undefined[0].name}{others} undefined in some worlds, because of this cycle through negation:\n"
        f"{describe_negative_cycle(program, _undecided_cycle(program, undefined[0].atom))}\n"
        "For lower and upper probabilities over the stable models, use --semantics credal."
    )


def describe_negative_cycle(program: GroundProgram, component: list[int]) -> str:
    """A cycle through negation in a component, passing over the atoms that grounding has made up."""
    from plp.analysis.graph import describe_cycle

    return describe_cycle(program, component, negative=True)


def _undecided_cycle(program: GroundProgram, atom: int) -> list[int]:
    """The lowest component below an atom that negates its own atoms and does leave some undefined."""
    below = restrict(program, [atom])
    suspects = {other: component for component in cycles(below) for other in negated_within(below, component)}
    lowest = next(iter(suspects.values()))
    if all(component is lowest for component in suspects.values()):
        return lowest
    trial = replace(program, queries=[Query("", suspect) for suspect in suspects])
    trial = restrict(trial, trial.targets)
    # A few samples mostly find one at once, even where exact inference would not end.
    with suppress(PlpError):
        if guilty := _first_undefined(trial, planner.solve(trial, FEW_SAMPLES, Monitor(), "sample")[1]):
            return suspects[guilty]
    with suppress(LimitError):
        if guilty := _first_undefined(
            trial, planner.solve(trial, Settings(), Allowance(Monitor(), TRIAL_SECONDS))[1]
        ):
            return suspects[guilty]
    return lowest


def _first_undefined(program: GroundProgram, results: Sequence[Result]) -> int | None:
    pairs = zip(program.queries, results, strict=True)
    return next((q.atom for q, result in pairs if result[1]), None)
