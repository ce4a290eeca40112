"""The part of a program that an export or a picture covers, and what each model requires of it."""

from collections.abc import Callable
from dataclasses import replace

from compile.errors import InputError, PlpError
from compile.graphical.naming import with_names
from compile.monitor import Monitor
from compile.program.ground import GroundProgram
from compile.program.structure import cycles, negated_within
from plp.grounding.options import GroundingOptions
from plp.language.asking import ask_everything
from plp.language.program import QUERY, Clause, Program
from plp.language.terms import Indicator, arguments, indicator, split_sign

Grounder = Callable[[Program, GroundingOptions, Monitor], GroundProgram]


def ground_scope(
    program: Program, options: GroundingOptions, monitor: Monitor, *, whole: bool, grounder: Grounder
) -> GroundProgram:
    """What the queries and the evidence depend on. With `whole`, or with no query, every atom is a query."""
    whole = whole or not any(_asked(clause) for clause in program.clauses)
    try:
        asked = _ask_all_but_tables(program) if whole else program
        grounded = grounder(asked, options, monitor)
    except PlpError as error:
        if not whole:
            raise
        advice = "Every predicate was asked for. To ground only what some goals need, name them with -q."
        raise type(error)(f"{error.message}\n{advice}", error.location) from None
    if not grounded.targets:
        raise InputError("the ground program is empty: no atom that is asked for can be true")
    return with_names(grounded)


def _asked(clause: Clause) -> Indicator | None:
    """The predicate that a query asks for."""
    is_query = clause.heads and indicator(clause.heads[0]) == QUERY
    return indicator(arguments(clause.heads[0])[0]) if is_query else None


def _ask_all_but_tables(program: Program) -> Program:
    """Predicates that only list certain facts are data, and would only clutter a graph."""
    rules = (clause for clause in program.clauses if clause.body or clause.labels)
    modelled = {indicator(split_sign(head)[0]) for clause in rules for head in clause.heads}
    tables = set(program.predicates) - modelled if modelled else set()
    own = [clause for clause in program.clauses if _asked(clause)]
    others = [clause for clause in ask_everything(program).clauses if _asked(clause) not in tables]
    return replace(program, clauses=(*others, *own))


def refuse_constraints(program: Program, model: str) -> None:
    for clause in program.clauses:
        if not clause.heads and not clause.is_printing:
            raise InputError(
                f"a program with an integrity constraint has no {model}\n"
                "State what you know as evidence, or see its formulas with 'plp export --to completion'.",
                clause.location,
            )


def require_acyclic(program: GroundProgram) -> None:
    if found := cycles(program):
        raise InputError(
            f"the program is cyclic, so it has no Bayesian network:\n{_describe(program, found[0], False)}\n"
            "A stratified program has a chain graph: use 'plp export --to uai' or 'plp graph --kind chain'."
        )


def require_stratified(program: GroundProgram) -> None:
    if cycle := negative_cycle(program):
        raise InputError(
            f"the program is not stratified, so it has no chain graph:\n{cycle}\n"
            "'plp export --to cnf' and 'plp export --to completion' take any program."
        )


def negative_cycle(program: GroundProgram) -> str:
    """A cycle through negation, with a line for each step. It is empty if there is none."""
    guilty = (component for component in cycles(program) if negated_within(program, component))
    return next((_describe(program, component, True) for component in guilty), "")


def _describe(program: GroundProgram, component: list[int], negative: bool) -> str:
    from plp.analysis.graph import describe_cycle

    return describe_cycle(program, component, negative=negative)
