"""What the statements of the asp dialect mean, and what is refused."""

import pickle
from fractions import Fraction

import pytest

import plp


def bounds(text, *queries, **options):
    answers = plp.query(plp.parse(text, dialect="asp"), *queries, **options)
    return {query: (answer.lower, answer.upper) for query, answer in answers.items()}


def precise(text, *queries, **options):
    found = bounds(text, *queries, **options)
    assert all(lower == upper for lower, upper in found.values())
    return {query: lower for query, (lower, _) in found.items()}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.5::p(1..2). q :- p(1), p(2).", 0.25),
        ("0.5::p(1;2,3). q :- p(1), p(2,3).", 0.25),
        ("0.5::q. 0.5::q.", 0.75),
        ("q:-a1.0.5::a1.1{b}1.", 0.5),
        ("r(1..2). 0.5::q :- r(X).", 0.75),
        ("r(1..2). 0.5::q :- r(_).", 0.5),
        ("r(1..2). 0.5::q :- #count { X : r(X) } = 2, r(Y) : r(Y).", 0.5),
        ("r(1..2). 0.2::a(X); 0.3::b(X) :- r(X). q :- a(1), b(2).", 0.06),
        ("a. 0.2::a; 0.3::q.", 0.3),
        ("0.3::-a. q :- -a.", 0.3),
        ("#const n = 4. 1/n::q.", 0.25),
        ("#const a = 4. #const b = 4. 0.5::a. 0.5::b. q :- a, b.", 0.25),
        ('w("0.25"). P::q :- w(P).', 0.25),
        ("1e-3::a. .5::b. q :- a, b.", 0.0005),
        ("map 0.5::a. optimizable [0.5, 0.5]::b. q :- a, b.", 0.25),
        ("#external e. [true]\n#external f.\n0.5::q :- e, not f.", 0.5),
        ('%* 0.9::q. %* nested *% *% 0.5::a("%. 0.1::é"). q :- a(_). % 0.9::q.', 0.5),
        ("0.5::p(1..3). q :- 2 { p(X) }.", 0.5),
        ("0.5::p(1..3). q :- #max { X : p(X) } = 2.", 0.25),
        ("0.5::own(b). q :- #sum { 30,b : own(b); 30,q : q } > 20.", 0.5),
    ],
)
def test_probabilistic_statements(text, expected):
    assert precise(text, "q") == {"q": expected}


def test_answers_come_in_the_order_asked():
    text = """
        0.5::p(1..2). 0.2::z. item(2).
        #query(z)
        query(p(X)) :- item(X).
        #query p(1) | not z, p(2).
        query(not z).  query(p(_)).  #query(z, p(1))  query(p(9;8)).
    """
    assert list(precise(text).items()) == [
        ("z", 0.2),
        ("p(2)", 0.5),
        ("p(1) | not z, p(2)", 0.5),
        ("not z", 0.8),
        ("p(1)", 0.5),
        ("z, p(1)", 0.1),
        ("p(8)", 0),
        ("p(9)", 0),
    ]


@pytest.mark.parametrize("seen", ["evidence(c).", "evidence(c, true).", "evidence(not c, false)."])
def test_evidence_joins_a_querys_own(seen):
    text = f"0.5::a. 0.5::b. c :- a. c :- b. {seen} #query(a). #query(a | not b)."
    assert precise(text, exact=True) == {"a": Fraction(2, 3), "a | not b": 1}


def test_questions_and_facts_from_outside():
    roads = plp.load_facts("road", [("New York", 1, 0.9), ("rye", 2, 0.5)], probability_column=2)
    rules = plp.parse("{ go(X) } :- road(X, _). -stay(t((1,2,3))) :- go(rye). #query(go(x)).", dialect="asp")
    for program in roads + rules, pickle.loads(pickle.dumps(rules + roads)):
        answers = plp.query(program, "go(X)", "-stay(t((1,2,3))) | road(rye,2)", evidence={"go(x)": False})
        uppers = {query: answer.upper for query, answer in answers.items()}
        assert uppers == {"go(rye)": 0.5, 'go("New York")': 0.9, "-stay(t((1,2,3))) | road(rye,2)": 1}


def test_the_dialect_follows_the_files_name(tmp_path):
    (tmp_path / "main.lp").write_text('#include "facts.lp". #include "facts.lp". { b } :- a. query(b).')
    (tmp_path / "facts.lp").write_text("0.5::a.")
    answers = plp.query(plp.load(tmp_path / "main.lp"))
    assert (answers.semantics, answers["b"].upper) == ("credal", 0.5)
    assert plp.query(plp.load(tmp_path / "facts.lp", dialect="problog"), "a")["a"].probability == 0.5


def test_a_program_may_declare_maxent():
    program = plp.parse("0.6::a. { b; c } :- a. #semantics maxent. #query(b, c).", dialect="asp")
    assert plp.query(program)["b, c"].probability == 0.15
    assert plp.query(program, semantics="credal")["b, c"].upper == 0.6


