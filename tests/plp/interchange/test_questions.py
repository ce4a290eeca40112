import pytest

import plp
from compile.errors import InputError
from plp.interchange.questions import load_network
from tests.compile.graphical.support import PROGRAMS

FROST = PROGRAMS / "graphical" / "frost.bif"


def ask(queries, evidence=(), files=()):
    answers = plp.query(load_network([FROST, *files], queries, evidence))
    return {answer.query: answer.probability for answer in answers.values()}


def test_with_no_query_every_marginal_is_listed():
    assert list(ask([])) == [
        "sky(clear)",
        "sky('Overcast')",
        "nightlow('<0')",
        "nightlow('0-5')",
        "nightlow('5+')",
        "frost",
    ]


def test_a_variable_and_its_states_go_by_the_names_in_the_file():
    assert ask(["Sky"], ["NightLow=<0"]) == pytest.approx({"sky(clear)": 10 / 13, "sky('Overcast')": 3 / 13})
    assert ask(["Frost", "Sky = clear"], ["NightLow=0-5"]) == pytest.approx(
        {"frost": 0.25, "sky(clear)": 1 / 3}
    )
    assert ask(["NightLow=<0"], ["Frost=false"]) == {"nightlow('<0')": 0}


def test_ordinary_goals_still_work():
    assert ask(["frost"], ["sky(clear)=false"]) == pytest.approx({"frost": 0.2})


def test_the_queries_of_another_file_replace_the_marginals(tmp_path):
    (path := tmp_path / "ice.plp").write_text("0.5::ice :- frost. query(ice).")
    assert ask([], files=[path]) == pytest.approx({"ice": 0.175})


def test_an_unknown_state_is_refused_with_the_known_ones():
    with pytest.raises(InputError, match="no state overcast: its states are clear, Overcast"):
        ask([], ["Sky=overcast"])


@pytest.mark.parametrize(("queries", "evidence"), [(["Skie"], []), ([], ["Skie=clear"])])
def test_so_is_an_unknown_variable(queries, evidence):
    with pytest.raises(InputError, match="unknown variable 'Skie'; expected one of Sky"):
        ask(queries, evidence)
