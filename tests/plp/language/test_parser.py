from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compile.errors import InputError, LimitError
from compile.source import Location, Source
from plp.language.loader import load_files, load_text
from plp.language.operators import INFIX, PREFIX
from plp.language.parser import parse_term
from plp.language.printing import show
from plp.language.terms import Real, String, Struct, make_list, split_list
from plp.language.unification import variant_key

SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=150)


def term(text):
    return parse_term(Location(Source("test", text), 0, len(text)))[0]


def shape(clause):
    parts = make_list(map(make_list, (clause.labels, clause.heads, clause.body, clause.variables)))
    return variant_key(parts), clause.distribution and clause.distribution.probabilities, clause.location[1:]


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("1+2*3", "+(1,*(2,3))"),
        ("1-2-3", "-(-(1,2),3)"),
        ("2^3^2", "^(2,^(3,2))"),
        ("2*3^2+1", "+(*(2,^(3,2)),1)"),
        ("f(.(a,.(b,[])))", "f([a,b])"),
        ("a:b:c", ":(a,:(b,c))"),
        ("a,b;c", ";((a,b),c)"),
        ("not a, b", "(\\+(a)),b"),
        ("\\+ (a,b)", "not(a,b)"),
        ("table :- (a)", "':-'(table,a)"),
        ("a- -1", "-(a,-1)"),
        ("a=-1", "a = (-1)"),
        ("[a,b|[]]", "'.'(a,'.'(b,[]))"),
        ("'plain'", "plain"),
        ("'it''s'", "'it\\'s'"),
        ("0x1F", "31"),
        ("f(mod, - , table)", "f('mod','-','table')"),
        ("a /* b. */ + % c.\n d", "a+d"),
    ],
)
def test_two_spellings_of_one_term(text, meaning):
    assert term(text) == term(meaning)


def test_kinds_of_constant():
    assert split_list(term("[1, 1.0, '1', \"1\", São]"))[0][:4] == [1, Real(1.0), "1", String("1")]
    assert term("1" + "0" * 5000) == 10**5000


@pytest.mark.parametrize("text", ["a <- b, not c.", "a ← b , not c .", "a:-b,\\+c.", "a :- b, not(c), true."])
def test_both_syntaxes(text):
    (clause,) = load_text(text).clauses
    assert (clause.heads, clause.body) == (("a",), ("b", Struct("\\+", ("c",))))


def test_probabilities_are_exact():
    (clause,) = load_text("0.1::a; 1/3::b; 1e-30::c; (1-0.9)::d.").clauses
    tenth = Fraction(1, 10)
    assert clause.distribution.probabilities == (tenth, Fraction(1, 3), Fraction(1, 10**30), tenth)


def test_a_sum_just_past_one_is_rescaled():
    (clause,) = load_text("0.3333334::a; 0.3333334::b; 0.3333334::c.").clauses
    assert clause.distribution.probabilities == (Fraction(1, 3),) * 3


@pytest.mark.parametrize("text", ["table(t1)", "xor(a,b)", "a mod b", "[a, b | c]", "'A b'(\\+c)", "(2^3)*2"])
def test_terms_print_as_people_write_them(text):
    assert show(term(text)) == text


NAMES = st.sampled_from(["a", "B c", "it's", "[]", "", "\\", "é", "a\nb", ".", *INFIX, *PREFIX])
LEAVES = NAMES | st.integers(-3, 3) | st.sampled_from([Real(0.5), Real(-1e-7), Real(1e22), String('a"b')])
# The reader makes a number of -(1), so no text stands for that structure.
TERMS = st.recursive(
    LEAVES,
    lambda inner: st.builds(Struct, NAMES, st.lists(inner, min_size=1, max_size=3).map(tuple)).filter(
        lambda made: not (made.name == "-" and len(made.args) == 1 and isinstance(made.args[0], int | Real))
    ),
    max_leaves=8,
)


