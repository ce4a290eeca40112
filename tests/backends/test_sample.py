"""The sampler is seeded, so these statistical tests pass or fail alike on every run."""

import math
import os
import random
import warnings
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import plp
from backends import sample
from backends.protocol import Unsuitable
from backends.sample import annealing
from compile.monitor import Monitor
from tests import generate, oracle
from tests.generate import STRATIFIED, UNSTRATIFIED, cases, seeded

NOISY_OR = """
0.1::flu. 0.02::malaria. 0.3::cold.
0.8::fever :- flu. 0.95::fever :- malaria. 0.01::fever.
0.7::cough :- flu. 0.6::cough :- cold.
evidence(fever). evidence(cough, false).
"""
TABLES = """
0.2::x(a); 0.8::x(b).
0.001::y(a); 0.6::y(b); 0.399::y(c) :- x(a).
0.0001::y(a); 0.3::y(b); 0.6999::y(c) :- x(b).
z :- y(b).
"""


def estimate(text, *queries, **options):
    return plp.query(plp.parse(text), *queries, backend="sample", **options)


@pytest.mark.filterwarnings("ignore::plp.PlpWarning")
@pytest.mark.parametrize("family", STRATIFIED + UNSTRATIFIED)
@seeded(10)
@given(data=st.data())
def test_estimates_are_near_the_oracle(family, data):
    case = data.draw(cases(family))
    try:
        expected = oracle.marginals(case)
    except oracle.Impossible:
        with pytest.raises((plp.ImpossibleEvidence, plp.LimitError), match="evidence"):
            estimate(generate.source(case), samples=100)
        return
    answers = estimate(generate.source(case), samples=20_000)
    for query, truths in zip(case.queries, expected, strict=True):
        answer = answers[generate.show_goal(query)]
        for found, p in zip((answer.probability, answer.undefined), truths, strict=True):
            error = math.sqrt(p * (1 - p) / answer.effective_samples)
            assert abs(found - p) <= 5 * error, generate.source(case)


@pytest.mark.filterwarnings("ignore::plp.PlpWarning")
@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("0.3::a.", "a"),
        ("0.002::a.", "a"),
        (NOISY_OR, "malaria"),
        (TABLES + "evidence(y(a)).", "x(a)"),
        ("0.3::a. 0.4::b. p :- a. p :- q, b. q :- p. q :- b. evidence(p).", "a"),
    ],
    ids=["plain", "rare", "noisy-or", "tables", "rejection"],
)
def test_the_intervals_cover_the_truth(text, query):
    program, runs = plp.parse(text), 200
    truth = plp.query(program, query)[query].probability
    answers = [plp.query(program, query, backend="sample", samples=500, seed=s)[query] for s in range(runs)]
    covered = sum(low <= truth <= high for low, high in (answer.interval for answer in answers))
    assert covered >= 0.95 * runs - 2.5 * math.sqrt(runs * 0.95 * 0.05)
    # Nor are they much wider than the estimates' own spread calls for.
    spread = math.sqrt(sum((answer.probability - truth) ** 2 for answer in answers) / runs)
    assert sum(answer.interval[1] - answer.interval[0] for answer in answers) / runs < 2.5 * 3.92 * spread


@pytest.mark.parametrize(
    "text",
    [
        "0.5::a. 1e-9::e :- a. 3e-9::e :- not a. evidence(e).",
        "0.5::a. 1e-9::u. 3e-9::v. e :- a, u. e :- not a, v. evidence(e).",
        "0.5::a. 1e-9::e; 0.5::f :- a. 3e-9::e; 0.5::f :- not a. 0.5::g :- not f. evidence(g). evidence(e).",
        "0.5::a. 0.999999::e :- a. 0.999997::e :- not a. f :- not e. evidence(f).",
    ],
    ids=["rules", "facts", "disjunctions", "implied"],
)
def test_rare_evidence_weights_the_samples(text):
    with warnings.catch_warnings(action="ignore"):
        answer = estimate(text, "a", samples=10_000)["a"]
    assert answer.probability == pytest.approx(0.25, abs=0.02)
    assert answer.effective_samples > 5_000


