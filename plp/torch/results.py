"""Whether goals that differ only in their last argument, such as a sum, can share one compiled shape.

They can if a goal with a variable there has the answer for every value, and is not far harder.
"""

from __future__ import annotations

from collections import Counter
from itertools import islice

from compile.monitor import Monitor
from compile.source import Location
from plp.language.program import Program
from plp.language.terms import Indicator, Term, Var, arguments, indicator, is_ground, split_sign, subterms
from plp.torch.shapes import ground_goal

MOST_HEADS = 256  # with more, as in a table of facts, there may be far more answers than a batch asks for
MOST_RULES = 500_000  # by estimate, for all the results together
FEWEST_PROOFS = 10  # of an answer, in that estimate, since the result at hand may be a rare one

_COMPUTED = ("is", 2), 0


def is_worth_opening(program: Program, goal: Term, location: Location) -> bool:
    """A result that is computed may have as many values as the goal has rules, so one of them is tried."""
    givers = _givers(program, indicator(goal), len(arguments(goal)) - 1)
    if _COMPUTED not in givers:
        return bool(givers)
    grounded = ground_goal(program, goal, location, monitor := Monitor())
    rules = max(int(stage.details.get("rules", 0)) for stage in monitor.stages)
    proofs = Counter(head for rule in grounded.rules for head in rule.heads)
    return rules * max([FEWEST_PROOFS, *proofs.values()]) <= MOST_RULES


def _givers(program: Program, predicate: Indicator, place: int) -> set[tuple[Indicator, int]]:
    """The arguments that this one takes its value from. There are none if some clause reads it instead.

    Each head must have a ground term there, or a variable that just one goal of the body gives a value to.
    """
    pending, seen = [(predicate, place)], set()
    while pending:
        predicate, place = own = pending.pop()
        is_done = own in seen or own == _COMPUTED
        seen.add(own)
        if is_done:
            continue
        heads = (
            (head, clause)
            for clause in program.clauses
            for head in clause.heads
            if indicator(split_sign(head)[0]) == predicate
        )
        found = list(islice(heads, MOST_HEADS + 1))
        if not 0 < len(found) <= MOST_HEADS or any(indicator(head) != predicate for head, _ in found):
            return set()
        for head, clause in found:
            if is_ground(result := arguments(head)[place]):
                continue
            goals = [goal for goal in clause.body if result in arguments(goal)]
            uses = list(subterms(*clause.labels, *clause.heads, *clause.body)).count(result)
            if type(result) is not Var or uses != 2 or not goals:
                return set()
            pending.append((indicator(goals[0]), arguments(goals[0]).index(result)))
    return seen
