"""In the tractable fragment, `lifted` gives what `sdd` gives: the same answers, warnings and errors."""

import subprocess
import sys
from fractions import Fraction
from math import exp
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import plp
from backends.protocol import Settings
from compile.monitor import Monitor
from plp.grounding.options import GroundingOptions
from plp.language.loader import load_text
from plp.tasks.marginals import infer
from tests.plp.grounding.routes import RESOLVER, grounding_by

PROGRAMS = Path(__file__).parents[3] / "programs"
LABELS = ["0.3::", "0.5::", "2/3::", "0.9::"] * 3 + ["0::", "1::"]
CONSTANTS, UNARY, BINARY = ["a", "b", "7"], ["p", "q", "s", "t", "u"], ["r", "e"]
DECLARED = ":- dynamic p/1, q/1, s/1, t/1, u/1, r/2, e/2, g/1."


def some(random, items, most):
    return random.sample(items, random.randint(0, min(most, len(items))))


def questions(random, atoms, open_atoms):
    def conjunction():
        return f"({', '.join(random.choices(atoms, k=random.randint(1, 4)))})"

    forms = ["evidence({}).", "evidence({}, true).", "evidence(\\+ {}, false).", "evidence({}, none)."]
    return [
        *(f"query({conjunction()})." for _ in range(random.randint(1, 3))),
        *(f"query({atom})." for atom in some(random, open_atoms, 1)),
        *(random.choice(forms).format(atom) for atom in some(random, atoms, 2)),
    ]


def ground_rules(random, atoms, count):
    """Most goals are earlier atoms, so that cycles do not make everything false."""
    for number in range(count):
        earlier = atoms + [f"g({n})" for n in range(number if random.random() < 0.9 else count + 1)]
        body = ", ".join(some(random, earlier, 3)) or "true"
        yield f"{random.choice([*LABELS, '', ''])}g({number}) :- {body}."


def propositional(random):
    atoms = [f"g({n})" for n in range(8)]
    return [*ground_rules(random, [], 8), *questions(random, atoms, ["g(_)"])]


def relational(random):
    cells = [f"{name}({x},{y})" for name in BINARY for x in CONSTANTS for y in CONSTANTS]
    atoms = [f"{name}({x})" for name in UNARY for x in CONSTANTS]
    clauses = [f"{random.choice(LABELS)}{name}(X,Y)." for name in BINARY if random.random() < 0.9]
    clauses += [f"{atom}." for atom in some(random, cells, 2) + some(random, atoms, 2)]
    for number, name in enumerate(UNARY):
        kind, earlier = random.random(), UNARY[:number] if number and random.random() < 0.9 else UNARY
        if kind < 0.25:
            clauses += [f"{random.choice(LABELS)}{name}(X)."] if random.random() < 0.75 else []
            facts = [f"{name}({x})." for x in some(random, CONSTANTS, 3)]
            clauses += [random.choice(LABELS) + fact for fact in facts if fact not in clauses]
        elif kind < 0.7 or number < 2:
            clauses.append(f"{name}(X) :- {random.choice('rrre')}({random.choice(['X,_', '_,X'])}).")
        else:
            body = ", ".join(f"{other}(X)" for other in random.choices(earlier, k=random.randint(1, 3)))
            clauses.append(f"{random.choice(['', '', '0.8::'])}{name}(X) :- {body}.")
    if random.random() < 0.2:
        clauses += ground_rules(random, atoms, 2)
        atoms += ["g(0)", "g(1)"] * 3
    return clauses + questions(random, atoms + cells[:5], [f"{name}(Z)" for name in UNARY])


def outcome(program, options, asked, backend):
    monitor = Monitor()
    try:
        result = dict(infer(program, options, asked, backend, monitor))
    except plp.ImpossibleEvidence as error:  # any other refusal fails the test
        result = str(error)
    return result, set(map(str, monitor.warnings))


