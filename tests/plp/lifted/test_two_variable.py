"""Acyclic programs with two variables a rule: against grounding when small, and formulas when large."""

from fractions import Fraction
from math import comb, fsum, log

import pytest

import plp
from backends.lifted.two_variable import counting
from backends.protocol import Settings
from plp.grounding.options import GroundingOptions
from plp.language.program import Program
from plp.lifted.forms import Obstacle
from plp.lifted.planning import plan_lifting
from tests.plp.lifted.two_variable import Writer

pytestmark = pytest.mark.filterwarnings("ignore::plp.PlpWarning")

SMOKERS = """
0.2::stress(X). 0.002::sways(X,Y). 0.001::frail(X).
smokes(X) :- stress(X). smokes(X) :- sways(Y,X), stress(Y). ill :- smokes(X), frail(X).
"""
FRIENDS = "0.004::likes(X,Y). friends(X,Y) :- likes(X,Y) ; likes(Y,X). social(X) :- friends(X,Y), X \\= Y."
HOPS = "0.1::c(X). 0.004::r(X,Y). 0.003::s(X,Y). 0.002::d(X). b(X) :- s(X,Y), c(Y). a(X) :- r(X,Y), b(Y)."


def answers(text, backend="auto", **keywords):
    try:
        found = plp.query(plp.parse(text), backend=backend, **keywords)
    except plp.ImpossibleEvidence:
        return None
    assert found.backend == ("lifted" if backend == "auto" else backend)
    return {query: answer.probability for query, answer in found.items()}


def binomial(n, p):
    return [(k, w) for k in range(n + 1) if (w := comb(n, k) * p**k * (1 - p) ** (n - k)) > 1e-30]


@pytest.mark.parametrize("bound", [False, True], ids=["over the constants", "bound by goals"])
def test_random_programs_get_what_grounding_gives(bound):
    uncertain = 0
    for seed in range(70):
        text, reading = Writer(seed, bound).program(), {} if bound else {"domain": 3}
        lifted, grounded = (answers(text, name, exact=True, **reading) for name in ("lifted", "jtree"))
        if grounded is None:
            assert lifted is None, text
            continue
        # Grounding also lists the instances that have a derivation and yet cannot be true.
        assert lifted == {query: p for query, p in grounded.items() if p or query in lifted}, text
        uncertain += sum(0 < p < 1 for p in lifted.values())
    assert uncertain > 60


@pytest.mark.parametrize(
    "text",
    [
        SMOKERS + "query(ill). query(stress(a)). evidence(smokes(a)). evidence(smokes(b), false).",
        SMOKERS + "calm :- \\+ smokes(_). query(sways(a,b)). evidence(calm, false).",
        FRIENDS + "lonely :- \\+ social(_). query(lonely). query(\\+ lonely).",
        HOPS + "q :- a(X), d(X). query(q).",
        "0.5::c(X,red); 0.3::c(X,blue). 0.1::e(X,Y). q :- e(X,Y), c(X,red), c(Y,red). query(\\+ q).",
    ],
)
def test_pruned_sums_in_balls_agree_with_whole_ones_in_fractions(text, monkeypatch):
    monkeypatch.setattr(counting, "FEW_STEPS", 0)
    exact = answers(text, "lifted", domain=40, exact=True)
    assert answers(text, "lifted", domain=40) == pytest.approx(exact, rel=1e-11, abs=0)


def test_someone_is_ill_given_many_observations():
    def healthy(stressed, among_smokers):
        """The weight of the evidence, and of that and nobody being ill."""
        missed, others = 0.998**stressed, stressed - among_smokers
        seen = (1 - missed) ** (30 - among_smokers) * (0.8 * missed) ** 20
        return seen, seen * 0.999 ** (30 + others) * (1 - 0.001 * (1 - missed)) ** (950 - others)

    terms = [(v * w, *healthy(j + k, j)) for j, v in binomial(30, 0.2) for k, w in binomial(950, 0.2)]
    expected = 1 - fsum(w * both for w, _, both in terms) / fsum(w * seen for w, seen, _ in terms)
    evidence = {f"smokes(p{number})": number < 30 for number in range(50)}
    assert answers(SMOKERS + "query(ill).", evidence=evidence, domain=1000)["ill"] == pytest.approx(expected)


def test_two_hops_need_two_counts():
    expected = fsum(
        v * w * (1 - (1 - 0.002 * (1 - 0.996**b)) ** 400)
        for c, v in binomial(400, 0.1)
        for b, w in binomial(400, 1 - 0.997**c)
    )
    assert answers(HOPS + "q :- a(X), d(X). query(q).", domain=400)["q"] == pytest.approx(expected, rel=1e-10)


