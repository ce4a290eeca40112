"""Every local computation, against the brute-force joint and against pyAgrum."""

import random
import warnings
from fractions import Fraction as F
from itertools import pairwise

import pyagrum
import pytest

import bn
from bn.inference.conditioning import RULES
from tests.bn import reference as ref
from tests.bn.generate import SEEDS, sample, some_evidence

BITS = ["0", "1"]


@pytest.mark.parametrize("seed", SEEDS)
def test_clique_marginals_and_case_b(seed):
    network, joint = sample(seed).network, sample(seed).joint
    model = network.decompose(exact=True)
    for clique in model.tree.cliques:
        assert ref.of(model.marginal(*clique)) == ref.marginal(joint, clique)
    assert model.uncovered == sample(seed).case_b
    names = random.Random(seed).sample(list(network.variables), 2)
    assert ref.of(network.marginal(*names, exact=True)) == ref.marginal(joint, names)


def check_rule(rng, network, joint, rule):
    """Compare one random query with the definition, and say which of the rule's cases it met."""
    variables = network.variables
    given = some_evidence(rng, variables, joint, sets=rule != "composition")
    evidence = ref.event(variables, given)
    believed = ref.belief(joint, evidence) > 0
    if not ref.plausibility(joint, evidence):
        with pytest.raises(bn.BeliefError, match="plausibility 0"):
            network.condition(given, rule)
        return "impossible"
    if rule == "geometric" and not believed:
        with pytest.raises(bn.BeliefError, match=r"belief 0.*--rule dempster"):
            network.condition(given, rule)
        return "plausible"
    target = rng.choice(list(variables))
    with warnings.catch_warnings(record=True, action="always") as caught:
        exact, floats = network.condition(given, rule, exact=True), network.condition(given, rule)
        alone = network.condition(given, rule, targets=[target], exact=True)
    assert any("not focal" in str(w.message) for w in caught) == (rule == "composition" and not believed)
    assert alone[target].intervals() == exact[target].intervals()
    expected = ref.condition(joint, variables, given, rule)
    for name, answer in exact.items():
        if rule == "fagin-halpern":
            for values in [*([value] for value in variables[name]), variables[name][:2]]:
                bounds = ref.fagin_halpern(joint, variables, given, name, values)
                assert (answer.belief(values), answer.plausibility(values)) == bounds
        else:
            assert ref.of(answer) == ref.marginal(expected, [name])
        for value, interval in answer.intervals().items():
            assert floats[name].intervals()[value] == pytest.approx(interval, rel=1e-12, abs=0)
    return "believed" if believed else "plausible"


@pytest.mark.parametrize("rule", RULES)
def test_each_rule_equals_its_definition(rule):
    rng = random.Random(rule)
    met = {check_rule(rng, sample(s).network, sample(s).joint, rule) for s in SEEDS for _ in range(2)}
    assert met == {"believed", "plausible", "impossible"}


@pytest.mark.filterwarnings("ignore::bn.BeliefWarning")
@pytest.mark.parametrize("rule", RULES[:3])
def test_a_lone_assignment_is_conditioned_whole(rule):
    for seed in SEEDS[:30]:
        variables, joint = sample(seed).network.variables, sample(seed).joint
        given = some_evidence(random.Random(seed), variables, joint, sets=rule != "composition")
        m = bn.BasicAssignment(variables, ref.stated(joint, list(variables)))
        expected = ref.condition(joint, variables, given, rule)
        if expected and ref.plausibility(joint, ref.event(variables, given)):
            assert ref.of(m.condition(given, rule)) == expected


@pytest.mark.parametrize("rule", RULES)
def test_singletons_give_the_posteriors_of_pyagrum(rule, tmp_path):
    pyagrum.initRandom(7)
    peer = pyagrum.randomBN(n=18, ratio_arc=1.4, domain_size=3)
    peer.saveBIF(str(tmp_path / "random.bif"))
    network = bn.load_bif(tmp_path / "random.bif")
    given = {name: values[0] for name, values in list(network.variables.items())[::5]}
    engine = pyagrum.LazyPropagation(peer)
    engine.setEvidence(given)
    for name, answer in network.condition(given, rule).items():
        for interval, expected in zip(
            answer.intervals().values(), engine.posterior(name).tolist(), strict=True
        ):
            assert interval == pytest.approx((expected, expected), abs=1e-5)


def test_a_network_with_no_parents_first_clique_order():
    copy = [("0", "0"), ("1", "1")]
    families = [
        bn.Family("X", [], {"1": "1/2", ...: "1/2"}),
        bn.Family("Y", [], {"1": "1/3", "0": "2/3"}),
        bn.Relation("A", ["X"], copy),
        bn.Relation("B", ["Y"], copy),
        bn.Relation("C", ["A", "B"], lambda a, b, c: c == min(a, b)),
    ]
    network = bn.BeliefNetwork(dict.fromkeys("XYABC", BITS), families)
    assert network.condition(exact=True)["C"].intervals()["1"] == (F(1, 6), F(1, 3))


@pytest.mark.parametrize("rule", RULES)
def test_a_hypothesis_survives_falling_below_the_least_float(rule):
    """300 findings put one cause 1e-900 behind the other, and 300 more bring it level."""
    names = [f"F{i}" for i in range(600)]
    rows = {"0": {"0": 0.999, "1": 0.001}, "1": {"0": 0.001, "1": 0.999}}
    families = [bn.Family("C", [], {"0": 0.25, "1": 0.75}), *(bn.Rows(name, ["C"], rows) for name in names)]
    network = bn.BeliefNetwork(dict.fromkeys(["C", *names], BITS), families)
    posterior = network.condition({name: BITS[at < 300] for at, name in enumerate(names)}, rule)
    assert posterior["C"].intervals()["0"] == pytest.approx((0.25, 0.25))


def test_a_long_chain_with_thousands_of_observations():
    names = [f"X{i}" for i in range(2001)]
    rows = {"0": {"0": 0.9, "1": 0.1}, "1": {"0": 0.2, "1": 0.8}}
    families = [bn.Rows(child, [parent], rows) for parent, child in pairwise(names)]
    network = bn.BeliefNetwork(dict.fromkeys(names, BITS), [bn.Family("X0", [], {"0": 1}), *families])
    given = {name: BITS[at % 2] for at, name in enumerate(names) if name != "X1001"}
    model = network.decompose()
    for rule in "composition", "dempster":
        assert model.condition(given, rule, targets=["X1001"])["X1001"].belief("0") == pytest.approx(81 / 83)


def test_the_observation_at_fault_is_named():
    copy = [("0", "0"), ("1", "1")]
    families = [bn.Family("A", [], {...: 1}), bn.Relation("B", ["A"], copy), bn.Family("C", [], {"0": 1})]
    network = bn.BeliefNetwork(dict.fromkeys("ABC", BITS), families)
    with pytest.raises(bn.BeliefError, match=r"observation B=1 has plausibility 0 given A=0$"):
        network.condition({"A": "0", "B": "1", "C": "0"})
    with pytest.raises(bn.BeliefError, match=r"observation C=1 has plausibility 0$"):
        network.condition({"A": "0", "C": "1", "B": "0"}, "dempster")
    with pytest.raises(bn.BeliefError, match=r"A=0,1 is a set; use --rule dempster"):
        network.condition({"A": BITS})
    with pytest.raises(bn.BeliefError, match="unknown rule 'bayes'"):
        network.condition({}, "bayes")
