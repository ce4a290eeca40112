"""Messages straight from the rows: against the brute-force joint, the expanded families and closed forms."""

import json
import os
import random
from fractions import Fraction as F
from itertools import product
from math import prod

import pytest

import bn
from bn.inference import bridges
from bn.inference.conditioning import RULES
from tests.bn import reference as ref
from tests.bn.generate import SEEDS, sample, sample_of_rows, some_assignment, some_evidence
from tests.bn.test_inference import check_rule
from tests.terminal import run

pytestmark = pytest.mark.filterwarnings("ignore::bn.BeliefWarning")

EFFORT = int(os.environ.get("PLP_EFFORT", "1"))
BITS = ["0", "1"]


@pytest.fixture
def every_bridge(monkeypatch):
    monkeypatch.setattr(bridges, "_is_wide", lambda _: True)


@pytest.mark.parametrize("rule", RULES)
def test_each_rule_equals_its_definition(rule, every_bridge):
    rng = random.Random(rule)
    samples = [*map(sample, SEEDS[:40]), *map(sample_of_rows, range(100 * EFFORT))]
    met = {check_rule(rng, each.network, each.joint, rule) for each in samples}
    assert met == {"believed", "plausible", "impossible"}


@pytest.mark.parametrize("seed", range(60 * EFFORT))
def test_joint_questions_and_uncertain_evidence(seed, every_bridge):
    rng, network, joint = random.Random(seed), sample_of_rows(seed).network, sample_of_rows(seed).joint
    variables = network.variables
    names = rng.sample(list(variables), 2)
    assert ref.of(network.marginal(*names, exact=True)) == ref.marginal(joint, names)
    given = some_evidence(rng, variables, joint, sets=True)
    source = some_assignment(rng, variables, rng.sample(list(variables), rng.randint(1, 2))).discount("1/4")
    if expected := ref.combine(ref.condition(joint, variables, given, "dempster"), ref.of(source)):
        answer = network.marginal(*names, given=given, rule="dempster", uncertain=source, exact=True)
        assert ref.of(answer) == ref.marginal(expected, names)


def unsure(rng, values):
    one, other = values[0], rng.choice(values[1:])
    first, second = F(rng.randint(1, 5), 10), F(rng.randint(1, 4), 10)
    return {one: first, other: second, ...: 1 - first - second}


def network_of(dag, sizes, seed=0, expansion="ballooning"):
    """The network, and its rows. Each has two single values and the whole frame."""
    rng = random.Random(seed)
    variables = {name: [str(value) for value in range(sizes.get(name, 2))] for name in dag}
    rows = {
        name: {given: unsure(rng, variables[name]) for given in product(*map(variables.get, parents))}
        for name, parents in dag.items()
    }
    families = [bn.Rows(name, dag[name], rows[name], expansion) for name in dag]
    return bn.BeliefNetwork(variables, families), rows


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("expansion", ["ballooning", "boxed"])
@pytest.mark.parametrize(
    ("dag", "sizes"),
    [
        ({"K": "", "A": "K", "B": "K", "C": "K", "D": "A", "E": "B"}, {"K": 4}),
        ({"K": "", "A": "K", "B": "K", "C": "AB", "D": "K", "E": "C"}, {"K": 3}),
        ({"K": "", "A": "", "B": "KA", "C": "KA", "D": "K", "E": "B"}, {}),
        ({"K": "", "A": "K", "B": "", "C": "AB", "D": "C", "E": "C"}, {"D": 4}),
    ],
    ids=["two layers", "diamond", "shared parents", "polytree"],
)
def test_crossing_and_expanding_agree(dag, sizes, expansion, rule, monkeypatch):
    network, _ = network_of({node: list(dag[node]) for node in dag}, sizes, expansion=expansion)
    answers = []
    for is_wide in True, False:
        monkeypatch.setattr(bridges, "_is_wide", lambda _, is_wide=is_wide: is_wide)
        posterior = network.condition({"C": "0", "D": "0", "E": "0"}, rule, exact=True)
        answers.append({name: getattr(a, "masses", None) or a.intervals() for name, a in posterior.items()})
    assert answers[0] == answers[1]


def sensors(classes, count=20, values=2):
    names = [f"s{number}" for number in range(count)]
    dag, sizes = {"kind": []} | {name: ["kind"] for name in names}, dict.fromkeys(names, values)
    network, rows = network_of(dag, sizes | {"kind": classes})
    likely = {
        kind: prod(rows[name][kind,].get("0", 0) + rows[name][kind,][...] for name in names)
        for kind in network.variables["kind"]
    }
    return network, dict.fromkeys(names, "0"), rows["kind"][()], likely


