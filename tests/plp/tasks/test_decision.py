"""`plp.decide`, by each of its methods, against enumeration."""

import random
import re
from fractions import Fraction
from functools import cache
from itertools import product
from math import prod

import pytest

import plp
from backends.decisions import ways
from backends.protocol import Unsuitable
from tests import oracle
from tests.generate import EFFORT, STRATIFIED, extreme, nonlinear_cycle, random_case, show_goal, source
from tests.plp.tasks import reference
from tests.plp.tasks.deciding import decide

pytestmark = pytest.mark.filterwarnings("ignore:.*occurs only once", "ignore:.*no decision")

HUGE = 10**20


@pytest.fixture
def only(monkeypatch):
    """Leaves one way in the race, and gives a list to which it adds whenever it finds a strategy.

    Tables and induction decline some evidence that depends on the strategy. The search then stands in.
    """

    def decline(*_):
        raise Unsuitable("it is switched off")

    def choose(way):
        wins, tables, search = [], ways.best_by_tables, ways.best_by_search
        induction, inductions = ways.best_by_induction, ways._inductions

        def noting(method):
            return lambda *arguments: [method(*arguments), wins.append(way)][0]

        def by_search(problem, *rest):
            return search(problem, *rest) if problem.steers_evidence else decline()

        monkeypatch.setattr(ways, "best_by_tables", noting(tables) if way == "tables" else decline)
        monkeypatch.setattr(ways, "best_by_search", noting(search) if way == "search" else by_search)
        monkeypatch.setattr(ways, "best_by_induction", noting(induction))
        monkeypatch.setattr(ways, "_inductions", lambda *a: [e for e in inductions(*a) if way in e.name])
        return wins

    return choose


@cache
def random_problem(seed):
    """A program some of whose choices are decisions, and the expected utility of each strategy."""
    rng = random.Random(seed)
    case, is_extreme = random_case(rng, rng.choice([*STRATIFIED, nonlinear_cycle])), rng.random() < 0.5
    case = extreme(case, rng) if is_extreme else case
    clauses = tuple(oracle.ground(case.clauses))
    uncertain = [number for number, clause in enumerate(clauses) if clause.chances]
    decisions = rng.sample(uncertain, min(len(uncertain), rng.randint(1, 4)))
    costs = [((clauses[number].heads[0], True),) for number in decisions]
    case = case._replace(clauses=clauses, queries=tuple(dict.fromkeys([*case.queries, *costs[1:]])))
    worth = [rng.randint(-9, 9) + is_extreme * rng.choice([0, 0, HUGE, -HUGE]) for _ in case.queries]
    lines = [line for line in source(case).splitlines() if not line.startswith("query")]
    for number in decisions:
        lines[number] = re.sub(r"[\d/]+::", "?::", lines[number])
    lines += [
        f"utility(({show_goal(goal)}), {value})." for goal, value in zip(case.queries, worth, strict=True)
    ]
    return "\n".join(lines), reference.expected_utilities(case, decisions, worth)


def check_random_problems(count, backend):
    for seed in range(count * EFFORT):
        text, utilities = random_problem(seed)
        if not utilities:
            with pytest.raises(plp.ImpossibleEvidence):
                decide(text, backend=backend)
            continue
        found, best = decide(text, backend=backend, exact=True), max(utilities.values())
        assert found.utility == best == sum(share.expected for share in found.shares.values()), text
        assert decide(text, backend=backend).utility == pytest.approx(float(best), rel=1e-8, abs=0), text


@pytest.mark.parametrize("backend", reference.BACKENDS)
def test_the_strategy_is_the_best(backend):
    check_random_problems(10, backend)


@pytest.mark.parametrize("way", ["tables", "search", "a sweep", "tallest goals", "last steps"])
def test_each_way_finds_the_best(way, only):
    wins = only(way)
    check_random_problems(20, "auto")
    assert len(wins) >= 20


