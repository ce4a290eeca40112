"""Learning the tables of a BIF file, against counting and against pyAgrum's EM."""

import re
from pathlib import Path

import numpy as np
import pandas
import pyagrum as gum
import pytest

import plp
from bn.io.bif import parse_bif, read_bif
from tests.terminal import run

NETWORK = """
variable Sky { type discrete [ 3 ] { Clear, "low cloud", NA }; }
variable Count { type discrete [ 2 ] { 0, 1 }; }
variable Frost { type discrete [ 2 ] { false, true }; }
probability ( Sky ) { table 0.5, 0.5, 0; }
probability ( Count | Sky ) { default 0.1, 0.9; }
probability ( Frost | Count ) { (0) 1, 0; (1) 0.5, 0.5; }
"""
DATA = "day,sky,Count,Frost\n1,Clear,0,FALSE\n2,clear,1,TRUE\n3,NA,1,\n4,Clear,1,false\n5,Clear,0,true\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("net.bif").write_text(NETWORK)
    Path("data.csv").write_text(DATA)


def tables(network):
    return {
        name: [list(map(float, row)) for row in node.rows.values()] for name, node in network.nodes.items()
    }


def test_the_tables_are_counted_and_written_back():
    result = run("learn net.bif data.csv -o out.bif")
    assert "'day' is ignored" in result.stderr
    assert re.search(r"count\(0\) where Sky=low cloud +0.1 +no example bears on it", result.stdout)
    expected = {"Sky": [[0.8, 0, 0.2]], "Count": [[0.5, 0.5], [0.1, 0.9], [0, 1]], "Frost": [[0.5, 0.5]] * 2}
    assert tables(read_bif("out.bif")) == expected
    run("learn net.bif data.csv -o out.plp")
    assert run("query out.plp").stdout == run("query out.bif").stdout


@pytest.mark.filterwarnings("ignore:.*no example bears")
def test_a_frame_whose_types_have_changed_the_states():
    frame = pandas.DataFrame({"Count": [0.0, 1.0, 1.0, None], "Frost": [False, True, True, None]})
    learned = plp.learn("net.bif", frame)
    assert tables(parse_bif(learned.text))["Frost"] == [[1, 0], [0, 1]]
    assert plp.query(learned.program, "frost")["frost"].probability == pytest.approx(2 / 3, abs=1e-5)


def test_an_unknown_state_is_named():
    Path("data.csv").write_text("Sky\nClear\nRain\n")
    assert "data.csv:3:1: error: Sky has no state 'Rain'" in run("learn net.bif data.csv", 1).stderr


@pytest.mark.parametrize("is_blank", [False, True], ids=["from the file's numbers", "from a bare structure"])
def test_missing_values_give_the_tables_of_pyagrums_em(is_blank):
    gum.initRandom(1)
    truth = gum.fastBN("A{a|b|c}->B{u|v}->D{x|y|z}<-C{m|n}<-A")
    frame = gum.generateSample(truth, 600, with_labels=True)[0]
    frame.mask(np.random.default_rng(0).random(frame.shape) < 0.2).to_csv("data.csv", index=False, na_rep="?")
    for name in truth.names() if is_blank else ():
        truth.cpt(name).fillWith(1).normalizeAsCPT()
    gum.saveBN(truth, "net.bif")
    learner = gum.BNLearner("data.csv", truth, ["?"])
    learner.useSmoothingPrior(1e-9)
    learner.useEM(1e-8)
    theirs = learner.learnParameters(truth.dag())

    run("learn net.bif data.csv -o out.bif")
    ours = gum.loadBN("out.bif")
    for name, node in read_bif("out.bif").nodes.items():
        for given in (dict(zip(node.parents, states, strict=True)) for states in node.rows):
            assert ours.cpt(name)[given] == pytest.approx(theirs.cpt(name)[given], abs=5e-3)
