"""The heads of a disjunction as one head wherever they can be, so that the body runs once."""

from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from plp.grounding.database import Entry
from plp.language.program import Clause
from plp.language.terms import Struct, Term, Var, arguments, indicator, is_ground


class Head(NamedTuple):
    """An entry whose head may have new `variables`. They take each of the `values` in turn."""

    entry: Entry
    variables: Sequence[Var] = ()
    values: Sequence[tuple[Term, ...]] = ()


def merged_heads(entries: Sequence[Entry], free: Container[int] = ()) -> list[Head]:
    """`0.7::at(T,a); 0.3::at(T,b)` gives `at(T,X)`, where X is a or b.

    Heads that differ only where the call leaves the arguments `free` are merged whatever they have there.
    """
    clauses: dict[Clause, list[Entry]] = {}
    for entry in entries:
        clauses.setdefault(entry.clause, []).append(entry)
    return [_merged(group) for heads in clauses.values() for group in _alike(heads, free)]


def _alike(entries: list[Entry], free: Container[int]) -> Iterable[list[Entry]]:
    fixed = {tuple(arg for n, arg in enumerate(arguments(entry.head)) if n not in free) for entry in entries}
    if len(fixed) == 1:
        return [entries]
    groups: dict[object, list[Entry]] = {}
    for entry in entries:
        open_arguments = tuple(None if is_ground(arg) else arg for arg in arguments(entry.head))
        groups.setdefault(open_arguments, []).append(entry)
    return groups.values()


def _merged(entries: list[Entry]) -> Head:
    columns = list(zip(*(arguments(entry.head) for entry in entries), strict=True))
    variables = {position: Var("_") for position, column in enumerate(columns) if len(set(column)) > 1}
    if not variables:
        return Head(entries[0])
    args = tuple(variables.get(position, column[0]) for position, column in enumerate(columns))
    values = dict.fromkeys(zip(*(columns[position] for position in variables), strict=True))
    general = entries[0]._replace(head=Struct(indicator(entries[0].head)[0], args))
    return Head(general, list(variables.values()), list(values))