def large_problem(rng, count):
    """Decisions that feed a cycle, with a limit on how many are taken, and huge utilities of several kinds.

    The second result gives a strategy's expected utility, or None if it is not allowed.
    """
    core = extreme(random_case(rng, nonlinear_cycle, evidence=False), rng)
    inputs = [clause.heads[0] for clause in core.clauses[:2]]
    worth = [rng.choice([rng.randint(-90, 90), rng.randint(1, 90), HUGE, -HUGE]) for _ in core.queries]
    links = [rng.choice([Fraction(1, 2), Fraction(1, 10**20), 1 - Fraction(1, 10**15)]) for _ in inputs]
    common, most = rng.choice([0, HUGE]), rng.choice([3, 5, count])
    costs = [common + rng.randint(-9, 9) for _ in range(count)]
    costs[rng.randrange(count)] = -rng.choice([1, HUGE // 100])
    bonus, twins = rng.choice([0, HUGE]), rng.choice([0, HUGE])
    lines = [line for line in source(core).splitlines() if not line.startswith("query")]
    lines += [f"utility(({show_goal(goal)}), {v})." for goal, v in zip(core.queries, worth, strict=True)]
    for i, cost in enumerate(costs):
        lines.append(f"?::take({i}). utility(take({i}), {cost}).")
        lines.append(f"{links[i % 2]}::{inputs[i % 2][0]} :- take({i}).")
    lines.append(f"""taken(0, 0). taken(J, K) :- between(1, {count}, J), I is J-1, taken(I, K), \\+take(I).
        taken(J, L) :- between(1, {count}, J), I is J-1, taken(I, K), take(I), K < {most}, L is K+1.
        allowed :- taken({count}, _). evidence(allowed). any :- take(_). 0.3::bonus :- any.
        0.1::half :- any. 0.3::one :- half. 0.03::other :- any.
        utility(bonus, {bonus}). utility(one, {twins}). utility(other, {-twins}).""")

    @cache
    def of_the_core(*takers):
        idle = [(1 - link) ** number for link, number in zip(links, takers, strict=True)]
        return sum(
            prod(abs(holds - chance) for holds, chance in zip(held, idle, strict=True)) * of_the_inputs(*held)
            for held in product([0, 1], repeat=2)
        )

    @cache
    def of_the_inputs(*held):
        facts = [oracle.Clause((atom,)) for atom, holds in zip(inputs, held, strict=True) if holds]
        answers = oracle.marginals(core._replace(clauses=(*core.clauses, *facts)))
        return sum(value * chance for value, (chance, _) in zip(worth, answers, strict=True))

    def utility(strategy):
        if sum(strategy) > most:
            return None
        own = sum(cost for cost, taken in zip(costs, strategy, strict=True) if taken)
        return own + any(strategy) * bonus * 3 // 10 + of_the_core(sum(strategy[::2]), sum(strategy[1::2]))

    return "\n".join(lines), utility


def check_among_all(text, utility, count):
    """For a program whose decisions are `take(0)` and so on."""
    best = max(
        value for strategy in product([0, 1], repeat=count) if (value := utility(strategy)) is not None
    )
    found = decide(text)
    assert found.utility == pytest.approx(float(best), rel=1e-9, abs=0), text
    regret = best - utility([found.decisions[f"take({i})"] for i in range(count)])
    assert regret <= min(1e-3, abs(best) / 1e8), text
    assert decide(text, exact=True).utility == best, text


@pytest.mark.parametrize("seed", range(10 * EFFORT))
def test_huge_utilities_hide_no_small_one_among_many_strategies(seed):
    check_among_all(*large_problem(random.Random(seed), 13), 13)


@pytest.mark.parametrize("way", ["tables", "search", "last steps"])
@pytest.mark.parametrize("seed", range(3 * EFFORT))
def test_huge_utilities_hide_no_small_one_from_any_way(seed, way, only):
    wins = only(way)
    check_among_all(*large_problem(random.Random(seed), 6), 6)
    assert wins


@pytest.mark.parametrize("seed", range(8 * EFFORT))
def test_huge_utilities_do_not_mislead_the_bounds_of_diminishing_returns(seed, only):
    rng, count = random.Random(seed), 6
    costs = [rng.randint(1, 9) for _ in range(count - 1)] + [rng.choice([5, HUGE])]
    worth = [rng.randint(5, 20) for _ in range(3)] + [rng.choice([10**13, HUGE])]
    chances = [Fraction(1, 2), 1, 1 - Fraction(1, 10**15), Fraction(1, 10**19), Fraction(1, 10**30)]
    reach = [{i: rng.choice(chances) for i in rng.sample(range(count), 4)} for _ in worth]
    text = "".join(f"?::take({i}). utility(take({i}), {-cost}). " for i, cost in enumerate(costs))
    for j, (value, own) in enumerate(zip(worth, reach, strict=True)):
        text += f"utility(won({j}), {value}). " + "".join(
            f"{p}::won({j}) :- take({i}). " for i, p in own.items()
        )

    def utility(strategy):
        missed = [prod(1 - p * strategy[i] for i, p in own.items()) for own in reach]
        gains = sum(value * (1 - chance) for value, chance in zip(worth, missed, strict=True))
        return gains - sum(cost * taken for cost, taken in zip(costs, strategy, strict=True))

    only("search")
    check_among_all(text, utility, count)
