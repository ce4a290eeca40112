"""A probability keeps its digits, however small it is."""

import json
import math
import pickle
from decimal import Decimal
from fractions import Fraction

import pytest

import plp
from plp.tasks.precision import from_logarithm, logarithm, tidy
from tests.terminal import run

RARE = """1.0e-110::a. 1.0e-110::b. 1.0e-110::c. 1.0e-102::d.
x :- a,b,c. y :- a,b,d. query(x). query(y). query(a)."""


@pytest.fixture
def rare(tmp_path):
    (tmp_path / "rare.plp").write_text(RARE)
    return tmp_path / "rare.plp"


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        (Fraction(1, 3), 0.333333333333),
        (Fraction(0), 0.0),
        (1 + 1e-15, 1.0),
        (Fraction(1, 10**322), Decimal("1e-322")),
        (Fraction(2, 3 * 10**100_000), Decimal("6.66666666667e-100001")),
        (Decimal("1.5e-2000000000"), Decimal("1.5e-2000000000")),
    ],
    ids=range(6),
)
def test_twelve_digits(number, expected):
    assert (tidy(number), type(tidy(number))) == (expected, type(expected))


@pytest.mark.parametrize("log", [0, -1, -708.5, -1e6, -math.inf])
def test_logarithms_go_both_ways(log):
    assert logarithm(from_logarithm(log)) == pytest.approx(log, abs=1e-9)


@pytest.mark.parametrize("backend", ["auto", "lifted", "sdd", "clingo", "jtree", "sweep", "independence"])
def test_text(rare, backend):
    assert run(f"query {rare} --backend {backend}").stdout == "x:\t1e-330\ny:\t1e-322\na:\t1e-110\n"


@pytest.mark.parametrize("options", ["--backend clingo", "--exact"])
def test_json_has_the_digits_and_the_logarithm(rare, options):
    x, _, a = json.loads(run(f"query {rare} {options} --format json").stdout, parse_float=Decimal)["answers"]
    assert x["probability"] == Decimal("1e-330")
    assert float(x["log_probability"]) == pytest.approx(-330 * math.log(10))
    assert "log_probability" not in a


def test_csv_leaves_the_logarithm_blank_where_it_is_not_needed(rare):
    header, x, _, a = run(f"query {rare} --backend clingo --format csv").stdout.splitlines()
    assert (header, a) == ("query,probability,log_probability", "a,1e-110,")
    assert x.startswith("x,1E-330,-759.85308")


def test_an_answer_has_the_logarithm():
    answers = pickle.loads(pickle.dumps(plp.query(plp.parse(RARE), backend="clingo", semantics="credal")))
    assert (answers["x"].lower, answers["x"].log_probability) == (0.0, None)
    logs = [answers["x"].log_lower, answers["y"].log_upper, answers["a"].log_upper]
    assert logs == pytest.approx([-power * math.log(10) for power in (330, 322, 110)])
    assert "'x': (1e-330, 1e-330)" in repr(answers)


def test_an_exact_answer_of_any_length_can_be_printed():
    program = plp.parse("1/10**100::a(X) :- between(1,50,X). no :- between(1,50,X), \\+a(X). query(\\+no).")
    answers = plp.query(program, exact=True)
    (answer,), digits = answers.values(), "1" + "0" * 5000
    assert answer.probability == Fraction(1, 10**5000) == pickle.loads(pickle.dumps(answer)).probability
    assert str(answer.probability) == f"{answer.probability}" == f"1/{digits}"
    assert all(digits in text for text in (repr(answer), repr(answers), answers._repr_html_()))


@pytest.mark.parametrize(
    ("task", "question"),
    [
        (plp.mpe, "evidence(all)."),
        (plp.map, "evidence(all). query(a(1))."),
        (plp.decide, "?::d. won :- all, d. utility(won,3). utility(all,1)."),
    ],
)
def test_every_exact_result_can_be_printed(task, question):
    model = "1/10**100::a(X) :- between(1,50,X). no :- between(1,50,X), \\+a(X). all :- \\+no."
    assert "0" * 4900 in repr(task(plp.parse(f"{model} {question}"), exact=True))
