"""Queries that go beyond normal programs: the asp dialect, maxent and inconsistent choices."""

from dataclasses import replace
from fractions import Fraction

from backends import planner
from backends.protocol import Result, Settings, Solution, Unsuitable
from compile.monitor import Monitor
from compile.passes.simplify import simplify
from compile.program.extended import Scope, by_evidence
from compile.program.ground import GroundProgram, Query
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions
from plp.language.asking import with_instances
from plp.language.asp.program import AnswerSetProgram
from plp.language.dependencies import dependencies, recursive_components
from plp.language.program import Program
from plp.tasks.answers import Answers, to_answer
from plp.tasks.precision import tidy
from plp.tasks.solving import solve_ground


def infer_stable(
    program: Program, options: GroundingOptions, settings: Settings, method: str, monitor: Monitor
) -> Answers:
    """Answer the program's queries with the backend of this name."""
    if method == "lifted":
        raise Unsuitable(
            "the lifted backend takes neither the asp dialect nor these options\nLeave out --backend."
        )
    scope: Scope = "counts" if settings.maxent else "questions"
    grounded = ground_stable(program, replace(options, merge=True), monitor, scope)
    if not grounded.queries:
        monitor.warn("no instance of any query can be true, so there is nothing to list")
    solve = _well_founded if settings.semantics == "well-founded" else planner.solve_stable
    method, (results, lost) = solve(grounded, settings, monitor, method)
    found = {}
    for query, result in zip(grounded.queries, results, strict=True):
        if result is None:
            from plp.tasks.solving import explain_impossible

            (asked,) = by_evidence(replace(grounded, queries=[query]))
            raise explain_impossible(asked, settings)
        found[query.name] = result
    if lost:
        share = f"{'up to ' * bool(grounded.intervals)}{tidy(lost):.8g}"
        monitor.warn(
            f"with probability {share} there is no stable model: the answers are given that there is"
        )
    answers = (to_answer(name, result, settings.exact) for name, result in found.items())
    reported = (lost if settings.exact else float(tidy(lost))) if settings.condition else None
    return Answers(answers, "maxent" if settings.maxent else settings.semantics, method, reported)


def ground_stable(
    program: Program, options: GroundingOptions, monitor: Monitor, scope: Scope = "questions"
) -> GroundProgram:
    """The ground program of either dialect, with all that its stable models need for the scope."""
    if isinstance(program, AnswerSetProgram):
        from plp.grounding.asp.grounder import ground_answer_sets

        return ground_answer_sets(program, options, monitor, scope)
    options = replace(options, stable=True)
    grounded = ground(program, options, monitor)
    if scope == "questions":
        return grounded
    # A cycle through negation that no query reads may still give some of the models more extensions.
    graph = dependencies(program)
    guessed = [
        predicate
        for component in recursive_components(graph)
        if any(goal.negations and goal.on in component for head in component for goal in graph[head])
        for predicate in component
        if predicate in program.predicates
    ]
    wider = ground(with_instances(program, guessed), options, monitor) if guessed else grounded
    atoms = dict(wider.queries)
    return replace(wider, queries=[Query(name, atoms[name]) for name, _ in grounded.queries if name in atoms])


def _well_founded(
    program: GroundProgram, settings: Settings, monitor: Monitor, method: str
) -> tuple[str, Solution]:
    from plp.grounding.asp.grounder import as_normal

    methods, found = set(), dict[str, Result]()
    for group in by_evidence(program):
        part = simplify(as_normal(group, stable=False), merge=True)
        name, results = solve_ground(part, settings, method, monitor)
        methods.update(name.split("+"))
        found.update(zip((query.name for query in group.queries), results, strict=True))
    return "+".join(sorted(methods)), Solution([found[query.name] for query in program.queries], Fraction(0))
