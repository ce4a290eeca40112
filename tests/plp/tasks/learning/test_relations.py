"""Learning from a table with a row for each instance of a relation, and the approximate objectives."""

import itertools
import json
import math
import random
from pathlib import Path

import pandas
import polars
import pytest

import plp
from backends import planner
from plp.tasks.learning import parts
from tests.terminal import run

MODEL = "near(a,b). near(a,c). near(b,c). near(c,d). near(d,1).\nt(_)::trades(X,Y) :- near(X,Y).\n"
TARGET = "trades(from,to)"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("model.plp").write_text(MODEL)


def learn(table, options, code=0):
    Path("t.csv").write_text(table)
    return run(f"learn model.plp t.csv {options}", code)


@pytest.mark.parametrize(
    ("table", "options", "count", "trials"),
    [
        ("from,to,seen\na,b,yes\na,c,no\nd,1,0\nb,a,no\na,b,1\n", f"--target {TARGET} --label seen", 1, 3),
        ("Trade\nSeen;Note;To;From\nTRUE;x;b;a\nFALSE;;c;a\n", f"--target {TARGET} --label seen", 1, 2),
        ("from,to\na,b\nd,1\n", f"--target {TARGET} --closed-world", 2, 5),
        ("from,to,seen\na,b,yes\na,c,\nb,c,no\n", "--target trades --label seen --closed-world", 1, 4),
    ],
)
def test_each_row_observes_one_instance(table, options, count, trials):
    result = learn(table, f"{options} --format json")
    (parameter,) = json.loads(result.stdout)["parameters"]
    assert (parameter["count"], parameter["trials"], result.stderr) == (count, trials, "")


@pytest.mark.parametrize("frame", [pandas.DataFrame, polars.DataFrame, dict])
def test_a_frame(frame):
    rows = frame({"to": ["b", "c", "c"], "from": ["a", "a", "b"], "seen": [True, False, None]})
    learned = plp.learn(plp.parse(MODEL), rows, target=TARGET, label="seen", closed_world=True)
    assert learned.parameters[0].probability == 0.25


def test_a_closed_world_leaves_what_is_certain():
    program = plp.parse(f"{MODEL} trades(a,c). trades(x,y).")
    assert plp.learn(program, [("a", "b")], target="trades", closed_world=True).parameters[0].trials == 4


def test_only_true_rows_get_a_warning_that_names_the_options():
    warning = learn("from,to\na,b\n", f"--target {TARGET}").stderr
    assert all(words in warning for words in ("will go to 1", "--label", "--closed-world"))


@pytest.mark.parametrize(
    ("table", "options", "code", "message"),
    [
        ("from,to\na,b\nb,a\nc,a\n", "", 1, "t.csv:3:1: error: no rule can derive trades(b,a), nor 1 more"),
        (
            "from,to,seen\na,c,1\na,b,1\na,b,0\n",
            "--label seen",
            1,
            "t.csv:3:1: error: the rows are impossible",
        ),
        ("from,to,seen\na,b,1\na,c,0.5\n", "--label seen", 1, "t.csv:3:1: error: '0.5' is not a truth value"),
        ("from,to\na,\n", "", 1, "t.csv:2:1: error: this row has no value for 'to'"),
        ("from,whom\na,b\n", "", 1, "there is no column 'to'"),
        ("from,to\n", "", 1, "the examples observe nothing"),
        ("from,to\na,b\n", "--count n", 2, "no --count"),
    ],
)
def test_mistakes_are_named(table, options, code, message):
    assert message in learn(table, f"--target {TARGET} {options}", code).stderr


def test_rows_that_conflict_through_the_rules_are_named():
    Path("model.plp").write_text(f"{MODEL} trades(X,Y) :- trades(Y,X).")
    error = learn("from,to,seen\nc,d,1\na,b,1\nb,a,0\n", f"--target {TARGET} --label seen", 1).stderr
    assert "trades(a,b) is true (t.csv:3:1)\n  trades(b,a) is false (t.csv:4:1)" in error
    assert "need a --target" in learn("from,to\n", "--closed-world", 2).stderr


