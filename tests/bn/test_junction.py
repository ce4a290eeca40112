"""Any valid junction tree passes: these check the definitions, with networkx."""

import random
from itertools import combinations

import networkx as nx
import pytest

import bn
from bn.graphs.triangulation import eliminate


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


@pytest.mark.parametrize("seed", range(10))
def test_each_elimination_adds_the_fewest_edges(seed):
    moral = some_network(seed).moral_graph()
    graph = nx.Graph(moral)

    def fill_in(node):
        return [pair for pair in combinations(graph[node], 2) if not graph.has_edge(*pair)]

    for node, neighbours in eliminate(moral, dict.fromkeys(moral, 2)):
        assert neighbours == set(graph[node])
        assert len(fill_in(node)) == min(len(fill_in(other)) for other in graph)
        graph.add_edges_from(fill_in(node))
        graph.remove_node(node)
    assert not graph
