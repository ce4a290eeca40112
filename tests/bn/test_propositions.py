"""The paper's definitions and propositions, on random assignments and networks."""

import random
from functools import reduce
from itertools import pairwise
from math import prod

import pytest

import bn
from bn.graphs.dag import topological_order
from tests.bn import reference as ref
from tests.bn.generate import SEEDS, sample, some_assignment, some_variables

seeded = pytest.mark.parametrize("seed", SEEDS[:60])


def scopes(rng, variables, count):
    return [rng.sample(list(variables), rng.randint(1, 3)) for _ in range(count)]


def pair(seed):
    rng = random.Random(seed)
    variables = some_variables(rng, 4)
    return variables, *(some_assignment(rng, variables, names, 6) for names in scopes(rng, variables, 2))


def joint_of(seed):
    network = sample(seed).network
    return bn.BasicAssignment(network.variables, ref.stated(sample(seed).joint, list(network.variables)))


def composed(m, scopes):
    return reduce(bn.BasicAssignment.compose, [m.marginal(*names) for names in scopes])


@seeded
def test_composition_and_combination_follow_their_definitions(seed):
    variables, m1, m2 = pair(seed)
    assert ref.of(m1.compose(m2)) == ref.compose(ref.of(m1), ref.of(m2), variables)
    if expected := ref.combine(ref.of(m1), ref.of(m2)):
        assert ref.of(m1.combine(m2)) == expected
    else:
        assert m1.conflict(m2) == 1


@seeded
def test_proposition_1(seed):
    _, m1, m2 = pair(seed)
    assert sum(m1.compose(m2).masses.values()) == 1
    assert m1.compose(m2).marginal(*m1.variables) == m1
    shared = [name for name in m1.variables if name in m2.variables]
    consistent = not shared or m1.marginal(*shared) == m2.marginal(*shared)
    assert (m1.compose(m2) == m2.compose(m1)) == consistent
    repaired = m1.compose(m2).marginal(*m2.variables)
    assert m1.compose(repaired) == repaired.compose(m1)


def test_proposition_2_holds_with_its_condition_and_fails_without():
    held = failed = 0
    for seed in range(600):
        rng = random.Random(seed)
        variables = some_variables(rng, 4)
        k1, k2, k3 = scopes(rng, variables, 3)
        k2 = sorted({*k2, *(set(k1) & set(k3))})
        m1, m2, m3 = (some_assignment(rng, variables, k, n) for k, n in [(k1, 2), (k2, 9), (k3, 5)])
        shared = set(k1) & set(k2)
        associative = m1.compose(m2).compose(m3) == m1.compose(m2.compose(m3))
        if ref.marginal(ref.of(m1), shared).keys() <= ref.marginal(ref.of(m2), shared).keys():
            assert associative, seed
            held += bool(shared)
        else:
            failed += not associative
    assert held > 30
    assert failed > 30


@seeded
def test_proposition_3(seed):
    m, dag = joint_of(seed), sample(seed).network.dag
    names = list(m.variables)
    chain = {name: names[max(0, at - 1) : at] for at, name in enumerate(names)}
    for graph in dag, chain, dict.fromkeys(names, ()):
        closed_form = composed(m, [(*graph[node], node) for node in topological_order(graph)])
        assert m.factorises(graph) == (closed_form == m)
    assert m.factorises(dag)


@seeded
def test_proposition_4(seed):
    m, tree = joint_of(seed), sample(seed).network.junction_tree()
    for clique in tree.cliques:
        assert m.is_decomposable(tree.order(clique))
        assert composed(m, tree.order(clique)) == m
    path = [*pairwise(m.variables)]
    assert m.is_decomposable(path) == (composed(m, path) == m)


def test_the_samples_reach_the_hard_cases():
    def has_non_product(joint):
        names = ref.scope(joint)
        return any(len(focal) < prod(len(ref.project(focal, [n])) for n in names) for focal in joint)

    def needs_fill_in(network):
        return network.junction_tree().graph() != network.moral_graph()

    samples = [sample(seed) for seed in SEEDS]
    assert sum(has_non_product(s.joint) for s in samples) > 60
    assert sum(any(s.case_b.values()) for s in samples) > 30
    assert sum(needs_fill_in(s.network) for s in samples) > 10
    assert not all(joint_of(seed).factorises(dict.fromkeys(sample(seed).case_b, ())) for seed in SEEDS)
