"""Queries and evidence that come from options or arguments, as clauses."""

from collections.abc import Iterable

from compile.errors import InputError
from compile.source import Location, Source
from plp.language.asp.program import AnswerSetProgram
from plp.language.distributions.laws import CONTINUOUS
from plp.language.probabilities import refuse_other_tasks
from plp.language.program import QUERY, Clause, Program, query_clause
from plp.language.python import values
from plp.language.reader import read_term
from plp.language.terms import (
    Indicator,
    Struct,
    Term,
    Var,
    arguments,
    compound,
    indicator,
    operands,
    split_sign,
)


def with_queries(program: Program, queries: Iterable[str], origin: str = "<query>") -> Program:
    clauses = []
    for text in queries:
        goal, _, location = read_goal(text, origin)
        clauses.append(query_clause(goal, location))
    return program + Program(tuple(clauses)) if clauses else program


def with_evidence(
    program: Program, evidence: Iterable[tuple[str, bool]], origin: str = "<evidence>"
) -> Program:
    """Each text is a literal, `atom=true` or `atom=false`, or a conjunction of those that is true."""
    clauses = []
    for text, value in evidence:
        goal, variables, location = read_goal(text, origin)
        for part in operands(goal, ",") if value else [goal]:
            clauses.append(Clause((_observation(part, value),), (), location, variables))
    return program + Program(tuple(clauses)) if clauses else program


def require_probabilities(program: Program) -> None:
    """Refuse a program with decisions, learnable labels or networks, whether or not they are reached."""
    for clause in program.outline:
        for label in () if clause.distribution else clause.labels:
            refuse_other_tasks(label, clause.location)


def truth_value(atom: str, value: object) -> bool:
    if value not in (True, False):
        advice = noisy_observation(str(atom), value)
        raise InputError(f"the evidence on {atom} must be True or False, not {value!r}{advice}")
    return bool(value)


def noisy_observation(atom: str, value: object) -> str:
    """Lines of advice for evidence whose value is a probability. There are none for any other value."""
    try:
        if not 0 < (chance := float(str(value))) < 1:
            return ""
    except ValueError:
        return ""
    return (
        "\nFor a noisy observation, observe a report, and say how likely that report is either way:\n"
        f"  {chance:.12g}::report :- {atom}.  {1 - chance:.12g}::report :- not {atom}.  evidence(report).\n"
        f"To change the probability of a fact itself, use --set '{atom}={chance:.12g}', or plp.what_if."
    )


def ask_everything(program: Program) -> Program:
    """The program with a query for every atom that it can derive, in place of its own queries."""
    if isinstance(program, AnswerSetProgram):
        return program.asking_everything()
    return with_instances(program.without(QUERY), program.predicates)


def with_instances(program: Program, predicates: Iterable[Indicator]) -> Program:
    """The program with a further query for all the instances of each of these predicates of its own."""
    places = {indicator(split_sign(h)[0]): c.location for c in reversed(program.outline) for h in c.heads}
    clauses, unlistable = [], {indicator(c.heads[0]) for c in program.outline if _holds_continuous_value(c)}
    for name, arity in (predicate for predicate in predicates if predicate not in unlistable):
        goal = compound(name, tuple(Var("_") for _ in range(arity)))
        clauses.append(query_clause(goal, places[name, arity]))
    return program + Program(tuple(clauses))


def _holds_continuous_value(clause: Clause) -> bool:
    return clause.has_value and any(indicator(law) in CONTINUOUS for law in arguments(clause.labels[0])[1:])


def read_goal(text: str | values.Term, origin: str) -> tuple[Term, tuple[Var, ...], Location]:
    if not isinstance(text, str | values.Term):
        raise TypeError(f"expected a goal as a string, such as 'calls(1)', not {type(text).__name__}")
    return read_term(Source(origin, str(text)))


def _observation(goal: Term, value: bool) -> Term:
    match goal:
        case Struct(name="=", args=(atom, stated)) if value:
            return Struct("evidence", (atom, stated))
    return Struct("evidence", (goal, "true" if value else "false"))
