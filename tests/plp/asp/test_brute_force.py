"""Random programs with every construct of the asp dialect agree with a brute force."""

from collections import Counter
from functools import cache

import pytest

import plp
from backends.enumeration import credal as enumeration
from backends.protocol import Settings
from compile.errors import ImpossibleEvidence
from compile.monitor import Monitor
from compile.program.extended import head_cycles
from plp.api.calling import asking
from plp.grounding.asp.grounder import ground_answer_sets
from plp.grounding.asp.writing import write_answer_sets
from plp.grounding.options import GroundingOptions
from tests.plp.asp.reference import BruteForce, name, random_case

pytestmark = pytest.mark.filterwarnings("ignore::plp.PlpWarning")

SEEDS = range(120)


@cache
def solved(seed):
    case = random_case(seed)
    return case, BruteForce(case)


def grounded(seed, scope="questions"):
    program = plp.parse(solved(seed)[0].text, dialect="asp")
    return ground_answer_sets(program, GroundingOptions(), Monitor(), scope)


def compare(seed, semantics, backend, text=None):
    """Says what kind of agreement there was."""
    case, reference = solved(seed)
    program = plp.parse(text or case.text, dialect="asp")

    def ask(inconsistent="condition", exact=True):
        return plp.query(
            program, semantics=semantics, backend=backend, exact=exact, inconsistent=inconsistent
        )

    if any(reference.lost):
        with pytest.raises(plp.InputError, match="has no stable model"):
            ask("error")
    if min(reference.lost) == 1:
        with pytest.raises(plp.InputError, match="no stable model whatever is chosen"):
            ask()
        return "no model"
    answer = reference.maxent if semantics == "maxent" else reference.bounds
    expected = {name(*query): answer(*query) for query in case.queries}
    if None in expected.values():
        with pytest.raises(ImpossibleEvidence):
            ask()
        return "impossible"
    answers = ask()
    found = {q: a.probability if semantics == "maxent" else (a.lower, a.upper) for q, a in answers.items()}
    assert list(found.items()) == list(expected.items()), case.text
    assert answers.inconsistent == max(reference.lost), case.text
    if any(reference.lost):
        return "conditioned"
    for rounded, exact in zip(ask("error", exact=False).values(), answers.values(), strict=True):
        assert rounded.numbers() == pytest.approx(exact.numbers(), rel=1e-9), case.text
    return "answered"


@pytest.mark.parametrize("backend", ["auto", "clingo"])
def test_credal_bounds(backend):
    kinds = Counter(compare(seed, "credal", backend) for seed in SEEDS)
    assert kinds["answered"] >= 45 and kinds["conditioned"] >= 10 and kinds["impossible"] >= 5, kinds


@pytest.mark.parametrize("backend", ["sdd", "clingo"])
def test_maxent(backend):
    kinds = Counter(
        compare(seed, "maxent", backend) for seed in SEEDS[:100] if not solved(seed)[0].has_intervals
    )
    assert kinds["answered"] >= 15 and kinds["conditioned"] >= 5, kinds


def test_the_programs_have_head_cycles_and_intervals():
    assert sum(bool(head_cycles(grounded(seed))) for seed in SEEDS) >= 20
    assert sum(bool(grounded(seed).intervals) for seed in SEEDS) >= 15


@pytest.mark.parametrize(("semantics", "scope"), [("credal", "questions"), ("maxent", "counts")])
def test_the_ground_program_reads_back_to_the_same_answers(semantics, scope):
    seeds = [seed for seed in SEEDS[:50] if semantics == "credal" or not solved(seed)[0].has_intervals]
    texts = {seed: write_answer_sets(grounded(seed, scope), semantics == "maxent") for seed in seeds}
    kinds = Counter(compare(seed, semantics, "auto", text) for seed, text in texts.items())
    assert kinds["answered"] >= 12, kinds


def test_masses():
    compared = 0
    for seed in SEEDS[:70]:
        case, reference = solved(seed)
        atoms = ["p(1)", "b", "q(2)"]
        if case.has_intervals or not (expected := reference.masses(atoms)):
            continue
        program = plp.parse(case.text, dialect="asp")
        found = plp.belief(program, *atoms, exact=True, inconsistent="condition").masses
        assert {
            frozenset(tuple(value == "true" for value in values) for values in focal): mass
            for focal, mass in found.items()
        } == expected, case.text
        asked = ground_answer_sets(asking(program, atoms, None), GroundingOptions(), Monitor())
        numbers, settings = [query.atom for query in asked.queries], Settings("credal", condition=True)
        assert enumeration.masses(asked, numbers, settings, Monitor()) == expected, case.text
        compared += 1
    assert compared >= 30
