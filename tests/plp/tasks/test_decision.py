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


def decide(text, **options):
    return plp.decide(plp.parse(text), **options)


def test_utilities_of_one_literal_add_up_and_have_a_share():
    found = decide(
        "?::a. 0.5::b :- a. utility(b, 6). utility(b, 6). utility(\\+a, 1). utility(a, -2*2).", exact=True
    )
    assert (found.utility, found.decisions) == (2, {"a": True})
    assert found.shares == {"b": (12, Fraction(1, 2), 6), "\\+a": (1, 0, 0), "a": (-4, 1, -4)}


def test_a_disjunction_takes_exactly_one_head_even_at_a_loss():
    found = decide("?::a; ?::b; ?::c. utility(a, -3). utility(b, -1). utility(c, -2).")
    assert found.decisions == {"a": False, "b": True, "c": False}


def test_a_decision_that_makes_no_difference_is_not_taken():
    assert decide("?::a. ?::b. ?::c. utility(a, 1). utility(b, 0).").decisions == {
        "a": True,
        "b": False,
        "c": False,
    }


def test_each_instance_is_a_decision_with_a_name_of_its_own():
    text = "0.3::sky(grey); 0.7::sky(blue). ?::coat :- sky(_). wet :- sky(grey), \\+coat."
    found = decide(f"{text} utility(wet, -9). utility(coat, -1).")
    assert found.decisions == {"coat :- sky(grey)": True, "coat :- sky(blue)": False}


def test_a_utility_with_a_variable_holds_for_each_instance():
    assert (
        decide("n(1). n(2). ?::a(X) :- n(X). utility(a(X), X) :- n(X). utility(a(_), -1.5).").utility == 0.5
    )


@pytest.mark.parametrize(
    "declared",
    [
        "decision(ad(1)). decision(ad(2)).",
        "0.5::ad(1). 0.5::ad(2). decision(ad(1)). decision(ad(2)).",
        "0.5::ad(N) :- town(N). decision(ad(T)) :- town(T).",
        "0.5::ad(1). 0.5::ad(2). option(ad(1)). option(ad(2)). decision(D) :- option(D).",
    ],
)
def test_decisions_may_be_declared_as_in_early_problog(declared):
    found = decide(f"{declared} town(1). town(2). utility(ad(1), 3). utility(ad(2), -1).")
    assert (found.utility, found.decisions) == (3, {"ad(1)": True, "ad(2)": False})


def test_beside_a_marked_decision_that_predicate_is_the_programs_own():
    assert decide("?::a. 0.5::b. decision(b). utility(a, 1). utility(b, 2).").utility == 2


