"""`plp.mpe` and `plp.map`, against enumeration and pyAgrum."""

import math
import random
from fractions import Fraction
from functools import reduce
from operator import mul

import pytest
from hypothesis import assume, given

import plp
from plp.interchange.questions import load_network
from tests import oracle
from tests.generate import STRATIFIED, cases, seeded, source
from tests.plp.tasks import reference

pytestmark = pytest.mark.filterwarnings("ignore:.*occurs only once")


@pytest.mark.parametrize("backend", reference.BACKENDS)
@seeded(25)
@given(cases(*STRATIFIED))
def test_mpe_is_a_best_world(backend, case):
    assume(not reference.negates_a_certainty(case))
    try:
        probability, models = reference.best_worlds(case)
    except oracle.Impossible:
        with pytest.raises(plp.ImpossibleEvidence):
            reference.solve(plp.mpe, source(case), backend)
        return
    found = reference.solve(plp.mpe, source(case), backend, exact=True)
    assert found.probability == probability, source(case)
    assert found.log_probability == pytest.approx(math.log(probability), abs=1e-9)
    atoms = {name: value for name, value in found.world.items() if "\\+" not in name and is_atom(name)}
    assert any(all((name in model) == value for name, value in atoms.items()) for model in models), source(
        case
    )
    heads = {head for clause in reference.relevant(case) if len(clause.chances) == 1 for head in clause.heads}
    assert set(map(reference.show_atom, heads)) <= found.world.keys(), source(case)


def is_atom(goal):
    return "," not in goal.partition("(")[0] and ")," not in goal


@pytest.mark.parametrize("backend", reference.BACKENDS)
@seeded(25)
@given(cases(*STRATIFIED))
def test_map_has_the_greatest_joint_probability(backend, case):
    try:
        joint = reference.joint(case)
    except oracle.Impossible:
        with pytest.raises(plp.ImpossibleEvidence):
            reference.solve(plp.map, source(case), backend)
        return
    found = reference.solve(plp.map, source(case), backend)
    assert found.probability == pytest.approx(float(max(joint.values()))), source(case)
    assert joint[reference.values(case, found.world)] == max(joint.values()), source(case)


@pytest.mark.parametrize("seed", range(4))
def test_mpe_of_a_network_is_pyagrums(seed, tmp_path):
    gum = pytest.importorskip("pyagrum")
    gum.initRandom(seed + 1)
    network, rng = gum.randomBN(n=12, ratio_arc=1.5, domain_size=3), random.Random(seed)
    gum.saveBN(network, str(path := tmp_path / "network.bif"))
    network = gum.loadBN(str(path))
    seen = {
        name: rng.choice(network.variable(name).labels()) for name in rng.sample(sorted(network.names()), 3)
    }
    # The greatest entry of the joint table, since `LazyPropagation.mpe` fails on most networks in 3.3.1.
    expected = reduce(mul, map(network.cpt, sorted(network.names()))).extract(seen).max()
    program = load_network([path], [], [f"{name}={state}" for name, state in seen.items()])
    assert plp.mpe(program).probability == pytest.approx(expected, rel=1e-4)


def test_mpe_weighs_and_names_heads_that_nothing_reads():
    program = plp.parse("0.4::die(one); 0.25::die(two); 0.35::die(three). query(die(two)).")
    best = plp.mpe(program, exact=True)
    assert best.probability == Fraction(2, 5)
    assert best.world == {"die(one)": True, "die(two)": False, "die(three)": False}


def test_mpe_does_not_deny_a_head_that_other_rules_may_derive():
    assert plp.mpe(plp.parse("0.7::a; 0.2::b. b. query(a).")).world == {"a": True}


def test_mpe_counts_a_choice_that_simplifying_would_drop():
    best = plp.mpe(plp.parse("0.3::b. a. a :- b. evidence(a)."))
    assert (best.probability, best.world) == (0.7, {"b": False})


def test_mpe_with_no_question_covers_every_choice():
    best = plp.mpe(plp.parse("0.3::a. 0.8::b :- \\+a. c :- b."))
    assert (best.probability, best.world) == (0.56, {"a": False, "b": True})


def test_mpe_shows_no_made_up_atom():
    program = plp.parse("0.9::a. 0.7::\\+a :- b. 0.8::b. pick(X) :- select_uniform(id, [x,y], X, _).")
    assert plp.mpe(program, "a", "pick(x)").world.keys() == {"a", "b", "pick(x)"}


def test_a_probability_too_small_for_a_float_keeps_its_digits():
    best = plp.mpe(plp.parse("0.5::c(X) :- between(1, 1200, X). query(c(_))."))
    assert best.log_probability == pytest.approx(1200 * math.log(0.5))
    assert f"{best.probability:.3e}" == "5.808e-362"


def test_map_is_exact_on_request():
    program = plp.parse("0.4::virus. 0.45::pollen. sneeze :- virus ; pollen. evidence(sneeze).")
    best = plp.map(program, "virus", "pollen", exact=True)
    assert (best.probability, best.world) == (Fraction(27, 100), {"virus": False, "pollen": True})


def hidden_class(leaves):
    rng = random.Random(leaves)
    rows = [(rng.randint(20, 80) / 100, rng.randint(20, 80) / 100) for _ in range(leaves)]
    rules = "".join(f"{p}::f({i}) :- c. {q}::f({i}) :- \\+c. " for i, (p, q) in enumerate(rows))
    return plp.parse(f"0.5::c. {rules} query(f(_))."), rows


def test_a_stopped_search_brackets_the_optimum():
    program, _ = hidden_class(10)
    optimum = plp.map(program)
    with pytest.raises(plp.LimitError, match="limit of 5 nodes") as stopped:
        plp.map(program, backend="sdd", max_nodes=5)
    best = stopped.value.best
    assert best.log_probability - 1e-9 <= optimum.log_probability < best.log_bound
    assert optimum.log_bound is None
    assert plp.map(program, backend="sdd").world == optimum.world


@pytest.mark.parametrize("task", [plp.mpe, plp.map, plp.explain, plp.sample])
def test_a_cycle_through_negation_is_refused_and_shown(task):
    with pytest.raises(plp.InputError, match=r"(?s)cycle through negation.*p.*q"):
        task(plp.parse("0.5::a. p :- a, \\+q. q :- \\+p. query(p)."))
