"""Maxima over the queries and over tables, against enumeration."""

from collections import Counter
from dataclasses import replace
from fractions import Fraction
from itertools import product
from math import log, prod
from random import Random

import numpy as np
import pytest

from backends import registry
from backends.jtree.maxima import best_sum
from backends.model import Request
from compile.errors import ImpossibleEvidence, LimitError
from compile.monitor import Monitor
from tests.backends.jtree.enumerated import programs, worlds
from tests.generate import STRATIFIED

pytestmark = pytest.mark.filterwarnings("ignore::plp.PlpWarning")


@pytest.mark.parametrize("method", [registry.module("jtree"), registry.module("sdd")], ids=["jtree", "sdd"])
def test_the_most_probable_values_and_their_bounds(method):
    possible = 0
    for program in programs(Random(0), STRATIFIED, 60, max_cycle=3):
        program = replace(program, queries=list({query.atom: query for query in program.queries}.values()))
        joint, request = Counter(), Request(program, maximised="queries")
        for outcomes, true, _ in worlds(program):
            values = tuple(int(query.atom in true) for query in program.queries)
            joint[values] += prod(program.choices[c].floats[o] for c, o in outcomes.items())
        if not (joint := +joint):
            with pytest.raises(ImpossibleEvidence):
                method.maximise(request, Monitor())
            continue
        possible += 1
        value, values, *_ = method.maximise(request, Monitor())
        assert value == pytest.approx(log(max(joint.values())), abs=1e-9)
        assert joint[tuple(values)] == pytest.approx(max(joint.values()))
        *fixed, free = method.relax(request, Monitor())(np.array([*joint, [-1] * len(values)]))
        assert fixed == pytest.approx(list(map(log, joint.values())), abs=1e-9)
        assert value - 1e-9 <= free <= log(joint.total()) + 1e-9
    assert possible >= 40


@pytest.mark.parametrize("seed", range(20))
def test_the_best_sum(seed):
    rng, numbers = Random(seed), np.random.default_rng(seed)
    sizes = [rng.randint(1, 3) for _ in range(rng.randint(3, 6))]
    scopes = [rng.sample(range(len(sizes)), rng.randint(0, 3)) for _ in range(seed % 8)]
    tables = [np.asarray(numbers.normal(size=[sizes[v] for v in scope])) for scope in scopes]
    for table in tables:
        if table.size > 3:
            table.flat[0] = -np.inf

    def score(values):
        return sum(
            table[tuple(values[v] for v in scope)] for scope, table in zip(scopes, tables, strict=True)
        )

    values = best_sum(sizes, scopes, tables, Monitor())
    assert score(values) == pytest.approx(max(map(score, product(*map(range, sizes)))))


def test_the_best_sum_of_fractions_loses_nothing():
    tables = [np.array([[0, 1], [2, 1]], object) * Fraction(1, 10**30) + 1, np.array([10**20] * 2, object)]
    assert best_sum([2, 2], [[0, 1], [1]], tables, Monitor()).tolist() == [1, 0]


def test_a_wide_sum_is_refused():
    scopes = [(a, b) for a in range(60) for b in range(a)]
    with pytest.raises(LimitError, match="width 59"):
        best_sum([2] * 60, scopes, [np.zeros((2, 2))] * len(scopes), Monitor())
