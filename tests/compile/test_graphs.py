"""Strong components against networkx, and decompositions against their definition."""

import sys
from itertools import combinations

import networkx as nx
import pytest

from compile.graphs.components import strong_components
from compile.graphs.decomposition import ROOT, boolean_cost, decompose
from compile.graphs.orders import adjacency, candidate_orders


@pytest.mark.parametrize("seed", range(20))
def test_components_are_those_of_networkx_from_the_bottom_up(seed):
    graph = nx.gnm_random_graph(25, 10 + 2 * seed, seed, directed=True)
    found = list(strong_components(graph, graph.successors))
    assert sorted(map(sorted, found)) == sorted(map(sorted, nx.strongly_connected_components(graph)))
    place = {node: index for index, component in enumerate(found) for node in component}
    assert all(place[u] >= place[v] for u, v in graph.edges)


def test_depth_is_harmless():
    assert len(list(strong_components([50_000], lambda n: [n - 1] if n else []))) == 50_001


@pytest.mark.parametrize("seed", range(10))
def test_a_decomposition_has_the_width_and_the_tree_of_its_order(seed):
    graph = nx.gnm_random_graph(30, 15 + 12 * seed, seed)
    decomposition = decompose(30, graph.edges, patience=100)
    widths = []
    for vertex in decomposition.order:
        later = list(graph[vertex])
        assert decomposition.parent[vertex] == min(later, key=decomposition.order.index, default=ROOT)
        graph.add_edges_from(combinations(later, 2))
        graph.remove_node(vertex)
        widths.append(len(later))
    assert (len(graph), decomposition.width) == (0, max(widths))


@pytest.mark.parametrize("graph", [nx.star_graph(600), nx.empty_graph(3), nx.complete_graph(70)], ids=len)
def test_every_candidate_orders_every_vertex(graph):
    edges = list(graph.edges)
    orders = list(candidate_orders(adjacency(len(graph), edges), edges, boolean_cost))
    assert orders and all(sorted(order) == list(graph) for order in orders)


def test_a_lattice_is_swept_and_the_search_is_repeatable():
    lattice = nx.convert_node_labels_to_integers(nx.strong_product(nx.path_graph(16), nx.path_graph(16)))
    first, second = (decompose(256, lattice.edges) for _ in range(2))
    assert first == second
    assert first.width <= 21 < decompose(256, lattice.edges, patience=0).width


def test_orders_are_as_good_without_goatd(monkeypatch):
    graphs = [nx.gnm_random_graph(60, 120, 0), nx.convert_node_labels_to_integers(nx.grid_2d_graph(9, 9))]
    widths = [decompose(len(graph), graph.edges, patience=100).width for graph in graphs]
    monkeypatch.setitem(sys.modules, "goatd", None)
    for graph, width in zip(graphs, widths, strict=True):
        assert decompose(len(graph), graph.edges, patience=100).width <= width + 1
    assert decompose(200, nx.random_labeled_tree(200, seed=0).edges, patience=0).width == 1


def test_the_last_vertices_follow_all_others():
    graph, last = nx.gnm_random_graph(30, 50, 0), {3, 4, 17}
    assert set(decompose(30, graph.edges, patience=100, last=last).order[-3:]) == last