@SEEDED
@given(TERMS)
def test_what_is_printed_reads_back(original):
    assert term(show(Struct("f", (original,)))) == Struct("f", (original,))


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("0.6::a(1) % note\n0.3::b.", "1:10", "full stop"),
        ("a :- b\nc :- d.", "1:7", "full stop"),
        ("a.\nb :- a\n% the end\n", "2:7", "full stop"),
        ("0.3:a.", "1:4", "write 0.3::a"),
        ("1.5::a.", "1:1", "1.5 is outside [0, 1]"),
        ("a.\n0.6::b; 0.5::c.", "2:1", "sum to 1.1"),
        ("0.5::a; b.", "1:1", "needs a probability"),
        ("a :- X <= 1.", "1:8", "write =<"),
        ("a :- b(1.", "1:9", "closing ) is missing"),
        ("a('b).", "1:3", "never closed"),
        ("Rain(1).", "1:1", "lower case"),
        ("a (1).", "1:2", "no space"),
        ("a, b.", "1:1", "cannot join heads"),
        ("a :- X is 2^3*2.", "1:14", "add brackets"),
        ("a :- b].", "1:7", "no matching opening"),
        ("a :- b, [c).", "1:11", "no matching opening"),
        ("a :- [b.", "1:8", "closing ] is missing"),
        ("a :- b @ c.", "1:8", "unexpected '@'"),
        ("a :- b /* c.", "1:8", "comment is never closed"),
        ("s --> 1.", "1:1", "neither a nonterminal"),
        (":- consult(absent).", "1:1", "cannot read absent"),
    ],
)
def test_mistakes_have_a_place_and_a_cause(text, place, words):
    with pytest.raises(InputError) as caught:
        load_text(text, "f.plp")
    assert str(caught.value).startswith(f"f.plp:{place}: error: ")
    assert words in caught.value.message


@pytest.mark.parametrize(
    ("text", "words"),
    [("a(X) :- b(X,Dest).", "Dest occurs only once"), ("a(N+1) :- a(N).", "N+1 in a head is not evaluated")],
)
def test_warnings(text, words):
    (warning,) = load_text(text).warnings
    assert words in warning.message


def test_usual_idioms_get_no_warning():
    assert not load_text("a(X) :- b(X,_Y,_). 0.5::c(X). query(c(X)). d(K-V) :- b(K,V,_).").warnings
    assert not load_text("utility(buys(P), 2*V) :- value(P,V). utility(called(P), -1).").warnings


@pytest.mark.parametrize("opening", ["f(", "(", "["])
def test_deep_nesting_is_refused(opening):
    closing = "]" if opening == "[" else ")"
    assert load_text(f"a({opening * 150}b{closing * 150}).").clauses
    with pytest.raises(LimitError, match="nested more than"):
        load_text(f"a({opening * 5000}b{closing * 5000}).")


def test_a_file_is_consulted_once_and_relative_to_its_reader(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "main.pl").write_text("a. :- consult('sub/one'). :- ['sub/two.pl']. d.")
    (tmp_path / "sub/one.pl").write_text("b. :- consult(two). :- consult('../main.pl').")
    (tmp_path / "sub/two.pl").write_text("c.")
    assert [clause.heads[0] for clause in load_files([tmp_path / "main.pl"]).clauses] == list("abcd")


@pytest.mark.parametrize(
    "vary",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(" ", "\u00a0"),
        lambda text: text.replace("é", "e\u0301"),
        str.rstrip,
    ],
)
def test_ordinary_variants_of_a_file(tmp_path, vary):
    text, path = "% note\n0.5::a('é').\nb(X) :-\n  a(X), not c.\n", tmp_path / "a.plp"
    path.write_bytes(vary(text).encode())
    assert [shape(c)[:2] for c in load_files([path]).clauses] == [
        shape(c)[:2] for c in load_text(text).clauses
    ]
