"""One suite for every method's compiled model, against a list of all total choices."""

import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from fractions import Fraction
from itertools import product
from math import log, prod

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import plp
from backends import planner, registry
from backends.circuit.model import CircuitModel
from backends.model import UNMADE, UNOBSERVED, Evaluation, Request
from compile.errors import ImpossibleEvidence
from compile.monitor import Monitor
from compile.program.ground import Distribution, Query
from compile.program.structure import is_stratified
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions
from tests import generate, oracle
from tests.backends.test_agreement import check
from tests.backends.ways import FAVOURED, VTREES, forced
from tests.generate import STRATIFIED, UNSTRATIFIED, cases, seeded

MAX_WORLDS = 600
WITH_UNDEFINED = ["jtree", "clingo", *VTREES]
ALL = [*WITH_UNDEFINED, "sweep", *FAVOURED]

pytestmark = pytest.mark.filterwarnings("ignore::plp.PlpWarning")
randoms = st.randoms(use_true_random=True)


class Listed:
    """Every total choice of a ground program, with its well-founded model."""

    def __init__(self, program, observable):
        self.program, self.observable = program, observable
        self.starts = program.choice_table.weights.offsets
        sizes = [len(d.floats) if c in program.used_choices else 1 for c, d in enumerate(program.choices)]
        assume(prod(sizes) <= MAX_WORLDS)
        self.models = {picks: self.model(picks) for picks in product(*map(range, sizes))}

    def model(self, picks):
        rules = [
            ((*r.heads, 0)[0 if r.choice is None else picks[r.choice]], r.body) for r in self.program.rules
        ]
        return oracle.well_founded([(head, [(abs(b), b > 0) for b in body]) for head, body in rules])

    def possible(self, evidence):
        seen = [(e.atom, e.value) for e in self.program.evidence]
        seen += [
            (atom, bool(v)) for atom, v in zip(self.observable, evidence, strict=True) if v != UNOBSERVED
        ]
        return {picks: m for picks, m in self.models.items() if oracle.value(seen, *m) == oracle.TRUE}

    def weight(self, picks, weights):
        return prod(
            weights[self.starts[c] + picks[c]] for c in self.program.used_choices if picks[c] != UNMADE
        )

    def sums(self, weights, evidence):
        """The weight of the evidence, and for each query its weights where it is true and where undefined."""
        found = [(self.weight(picks, weights), *model) for picks, model in self.possible(evidence).items()]
        atoms = [query.atom for query in self.program.queries]
        true = [sum(w for w, holds, _ in found if atom in holds) for atom in atoms]
        undefined = [sum(w for w, holds, may in found if atom in may - holds) for atom in atoms]
        return sum(w for w, _, _ in found), true, undefined

    def worlds(self, weights, evidence):
        """The probability of each tuple of outcomes, in which a choice with no true body is unmade."""
        found = {}
        for picks, (true, _) in self.possible(evidence).items():
            made = {r.choice for r in self.program.rules if all((abs(b) in true) == (b > 0) for b in r.body)}
            world = tuple(pick if choice in made else UNMADE for choice, pick in enumerate(picks))
            found[world] = self.weight(world, weights)
        return {world: weight for world, weight in found.items() if weight}


def compiled(way, case, random, sampled=False):
    program = ground(plp.parse(generate.source(case)), GroundingOptions(keep_choices=True))
    atoms = sorted(program.definitions)
    observable = random.choices(atoms, k=2 * bool(atoms) * (not sampled or way != "independence"))
    request = Request(program, observable=observable, varying=True, sampled=sampled)
    listed = Listed(program, observable)
    with forced(way) as backend:
        return pickle.loads(pickle.dumps(planner.build(request, Monitor(), backend))), listed


def random_choices(program, random):
    """Some outcomes have probability 0."""
    shares = [[random.choice([0, 1, 2, 3, 5]) for _ in chances.floats] for chances in program.choices]
    return [Distribution(Fraction(share, sum(row) or 1) for share in row[:-1]) for row in shares]


def columns(choices):
    return [p for chances in choices for p in (*chances.probabilities, chances.rest)]


def random_rows(listed, random, count):
    choices = [random_choices(listed.program, random) for _ in range(count)]
    evidence = [[random.choice([UNOBSERVED, UNOBSERVED, 0, 1]) for _ in listed.observable] for _ in choices]
    return choices, np.array([columns(row) for row in choices], float), np.array(evidence, np.int8)


