"""Tail recursion that hands its answers back unchanged, turned to run forwards (Naughton and others, 1989).

In `sum([H|T],A,S) :- item(H), B is A+H, sum(T,B,S)`, each call on the way tables every final sum below it.
Instead, `reached(First, Call)` says which calls the first one leads to, and its answers are those that the
other clauses give for any of them. That takes a rule for each call, and not for each call and answer.
"""

from collections.abc import Sequence
from typing import Any

from plp.grounding.datalog.plans import Call, Clauses, Method, Pattern, Plan, Step, call_of
from plp.grounding.datalog.tables import Table, Tables
from plp.language.terms import Struct, Term, Var, variables

FREE_CALLS = 10_000  # so many may be reached before it matters which way is cheaper
FEW_ANSWERS = 16


def forward_plans(pattern: Pattern, plans: Sequence[Plan], name: str) -> dict[Pattern, list[Plan]] | None:
    """Plans for the answers, the calls reached and the exits, in that order. None if a recursion is no tail.

    `name` is that of the predicate `reached`.
    """
    tails = [plan for plan in plans if any(step.call and step.call.pattern == pattern for step in plan.steps)]
    head, first, outputs = pattern.example()
    if not (first and outputs and tails and all(_is_tail(plan, pattern) for plan in tails)):
        return None
    current = [Var("_") for _ in first]
    reached = Struct(name, (*first, *current))
    lookup = Step(Method.CALL, reached, first, current, call_of(reached, first))
    assert lookup.call

    def plan_for(values: Sequence[Term], head: Term, steps: list[Step], like: Plan) -> Plan:
        return Plan(
            like.entry, like.site, list(first), list(values), head, [head], [], steps, is_kept=like.is_kept
        )

    reaching = [plan_for(first, Struct(name, (*first, *first)), [], tails[0])]
    for plan in tails:
        *steps, last = plan.steps
        call = last.call
        assert call
        matches = [
            Step(Method.MATCH, Struct("=", (term, value)), [], variables(term))
            for term, value in zip(plan.inputs, current, strict=True)
        ]
        reaching.append(
            plan_for(call.inputs, Struct(name, (*first, *call.inputs)), [lookup, *matches, *steps], plan)
        )
    exits = pattern._replace(clauses=Clauses.EXITS)
    leave = Step(Method.CALL, head, current, outputs, Call(exits, list(current), outputs))
    return {
        pattern._replace(clauses=Clauses.FORWARD): [plan_for(outputs, head, [lookup, leave], tails[0])],
        lookup.call.pattern: reaching,
        exits: [plan for plan in plans if not any(plan is tail for tail in tails)],
    }


def _is_tail(plan: Plan, pattern: Pattern) -> bool:
    *steps, last = plan.steps
    if plan.entry.clause.labels or any(step.call and step.call.pattern == pattern for step in steps):
        return False
    return last.method is Method.CALL and last.call is not None and plan.outputs == last.call.outputs


class Forward:
    """Answers calls forwards while that pays. It does not for many calls that share their few answers."""

    def __init__(self, answers: Tables, reached: Tables, exits: Tables) -> None:
        self._answers, self._reached, self._exits = answers, reached, exits
        self._calls: set[Any] = set()
        self._work = self._most_answers = 0

    def __call__(self, key: Any) -> Table | None:
        if self._work > FREE_CALLS + len(self._calls) * self._most_answers // 2:
            return None
        calls = self._reached[key]
        count = len({answer for call in calls for answer in self._exits[call]})
        self._calls.update(calls)
        self._work += len(calls)
        self._most_answers = max(self._most_answers, count)
        # A few answers are often the values of one variable, such as an allele that is handed down. The
        # clauses as written show that to inference, and cost little more.
        if count <= FEW_ANSWERS and count * len(calls) <= FREE_CALLS:
            return None
        return self._answers[key]