@pytest.mark.parametrize("seed", range(3))
def test_rules_over_a_graph_reach_the_peak_of_the_noisy_or(seed, monkeypatch):
    generator, nodes, rules = random.Random(seed), range(12), ["pp", "pq", "qp"]
    edges = {r: {e for e in itertools.product(nodes, nodes) if generator.random() < 0.3} for r in "pq"}
    text = "".join(f"{r}({x},{y}). " for r in edges for x, y in edges[r]) + "0.05::link(X,Y).\n"
    text += "".join(f"t(_)::link(X,Y) :- {r}(X,Z), {s}(Z,Y).\n" for r, s in rules)
    paths = {
        (x, y): [sum((x, z) in edges[r] and (z, y) in edges[s] for z in nodes) for r, s in rules]
        for x, y in itertools.product(nodes, nodes)
    }

    def absent(pair, weights):
        return 0.95 * math.prod((1 - w) ** n for w, n in zip(weights, paths[pair], strict=True))

    def likelihood(weights):
        return sum(math.log(abs(holds - absent((x, y), weights))) for x, y, holds in rows)

    rows = [(*pair, generator.random() > absent(pair, [0.1, 0.3, 0.5])) for pair in paths]
    built, build = [], planner.build
    monkeypatch.setattr(planner, "build", lambda *arguments: built.append(1) or build(*arguments))
    learned = plp.learn(plp.parse(text), [("x", "y", "z"), *rows], target="link(x,y)", label="z")
    weights = [parameter.probability for parameter in learned.parameters]
    assert len(built) <= 3  # however many paths a pair has
    assert learned.log_likelihood == pytest.approx(likelihood(weights))
    for rule, step in itertools.product(range(3), (-1e-3, 1e-3)):
        moved = [max(0, weight + step * (number == rule)) for number, weight in enumerate(weights)]
        assert likelihood(moved) <= learned.log_likelihood + 1e-7


@pytest.mark.filterwarnings("ignore:.*not converged")
def test_rows_of_many_shapes_share_a_model(monkeypatch):
    built, build = [], planner.build
    monkeypatch.setattr(planner, "build", lambda *arguments: built.append(1) or build(*arguments))
    program = plp.parse("t(0.1)::part(_X,_K). t(0.5)::fails(X) :- between(1,X,K), part(X,K).")
    sizes = range(1, 15)
    learned = plp.learn(program, [{f"fails({n})": n != 3 for n in sizes}], max_iterations=0)
    assert len(built) == 2  # the three causes of the false row are one row, with another count
    assert learned.log_likelihood == pytest.approx(sum(math.log(abs((n != 3) - 0.95**n)) for n in sizes))


@pytest.mark.filterwarnings("ignore:.*not converged")
def test_rows_that_differ_only_in_their_order_have_one_shape(monkeypatch):
    built, build = [], planner.build
    monkeypatch.setattr(planner, "build", lambda *arguments: built.append(1) or build(*arguments))
    monkeypatch.setattr(parts, "FEW_SHAPES", 1)
    monkeypatch.setattr(parts, "RARE", 0)
    rules = ["t(0.5)::q(N) :- a(N).", "t(0.5)::q(N) :- b(N).", "t(0.5)::b(N) :- c(N).", "t(0.5)::a(N)."]
    orders = enumerate(itertools.permutations([*rules, "t(0.5)::c(N)."]))
    program = plp.parse(" ".join(" ".join(order).replace("N", str(n)) for n, order in orders))
    learned = plp.learn(program, [{f"q({n})": True for n in range(120)}], max_iterations=0)
    assert (len(built), learned.log_likelihood) == (1, pytest.approx(120 * math.log(1 - 0.75 * 0.875)))


