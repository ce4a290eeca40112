"""The contract of `plp query`: its formats, its messages and its exit codes."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

from plp.runtime.output import to_csv
from tests.terminal import run

ALARM = (Path(__file__).parents[3] / "programs/basics/alarm.plp").read_text(encoding="utf-8")
UNDECIDED = "0.3::a. 0.2::b.\np :- a, not q.\nq :- a, not p.\np :- b.\nquery(p). query(a).\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("alarm.plp").write_text(ALARM, encoding="utf-8")
    Path("undecided.plp").write_text(UNDECIDED)


def query(text, options="", code=0):
    Path("p.plp").write_text(text, encoding="utf-8")
    return run(f"query p.plp {options}", code)


def test_text_is_problogs_and_nothing_else_is_printed():
    result = run("query alarm.plp -q 'calls(1), not earthquake' -q 'calls(3)'")
    lines = [
        "alarm:\t0.58",
        "calls(1):\t0.58",
        "calls(2):\t0.58",
        "calls(1),\\+earthquake:\t0.448",
        "calls(3):\t0",
    ]
    assert (result.stdout.splitlines(), result.stderr) == (lines, "")


def test_several_files_are_one_program():
    Path("more.plp").write_text("evidence(earthquake).")
    assert "alarm:\t33/50\n" in run("query alarm.plp more.plp --exact").stdout


@pytest.mark.parametrize(
    ("evidence", "probability"),
    [
        ("earthquake", 0.66),
        ("earthquake=true", 0.66),
        ("'not earthquake'", 0.56),
        ("earthquake=false", 0.56),
        ("'burglary, not earthquake'", 0.8),
        ("burglary -e earthquake", 0.9),
    ],
)
def test_ways_to_give_evidence(evidence, probability):
    assert f"alarm:\t{probability}\n" in run(f"query alarm.plp -e {evidence}").stdout


def test_json():
    assert json.loads(run("query undecided.plp --format json --exact --backend sdd").stdout) == {
        "semantics": "well-founded",
        "backend": "sdd",
        "answers": [
            {
                "query": "p",
                "probability": 0.2,
                "undefined": 0.24,
                "exact": {"probability": "1/5", "undefined": "6/25"},
            },
            {"query": "a", "probability": 0.3, "exact": {"probability": "3/10"}},
        ],
    }


def test_credal_answers_in_every_format():
    line = "query undecided.plp --semantics credal --format"
    assert run(f"{line} text").output == "p:\t[0.2, 0.44]\na:\t[0.3, 0.3]\n"
    assert run(f"{line} csv").output == "query,lower,upper\np,0.2,0.44\na,0.3,0.3\n"
    assert json.loads(run(f"{line} json").stdout)["answers"][0] == {"query": "p", "lower": 0.2, "upper": 0.44}


def test_csv_has_a_cell_for_every_column_and_keeps_text_as_text():
    assert (
        run("query undecided.plp --format csv").stdout == "query,probability,undefined\np,0.2,0.24\na,0.3,0\n"
    )
    rows = csv.reader(query("0.5::f(a,b). query(f(_,_)).", "--format csv --exact").stdout.splitlines())
    assert list(rows)[1] == ["f(a,b)", "0.5", "1 / 2"]
    assert to_csv([["=1+1", "-a", -1]]) == "'=1+1,'-a,-1\n"


def test_a_sampled_answer_says_so_in_every_format():
    line = "query alarm.plp --backend sample --samples 1000 --format"
    assert "(sampled: 95% interval" in run(f"{line} text").stdout
    assert run(f"{line} csv").stdout.startswith(
        "query,probability,effective_samples,interval_low,interval_high\n"
    )
    answer = json.loads(run(f"{line} json").stdout)["answers"][0]
    assert answer["interval"][0] < answer["probability"] < answer["interval"][1]
    assert answer["effective_samples"] == 1000


def test_an_undefined_share_is_marked_and_its_cycle_named():
    result = run("query undecided.plp")
    assert result.stdout == "p:\t0.2\tUNDEFINED with probability 0.24\na:\t0.3\n"
    assert "p depends on not q    undecided.plp:2: p :- a, not q." in result.stderr
    assert "q depends on not p    undecided.plp:3: q :- a, not p." in result.stderr


@pytest.mark.parametrize("chance", ["0.5", "1e-9"])
def test_the_cycle_that_is_named_is_the_undecided_one_and_has_only_the_users_atoms(chance):
    decided = "0.5::c. u :- c, not v. v :- not c, not u.\n"
    game = f"{chance}::move(a,b). move(b,a). wins(X) :- move(X,Y), not wins(Y).\n"
    game += "top :- u, wins(a). query(top)."
    steps = [line.split("    ")[0].strip() for line in query(decided + game).stderr.splitlines()[1:-1]]
    assert sorted(steps) == ["wins(a) depends on not wins(b)", "wins(b) depends on not wins(a)"]


def test_a_negative_cycle_that_is_always_decided_needs_no_warning():
    assert query("0.4::a. p :- a, not q. q :- not a, not p. query(p).").output == "p:\t0.4\n"


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("a.\nb :- a,, c.\nquery(b).", "2:8", "','"),
        ("a.\n1.5::b.\nquery(b).", "2:1", "1.5"),
        ("0.7::a; 0.6::b.\nquery(b).", "1:1", "1.3"),
        ("0.5::rain.\nwet :- rian.\nquery(wet).", "2:8", "rian"),
        ("0.5::a. 0.5::b.\nevidence(b) :- a.\nquery(a).", "2:1", "uncertain"),
        ("0.5::a. b :- a, not a.\nevidence(b).\nquery(a).", "2:1", "it cannot be that b is true"),
        ("0.5::a.\n:- a, a.\nquery(a).", "2:1", "credal"),
        ("0.5::a.\n?- a.", "2:1", "write query("),
    ],
)
def test_a_mistake_has_its_place_its_line_a_caret_and_its_cause(text, place, cause):
    message = query(text, code=1).stderr
    first, shown, caret, *_ = message.splitlines()
    line, column = map(int, place.split(":"))
    assert first.startswith(f"p.plp:{place}: error: ")
    assert (shown, caret) == ("  " + text.splitlines()[line - 1], " " * (column + 1) + "^")
    assert cause in message


def test_a_mistake_in_an_option_is_shown_likewise():
    assert run("query alarm.plp -q 'calls(1'", code=1).stderr.startswith("-q:1:")


@pytest.mark.parametrize("options", ["", "--backend clingo", "--semantics credal"])
def test_impossible_evidence_names_just_the_observations_that_conflict(options):
    text = "0.5::x. 0.5::a. 0.5::y. b :- a.\nevidence(x).\nevidence(a).\nevidence(y).\nquery(x)."
    message = query(text, f"-e 'not b' {options}", code=1).stderr
    assert [line for line in message.splitlines() if " is " in line] == [
        "  a is true (p.plp:3:1)",
        "  b is false (-e:1:1)",
    ]


@pytest.mark.parametrize("backend", ["sdd", "clingo"])
@pytest.mark.parametrize(
    ("text", "witness"),
    [
        ("0.4::a. p :- a, not p.", "when a is true\n"),
        ("0.4::a. 0.3::c. :- a, not c.", "when a is true, c is false\n"),
        ("0.2::x; 0.3::y; 0.5::z. :- y.", "when the disjunction on line 1 picks y\n"),
        ("0.2::x; 0.3::y; 0.5::z. :- not y.", "when the disjunction on line 1 does not pick y\n"),
        ("0.5::a. 0.1::p :- a, not p.", "when a is true, the clause for p on line 1 is on\n"),
        ("p :- not p.", "whatever is chosen\n"),
    ],
)
def test_a_total_choice_without_a_stable_model_is_shown(backend, text, witness):
    result = query(f"{text} 0.5::b. query(b).", f"--semantics credal --backend {backend}", code=1)
    assert f"no stable model {witness}" in result.stderr


def test_a_missing_file_and_a_missing_query():
    assert "absent.plp" in run("query absent.plp", code=1).stderr
    assert "p.plp has no query" in query("0.5::a.", code=1).stderr


@pytest.mark.parametrize(
    "options", ["--format xml", "--backend magic", "--timeout 0", "--memory lots", "--samples 0", "--facts x"]
)
def test_wrong_usage_exits_2(options):
    assert options.split()[0] in run(f"query alarm.plp {options}", code=2).stderr


def test_a_limit_exits_3():
    result = query("0.5::a(X) :- between(1,40,X). query(a(_)).", "--backend clingo", code=3)
    assert "total choices" in result.stderr


def test_stats_give_each_stage_and_leave_the_answers_alone():
    result = run("query alarm.plp --stats --backend sdd")
    assert result.stdout == run("query alarm.plp").stdout
    assert {"parse", "ground", "sdd:"} <= {line.split()[0] for line in result.stderr.splitlines()}
    first = json.loads(run("query alarm.plp --stats --format json").stdout)["stats"][0]
    assert (first["stage"], first["clauses"], first["seconds"] >= 0) == ("parse", 13, True)


def test_a_flood_of_warnings_is_cut_short():
    message = query("".join(f"p(a{n}) :- q(Typo).\n" for n in range(50)) + "q(1). query(p(a0)).").stderr
    assert message.count("warning:") == 21
    assert message.endswith("further warnings are not shown\n")


def test_the_command_starts_without_a_solver_or_a_large_library():
    code = "import sys, plp.commands.query; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"clingo", "pysdd", "networkx", "rich", "matplotlib", "bn"} & set(loaded.split())
