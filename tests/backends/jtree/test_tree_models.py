"""The junction tree's models against enumeration, on every path that a run can take."""

import pickle
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from math import log, prod
from random import Random

import numpy as np
import pytest

from backends.jtree.backend import build, maximise
from backends.model import UNMADE, Evaluation, Request
from compile.errors import ImpossibleEvidence
from compile.monitor import Monitor
from compile.program.ground import Distribution
from tests.backends.jtree.enumerated import agrees, programs, worlds
from tests.generate import STRATIFIED, UNSTRATIFIED

pytestmark = pytest.mark.filterwarnings("ignore::plp.PlpWarning")


def refuse(*_):
    raise FloatingPointError


PATHS = {
    "usual": {},
    "large tables": {f"{module}.SMALL": 1 for module in ("schedule", "propagation")},
    "stacks": {"schedule.FULL_STACK": 0},
    "signed": {"fallbacks.UNSIGNED_COST": 0, "fallbacks.UNSIGNED_ALLOWANCE": 0},
    "logarithms": {"propagation.Numbers.rescale": refuse},
    "rationals": {
        "fallbacks.UNSIGNED_COST": 0,
        "fallbacks.UNSIGNED_ALLOWANCE": 0,
        "fallbacks.RATIONAL_COST": 0,
    }
    | {"propagation.Numbers.rescale": refuse},
}
PATHS["long floats"] = PATHS["rationals"] | {"model.BITS_FOR_A_WEIGHT": 100}
PATHS["large and signed"] = PATHS["large tables"] | PATHS["signed"]
PATHS["large logarithms"] = PATHS["large tables"] | PATHS["logarithms"]


@pytest.fixture
def rng(request, monkeypatch):
    for name, value in PATHS[request.param].items():
        monkeypatch.setattr(f"backends.jtree.{name}", value)
    return Random(request.param)


def made(program, outcomes, true):
    """The outcomes as a model gives them."""
    found = [UNMADE] * len(program.choices)
    for rule in program.rules:
        if rule.choice is not None and all((abs(literal) in true) == (literal > 0) for literal in rule.body):
            found[rule.choice] = outcomes[rule.choice]
    return tuple(found)


def random_choices(rng, program):
    """Other probabilities, of which some are 0."""
    rows = [[rng.choice([0, 1, 2, 3, 5, 7]) for _ in chances.floats] for chances in program.choices]
    return [Distribution([Fraction(share, sum(row) or 1) for share in row[:-1]]) for row in rows]


def weights_of(choices):
    return [weight for chances in choices for weight in chances.floats]


def expected_row(program, table, choices, evidence, adjoint):
    """The answers, the evidence's probability and, for each choice, the slope of each outcome."""
    chances = [np.array(own.floats) for own in choices]
    totals = np.zeros(1 + len(program.queries))
    slopes = [np.zeros((len(own), len(totals))) for own in chances]
    for outcomes, true, possible in table:
        if agrees(true, possible, evidence):
            holds = np.array([1, *(query.atom in true for query in program.queries)])
            totals += holds * prod(chances[c][o] for c, o in outcomes.items())
            for choice, outcome in outcomes.items():
                slopes[choice][outcome] += holds * prod(
                    chances[c][o] for c, o in outcomes.items() if c != choice
                )
    if not totals[0]:
        return None
    answers = totals[1:] / totals[0]
    return (
        answers,
        totals[0],
        [own @ [adjoint[1] - adjoint[0] @ answers, *adjoint[0]] / totals[0] for own in slopes],
    )


