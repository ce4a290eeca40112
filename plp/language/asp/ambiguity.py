"""Clauses that both dialects read, each with a meaning of its own."""

from collections.abc import Callable, Collection, Iterator, Sequence

from compile.errors import InputError
from compile.source import Source
from plp.language.asp.text import outermost
from plp.language.directives import DIRECTIVES
from plp.language.goals import calls, is_builtin, outer_variables
from plp.language.libraries import libraries_of
from plp.language.printing import show, show_indicator
from plp.language.program import Clause, Program
from plp.language.reader import read_clauses
from plp.language.terms import Indicator, Term, arguments, indicator, indicators, split_sign, subterms

_ORDERINGS = indicators("</2 >/2 >=/2")
_COMPARISONS = _ORDERINGS | indicators("=/2 ==/2")
_OPERATIONS = indicators("+/2 -/2 */2 **/2")
_OTHER_OPERATIONS = {("/", 2): "rounds to an integer", ("^", 2): "is exclusive or"}


def require_one_meaning(
    sources: Sequence[Source], deciding: Sequence[Source], is_lp: Callable[[Source], bool]
) -> None:
    """Refuse a program that reads as asp, if a clause of the `deciding` sources may be meant as ProbLog.

    That is so in a file that is ProbLog by its name and its text, and in any file if ProbLog reads them all.
    """
    readable = {source: clauses for source in sources if (clauses := _as_problog(source)) is not None}
    defined = set(Program(tuple(clause for clauses in readable.values() for clause in clauses)).predicates)
    for source in deciding:
        is_doubtful = source in readable and (len(readable) == len(sources) or not is_lp(source))
        for clause in readable[source] if is_doubtful else ():
            for word, difference in _differences(clause, defined):
                raise InputError(
                    f"this program reads as ProbLog and as an answer-set program, but {difference}\n"
                    "Say which is meant, with --dialect problog or --dialect asp.",
                    clause.location.at(word),
                )


def _as_problog(source: Source) -> list[Clause] | None:
    try:
        return list(read_clauses(source))
    except InputError:
        return None


def _differences(clause: Clause, defined: Collection[Indicator]) -> Iterator[tuple[str, str]]:
    """A word of the clause to point at, and what the two dialects make of it."""
    if any(indicator(goal) == (";", 2) for goal in clause.body):
        yield ";", "; in a body is 'or' in ProbLog, and 'and' in asp"
    if not all(split_sign(head)[1] for head in clause.heads):
        yield "not", "a negated head inhibits its atom in ProbLog, and is a constraint in asp"
    if clause.labels and any(variable.name == "_" for variable in outer_variables(clause.body)):
        yield "_", "each value of _ makes a choice of its own in ProbLog, and not in asp"
    if ("true", 0) not in defined and _has_goal_true(clause.location.text):
        yield "true", "true holds in ProbLog, and is an ordinary atom in asp"
    for goal, _ in calls(clause.body):
        predicate = indicator(goal)
        is_directive = not clause.heads and predicate[0] in DIRECTIVES
        is_given = is_directive or is_builtin(predicate) or any(libraries_of(predicate))
        if is_given and predicate not in defined and predicate not in _COMPARISONS:
            yield predicate[0], f"{show_indicator(predicate)} is built into ProbLog, and not into asp"
    for literal in (*clause.heads, *clause.body):
        yield from _in_arguments(split_sign(literal)[0])


def _has_goal_true(text: str) -> bool:
    """A `Clause` leaves that goal out, so only its text shows it."""
    return "true" in text and any(outermost(text, r"\btrue(?=\s*[,.])"))


def _in_arguments(atom: Term) -> Iterator[tuple[str, str]]:
    for part in subterms(*arguments(atom)):
        name, _ = operation = indicator(part)
        if operation == (";", 2):
            yield name, "; in an argument is part of a term in ProbLog, and makes a pool in asp"
        elif operation in _OTHER_OPERATIONS:
            yield name, f"{name} {_OTHER_OPERATIONS[operation]} in asp, and not in ProbLog"
        elif operation in _OPERATIONS and indicator(atom) not in _ORDERINGS:
            yield name, f"{show(part)} is a term in ProbLog, and is evaluated in asp"