def check_answers(model, listed, random):
    choices, weights, evidence = random_rows(listed, random, 5)
    batch = model.evaluate(weights, evidence)
    for row in range(5):
        total, true, undefined = listed.sums(columns(choices[row]), evidence[row])
        if not total:
            assert batch.log_evidence[row] == -np.inf and np.isnan(batch.probabilities[row]).all()
            with pytest.raises(ImpossibleEvidence):
                model.marginals(choices[row], evidence[row], exact=False)
            continue
        expected = [(Fraction(t) / total, Fraction(u) / total) for t, u in zip(true, undefined, strict=True)]
        assert list(model.marginals(choices[row], evidence[row], exact=True)) == expected
        rounded = np.array(model.marginals(choices[row], evidence[row], exact=False), float)
        assert rounded == pytest.approx(np.array(expected, float), rel=1e-9, abs=0)
        assert batch.probabilities[row] == pytest.approx([float(p) for p, _ in expected], abs=1e-12)
        assert batch.log_evidence[row] == pytest.approx(log(total), abs=1e-9)


def check_gradient(model, listed, random, rows):
    choices, weights, evidence = random_rows(listed, random, rows)
    pulls = np.array(
        [[random.uniform(-1, 1) for _ in range(len(listed.program.queries) + 1)] for _ in choices]
    )
    found = model.gradient(weights, evidence, Evaluation(pulls[:, 1:], pulls[:, 0]))

    def objective(at):
        total, true, _ = listed.sums(at, evidence[-1])
        return pulls[-1, 0] * log(total) + pulls[-1, 1:] @ np.array(true) / total

    if not listed.sums(weights[-1], evidence[-1])[0]:
        assert np.isnan(found[-1]).all()
        return
    for choice in listed.program.used_choices:
        head, rest = random.randrange(*listed.starts[choice : choice + 2]), listed.starts[choice + 1] - 1
        step = 1e-7 * (np.eye(weights.shape[1])[head] - np.eye(weights.shape[1])[rest])
        slope = (objective(weights[-1] + step) - objective(weights[-1] - step)) / 2e-7
        assert found[-1, head] - found[-1, rest] == pytest.approx(slope, rel=1e-4, abs=1e-6)


def check_samples(model, listed, random):
    """Where a sample leaves a choice open, it is drawn as if there were no evidence."""
    _, weights, evidence = random_rows(listed, random, 1)
    generator, used = np.random.default_rng(0), listed.program.used_choices
    if not (total := listed.sums(weights[0], evidence[0])[0]):
        with pytest.raises(ImpossibleEvidence):
            model.sample(weights, evidence, 1, generator)
        return
    drawn = model.sample(weights, evidence, 2_000, generator)
    for choice, chances in enumerate(np.split(weights[0], listed.starts[1:])[:-1]):
        free = generator.choice(len(chances), 2_000, p=chances) if choice in used else 0
        drawn[:, choice] = np.where(
            (drawn[:, choice] == UNMADE) | (choice not in used), free, drawn[:, choice]
        )
    counts, possible = Counter(map(tuple, drawn.tolist())), listed.possible(evidence[0])
    assert all(world in possible and listed.weight(world, weights[0]) for world in counts)
    for world in possible:
        expected = 2_000 * listed.weight(world, weights[0]) / total
        assert abs(counts[world] - expected) <= 5 * expected**0.5 + 3


def check_best_world(way, case, random):
    text = generate.source(generate.extreme(case, random) if random.random() < 0.5 else case)
    program = ground(plp.parse(text), GroundingOptions(keep_choices=True))
    worlds = Listed(program, ()).worlds(columns(program.choices), ())
    with forced(way) as backend, nullcontext() if worlds else pytest.raises(ImpossibleEvidence):
        best = planner.maximise(Request(program, maximised="choices"), Monitor(), backend)
        assert worlds[tuple(best.values.tolist())] / max(worlds.values()) == pytest.approx(1, abs=1e-12), text
        assert best.value == pytest.approx(log(max(worlds.values())), abs=1e-12)


@pytest.mark.parametrize("method", ALL)
@seeded(15)
@given(case=cases(*STRATIFIED), random=randoms)
def test_batches_exact_answers_and_gradients(method, case, random):
    model, listed = compiled(method, case, random)
    check_answers(model, listed, random)
    check_gradient(model, listed, random, random.choice([1, 5]))


@pytest.mark.parametrize("method", WITH_UNDEFINED)
@seeded(20)
@given(case=cases(*UNSTRATIFIED), random=randoms)
def test_an_undefined_atom_agrees_with_no_evidence(method, case, random):
    model, listed = compiled(method, case, random)
    check_answers(model, listed, random)
    check_gradient(model, listed, random, 1)
    if not is_stratified(listed.program):
        with pytest.raises(plp.InputError, match="cycle through negation"):
            planner.build(Request(listed.program, sampled=True), Monitor())


@pytest.mark.parametrize("way", ALL)
@seeded(15)
@given(case=cases(*STRATIFIED), random=randoms)
def test_samples(way, case, random):
    model, listed = compiled(way, case, random, sampled=True)
    check_answers(model, listed, random)
    check_samples(model, listed, random)


