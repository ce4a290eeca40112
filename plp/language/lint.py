"""Warnings about clauses that are legal, but seldom what their author meant."""

from collections.abc import Iterator

from compile.monitor import Notice
from plp.language.printing import show
from plp.language.program import Clause
from plp.language.terms import Real, Struct, Term, Var, arguments, indicator, indicators, split_sign

_OPERATIONS = ("+", "-", "*", "/", "//", "**", "^", "mod")
_DECLARATIONS = indicators("utility/2 decision/1")  # `plp decide` lists their instances, and evaluates them


def lint(clause: Clause) -> Iterator[Notice]:
    # Free variables are the usual way to state a family of queries, probabilistic facts or utilities.
    declares = any(indicator(head) in _DECLARATIONS for head in clause.heads)
    if clause.is_question or ((clause.labels or declares) and not clause.body):
        return
    for variable, count in _occurrences(clause).items():
        if count == 1 and not variable.name.startswith("_"):
            message = f"the variable {variable} occurs only once: check its spelling, or write _{variable}"
            yield Notice(message, clause.location.at(variable.name))
    for head in () if declares else clause.heads:
        for argument in filter(_looks_like_arithmetic, arguments(split_sign(head)[0])):
            text = show(argument)
            message = f"{text} in a head is not evaluated: put a variable there, and add 'Result is {text}'"
            yield Notice(message, clause.location)


def _occurrences(clause: Clause) -> dict[Var, int]:
    counts = dict.fromkeys(clause.variables, 0)
    parts = [*clause.labels, *clause.heads, *clause.body]
    for part in parts:
        if type(part) is Var:
            counts[part] += 1
        elif type(part) is Struct and not part.ground:
            parts += part.args
    return counts


def _looks_like_arithmetic(term: Term) -> bool:
    """`N+1` does; `Key-Value` is the usual way to write a pair."""
    if type(term) is not Struct or term.name not in _OPERATIONS or len(term.args) != 2 or term.ground:
        return False
    return term.name in ("+", "*") or any(isinstance(arg, int | Real) for arg in term.args)
