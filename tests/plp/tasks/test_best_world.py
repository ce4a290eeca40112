"""`plp.mpe` and `plp.map`, against enumeration and pyAgrum."""

import math
import random
from fractions import Fraction
from functools import reduce
from operator import mul

import pytest
from hypothesis import given
from hypothesis import strategies as st

import plp
from compile.monitor import Monitor
from plp.grounding.options import GroundingOptions
from plp.interchange.questions import load_network
from plp.tasks.best_world import most_probable_world
from plp.tasks.preparing import Job
from tests import oracle
from tests.generate import seeded, source
from tests.plp.tasks import reference

pytestmark = pytest.mark.filterwarnings("ignore:.*occurs only once")


@pytest.mark.parametrize("backend", reference.BACKENDS)
@seeded(25)
@given(data=st.data())
def test_mpe_is_a_best_world(backend, data):
    case = data.draw(reference.cases_for(backend))
    try:
        best = reference.best_worlds(case, scope := reference.relevant(case))
    except oracle.Impossible:
        with pytest.raises(plp.ImpossibleEvidence):
            reference.solve(plp.mpe, source(case), backend)
        return
    found = reference.solve(plp.mpe, source(case), backend, exact=True)
    assert found.log_probability == pytest.approx(math.log(found.probability), abs=1e-9)
    assert is_best(found, *best, scope), source(case)


def is_best(found, probability, models, clauses):
    """Whether it has that probability, is one of those models, and shows every choice of one head."""
    heads = {reference.show_atom(clause.heads[0]) for clause in clauses if len(clause.chances) == 1}
    atoms = {name: value for name, value in found.world.items() if "\\+" not in name and is_atom(name)}
    is_a_model = any(all((name in model) == value for name, value in atoms.items()) for model in models)
    return found.probability == probability and is_a_model and heads <= found.world.keys()


def is_atom(goal):
    return "," not in goal.partition("(")[0] and ")," not in goal


@pytest.mark.parametrize("backend", reference.BACKENDS)
@seeded(25)
@given(data=st.data())
def test_map_has_the_greatest_joint_probability(backend, data):
    case = data.draw(reference.cases_for(backend))
    try:
        joint = reference.joint(case)
    except oracle.Impossible:
        with pytest.raises(plp.ImpossibleEvidence):
            reference.solve(plp.map, source(case), backend)
        return
    found = reference.solve(plp.map, source(case), backend)
    assert found.probability == pytest.approx(float(max(joint.values()))), source(case)
    assert joint[reference.values(case, found.world)] == max(joint.values()), source(case)


@pytest.mark.parametrize("seed", range(6))
def test_mpe_of_a_network_is_pyagrums(seed, tmp_path):
    gum = pytest.importorskip("pyagrum")
    gum.initRandom(seed + 1)
    gum.saveBN(gum.randomBN(n=12, ratio_arc=1.5, domain_size=3), str(path := tmp_path / "network.bif"))
    network, rng = gum.loadBN(str(path)), random.Random(seed)
    # In pyAgrum 3.3.1, `mpe` often raises "Empty tensor" unless every leaf is observed.
    leaves = sorted(name for name in network.names() if not network.children(name))
    seen = {name: rng.choice(network.variable(name).labels()) for name in leaves}
    inference = gum.LazyPropagation(network)
    inference.setEvidence(seen)
    expected = inference.mpe()
    found = plp.mpe(observing(path, seen))
    assert found.probability == pytest.approx(network.jointProbability(expected), rel=1e-4)
    assert sum(found.world.values()) == network.size()

    seen = {name: network.variable(name).label(0) for name in rng.sample(sorted(network.names()), 3)}
    joint = reduce(mul, map(network.cpt, sorted(network.names())))
    assert plp.mpe(observing(path, seen)).probability == pytest.approx(joint.extract(seen).max(), rel=1e-4)


def observing(path, states):
    return load_network([path], [], [f"{name}={state}" for name, state in states.items()])


def test_a_junction_tree_says_when_a_cycle_is_beyond_it():
    edges = "".join(f"0.5::edge({a},{b}). " for a in "abcd" for b in "abcd")
    program = plp.parse(f"{edges} path(X,Y) :- edge(X,Y). path(X,Y) :- path(X,Z), path(Z,Y), edge(X,X).")
    with pytest.raises(plp.PlpError, match="junction tree"):
        plp.mpe(program, evidence={"path(a,d)": True}, backend="jtree")


@pytest.mark.parametrize("task", [plp.mpe, plp.explain, plp.sample])
def test_an_outcome_that_no_float_holds_is_not_taken_for_impossible(task):
    with pytest.raises(plp.InputError, match=r"(?s):2:1.*less probable than 1e-308"):
        task(plp.parse("0.5::a.\n1e-400::b :- a. evidence(b). query(a)."))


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


@pytest.mark.parametrize("chance", ["0.4::open(a).", "0.4::open(X) :- near(X)."])
def test_a_fact_is_true_even_if_it_is_also_left_to_chance(chance):
    program = plp.parse(f"open(a). {chance} 0.5::near(a). in(X) :- near(X), open(X). evidence(in(a)).")
    assert plp.mpe(program).world == {"open(a)": True, "near(a)": True}
    assert all(all(world.values()) for world in plp.sample(program, n=20, seed=0))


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


