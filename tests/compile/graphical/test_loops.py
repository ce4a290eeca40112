from itertools import combinations

import networkx as nx
import pytest

from compile.graphical.loops import loops


@pytest.mark.parametrize("seed", range(60))
def test_each_strongly_connected_set_comes_once(seed):
    graph = nx.gnp_random_graph(7, 0.15 + seed / 150, seed, directed=True)
    graph.add_edge(seed % 7, seed % 7)
    subsets = (list(nodes) for size in range(1, 8) for nodes in combinations(graph, size))
    expected = [s for s in subsets if (part := graph.subgraph(s)).edges and nx.is_strongly_connected(part)]
    assert sorted(loops(nx.to_dict_of_lists(graph))) == sorted(expected)


def test_a_long_ring_takes_linear_work():
    size, work = 20_000, []
    assert list(loops({n: [(n + 1) % size] for n in range(size)}, work.append)) == [list(range(size))]
    assert sum(work) <= 4 * size
