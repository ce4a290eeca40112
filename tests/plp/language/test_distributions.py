"""Random variables with values, against SciPy's distribution functions and ProbLog's sampler."""

import json
import math
import random
from collections import Counter
from fractions import Fraction
from itertools import product

import pytest
from scipy import integrate, stats

import plp
from plp.language.distributions import laws
from plp.tasks import lazy_sampling
from tests.terminal import run

CONTINUOUS = {
    "normal(4,2)": stats.norm(4, 2),
    "gaussian(4,9)": stats.norm(4, 3),
    "lognormal(1,0.5)": stats.lognorm(0.5, 0, math.e),
    "uniform(-1,3)": stats.uniform(-1, 4),
    "triangular(1,5,2)": stats.triang(0.25, 1, 4),
    "exponential(4)": stats.expon(0, 0.25),
    "gamma(3,2)": stats.gamma(3, 0, 2),
    "beta(8,2)": stats.beta(8, 2),
    "weibull(3,2)": stats.weibull_min(2, 0, 3),
    "laplace(1,2)": stats.laplace(1, 2),
    "logistic(1,2)": stats.logistic(1, 2),
    "cauchy(1,2)": stats.cauchy(1, 2),
    "student_t(5)": stats.t(5),
}
DISCRETE = {
    "poisson(3.5)": stats.poisson(3.5),
    "binomial(20,0.3)": stats.binom(20, 0.3),
    "geometric(0.7)": stats.geom(0.7),
    "in_range(2,9)": stats.randint(2, 10),
}
N = stats.norm
RIVER = """
    0.3::rain.
    level ~ normal(6,2) :- rain.
    level ~ normal(3,1) :- \\+rain.
    high :- level > 5.
    flood :- level > 7.
"""


def ask(text, *goals, **options):
    return {
        name: answer.probability for name, answer in plp.query(plp.parse(text), *goals, **options).items()
    }


def close(expected):
    return pytest.approx(expected, rel=1e-9, abs=0)


def assert_estimates(text, expected, samples=20_000, **options):
    """The query q is within four standard errors."""
    answer = plp.query(plp.parse(text), "q", backend="sample", samples=samples, **options)["q"]
    error = math.sqrt(expected * (1 - expected) / answer.effective_samples)
    assert answer.probability == pytest.approx(expected, abs=4 * error)
    assert answer.interval[0] <= answer.probability <= answer.interval[1]


def test_every_distribution_has_a_reference():
    named = {law.partition("(")[0] for law in (*CONTINUOUS, *DISCRETE, "vonmises")}
    assert named == {name for name, _ in laws.NUMERIC}


@pytest.mark.parametrize("law", CONTINUOUS)
def test_tails_and_intervals_are_scipys(law):
    reference = CONTINUOUS[law]
    for share in (0.4, 1e-3, 1e-9, 1e-30):
        low, high = float(reference.ppf(share)), float(reference.isf(share))
        if share < 1e-3 and math.isfinite(reference.support()[1]):
            continue  # the ends of a bounded one are too close to their quantiles
        found = ask(
            f"x ~ {law}. a :- x < {low!r}. b :- x >= {high!r}. c :- x > {low!r}, {high!r} > x.", *"abc"
        )
        assert found == close({"a": share, "b": share, "c": 1 - 2 * share})


@pytest.mark.parametrize("law", DISCRETE)
def test_discrete_values_are_ordinary_numbers(law):
    reference = DISCRETE[law]
    text = f"n ~ {law}. odd(3). odd(5). a :- n ~= N, odd(N). b :- n > 17. c :- value(n, 4)."
    expected = {"a": reference.pmf([3, 5]).sum(), "b": reference.sf(17), "c": reference.pmf(4)}
    assert ask(text, *"abc") == close(expected)


@pytest.mark.parametrize("law", [*CONTINUOUS, *DISCRETE])
def test_draws_follow_their_distribution(law):
    reference = (CONTINUOUS | DISCRETE)[law]
    point = float(reference.ppf(0.3))
    assert_estimates(
        f"x ~ {law}. y ~ uniform(0,1.0e-9). q :- x + y*y > {point + 1e-7!r}.", reference.sf(point)
    )


