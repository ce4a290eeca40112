from fractions import Fraction

import pytest

import plp
from compile.errors import InputError
from plp.language.csv_facts import read_facts
from plp.language.terms import Real, Struct

CLEAN = 'from,to,km,probability\nGhent,"Lyon, Rhône",12.5,0.8\nO\'Hare,Ghent,1250,0.25\n'
FACTS = [
    (Struct("road", ("Ghent", "Lyon, Rhône", Real(12.5))), (Fraction(4, 5),)),
    (Struct("road", ("O'Hare", "Ghent", 1250)), (Fraction(1, 4),)),
]


@pytest.fixture
def read(tmp_path):
    def read(text, column=None, name="road"):
        (tmp_path / "t.csv").write_bytes(text.encode())
        return read_facts(name, tmp_path / "t.csv", column, None)

    return read


def facts(program):
    return [(c.heads[0], c.distribution and c.distribution.probabilities) for c in program.clauses]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "Roads of 2024\n" + CLEAN,
        "Roads,2024,by,car\nprobability,per day\n\n" + CLEAN,
        "Roads, by car, 2024\n" + CLEAN.replace(",", ";").replace("Lyon;", "Lyon,"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n\n,,,\n").rstrip(),
        "\n,,,,\n" + CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("probability", " Probability ").replace(",0.", ", 0."),
        CLEAN.replace("0.8", "80%").replace("0.25", "1/4").replace("1250", "1250.0"),
        CLEAN.replace("12.5", '"12,5"').replace("0.8", '"0,8"').replace("1250", "1.25E+03"),
        "from;to;km, by road;prob\nGhent;Lyon, Rhône;12,5;0,8\n;;;\nO'Hare;Ghent;1250;0,25\n",
        "sep=;\nfrom;to;km;prob\nGhent;Lyon,\u00a0Rho\u0302ne;12,500;80 %\nO'Hare;Ghent;1250;2,5E-01\n",
        "probability\tfrom\tto\tkm\n.8\tGhent\tLyon, Rhône\t12.5\n0.250\tO'Hare\tGhent\t1250\n",
    ],
)
def test_what_spreadsheets_save_reads_alike(read, text):
    program = read(text)
    assert facts(program) == FACTS
    assert not program.warnings


def test_the_probability_column_is_optional_and_may_be_named(read):
    assert facts(read("a,trust\nx,0.5\n")) == [(Struct("road", ("x", Real(0.5))), None)]
    assert facts(read("a,trust\nx,0.5\n", "Trust")) == [(Struct("road", ("x",)), (Fraction(1, 2),))]


@pytest.mark.parametrize(
    "cell", ["X", "_", "a). evidence(b", "f(1)", "007", "12e3", "=1+1", "1/2", "% b", "a\nb"]
)
def test_text_is_one_constant(read, cell):
    assert facts(read(f'name\n"{cell}"\n')) == [(Struct("road", (cell,)), None)]


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("Pumps;March\npump;count\na;3\nb;4\n", 2, "either it or line 1 is the header"),
        ("a,25%\nb,50%\n", 1, "not a column's name"),
        ("from,to\na,b,c\nd,e,f\n", 2, "under no heading"),
        ("from,to\na,b\nb,c,long\nc,d,5\n", 3, "either it or line 1 is the header"),
        ("from,to\na,b,long\nb,c,4\nc,d,5\n", 2, "either it or line 1 is the header"),
        ("name\nann\nbob\nlee,cy\nlee,dee\n", 4, "either it or line 1 is the header"),
        ("name\nann\nlee,cy\n", 3, "under no heading"),
        ("name\nlee,cy\nann\nbob\n", 2, "under no heading"),
        (",name\na,ann\nb,bob\n", 2, "under no heading"),
        ("a,prob\nx,high\ny,0.5\n", 2, "'high' is not a probability"),
        ("a,1\nb,2\n", 1, "not a column's name"),
        (CLEAN + "Total,,1262.5,\n", 4, "no value for 'to'"),
        (CLEAN + "a,b,1,0,5\n", 4, "under no heading"),
        (CLEAN + CLEAN, 4, "repeats the header"),
        (CLEAN + "a,b,1,high\n", 4, "'high' is not a probability"),
        (CLEAN + "a,b,1,80\n", 4, "80 is outside [0, 1]"),
        (CLEAN + 'a,b,"1,250",1\n', 4, "could be 1250 or 1.250"),
        ("a;n\nx;1.250\n", 2, "could be 1250 or 1.250"),
        (CLEAN + 'a,b,"1,250.5",1\n', 4, "thousands separators"),
        (CLEAN + 'a,"b,1,1\nc,d,1,1\n', 4, "not valid CSV"),
        ("prob,probability\n1,1\n", 1, "more than one column"),
    ],
)
def test_a_doubtful_file_is_refused_at_its_line(read, text, line, words):
    with pytest.raises(InputError) as caught:
        read(text)
    assert caught.value.location.line == line
    assert words in caught.value.message


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("",), "is empty"),
        ((CLEAN, "p"), "no column 'p'"),
        ((CLEAN, None, "Road"), "cannot name a predicate"),
    ],
)
def test_other_refusals(read, arguments, words):
    with pytest.raises(InputError, match=words):
        read(*arguments)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("ann,bob\nbob,cy\n", "read as the header"),
        ("ann,bob\ncy,dee\n", "looks like the rows below it"),
        ("p1,q1\np2,q2\np3,q3\n", "looks like the rows below it"),
        ("Friends,March\n\nwho,whom\nann,bob\n", "stands apart like a title"),
        ("pump,trust\na,0.5\nb,1\n", "load_facts(road, FILE, trust)"),
        ("pump,Chance (%)\na,50\nb,10\n", "--facts 'road:Chance (%)=FILE'"),
        ("town\nGhent\nGHENT\n", "different constants"),
        ("n\n1\n2\n#N/A\n", "mostly has numbers"),
        ("town,prob\nGhent,0.5\nGhent,0.5\n", "independent cause"),
    ],
)
def test_warnings(read, text, words):
    (warning,) = read(text).warnings
    assert words in warning.message