@pytest.mark.parametrize("way", ALL)
@seeded(25)
@given(case=cases(*STRATIFIED, generate.nonlinear_cycle), random=randoms)
def test_the_best_world(way, case, random):
    check_best_world(way, case, random)


@seeded(40)
@given(case=cases(generate.bayesian_network, generate.hidden_markov, generate.acyclic), random=randoms)
def test_worlds_by_independence(case, random):
    check_samples(*compiled("independence", case, random, sampled=True), random)
    check_best_world("independence", case, random)


@pytest.mark.parametrize("way", ["jtree", "sweep", "clingo", "auto", *VTREES[1:]])
@seeded(30)
@given(case=cases(*STRATIFIED, generate.nonlinear_cycle), random=randoms)
def test_the_best_values_of_the_queries(way, case, random):
    text = generate.source(generate.extreme(case, random) if random.random() < 0.5 else case)
    program = ground(plp.parse(text), GroundingOptions(keep_choices=True))
    atoms = random.sample(sorted(program.definitions), min(len(program.definitions), random.randint(1, 5)))
    program = replace(program, queries=[Query("", atom) for atom in atoms])
    listed, joint = Listed(program, ()), Counter()
    for picks, (true, _) in listed.possible(()).items():
        joint[tuple(atom in true for atom in atoms)] += listed.weight(picks, columns(program.choices))
    with forced(way) as backend, nullcontext() if joint.total() else pytest.raises(ImpossibleEvidence):
        best = planner.maximise(Request(program, maximised="queries"), Monitor(), backend)
        assert joint[tuple(best.values.tolist())] / max(joint.values()) == pytest.approx(1, abs=1e-9), text
        assert best.value == pytest.approx(log(max(joint.values())), abs=1e-9)


@pytest.mark.parametrize("sampled", [False, True])
@seeded(20)
@given(case=cases(generate.bayesian_network, generate.hidden_markov, generate.acyclic), random=randoms)
def test_an_sdd_over_the_heads_of_tables(sampled, case, random):
    with pytest.MonkeyPatch.context() as patch, forced(VTREES[0]):
        patch.setattr("backends.sdd.encoding._suits_tables", lambda *_: True)
        model, listed = compiled("sdd", case, random, sampled)
        check(case, "sdd", "well-founded")
    check_answers(model, listed, random)
    check_gradient(model, listed, random, 1)
    if sampled:
        check_samples(model, listed, random)


@pytest.mark.parametrize("way", VTREES[1:])
@seeded(20)
@given(case=cases(*STRATIFIED, *UNSTRATIFIED), random=randoms)
def test_diagrams_that_watch_facts_and_outgrow_their_tables(way, case, random):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("backends.sdd.functions.FEW_QUERIES", 0)
        patch.setattr("backends.sdd.bdd.LEAST_CAPACITY", 16)
        patch.setattr("backends.sdd.bdd.CAPACITY_FOR_A_LITERAL", 0)
        model, listed = compiled(way, case, random)
    check_answers(model, listed, random)
    check_gradient(model, listed, random, 1)


@pytest.mark.parametrize("method", registry.EXACT)
def test_threads_share_a_model(method):
    program = ground(plp.parse("0.3::a. 0.6::b. c :- a, b. query(c)."), GroundingOptions(keep_choices=True))
    model = planner.build(Request(program, varying=True), Monitor(), method)
    chances = np.random.default_rng(0).random((40, 50, 2))

    def answers(rows):
        weights = np.stack([rows, 1 - rows], axis=2).reshape(50, 4)
        return model.evaluate(weights, np.zeros((1, 0), np.int8)).probabilities[:, 0]

    with ThreadPoolExecutor(4) as pool:
        assert np.array(list(pool.map(answers, chances))) == pytest.approx(chances.prod(axis=2))


@pytest.mark.parametrize("way", FAVOURED)
@seeded(10)
@given(cases(*STRATIFIED), randoms)
def test_a_request_for_a_circuit_gets_one(way, case, random):
    program = ground(plp.parse(generate.source(case)), GroundingOptions(keep_choices=True))
    observable = random.sample(
        sorted(program.definitions), min(len(program.definitions), random.choice([0, 2]))
    )
    with forced(way):
        model = planner.build(Request(program, observable=observable, varying=True, circuit=True), Monitor())
    assert isinstance(model, CircuitModel)
    weights, evidence = program.choice_table.weights.values, np.ones(len(observable), np.int8)
    whole, true, _ = Listed(program, observable).sums(weights, evidence)
    assume(whole)
    found = model.evaluate(weights[None], evidence[None])
    assert [*found.probabilities[0], *found.log_evidence] == pytest.approx(
        [*np.divide(true, whole), log(whole)]
    )
