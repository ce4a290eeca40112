"""What is run, what is skipped, and which answers are flagged."""

import shutil

import pytest

from plp.experiments.agreement import difference
from plp.experiments.description import quick_sweep
from plp.experiments.outcome import Outcome
from tests.plp.experiments.fakes import answered, carry_out, sweep_of


@pytest.mark.parametrize("slots", [1, 3, 100])
def test_every_run_has_one_row(tmp_path, slots):
    sweep = sweep_of(solvers=["auto", "sdd"], seeds=[0, 5], repeats=2)
    rows, started = carry_out(sweep, tmp_path, slots=slots)
    assert sorted(started) == sorted(row.key for row in rows) == sorted(run.key for run in sweep.runs())
    assert len(set(started)) == 3 * 2 * 2 * 2


@pytest.mark.parametrize(
    ("status", "after"),
    [("timeout", "skipped"), ("memory", "skipped"), ("limit", "skipped"), ("refused", "ok"), ("error", "ok")],
)
def test_a_limit_skips_the_larger_sizes_of_that_solver_and_seed(tmp_path, status, after):
    def solver(run):
        return Outcome(status, 1.0) if (run.solver, run.seed, run.size) == ("sdd", 1, 3) else answered()

    rows, _ = carry_out(sweep_of(solvers=["auto", "sdd"], seeds=[0, 1]), tmp_path, solver)
    assert [row.status for row in rows if (row.solver, row.seed) == ("sdd", 1)] == ["ok", status, after]
    assert {row.status for row in rows if (row.solver, row.seed) != ("sdd", 1)} == {"ok"}


def test_a_limit_on_one_file_skips_no_other(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.plp").write_text("query(a).")
    sweep = quick_sweep([{"files": [f"{tmp_path}/*.plp"]}], {"repeats": 2})
    rows, _ = carry_out(sweep, tmp_path / "out", lambda run: Outcome("timeout", 1.0))
    assert [(row.file, row.status) for row in rows] == [
        (file, status) for file in ("a.plp", "b.plp") for status in ("timeout", "skipped")
    ]


def test_an_outvoted_compiler_is_flagged_and_dropped(tmp_path):
    def solver(run):
        return answered(probability=0.4 if run.solver == "problog:sdd" else 0.5)

    rows, _ = carry_out(sweep_of(solvers=["auto", "problog:best"]), tmp_path, solver)
    assert [row.disagrees_with for row in rows[:4]] == ["", "", "auto problog:ddnnf", "problog:sdd"]
    assert rows[2].message == "0.4, where auto has 0.5, for a"
    assert [row.status for row in rows if row.solver == "problog:sdd"] == ["ok", "skipped", "skipped"]


@pytest.mark.parametrize("deleted", [False, True])
def test_answers_are_compared_across_a_kill(tmp_path, deleted):
    sweep = sweep_of(solvers=["auto", "sdd"], sizes=[2])
    carry_out(sweep, tmp_path)
    path = tmp_path / "results.csv"
    path.write_bytes(path.read_bytes()[:-1])
    if deleted:
        shutil.rmtree(tmp_path / "answers")
    rows, _ = carry_out(sweep, tmp_path, lambda run: answered(probability=0.4))
    assert rows[1].disagrees_with == ("" if deleted else "auto")
    assert ("not compared with auto" in rows[1].message) == deleted


@pytest.mark.parametrize(
    ("solver", "ours", "theirs", "agree"),
    [
        ("sdd", {"probability": 0.5}, {"probability": 0.5000000001}, True),
        ("sdd", {"probability": 0.5}, {"probability": 0.500002}, False),
        ("pyagrum", {"probability": 0.5}, {"probability": 0.500002}, True),
        ("sdd", {"probability": 1e-9}, {"probability": 2e-9}, False),
        ("ganak", {"probability": 1e-19}, {"probability": 2e-19}, False),
        ("sdd", {"probability": float("nan")}, {"probability": 0.5}, False),
        ("problog", {"probability": 0.0}, None, True),
        ("problog", None, {"probability": 0.1}, False),
        ("sdd", {"probability": 0.5, "undefined": 0.1}, {"probability": 0.5}, False),
        ("sdd", {"lower": 0.1, "upper": 0.5}, {"lower": 0.1, "upper": 0.6}, False),
        ("sample", {"probability": 0.52, "interval": [0.51, 0.53]}, {"probability": 0.5}, True),
        ("sample", {"probability": 0.6, "interval": [0.59, 0.61]}, {"probability": 0.5}, False),
    ],
)
def test_agreement(solver, ours, theirs, agree):
    def answers(last):
        return {"first": {"probability": 1.0}} | ({"last": last} if last else {})

    assert (difference(solver, answers(ours), "auto", answers(theirs), is_bif=True) is None) == agree
