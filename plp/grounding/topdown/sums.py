"""Recognise a program's own predicate that adds up a list."""

from collections.abc import Sequence
from functools import cache

from compile.source import Source
from plp.language.program import Clause
from plp.language.reader import read_clauses
from plp.language.terms import Indicator, Term, arguments, compound, indicator, make_list
from plp.language.unification import variant_key

# The usual ways to write a sum, as `total` with the list first.
_SUMS = """
    total([], 0). total([H|T], S) :- total(T, R), S is R + H.
    total([], 0). total([H|T], S) :- total(T, R), S is H + R.
    total([], S, S). total([H|T], A, S) :- B is A + H, total(T, B, S).
    total([], S, S). total([H|T], A, S) :- B is H + A, total(T, B, S).
"""


def is_sum(clauses: Sequence[Clause], predicate: Indicator) -> bool:
    """Whether these clauses depend on their first argument, a list, only through its sum."""
    return len(clauses) == 2 and _shape(clauses, predicate) in _sum_shapes()


def _shape(clauses: Sequence[Clause], predicate: Indicator) -> frozenset[Term]:
    """A definition, less the order of its clauses and the names of its variables and of its predicate."""

    def anonymous(goal: Term) -> Term:
        return compound("", arguments(goal)) if indicator(goal) == predicate else goal

    return frozenset(variant_key(make_list(map(anonymous, (*c.heads, *c.body)))) for c in clauses)


@cache
def _sum_shapes() -> set[frozenset[Term]]:
    clauses = list(read_clauses(Source("<sums>", _SUMS)))
    return {
        _shape(pair, indicator(pair[0].heads[0])) for pair in zip(clauses[::2], clauses[1::2], strict=True)
    }
