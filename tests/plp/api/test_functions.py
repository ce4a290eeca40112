import doctest
import pickle
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest

import plp
import plp.api.compiling
import plp.api.functions

WET = "0.3::rain. 0.5::sprinkler. wet :- rain ; sprinkler."
UNDECIDED = "0.3::a. 0.2::b. p :- a, not q. q :- a, not p. p :- b."


def run_python(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True).strip()


@pytest.mark.parametrize(
    "module", [plp, plp.api.compiling, plp.api.functions], ids=lambda module: module.__name__
)
def test_docstring_examples(module):
    results = doctest.testmod(module)
    assert results.attempted and not results.failed


def test_every_public_name_is_documented():
    manual = (Path(__file__).parents[3] / "docs/reference/python.md").read_text(encoding="utf-8")
    assert [name for name in plp.__all__ if not getattr(plp, name).__doc__ or name not in manual] == []


def test_importing_loads_no_solver():
    heavy = {"pysdd", "clingo", "flint", "numpy", "networkx", "goatd", "lark", "click", "bn", "backends.sdd"}
    assert run_python(f"import sys, plp; print(sorted({heavy} & sys.modules.keys()))") == "[]"


def test_neither_importing_nor_asking_changes_global_state():
    code = f"""
import decimal, gc, logging, os, random, signal, sys, threading, warnings
def state():
    return (
        sys.getrecursionlimit(), sys.get_int_max_str_digits(), list(sys.path), dict(os.environ), os.getcwd(),
        gc.isenabled(), threading.stack_size(), threading.active_count(), signal.getsignal(signal.SIGINT),
        repr(decimal.getcontext()), random.getstate(), list(logging.root.handlers),
    )
before, filters = state(), list(warnings.filters)
import plp
print(state() == before, warnings.filters == filters)
plp.query(plp.parse({WET!r}), "wet")
plp.query(plp.parse("0.5::r(X,Y). s(X) :- r(X,_)."), "s(a)", domain=9)
print(state() == before)
"""
    assert run_python(code).split() == ["True"] * 3


def test_files_load_as_one_program(tmp_path):
    (tmp_path / "facts.plp").write_text("0.3::rain.")
    (tmp_path / "rules.plp").write_text("dry ← not rain. query(dry).", encoding="utf-8")
    program = plp.load(tmp_path / "facts.plp", str(tmp_path / "rules.plp"))
    assert float(plp.query(program)["dry"]) == 0.7


def test_programs_add_up_and_are_not_changed_by_questions():
    program = plp.parse(WET) + plp.parse("query(wet).")
    assert list(plp.query(program, "rain", evidence={"wet": False})) == ["rain"]
    assert repr(plp.query(program)) == "Answers({'wet': 0.65})"


def test_evidence_adds_to_the_programs_own():
    program = plp.parse(f"{WET} evidence(wet).")
    assert float(plp.query(program, "rain", evidence={"sprinkler": False})["rain"]) == 1
    assert float(plp.query(program, "rain", evidence={"not sprinkler": False})["rain"]) == 0.3


def test_answers_are_a_mapping_with_forgiving_keys():
    answers = plp.query(plp.parse(WET), "wet, not rain", exact=True)
    assert list(answers) == ["wet,\\+rain"]
    assert answers["wet , \\+ rain"].probability == Fraction(7, 20)
    assert not any(key in answers for key in ("rain", "wet(", 5))
    assert pickle.loads(pickle.dumps(answers)) == answers


def test_undefined_shares_are_given_and_warned_of():
    with pytest.warns(plp.PlpWarning, match="cycle through negation"):
        answer = plp.query(plp.parse(UNDECIDED), "p")["p"]
    assert (answer.probability, answer.undefined) == (0.2, 0.24)


def test_credal_answers_have_no_single_probability():
    answer = plp.query(plp.parse(UNDECIDED), "p", semantics="credal")["p"]
    assert (answer.probability, answer.lower, answer.upper) == (None, 0.2, 0.44)
    with pytest.raises(TypeError, match="no single one"):
        float(answer)


def test_sampled_answers_have_an_interval():
    answer = plp.query(plp.parse(WET), "wet", backend="sample", samples=10_000, seed=1)["wet"]
    assert answer.interval[0] < answer.probability < answer.interval[1]
    assert answer.probability == pytest.approx(0.65, abs=0.03)


def test_a_warning_points_at_the_caller():
    with pytest.warns(plp.PlpWarning, match="occurs only once") as caught:
        plp.parse("p(X) :- q(X, Y).")
    assert caught[0].filename == __file__


def test_an_error_carries_its_place():
    with pytest.raises(plp.InputError, match="outside") as caught:
        plp.parse("a.\n1.5::b.")
    assert caught.value.location.line == 2


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda _: plp.load("no such file.plp"), plp.InputError, "cannot read"),
        (lambda _: plp.parse(Path("wet.plp")), TypeError, "plp.load reads files"),
        (lambda _: plp.query(WET, "wet"), TypeError, "expected a Program"),
        (lambda p: plp.query(p), plp.InputError, "no query"),
        (lambda p: plp.query(p, ["wet"]), TypeError, "as a string"),
        (lambda p: plp.query(p, "wet("), plp.InputError, "<query>:1"),
        (lambda p: plp.query(p, "wett"), plp.InputError, "Did you mean wet/0"),
        (lambda p: plp.query(p, "wet", evidence=["rain"]), TypeError, "expected evidence"),
        (lambda p: plp.query(p, "wet", evidence={"rain": "false"}), plp.InputError, "True or False"),
        (
            lambda p: plp.query(p, "wet", evidence={"rain": True, "wet": False}),
            plp.ImpossibleEvidence,
            "rain",
        ),
        (lambda p: plp.query(p, "wet", backend="magic"), plp.InputError, "backend must be one of"),
        (lambda p: plp.query(p, "wet", semantics="stable"), plp.InputError, "semantics must be one of"),
        (lambda p: plp.query(p, "wet", domain=1e9), plp.InputError, "domain must be a whole number"),
        (lambda p: plp.query(p, "wet", samples=0), plp.InputError, "samples must be"),
    ],
)
def test_mistakes_are_named(call, error, message):
    with pytest.raises(error, match=message):
        call(plp.parse(WET))
