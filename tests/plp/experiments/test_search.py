"""The search for the largest size, with solvers whose reach the test decides."""

import pytest

from plp.experiments.curves import contenders, curves
from plp.experiments.outcome import Outcome
from plp.experiments.search import next_runs
from plp.experiments.tables import Loss, duel_table
from tests.plp.experiments.fakes import answered, carry_out, sweep_of

SIZES = [2, 4, 8, 16, 32, 64, 128]


def reaching(**reaches):
    def solver(run):
        reach = reaches[run.solver.rpartition(":")[2]]
        reach = reach[run.seed] if isinstance(reach, list) else reach
        return answered() if run.size <= reach else Outcome("timeout", 20.0)

    return solver


def panel(sweep, rows):
    return contenders(sweep.series[0], curves(sweep.series[0], rows))


@pytest.mark.parametrize(
    ("start", "reach", "tried"),
    [
        (16, 32, [2, 16, 32, 64]),
        (20, 4, [2, 16, 8, 4]),
        (64, 128, [2, 64, 128]),
        (1, 4, [2, 4, 8]),
        (16, 0, [2]),
    ],
)
def test_it_goes_up_after_a_success_and_down_after_a_failure(tmp_path, start, reach, tried):
    _, started = carry_out(sweep_of(sizes=SIZES, start=start), tmp_path, reaching(auto=reach))
    assert [key.size for key in started] == tried


def test_the_reach_is_that_of_most_seeds(tmp_path):
    sweep = sweep_of(sizes=SIZES, start=8, seeds=[0, 1, 2])
    rows, started = carry_out(sweep, tmp_path, reaching(auto=[128, 8, 32]))
    assert panel(sweep, rows)[0].last.size == 32
    assert [key.seed for key in started if key.size == 8] == [0, 1]


@pytest.mark.parametrize("slots", [1, 4])
def test_the_best_compiler_is_found_and_compared_with(tmp_path, slots):
    sweep = sweep_of(sizes=SIZES, solvers=["auto", "problog:best"], start={"auto": 64, "problog:best": 8})
    rows, started = carry_out(sweep, tmp_path, reaching(auto=64, ddnnf=4, sdd=16, sddx=8, fsdd=2), slots)
    [cells] = duel_table([panel(sweep, rows)]).rows
    assert cells[1:5] == ["64 in 1.00 s", "ProbLog sdd", "16 in 1.00 s", "level at 16"]
    assert not isinstance(cells[1], Loss)
    assert [key.size for key in started if key.solver == "problog:fsdd"] == [2, 16]


def test_a_compiler_that_is_outvoted_sets_no_mark(tmp_path):
    honest = reaching(auto=64, ddnnf=4, sdd=8, sddx=4)

    def solver(run):
        return answered(probability=0.1) if run.solver == "problog:fsdd" else honest(run)

    sweep = sweep_of(sizes=SIZES, solvers=["auto", "problog:best"], start=4)
    rival = panel(sweep, carry_out(sweep, tmp_path, solver)[0])[1]
    assert (rival.solver, rival.last.size) == ("problog:sdd", 8)


def test_a_shorter_reach_is_a_loss(tmp_path):
    sweep = sweep_of(sizes=SIZES, solvers=["auto", "problog"], start={"auto": 4, "problog": 64})
    [cells] = duel_table([panel(sweep, carry_out(sweep, tmp_path, reaching(auto=8, problog=64))[0])]).rows
    assert isinstance(cells[1], Loss)


def test_it_resumes_from_any_row(tmp_path):
    sweep, solver = sweep_of(sizes=SIZES, solvers=["auto", "sdd"], start=8), reaching(auto=32, sdd=4)
    rows, whole = carry_out(sweep, tmp_path, solver)
    lines = (tmp_path / "results.csv").read_text().splitlines(keepends=True)
    for kept in range(len(whole)):
        assert any(next_runs(sweep, rows[:kept]))
        (tmp_path / "results.csv").write_text("".join(lines[: kept + 1]))
        assert carry_out(sweep, tmp_path, solver)[1] == whole[kept:]
