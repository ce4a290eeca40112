from fractions import Fraction as F

import pyagrum
import pytest

from bn.errors import BeliefError, BeliefLimitError, BeliefWarning
from bn.io.bif import parse_bif, read_bif

HEAD = """network "a test" { property url "http://example.org; really"; }
variable Age { type discrete [ 3 ] { <5, 5-12, 12+ }; property position = (1, 2); }
variable Film { type discrete[2] { Asy/Patch, "no shadow" }; } // a comment
probability ( Age ) { table 0.3333333, /* another */ 0.3333333, 0.3333333; }
"""


def film(body):
    return parse_bif(f"{HEAD}probability ( Film | Age ) {{\n{body}\n}}", "x.bif").nodes["Film"]


def test_names_survive_and_rounded_rows_are_rescaled():
    network = parse_bif(HEAD + "probability ( Film ) { table 1e-1 .9; }")
    assert network.name == "a test"
    assert network.nodes["Age"].states == ("<5", "5-12", "12+")
    assert network.nodes["Age"].rows == {(): (F(1, 3),) * 3}
    assert network.nodes["Film"].states == ("Asy/Patch", "no shadow")


@pytest.mark.parametrize(
    "body",
    [
        "(12+) 0.5, 0.5; (<5) 0.1, 0.9; (5-12) 0.5, 0.5;",
        "default 0.5, 0.5; property note; (<5) 0.1, 0.9;",
        "(*) 0.5, 0.5; (<5) 0.1, 0.9;",
        "table 0.1 0.5 0.5 0.9 0.5 0.5;",
    ],
)
def test_rows_defaults_and_tables_agree(body):
    half = (F(1, 2), F(1, 2))
    rows = [(("<5",), (F(1, 10), F(9, 10))), (("5-12",), half), (("12+",), half)]
    assert list(film(body).rows.items()) == rows


@pytest.mark.filterwarnings("ignore:.*replaces the row")
@pytest.mark.parametrize(
    "body",
    [
        "(*) 0.1, 0.9;",
        "(*, *) 0.1, 0.9; (y, n) 0.2, 0.8;",
        "(y, n) 0.2, 0.8; (*, *) 0.1, 0.9;",
        "(y, *) 0.2, 0.8; (*, n) 0.1, 0.9; (n, y) 0.3, 0.7;",
    ],
)
def test_wildcards_mean_what_they_do_in_pyagrum(body, tmp_path):
    text = "network x { }" + "".join(f"variable {v} {{ type discrete [ 2 ] {{ y, n }}; }}" for v in "abc")
    text += "".join(f"probability ( {v} ) {{ table 0.5, 0.5; }}" for v in "ab")
    (path := tmp_path / "x.bif").write_text(f"{text} probability ( c | a, b ) {{ {body} }}")
    theirs, rows = pyagrum.loadBN(str(path)), read_bif(path).nodes["c"].rows
    assert len(rows) == 4
    for (a, b), row in rows.items():
        assert list(theirs.cpt("c")[{"a": a, "b": b}]) == pytest.approx(list(map(float, row)))


def test_a_wildcard_that_undoes_a_row_is_warned_of():
    with pytest.warns(BeliefWarning, match=r"x.bif:7: Film: the row \(\*\) replaces the row \(<5\)"):
        film("(<5) 0.1, 0.9;\n(*) 0.5, 0.5;")


def test_rows_rounded_to_three_places_are_rescaled_with_a_warning():
    with pytest.warns(BeliefWarning, match="x.bif:6: Film: a row sums to 0.999"):
        assert set(film("default 0.333, 0.666;").rows.values()) == {(F(1, 3), F(2, 3))}


def test_keywords_may_be_names():
    text = """variable table { type discrete [2] { default, property }; }
    variable type { type discrete [1] { variable }; }
    probability (table) { table 1, 0; } probability (type | table) { (default) 1; (property) 1; }"""
    assert parse_bif(text).nodes["type"].rows == {("default",): (1,), ("property",): (1,)}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("default 0.5, 0.4;", "x.bif:6: Film: the probabilities sum to 0.9, not 1"),
        ("default 0.333, 0.662;", "the probabilities sum to 0.995, not 1"),
        ("(*) 1, 0; (*) 1, 0;", r"the row \(\*\) is given twice"),
        ("default 1.5, -0.5;", "x.bif:6: Film: the mass -0.5 is negative"),
        ("default 1;", "x.bif:6: Film: a row has 1 probabilities for 2 states"),
        ("default 1e999999999 0;", "x.bif:6: Film: the exponent"),
        ("(old) 1, 0;", "x.bif:6: Film: unknown state 'old'"),
        ("(<5, <5) 1, 0;", "2 states for 1 parents"),
        ("(<5) 1, 0;\n(<5) 1, 0;", r"x.bif:7: Film: the row \(<5\) is given twice"),
        ("(<5) 1, 0;", r"x.bif:5: Film: the row \(5-12\) is missing"),
        ("table 1 0 1 0;", "4 probabilities do not fill 3 rows"),
        ("default 1, 0", "x.bif:7: unexpected '}'; expected ';'"),
    ],
)
def test_a_bad_table_is_refused_with_its_line(body, message):
    with pytest.raises(BeliefError, match=message):
        film(body)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no variable"),
        (HEAD, ":3: Film: it has no probability block"),
        (HEAD + "probability (Film | Aeg) {}", ":5: Film: unknown variable 'Aeg'"),
        (HEAD + "probability (Film | Film) { default 1 0; }", "cycle: Film -> Film"),
        (HEAD + "probability (Age) {}", ":5: Age: a second probability block"),
        (HEAD + "probability (Film", "unexpected end of file"),
        ("variable A { type discrete [3] {a, b}; }", "3 states are declared and 2 listed"),
    ],
)
def test_a_bad_network_is_refused(text, message):
    with pytest.raises(BeliefError, match=message):
        parse_bif(text)


@pytest.mark.parametrize(
    "states",
    [
        ("(0,10]", "(10,20]"),
        ("(-0.001, 2.5]", "(2.5, inf)"),
        ("[0,1e+03)", "[1e+03,2e+03]"),
        ("[0;10[", "]10;20]"),
        ("'(-inf-0.5]'", "age(1,2]"),
        ("a[1]", "none"),
    ],
)
def test_states_may_be_intervals(states):
    low, high = states
    text = "".join(f"variable {name} {{ type discrete [ 2 ] {{{low}, {high}}}; }}\n" for name in "abc")
    text += "probability (a) { table 0.5, 0.5; } probability (b | a) { default 1, 0; "
    text += f"({high}) 0, 1; }} probability (c | a, b) {{ default 1, 0; ({high}, {low}) 0, 1; }}"
    nodes = parse_bif(text).nodes
    assert nodes["a"].states == states
    assert [given for name in "bc" for given, row in nodes[name].rows.items() if row[1]] == [
        (high,),
        (high, low),
    ]


def test_a_default_cannot_stand_for_a_trillion_rows():
    names = [f"v{i}" for i in range(41)]
    text = "".join(f"variable {name} {{ type discrete [2] {{a, b}}; }}" for name in names)
    text += "".join(f"probability ({name}) {{ table 1 0; }}" for name in names[1:])
    with pytest.raises(BeliefLimitError, match="v0: its table has"):
        parse_bif(text + f"probability ({' '.join(names)}) {{ default 1 0; }}")


def test_a_windows_file_reads_the_same(tmp_path):
    text = HEAD + "probability ( Film ) { table 0.1, 0.9; }"
    (tmp_path / "a.bif").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert read_bif(tmp_path / "a.bif") == parse_bif(text)