@pytest.mark.parametrize("body", ["b", "a, b"])
def test_an_uncertain_body_of_a_utility_draws_a_warning(body):
    with pytest.warns(plp.PlpWarning, match="counts even where the body fails"):
        assert decide(f"?::a. 0.5::b. utility(a, 4) :- {body}.").utility == 4


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("body", ["a(_X), price(V)", "price(V)"])
def test_the_literal_itself_does_not_make_a_body_uncertain(body):
    assert decide(f"?::a(1). ?::a(2). price(4). utility(a(_X), V) :- {body}.").utility == 8


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("?::a.", "no utility"),
        ("?::a. 0.5::b :- a. c :- subquery(b, P), P > 0.4. utility(c, 5).", "subquery"),
        ("0.5::a; 0.5::b. decision(a). utility(a, 1).", "leaves it to chance"),
        ("a. decision(3). utility(a, 1).", "not an atom"),
        ("?::a. utility(a, much).", "not a number"),
        ("?::a. utility(a, 10**400).", "beyond ±1e300"),
        ("?::a. utility(3, 3).", "not a literal"),
        ("?::a; 0.5::b. utility(a, 1).", "mark all its heads"),
        ("?::a. 0.5::utility(a, 1).", "cannot have a probability"),
        ("?::a. p :- a, \\+p. utility(p, 1).", "cycle through negation"),
        ("?::a. t(_)::b :- a. utility(b, 1).", "plp learn"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(plp.InputError, match=cause):
        decide(text)


@pytest.mark.parametrize(
    "gate",
    [
        "?::treat(R) :- result(R). treated :- treat(_).",
        "?::treat(R) :- reading(R). treated :- result(R), treat(R).",
        "?::test. ?::treat(R) :- test, result(R). treated :- treat(_). 0.5::seen. evidence(seen).",
    ],
)
@pytest.mark.parametrize("backend", ["auto", "sdd", "sweep"])
def test_a_policy_over_many_readings(gate, backend):
    rng, count = random.Random(3), 40
    ill, well = ([Fraction(rng.randint(1, 25), 1000) for _ in range(count)] for _ in range(2))
    rows = ["; ".join(f"{p}::result({r})" for r, p in enumerate(row)) for row in (ill, well)]
    text = (
        f"0.3::ill. {rows[0]} :- ill. {rows[1]} :- \\+ill. reading(R) :- between(0, {count - 1}, R). {gate}"
    )
    found = decide(
        f"{text} cured :- ill, treated. utility(cured, 10). utility(treated, -3).",
        exact=True,
        backend=backend,
    )
    assert found.utility == sum(max(0, (3 * 7 * p - 7 * 3 * q) / 10) for p, q in zip(ill, well, strict=True))


@pytest.mark.parametrize("rule", ["evidence(affordable).", "utility(\\+affordable, -1000)."])
def test_a_budget_over_many_items(rule):
    rng, count, budget = random.Random(5), 30, 40
    items = [(rng.randint(1, 9), rng.randint(1, 30)) for _ in range(count)]
    text = "".join(
        f"?::take({i}). cost({i},{c}). 0.5::pays({i}) :- take({i}). utility(pays({i}),{w}). "
        for i, (c, w) in enumerate(items, 1)
    )
    text += f"""spent(0, 0).
        spent(I, S) :- cost(I, _), J is I-1, spent(J, S), \\+take(I).
        spent(I, S) :- cost(I, C), J is I-1, spent(J, R), take(I), S is R+C, S =< {budget}.
        affordable :- spent({count}, _). {rule}"""
    best = [0] * (budget + 1)
    for cost, worth in items:
        best = [max(own, best[left - cost] + worth if left >= cost else 0) for left, own in enumerate(best)]
    assert decide(text, max_nodes=1).utility == best[-1] / 2


def upgrades(costs, rule):
    facts = "".join(
        f"?::spare({i}). utility(spare({i}), {-cost}). part({i}). " for i, cost in enumerate(costs)
    )
    return f"{facts} 0.8::works(I) :- part(I). 0.9::works(I) :- spare(I). {rule} utility(up, 100)."


@pytest.mark.parametrize("backend", ["auto", "sdd", "jtree"])
def test_what_no_table_holds(backend):
    costs = [1 + i / 8 for i in range(26)]
    text = upgrades(costs, "down :- part(I), \\+works(I). up :- \\+down.").replace("100", "200")
    found = decide(text, backend=backend)
    best = max(200 * 0.98**k * 0.8 ** (len(costs) - k) - sum(costs[:k]) for k in range(len(costs) + 1))
    assert found.utility == pytest.approx(best)


def test_diminishing_returns_spare_most_of_the_search():
    rng, count = random.Random(2), 60
    costs = sorted(rng.randint(100, 900) / 100 for _ in range(count))
    text = "".join(f"?::ad({i}). utility(ad({i}), {-cost}). " for i, cost in enumerate(costs))
    found = decide(f"{text} 0.5::buys :- ad(_). utility(buys, 20).", backend="jtree", max_nodes=200_000)
    assert found.utility == pytest.approx(max(20 * (1 - 0.5**k) - sum(costs[:k]) for k in range(count)))


def test_a_stopped_search_brackets_the_optimum():
    """The program has two parts that need a search, and one that does not."""
    costs = [1 + i / 8 for i in range(26)]
    part = upgrades(costs, "down :- part(I), \\+works(I). up :- \\+down.").replace("100", "5000")
    text = part + re.sub(r"\b(spare|part|works|down|up)\b", r"\1_too", part) + "?::gift. utility(gift, 7)."
    with pytest.raises(plp.LimitError, match="limit of 3 nodes") as stopped:
        decide(text, backend="jtree", max_nodes=3)
    best, own = stopped.value.best, 7
    for name in "spare", "spare_too":
        spares = [best.decisions[f"{name}({i})"] for i in range(len(costs))]
        own += 5000 * prod(0.98 if spare else 0.8 for spare in spares)
        own -= sum(cost * spare for cost, spare in zip(costs, spares, strict=True))
        assert any(spares)
    assert best.utility == pytest.approx(own)
    assert best.utility <= decide(text).utility < best.bound


def test_a_tiny_chance_of_a_huge_loss_misleads_no_policy():
    """Induction on the sweep sees the weather, which the decisions do not."""
    text = "0.6::dry. 1/10**13::ruin :- sail(1). utility(ruin, -(10**13)). day(D) :- between(1, 14, D)."
    text += """ ?::sail(D) :- day(D). out :- sail(_). utility(out, 1).
        fish(D) :- sail(D), dry. wet(D) :- sail(D), \\+dry.
        utility(fish(D), D) :- day(D). utility(wet(D), -9) :- day(D)."""
    assert decide(text).utility == pytest.approx(1 + sum(max(0, 0.6 * day - 3.6) for day in range(1, 15)))


def test_a_gain_too_small_for_a_float_decides():
    text = "1/10**100::a(X) :- between(1,5,X). ?::d. won :- a(1), a(2), a(3), a(4), a(5), d. utility(won, 1)."
    assert decide(text).decisions == {"d": True}


def test_a_constraint_with_no_utility_is_met():
    text = "?::a. ?::b. 0.5::rings :- a. evidence(rings). ?::c. ?::d. both :- c, d. evidence(both)."
    assert decide(f"{text} utility(b, -1).").decisions == {"a": True, "b": False, "c": True, "d": True}


@pytest.mark.parametrize("backend", ["auto", "sdd", "sweep", "jtree"])
def test_a_constraint_that_no_strategy_meets(backend):
    text = "?::d(I) :- between(1, 14, I). some :- d(_). none :- \\+some. both :- some, none. evidence(both)."
    with pytest.raises(plp.ImpossibleEvidence):
        decide(f"{text} utility(some, 1).", backend=backend)


def test_a_long_schedule_of_repairs():
    rng, steps = random.Random(4), 40
    costs, worth = ([rng.randint(low, high) for _ in range(steps)] for low, high in [(2, 6), (3, 9)])
    text = (
        "runs(0). 0.85::runs(T) :- T > 0, S is T-1, runs(S), \\+fix(S). runs(T) :- T > 0, S is T-1, fix(S)."
    )
    for step in range(steps):
        text += f" ?::fix({step}). utility(fix({step}), {-costs[step]})."
        text += f" utility(runs({step + 1}), {worth[step]})."
    best = {1.0: 0.0}  # by the probability that the machine runs
    for cost, value in zip(costs, worth, strict=True):
        worn = {0.85 * runs: total + 0.85 * runs * value for runs, total in best.items()}
        best = worn | {1.0: max(best.values()) - cost + value}
    assert decide(text, max_nodes=10_000).utility == pytest.approx(max(best.values()))


def test_utilities_that_are_read_as_a_table():
    text = "".join(f"?::a({i}). utility(a({i}), {i % 3 - 1}).\n" for i in range(3_000))
    assert decide(text).utility == 1_000


@pytest.mark.parametrize(
    "policy",
    [
        "?::act(T,S,-1); ?::act(T,S,1) :- time(T), between(0,4,S). go(T,D) :- at(T,S), act(T,S,D).",
        "?::go(T,-1); ?::go(T,1) :- time(T), at(T,_).",
    ],
)
def test_a_markov_decision_process(policy):
    steps, rewards = 20, [0, 2, 0, 0, 3]
    text = f"""{policy} time(T) :- between(0, {steps - 1}, T). at(0,2).
        0.8::at(U,A); 0.2::at(U,S) :- time(T), U is T+1, at(T,S), go(T,D), A is max(0, min(4, S+D))."""
    text += "".join(f" utility(at({t + 1},{s}), {r})." for t in range(steps) for s, r in enumerate(rewards))
    future = [0] * 5
    for _ in range(steps):
        worth = [now + later for now, later in zip(rewards, future, strict=True)]
        future = [0.2 * worth[s] + 0.8 * max(worth[max(s - 1, 0)], worth[min(s + 1, 4)]) for s in range(5)]
    assert decide(text, max_nodes=1).utility == pytest.approx(future[2])


def test_a_huge_penalty_erases_no_other_utility():
    text = """?::take(I) :- between(1,13,I). over :- take(I), take(J), take(K), I < J, J < K.
        evidence(over, false). utility(take(I), 13-I) :- between(1,13,I). utility(take(13), -1.0e18)."""
    assert decide(text).utility == 23


def test_a_clear_lead_needs_no_fractions_even_at_a_utility_of_0(monkeypatch):
    monkeypatch.delattr(ways.Evaluator, "exactly")
    found = decide("0.05::ill. ?::treat. cured :- ill, treat. utility(cured, 10). utility(treat, -1).")
    assert (found.utility, found.decisions) == (0, {"treat": False})


def test_shares_that_cancel_leave_the_rest_of_the_utility():
    text = "0.1::a. 0.3::b :- a. 0.03::c. utility(b, 10**20). utility(c, -(10**20)). ?::d. utility(d, 7)."
    assert decide(text).utility == 7