@pytest.mark.parametrize("rng", PATHS, indirect=True)
def test_answers_and_gradients_of_a_batch(rng):
    possible_rows = 0
    for program in programs(rng, STRATIFIED * 2 + UNSTRATIFIED[:2], 14):
        atoms = [rng.randint(1, program.atom_count) for _ in range(2)]
        model = pickle.loads(pickle.dumps(build(Request(program, observable=atoms, varying=True), Monitor())))
        table, rows = list(worlds(program)), [random_choices(rng, program) for _ in range(3)]
        weights = np.array([weights_of(choices) for choices in rows])
        evidence = np.array([[rng.choice([-1, -1, 0, 1]) for _ in atoms] for _ in rows], np.int8)
        pulls = np.array([[rng.uniform(-2, 2) for _ in range(1 + len(program.queries))] for _ in rows])
        found = model.evaluate(weights, evidence)
        gradient = model.gradient(weights, evidence, Evaluation(pulls[:, 1:], pulls[:, 0]))
        for row, choices in enumerate(rows):
            seen = list(zip(atoms, evidence[row], strict=True))
            if not (expected := expected_row(program, table, choices, seen, (pulls[row, 1:], pulls[row, 0]))):
                assert found.log_evidence[row] == -np.inf
                assert np.isnan(found.probabilities[row]).all() and np.isnan(gradient[row]).all()
                with pytest.raises(ImpossibleEvidence):
                    model.marginals(choices, evidence[row], False)
                continue
            possible_rows += 1
            assert found.probabilities[row] == pytest.approx(expected[0], rel=1e-9, abs=0)
            assert found.log_evidence[row] == pytest.approx(log(expected[1]), abs=1e-9)
            for exact in (False, True):
                answers = [float(m.probability) for m in model.marginals(choices, evidence[row], exact)]
                assert answers == pytest.approx(expected[0], rel=1e-9, abs=0)
            own = np.split(gradient[row], program.choice_table.weights.offsets[1:-1])
            for slopes, right in zip(own, expected[2], strict=False):
                assert slopes - slopes[-1] == pytest.approx(right - right[-1], abs=1e-8)
    assert possible_rows >= 15


def joint(program):
    """The probability of each world as a model gives it, with the evidence."""
    found = Counter()
    for outcomes, true, _ in worlds(program):
        found[made(program, outcomes, true)] += prod(
            program.choices[c].floats[o] for c, o in outcomes.items()
        )
    return +found


@pytest.mark.parametrize("rng", ["usual", "large tables"], indirect=True)
def test_best_worlds_and_samples(rng):
    random, draws, possible = np.random.default_rng(0), 1_000, 0
    for program in programs(rng, STRATIFIED, 30, max_cycle=3):
        model = pickle.loads(pickle.dumps(build(Request(program, sampled=True), Monitor())))
        inputs, expected = (
            (np.array([weights_of(program.choices)]), np.zeros((1, 0), np.int8)),
            joint(program),
        )
        if not expected:
            with pytest.raises(ImpossibleEvidence):
                maximise(Request(program, maximised="choices"), Monitor())
            continue
        possible += 1
        best = maximise(Request(program, maximised="choices"), Monitor())
        assert best.value == pytest.approx(log(max(expected.values())), abs=1e-9)
        assert expected[tuple(best.values)] == pytest.approx(max(expected.values()))
        counts = Counter(map(tuple, model.sample(*inputs, draws, random).tolist()))
        assert counts.keys() <= expected.keys()
        for world, weight in expected.items():
            mean = draws * weight / expected.total()
            assert abs(counts[world] - mean) <= 5 * mean**0.5 + 3
    assert possible >= 20


def test_one_row_serves_for_many_and_chunks_change_nothing(monkeypatch):
    (program,) = programs(rng := Random(1), STRATIFIED[2:3], 1)
    program = replace(program, evidence=())
    model = build(Request(program, observable=[program.queries[0].atom], varying=True), Monitor())
    weights = np.array([weights_of(program.choices)])
    evidence = np.array([[rng.randint(-1, 1)] for _ in range(7)], np.int8)
    adjoint = Evaluation(np.ones((1, len(program.queries))), np.ones(1))
    expected = (
        *model.evaluate(weights.repeat(7, 0), evidence),
        model.gradient(weights.repeat(7, 0), evidence, adjoint),
    )
    monkeypatch.setattr("backends.jtree.model.CHUNK_ENTRIES", 1)
    found = *model.evaluate(weights, evidence), model.gradient(weights, evidence, adjoint)
    for one, other in zip(found, expected, strict=True):
        np.testing.assert_allclose(one, other, atol=1e-12)
