"""Joint posteriors, further and uncertain evidence, and models from marginals, against the whole joint."""

import pickle
import random
import warnings

import pytest

import bn
from bn.inference.conditioning import MASS_RULES
from tests.bn import reference as ref
from tests.bn.generate import sample, some_assignment, some_evidence

pytestmark = pytest.mark.filterwarnings("ignore::bn.BeliefWarning")

SEEDS = range(50)
A, B, C = ({name: ["0", "1"]} for name in "ABC")


@pytest.mark.parametrize("rule", MASS_RULES)
def test_joint_posteriors_equal_their_definition(rule):
    compared = 0
    for seed in SEEDS:
        rng, network, joint = random.Random(seed), sample(seed).network, sample(seed).joint
        given = some_evidence(rng, network.variables, joint, sets=rule != "composition")
        needed = ref.belief if rule == "geometric" else ref.plausibility
        if not needed(joint, ref.event(network.variables, given)):
            continue
        expected, names = (
            ref.condition(joint, network.variables, given, rule),
            rng.sample(list(network.variables), 2),
        )
        first, *rest = given.items()
        posterior = network.condition(dict([first]), rule, exact=True).condition(dict(rest))
        assert dict(posterior) == dict(network.condition(given, rule, exact=True))
        assert ref.of(posterior.marginal(*names)) == ref.marginal(expected, names)
        assert network.marginal(*names, given=given, rule=rule, exact=True) == posterior.marginal(*names)
        cliques = posterior.cliques()
        assert {c: ref.of(m) for c, m in cliques.items()} == {c: ref.marginal(expected, c) for c in cliques}
        if rule != "dempster":
            whole = bn.BeliefNetwork.from_model(bn.DecomposableModel(cliques.values()))
            assert ref.of(whole.marginal(*network.variables, exact=True)) == expected
        compared += 1
    assert compared > 12


def test_a_posterior_survives_pickling_and_refuses_a_contradiction():
    network = bn.BeliefNetwork.from_assignment(bn.BasicAssignment(A | B, {...: 1}))
    posterior = pickle.loads(pickle.dumps(network.condition({"A": "0"}, "fagin-halpern")))
    assert posterior.marginal("A", "B").intervals()["0", "1"] == (0, 1)
    with pytest.raises(bn.BeliefError, match="leaves it no value"):
        posterior.condition({"A": "1"})


def test_uncertain_evidence_is_dempsters_combination_with_the_joint():
    compared = 0
    for seed in SEEDS:
        rng, network, joint = random.Random(seed), sample(seed).network, sample(seed).joint
        variables = network.variables
        sources = [some_assignment(rng, variables, rng.sample(list(variables), size), 3) for size in (1, 2)]
        given = dict([*some_evidence(rng, variables, joint, sets=True).items()][: seed % 2])
        expected = ref.condition(joint, variables, given, "dempster")
        for source in sources:
            expected = ref.combine(expected, ref.of(source))
        if not expected:
            with pytest.raises(bn.BeliefError, match=r"total conflict|plausibility 0"):
                network.condition(given, "dempster", uncertain=sources)
            continue
        posterior = network.condition(given, "dempster", uncertain=sources[0], exact=True)
        for name, answer in posterior.condition(uncertain=sources[1:]).items():
            assert ref.of(answer) == ref.marginal(expected, [name])
        rounded = network.condition(given, "dempster", uncertain=sources)[name]
        assert rounded.masses == pytest.approx(answer.masses)
        compared += 1
    assert compared > 30
    with pytest.raises(bn.BeliefError, match="--rule dempster"):
        network.condition(uncertain=sources)


def test_composition_warns_just_when_it_loses_a_plausible_value():
    outcomes = []
    for seed in range(120):
        network, joint = sample(seed).network, sample(seed).joint
        given = some_evidence(random.Random(seed), network.variables, joint, sets=False)
        if not ref.belief(joint, ref.event(network.variables, given)):
            continue
        kept, plausible = (
            frozenset().union(*frozenset().union(*ref.condition(joint, network.variables, given, rule)))
            for rule in ("composition", "dempster")
        )
        with warnings.catch_warnings(record=True, action="always") as caught:
            network.condition(given)
        assert [(w.filename, "[0, 0]" in str(w.message)) for w in caught] == [(__file__, True)] * (
            kept != plausible
        )
        outcomes.append(kept != plausible)
    assert 10 < sum(outcomes) < len(outcomes) - 10


def test_the_rules_side_by_side():
    network = bn.BeliefNetwork.from_assignment(bn.BasicAssignment(A | B, [([("0", "0"), ("1", "1")], 1)]))
    comparison = network.compare_rules({"A": "0"}, targets=["B"])
    assert {rule: posterior["B"].intervals()["0"] for rule, posterior in comparison.items()} == {
        "composition": (0, 1),
        "dempster": (1, 1),
        "fagin-halpern": (1, 1),
    }
    assert "belief 0" in comparison.refusals["geometric"]
    with pytest.raises(bn.BeliefError, match="plausibility 0"):
        network.compare_rules({"A": "0", "B": "1"})


@pytest.mark.parametrize("seed", SEEDS)
def test_clique_marginals_in_any_order_give_the_joint_back(seed):
    network, joint = sample(seed).network, sample(seed).joint
    for exact in True, False:
        decomposed = network.decompose(exact=exact)
        marginals = [decomposed.marginal(*clique) for clique in decomposed.tree.cliques]
        marginals.append(decomposed.marginal(next(iter(network.variables))))
        random.Random(seed).shuffle(marginals)
        stored = bn.loads(bn.dumps(bn.DecomposableModel(marginals)))
        found = ref.of(stored.marginal(*network.variables, exact=exact))
        assert found == (joint if exact else pytest.approx(joint))


def test_marginals_that_do_not_fit_are_named():
    same = [({("0", "0")}, "1/4"), ({("0", "0"), ("1", "1")}, "3/4")]
    ab, bc, ca = (bn.BasicAssignment(pair, same) for pair in (A | B, B | C, C | A))
    other = bn.BasicAssignment(C | {"D": ["0", "1"]}, {...: 1})
    message = (
        r"marginal 2, on \{B, C\}, and marginal 3, on \{C, D\}, are not consistent: on C, the set \{0\} has"
    )
    with pytest.raises(bn.BeliefError, match=message):
        bn.DecomposableModel([ab, bc, other])
    with pytest.raises(bn.BeliefError, match="no running-intersection order"):
        bn.DecomposableModel([ab, bc, ca])
    with pytest.raises(bn.BeliefError, match="one or more"):
        bn.DecomposableModel([])
