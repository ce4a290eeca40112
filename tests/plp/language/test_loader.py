"""Which dialect a program is read in, what its directives do, and which files it can read."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import plp
from tests.terminal import run

pytestmark = pytest.mark.usefixtures("in_a_folder")

COINS = "0.3::a. 0.4::b. n(1). n(2). query(q).\n"
NETWORK = "variable Rain { type discrete [2] { yes, no }; } probability (Rain) { table 0.2, 0.8; }"


@pytest.fixture
def in_a_folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


def load(texts, **options):
    for name, text in texts.items():
        Path(name).write_text(text)
    return plp.load(*texts, **options)


def numbers(program, **options):
    """A probability for each query, or the two bounds of an answer-set program."""
    answers = plp.query(program, **options).items()
    return {name: (a.lower, a.upper) if a.probability is None else a.probability for name, a in answers}


@pytest.mark.filterwarnings("ignore::plp.PlpWarning")
@pytest.mark.parametrize(
    ("clause", "in_problog", "in_asp"),
    [
        ("q :- a ; b.", 0.58, 0.12),
        ("q :- a, true.", 0.3, 0),
        ("q :- a, between(1,2,2).", 0.3, 0),
        ("q :- a, n(X), 3 = X+1.", 0, 0.3),
        ("m(X*2) :- n(X). q :- a, m(4).", 0, 0.3),
        ("m(1;2). q :- a, m(1).", 0, 0.3),
        ("q :- a, n(X), X/4 > 0.", 0.3, 0),
        ("0.5::q :- n(_).", 0.75, 0.5),
        ("q :- a. :- unknown(fail).", 0.3, 0.3),
    ],
)
def test_a_clause_with_two_meanings_asks_for_the_dialect(clause, in_problog, in_asp):
    files = {"both.lp": COINS + clause}
    with pytest.raises(plp.InputError, match=r"(?s)both.lp:2:.*--dialect problog or --dialect asp"):
        load(files)
    assert numbers(load(files, dialect="problog")) == {"q": in_problog}
    assert numbers(load(files, dialect="asp")) == {"q": (in_asp, in_asp)}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"one.lp": COINS + "q :- a, n(X), X+1 > 2, not b."}, (0.18, 0.18)),
        ({"one.lp": COINS + "q :- a ; b. { c }."}, (0.12, 0.12)),
        ({"one.lp": COINS + "q :- a, member(1,2). member(1,2)."}, (0.3, 0.3)),
        ({"rules.pl": "q :- a ; b.", "data.lp": COINS + "% q :- a."}, 0.58),
        ({"data.lp": COINS, "rules.pl": "q :- a, b."}, 0.12),
        ({"data.lp": COINS + "m(1..2).", "rules.pl": "q :- a, m(2)."}, (0.3, 0.3)),
        ({"data.pl": COINS, "rules.lp": "{ q } :- a ; b."}, (0, 0.12)),
    ],
)
def test_the_text_decides_and_facts_follow_the_other_files(files, expected):
    assert numbers(load(files)) == {"q": expected}


@pytest.mark.parametrize("other", ["m(1..2).", "{ c } :- a."])
def test_an_answer_set_file_does_not_change_the_meaning_of_the_rules_beside_it(other):
    with pytest.raises(plp.InputError, match=r"rules.pl:1:8: .* 'or' in ProbLog"):
        load({"other.lp": COINS + other, "rules.pl": "q :- a ; b."})


@pytest.mark.parametrize("goals", ["a, writeln(x)", "write(x), nl, a", "n(X), a, debugprint(X)"])
def test_a_constraint_that_prints_still_constrains_stable_models(goals):
    with pytest.warns(plp.PlpWarning, match="integrity constraint"):
        program = plp.parse(f"{COINS} q :- a ; b. :- {goals}.")
    assert numbers(program, semantics="credal", inconsistent="condition") == {"q": (0.4, 0.4)}
    assert numbers(program) == {"q": 0.58}


@pytest.mark.filterwarnings("error")
def test_a_directive_that_only_prints_has_no_effect():
    assert numbers(plp.parse(f"{COINS} q :- a. :- write(x), nl."), semantics="credal") == {"q": (0.3, 0.3)}


def test_a_network_lists_its_marginals_only_if_nothing_else_is_asked():
    Path("sky.bif").write_text(NETWORK)
    Path("main.pl").write_text(":- consult('sky.bif'). wet :- rain(yes).")
    assert numbers(plp.load("main.pl")) == {"rain(yes)": 0.2, "rain(no)": 0.8}
    assert numbers(plp.parse("query(wet). :- [main].")) == {"wet": 0.2}
    assert numbers(plp.load("main.pl") + plp.parse("dry.") + plp.parse("query(wet).")) == {"wet": 0.2}
    assert run("query main.pl -q wet").stdout == "wet:\t0.2\n"


READINGS = [
    (":- consult('{}secret.pl').", "problog"),
    (":- ['{}secret'].", "problog"),
    (":- ensure_loaded('{}secret').", "problog"),
    (":- use_module('{}secret.pl', [secret/1]).", "problog"),
    (":- use_module('{}code.py').", "problog"),
    (":- consult('{}secret.bif').", "problog"),
    (":- load_facts(secret(word), '{}secret.csv').", "problog"),
    (":- csv_load('{}secret.csv', secret).", "problog"),
    (":- sqlite_load('{}secret.db').", "problog"),
    ('#include "{}secret.pl".', "asp"),
]


@pytest.fixture
def secrets(tmp_path):
    (tmp_path / "secret.pl").write_text("secret(yes).")
    (tmp_path / "secret.csv").write_text("word\nyes\n")
    (tmp_path / "secret.bif").write_text(NETWORK.replace("Rain", "Secret"))
    (tmp_path / "code.py").write_text(
        "from problog.extern import problog_export\n@problog_export('-str')\ndef secret(): return 'yes'"
    )
    with closing(sqlite3.connect(tmp_path / "secret.db")) as database:
        database.executescript("CREATE TABLE secret (word TEXT); INSERT INTO secret VALUES ('yes');")
    return tmp_path


@pytest.mark.parametrize(("directive", "dialect"), READINGS)
def test_text_reads_only_below_its_folder(directive, dialect, secrets):
    options = {"dialect": dialect, "allow_python": True}
    for way_out in ("../", f"{secrets.as_posix()}/", "../absent/"):
        with pytest.raises(plp.InputError, match="outside the folder"):
            plp.parse(directive.format(way_out), **options)
    Path("main.pl").write_text(directive.format("../"))
    for program in (plp.parse(directive.format(""), folder="..", **options), plp.load("main.pl", **options)):
        assert "secret(yes)" in plp.query(program, "secret(X)")


def test_neither_a_link_nor_a_consulted_file_leads_out(secrets):
    Path("inner.pl").write_text(":- consult('../secret.pl').")
    Path("link.pl").symlink_to(secrets / "secret.pl")
    for name in ("inner", "link", "'link.pl'"):
        with pytest.raises(plp.InputError, match="outside the folder"):
            plp.parse(f":- consult({name}).")


@pytest.mark.parametrize(
    "text",
    [
        'a :- #include "../secret.pl".',
        '#const n = 1. [#include "../secret.pl".]',
        'a("\\q. #include "../secret.pl". ").',
        "#script (python) import os #end.",
        "a(@getenv(1)).",
    ],
)
def test_clingo_itself_is_never_asked_to_read_or_run(text, secrets):
    with pytest.raises(plp.InputError, match=r"#include takes|outside the folder|scripts are refused"):
        plp.parse(text, dialect="asp")
