"""Queries and evidence that come from options or arguments, as clauses."""

from collections.abc import Iterable

from compile.errors import InputError
from compile.source import Source
from plp.language.program import QUERY, Clause, Program
from plp.language.reader import read_term
from plp.language.terms import Struct, Term, Var, compound, indicator, operands, split_sign


def with_queries(program: Program, queries: Iterable[str], origin: str = "<query>") -> Program:
    clauses = []
    for text in queries:
        goal, variables, location = read_term(Source(origin, text))
        clauses.append(Clause((Struct("query", (goal,)),), (), location, variables))
    return program + Program(tuple(clauses)) if clauses else program


def with_evidence(
    program: Program, evidence: Iterable[tuple[str, bool]], origin: str = "<evidence>"
) -> Program:
    """Each text is a literal, `atom=true` or `atom=false`, or a conjunction of those that is true."""
    clauses = []
    for text, value in evidence:
        goal, variables, location = read_term(Source(origin, text))
        for part in operands(goal, ",") if value else [goal]:
            clauses.append(Clause((_observation(part, value),), (), location, variables))
    return program + Program(tuple(clauses)) if clauses else program


def truth_value(atom: str, value: object) -> bool:
    if value not in (True, False):
        raise InputError(f"the evidence on {atom} must be True or False, not {value!r}")
    return bool(value)


def ask_everything(program: Program) -> Program:
    """The program with a query for every atom that it can derive, in place of its own queries."""
    places = {indicator(split_sign(h)[0]): c.location for c in reversed(program.clauses) for h in c.heads}
    clauses = []
    for name, arity in program.predicates:
        variables = tuple(Var("_") for _ in range(arity))
        clauses.append(
            Clause((Struct("query", (compound(name, variables),)),), (), places[name, arity], variables)
        )
    return program.without(QUERY) + Program(tuple(clauses))


def _observation(goal: Term, value: bool) -> Term:
    match goal:
        case Struct(name="=", args=(atom, stated)) if value:
            return Struct("evidence", (atom, stated))
    return Struct("evidence", (goal, "true" if value else "false"))
