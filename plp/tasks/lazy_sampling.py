"""Worlds of a program whose grounding has no end, such as a grammar or a geometric distribution.

Each choice is drawn when a proof first reaches it, so only the part that one world needs is ever ground.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from backends.sample.forward import draw_outcomes, truth_table
from compile.errors import LimitError
from compile.graphs.components import reachable
from compile.monitor import Monitor
from plp.grounding.grounder import ground
from plp.grounding.rewrite import instance_variables
from plp.language.builtins.registry import SUCCESS, Builtin, Engine, Solution
from plp.language.dependencies import dependencies
from plp.language.libraries import DRAWS, SYSTEM, library_clauses
from plp.language.probabilities import distribution, probability
from plp.language.program import QUERY, QUESTIONS, Clause, Program
from plp.language.terms import (
    Struct,
    Term,
    arguments,
    compound,
    indicator,
    indicators,
    make_list,
    split_list,
    split_sign,
    subterms,
    variables,
)
from plp.tasks.preparing import Job, has_clause, require_stratified

MAX_REJECTIONS = 10_000  # in a row
DRAWN = "$drawn"
# These look at the clauses or at all worlds, which drawing the choices would change.
_REFLECTIVE = indicators("subquery/2 subquery/3 subquery/5 possible/1 clause/2 clause/3")


def can_draw_lazily(job: Job) -> bool:
    """Whether all worlds have the same questions, and an instance that a world does not derive is false."""
    program, questions = job.program, job.program.facts_and_rules(*QUESTIONS)
    mentioned = {indicator(part) for c in program.outline for part in subterms(*c.heads, *c.body)}
    return (
        has_clause(program, QUERY)
        and not job.options.over_constants
        and mentioned.isdisjoint(_REFLECTIVE)
        and not any(map(_needs_every_instance, questions))
        and not _may_be_uncertain([goal for clause in questions for goal in clause.body], program)
    )


def _needs_every_instance(question: Clause) -> bool:
    """Evidence and negated queries with free variables are about instances that only other worlds have."""
    goal = arguments(head := question.heads[0])[0]
    is_open = not set(variables(goal)) <= set(variables(*question.body))
    return is_open and (indicator(head) != QUERY or not split_sign(goal)[1])


def _may_be_uncertain(goals: list[Term], program: Program) -> bool:
    caller = Clause((DRAWN,), tuple(goals), program.outline[0].location)
    graph = dependencies(program + Program((caller,)))
    called = reachable([(DRAWN, 0)], lambda predicate: [edge.on for edge in graph.get(predicate, ())])
    labelled = {indicator(split_sign(head)[0]) for c in program.outline if c.labels for head in c.heads}
    return not (labelled | DRAWS).isdisjoint(called)


def lazy_worlds(job: Job, random: np.random.Generator, monitor: Monitor) -> Iterator[dict[str, bool]]:
    """Without end, the values of the queries in independent worlds that fit the evidence."""
    certain = replace(job.program, clauses=tuple(_with_drawn_choices(job.program)))
    while True:
        for _ in range(MAX_REJECTIONS):
            program = replace(certain, functions=(*certain.functions, _drawing(random)))
            if (world := _world(replace(job, program=program), random, monitor)) is not None:
                yield world
                break
        else:
            raise LimitError(
                f"none of {MAX_REJECTIONS:,} worlds in a row fits the evidence\n"
                "Give the recursion a bound, and worlds can be drawn however rare the evidence is."
            )


def _world(job: Job, random: np.random.Generator, monitor: Monitor) -> dict[str, bool] | None:
    """None if the world contradicts the evidence."""
    quiet = Monitor()
    program = ground(job.program, job.options, quiet)
    for notice in quiet.warnings:
        monitor.warn(*notice)
    require_stratified(program, "sample")
    values = truth_table(program, draw_outcomes(program, 1, random), program.targets)[0].tolist()
    if values[len(program.queries) :] != [seen.value for seen in program.evidence]:
        return None
    return {query.name: value for query, value in zip(program.queries, values, strict=False)}


def _with_drawn_choices(program: Program) -> Iterator[Clause]:
    """Each head of a probabilistic clause as a certain rule, which ends by asking whether it was drawn."""
    of_lists = [
        replace(c, heads=tuple(compound(f"{SYSTEM}lists.{indicator(h)[0]}", arguments(h)) for h in c.heads))
        for c in library_clauses("lists")
        if c.labels
    ]
    for number, clause in enumerate([*program.clauses, *of_lists]):
        if not clause.labels:
            yield clause
            continue
        choice = make_list([number, *instance_variables(clause)])
        for position, head in enumerate(clause.heads):
            drawn = Struct(DRAWN, (choice, make_list(clause.labels), position))
            yield Clause((head,), (*clause.body, drawn), clause.location, clause.variables)


def _drawing(random: np.random.Generator) -> Builtin:
    """The predicate that says whether a choice has an outcome, in one new world."""
    outcomes: dict[Term, int] = {}

    def has_outcome(_: Engine, choice: Term, labels: Term, position: Term) -> tuple[Solution, ...]:
        if choice not in outcomes:
            chances = distribution([probability(label) for label in split_list(labels)[0]]).floats
            outcomes[choice] = int(random.choice(len(chances), p=chances))
        return SUCCESS if outcomes[choice] == position else ()

    return Builtin(DRAWN, "+++", has_outcome)
