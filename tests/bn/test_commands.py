import json
import shlex
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

import bn
from plp.commands.bn import command
from plp.commands.bn.options import read_observations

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
    assert report.splitlines()[-1].split()[-1] == f"{bn.load('a.json').decompose().case_b['Traffic']:.6g}"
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
