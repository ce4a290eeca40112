"""`plp.decide`, by each of its methods, against enumeration."""

import random
import re
from fractions import Fraction
from itertools import product
from math import prod

import pytest
from hypothesis import given
from hypothesis import strategies as st

import plp
from plp.tasks.decision import optimising, windows
from tests import oracle
from tests.generate import STRATIFIED, random_case, seeded, show_goal, source
from tests.plp.tasks import reference

pytestmark = pytest.mark.filterwarnings("ignore:.*occurs only once")

# Limits under which even a tiny problem goes to a method for large ones.
METHODS = {
    "tables": {},
    "structure": {"FEW_STRATEGIES": 0, "MANY_STRATEGIES": 0},
    "search": {"FEW_STRATEGIES": 0, "MAX_STRATEGIES": 0},
}


def random_problem(rng):
    """A program some of whose choices are decisions, and the expected utility of each strategy."""
    case = random_case(rng, rng.choice(STRATIFIED))
    clauses = tuple(oracle.ground(case.clauses))
    uncertain = [number for number, clause in enumerate(clauses) if clause.chances]
    decisions = rng.sample(uncertain, min(len(uncertain), rng.randint(1, 4)))
    costs = [((clauses[number].heads[0], True),) for number in decisions]
    case = case._replace(clauses=clauses, queries=tuple(dict.fromkeys([*case.queries, *costs])))
    worth = [rng.randint(-9, 9) for _ in case.queries]
    lines = [line for line in source(case).splitlines() if not line.startswith("query")]
    for number in decisions:
        lines[number] = re.sub(r"[\d/]+::", "?::", lines[number])
    lines += [
        f"utility(({show_goal(goal)}), {value})." for goal, value in zip(case.queries, worth, strict=True)
    ]
    return "\n".join(lines), reference.expected_utilities(case, decisions, worth)


@pytest.mark.filterwarnings("ignore:.*no decision")
@pytest.mark.parametrize(
    ("backend", "method"),
    [
        *((b, "tables") for b in reference.BACKENDS),
        *product(["auto", "sdd"], ["structure", "search"]),
    ],
)
@seeded(15)
@given(st.randoms(use_true_random=True))
def test_the_strategy_is_the_best(backend, method, rng):
    text, utilities = random_problem(rng)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(windows, "MAX_WINDOW", 2)
        for name, limit in METHODS[method].items():
            patch.setattr(optimising, name, limit)
        if not utilities:
            with pytest.raises(plp.ImpossibleEvidence):
                reference.solve(plp.decide, text, backend)
            return
        found = reference.solve(plp.decide, text, backend, exact=True)
    assert found.utility == max(utilities.values()), text
    assert found.utility == sum(share.expected for share in found.shares.values())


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


def test_an_uncertain_body_of_a_utility_draws_a_warning():
    with pytest.warns(plp.PlpWarning, match="counts even where the body fails"):
        assert decide("?::a. 0.5::b. utility(a, 4) :- b.").utility == 4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("?::a.", "no utility"),
        ("?::a. 0.5::b :- a. c :- subquery(b, P), P > 0.4. utility(c, 5).", "subquery"),
        ("0.5::a; 0.5::b. decision(a). utility(a, 1).", "leaves it to chance"),
        ("a. decision(3). utility(a, 1).", "not an atom"),
        ("?::a. utility(a, much).", "not a number"),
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
    ],
)
def test_a_policy_over_many_readings(gate):
    rng, count = random.Random(3), 40
    ill, well = ([Fraction(rng.randint(1, 25), 1000) for _ in range(count)] for _ in range(2))
    rows = ["; ".join(f"{p}::result({r})" for r, p in enumerate(row)) for row in (ill, well)]
    text = (
        f"0.3::ill. {rows[0]} :- ill. {rows[1]} :- \\+ill. reading(R) :- between(0, {count - 1}, R). {gate}"
    )
    found = decide(
        f"{text} cured :- ill, treated. utility(cured, 10). utility(treated, -3).", exact=True, max_nodes=1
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


def test_a_search_solves_what_no_table_holds():
    costs = [1 + i / 8 for i in range(26)]
    found = decide(upgrades(costs, "down :- part(I), \\+works(I). up :- \\+down.").replace("100", "200"))
    best = max(200 * 0.98**k * 0.8 ** (len(costs) - k) - sum(costs[:k]) for k in range(len(costs) + 1))
    assert found.utility == pytest.approx(best)


def test_diminishing_returns_spare_most_of_the_search():
    rng, count = random.Random(2), 60
    costs = sorted(rng.randint(100, 900) / 100 for _ in range(count))
    text = "".join(f"?::ad({i}). utility(ad({i}), {-cost}). " for i, cost in enumerate(costs))
    found = decide(f"{text} 0.5::buys :- ad(_). utility(buys, 20).", max_nodes=200_000)
    assert found.utility == pytest.approx(max(20 * (1 - 0.5**k) - sum(costs[:k]) for k in range(count)))


def test_a_stopped_search_brackets_the_optimum():
    costs = [1 + i / 8 for i in range(26)]
    text = upgrades(costs, "down :- part(I), \\+works(I). up :- \\+down.") + "?::gift. utility(gift, 7)."
    with pytest.raises(plp.LimitError, match="limit of 3 nodes") as stopped:
        decide(text, max_nodes=3)
    best = stopped.value.best
    spares = [best.decisions[f"spare({i})"] for i in range(len(costs))]
    own = 100 * prod(0.98 if spare else 0.8 for spare in spares) - sum(
        c * s for c, s in zip(costs, spares, strict=True)
    )
    assert best.utility == pytest.approx(own + 7)
    assert best.utility <= decide(text).utility < best.bound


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


def test_shares_that_cancel_leave_the_rest_of_the_utility():
    text = "0.1::a. 0.3::b :- a. 0.03::c. utility(b, 10**20). utility(c, -(10**20)). ?::d. utility(d, 7)."
    assert decide(text).utility == 7
