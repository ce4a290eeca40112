"""Spell out what a program leaves implicit, so that the grounders see only ordinary clauses."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from compile.errors import InputError
from compile.source import Location
from plp.grounding.auxiliary import DOMAIN, OPEN, auxiliary
from plp.grounding.herbrand import range_over_constants
from plp.grounding.measures import with_folds
from plp.grounding.options import GroundingOptions
from plp.language.goals import outer_variables
from plp.language.libraries import library_clauses
from plp.language.printing import show
from plp.language.program import QUERY, Clause, Program
from plp.language.terms import (
    NOT,
    Indicator,
    Struct,
    Term,
    Var,
    arguments,
    compound,
    indicator,
    split_sign,
    variables,
)

VIOLATED = auxiliary("", "violated")  # heads each integrity constraint, with the constraint's offset


def rewrite(program: Program, options: GroundingOptions) -> Iterator[Clause]:
    inhibited = {
        indicator(head.args[0]): clause.location
        for clause in program.clauses
        for head in clause.heads
        if type(head) is Struct and head.name == NOT
    }
    scoping = library_clauses("scope") if "scope" in program.libraries else []
    for clause in with_folds([*program.clauses, *scoping]):
        if not clause.heads:
            if clause.is_printing and not options.stable:
                continue
            clause = _constraint(clause, options)
        if inhibited:
            clause = replace(clause, heads=tuple(_cause(head, inhibited) for head in clause.heads))
        if clause.distribution and clause.distribution.has_certainty and not options.keep_choices:
            clause = _without_certain_label(clause)
        yield close(clause, options) if clause.variables else clause
    for predicate, location in inhibited.items():
        yield close(_unless_inhibited(predicate, location), options)


def instance_variables(clause: Clause) -> list[Var]:
    """The variables whose values tell one choice of a probabilistic clause from another."""
    return variables(*clause.labels, *clause.heads, *outer_variables(list(_written(clause.body))))


def _written(goals: Sequence[Term]) -> Iterator[Term]:
    """The goals of a body and of its branches, less those that let a variable range over the constants."""
    pending = list(goals[::-1])
    while pending:
        if indicator(goal := pending.pop()) in ((",", 2), (";", 2)):
            pending += arguments(goal)[::-1]
        elif indicator(goal)[0] != DOMAIN:
            yield goal


def _constraint(clause: Clause, options: GroundingOptions) -> Clause:
    if not options.stable:
        raise InputError(
            f"{show(clause.body[0]) if clause.body else 'true'} is not a known directive, "
            "so this is an integrity constraint, which the well-founded semantics does not allow\n"
            "Use --semantics credal, or state what you know as evidence.",
            clause.location,
        )
    return replace(clause, heads=(Struct(VIOLATED, (clause.location.start,)),))


def _cause(head: Term, inhibited: dict[Indicator, Location]) -> Term:
    atom, positive = split_sign(head)
    if indicator(atom) not in inhibited:
        return head
    return compound(auxiliary(indicator(atom)[0], "caused" if positive else "inhibited"), arguments(atom))


def _unless_inhibited(predicate: Indicator, location: Location) -> Clause:
    """An atom with negated heads holds when something causes it and nothing inhibits it."""
    name, arity = predicate
    args = tuple(Var(f"_{position + 1}") for position in range(arity))
    caused, inhibited = (compound(auxiliary(name, role), args) for role in ("caused", "inhibited"))
    return Clause((compound(name, args),), (caused, Struct(NOT, (inhibited,))), location, args)


def _without_certain_label(clause: Clause) -> Clause:
    assert clause.distribution
    if clause.variables or len(clause.heads) > 1 or clause.distribution.rest:
        return clause
    return replace(clause, labels=(), distribution=None)


def close(clause: Clause, options: GroundingOptions) -> Clause:
    """Bind the variables that range over the constants."""
    if options.over_constants:
        asks = indicator(clause.heads[0]) == QUERY  # a query's own variables stay open, to be answered
        needed = [] if asks else instance_variables(clause)
        return replace(clause, body=range_over_constants(clause.body, needed))
    if clause.labels and not clause.body:
        labelled = variables(*clause.labels)
        return replace(clause, body=tuple(Struct(OPEN, (v,)) for v in clause.variables if v not in labelled))
    return clause
