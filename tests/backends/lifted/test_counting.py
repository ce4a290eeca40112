from decimal import Decimal
from fractions import Fraction

import pytest

from backends.lifted.counting import probabilities
from backends.lifted.requirements import Node, Requirements
from compile.monitor import Monitor

CHANCE = Fraction(999, 1000)
LENGTH = 500


class CountedReads(list):
    reads = 0

    def __getitem__(self, index):
        self.reads += 1
        return super().__getitem__(index)


def interleaved_chains():
    return [Node(CHANCE, (n - 2,) if n >= 2 else ()) for n in range(2 * LENGTH)]


def ladder():
    return interleaved_chains() + [Node(CHANCE, (2 * n, 2 * n + 1)) for n in range(LENGTH)]


def ladders_on_one_rail():
    rails = [Node(CHANCE, (max(0, n - 3),) if n else ()) for n in range(3 * LENGTH)]
    return rails + [Node(CHANCE, (3 * n, 3 * n + side)) for n in range(LENGTH) for side in (1, 2)]


def diamonds():
    return [Node(CHANCE, (n // 2 * 2 - 2, n // 2 * 2 - 1) if n >= 2 else ()) for n in range(2 * LENGTH)]


@pytest.mark.parametrize("shape", [interleaved_chains, ladder, ladders_on_one_rail, diamonds])
def test_asking_about_every_node_takes_linear_work(shape):
    nodes, below = CountedReads(shape()), []
    found = probabilities(Requirements(nodes, {}, 0), range(len(nodes)), [], False, Monitor())
    assert nodes.reads < 20 * len(nodes)
    for index, node in enumerate(nodes):
        below.append({index}.union(*(below[part] for part in node.parts)))
        assert found[index] == pytest.approx(float(CHANCE) ** len(below[index]), rel=1e-12)


def test_a_product_recovers_from_being_smaller_than_any_float():
    tiny = Fraction(1, 10**400)
    nodes = [Node(Fraction(1, 2)), Node(Fraction(1, 2), (0,)), Node(tiny, (0,)), Node(Fraction(1, 4), (0,))]
    found = probabilities(Requirements(nodes, {}, 0), [1, 2, 3], [], False, Monitor())
    assert found == {1: 0.25, 2: Decimal("5e-401"), 3: 0.125}