def test_normal_rules_have_a_well_founded_model():
    program = plp.parse("0.4::p(1..2). a :- 2 { p(X) }, not b. b :- not a. #query(a | p(1)).", dialect="asp")
    assert plp.query(program, semantics="well-founded")["a | p(1)"].undefined == 0.4
    with pytest.raises(plp.InputError, match="has choice rules"):
        plp.query(plp.parse("{ a }.", dialect="asp"), "a", semantics="well-founded")


def test_a_stratified_program_compiles():
    compiled = plp.compile(
        plp.parse("0.5::p(1..3). q :- 2 { p(X) }.", dialect="asp"), "q", observable=["p(X)"]
    )
    assert compiled.query({"p(1)": True})["q"].probability == 0.75


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("a.\nb :- c d.", "2:8", "syntax error"),
        ("a.\n0.5::b :-\n  c d.", "3:5", "syntax error"),
        ("#query(a | b c)", "1:14", "syntax error"),
        ('a("é") :- b c.', "1:13", "syntax error"),
        ("0.5::a.\n\np(X) :- not a.", "3:3", "nothing binds the variable X"),
        ("q(1).\n0.5::a :- q(X), not r(Y).", "2:23", "nothing binds the variable Y"),
        ("a :- é.", "1:6", "only inside a string"),
        ("a :- \\+ b.", "1:6", "written 'not'"),
        ("0.3:a.", "1:1", "two colons"),
        ("a", "1:2", "full stop"),
        ("a. %* open", "1:4", "never closed"),
        ("p(3000000000).", "1:3", "integers end"),
        ("a.\n#script (python)\nimport os\n#end.", "2:1", "scripts are refused"),
        ("a :- @f(1) = 1.", "1:6", "scripts are refused"),
        ("a. :~ a. [1]", "1:4", "weak constraints"),
        ("#program step(t).", "1:1", "program parts"),
        ("#semantics lstable.", "1:12", "lstable"),
        ("?::a.", "1:1", "learnable"),
        ("a : gaussian(0, 1).", "1:1", "continuous"),
        ("1.5::a.", "1:1", "outside"),
        ("2::a.", "1:1", "weights of LPMLN"),
        ("#program('a :- b.').", "1:1", "parameter learning"),
        ("a. #positive(0, a).", "1:4", "parameter learning"),
        ("a. 0.1:- a.", "1:4", "constraints with a probability"),
        ("x::a.", "1:1", "x is not a probability"),
        ("0.6::a; 0.6::b.", "1:1", "more than 1"),
        ("0.6::a; b.", "1:1", "every head"),
        ("0.5::a(1..2); 0.5::b.", "1:1", "range or a pool"),
        ("0.5::{ a }.", "1:1", "single atom"),
        ("[0.7, 0.2]::a.", "1:1", "above its upper end"),
        ("[0.1, 0.2]::a; 0.3::b.", "1:1", "cannot have an interval"),
        ("(f(X) | b(X))[0.8, 0.6].", "1:1", "lower <= upper"),
        ("0.5::a. evidence(b) :- a.", "1:9", "uncertain"),
        ("{ q(2) }.\nq(X) : p(X).\np(3) :- q(X) : p(X).", "2:1", "conditional and recursive"),
        ("query(3).", "1:1", "not an atom"),
        ('#include "absent.lp".', "1:1", "cannot read"),
    ],
)
def test_errors_have_a_place_and_a_cause(text, place, words):
    with pytest.raises(plp.InputError, match=words) as raised:
        plp.query(plp.parse(f"query(a).\n{text}", dialect="asp"))
    line, column = map(int, place.split(":"))
    assert (raised.value.location.line - 1, raised.value.location.column) == (line, column)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("0.5::rain. wet :- rian. query(wet).", "no rule can derive rian"),
        ("0.5::rain. query(rian).", "no rule can derive rian/0"),
        ("p(1/0; 1). query(p(1)).", "undefined for some values"),
    ],
)
def test_warnings(text, words):
    with pytest.warns(plp.PlpWarning, match=words):
        bounds(text)


def test_an_endless_grounding_is_stopped():
    with pytest.raises(plp.LimitError, match="may never end"):
        bounds("n(0). n(X+1) :- n(X). query(n(1)).", max_growth=100)


@pytest.mark.parametrize(
    ("clause", "feature"),
    [
        ("{ coat } :- cold.", "a choice rule"),
        ("1 { a; b } 1.", "a choice rule"),
        ("many :- #count { X : p(X) } > 2.", "the aggregate #count"),
        ("#const n = 3.", "the directive #const"),
        ("#query(cold).", "the directive #query"),
        ("p(1..3).", "a range"),
        ("a :- p(X), X != 1.", "the comparison !="),
        ("[0.2, 0.7]::a.", "a probability interval"),
        ("(fly(X) | bird(X))[0.6, 1].", "a statistical statement"),
        ("bus ; train :- cold.", "a disjunctive head"),
    ],
)
def test_the_problog_dialect_names_answer_set_syntax(clause, feature):
    with pytest.raises(plp.InputError, match=f"(?s){feature}.*--dialect asp"):
        plp.query(plp.parse(f"0.5::cold. p(0).\n{clause}\n"), "cold", "a")
