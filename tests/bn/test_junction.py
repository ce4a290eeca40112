"""Any valid junction tree passes: these check the definitions, with networkx."""

import random

import networkx as nx
import pytest

import bn


def some_network(seed):
    rng = random.Random(seed)
    names = [f"v{i}" for i in range(rng.randint(1, 25))]
    families = [
        bn.Family(name, rng.sample(names[:at], min(at, rng.randint(0, 3))), {...: 1})
        for at, name in enumerate(names)
    ]
    return bn.BeliefNetwork({name: ["0", "1"] for name in names}, families)


@pytest.mark.parametrize("seed", range(40))
def test_cliques_of_a_triangulated_moral_graph_in_running_intersection_order(seed):
    network = some_network(seed)
    tree = network.junction_tree()
    moral, chordal = nx.Graph(network.moral_graph()), nx.Graph(tree.graph())
    assert nx.utils.graphs_equal(moral, nx.moral_graph(nx.DiGraph(network.dag).reverse()))
    assert nx.is_chordal(chordal)
    assert all(chordal.has_edge(*edge) for edge in moral.edges)
    assert sorted(map(sorted, tree.cliques)) == sorted(map(sorted, nx.find_cliques(chordal)))
    for start in tree.cliques:
        order = [set(clique) for clique in tree.order(start)]
        assert (order[0], len(order)) == (set(start), len(tree.cliques))
        for at in range(1, len(order)):
            assert any(order[at] & set().union(*order[:at]) <= earlier for earlier in order[:at])


def test_a_loop_is_closed_between_its_small_variables():
    variables = {
        name: list(map(str, range(size))) for name, size in zip("ABCDE", [2, 30, 30, 2, 2], strict=True)
    }
    dag = {"A": [], "B": ["A"], "D": ["B"], "C": ["A"], "E": ["C", "D"]}
    network = bn.BeliefNetwork(variables, [bn.Family(node, dag[node], {...: 1}) for node in dag])
    assert not any({"B", "C"} <= set(clique) for clique in network.junction_tree().cliques)
