"""Queries that go beyond the planner's normal programs: the asp dialect, maxent and inconsistent choices."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from backends.protocol import Bounds, Marginal, Result, Settings, Unsuitable
from compile.monitor import Monitor
from compile.passes.simplify import simplify
from compile.program.extended import Scope, skeleton
from compile.program.ground import GroundProgram, Observation, Query
from compile.program.structure import is_stratified
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions
from plp.language.asking import with_instances
from plp.language.asp.program import AnswerSetProgram
from plp.language.dependencies import dependencies, recursive_components
from plp.language.program import Program
from plp.tasks.answers import Answers, to_answer
from plp.tasks.marginals import solve_ground
from plp.tasks.precision import tidy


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
    if settings.semantics == "well-founded" or _has_one_model(grounded):
        method, results = _by_planner(grounded, settings, method, monitor)
        lost = Fraction(0)
    else:
        method, results, lost = _by_stable_models(grounded, settings, method, monitor)
    if lost:
        share = f"{'up to ' * bool(grounded.intervals)}{tidy(lost):.8g}"
        monitor.warn(
            f"with probability {share} there is no stable model: the answers are given that there is"
        )
    answers = (to_answer(q.name, r, settings.exact) for q, r in zip(grounded.queries, results, strict=True))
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


def _has_one_model(program: GroundProgram) -> bool:
    """Whether each total choice has exactly one stable model, and one probability."""
    return not program.constraints and not program.intervals and is_stratified(skeleton(program))


def _by_planner(
    program: GroundProgram, settings: Settings, method: str, monitor: Monitor
) -> tuple[str, Sequence[Result]]:
    """The queries that have the same evidence of their own are asked together."""
    groups: dict[tuple[Observation, ...], list[Query]] = {}
    for query in program.queries:
        groups.setdefault(tuple(program.conditions.get(query.name, ())), []).append(query)
    normal = replace(program, conditions={})
    if not normal.is_normal or normal.constraints:
        from plp.grounding.asp.grounder import as_normal

        normal = as_normal(normal, stable=False)
    plain = replace(settings, maxent=False, condition=False)
    plain = replace(plain, semantics="well-founded") if settings.maxent else plain
    methods, found = set(), dict[str, Result]()
    for own, queries in (groups or {(): []}).items():
        part = simplify(replace(normal, queries=queries, evidence=[*normal.evidence, *own]), merge=True)
        name, results = solve_ground(part, plain, method, monitor)
        methods.update(name.split("+"))
        found.update(zip((query.name for query in queries), results, strict=True))
    return "+".join(sorted(methods)), [found[query.name] for query in program.queries]


def _by_stable_models(
    program: GroundProgram, settings: Settings, method: str, monitor: Monitor
) -> tuple[str, Sequence[Marginal | Bounds], Fraction]:
    from backends.stable.solving import solve

    method, (results, lost) = solve(program, settings, method, monitor)
    for query, result in zip(program.queries, results, strict=True):
        if result is None:
            from plp.tasks.diagnosis import impossible

            raise impossible([*program.evidence, *program.conditions.get(query.name, ())])
    return method, [result for result in results if result is not None], lost
