"""Networks in UAI, and in the formats that pyAgrum reads."""

import random
import sys
from collections import Counter
from itertools import product
from math import prod
from pathlib import Path

import pyagrum
import pytest

import plp
from tests.terminal import run

RAIN = "BAYES\n2\n2 2\n2\n1 0\n2 0 1\n\n2\n0.3 0.7\n\n4\n0.1 0.9\n0.8 0.2\n"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def marginals(*files):
    return {name: answer.probability for name, answer in plp.query(plp.load(*files)).items()}


@pytest.mark.filterwarnings("ignore:.*evidence is read from")
@pytest.mark.parametrize("kind", ["BAYES", "MARKOV", "BAYES with weights"])
@pytest.mark.parametrize("seed", range(5))
def test_a_uai_network_is_the_product_of_its_tables(kind, seed):
    rng = random.Random(seed)
    sizes = [rng.randint(1, 3) for _ in range(4)] + [2]
    scopes = [[*rng.sample(range(child), min(child, 2)), child] for child in rng.sample(range(5), 5)]
    scopes += [[4, 0], []] if kind == "MARKOV" else []
    tables = []
    for scope in scopes:
        width = sizes[scope[-1]] if scope else 1
        rows = [
            [rng.choice([1, 3, 1e-20, 250, 1e9]) for _ in range(width)]
            for _ in range(prod(sizes[v] for v in scope) // width)
        ]
        entries = [weight / (sum(row) if kind == "BAYES" else 1) for row in rows for weight in row]
        tables.append(dict(zip(product(*(range(sizes[v]) for v in scope)), entries, strict=True)))
    lines = [[kind.split()[0]], [5], sizes, [len(scopes)], *([len(scope), *scope] for scope in scopes)]
    lines += [[len(table), *table.values()] for table in tables]
    Path("net.uai").write_text("\r\n".join(" ".join(map(str, line)) + " # note" for line in lines))
    Path("net.uai.evid").write_text("1 4 1")
    weights = Counter({f"v{v}({state})": 0 for v, size in enumerate(sizes) for state in range(size)})
    for world in product(*map(range, sizes[:4]), [1]):
        weight = prod(
            table[tuple(world[v] for v in scope)] for scope, table in zip(scopes, tables, strict=True)
        )
        weights.update({f"v{v}({state})": weight for v, state in enumerate(world)})
    expected = {atom: weight / weights["v4(1)"] for atom, weight in weights.items()}
    assert marginals("net.uai") == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize(("name", "text"), [("net.uai.evid", "1\n1 0\n"), ("net.evid", "1\n1 1 0\n")])
def test_evidence_lies_beside_the_network_unless_it_is_named(name, text):
    Path("net.uai").write_text(RAIN)
    Path(name).write_text(text)
    Path("other.evid").write_text("0")
    with pytest.warns(plp.PlpWarning, match=name):
        assert marginals("net.uai")["v0(0)"] == pytest.approx(3 / 59)
    assert marginals("net.uai", "other.evid")["v0(0)"] == 0.3
    assert run(f"query net.uai {name} -q v0=0").stdout == "v0(0):\t0.050847458\n"
    assert "evidence(v1(0))." in run("import net.uai").stdout


def test_an_exported_uai_file_reads_back():
    Path("a.pl").write_text("0.3::a. 0.5::b. c :- a, \\+b. evidence(c,false). query(a).")
    run("export a.pl --to uai -o a.uai")
    legend = next(line for line in Path("a.uai").read_text().splitlines() if " a {" in line)
    assert marginals("a.uai")[f"v{legend.split()[1]}(0)"] == pytest.approx(0.15 / 0.85)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "ends before its kind"),
        ("a.", "no UAI network"),
        (RAIN[:-5], "ends before the entries of table 1"),
        (RAIN + "7", "goes on after"),
        (RAIN.replace("2 0 1", "2 0 5"), "scope of table 1"),
        (RAIN.replace("4\n", "3\n"), "has 3 entries"),
        (RAIN.replace("2 2", "2 x"), "'x' where"),
        (RAIN.replace("2 2", "2 99999999999"), "states"),
        (RAIN.replace("0.3", "-0.3"), "negative"),
        (RAIN.replace("0.3", "nan"), "nan"),
    ],
)
def test_a_bad_uai_file_is_refused(text, words):
    Path("net.uai").write_text(text)
    with pytest.raises(plp.InputError, match=words):
        plp.load("net.uai")


@pytest.mark.filterwarnings("ignore:.*rescaled", "ignore:.*the like holds")
@pytest.mark.parametrize("kind", ["BN", "MRF"])
def test_a_uai_file_that_pyagrum_saved_keeps_its_meaning(kind):
    pyagrum.initRandom(3)
    structure = "a[3]->d[2]<-b[2]; c[4]->d; c->b" if kind == "BN" else "a[3]--b[2]; c[4]--d[2]--a; d--b"
    network = getattr(pyagrum, f"fast{kind}")(structure)
    getattr(pyagrum, f"save{kind}")(network, "saved.uai")
    inference = (pyagrum.LazyPropagation if kind == "BN" else pyagrum.ShaferShenoyMRFInference)(network)
    found = marginals("saved.uai")
    for node in network.nodes():
        assert found[f"v{node}(0)"] == pytest.approx(inference.posterior(node)[0], abs=1e-5)


@pytest.mark.filterwarnings("ignore:.*rescaled", "ignore:.*the like holds")
@pytest.mark.parametrize("suffix", ["net", "xmlbif", "bifxml", "xml", "xdsl", "dsl"])
def test_a_format_of_pyagrums_has_its_marginals(suffix):
    pyagrum.initRandom(3)
    network = pyagrum.fastBN("a{x|y|z}->b{x|y}->c{x|y|z|w}<-a; c->d{x|y}<-b")
    network.cpt("a").fillWith([0.1, 0.2, 0.7])
    pyagrum.saveBN(network, saved := f"saved.{'bifxml' if 'xml' in suffix else suffix}")
    Path(saved).rename(f"net.{suffix}")
    expected = {
        f"{name}({state})": chance
        for name in "abcd"
        for state, chance in zip("xyzw", pyagrum.getPosterior(network, target=name).tolist(), strict=False)
    }
    assert (found := marginals(f"net.{suffix}")) == pytest.approx(expected, abs=1e-5)
    assert found["a(x)"] == 0.1


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.net", "garbage", "cannot read a.net as a network in the NET format"),
        ("a.xml", "<html/>", "XMLBIF"),
        ("a.xdsl", '<smile><nodes><noisymax id="a"/></nodes></smile>', "noisymax"),
    ],
)
def test_what_pyagrum_cannot_read_is_refused(name, text, words):
    Path(name).write_text(text)
    with pytest.raises(plp.InputError, match=words):
        plp.load(name)


def test_without_pyagrum_the_format_and_the_extra_are_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyagrum", None)
    Path("net.uai").write_text(RAIN)
    assert marginals("net.uai")["v1(1)"] == 0.41
    with pytest.raises(plp.InputError, match=r'(?s)XDSL format.*pip install "pyagrum"'):
        plp.load("a.xdsl")
