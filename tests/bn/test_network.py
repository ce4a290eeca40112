"""The forms of a family, joint priors, the limits, and the published example."""

import random
import subprocess
import sys
from fractions import Fraction as F
from itertools import product
from pathlib import Path

import pytest

import bn
from tests.bn import reference as ref
from tests.bn.generate import some_assignment

PROGRAMS = Path(__file__).parents[2] / "programs" / "belief"
BITS = ["0", "1"]
UNSURE = {"0": "1/2", "1": "1/4", ...: "1/4"}


def fan_in(count, expansion):
    parents = [f"P{i}" for i in range(count)]
    child = bn.Rows("C", parents, dict.fromkeys(product(BITS, repeat=count), UNSURE), expansion)
    roots = [bn.Family(name, [], UNSURE) for name in parents]
    return bn.BeliefNetwork(dict.fromkeys([*parents, "C"], BITS), [*roots, child])


def test_the_captains_problem_has_the_published_masses():
    arrival = bn.load(PROGRAMS / "captain.json").marginal("A", exact=True)
    assert len(arrival) == 21
    assert (arrival.mass("0"), arrival.mass(["0", "1"])) == (F("0.0432"), F("0.15768"))


@pytest.mark.parametrize(("expansion", "sizes"), [("ballooning", [15, 129, 7179]), ("boxed", [9, 27, 81])])
def test_the_sizes_of_expansions(expansion, sizes):
    assert [max(fan_in(count, expansion).decompose().sizes().values()) for count in (1, 2, 3)] == sizes


def test_ballooning_gives_the_row_back_and_boxes_are_no_tighter():
    def given_parents(expansion):
        return fan_in(2, expansion).condition({"P0": "0", "P1": "1"}, "dempster", exact=True)["C"]

    assert given_parents("ballooning") == bn.BasicAssignment({"C": BITS}, UNSURE)
    assert given_parents("boxed").belief("0") < F(1, 2)


def test_a_large_expansion_is_refused_with_its_clique_and_remedy():
    with pytest.raises(bn.LimitError, match=r"node C: clique \{P0, P1, P2, P3, C\}: room for 43,.*boxed"):
        fan_in(4, "ballooning").decompose()
    assert fan_in(4, "ballooning").marginal("P0").belief("0") == 0.5


def test_the_limit_counts_the_focal_sets_of_all_cliques():
    network = bn.load(PROGRAMS / "captain.json")
    needed = sum(network.decompose().sizes().values())
    assert sum(network.decompose(limit=needed).sizes().values()) == needed
    with pytest.raises(bn.LimitError, match=r"clique .* --limit"):
        network.decompose(limit=needed - 1)


def test_wide_frames_and_wide_sets_are_refused():
    with pytest.raises(bn.LimitError, match="33,554,432 configurations"):
        bn.BasicAssignment({f"v{i}": BITS for i in range(25)}, {...: 1})
    with pytest.raises(bn.LimitError, match="the limit is 100;"):
        bn.BasicAssignment({f"v{i}": BITS for i in range(20)}, {...: 1}, limit=100)


@pytest.mark.parametrize("seed", range(10))
def test_a_joint_prior_is_composed_with_the_other_families(seed):
    variables = {"P0": BITS, "P1": BITS, "C": BITS, "new(a,b)": ["true", "false"]}
    prior = some_assignment(random.Random(seed), variables | {"P1": BITS[::-1]}, ["P1", "new(a,b)", "P0"])
    row = ref.of(bn.BasicAssignment({"C": BITS}, UNSURE))
    parent_sets = ref.marginal(ref.of(prior), ["P0", "P1"])
    family = ref.expand_rows(dict.fromkeys(ref.space(variables, ["P0", "P1"]), row), parent_sets, False)
    network = fan_in(2, "ballooning").with_prior(prior)
    assert ref.of(network.marginal(*variables, exact=True)) == ref.compose(ref.of(prior), family, variables)


def test_a_prior_must_fit_the_roots():
    network, vacuous = (
        fan_in(2, "boxed"),
        bn.BasicAssignment(dict.fromkeys(["P0", "P1", "C"], BITS), {...: 1}),
    )
    with pytest.raises(bn.BeliefError, match="node C: a prior is for roots"):
        network.with_prior(vacuous)
    with pytest.raises(bn.BeliefError, match="must cover P1 too"):
        network.with_prior(vacuous.marginal("P0", "P1")).with_prior(vacuous.marginal("P0"))


def test_discounting_moves_mass_to_the_whole_frame():
    season = bn.load_bif(PROGRAMS / "lawn.bif", discount=0.1).marginal("Season", exact=True)
    assert list(season.masses.values()) == [F("0.54"), F("0.36"), F("0.1")]
    with pytest.raises(bn.BeliefError, match="discount rate"):
        bn.load_bif(PROGRAMS / "lawn.bif", discount=2)


def test_results_display_in_a_notebook():
    network = bn.load(PROGRAMS / "alarm.json")
    bounds = network.condition({"Call": "yes"}, "fagin-halpern")
    for thing in network, network.decompose(), network.condition(), bounds, bounds["Burglary"]:
        assert thing._repr_html_().startswith("<table")
        assert "Burglary" in thing._repr_html_()


def test_importing_the_package_loads_nothing_heavy():
    heavy = {"plp", "backends", "numpy", "networkx", "matplotlib", "lark", "rich", "graphviz"}
    loaded = subprocess.check_output([sys.executable, "-c", "import bn, sys; print(*sys.modules)"], text=True)
    assert not heavy & set(loaded.split())