def test_an_alternating_sum_keeps_its_digits():
    n, apart = 60, Fraction(996, 1000) ** 2
    expected = sum((-1) ** k * comb(n, k) * apart ** (comb(k, 2) + k * (n - k)) for k in range(n + 1))
    found = answers(FRIENDS + "lonely :- \\+ social(_). query(\\+ lonely).", domain=n)
    assert found == {"\\+lonely": pytest.approx(float(expected), rel=1e-11, abs=0)}


def test_a_negated_literal_keeps_a_domain_of_a_billion():
    text = "2/1000000000::link(X,Y). hub(X) :- link(X,_), link(_,X). query((hub(a), \\+ hub(b)))."
    hub = (1 - (1 - 2e-9) ** 1e9) ** 2
    assert list(answers(text, domain=10**9).values()) == pytest.approx([hub * (1 - hub)])


def test_a_population_may_be_given_by_facts_or_a_range():
    rules = (
        "0.1::hot(W) :- talk(W). 0.01::goes(P) :- person(P), talk(W), hot(W). query(goes(P)) :- person(P)."
    )
    people = "".join(f"person(p{number}). " for number in range(300))
    found = answers(people + "talk(W) :- between(1,200,W). " + rules)
    assert found == pytest.approx({f"goes(p{number})": 1 - 0.999**200 for number in range(300)})


def test_every_instance_of_a_query_is_listed():
    found = answers(SMOKERS + "query(smokes(_)). evidence(stress(a), false).", domain=500)
    assert len(found) == 500
    assert found["smokes(a)"] == pytest.approx(1 - 0.9996**499)
    assert found["smokes(c499)"] == pytest.approx(1 - 0.8 * 0.9996**498)


def test_a_probability_below_any_float_is_not_zero():
    program = plp.parse("0.5::r(X,Y). gap :- \\+ r(_,_).")
    answer = plp.query(program, "\\+ gap", domain=1000)["\\+ gap"]
    assert answer.log_probability == pytest.approx(-(1000**2) * log(2))


def test_impossible_evidence_is_named_though_only_cancellation_shows_it():
    text = FRIENDS + "0.5::odd(X). one :- odd(X), social(X). two :- social(X), friends(X,Y), \\+ social(Y)."
    assert answers(text + " query(two).", domain=60) == {"two": 0}
    with pytest.raises(plp.ImpossibleEvidence, match="that two is true"):
        plp.query(plp.parse(text), "one", evidence={"odd(a)": True, "two": True}, domain=60)


def test_an_open_fact_draws_the_grounders_warning():
    def warnings(backend):
        with pytest.warns(plp.PlpWarning) as caught:
            plp.query(plp.parse(SMOKERS), "smokes(a)", "smokes(b)", backend=backend)
        return {str(warning.message) for warning in caught}

    assert warnings("lifted") == warnings("sdd")


@pytest.mark.parametrize(
    ("clause", "cause"),
    [
        ("q :- p(a). p(X) :- sways(X,Y), p(Y).", "p/1 depends on itself"),
        ("q :- sways(X,Y), sways(Y,Z), sways(Z,X).", "Z is a third"),
        ("0.5::q :- sways(X,Y), sways(Y,Z).", "this has 3"),
        ("q :- stress(X), X > 1.", "not >/2"),
        ("q :- stress(f(a)).", "must be constants or variables"),
        ("q :- missing(a).", "no clause defines missing/1"),
        ("q :- p(a). P::p(P).", "must be numbers"),
        ("q :- \\+ stress(X), frail(X), stress(a).", "X is free"),
        ("q :- e(X,Y), stress(X), stress(Y). " + "".join(f"e({n},a). " for n in range(20)), "facts of e/2"),
        ("q :- ill. :- stress(a).", "integrity constraint"),
    ],
)
def test_an_obstacle_names_its_cause_and_its_line(clause, cause):
    found = plan_lifting(
        plp.parse(f"{SMOKERS}query(q). k(a). {clause}"), GroundingOptions(), Settings(), insist=True
    )
    assert isinstance(found, Obstacle)
    assert cause in found.message
    assert found.location.line == 4


def test_the_planner_grounds_what_is_small():
    program = plp.parse(SMOKERS)
    assert [plp.query(program, "ill", domain=n).backend == "lifted" for n in (4, 30)] == [False, True]


@pytest.mark.parametrize(
    "rule", ["q :- e(X,Y), 0 < X.", "q :- e(X,Y), p(X), p(Y).", "q :- p(X), k(Y), e(X,0)."]
)
def test_a_large_table_is_turned_down_unread(rule, monkeypatch):
    table = "".join(f"0.5::e({n},{n + 1}).\n0.5::p({n}).\n" for n in range(20_000))
    program = plp.parse(f"{table}k(a). {rule} query(q).")
    monkeypatch.setattr(Program, "constants", None)
    monkeypatch.setattr("plp.language.program.FactTable.__iter__", None)
    assert isinstance(plan_lifting(program, GroundingOptions(), Settings()), Obstacle)
