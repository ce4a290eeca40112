"""The report says who lost, and the plots mark what gave no answer."""

from dataclasses import replace
from xml.etree import ElementTree

import pytest

from compile.errors import InputError
from plp.experiments.curves import compiled_size, contenders, curves
from plp.experiments.description import quick_sweep
from plp.experiments.outcome import Outcome
from plp.experiments.plots import Look
from plp.experiments.report import CLOSING, HEADLINES, OPENING, write_report, write_table
from plp.experiments.tables import duel_table, time_table
from tests.plp.experiments.fakes import answered, carry_out, sweep_of

TIMEOUT = Outcome("timeout", 20.0)


def panel(sweep, folder, solver):
    [series] = sweep.series
    return contenders(series, curves(series, carry_out(sweep, folder, solver)[0]))


def texts(path):
    return [element.text for element in ElementTree.parse(path).iterfind(".//{*}text")]


def test_the_best_compiler_is_right_then_far_then_fast(tmp_path):
    def solver(run):
        match run.solver, run.size:
            case "problog:fsdd", _:
                return answered(0.01, probability=0.4)
            case "problog:ddnnf", size:
                return TIMEOUT if size == 4 else answered(0.1)
        return answered(2 if run.solver == "problog:sddx" else 3)

    found = panel(sweep_of(solvers=["auto", "problog:best"]), tmp_path, solver)
    assert [curve.solver for curve in found] == ["auto", "problog:sddx"]
    assert not any(point.disputed for curve in found for point in curve.points)


def test_with_no_majority_both_are_in_doubt(tmp_path):
    sweep = sweep_of(solvers=["auto", "problog"], sizes=[2])
    found = panel(sweep, tmp_path, lambda run: answered(probability=0.4 if run.solver == "auto" else 0.5))
    assert time_table(found).rows == [["2", "1.00 s, disagrees", "1.00 s, disagrees"]]


def test_a_point_is_a_median_in_which_failures_count(tmp_path):
    times = {2: [1, 9, 2], 3: [1, None, 5], 4: [None, None, 1]}

    def solver(run):
        seconds = times[run.size][run.seed]
        return answered(seconds) if seconds else TIMEOUT

    cells = [row[1] for row in time_table(panel(sweep_of(seeds=[0, 1, 2]), tmp_path, solver)).rows]
    assert cells == ["2.00 s", "5.00 s (2 of 3 finished)", "out of time (1 of 3 finished)"]


def test_a_win_at_the_end_does_not_hide_a_loss_at_the_start(tmp_path):
    sweep = sweep_of(solvers=["auto", "problog"])
    found = panel(sweep, tmp_path, lambda run: answered(3 if run.solver == "auto" else 2 ** (run.size - 1)))
    assert duel_table([found]).rows == [
        [
            "grid, cells a side",
            "4+ in 3.00 s",
            "ProbLog",
            "4+ in 8.00 s",
            "2.7× faster at 4",
            "2 (1.5× slower)",
        ]
    ]


def test_report_of_a_loss(tmp_path):
    def solver(run):
        if run.solver == "problog":
            return answered(0.5)
        return TIMEOUT if run.size > 5 else answered(0.25 * 2 ** (run.size - 2))

    title = r"$\bad$ <b>|*"
    sweep = replace(sweep_of(solvers=["auto", "problog"], sizes=[2, 3, 4, 5, 6]), title=title)
    write_report(sweep, carry_out(sweep, tmp_path, solver)[0], tmp_path, Look())
    report = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert report.startswith(r"# \$\\bad\$ \<b\>\|\*")
    assert (
        "| grid, cells a side | **5 in 2.00 s** | ProbLog | 6+ in 0.50 s | **4.0× slower at 5** |" in report
    )
    assert "**4 (2.0× slower); 5 (4.0× slower); 6 (no answer)**" in report
    assert "| solver 1.0 | a machine |" in report
    labels = texts(tmp_path / "overview.svg")
    assert {title, "out of time", "ProbLog: flat"} <= set(labels)
    assert any(label.startswith("plp: exponential") for label in labels)
    assert "grid,2,0,auto,1,ground,rules,5\n" in (tmp_path / "stages.csv").read_text()


def test_report_with_no_answer_and_missing_runs(tmp_path):
    sweep = sweep_of()
    rows, _ = carry_out(sweep, tmp_path, lambda run: Outcome("refused", 0.1, message="=no | thanks"))
    write_report(sweep, rows[:2], tmp_path, Look())
    report = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert "1 of its runs are missing" in report
    assert r"| grid | 2 | plp | =no \| thanks |" in report
    assert "refused" in texts(tmp_path / "series-grid.svg")
    assert ",'=no | thanks," in (tmp_path / "results.csv").read_text()


