"""`plp.decide` on problems whose optimum is worked out apart, most of them too large to enumerate."""

import random
import re
from fractions import Fraction
from math import prod

import pytest

import plp
from backends.decisions import ways
from tests.plp.tasks.deciding import decide

pytestmark = pytest.mark.filterwarnings("ignore:.*occurs only once", "ignore:.*no decision")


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
