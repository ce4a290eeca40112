import json
import shlex
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

import bn
from plp.commands.bn import command
from plp.commands.bn.evidence import read_observations

PROGRAMS = Path(__file__).parents[2] / "programs" / "belief"
ODD = ["<b>x</b>", "a:b\\N", "$\\frac$ &amp;", '[red]"q"']


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(PROGRAMS, tmp_path / "belief"))


def run(line, code=0):
    result = CliRunner().invoke(command, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def ask(line):
    return json.loads(run(f"query {line} --format json").stdout)


def save_odd_names():
    rows = {ODD[0]: {...: 1}, ODD[2]: {ODD[0]: 1}}
    families = [bn.Family(ODD[0], [], {...: 1}), *(bn.Rows(name, ODD[:1], rows) for name in ODD[1:])]
    bn.save(bn.BeliefNetwork(dict.fromkeys(ODD, ODD[::2]), families), "odd.json")


def test_the_shape_of_a_json_answer():
    assert ask("window.json --target Burglary") == {
        "target": "Burglary",
        "rule": "composition",
        "masses": [{"set": ["yes"], "mass": 0.6}, {"set": ["yes", "no"], "mass": 0.4}],
        "belief": {"yes": 0.6, "no": 0},
        "plausibility": {"yes": 1, "no": 0.4},
    }
    marginals = ask("captain.json --given A=0,1 --rule fagin-halpern")["marginals"]
    assert [answer["target"] for answer in marginals] == list("LFMWRDSA")
    assert not any("masses" in answer for answer in marginals)


def test_exact_and_pignistic_numbers():
    answer = ask("window.json --target Burglary --exact --pignistic")
    assert answer["masses"][0]["exact"] == {"mass": "3/5"}
    assert answer["exact"]["pignistic"] == {"yes": "4/5", "no": "1/5"}


def test_an_observation_that_is_not_focal_warns_and_is_vacuous():
    result = run("query alarm.json --given Earthquake=yes --target Burglary --format json")
    assert json.loads(result.stdout)["masses"] == [{"set": ["yes", "no"], "mass": 1}]
    assert result.stderr.startswith("warning: the observation Earthquake=yes is plausible but not focal")
    assert "--rule dempster" in result.stderr


@pytest.mark.parametrize(
    ("texts", "given"),
    [
        (["edge(a,b)=true"], {"edge(a,b)": ["true"]}),
        (["is(x=1)=>=7.5"], {"is(x=1)": [">=7.5"]}),
        (["is(x=1) = f(a,b), >=7.5"], {"is(x=1)": ["f(a,b)", ">=7.5"]}),
        (["edge(a,b)=true,false", "edge(a,b)=false"], {"edge(a,b)": ["false"]}),
    ],
)
def test_names_may_hold_commas_and_equals_signs(texts, given):
    assert read_observations(texts, {"edge(a,b)": ["true", "false"], "is(x=1)": [">=7.5", "f(a,b)"]}) == given


@pytest.mark.parametrize(
    ("line", "code", "message"),
    [
        ("query nowhere.json", 1, "cannot read nowhere.json"),
        ("query commute.csv", 1, "commute.csv: line 1, column 1: not JSON"),
        ("query captain.json --target Z", 1, "unknown variable 'Z'"),
        ("query captain.json --given A=9", 1, "unknown value of A: '9'"),
        ("query captain.json --given A=6", 1, "A=6 has plausibility 0"),
        ("query captain.json --given A=0 --given A=1", 1, "leaves it no value"),
        ("query captain.json --given A", 2, "VAR=VALUE"),
        ("query captain.json --rule bayes", 2, "--rule"),
        ("query captain.json --discount 0.1", 2, "only to .bif"),
        ("query captain.json --plot out.gif", 2, ".svg"),
        ("query captain.json --rule fagin-halpern --pignistic", 2, "needs masses"),
        ("query captain.json --limit 20", 3, "clique"),
        ("show captain.json --dag a.svg --tree a.svg", 2, "different files"),
        ("convert lawn.bif -o alarm.json", 1, "--force"),
        ("combine alarm.json window.json -o out.json", 1, "is a network"),
        ("estimate commute.csv -o out.json", 2, "give the DAG"),
    ],
)
def test_a_refusal_has_a_message_and_a_code_and_writes_nothing(line, code, message):
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    result = run(line, code)
    assert result.stderr.startswith("error: ")
    assert message in result.stderr
    assert not result.stdout
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before


def test_show_lists_cliques_even_past_the_limit():
    assert run("show captain.json --start A").stdout.splitlines()[1].startswith("1      D, S, A")
    result = run("show captain.json --limit 20")
    assert "D, S, A" in result.stdout
    assert "not counted" in result.stderr


def test_a_converted_network_answers_like_its_source():
    run("convert lawn.bif --discount 0.1 --expansion boxed -o lawn.json")
    question = "--given Lawn=wet --rule dempster --exact"
    assert ask(f"lawn.json {question}") == ask(f"lawn.bif --discount 0.1 --expansion boxed {question}")


def test_estimate_reports_case_b_and_can_follow_a_network():
    report = run("estimate commute.csv --edge Weather Traffic --edge Roadworks Traffic -o a.json").stdout
    assert report.splitlines()[-1].split()[-1] == f"{bn.load('a.json').decompose().uncovered['Traffic']:.6g}"
    run("estimate commute.csv --like a.json -o b.json")
    assert bn.load("a.json") == bn.load("b.json")


def test_compose_combine_and_marginal_write_what_the_library_computes():
    causes, window, alarm = (bn.load(f"{name}.json") for name in ("causes", "window", "alarm"))
    expected = {
        "compose causes.json alarm.json": alarm.with_prior(causes),
        "compose window.json causes.json": window.compose(causes),
        "combine window.json causes.json": window.combine(causes),
        "marginal alarm.json Call Burglary --exact": alarm.marginal("Call", "Burglary", exact=True),
    }
    for line, model in expected.items():
        run(f"{line} -o out.json --force")
        assert bn.load("out.json") == model


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_names_are_drawn_as_they_are():
    save_odd_names()
    run("show odd.json --dag dag.svg --tree tree.svg")
    for picture in "dag.svg", "tree.svg":
        text = " ".join(label.text for label in ElementTree.parse(picture).iterfind(".//{*}text"))
        assert all(name in text for name in ODD)


def test_plots_are_written_whatever_the_names():
    save_odd_names()
    table = run("query odd.json --plot p.png").stdout
    assert all(name in table for name in ODD)
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")
    run("query odd.json --plot p.svg")
    assert ElementTree.parse("p.svg").getroot().tag.endswith("svg")


def test_the_bars_of_a_plot_run_to_belief_and_on_to_plausibility():
    [axes] = bn.load("alarm.json").condition(targets=["Burglary"]).plot().axes
    ends = [bar.get_x() + bar.get_width() for bar in axes.patches]
    assert ends == pytest.approx([0.05, 0.85, 0.15, 0.95])


def test_three_sources_are_piped_into_a_decision():
    sources, rates = ["vibration.json", "oil.json", "operator.json"], ["0.1", "0.2", "0.6"]
    fused = run(f"combine {' '.join(sources)} --discount {','.join(rates)} --rule conjunctive --format json")
    expected = bn.combine(map(bn.BasicAssignment.discount, map(bn.load, sources), rates), "conjunctive")
    assert bn.loads(fused.stdout) == expected
    decided = CliRunner().invoke(command, ["decide", "-", "pump.csv", "--format", "json"], input=fused.stdout)
    report = json.loads(decided.stdout)
    assert (report["best"], report["undominated"]) == ("change bearing", ["change bearing", "overhaul"])
    worth = expected.expected_utility({"none": 0, "bearing": -24, "shaft": -60})
    assert report["acts"][0] == pytest.approx({"act": "run on", **worth._asdict()})


def test_evidence_on_the_command_line_is_the_librarys():
    alarm, window = bn.load("alarm.json"), bn.load("window.json")
    expected = alarm.marginal(
        "Alarm", "Earthquake", given={"Call": "no"}, rule="dempster", uncertain=window, exact=True
    )
    for evidence in "--uncertain window.json", "--probably Burglary=yes 0.6":
        printed = run(
            f"marginal alarm.json Alarm Earthquake --given Call=no {evidence} --exact --format json"
        )
        assert bn.loads(printed.stdout) == expected
    side_by_side = ask("alarm.json --given Earthquake=yes --target Alarm --rule all")
    assert [answer["rule"] for answer in side_by_side["marginals"]] == [
        "composition",
        "dempster",
        "fagin-halpern",
    ]
    assert list(side_by_side["refusals"]) == ["geometric"]


def test_measures_and_assembly():
    [measured] = json.loads(run("measure vibration.json --set Fault=bearing,shaft --format json").stdout)[
        "sets"
    ]
    assert measured == {
        "set": ["bearing", "shaft"],
        "mass": 0.6,
        "belief": 0.9,
        "plausibility": 1,
        "commonality": 0.7,
    }
    run("discount oil.json 1 -o unknown.json")
    [pair] = json.loads(run("distance oil.json unknown.json --format json").stdout)["pairs"]
    assert pair["distance"] == pytest.approx(0.7 * (2 / 3) ** 0.5)
    run("marginal alarm.json Burglary Earthquake Alarm --exact -o one.json")
    run("marginal alarm.json Alarm Call --exact -o two.json")
    run("assemble two.json one.json -o whole.json")
    question = "--given Call=yes --target Burglary --exact"
    assert ask(f"whole.json {question}") == ask(f"alarm.json {question}")


@pytest.mark.parametrize(
    ("line", "table", "code", "message"),
    [
        ("combine oil.json oil.json -o oil.json --force", "", 1, "also an input"),
        ("combine oil.json oil.json --discount 0,0,0", "", 2, "3 rates for 2 sources"),
        ("discount oil.json 10%", "", 1, "the discount rate is a number"),
        ("query alarm.json --probably Call=yes 2", "", 1, "from 0 to 1"),
        ("query alarm.json --uncertain oil.json", "", 1, "unknown variable 'Fault'"),
        ("assemble window.json causes.json -o out.json", "", 1, "are not consistent"),
        ("decide oil.json u.csv", "Fault,go\nnone,1\n", 1, "act go: there is no utility for (bearing)"),
        ("decide oil.json u.csv", "Fault;go\nnone;1,5\n", 1, "u.csv:2: column go: a utility is a number"),
        ("decide oil.json u.csv", "Fault,go\nnone,1\nnone,2\n", 1, "u.csv:3: the state (none) has a row"),
        ("decide oil.json u.csv", "fault,go\nnone,1\n", 1, "some of the variables (Fault)"),
    ],
)
def test_bad_sources_and_utilities_are_refused(line, table, code, message):
    Path("u.csv").write_text(table)
    assert message in run(line, code).stderr
