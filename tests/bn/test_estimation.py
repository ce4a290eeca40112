from fractions import Fraction as F

import pytest

import bn

DATA = "Id,A,B\n1,x,u\n2,y,u|v\n3,?,v\n4,x,\n"


@pytest.fixture
def estimate(tmp_path):
    def run(text, dag=None, **options):
        (tmp_path / "d.csv").write_bytes(text.encode())
        return bn.estimate(tmp_path / "d.csv", dag or {"B": ["A"]}, **options)

    return run


def test_each_record_is_a_focal_set(estimate):
    records = [{"A": "x", "B": "u"}, {"A": "y"}, {"B": "v"}, {"A": "x"}]
    expected = bn.BasicAssignment({"A": ["x", "y"], "B": ["u", "v"]}, [(r, "1/4") for r in records])
    assert estimate(DATA).marginal("A", "B", exact=True) == expected


def test_parent_sets_that_no_record_shows_fall_to_case_b(estimate):
    network = estimate("A,B,C\n0,0,0\n0,0,1\n1,1,1\n", {"C": ["A", "B"]})
    assert network.decompose(exact=True).uncovered == {"A": 0, "B": 0, "C": F(4, 9)}


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + DATA.replace("\n", "\r\n"),
        DATA.replace(",", ";"),
        "sep=;\n" + DATA.replace(",", ";").replace("A;B", "a;b").replace("\n", ";\n"),
        DATA.replace(",", "\t"),
        DATA.replace(",", " , "),
        "Survey\n\n" + DATA + ",,\n\n",
        DATA.replace("u|v", '"{v, u}"').replace("?", "NA"),
    ],
)
def test_other_spellings_read_the_same(estimate, text):
    assert estimate(text) == estimate(DATA)


def test_declared_values_keep_their_order_and_beat_the_marks_for_gaps(estimate):
    network = estimate("A,B\nNA,u\n-,u\n", variables={"A": ["NA", "EU"]}, missing=["NA", "-"])
    assert network.marginal("A").intervals() == {"NA": (0.5, 1), "EU": (0, 0.5)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "d.csv is empty"),
        ("C,B\nx,u\n", "d.csv:1: there is no column 'A'"),
        ("A,B,B\nx,u,v\n", "more than one column is headed 'B'"),
        ("A,B\n", "no records"),
        ("A,B\nx,u\ny\n", "d.csv:3: this row has only 1 of the header's 2 cells"),
        ("A,B\nx,u\nA,B\n", "d.csv:3: this row repeats the header"),
        ("A,B\nx,{}\n", "d.csv:2: column B: the set '{}' is empty"),
        ("A,B\nx,N/A\n", "d.csv:2: column B: is 'N/A' a value or a gap"),
        ("A,B\nx,1\nx,1.0\n", "column B: are '1' and '1.0' one value"),
        ("A,B\nx,é\nx,E\u0301.\n", "one value"),
        ("A,B\nx,u\nx,v\nx,u;v\n", "is 'u;v' a value or a set"),
        ("A,B\nx,?\n", "column B: every cell is missing"),
        ('A,B\nx,"u\n', "d.csv:2: this row is not valid CSV"),
    ],
)
def test_bad_data_is_refused_with_its_place(estimate, text, message):
    with pytest.raises(bn.BeliefError, match=message):
        estimate(text)


def test_an_undeclared_value_is_refused(estimate):
    with pytest.raises(bn.BeliefError, match=r"d\.csv:3: column A: unknown value of A: 'y'"):
        estimate(DATA, variables={"A": ["x", "z"]})


def test_caution_gives_the_intervals_of_the_imprecise_dirichlet_model(tmp_path):
    path = tmp_path / "few.csv"
    path.write_text("A,B\nx,u\nx,u\nx,v\ny,v\n?,u\n")
    network = bn.estimate(path, {"B": ["A"]}, {"A": ["x", "y", "z"]}, caution=2)

    def interval(given):
        return network.condition({"A": given}, "dempster", exact=True)["B"].intervals()["u"]

    # Of n records, k have the value and j may: the bounds are k / (n + s) and (k + j + s) / (n + s).
    assert network.marginal("A", exact=True).intervals()["x"] == (F(3, 7), F(6, 7))
    assert [interval(a) for a in "xyz"] == [(F(2, 6), F(5, 6)), (0, F(3, 4)), (0, 1)]
    with pytest.raises(bn.BeliefError, match="above 0"):
        bn.estimate(path, {"B": ["A"]}, caution=0)