def test_a_tail_past_the_range_of_floats_is_still_conditioned_on():
    found = ask("x ~ normal(0,1). far :- x > 45. further :- x > 45.1.", "further", evidence={"far": True})
    assert found["further"] == close(math.exp(N.logsf(45.1) - N.logsf(45)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("normal(4,2)::x. q :- value(x,V), V > 7.", N.sf(1.5)),
        ("gaussian(4,2)::x. q :- x, sample(x,V), 7 < V.", N.sf(1.5)),
        ("x(V):gaussian(V,4,4). y(V) :- x(V). q :- y(V), V >= 7.", N.sf(1.5)),
        ("x ~ gaussian(4,4) := true. q :- x ~= V, \\+ V =< 7.", N.sf(1.5)),
        ("x ~ normal(M,S) :- row(M,S). row(4,2). limit(7). q :- limit(L), x > L.", N.sf(1.5)),
        ("x ~ normal(4,2). q :- F is (3 - x*2)/4 + 1, F < -1.75.", N.sf(1.5)),
        ("x ~ normal(4,2). q :- abs(x - 4) > 3.", 2 * N.sf(1.5)),
        ("x ~ normal(4,2). q :- M is max(x,5), M = 5.", N.cdf(0.5)),
        ("x ~ normal(4,2). q :- forall(member(C,[6,7]), x > C), x < inf, x =\\= 8, x - x =:= 0.", N.sf(1.5)),
        ("x ~ normal(4,2). q :- x > 7, x < 6. q :- x =:= 4. q :- value(x,4.0).", 0),
        ("x ~ normal(4,2). q :- value(x,V), number(V), (V > 7 -> fail ; true).", N.cdf(1.5)),
        ("t(_) ~ normal(0,1). q :- t(1) > 0, t(2) > 0, t(1) > 1.", N.sf(1) / 2),
        ("t(D) ~ normal(0,1) :- between(1,3,D). q :- findall(D, t(D) > 0, L), length(L,2).", 3 / 8),
        ("0.2::a. x ~ normal(0,1) :- a. q :- \\+ x > 0.", 0.9),
        ("x ~ normal(0,1) :- member(_,[1,2]). q :- x > 0.", 0.5),
        ("m ~ finite([0.25:0, 0.75:2]). x ~ normal(m,1). q :- x > 1.", 0.25 * N.sf(1) + 0.75 * N.sf(-1)),
        ("p ~ uniform([0.2,0.6]). p::q.", 0.4),
        ("a ~ binomial(4,0.3). b ~ binomial(5,0.3). q :- a + b =:= 3.", stats.binom(9, 0.3).pmf(3)),
        ("x ~ normal(4,2). y ~ val(V) :- V is x*2. q :- y > 14.", N.sf(1.5)),
        ("x ~ normal(4,2). a :- x > 7. P::q :- subquery(a,P).", N.sf(1.5)),
    ],
)
@pytest.mark.parametrize("backend", ["auto", "sdd"])
def test_what_is_exact(text, expected, backend):
    assert ask(text, "q", backend=backend)["q"] == close(expected)


@pytest.mark.parametrize("seed", range(25))
def test_random_programs_agree_with_an_enumeration_of_cells(seed):
    """The thresholds are whole numbers, so one point stands for each cell between them."""
    rng = random.Random(seed)

    def literal(earlier):
        atom = rng.choice(
            [f"{rng.choice('xy')} {rng.choice('<>')} {rng.randint(-2, 2)}"] * 2 + ["c", *earlier]
        )
        return rng.choice(["", "", "not "]) + atom

    rules = [(f"p{n}", [literal([f"p{k}" for k in range(n)]) for _ in range(2)]) for n in (0, 0, 1, 1, 2, 2)]
    text = "0.3::c. x ~ normal(0,1). y ~ normal(1,2) :- c. y ~ normal(-1,1) :- not c. p0 :- x > 2. "
    text += " ".join(f"{head} :- {', '.join(body)}." for head, body in rules)
    edges, weights = [-math.inf, *range(-2, 3), math.inf], Counter()
    for c, i, j in product([True, False], range(6), range(6)):
        world = {"c": c, "x": i - 2.5, "y": j - 2.5, "p0": i == 5, "p1": False, "p2": False}
        for head, body in rules:
            world[head] |= all(eval(goal, world.copy()) for goal in body)
        y = N(1, 2) if c else N(-1, 1)
        cell = (N.cdf(edges[i + 1]) - N.cdf(edges[i])) * (y.cdf(edges[j + 1]) - y.cdf(edges[j]))
        weights.update(
            {atom: cell * (0.3 if c else 0.7) for atom in ("p0", "p1", "p2") if world["p0"] and world[atom]}
        )
    expected = {atom: weights[atom] / weights["p0"] for atom in ("p1", "p2")}
    assert ask(text, "p1", "p2", evidence={"p0": True}) == close(expected)