def test_other_heads_of_a_steered_choice_keep_their_odds():
    text = "0.2::e; 0.3::f. 0.4::e; 0.5::g. 0.1::e; 0.6::h. evidence(e). query(f). query(g). query((f, h))."
    exact = plp.query(plp.parse(text))
    for query, answer in estimate(text).items():
        assert answer.probability == pytest.approx(exact[query].probability, abs=0.005)


def test_independent_evidence_does_not_dilute_the_samples():
    text = "0.5::ill(X) :- between(1,100,X). 0.9::test(X) :- ill(X). 0.2::test(X) :- between(1,100,X)."
    answers = estimate(text + "evidence(test(X)) :- between(1,100,X).", "ill(_)", samples=2_000)
    assert min(answer.effective_samples for answer in answers.values()) > 1_000


def test_weights_too_small_for_a_float_still_count():
    text = "0.5::a. 0.001::e(X) :- between(1,200,X), a. 0.001::e(X) :- between(1,200,X), not a."
    answer = estimate(text + "evidence(e(X)) :- between(1,200,X).", "a", samples=2_000)["a"]
    assert answer.interval[0] < 0.5 < answer.interval[1] < 0.55


def test_small_batches_add_up(monkeypatch):
    monkeypatch.setattr(sample, "BITS_HELD", 1)
    answer = estimate(NOISY_OR, "flu", samples=10_001)["flu"]
    truth = plp.query(plp.parse(NOISY_OR), "flu")["flu"].probability
    assert answer.probability == pytest.approx(truth, abs=0.04)
    assert estimate("0.5::a.", "a", samples=1_001)["a"].effective_samples == 1_001


def test_a_dense_cycle_beyond_exact_inference():
    """The giant component of a random graph with mean degree 2 holds about 0.797 of the nodes."""
    size, rng = 120, random.Random(0)
    pairs = rng.sample([(a, b) for a in range(size) for b in range(a)], size * 20)
    text = "".join(f"{Fraction(1, 20)}::edge({a},{b}). " for a, b in pairs)
    text += "reach(0). reach(Y) :- reach(X), (edge(X,Y) ; edge(Y,X)). query(reach(_))."
    answers = estimate(text, samples=2_000)
    assert sum(map(float, answers.values())) / size == pytest.approx(0.797**2, abs=0.08)


def test_the_seed_decides_the_answer():
    first, again, other = (estimate(NOISY_OR, "flu", seed=seed, samples=5_000)["flu"] for seed in (1, 1, 2))
    assert first == again != other


def test_a_tiny_effective_size_is_a_warning_and_an_empty_claim():
    with pytest.warns(plp.PlpWarning, match="effective sample size is only"):
        answer = estimate("0.005::a. 0.5::b. e :- a, b. e :- a, not b. evidence(e).", "b", samples=1_000)["b"]
    assert answer.interval == (0, 1)


# Three trains of two parts each, or a common cause. The closed forms are the references.
TRAINS = "1e-5::part(T,P) :- between(1,3,T), between(1,2,P). down(T) :- part(T,_). "
TRAINS += "all :- down(1), down(2), down(3). 4e-15::flood. top :- all. top :- flood. "
ALL_DOWN = (2e-5 - 1e-10) ** 3
LOOP = "0.9999999::link(X,Y) :- member(X-Y, [a-b,b-c,c-d,d-a]). "
LOOP += "on(a). on(Y) :- on(X), (link(X,Y) ; link(Y,X)). "
RARE_EVENTS = {
    "common cause": (TRAINS + "query(top).", ALL_DOWN + 4e-15),
    "rare evidence": (TRAINS + "evidence(top). query(flood).", 4e-15 / (ALL_DOWN + 4e-15)),
    "negated cycle": (LOOP + "query(not on(c)).", (2e-7 - 1e-14) ** 2),
    "given evidence": (TRAINS + "0.5::x. e :- x ; part(1,1). evidence(e). query(all).", 1.5 * ALL_DOWN),
    "fair dice": (
        "1/3::d(N,a); 1/3::d(N,b); 1/3::d(N,c) :- between(1,25,N). "
        "no :- between(1,25,N), not d(N,b). query(not no).",
        3.0**-25,
    ),
}