@pytest.mark.parametrize("title", ["", "Pumps\n", "Pumps\nSite,North\n", "Pumps,March,2024\n\n"])
def test_a_table_of_certain_facts_may_have_a_title_too(read, title):
    program = read(f"{title}pump,site,age\na,x,3\nb,y,14\n")
    assert facts(program) == [(Struct("road", ("a", "x", 3)), None), (Struct("road", ("b", "y", 14)), None)]
    assert not program.warnings


@pytest.mark.parametrize(
    "text",
    ["course,topic\nc1,probability\nc2,algebra\n", "pump,age\na,NA\nb,3\n", "name,tags\nx,a;b\ny,c;d\n"],
)
def test_no_row_of_data_is_taken_for_the_header(read, text):
    assert len(read(text).clauses) == 2


@pytest.mark.parametrize(
    "heading",
    [
        "Risk (%)",
        "Risk 2024 [in %]",
        "risk%",
        "% chance",
        "risk_percent",
        "RiskPercent",
        "P(rise>5%) (per cent)",
    ],
)
def test_a_heading_may_give_percent_as_its_unit(read, heading):
    program = read(f"pump,{heading}\na,25\nb,0.5%\n", heading.upper())
    assert [chances for _, chances in facts(program)] == [(Fraction(1, 4),), (Fraction(1, 200),)]


@pytest.mark.parametrize(
    "heading",
    [
        "P(growth>5%)",
        "percentile",
        "over 5%",
        "over 5 percent",
        "P(5 % up)",
        "percent_change_p",
        "5% or more",
    ],
)
def test_a_percent_elsewhere_in_a_heading_is_no_unit(read, heading):
    assert facts(read(f"firm,{heading}\na,0.5\n", heading)) == [(Struct("road", ("a",)), (Fraction(1, 2),))]


def test_csv_load_reads_the_same_files_and_types_whole_columns(tmp_path):
    (tmp_path / "t.csv").write_text("Roads\n\nid;km;via\n007;12,5;Lille\n8;3;\n")
    (tmp_path / "a.plp").write_text(":- csv_load('t.csv', road).")
    heads = [head.args for head, _ in facts(plp.load(tmp_path / "a.plp"))]
    assert heads == [(7, Real(12.5), "Lille"), (8, Real(3.0), "")]


def test_columns_may_be_picked_and_ordered_by_heading(read):
    moved = ',note,km,probability,To,from\n0,,12.5,0.8,"Lyon, Rhône",Ghent\n1,shut,1250,0.25,Ghent,O\'Hare\n'
    assert facts(read(moved, name="road(from, to, km)")) == FACTS
    with pytest.raises(InputError, match="no column 'miles' among 'note', 'km'"):
        read(moved, name="road(from, to, miles)")


def test_a_long_file_keeps_each_row_at_its_line(read):
    text = 'name,prob\n"two\nlines",1\n\n' + "".join(f"n{n},0.5\n" for n in range(25_000)) + "last,2\n"
    with pytest.raises(InputError, match="2 is outside") as caught:
        read(text)
    assert caught.value.location.line == 25_005


def test_the_directive_is_relative_to_its_file_and_a_table_may_have_no_rows(tmp_path):
    (tmp_path / "roads.csv").write_text(CLEAN, encoding="utf-8")
    (tmp_path / "closed.csv").write_text("town\n")
    (tmp_path / "a.plp").write_text(
        ":- load_facts(road, 'roads.csv', probability). :- load_facts(closed, 'closed.csv').\n"
        "trip :- road(_,Via,Km), Km > 1000, not closed(Via), road(Via,_,_)."
    )
    assert plp.query(plp.load(tmp_path / "a.plp"), "trip", exact=True)["trip"].probability == Fraction(1, 5)
