from fractions import Fraction

import pytest

from compile.errors import InputError
from compile.graphical.network import MAX_ROWS, bayesian_network
from tests.compile.graphical.support import example, theory


def families(network):
    names = [variable.name for variable in network.variables]
    return {names[node]: {names[parent] for parent in network.parents(node)} for node in network.order}


def test_the_alarm_program_gives_its_bayesian_network():
    roots = {"burglary", "earthquake", "a", "b", "c"}
    expected = {root: set() for root in roots} | {
        "alarm": roots,
        "calls(1)": {"alarm"},
        "calls(2)": {"alarm"},
    }
    assert families(bayesian_network(theory(example("basics/alarm"), simplified=True))) == expected


def test_probabilistic_rules_make_a_noisy_or_with_no_further_node():
    network = bayesian_network(theory("0.5::a. 0.5::b. 0.9::c :- a. 0.8::c :- b. 0.1::c."))
    assert families(network) == {"a": set(), "b": set(), "c": {"a", "b"}}
    assert [row[0] for row in network.rows(network.order[-1])] == list(
        map(Fraction, ["0.982", "0.91", "0.82", "0.1"])
    )


def test_a_disjunction_has_a_node_with_a_state_for_each_outcome():
    network = bayesian_network(theory("0.2::a; 0.3::b."))
    assert families(network) == {"Choice_1": set(), "a": {"Choice_1"}, "b": {"Choice_1"}}
    assert network.variables[network.order[0]].states == ("head1", "head2", "none")


def test_large_fan_in_is_split_into_few_small_tables():
    atoms = [f"p({n})" for n in range(500)]
    text = " ".join(f"0.5::{atom}." for atom in atoms) + f"any :- p(_). all :- {', '.join(atoms)}."
    network = bayesian_network(theory(text))
    assert max(map(network.row_count, network.order)) == MAX_ROWS
    assert len(network.order) <= 500 + 2 * 100
    place = {node: index for index, node in enumerate(network.order)}
    assert all(place[parent] < place[node] for node in place for parent in network.parents(node))


@pytest.mark.parametrize("text", ["0.5::a. p :- a. p :- p, a.", example("basics/smokers")])
def test_a_cyclic_program_has_none(text):
    with pytest.raises(InputError, match="depends on itself"):
        bayesian_network(theory(text))