def test_every_task_is_exact():
    program, (wet, dry) = plp.parse(RIVER), (N(6, 2), N(3, 1))
    high = 0.3 * wet.sf(5) + 0.7 * dry.sf(5)
    flood = 0.3 * wet.sf(7) + 0.7 * dry.sf(7)
    assert ask(RIVER, "level > 7", evidence={"level > 5": True}) == close({"level>7": flood / high})
    assert ask(RIVER + "query((level > 5, \\+level > 7)).") == close({"level>5,\\+level>7": high - flood})
    assert plp.mpe(program, "flood", evidence={"high": True}).probability == close(
        0.3 * (wet.sf(5) - wet.sf(7))
    )
    assert plp.map(program, "rain", evidence={"high": True}).probability == close(0.3 * wet.sf(5))
    assert plp.explain(program, "flood")["flood"].proofs[0].probability == close(0.3 * wet.sf(7))
    assert plp.compile(program, "flood", observable=["high"]).query({"high": True})[
        "flood"
    ].probability == close(flood / high)
    choice = plp.parse("?::wall. loss :- flood, \\+wall. utility(loss,-100). utility(wall,-10).")
    assert plp.decide(program + choice).utility == close(-100 * flood)
    worlds = plp.sample(program, "high", evidence={"flood": True}, n=20, seed=0)
    assert worlds == [{"high": True}] * 20
    examples = [{"high": number < 3} for number in range(10)]
    learned = plp.learn(plp.parse(RIVER.replace("0.3", "t(0.5)")), examples)
    assert learned.parameters[0].probability == pytest.approx(
        (0.3 - dry.sf(5)) / (wet.sf(5) - dry.sf(5)), 1e-3
    )


def test_a_far_threshold_does_not_keep_a_best_world_from_being_found():
    program = plp.parse(RIVER + "ruin :- level > 100.")
    assert plp.mpe(program, "ruin", evidence={"high": True}).probability == close(0.3 * N.sf(-0.5))


def test_a_variable_depends_on_the_body_that_declares_it(tmp_path):
    (tmp_path / "loop.pl").write_text("normal(0,1)::x :- \\+q. q :- x > 0. 0.5::p(_). query(q).")
    assert json.loads(run(f"check {tmp_path / 'loop.pl'} --format json").stdout)["strata"] is None


def test_with_no_query_a_sample_has_the_atoms_that_can_be_listed():
    assert plp.sample(plp.parse(RIVER), n=1)[0].keys() >= {"rain", "high", "flood"}


@pytest.mark.parametrize("command", ["ground", "export --to problog", "export --to lpad"])
@pytest.mark.filterwarnings("ignore::plp.PlpWarning")
def test_what_is_written_out_reads_back(command, tmp_path):
    text = (
        RIVER + "n ~ poisson(1). q :- flood, n ~= 2, Y is 2*level-1, Y < 20. query(q). evidence(level > 5)."
    )
    (tmp_path / "river.pl").write_text(text)
    assert ask(run(f"{command} {tmp_path / 'river.pl'}").stdout) == close(ask(text))


SAMPLED = [
    ("a ~ normal(170,3). b ~ normal(172,4). q :- a > b.", N.sf(0.4)),
    ("m ~ normal(1,3). x ~ normal(m,4). q :- x > 3.", N.sf(0.4)),
    ("p ~ beta(2,2). p::toss(_). q :- toss(1), toss(2).", 0.3),
    ("beta(2,2)::p. P::a; (1-P)::b :- value(p,P). 0.5::c. q :- b, c.", 0.25),
    ("x ~ normal(0,1). q :- x > 0, log(x) > 0.", N.sf(1)),
    ("s ~ normal(0,1). x ~ normal(0,s) :- s > 0. q :- x > 0.", 0.25),
    ("x ~ uniform(0,4). bin(1). q :- B is floor(x), bin(B).", 0.25),
    ("x(_) ~ uniform(0,1). q :- M is max(x(1),x(2)), value(x(1),M).", 0.5),
    ("x(_) ~ uniform(0,1). q :- value(x(1),A), value(x(2),B), msort([A,B],[A,B]).", 0.5),
    (
        "x(_) ~ uniform(0,1). q :- findall(V, (between(1,2,N), value(x(N),V)), L), sum_list(L,S), S < 0.5.",
        0.125,
    ),
    ("r ~ gamma(2,1). n ~ poisson(r). q :- n ~= 0.", 0.25),
    ("n ~ poisson(1000000). q :- n > 1001000.", N.sf(1)),
    ("a ~ vonmises(0,2). q :- a > pi.", 0.5),
    ("x(_) ~ uniform(0,1). up(N,S) :- T is S+x(N), (T > 1 -> N = 2 ; M is N+1, up(M,T)). q :- up(1,0).", 0.5),
]


@pytest.mark.parametrize(("text", "expected"), SAMPLED)
def test_anything_else_is_sampled_on_request(text, expected, monkeypatch):
    monkeypatch.setattr(lazy_sampling, "MAX_ARRAYS", 100)
    with pytest.raises(plp.InputError, match="--backend sample"):
        ask(text, "q")
    assert_estimates(text, expected, samples=500, max_growth=500)


