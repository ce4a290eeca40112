"""The ground program of an answer-set program."""

from compile.errors import InputError
from compile.monitor import Monitor
from compile.passes.normalising import without_weight_rules
from compile.program.extended import Scope
from compile.program.ground import ChoiceRule, DisjunctiveRule, GroundProgram
from plp.grounding.asp.assembly import assemble
from plp.grounding.asp.clauses import as_statement
from plp.grounding.asp.observer import Observer, ShowingObserver
from plp.grounding.asp.overflow import refuse_overflow
from plp.grounding.asp.translation import translate
from plp.grounding.options import GroundingOptions
from plp.language.asp.gringo import Gringo
from plp.language.asp.program import AnswerSetProgram, require_problog

RULES_FOR_A_UNIT_OF_GROWTH = 10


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
    if options.keep_relevant:  # clingo leaves out the rules that it has no use for, with their choices
        require_problog(program, "this task")
    if options.over_constants:
        raise InputError("--herbrand and --domain are for the ProbLog dialect: bind each variable instead")
    with monitor.stage("ground") as details:
        statements = [*program.statements, *map(as_statement, program.clauses)]
        observer = (ShowingObserver if ask_shown else Observer)(
            RULES_FOR_A_UNIT_OF_GROWTH * options.max_growth
        )
        pieces = list(translate(statements))
        gringo = Gringo(pieces, observer)
        try:
            atoms = gringo.ground()
        except InputError as error:
            raise (observer.failure or error) from None
        refuse_overflow(pieces, atoms)
        for notice in gringo.warnings():
            monitor.warn(*notice)
        grounded = assemble(statements, observer, atoms, scope, monitor)
        details.update(atoms=grounded.atom_count, rules=len(grounded.rules) + len(grounded.extended))
    return grounded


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
