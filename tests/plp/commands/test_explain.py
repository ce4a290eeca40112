"""`plp explain`, as a user runs it."""

import csv
import json
import re

import pytest

from plp.commands import explain_output
from plp.tasks.results import Explanation
from tests.terminal import run

PUMPS = "0.1::pump(a). 0.2::pump(b). 0.01::power.\ndry :- pump(a), pump(b).\ndry :- power.\nquery(dry).\n"


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pumps.plp").write_text(PUMPS)


def answer(options):
    (found,) = json.loads(run(f"explain {options} --format json").stdout)["answers"]
    return found


def test_cut_sets_are_limited_and_counted():
    found = answer("pumps.plp --proofs all --max-length 1 --no-steps --exact --stats")
    assert found["proof_count"] == 2
    assert found["proofs"] == [
        {"probability": 0.01, "exact": {"probability": "1/100"}, "literals": ["power"], "steps": []}
    ]
    assert len(answer("pumps.plp --min-probability 0.02")["proofs"]) == 1
    assert "Proofs: 0 of 2" in run("explain pumps.plp --min-probability 1/2").stdout


@pytest.mark.parametrize(
    "options", ["--proofs -1", "--proofs most", "--min-probability 2", "--no-steps -o a.dot"]
)
def test_wrong_usage(options):
    assert options.split()[0] in run(f"explain pumps.plp {options}", 2).stderr


def test_a_count_may_have_more_digits_than_python_prints():
    found = Explanation("q", 0.5, (), {}, {}, proof_count=7 * 10**5000)
    assert "0 of 7e+5000" in explain_output.as_text(found, False)
    assert (
        json.loads("".join(explain_output.as_json([found])), parse_float=str)["answers"][0]["proof_count"]
        == "7E+5000"
    )


def test_importance_in_json_and_csv():
    expected = {"posterior": 0.0208 / 0.0298, "if_true": 0.208, "if_false": 0.01}
    assert answer("pumps.plp")["importance"]["pump(a)"] == pytest.approx(expected)
    rows = csv.DictReader(run("explain pumps.plp --format csv").stdout.splitlines())
    (row,) = (row for row in rows if row["item"] == "pump(a)")
    assert {name: float(row[name]) for name in expected} == pytest.approx(expected)


def test_a_long_certain_derivation_is_folded_only_in_short_text(tmp_path):
    (tmp_path / "isa.csv").write_text("kind,class\n" + "".join(f"{n},{n + 1}\n" for n in range(12)))
    (tmp_path / "kinds.plp").write_text(
        "is_a(X,Y) :- isa(X,Y).\nis_a(X,Z) :- isa(X,Y), is_a(Y,Z).\n0.3::odd(X) :- is_a(X,12)."
    )
    options = "kinds.plp --facts isa=isa.csv -q 'odd(0)'"
    short, full = (run(f"explain {options} {option}").stdout for option in ("", "--full"))
    assert "18 certain steps" in short
    assert re.search(r"isa\.csv:2 +isa\(0,1\)\n", short)
    assert "is_a(0,12), because isa(0,1) and is_a(1,12)  {X=0, Z=12, Y=1}" in short
    assert full.count("isa.csv:") == 12
    assert len(answer(options)["proofs"][0]["steps"]) == 25


def test_a_drawing_tells_and_from_or():
    source = run("explain pumps.plp --format dot").stdout
    labels = dict(re.findall(r'(\d+) \[label="?([^\\ "]+)', source))
    arrows = {(labels[tail], labels[head]) for tail, head in re.findall(r"(\d+) -> (\d+)", source)}
    first = {("pump(a)", "and"), ("pump(b)", "and"), ("and", "dry")}
    assert arrows == first | {("power", "dry"), ("dry", "or"), ("or", "dry")}