@pytest.mark.filterwarnings("ignore::plp.PlpWarning")
@pytest.mark.parametrize("name", RARE_EVENTS)
def test_the_intervals_of_rare_events_cover_the_truth(name, monkeypatch):
    monkeypatch.setattr(annealing, "MOST_RUNS", 1)
    (text, truth), runs = RARE_EVENTS[name], 30 * int(os.environ.get("PLP_EFFORT", 1))
    program = plp.parse(text)
    answers = [
        a for s in range(runs) for a in plp.query(program, backend="sample", samples=8_000, seed=s).values()
    ]
    covered = sum(low <= truth <= high for low, high in (answer.interval for answer in answers))
    assert covered >= 0.95 * runs - 2.5 * math.sqrt(runs * 0.95 * 0.05)
    assert sum(answer.probability for answer in answers) / runs == pytest.approx(truth, rel=0.08, abs=0)
    assert sum(answer.interval[1] - answer.interval[0] for answer in answers) / runs < truth


def test_one_cause_is_not_lost_beside_very_many():
    text = "0.01::part(T,P) :- between(1,8,T), between(1,5,P). up :- between(1,8,T), not part(T,_). "
    answer = estimate(text + "3e-11::flood. top :- not up ; flood.", "top", samples=50_000)["top"]
    assert answer.probability == pytest.approx((1 - 0.99**5) ** 8 + 3e-11, rel=0.1, abs=0)


def test_what_cannot_happen_stays_at_0_and_work_that_runs_out_is_a_warning(monkeypatch):
    assert estimate("0.5::a. 0.5::b. c :- a, b. q :- c, not a.", "q", samples=5_000)["q"].probability == 0
    monkeypatch.setattr(sample, "RARE_SECONDS", 0)
    with pytest.warns(plp.PlpWarning, match="top is too rare for the work"):
        low, high = estimate(TRAINS, "top", samples=5_000)["top"].interval
    assert low < ALL_DOWN < high


def test_a_limit_leaves_the_estimates_so_far(monkeypatch):
    def stop_at_half(_, done, total):
        if 2 * done > total > 0:
            raise plp.LimitError("stopped")

    monkeypatch.setattr(Monitor, "progress", stop_at_half)
    with pytest.raises(plp.LimitError) as caught:
        estimate("0.3::a. 0.6::b.", "a", "b", samples=2**19)
    assert [answer.effective_samples for answer in caught.value.best.values()] == [2**18] * 2
    assert caught.value.best["b"].probability == pytest.approx(0.6, abs=0.005)


def test_a_cause_too_rare_to_be_sampled_is_a_warning():
    with pytest.warns(plp.PlpWarning, match="too rare to be sampled"):
        estimate("1e-7::cause. 0.9::e :- cause. 1e-9::e. evidence(e).", "cause")


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"exact": True}, Unsuitable, "no exact answers"),
        ({"semantics": "credal"}, Unsuitable, "credal"),
        ({"samples": 0}, plp.InputError, "samples"),
        ({"evidence": {"e": True}, "samples": 100}, plp.LimitError, "none of the 100 samples fits"),
    ],
)
def test_refusals(options, error, words):
    with pytest.raises(error, match=words):
        estimate("0.5::a. 0.5::b. c :- a, b. e :- c, not a. e :- c, not b.", "b", **options)