def test_the_generalised_bayesian_theorem_gives_every_mass():
    network, given, prior, likely = sensors(8, count=10)
    found = network.marginal("kind", given=given, rule="dempster", exact=True)
    expected = {}
    for kept in product([False, True], repeat=8):
        focal = frozenset(kind for kind, is_kept in zip(likely, kept, strict=True) if is_kept)
        expected[focal] = prior[...] * prod(p if kind in focal else 1 - p for kind, p in likely.items())
    for kind in prior.keys() - {...}:
        expected[frozenset([kind])] += prior[kind] * likely[kind]
    del expected[frozenset()]
    assert found.masses == ref.normalised(expected)
    assert found.belief(["1", "2"]) == ref.belief(found.masses, {"1", "2"})
    assert found.plausibility(["1", "2"]) == ref.plausibility(found.masses, {"1", "2"})


@pytest.mark.parametrize("values", [2, 12])
def test_beliefs_need_no_list_of_focal_sets(values, tmp_path):
    network, given, prior, likely = sensors(200, count=5, values=values)
    likely = {kind: float(p) for kind, p in likely.items()}
    total = sum(prior[kind] * likely[kind] for kind in prior.keys() - {...})
    total += prior[...] * (1 - prod(1 - p for p in likely.values()))
    found = network.condition(given, "dempster")["kind"]
    for kind, interval in found.intervals().items():
        alone = prod(1 - p for other, p in likely.items() if other != kind)
        expected = [(prior.get(kind, 0) + prior[...] * share) * likely[kind] / total for share in (alone, 1)]
        assert interval == pytest.approx(expected, rel=1e-9, abs=0)
    with pytest.raises(bn.LimitError, match=r"the masses of kind: room for 1\.6e\+60 focal sets"):
        len(found)
    bn.save(network, tmp_path / "sensors.json")
    line = f"bn query {tmp_path / 'sensors.json'} {' '.join(f'--given {name}=0' for name in given)}"
    assert "refused" not in run(f"{line} --rule all").stdout
    text, document = (run(f"{line} --rule dempster --target kind {form}") for form in ("", "--format json"))
    assert all("only single values are shown" in result.stderr for result in (text, document))
    assert len(text.stdout.splitlines()) == 201
    assert json.loads(document.stdout)["belief"]["7"] == found.intervals()["7"][0]


@pytest.mark.parametrize("expansion", ["ballooning", "boxed"])
def test_the_disjunctive_rule_over_many_parents(expansion):
    parents = [f"p{number}" for number in range(7)]
    network, rows = network_of({name: [] for name in parents} | {"e": parents}, {}, expansion=expansion)
    expected = sum(
        prod(rows[name][()][focal] for name, focal in zip(parents, sets, strict=True))
        * prod(rows["e"][given]["0"] for given in product(*(BITS if s is ... else [s] for s in sets)))
        for sets in product([*BITS, ...], repeat=len(parents))
    )
    assert network.marginal("e").belief("0") == pytest.approx(expected, rel=1e-12)


def test_too_many_parents_are_refused_before_the_work():
    parents = [f"p{number}" for number in range(13)]
    gate = bn.Relation("e", parents, lambda *values: values[-1] == max(values[:-1]))
    roots = [bn.Family(name, [], {"0": 0.5, "1": 0.25, ...: 0.25}) for name in parents]
    with pytest.raises(bn.LimitError, match="node e: room for 1,594,323 "):
        bn.BeliefNetwork(dict.fromkeys([*parents, "e"], BITS), [*roots, gate]).marginal("e")


def test_evidence_far_below_the_least_float_leaves_every_set_its_mass():
    names = [f"s{number}" for number in range(400)]
    rows = {
        kind: {"0": 1e-5 * (1 + (kind == "a")), "1": 1 - 1e-5 * (1 + (kind == "a"))} for kind in "abcdefgh"
    }
    families = [bn.Family("kind", [], {...: 1}), *(bn.Rows(name, ["kind"], rows) for name in names)]
    network = bn.BeliefNetwork({"kind": list("abcdefgh")} | dict.fromkeys(names, BITS), families)
    found = network.marginal("kind", given=dict.fromkeys(names, "0"), rule="dempster")
    assert found.mass("b") == pytest.approx(2.0**-400, rel=1e-9, abs=0)


def test_reports_of_sensors_are_multiplied_where_their_sets_cannot_be_listed():
    network, _ = network_of({"K": [], "A": ["K"], "B": ["K"], "C": ["A"], "D": ["B"]}, {"K": 10})
    listed, unlisted = (
        network.marginal("K", given={"C": "0", "D": "1"}, rule="dempster", exact=True, limit=limit)
        for limit in (10_000, 200)
    )
    assert (len(listed), unlisted.intervals()) == (2**10 - 1, listed.normalised().marginal("K").intervals())
    with pytest.raises(bn.LimitError):
        len(unlisted)