@pytest.mark.parametrize(("family", "examples"), [(propositional, 100), (relational, 300)])
@grounding_by(RESOLVER)  # which warns of every open variable, where compiled clauses may stop at the first
def test_random_programs_get_what_sdd_gives(family, examples):
    compared = []

    @settings(max_examples=examples, derandomize=True, deadline=None, database=None)
    @given(st.randoms(use_true_random=True))
    def check(random):
        text = "\n".join([DECLARED, *family(random)])
        program, semantics = load_text(text), random.choice(["well-founded"] * 3 + ["credal"])
        padded = GroundingOptions(domain=len(program.constants) + 1)
        options = random.choice([GroundingOptions(), GroundingOptions(), GroundingOptions(True), padded])
        exact = outcome(program, options, Settings(semantics, True), "lifted")
        assert exact == outcome(program, options, Settings(semantics, True), "sdd"), text
        if isinstance(exact[0], dict):
            compared.extend(a for a in exact[0].values() if 0 < (a.probability or a.lower or 0) < 1)
            rounded = outcome(program, options, Settings(), "auto")[0]
            expected = {q: a.probability if a.lower is None else a.lower for q, a in exact[0].items()}
            assert {q: float(a) for q, a in rounded.items()} == pytest.approx(expected, rel=1e-11), text

    check()
    assert len(compared) >= examples / 3


def test_a_domain_of_a_billion_is_not_grounded():
    answers = plp.query(plp.load(PROGRAMS / "lifted/hubs.plp"), domain=10**9)
    linked = 1 - exp(-2)
    assert answers.backend == "lifted"
    assert list(map(float, answers.values())) == pytest.approx([linked, 0.81 * linked**4], rel=1e-7)


def test_shared_parts_are_counted_once():
    answers = plp.query(plp.load(PROGRAMS / "lifted/assembly.plp"), exact=True)
    assert answers.backend == "lifted"
    assert answers["pump, fan"].probability == Fraction(98 * 95 * 90 * 96, 100**4)


def test_evidence_too_unlikely_for_a_float_still_conditions():
    program = plp.parse("1/1000000000000::r(X,Y). out(X) :- r(X,_). in(X) :- r(_,X).")
    seen = {f"{side}(c{n})": True for side in ("in", "out") for n in range(60)}
    answers = plp.query(program, "out(c0)", "r(c0,c1)", evidence=seen, domain=60)
    assert float(answers["out(c0)"]) == 1
    assert float(answers["r(c0,c1)"]) == pytest.approx(1 / 60, rel=1e-6)  # all but surely a permutation


def test_a_long_chain_needs_no_recursion():
    text = "0.5::a(0). " + " ".join(f"a({n + 1}) :- a({n})." for n in range(5000))
    assert float(plp.query(plp.parse(text), "a(5000)", backend="lifted")["a(5000)"]) == 0.5


@pytest.mark.parametrize(
    ("query", "keywords", "error", "message"),
    [
        ("hub(X)", {"domain": 10**9}, plp.LimitError, "too many to list"),
        ("hub(a)", {"domain": 10**9, "exact": True}, plp.LimitError, "Leave out --exact"),
        ("hub(a)", {"domain": 2}, plp.InputError, "more than a domain of 2"),
        ("hub(a)", {"domain": 2, "backend": "lifted"}, plp.InputError, "more than a domain of 2"),
        ("hub(f(a))", {"backend": "lifted"}, plp.InputError, "lifted backend .* must be constants"),
        ("hubs(a)", {}, plp.InputError, "Did you mean hub/1"),
    ],
)
def test_refusals(query, keywords, error, message):
    with pytest.raises(error, match=message):
        plp.query(plp.load(PROGRAMS / "lifted/hubs.plp"), query, **keywords)


def test_a_program_outside_the_fragment_loads_none_of_the_counting():
    code = (
        "import sys, plp; plp.query(plp.parse('0.5::a. b :- not a.'), 'b');"
        "print([m for m in sys.modules if m in ('flint', 'backends.lifted') or m.endswith('two_variable')])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
