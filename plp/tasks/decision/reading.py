"""ProbLog's decision programs: `?::` marks decisions, and `utility/2` says what literals are worth."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cache

from compile.errors import InputError, PlpError
from compile.monitor import Monitor
from compile.program.ground import Distribution
from compile.source import Location
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions
from plp.language.arithmetic import evaluate_exactly
from plp.language.asking import read_goal
from plp.language.printing import show
from plp.language.program import EVIDENCE, QUERY, Clause, Program, gather, query_clause
from plp.language.terms import Struct, Term, arguments, is_callable, is_ground, split_sign, variables
from plp.tasks.decision.declarations import DECISION, DECLARATION, declarations, with_marks

UTILITY = ("utility", 2)
MAX_UTILITY = 10**300  # so that floats hold any sum of them
_INSTANCE = "utility of"


def decisions_as_choices(program: Program) -> tuple[Program, set[Location]]:
    """The program in which each decision picks its options with equal chances, and where those are."""
    places = set()

    def rewrite(clause: Clause) -> Clause:
        if DECISION not in clause.labels:
            return clause
        if set(clause.labels) != {DECISION}:
            raise InputError(
                "a disjunction is either a decision or left to chance: mark all its heads with ?, or none",
                clause.location,
            )
        places.add(clause.location)
        labels, chances = _even(len(clause.heads))
        return replace(clause, labels=labels, distribution=chances)

    parts = [rewrite(part) if isinstance(part, Clause) else part for part in with_marks(program).parts]
    return replace(program, clauses=gather(parts)), places


@cache
def _even(heads: int) -> tuple[tuple[Term, ...], Distribution]:
    options = max(heads, 2)
    return (Struct("/", (1, options)),) * heads, Distribution([Fraction(1, options)] * heads)


def universe(program: Program) -> Program:
    """The program with queries for its utilities and declarations, which name atoms and not constants."""
    predicates = (UTILITY, DECLARATION) if declarations(program) else (UTILITY,)
    naming = program.facts_and_rules(*predicates)
    asking = [replace(clause, heads=(Struct("query", arguments(clause.heads[0])[:1]),)) for clause in naming]
    return program.without(*predicates) + Program(tuple(asking))


def utilities(
    program: Program, options: GroundingOptions, monitor: Monitor
) -> dict[Term, tuple[Fraction, Location]]:
    """For each ground literal, the sum of its utilities, and where the first of them names it."""
    clauses = program.facts_and_rules(UTILITY)
    if not clauses:
        raise InputError("the program has no utility to decide by\nAdd one, as in utility(sells, 10).")
    found: dict[Term, tuple[Fraction, Location]] = {}
    for literal, worth, location in _instances(program, clauses, options, monitor):
        if not is_callable(split_sign(literal)[0]):
            raise InputError(f"{show(literal)} is not a literal, so it has no utility", location)
        try:
            value = evaluate_exactly(worth)
        except PlpError as error:
            raise InputError(
                f"the utility of {show(literal)} is not a number: {error.message}", location
            ) from None
        earlier, place = found.get(literal, (0, location.at("(")))
        found[literal] = earlier + value, place
        if abs(value) > MAX_UTILITY:
            raise InputError(f"the utility of {show(literal)} is beyond ±1e300\nUse a larger unit.", location)
    return found


def _instances(
    program: Program, clauses: list[Clause], options: GroundingOptions, monitor: Monitor
) -> Iterator[tuple[Term, Term, Location]]:
    """As in ProbLog, a body only selects the instances: they count whether or not it holds in a world."""
    rules, reading_their_literal = [], set()
    for number, clause in enumerate(clauses):
        if clause.labels:
            raise InputError("a utility cannot have a probability or be a decision", clause.location)
        literal, worth = arguments(clause.heads[0])
        if not clause.body and is_ground(clause.heads[0]):
            yield literal, worth, clause.location
            continue
        is_bound = set(variables(literal)) <= set(variables(*clause.body))
        body = clause.body if is_bound else (*clause.body, split_sign(literal)[0])
        if literal in clause.body or not is_bound:
            reading_their_literal.add(number)
        rules.append(replace(clause, heads=(Struct(_INSTANCE, (number, literal, worth)),), body=body))
    if not rules:
        return
    queries = [query_clause(rule.heads[0], rule.location) for rule in rules]
    selected = ground(program.without(QUERY, *EVIDENCE) + Program((*rules, *queries)), options, monitor)
    for name, atom in selected.queries:
        if atom not in selected.definitions:  # a query may be listed though it has no proof
            continue
        index, literal, worth = arguments(read_goal(name, "<utility>")[0])
        assert isinstance(index, int)
        clause, rule = clauses[index], selected.definitions[atom][0]
        if clause.body and (rule.choice is not None or len(rule.body) > (index in reading_their_literal)):
            monitor.warn(
                "the body of this utility is uncertain, and the utility counts even where the body fails\n"
                "To make it conditional, give it to an atom whose rule has both the literal and the body.",
                clause.location,
            )
        yield literal, worth, clause.location
