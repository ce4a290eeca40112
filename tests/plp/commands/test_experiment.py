"""`plp experiment`, with real solvers at tiny sizes."""

import csv
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from distributed import LocalCluster

import plp
from plp.experiments.description import read_sweep
from plp.experiments.instances import prepare
from plp.experiments.sweep import Run
from tests.terminal import run

EXAMPLES = Path(__file__).parents[3] / "programs" / "experiments"
COIN = "import sys; print(f'0.{sys.argv[1]}::a. query(a).')"
# Tests that run in the background inherit an ignored Ctrl-C.
MAIN = """
import signal
from plp.commands.main import main
signal.signal(signal.SIGINT, signal.default_int_handler)
main()
"""


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def results(folder="out"):
    with Path(folder, "results.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def generator(script):
    return f"--generator {shlex.quote(shlex.join(['{python}', '-S', '-c', script, '{size}']))}"


def test_a_family_beside_problog():
    result = run("experiment --family grid --sizes 2 --solvers sdd,problog,lifted --jobs 2 --plots png")
    rows = {row["solver"]: row for row in results("results/grid")}
    assert float(rows["sdd"]["answer"]) == pytest.approx(float(rows["problog"]["answer"]))
    assert [row["disagrees_with"] for row in rows.values()] == [""] * 3
    measures = (
        "seconds parse_seconds ground_seconds solve_seconds peak_memory ground_rules width circuit_size"
    )
    assert all(float(rows["sdd"][column]) > 0 for column in measures.split())
    assert "problog 2." in rows["problog"]["versions"]
    assert "cores" in rows["sdd"]["hardware"]
    assert (rows["lifted"]["status"], "lifted" in rows["lifted"]["message"]) == ("refused", True)
    assert "[3/3]" in result.stderr
    assert "ProbLog" in result.stdout
    assert Path("results/grid/overview.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--axis domain -q some --sizes 3", 1 - 0.5**3),
        ("--axis query -q 'a(c{i})' --herbrand --sizes 3", 0.5**3),
    ],
)
def test_a_program_along_an_axis(options, expected):
    Path("own.plp").write_text("0.5::a(X). some ← a(X).", encoding="utf-8")
    run(f"experiment own.plp {options} --solvers auto,problog -o out")
    rows = results()
    assert [float(row["answer"]) for row in rows] == pytest.approx([expected] * 2)
    assert rows[1]["disagrees_with"] == ""


def test_a_network_beside_pyagrum():
    Path("wet.bif").write_text("""network wet { }
        variable Rain { type discrete [ 2 ] { true, false }; }
        variable Lawn { type discrete [ 2 ] { Wet, dry }; }
        probability ( Rain ) { table 0.2, 0.8; }
        probability ( Lawn | Rain ) { (true) 0.9, 0.1; (false) 0.3, 0.7; }""")
    run("experiment wet.bif --solvers auto,pyagrum -o out")
    rows = results()
    assert [(row["file"], row["answers"], row["disagrees_with"]) for row in rows] == [
        ("wet.bif", "3", "")
    ] * 2
    assert [float(row["answer"]) for row in rows] == pytest.approx([0.42] * 2)


@pytest.mark.parametrize(("limit", "status"), [("--timeout 0.01", "timeout"), ("--memory 5M", "memory")])
def test_limits(limit, status):
    run(f"experiment --family grid --sizes 2,3 {limit} -o out")
    assert [row["status"] for row in results()] == [status, "skipped"]


@pytest.mark.parametrize(("number", "code"), [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 130)])
def test_resuming(number, code, tmp_path, monkeypatch):
    # The second size waits for a file, so the signal finds the sweep half done.
    script = (
        f"import os, time\n{COIN}\nwhile sys.argv[1] == '2' and not os.path.exists('go'): time.sleep(0.01)"
    )
    line = f"experiment {generator(script)} --sizes 1,2 -o out"
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with subprocess.Popen([sys.executable, "-c", MAIN, *shlex.split(line)], stderr=subprocess.PIPE) as sweep:
        assert sweep.stderr.readline().startswith(b"[1/2]")
        sweep.send_signal(number)
        assert sweep.wait() == code
    before = results()
    Path("go").touch()
    assert "already holds 1 of the 2 runs" in run(line).stderr
    assert results()[:1] == before
    assert [row["answer"] for row in results()] == ["0.1", "0.2"]


def test_a_dask_cluster():
    line = f"experiment {generator(COIN)} --sizes 3 --repeats 2 -o out"
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard": False}}
    with LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster:
        run(f"{line} --scheduler {cluster.scheduler_address}")
        assert cluster.scheduler.task_prefixes["measure"].state_counts["memory"] == 2
        failing = f"experiment {generator('1 / 0')} --sizes 1 --scheduler {cluster.scheduler_address}"
        assert "ZeroDivisionError" in run(failing, 1).stderr
    assert sorted((row["repeat"], row["answer"]) for row in results()) == [("1", "0.3"), ("2", "0.3")]
    assert "already holds 2 of the 2 runs" in run(line).stderr


def test_a_generator_must_repeat_itself():
    script = "import os; print(f'0.5::a({os.getpid()}). query(a(_)).')"
    result = run(f"experiment {generator(script)} --sizes 1 --repeats 2 --timeout 0.01 --jobs 2 -o out", 1)
    assert "has changed between runs" in result.stderr
    assert len(results()) == 1


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("", 2, "give a sweep's TOML file"),
        ("--family grid --sizes 2-5", 2, "whole numbers between commas"),
        ("--family grid --no-run", 2, "no results to report"),
        ("--family grid --no-run --force", 2, "would delete"),
        ("a.toml --family grid", 2, "give it alone"),
        ("a.plp --sizes 1,2", 2, "--axis"),
        ("a.toml", 1, "cannot read a.toml"),
        ("--family grid --memory lots", 1, "memory must be a size"),
        ("--generator './absent {size}' --sizes 1", 1, "cannot run the generator ./absent"),
    ],
)
def test_bad_commands(line, code, message):
    assert message in run(f"experiment {line}", code).stderr


def test_list():
    assert "tractable-domain" in run("experiment --list").stdout


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.stem)
def test_the_examples_run_at_a_tiny_size(path, tmp_path):
    """In this process, since a process for each series and solver would take a minute."""
    for series in read_sweep(path).series:
        instance = prepare(Run(series, series.sizes[0], 0, "auto", 1), tmp_path, None)
        options = instance.options
        found = plp.query(plp.load(*instance.paths), herbrand=options.herbrand, domain=options.domain)
        assert any(0 < number < 1 for answer in found.values() for number in answer.numbers().values())


@pytest.mark.parametrize("is_a_sweeps", [False, True])
def test_force_spares_a_table_that_the_program_loads(is_a_sweeps):
    table = Path("out/results.csv")
    table.parent.mkdir()
    stored = Path(__file__).parents[1] / "experiments" / "format-1.csv"
    table.write_text(content := stored.read_text() if is_a_sweeps else "who,age\nann,3\n")
    loading = ":- use_module(library(db)). :- csv_load('out/results.csv', 'row')."
    Path("own.plp").write_text(f"{loading} 0.5::a. query(a).")
    assert "is also an input" in run("experiment own.plp -o out --force", 1).stderr
    assert table.read_text() == content
