"""The whole path from a decision program to its best strategy."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, lru_cache, partial

from backends import planner
from backends.model import UNMADE, Optimum, Request
from backends.protocol import Marginal, Number, Settings
from compile.digits import printable
from compile.monitor import Monitor
from compile.passes.simplify import simplify
from compile.program.choices import certainly, first_rules, in_source_order
from compile.program.ground import NO_HEAD
from compile.source import Location
from plp.language.asp.program import require_problog
from plp.language.printing import show
from plp.language.program import Program, query_clause
from plp.tasks.decision.reading import decisions_as_choices, universe, utilities
from plp.tasks.labels import Labels
from plp.tasks.precision import DIGITS, tidy
from plp.tasks.preparing import (
    Job,
    Naming,
    ground_choices,
    naming_conflicts,
    require_float_weights,
    require_stratified,
)
from plp.tasks.results import Share, Strategy

MAX_CANCELLATION = 1_000  # of the shares, beyond which their sum in floats would lack digits


def decide(job: Job, max_nodes: int, monitor: Monitor) -> Strategy:
    """The best strategy. If a limit stops the search, the monitor has the best so far."""
    require_problog(job.program, "deciding")
    problem = _Ground(job, monitor)
    request = Request(
        problem.program,
        Settings(exact=job.exact, max_nodes=max_nodes),
        maximised="decisions",
        decisions=list(problem.options),
        utilities=problem.utilities,
    )

    @lru_cache(1)
    def in_floats(outcomes: tuple[int, ...]) -> Strategy:
        return problem.evaluate(outcomes, job.backend, False, Monitor())

    def best_so_far(found: Optimum) -> Strategy:
        best = in_floats(tuple(found.values.tolist()))
        return replace(best, shares={}, bound=_rounded(best.utility + (found.gap or 0.0)))

    # The decisions are still even choices here, so this evidence is impossible under every strategy.
    with naming_conflicts(problem.program):
        outcomes = planner.maximise(request, Naming(monitor, best_so_far), job.backend).values.tolist()
        best = problem.evaluate(outcomes, job.backend, job.exact, monitor)
    monitor.interim(None)
    return best


class _Ground:
    """A ground decision program, in which each decision is a choice.

    `utilities` has the value of each query, and `options` the name of each head of each decision.
    """

    def __init__(self, job: Job, monitor: Monitor) -> None:
        source, places = decisions_as_choices(job.program)
        options = replace(job.options, universe=cache(partial(universe, job.program)))
        if places:  # a subquery's value would have to change with the strategy
            options = replace(options, subqueries=None)
        worth = utilities(source, options, monitor)
        values = {show(literal): value for literal, (value, _) in worth.items()}
        asked = [query_clause(literal, place) for literal, (_, place) in worth.items()]
        written = ground_choices(
            replace(job, program=source + Program(tuple(asked)), options=options), monitor
        )
        labels, rules = Labels(written), first_rules(written)
        self.options = {
            choice: {i: labels.outcome(rule, i) for i, head in enumerate(rule.heads) if head != NO_HEAD}
            for choice in in_source_order(written)
            if (rule := rules[choice]).location in places
        }
        named = {name for names in self.options.values() for name in names.values()}
        unread = _unread_decisions(source, places, {rules[choice].location for choice in self.options})
        self._unread = {name: value for name, value in unread.items() if name not in named}
        if not places:
            monitor.warn(
                "the program has no decision, so this is just its expected utility\nMark one as in ?::call."
            )
        with monitor.stage("simplify"):
            self.program = simplify(written)
        require_stratified(self.program, "decide")
        if self.options and self.program.evidence:
            require_float_weights(self.program)
        self.utilities = [values.get(query.name, Fraction(0)) for query in self.program.queries]

    def describe(self, outcomes: Sequence[int]) -> dict[str, bool]:
        """Whether each head is taken."""
        return {
            name: self._outcome(choice, outcomes) == index
            for choice, names in self.options.items()
            for index, name in names.items()
        } | self._unread

    def evaluate(self, outcomes: Sequence[int], backend: str, exact: bool, monitor: Monitor) -> Strategy:
        choices = list(self.program.choices)
        for choice in self.options:
            choices[choice] = certainly(self._outcome(choice, outcomes), len(choices[choice].probabilities))
        decided = simplify(replace(self.program, choices=choices))
        for in_fractions in exact, True:
            results = planner.solve(decided, Settings(exact=in_fractions), monitor, backend)[1]
            chances = [result.probability for result in results if isinstance(result, Marginal)]
            parts = [value * Fraction(chance) for value, chance in zip(self.utilities, chances, strict=True)]
            total = Fraction(sum(parts))
            if in_fractions or sum(map(abs, parts)) <= MAX_CANCELLATION * abs(total):
                break
        shares = {
            query.name: _share(value, chance, exact)
            for query, value, chance in zip(decided.queries, self.utilities, chances, strict=True)
        }
        return Strategy(printable(total) if exact else _rounded(total), self.describe(outcomes), shares)

    def _outcome(self, choice: int, outcomes: Sequence[int]) -> int:
        heads = len(self.program.choices[choice].probabilities)
        return _default_outcome(heads) if outcomes[choice] == UNMADE else outcomes[choice]


def _default_outcome(heads: int) -> int:
    """A disjunction takes its first head. A lone head is not taken, which is the outcome after it."""
    return 0 if heads > 1 else 1


def _unread_decisions(source: Program, places: set[Location], read: set[Location | None]) -> dict[str, bool]:
    """The decisions that are ground as written, and that no utility or evidence depends on."""
    unread = (
        c for c in source.outline if c.location in places and c.location not in read and not c.variables
    )
    return {
        show(head): index == _default_outcome(len(c.heads))
        for c in unread
        for index, head in enumerate(c.heads)
    }


def _share(value: Fraction, probability: Number, exact: bool) -> Share:
    if exact:
        return Share(value, tidy(probability, exact), printable(value * Fraction(probability)))
    return Share(float(value), tidy(probability), _rounded(float(value) * float(probability)))


def _rounded(number: Number) -> float:
    return float(f"{float(number):.{DIGITS}g}") + 0.0  # which turns -0.0 into 0.0
