"""The ground program of an answer-set program."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from compile.clingo import SymbolicAtoms
from compile.errors import InputError
from compile.monitor import Monitor
from compile.passes.normalising import without_weight_rules
from compile.program.extended import Scope, relevant_part
from compile.program.ground import ChoiceRule, DisjunctiveRule, GroundProgram
from plp.grounding.asp.assembly import assemble
from plp.grounding.asp.clauses import as_statement
from plp.grounding.asp.observer import Observer, ShowingObserver
from plp.grounding.asp.overflow import refuse_overflow
from plp.grounding.asp.translation import translate
from plp.grounding.options import GroundingOptions
from plp.language.asp.forms import Statement
from plp.language.asp.gringo import Gringo
from plp.language.asp.program import AnswerSetProgram, require_problog

RULES_FOR_A_UNIT_OF_GROWTH = 10


class Normal(NamedTuple):
    program: GroundProgram
    uncertain: Sequence[int] = ()  # see `relevance.py`
    is_pruned: bool = False  # in spite of `keep_relevant`


def ground_answer_sets(
    program: AnswerSetProgram,
    options: GroundingOptions,
    monitor: Monitor,
    scope: Scope = "questions",
    ask_shown: bool = False,
) -> GroundProgram:
    """The part of the ground program that is in the scope. It need not be normal.

    With `ask_shown`, its queries are all that the program shows, in place of its own.
    """
    with monitor.stage("ground") as details:
        statements = _statements(program, options)
        observer = (ShowingObserver if ask_shown else Observer)(_most_rules(options))
        grounded = assemble(statements, observer, _checked(statements, observer, monitor), scope, monitor)
        details.update(atoms=grounded.atom_count, rules=len(grounded.rules) + len(grounded.extended))
    return grounded


def ground_normal(program: AnswerSetProgram, options: GroundingOptions, monitor: Monitor) -> Normal:
    """For the tasks that know nothing of stable models."""
    if not options.one_model:
        if options.keep_relevant:
            require_problog(program, "this task")
        return Normal(as_normal(ground_answer_sets(program, options, monitor), options.stable))
    from backends.planner.one_model import with_one_model

    if options.keep_relevant or options.keep_origins:
        grounded, is_pruned = _with_every_rule(program, options, monitor)
    else:
        grounded, is_pruned = ground_answer_sets(program, options, monitor), False
    _require_plain_chances(grounded)
    with monitor.stage("one model"):
        normal = with_one_model(replace(grounded, intervals={}), monitor, keeps_bodies=options.all_heads)
    uncertain = [head for rule in normal.rules if rule.location for head in rule.heads if head]
    return Normal(normal, uncertain, is_pruned)


def _with_every_rule(
    program: AnswerSetProgram, options: GroundingOptions, monitor: Monitor
) -> tuple[GroundProgram, bool]:
    """Ground again with marks, and say whether those were given up, since grounding then went too far.

    Which questions there are does not depend on what is kept, so those come from the first grounding.
    """
    scope: Scope = "everything" if options.all_heads else "questions"
    with monitor.stage("ground") as details:
        statements = _statements(program, options)
        plain, observer = Observer(_most_rules(options)), Observer(_most_rules(options))
        atoms = asked = _checked(statements, plain, monitor)
        try:
            atoms = Gringo(list(translate(statements, with_marks=True)), observer).ground()
        except InputError:
            observer = plain
        grounded = assemble(statements, observer, atoms, scope, monitor, asked)
        details.update(atoms=grounded.atom_count, rules=len(grounded.rules) + len(grounded.extended))
    return grounded, observer is plain


def _statements(program: AnswerSetProgram, options: GroundingOptions) -> list[Statement]:
    if options.over_constants:
        raise InputError("--herbrand and --domain are for the ProbLog dialect: bind each variable instead")
    return [*program.statements, *map(as_statement, program.clauses)]


def _most_rules(options: GroundingOptions) -> int:
    return RULES_FOR_A_UNIT_OF_GROWTH * options.max_growth


def _checked(statements: Sequence[Statement], observer: Observer, monitor: Monitor) -> SymbolicAtoms:
    """Ground for the observer, and report all that clingo would get wrong or pass over."""
    pieces = list(translate(statements))
    gringo = Gringo(pieces, observer)
    try:
        atoms = gringo.ground()
    except InputError as error:
        raise (observer.failure or error) from None
    refuse_overflow(pieces, atoms)
    for notice in gringo.warnings():
        monitor.warn(*notice)
    return atoms


def _require_plain_chances(program: GroundProgram) -> None:
    for name, (seen, *_) in program.conditions.items():
        raise InputError(
            f"the query {name} has evidence of its own, which only 'plp query' takes\n"
            "Move what follows the bar to evidence(...), or to -e.",
            seen.location,
        )
    for rule in relevant_part(program).rules if program.intervals else ():
        if rule.choice in program.intervals:
            raise InputError(
                "this probability is an interval, and this command needs a number\n"
                "'plp query' takes intervals.",
                rule.location,
            )


def as_normal(program: GroundProgram, stable: bool) -> GroundProgram:
    """For the tasks and the semantics that take only normal rules. What they lack is refused by its name."""
    kinds = set(map(type, program.extended))
    features = {
        "disjunctive heads, or aggregates that ground to them": DisjunctiveRule in kinds,
        "choice rules": ChoiceRule in kinds,
        "interval facts": bool(program.intervals),
        "queries with evidence of their own": bool(program.conditions),
        "integrity constraints": bool(program.constraints) and not stable,
    }
    if found := [feature for feature, is_used in features.items() if is_used]:
        raise InputError(
            f"this program has {found[0]}, which this task or semantics does not take\n"
            "plp query, belief, models, ground and check take them, under the credal semantics."
        )
    return without_weight_rules(program)