@pytest.mark.parametrize(("text", "expected"), SAMPLED)
def test_worlds_drawn_one_by_one_have_the_same_distribution(text, expected, monkeypatch):
    monkeypatch.setattr(lazy_sampling, "BATCH", 1)
    assert_estimates(text, expected, samples=200)


def test_sampled_evidence():
    text = "m ~ normal(0,1). x(_) ~ normal(m,1). q :- m > 1. seen :- x(1) > 1."
    joint = integrate.quad(lambda m: N.pdf(m) * N.sf(1 - m), 1, 10)[0]
    assert_estimates(text, joint / N.sf(1 / math.sqrt(2)), evidence={"seen": True})
    with pytest.raises(plp.LimitError, match="none of the 100 samples"):
        ask(text, "q", evidence={"m > 50": True, "seen": True}, backend="sample", samples=100)


def test_problogs_sampler_agrees():
    from problog.program import PrologString
    from problog.tasks.sample import sample

    text = """
        0.4::a. gaussian(2,3)::x :- a. gamma(2,3)::x :- \\+a. weibull(3,2)::y. triangular(0,9,1)::z.
        exponential(0.5)::w. p :- value(x,X), X > 4. q :- value(x,X), value(y,Y), X > Y.
        r :- value(z,Z), value(w,W), Z + W > 5. query(p). query(q). query(r).
    """
    random.seed(0)
    worlds = list(sample(PrologString(text), n=600, format="dict"))
    theirs = {str(atom): sum(bool(world[atom]) for world in worlds) / 600 for atom in worlds[0]}
    assert ask(text, backend="sample") == pytest.approx(theirs, abs=4 * 0.5 / math.sqrt(600))
    assert ask(text, "p")["p"] == pytest.approx(theirs["p"], abs=4 * 0.5 / math.sqrt(600))


def test_a_sample_lists_values():
    worlds = plp.sample(plp.parse("x ~ uniform(2,3)."), "value(x,_)", n=3, seed=1)
    values = [float(atom[8:-1]) for world in worlds for atom, holds in world.items() if holds]
    assert len(set(values)) == 3
    assert all(2 < value < 3 for value in values)


def test_finite_distributions_are_exact_fractions():
    text = "d ~ in_range(1,6). c ~ finite([1/3:a, 1/3:a, 1/6:b]). q :- d > 4, c ~= a."
    assert ask(text, "q", exact=True) == {"q": Fraction(2, 9)}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x ~ normal(0,-1). q :- x > 0.", "outside its range"),
        ("x ~ normal(0,s). q :- x > 0.", "s is not a number"),
        ("x ~ normal(0,_). q :- x > 0.", "unbound variable"),
        ("x ~ normal(0,1). q :- x > _.", "unbound variable"),
        ("x ~ normal(0,1). q :- value(y,V), V > 0.", "y is no random variable"),
        ("x ~ normal(0,1). q :- x / 0 > 0.", "division by zero"),
        ("x ~ zipf(2). q.", r"zipf\(2\) is not supported"),
        ("x ~ finite([a,b]). q :- x ~= a.", "takes a list such as"),
        ("x(V):dirichlet(V,[1,1]). q :- x(_).", "dirichlet.* is not supported"),
        ("x(V):gaussian(V,[0,0],[[1,0],[0,1]]). q :- x(_).", "multivariate"),
        ("normal(0,1)::x; 0.5::q.", "stands alone"),
        ("x ~ normal(0,1). q. query(value(x,_)).", "continuous value among its answers"),
        ("x ~ normal(0,1). q. evidence(x ~= 2.5).", "evidence of its exact value"),
        ("x ~ normal(0,1). q. evidence(x =:= 2.5).", "evidence of its exact value"),
        ("x(V):gaussian(V,0,1). y(W) :- x(V), W is 2*V. q. evidence(y(1)).", "evidence of its exact value"),
    ],
)
@pytest.mark.parametrize("backend", ["auto", "sample"])
def test_refusals(text, words, backend):
    with pytest.raises(plp.InputError, match=words) as caught:
        ask(f"{text} query(q).", backend=backend)
    assert "<library" not in str(caught.value)


@pytest.mark.parametrize(
    "more", ["query(q) :- x > y.", "r :- y > 0. query(q) :- r.", "query(subquery(q,_))."]
)
def test_what_a_single_world_cannot_answer_is_not_sampled(more):
    with pytest.raises(plp.InputError, match="Sampling needs"):
        ask(f"x ~ normal(0,1). y ~ normal(0,1). q :- x > y. {more}", backend="sample")
