"""The whole path from a program to its answers."""

from collections.abc import Sequence
from dataclasses import replace

from backends import auto
from backends.protocol import BACKENDS, Result, Settings, backend
from compile.errors import ImpossibleEvidence, InputError
from compile.ground import GroundProgram
from compile.monitor import Monitor
from plp.answers import Answers, to_answer
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions
from plp.language.program import QUERY, Program
from plp.language.terms import indicator

BACKEND_NAMES = ("auto", "lifted", *BACKENDS)


def infer(
    program: Program, options: GroundingOptions, settings: Settings, method: str, monitor: Monitor
) -> Answers:
    require_query(program)
    grounded = ground(program, replace(options, stable=settings.semantics == "credal", merge=True), monitor)
    if not grounded.queries:
        monitor.warn("no instance of any query can be true, so there is nothing to list")
    method, results = _solve(grounded, settings, method, monitor)
    pairs = zip(grounded.queries, results, strict=True)
    answers = Answers((to_answer(q.name, r, settings.exact) for q, r in pairs), settings.semantics, method)
    if undefined := [query for query in grounded.queries if answers[query.name].undefined]:
        from plp.diagnosis import explain_undefined

        monitor.warn(explain_undefined(grounded, undefined))
    return answers


def require_query(program: Program) -> None:
    if not any(clause.heads and indicator(clause.heads[0]) == QUERY for clause in reversed(program.clauses)):
        where = f"{program.clauses[0].location.source.name} has" if program.clauses else "the program has"
        raise InputError(f"{where} no query\nAdd one, as in query(alarm). or pass -q alarm.")


def _solve(
    program: GroundProgram, settings: Settings, method: str, monitor: Monitor
) -> tuple[str, Sequence[Result]]:
    try:
        if method == "auto":
            return auto.solve(program, settings, monitor)
        return method, backend(method).solve(program, settings, monitor)
    except ImpossibleEvidence:
        from plp.diagnosis import explain_impossible

        raise explain_impossible(program, settings) from None