def test_a_false_row_with_thousands_of_causes_does_not_underflow():
    program = plp.parse("t(0.5)::hit(_X) :- between(1,3000,_).")
    with pytest.warns(plp.PlpWarning, match="not converged"):
        learned = plp.learn(program, [{"hit(a)": False, "hit(b)": True}], max_iterations=0)
    assert learned.log_likelihood == pytest.approx(3000 * math.log(0.5))


RING = "{}::on(X) :- between(0,3,X). {}::on(X) :- between(0,3,X), Y is (X+1) mod 4, via(Y). via(Y) :- on(Y)."
SEEN = [{"on(0)": True, "on(1)": True, "on(2)": False}, {"on(0)": False, "on(1)": True, "on(3)": False}]


@pytest.mark.filterwarnings("ignore:.*not converged")
def test_the_marginal_objective_takes_each_observation_by_itself():
    chance = plp.query(plp.parse(RING.format(0.3, 0.6)), "on(0)")["on(0)"].probability
    learned = plp.learn(
        plp.parse(RING.format("t(0.3)", "t(0.6)")), SEEN, objective="marginal", max_iterations=0
    )
    assert learned.log_likelihood == pytest.approx(3 * math.log(chance * (1 - chance)))


@pytest.mark.filterwarnings("ignore:.*not converged")
def test_the_local_objective_takes_the_other_observations_as_facts():
    learned = plp.learn(plp.parse(RING.format("t(0.3)", "t(0.6)")), SEEN, objective="local", max_iterations=0)
    beside_true, beside_false = 1 - 0.7 * 0.4, 0.3
    first = [beside_true, beside_false, 0.7 * (1 - 0.6 * beside_true)]
    second = [1 - beside_true, 1 - 0.7 * (1 - 0.6 * beside_false), 1 - beside_false]
    assert learned.log_likelihood == pytest.approx(math.log(math.prod(first + second)))


@pytest.mark.filterwarnings("ignore:.*not converged")
def test_the_local_objective_recurses_only_through_a_targets_rows():
    rows = {"x": [0, 2], "holds": [True, False]}
    program = plp.parse(RING.format("t(0.3)", "t(0.6)"))
    learned = plp.learn(program, rows, target="on(x)", label="holds", objective="local", max_iterations=0)
    absent = 0.7 * (1 - 0.6 * 0.3)
    assert learned.log_likelihood == pytest.approx(math.log((1 - absent) * absent))


@pytest.mark.filterwarnings("ignore:.*not converged")
def test_the_local_objective_follows_no_chain_of_unobserved_instances():
    program = plp.parse("t(0.3)::on(X) :- between(0,2,X). t(0.6)::on(X) :- between(0,1,X), Y is X+1, on(Y).")
    rows = {"x": [0], "holds": [False]}
    learned = plp.learn(program, rows, target="on(x)", label="holds", objective="local", max_iterations=0)
    assert learned.log_likelihood == pytest.approx(math.log(0.7 * (1 - 0.6 * 0.3)))


def test_an_approximation_is_offered_and_labelled(monkeypatch):
    def build(request, *others):
        if len(request.program.rules) > 6:
            raise plp.LimitError("too wide")
        return usual(request, *others)

    usual = planner.build
    monkeypatch.setattr(planner, "build", build)
    monkeypatch.setattr(parts, "RARE", 0)
    text = RING.format("t(_)", "t(_)")
    with pytest.raises(plp.LimitError, match=r"(?s)too wide.*--objective marginal.*--objective local"):
        plp.learn(plp.parse(text), [(0,), (1,), (2,), (3,)], target="on", closed_world=True)
    Path("model.plp").write_text(text)
    options = "--target on --closed-world --objective local"
    assert "approximate (local) log-likelihood" in learn("n\n0\n1\n", options).stdout
    assert json.loads(learn("n\n0\n1\n", f"{options} --format json").stdout)["objective"] == "local"
