"""The whole path from a decision program to its best strategy."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cache

from backends import planner
from backends.protocol import Marginal, Number, Settings
from backends.search import Search, run_searches
from compile.digits import printable
from compile.errors import ImpossibleEvidence
from compile.monitor import Monitor
from compile.passes.simplify import simplify
from compile.program.choices import first_rules, in_source_order
from compile.program.ground import NO_HEAD, Distribution
from compile.source import Location
from plp.language.printing import show
from plp.language.program import Clause, Program
from plp.language.terms import Struct
from plp.tasks.decision.optimising import solve_directly
from plp.tasks.decision.problem import independent_problems
from plp.tasks.decision.reading import decisions_as_choices, utilities
from plp.tasks.decision.strategies import Strategies
from plp.tasks.labels import Labels
from plp.tasks.precision import DIGITS, tidy
from plp.tasks.preparing import Job, ground_choices, naming_conflicts, require_stratified
from plp.tasks.results import Share, Strategy

MAX_CANCELLATION = 1_000  # of the shares, beyond which their sum in floats would lack digits


def decide(job: Job, max_nodes: int, monitor: Monitor) -> Strategy:
    """The best strategy. If a limit stops the search, the monitor has the best so far."""
    problem = _Ground(job, monitor)
    worth: dict[int, float] = {}
    for name, atom in problem.program.queries:
        worth[atom] = worth.get(atom, 0.0) + float(problem.values.get(name, 0))
    # The decisions are still even choices here, so this evidence is impossible under every strategy.
    with naming_conflicts(problem.program):
        with monitor.stage("separate") as details:
            valued = {atom: value for atom, value in worth.items() if value}
            parts = independent_problems(problem.program, problem.options.keys(), valued)
            details.update(decisions=len(problem.options), parts=len(parts))
        if parts and parts[0].whole.evidence:
            # Then only a strategy can make the evidence impossible.
            planner.solve(replace(parts[0], constraints=()).asking(()), Settings(), Monitor(), job.backend)
        values, left = solve_directly(parts, job.backend, monitor)
        searches = [Search(Strategies(part, job.backend, monitor)) for part in left]

        def best() -> dict[int, int]:
            for part, search in zip(left, searches, strict=True):
                values.update(zip(part.decisions, search.solution.tolist(), strict=True))
            return values

        @cache
        def elsewhere() -> float:
            """The utility of all that is not searched."""
            found = problem.evaluate(best(), job.backend, False, Monitor()).utility
            return float(found) - sum(search.value for search in searches)

        def best_so_far() -> Strategy:
            utility = elsewhere() + sum(search.value for search in searches)
            bound = elsewhere() + sum(search.bound for search in searches)
            return Strategy(_rounded(utility), problem.describe(best()), {}, _rounded(bound))

        if searches and not run_searches(searches, best_so_far, max_nodes, monitor):
            raise ImpossibleEvidence
        return problem.evaluate(best(), job.backend, job.exact, monitor)


class _Ground:
    """A ground decision program, in which each decision is a choice.

    `values` has the utility of each literal, and `options` the name of each head of each decision.
    """

    def __init__(self, job: Job, monitor: Monitor) -> None:
        source, places = decisions_as_choices(job.program)
        if places:  # a subquery's value would have to change with the strategy
            job = replace(job, options=replace(job.options, subqueries=None))
        worth = utilities(source, job.options, monitor)
        self.values = {show(literal): value for literal, (value, _) in worth.items()}
        asked = [Clause((Struct("query", (literal,)),), (), place) for literal, (_, place) in worth.items()]
        written = ground_choices(replace(job, program=source + Program(tuple(asked))), monitor)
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

    def describe(self, values: Mapping[int, int]) -> dict[str, bool]:
        """Whether each head is taken. A decision with no value is not taken, or takes its first head."""
        return {
            name: self._outcome(choice, values) == index
            for choice, names in self.options.items()
            for index, name in names.items()
        } | self._unread

    def evaluate(self, values: Mapping[int, int], backend: str, exact: bool, monitor: Monitor) -> Strategy:
        choices = list(self.program.choices)
        for choice in self.options:
            choices[choice] = _certainly(self._outcome(choice, values), len(choices[choice].probabilities))
        decided = simplify(replace(self.program, choices=choices))
        worth = [self.values.get(query.name, Fraction(0)) for query in decided.queries]
        for in_fractions in exact, True:
            results = planner.solve(decided, Settings(exact=in_fractions), monitor, backend)[1]
            chances = [result.probability for result in results if isinstance(result, Marginal)]
            parts = [value * Fraction(chance) for value, chance in zip(worth, chances, strict=True)]
            total = Fraction(sum(parts))
            if in_fractions or sum(map(abs, parts)) <= MAX_CANCELLATION * abs(total):
                break
        shares = {
            query.name: _share(value, chance, exact)
            for query, value, chance in zip(decided.queries, worth, chances, strict=True)
        }
        return Strategy(printable(total) if exact else _rounded(total), self.describe(values), shares)

    def _outcome(self, choice: int, values: Mapping[int, int]) -> int:
        value = values.get(choice, 0)
        return value if len(self.program.choices[choice].probabilities) > 1 else 1 - value


def _unread_decisions(source: Program, places: set[Location], read: set[Location | None]) -> dict[str, bool]:
    """The decisions that are ground as written, and that no utility or evidence depends on."""
    unread = (
        c for c in source.outline if c.location in places and c.location not in read and not c.variables
    )
    return {show(head): index == 0 < len(c.heads) - 1 for c in unread for index, head in enumerate(c.heads)}


@cache
def _certainly(outcome: int, heads: int) -> Distribution:
    return Distribution(Fraction(index == outcome) for index in range(heads))


def _share(value: Fraction, probability: Number, exact: bool) -> Share:
    if exact:
        return Share(value, tidy(probability, exact), printable(value * Fraction(probability)))
    return Share(float(value), tidy(probability), _rounded(float(value) * float(probability)))


def _rounded(number: Number) -> float:
    return float(f"{float(number):.{DIGITS}g}") + 0.0  # which turns -0.0 into 0.0