def test_a_best_world_over_more_tables_than_numpy_buffers():
    steps = 9_000
    text = f"0.9::on(0). 0.8::on(T) :- between(1,{steps},T), S is T-1, on(S). evidence(on({steps}))."
    text += f" 0.1::on(T) :- between(1,{steps},T), S is T-1, \\+on(S)."
    best = plp.mpe(plp.parse(text), backend="jtree")
    assert best.log_probability == pytest.approx(math.log(0.2 * 0.1) + (steps - 1) * math.log(0.9))
    assert {atom for atom, holds in best.world.items() if holds} == {"on(0)", f"on({steps})"}


def test_a_disjunction_that_is_reached_twice_stays_one_variable():
    heads = "; ".join(f"{n}/5050::v({n})" for n in range(1, 101))
    text = f"0.9::go. {heads} :- go. 0.3::seen :- v(X), X mod 2 =:= 1. evidence(seen). query(v(_))."
    job = Job(plp.parse(text), GroundingOptions(), "jtree")
    best = most_probable_world(job, monitor := Monitor())
    assert (best.probability, best.world["v(99)"]) == (pytest.approx(0.9 * 99 / 5050 * 0.3), True)
    assert [s.details["variables"] for s in monitor.stages if s.name == "jtree: translate"] == [2]


def test_map_is_exact_on_request():
    program = plp.parse("0.4::virus. 0.45::pollen. sneeze :- virus ; pollen. evidence(sneeze).")
    best = plp.map(program, "virus", "pollen", exact=True)
    assert (best.probability, best.world) == (Fraction(27, 100), {"virus": False, "pollen": True})


@pytest.mark.parametrize("backend", ["sdd", "jtree"])
def test_map_of_a_long_chain_needs_no_search(backend):
    rng = random.Random(1)
    rings = [rng.random() < 0.4 for _ in range(60)]
    text = f"0.2::fault(I) :- between(0, {len(rings)}, I). query(fault(_)). 0.1::alarm(I) :- post(I)."
    text += " 0.8::alarm(I) :- post(I), fault(I). 0.7::alarm(I) :- post(I), J is I+1, fault(J)."
    text += "".join(f" post({i}). evidence(alarm({i}), {str(on).lower()})." for i, on in enumerate(rings))
    best = priors = [0.8, 0.2]
    for on in rings:
        quiet = [[0.9 * 0.2**left * 0.3**right for left in (0, 1)] for right in (0, 1)]
        best = [
            p * max(map(mul, best, (abs(on - q) for q in row))) for p, row in zip(priors, quiet, strict=True)
        ]
    found = plp.map(plp.parse(text), backend=backend, max_nodes=1)
    assert found.log_probability == pytest.approx(math.log(max(best)))


def test_map_of_one_query_needs_no_more_than_its_probability():
    """The backend can neither negate the query's chart, nor maximise over it."""
    program = plp.parse(
        """0.5::step(I,J,both); 0.3::step(I,J,left); 0.2::step(I,J,right).
        ends(25,25). query(ends(0,0)).
        ends(I,J) :- I < 25, J < 25, step(I,J,both), K is I+1, L is J+1, ends(K,L).
        ends(I,J) :- I < 25, step(I,J,left), K is I+1, ends(K,J).
        ends(I,J) :- J < 25, step(I,J,right), L is J+1, ends(I,L)."""
    )
    found = plp.map(program, backend="independence", max_nodes=1)
    assert found.world == {"ends(0,0)": False}
    assert found.probability == pytest.approx(1 - plp.query(program)["ends(0,0)"].probability)


def test_map_of_queries_that_exclude_each_other_takes_few_nodes():
    chances = [(n % 7 + 1) / 50 for n in range(60)]
    text = "".join(f"{chance}::bid({n}). " for n, chance in enumerate(chances))
    program = plp.parse(
        f"{text} beaten(X) :- bid(Y), Y < X. wins(X) :- bid(X), \\+beaten(X). query(wins(_))."
    )
    best = max(chance * math.prod(1 - p for p in chances[:n]) for n, chance in enumerate(chances))
    assert plp.map(program, backend="jtree", max_nodes=16).probability == pytest.approx(best)


def hidden_class(leaves):
    rng = random.Random(leaves)
    rows = [(rng.randint(20, 80) / 100, rng.randint(20, 80) / 100) for _ in range(leaves)]
    rules = "".join(f"{p}::f({i}) :- c. {q}::f({i}) :- \\+c. " for i, (p, q) in enumerate(rows))
    return plp.parse(f"0.5::c. {rules} query(f(_))."), rows


def test_a_stopped_search_brackets_the_optimum():
    program, _ = hidden_class(14)
    optimum = plp.map(program)
    with pytest.raises(plp.LimitError, match="limit of 5 nodes") as stopped:
        plp.map(program, backend="sweep", max_nodes=5)
    best = stopped.value.best
    assert best.log_probability - 1e-9 <= optimum.log_probability < best.log_bound
    assert optimum.log_bound is None
    assert plp.map(program, backend="sdd").world == optimum.world


@pytest.mark.parametrize("task", [plp.mpe, plp.map, plp.explain, plp.sample])
def test_a_cycle_through_negation_is_refused_and_shown(task):
    with pytest.raises(plp.InputError, match=r"(?s)cycle through negation.*p.*q"):
        task(plp.parse("0.5::a. p :- a, \\+q. q :- \\+p. query(p)."))
