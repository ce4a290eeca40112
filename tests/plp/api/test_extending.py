"""Python functions as predicates, and the notebook's cell."""

import itertools
import json
import math
import subprocess
import sys

import pytest
from IPython.core.interactiveshell import InteractiveShell

import plp

MODULE = """
from pathlib import Path
from problog.errors import UserError
from problog.extern import problog_export, problog_export_nondet, problog_export_raw
from problog.logic import And, Constant, Object, Term, list2term, term2list

Path(__file__).with_name("ran").touch()

@problog_export("+str", "+list", "-str", "-list")
def label(text, items):
    return text + "x", [*items, len(items), "s"]

@problog_export_nondet("+int", "-int", "-float", functor="share")
def shares(count):
    return [(n, n / 10) for n in range(1, count + 1)]

@problog_export_raw("+term", "+term")
def pair(first, second, **kwargs):
    return [(Term("one"), Term("f", Constant(2), list2term([1, Term("a")])))]

@problog_export("+term", "-term")
def swapped(term):
    return Term(term.functor, term.args[1], Constant(int(term.args[0]) + len(term2list(term.args[1]))))
"""
PROGRAM = """:- use_module('module.py').
P::hit(N) :- share(2,N,P).
q(A,B,C) :- hit(_), label(a,[b,1],A,B), pair(one,T), swapped(T,C).
query(hit(_)). query(q(_,_,_)). query(pair(two,f(2,[1,a]))).
"""


@pytest.fixture
def program(tmp_path):
    (tmp_path / "module.py").write_text(MODULE)
    (tmp_path / "main.pl").write_text(PROGRAM)
    return tmp_path / "main.pl"


def run(*arguments):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, timeout=120)


def numbers(answers):
    return {name: float(answer) for name, answer in answers.items()}


def test_a_module_runs_only_when_it_is_allowed(program):
    refused = run("-m", "plp", "query", program)
    assert refused.returncode == 1
    assert "--allow-python" in refused.stderr
    assert not program.with_name("ran").exists()
    allowed = run("-m", "plp", "query", program, "--allow-python", "--format", "json")
    assert json.loads(allowed.stdout)["answers"][0] == {"query": "hit(1)", "probability": 0.1}


def test_a_module_gives_what_it_gives_in_problog(program):
    from problog import get_evaluatable
    from problog.program import PrologFile

    theirs = get_evaluatable("sdd").create_from(PrologFile(str(program))).evaluate()
    ours = plp.query(plp.load(program, allow_python=True))
    assert numbers(ours) == pytest.approx({str(name): value for name, value in theirs.items()})


def test_a_module_needs_no_problog_and_survives_a_child_process(program):
    script = f"""
import sys, plp
sys.modules["problog"] = None
print(plp.query(plp.load({str(program)!r}, allow_python=True), "hit(2)", timeout=100))
"""
    assert run("-c", script).stdout == "Answers({'hit(2)': 0.2})\n"


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("1/0", "ZeroDivisionError at module.py:1"),
        ("def (", "SyntaxError"),
        ("from problog.logic import And\nisinstance(1, And)", "problog.logic.And, which plp does not"),
        ("raise SystemExit(3)", "SystemExit"),
        (
            "from problog.extern import problog_export_class\n@problog_export_class\nclass C: pass",
            "problog_export_class, which plp does not provide",
        ),
        (
            "from problog.extern import *\n@problog_export('+obj')\ndef f(x): pass",
            "'.obj' is no argument of f",
        ),
    ],
)
def test_a_faulty_module_is_reported_at_its_directive(program, code, words):
    program.with_name("module.py").write_text(code)
    with pytest.raises(plp.InputError, match=words) as caught:
        plp.load(program, allow_python=True)
    assert caught.value.location.line == 1


def test_functions_generators_and_tests():
    def divisors(number):
        yield from (d for d in range(1, number + 1) if number % d == 0)

    program = (
        plp.parse("0.5::q(D) :- gcd(12,18,G), divisors(G,D), odd(D).")
        + plp.predicate(math.gcd, "+int", "+int", "-int")
        + plp.predicate(divisors, "+int", "-int")
        + plp.predicate(lambda number: number % 2, "+int", name="odd")
    )
    assert numbers(plp.query(program, "q(_)")) == {"q(1)": 0.5, "q(3)": 0.5}


def test_every_proof_sees_one_result():
    counter = itertools.count()
    program = plp.parse("q :- tick(a,X), tick(a,Y), X = Y, findall(Z,tick(a,Z),[X]).")
    program += plp.predicate(lambda _: next(counter), "+str", "-int", name="tick")
    assert numbers(plp.query(program, "q")) == {"q": 1}


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        ("root(-1,_)", "root failed with ValueError"),
        ("root(X,_)", "X is unbound"),
        ("root(a,_)", "a is no float"),
    ],
)
def test_a_faulty_call_is_reported_at_its_goal(goal, words):
    with pytest.raises(plp.InputError, match=words):
        plp.query(plp.predicate(math.sqrt, "+float", "-float", name="root"), goal)


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    main = sys.modules["__main__"]
    shell = InteractiveShell.instance()
    shell.run_cell("%load_ext plp").raise_error()
    yield shell
    InteractiveShell.clear_instance()
    sys.modules["__main__"] = main


def test_a_cell_shows_a_table_with_bars_and_escapes_its_text(shell):
    cell = "%%plp -e wet -o garden\n0.25::p('<b>&'). 0.5::r. wet :- p(_) ; r. query(p(_)).\n"
    answers = shell.run_cell(cell).result
    html = shell.display_formatter.format(answers)[0]["text/html"]
    assert "&lt;b&gt;&amp;" in html
    assert "<b>" not in html
    assert "width:40.00%" in html
    assert numbers(plp.query(shell.user_ns["garden"], "r")) == {"r": 0.5}


def test_the_query_option_of_a_cell_adds_to_its_own(shell):
    assert list(shell.run_cell("%%plp -q b\n0.5::a. b :- a. query(a).").result) == ["a", "b"]


def test_a_cell_asks_what_if(shell):
    assert numbers(shell.run_cell("%%plp --set 'a(1)=0.9'\n0.5::a(1). query(a(1)).").result) == {"a(1)": 0.9}


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        ("%%plp\nquery(a).", "no clause defines a/0"),
        ("%%plp -x\na.", "-x"),
        ("%%plp --set a\na.", "rain=0.5"),
    ],
)
def test_a_faulty_cell_shows_no_traceback(shell, cell, words, capsys):
    shell.run_cell(cell)
    printed = "".join(capsys.readouterr())
    assert words in printed
    assert "Traceback" not in printed
