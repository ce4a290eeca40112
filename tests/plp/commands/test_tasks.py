"""`plp mpe`, `map`, `explain`, `decide` and `sample`, as a user runs them."""

import csv
import io
import json
import shlex

import pytest
from click.testing import CliRunner

from plp.commands.main import main
from tests.terminal import run

GARDEN = "0.3::rain.\n0.4::sprinkler.\nwet :- rain.\nwet :- sprinkler.\n"
SHOP = "?::advertise.\n0.6::sells :- advertise.\nutility(sells, 10).\nutility(advertise, -2).\n"


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "garden.plp").write_text(GARDEN)
    (tmp_path / "shop.plp").write_text(SHOP)


def document(line):
    return json.loads(run(f"{line} --format json").stdout)


def table(line):
    return list(csv.DictReader(io.StringIO(run(f"{line} --format csv").stdout)))


def stopped(line):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == 3, result.output
    return result


@pytest.mark.parametrize("command", ["mpe garden.plp", "map garden.plp -q rain -q sprinkler --backend sdd"])
def test_an_assignment_in_each_format(command):
    found = document(f"{command} -e wet --exact --stats")
    assert found["world"] == {"rain": False, "sprinkler": True}
    assert (found["probability"], found["exact"]) == (0.28, {"probability": "7/25"})
    assert found["stats"][0]["stage"] == "parse"
    rows = table(f"{command} -e wet")
    assert [(row["atom"], row["value"], row["probability"]) for row in rows] == [
        ("rain", "false", "0.28"),
        ("sprinkler", "true", "0.28"),
    ]


@pytest.mark.parametrize("command", ["decide", "dt"])
def test_a_strategy_in_each_format(command):
    found = document(f"{command} shop.plp")
    assert (found["utility"], found["decisions"]) == (4, {"advertise": True})
    assert found["shares"]["sells"] == {"value": 10, "probability": 0.6, "expected": 6}
    assert [row["expected"] for row in table(f"{command} shop.plp")] == ["4.0", "", "6.0", "-2.0"]


def test_an_explanation_in_each_format(tmp_path):
    (found,) = document("explain garden.plp -q wet --proofs 1")["answers"]
    assert (found["query"], found["probability"]) == ("wet", 0.58)
    assert found["influence"] == {"sprinkler": 0.7, "rain": 0.6}
    assert [(proof["probability"], proof["literals"]) for proof in found["proofs"]] == [(0.4, ["sprinkler"])]
    kinds = [row["kind"] for row in table("explain garden.plp -q wet")]
    assert kinds == ["answer", "proof", "proof", "influence", "influence"]
    run("explain garden.plp -q wet -o why.dot")
    assert "proof 2 of wet: 0.3" in (tmp_path / "why.dot").read_text()


def test_a_long_proof_is_abridged_unless_it_is_asked_for_in_full(tmp_path):
    links = "".join(f"0.9::link({n},{n + 1}).\n" for n in range(40))
    (tmp_path / "line.plp").write_text(f"{links}0.5::link(20,21).\nat(0).\nat(Y) :- at(X), link(X,Y).\n")
    short, full = (run(f"explain line.plp -q 'at(40)' {option}").stdout for option in ("", "--full"))
    assert "steps as in proof 1" in short
    assert len(short.splitlines()) < 50
    assert full.count("because") == 80


@pytest.mark.parametrize("name", ["worlds.csv", "worlds.ev"])
def test_learning_reads_what_sampling_writes(name, tmp_path):
    (tmp_path / "model.plp").write_text("t(_)::rain. t(_)::sprinkler. wet :- rain ; sprinkler.")
    run(f"sample garden.plp -q rain -q wet -n 3000 --seed 1 -o {name}")
    learned = [parameter["probability"] for parameter in document(f"learn model.plp {name}")["parameters"]]
    assert learned == pytest.approx([0.3, 0.4], abs=0.04)


def test_a_sample_names_its_seed():
    found = document("sample garden.plp -n 20")
    assert found == document(f"sample garden.plp -n 20 --seed {found['seed']}")


@pytest.mark.parametrize("command", ["mpe", "map", "explain", "sample"])
def test_impossible_evidence_is_named(command):
    assert "rain is true" in run(f"{command} garden.plp -q sprinkler -e rain -e 'not wet'", 1).stderr


def test_query_names_the_right_command(tmp_path):
    (tmp_path / "model.plp").write_text("t(_)::rain.")
    assert "plp decide" in run("query shop.plp", 1).stderr
    assert "plp decide" in run("query shop.plp -q sells", 1).stderr
    assert "plp learn" in run("query model.plp", 1).stderr


@pytest.fixture
def parity(tmp_path):
    """A gain that no bound of the search can rule out, and that no strategy wins."""
    decisions = "".join(f"?::d({n}). utility(d({n}), {n % 2 - 0.5}).\n" for n in range(1, 61))
    (tmp_path / "parity.plp").write_text(
        f"""{decisions} even(0).
        even(N) :- N > 0, M is N-1, even(M), \\+d(N).
        even(N) :- N > 0, M is N-1, \\+even(M), d(N).
        both :- even(60), \\+even(60). utility(both, 100)."""
    )


@pytest.mark.parametrize("limit", ["--max-nodes 1", "--timeout 8"])
def test_a_limit_gives_the_best_found_and_labels_it(limit, parity):
    result = stopped(f"decide parity.plp --backend jtree --format json {limit}")
    found = json.loads(result.stdout)
    assert found.keys() == {"optimal", "bound", "best_found"}
    assert found["optimal"] is False
    assert found["best_found"]["utility"] == 15 < found["bound"]
    assert "not proved optimal" in result.stderr


def test_map_at_a_limit_is_labelled_in_text(tmp_path):
    (tmp_path / "star.plp").write_text(
        "0.5::c. n(X) :- between(1,14,X). 0.6::f(X) :- n(X), c. 0.2::f(X) :- n(X)."
    )
    result = stopped("map star.plp -q 'f(_)' --backend sweep --max-nodes 2")
    assert result.stdout.startswith("BEST FOUND, NOT PROVED OPTIMAL")
    assert "upper bound" in result.stderr


def test_every_answer_can_be_explained(tmp_path):
    (tmp_path / "coins.plp").write_text("0.5::coin(N) :- between(1, 12, N). query(coin(_)).")
    assert run("explain coins.plp --full").stdout.count("Proof 1") == 12
    assert len(document("explain coins.plp")["answers"]) == 12


def test_an_exact_loss_is_a_number_in_a_table():
    assert table("decide shop.plp --exact")[-1]["expected"] == "-2"