def test_growth_is_fitted_to_the_time_less_start_up(tmp_path):
    def solver(run):
        return Outcome("ok", 1 + run.size**2 / 1000, stages={"count": {"seconds": run.size**2 / 1000}})

    [curve] = panel(sweep_of(sizes=[2, 4, 8, 16]), tmp_path, solver)
    assert str(curve.growth) == "polynomial, n^2.0"


def test_each_backend_has_a_curve_of_its_own_unit(tmp_path):
    def solver(run):
        stages = answered().stages | {"jtree: decompose": {"seconds": 0, "entries": 10**run.size}}
        stages |= {"sdd: compile": {"seconds": 0, "elements": run.size}} if run.size > 2 else {}
        return replace(answered(), stages=stages, backend="sdd" if run.size > 2 else "jtree")

    [curve] = panel(sweep_of(), tmp_path, solver)
    assert curve.measured(compiled_size("jtree")) == {2: 100}
    assert curve.measured(compiled_size("sdd")) == {3: 3, 4: 4}


def test_a_plot_explains_its_bars_and_can_go_without_title_and_verdicts(tmp_path):
    sweep = sweep_of(sizes=[2, 4, 8, 16, 32], seeds=[0, 1])
    rows, _ = carry_out(sweep, tmp_path, lambda run: answered(run.size**2 / 100 + run.seed / 1000))
    write_report(sweep, rows, tmp_path, Look())
    full = set(texts(tmp_path / "series-grid.svg"))
    write_report(sweep, rows, tmp_path, Look(titles=False, verdicts=False))
    bare = set(texts(tmp_path / "series-grid.svg"))
    assert {sweep.series[0].title, "fitted growth", "ground rules: flat"} <= full - bare
    assert {"plp", "ground rules", "least to greatest run; the point is the median"} <= bare


def test_the_table_in_a_page_is_replaced(tmp_path):
    sweep, page = sweep_of(solvers=["auto", "problog"]), tmp_path / "page.md"
    rows, _ = carry_out(sweep, tmp_path / "out")
    page.write_text(f"Before\n{OPENING}\nstale\n{CLOSING}\nAfter\n")
    write_table(sweep, rows, page)
    text = page.read_text(encoding="utf-8")
    assert text.startswith(f"Before\n{OPENING}\n\n| series |") and text.endswith(f"{CLOSING}\nAfter\n")
    assert "| 4+ in 1.00 s | ProbLog |" in text and "stale" not in text
    page.write_text(f"Mine\n{OPENING}\n")
    with pytest.raises(InputError, match="no place for the table"):
        write_table(sweep, rows, page)
    assert page.read_text() == f"Mine\n{OPENING}\n"


@pytest.mark.parametrize(
    ("status", "words"),
    [
        ("timeout", ""),
        ("error", ", then failed"),
        ("memory", ", then out of memory"),
        ("refused", ", then refused"),
    ],
)
def test_a_reach_says_what_else_than_time_ended_it(tmp_path, status, words):
    def solver(run):
        return Outcome(status, 0.1) if run.solver == "problog" and run.size > 2 else answered()

    [row] = duel_table([panel(sweep_of(solvers=["auto", "problog"]), tmp_path, solver)]).rows
    assert (row[1], row[3]) == ("4+ in 1.00 s", f"2 in 1.00 s{words}")


def test_the_headlines_stand_beside_the_best_rival(tmp_path):
    series = [{"family": name, "headline": name != "alarm"} for name in ("grid", "alarm", "hmm")]
    sweep = quick_sweep(series, {"sizes": [2, 3], "solvers": ["auto", "problog", "ganak"]})

    def solver(run):
        if run.size == 3 and run.solver == ("problog" if run.series.name == "hmm" else "ganak"):
            return TIMEOUT
        return answered({"auto": 1, "problog": 2, "ganak": 0.5}[run.solver])

    (page := tmp_path / "page.md").write_text(f"{HEADLINES}\n{CLOSING}\n")
    write_table(sweep, carry_out(sweep, tmp_path / "out", solver)[0], page)
    assert page.read_text(encoding="utf-8").splitlines()[4:-2] == [
        "| Routes across a directed grid | 3+ cells a side in 1.00 s | ProbLog: 3+ cells a side in 2.00 s |",
        "| A hidden Markov model, every marginal | **3+ steps in 1.00 s** | Ganak: 3+ steps in 0.50 s |",
    ]


@pytest.mark.parametrize(("kind", "name"), [("overview", "overview.svg"), ("series", "series-grid.svg")])
def test_the_report_shows_just_the_plots_that_are_drawn(tmp_path, kind, name):
    write_report(sweep_of(), carry_out(sweep_of(), tmp_path)[0], tmp_path, Look(kinds=(kind,)))
    assert [path.name for path in tmp_path.glob("*.svg")] == [name]
    assert (tmp_path / "report.md").read_text(encoding="utf-8").count(".svg") == 1
