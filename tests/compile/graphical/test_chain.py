from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given

from compile.errors import InputError
from compile.graphical.chain import chain_graph
from tests import generate
from tests.compile.graphical.support import example, theory, true_atoms


def product(graph, factors, scope):
    """The product of the factors, with an axis for each variable of the scope."""
    axis = {variable: index for index, variable in enumerate(scope)}
    operands = [part for f in factors for part in (graph.table(f), [axis[v] for v in f.scope])]
    return np.einsum(*operands, list(axis.values()))


def distribution(text):
    own = theory(text)
    graph = chain_graph(own)
    joint = product(graph, graph.factors, range(len(graph.variables)))
    return {"".join(sorted(true_atoms(own, model))): joint[tuple(model)] for model in np.argwhere(joint)}


def test_the_twelve_rules_have_a_component_for_each_loop_and_arrows_between_them():
    graph = chain_graph(theory(example("graphical/twelve_rules")))
    names = [variable.name for variable in graph.variables]
    parts = {"".join(sorted(names[member] for member in members)) for members, _ in graph.components}
    assert parts == {"a", "bfg", "chij", "dk", "e", "l"}
    lines = {"".join(sorted(names[end] for end in line)) for line in graph.lines}
    assert lines == {"bf", "bg", "fg", "ch", "ci", "cj", "hi", "hj", "ij", "dk"}
    arrows = {names[parent] + names[child] for parent, child in graph.arrows}
    assert arrows == {"ab", "af", "bc", "bh", "bi", "bj", "cd", "ck", "el", "kl"}


def test_the_factors_of_the_twelve_rules_give_their_distribution():
    expected = {"acehij": 0.45, "achij": 0.45, "cehij": 0.05, "chij": 0.05}
    assert distribution(example("graphical/twelve_rules")) == pytest.approx(expected)


def test_and_still_do_once_something_can_start_the_first_loop():
    found = distribution(example("graphical/twelve_rules") + "0.4::s. b :- s.")
    unstarted = {"acehij": 0.27, "achij": 0.27, "cehij": 0.03, "chij": 0.03}
    started = {"abdefgkls": 0.18, "abdfgks": 0.18, "bdefgkls": 0.02, "bdfgks": 0.02}
    assert found == pytest.approx(unstarted | started)


@generate.seeded(40)
@given(generate.cases(generate.positive_cycles, generate.acyclic, evidence=False))
def test_the_factorisation_is_that_of_an_lwf_chain_graph(case):
    graph = chain_graph(theory(generate.source(case)))
    adjacent = nx.Graph([*graph.lines, *graph.arrows])
    place = {member: index for index, (members, _) in enumerate(graph.components) for member in members}
    assert all(place[parent] < place[child] for parent, child in graph.arrows)
    assert all(place[first] == place[second] for first, second in graph.lines)
    for members, factors in graph.components:
        parents = sorted({parent for parent, child in graph.arrows if child in members})
        for factor in factors:
            unmarried = (pair for pair in combinations(factor.scope, 2) if not set(pair) <= set(parents))
            assert all(adjacent.has_edge(*pair) for pair in unmarried)
        if len(parents) + len(members) <= 14:
            conditional = product(graph, factors, [*members, *parents])
            assert conditional.sum(axis=tuple(range(len(members)))) == pytest.approx(1)


@pytest.mark.parametrize("text", [r"p :- \+q. q :- \+p.", "0.5::p. :- p."])
def test_only_a_stratified_program_has_one(text):
    with pytest.raises(InputError, match="no chain graph"):
        chain_graph(theory(text))
