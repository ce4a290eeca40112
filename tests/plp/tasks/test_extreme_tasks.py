"""The public tasks against exact enumeration, with labels from 1e-30 to 1 − 1e-15, mostly on cycles.

`test_decision.py` and `learning/test_extreme_labels.py` do the same for strategies and for learning.
"""

from collections import Counter
from fractions import Fraction
from functools import cache
from math import prod
from random import Random

import numpy as np
import pytest

import plp
from backends.numbers import logarithm
from tests import generate, oracle
from tests.backends.test_extremes import force_signs
from tests.generate import EFFORT, STRATIFIED, nonlinear_cycle, show_atom, show_goal, source
from tests.plp.tasks import reference

pytestmark = pytest.mark.filterwarnings("ignore::plp.PlpWarning")

COUNT = 12 * EFFORT


@pytest.fixture(params=["auto", "sdd", "sweep", "jtree", "jtree with signs"])
def backend(request, monkeypatch):
    if request.param.endswith("signs"):
        force_signs(monkeypatch)
    return request.param.split()[0]


@cache
def examples():
    """Ground cases, each with its worlds that fit the evidence. That is mostly very improbable."""
    found, rng = [], Random(0)
    while len(found) < COUNT:
        case = generate.random_case(rng, rng.choice([nonlinear_cycle, rng.choice(STRATIFIED)]))
        case = generate.extreme(case._replace(clauses=tuple(oracle.ground(case.clauses))), rng)
        worlds = [pair for pair in reference.worlds(case.clauses) if oracle.holds(case.evidence, pair[1])]
        if worlds and (case.evidence or rng.random() < 0.2):
            found.append((case, worlds))
    return found


def weight(case, outcomes):
    return prod((reference.chances(case.clauses[n])[o] for n, o in outcomes.items()), start=Fraction(1))


def joint(case, worlds):
    found = Counter()
    for outcomes, model in worlds:
        found[tuple(oracle.holds(query, model) for query in case.queries)] += weight(case, outcomes)
    return found


def marginals(case, worlds):
    """By name, and the probability of the evidence."""
    weights = joint(case, worlds)
    return {
        show_goal(query): sum(w for values, w in weights.items() if values[n]) / weights.total()
        for n, query in enumerate(case.queries)
    }, weights.total()


def close(number):
    return pytest.approx(float(number), rel=1e-8, abs=0)


@pytest.mark.parametrize("task", [plp.query, plp.explain])
def test_the_probabilities(task, backend):
    for case, worlds in examples():
        found = reference.solve(task, source(case), backend)
        for name, expected in marginals(case, worlds)[0].items():
            assert found[name].probability == close(expected), source(case)


def test_the_best_values(backend):
    for case, worlds in examples():
        found, weights = reference.solve(plp.map, source(case), backend), joint(case, worlds)
        best = max(weights.values())
        assert found.log_probability == pytest.approx(logarithm(best), abs=1e-9), source(case)
        assert float(weights[reference.values(case, found.world)] / best) == close(1), source(case)


@pytest.mark.parametrize("backend", reference.BACKENDS)
def test_the_best_world_and_the_samples(backend):
    for case, worlds in (pair for pair in examples() if reference.is_taken_by(backend, pair[0])):
        best, _ = reference.best_worlds(case, reference.relevant(case))
        found = reference.solve(plp.mpe, source(case), backend, exact=True)
        assert float(found.probability / best) == close(1), source(case)
        assert found.log_probability == pytest.approx(logarithm(best), abs=1e-9), source(case)
        weights = joint(case, worlds)
        for world in reference.solve(plp.sample, source(case), backend, n=20, seed=0):
            assert weights[reference.values(case, world)] > 1e-5 * weights.total(), source(case)


def test_a_compiled_row_and_its_gradient(backend):
    """The model is compiled with even chances and no evidence. The row brings both."""
    for case, worlds in examples():
        clauses = [c._replace(chances=(0.5,)) if len(c.chances) == 1 else c for c in case.clauses]
        seen = {show_atom(atom): sign for atom, sign in case.evidence}
        text = source(case._replace(clauses=clauses, evidence=()))
        model = plp.compile(plp.parse(text), observable=list(seen), backend=backend)
        singles = {
            n: p.line - 1 for n, p in enumerate(model.parameters) if clauses[p.line - 1].chances == (0.5,)
        }
        row = np.array([[float(parameter.probability) for parameter in model.parameters]])
        clauses = list(case.clauses)
        for column, number in singles.items():
            row[0, column] = clauses[number].chances[0]
            clauses[number] = clauses[number]._replace(chances=(Fraction(row[0, column]),))
        case = case._replace(clauses=tuple(clauses))
        batch, (expected, total) = model.evaluate(row, seen or None), marginals(case, worlds)
        assert batch.log_evidence[0] == pytest.approx(logarithm(total), abs=1e-9), source(case)
        assert list(batch.probabilities[0]) == [close(expected[name]) for name in model.queries], source(case)
        (slopes,) = batch.gradient({show_goal(case.queries[0]): 1})
        for column, number in singles.items():
            slope, size = derivative(case, worlds, number)
            assert slopes[column] == pytest.approx(float(slope), rel=1e-7, abs=1e-7 * size), source(case)


def test_the_slopes_of_a_tiny_answer_are_not_lost_beside_a_steep_one(backend):
    program = plp.parse(
        """4e-30::b :- a. 0.999999999991::c :- b. d :- c. 0.5::e :- d. 0.999999999999999::a :- e.
        0.999999999991::d :- c, a. 2e-12::d :- d, a. 0.999999999997::e. 0.999999999999999::d. query(b)."""
    )
    model = plp.compile(program, observable=["d", "e"], backend=backend)
    (slopes,) = model.evaluate(None, {"d": 1, "e": 1}).gradient({"b": 1})
    by_head = {parameter.head: slope for parameter, slope in zip(model.parameters, slopes, strict=True)}
    assert (by_head["b"], by_head["a"]) == (close(1), close(4e-30))


def derivative(case, worlds, number):
    """Of the first query in a clause's one probability, and the size of the terms that it is the sum of."""
    answers, total = marginals(case, worlds)
    answer, terms = answers[show_goal(case.queries[0])], Counter()
    for outcomes, model in worlds:
        others = weight(case, {n: outcome for n, outcome in outcomes.items() if n != number})
        holds = oracle.holds(case.queries[0], model)
        terms[outcomes[number]] += others * (holds - answer) / total
        terms["size"] += others * (holds + answer) / total
    return terms[0] - terms[reference.NONE], float(terms["size"])
