"""The order of the goals that read tables of facts.

`person(X), person(Y), knows(X,Y)` tries every pair of people, if it is run as it is written. Looking a row up
has no effect and raises no error, so `knows(X,Y)` may go second.
"""

from collections.abc import Callable, Sequence
from itertools import takewhile

from plp.language.goals import outer_variables
from plp.language.terms import Term, Var, variables


def without_products(
    goals: Sequence[Term],
    given: Sequence[Var],
    is_table: Callable[[Term], bool],
    is_test: Callable[[Term], bool],
) -> list[Term]:
    """The goals in their order, except that a table which shares no bound variable waits for one that does.

    A goal passes only tables and tests, which mean the same however many variables are bound.
    """
    pending, bound = list(goals), set(given)
    ordered: list[Term] = []

    def is_joined(goal: Term) -> bool:
        return not variables(goal) or not bound.isdisjoint(variables(goal))

    while pending:
        position = 0
        if is_table(pending[0]) and not is_joined(pending[0]):
            movable = enumerate(takewhile(lambda goal: is_table(goal) or is_test(goal), pending))
            position = next((n for n, goal in movable if is_table(goal) and is_joined(goal)), 0)
        ordered.append(pending.pop(position))
        bound.update(outer_variables(ordered[-1:]))
    return ordered
