"""The built-in families are what their titles say."""

import json
from itertools import product
from math import prod

import pyagrum
import pytest

import plp
from plp.experiments.description import quick_sweep
from plp.experiments.families import FAMILIES, applications, networks
from plp.experiments.measuring import measure
from plp.experiments.peers.driver import PEERS
from plp.experiments.peers.problog import run_problog
from plp.experiments.sweep import Run
from tests.terminal import run

# The narrowest inferential class, and the kind of program.
CLASSES = {
    "propositional": ("#P", "acyclic"),
    "definite": ("#P", "acyclic"),
    "definite-positive": ("polynomial", "acyclic"),
    "bounded-arity": ("#NP", "acyclic"),
    "unbounded-arity": ("#NP", "acyclic"),  # any one program has a bounded arity
    "stratified": ("#P", "stratified"),
    "tractable": ("polynomial", "acyclic"),
    "acyclic-query": ("#NP", "acyclic"),
    "stratified-query": ("#NP", "stratified"),
    "tractable-query": ("polynomial", "acyclic"),
    "acyclic-domain": ("#NP", "acyclic"),
    "stratified-domain": ("#NP", "stratified"),
    "tractable-domain": ("polynomial", "acyclic"),
}


def written(family, size, folder):
    path = folder / f"{family.name}{family.suffix}"
    path.write_text(family.text(size, 0))
    return path


def answers(family, size, folder):
    domain = size if family.axis == "domain" else None
    found = plp.query(plp.load(written(family, size, folder)), herbrand=family.herbrand, domain=domain)
    return [answer.probability for answer in found.values()]


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_the_smallest_sizes_have_uncertain_answers(family, tmp_path):
    assert family.smallest <= family.sizes[0] <= family.sizes[-1] <= family.largest
    for size in family.smallest, family.smallest + 1:
        assert family.text(size, 1) == family.text(size, 1)
        assert any(0 < probability < 1 for probability in answers(family, size, tmp_path))


@pytest.mark.parametrize("name", CLASSES)
def test_a_family_lies_in_its_theorems_class(name, tmp_path):
    family = FAMILIES[name]
    options = "--domain 4" if family.axis == "domain" else "--herbrand" * family.herbrand
    report = json.loads(run(f"check {written(family, 4, tmp_path)} {options} --format json").stdout)
    assert (report["theorems"][0]["complexity"], report["class"]) == CLASSES[name]
    assert report["max_arity"] == 4 if name == "unbounded-arity" else report["max_arity"] <= 2


@pytest.mark.parametrize("name", [name for name, family in FAMILIES.items() if family.axis != "program"])
def test_only_the_axis_grows(name):
    small, large = (FAMILIES[name].text(size, 0).split("query") for size in (3, 9))
    assert small[0] == large[0]
    assert (small[1] == large[1]) == (FAMILIES[name].axis == "domain")


def test_both_propositional_families_count_one_formula(tmp_path):
    text = FAMILIES["definite"].text(8, 0)
    bodies = [line.split(":-")[1].strip(" .").split(", ") for line in text.splitlines() if ":-" in line]
    count = sum(
        prod(0.3 if bit else 0.7 for bit in bits)
        for bits in product((0, 1), repeat=8)
        if not any(all(bits[int(atom[1:])] for atom in body) for body in bodies)
    )
    for name in "propositional", "definite":
        assert answers(FAMILIES[name], 8, tmp_path) == [pytest.approx(count)]


@pytest.mark.parametrize("family", networks.FAMILIES, ids=lambda family: family.name)
def test_networks_have_pyagrums_marginals(family, tmp_path):
    size = family.sizes[0]
    network = pyagrum.loadBN(str(written(family, size, tmp_path)))
    engine = pyagrum.LazyPropagation(network)
    expected = [value for node in sorted(network.nodes()) for value in engine.posterior(node).tolist()]
    assert answers(family, size, tmp_path) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("family", applications.FAMILIES, ids=lambda family: family.name)
def test_the_applications_have_problogs_answers(family, tmp_path):
    """ProbLog finishes no size of the doubly recursive closure, so there the worlds are listed."""
    path = written(family, max(family.smallest, family.sizes[0] // 2), tmp_path)
    ours = {query: answer.probability for query, answer in plp.query(plp.load(path)).items()}
    if family.name == "pointers":
        theirs = {query: a.probability for query, a in plp.query(plp.load(path), backend="clingo").items()}
    else:
        theirs = run_problog(path, 60, compiler="sdd").answers
    assert ours == pytest.approx({query: p for query, p in theirs.items() if p})


@pytest.mark.parametrize(
    ("name", "size", "peers"),
    [
        ("logic-grid", 9, ["ganak", "pyagrum", "problog"]),
        ("fault-tree", 4, ["ganak", "pyagrum"]),
        ("hmm", 4, ["ganak", "pyagrum"]),
        ("roads-map", 3, ["pyagrum"]),
        ("logic-grid-mpe", 9, ["toulbar2"]),
    ],
)
def test_the_other_solvers_have_the_same_answers(name, size, peers):
    for peer in peers:
        pytest.importorskip(PEERS[peer].package)
    [series] = quick_sweep([{"family": name}], {"sizes": [size], "timeout": 60}).series
    ours, *theirs = (measure(Run(series, size, 1, solver, 1)).outcome for solver in ["auto", *peers])
    assert any(0 < answer["probability"] < 1 for answer in ours.answers.values())
    for outcome in theirs:
        assert outcome.answers.keys() == ours.answers.keys(), outcome.message
        for query, answer in outcome.answers.items():
            assert answer == pytest.approx(ours.answers[query], rel=1e-9, abs=0)
