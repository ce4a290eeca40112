"""Random programs with every construct of the asp dialect agree with a brute force."""

from collections import Counter
from functools import cache

import pytest

import plp
from backends.enumeration import credal as enumeration
from backends.model import Request
from backends.planner import credal
from backends.protocol import Settings
from backends.race import race
from backends.stable import compiled, orders, rows
from compile.errors import ImpossibleEvidence
from compile.monitor import Monitor
from compile.passes.extremes import Signs
from compile.program.extended import head_cycles
from plp.api.calling import asking
from plp.grounding.asp.grounder import ground_answer_sets
from plp.grounding.asp.writing import write_answer_sets
from plp.grounding.options import GroundingOptions
from tests.backends.ways import VTREES
from tests.plp.asp.reference import BruteForce, layered_case, name, random_case

pytestmark = pytest.mark.filterwarnings("ignore::plp.PlpWarning")

SEEDS, LAYERED = range(120), range(10**6, 10**6 + 70)


@cache
def solved(seed):
    case = layered_case(seed) if seed >= LAYERED[0] else random_case(seed)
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


@pytest.mark.parametrize("vtree", [*VTREES, orders.LINE])
def test_every_vtree(vtree, monkeypatch):
    monkeypatch.setattr(
        orders, "race", lambda ways, *rest: race([w for w in ways if w.name == vtree] or ways, *rest)
    )
    kinds = Counter(compare(seed, "credal", "sdd") for seed in SEEDS[:25])
    assert kinds["answered"] >= 8 and kinds["conditioned"] >= 2, kinds


@pytest.mark.parametrize("semantics", ["credal", "maxent"])
def test_choices_that_take_their_extremes(semantics, monkeypatch):
    taken, extreme = [], Signs.extreme

    def counted(signs, *questions):
        found = extreme(signs, *questions)
        taken.extend(bool(signs.is_doubtful[query.atom]) for query in found)
        return found

    monkeypatch.setattr(Signs, "extreme", counted)
    seeds = [seed for seed in LAYERED if semantics == "credal" or not solved(seed)[0].has_intervals]
    kinds = Counter(compare(seed, semantics, "auto") for seed in seeds)
    assert kinds["answered"] >= 25 and kinds["conditioned"] >= 2 and kinds["impossible"] >= 2, kinds
    assert taken.count(False) >= 30 and taken.count(True) >= (100 if semantics == "credal" else 0)


def test_guesses_quantified_row_by_row(monkeypatch):
    winners = Counter()

    def rows_first(ways, *rest):
        name, result = race([w._replace(start=5 * (w.name != orders.ROWS)) for w in ways], *rest)
        winners[name] += 1
        return name, result

    monkeypatch.setattr(orders, "race", rows_first)
    for seed in (*SEEDS[:40], *LAYERED[:20]):
        monkeypatch.setattr(rows, "SHORTEST_ROW", 1 + (seed % 3 == 0))
        compare(seed, "credal", "sdd")
    assert winners[orders.ROWS] >= 15, winners


def test_regions_as_rules_above_an_ordinary_program(monkeypatch):
    winners = Counter()

    def projecting_first(ways, *rest):
        name, result = race([w._replace(start=5 * (w.name != credal.PROJECTING)) for w in ways], *rest)
        winners[name] += 1
        return name, result

    monkeypatch.setattr(credal, "race", projecting_first)
    monkeypatch.setattr(Signs, "extreme", lambda *_: [])
    for seed in LAYERED[:30]:
        compare(seed, "credal", "auto")
        compare_masses(seed, [query[0][0] for query in solved(seed)[0].queries[:2]])
    assert winners[credal.PROJECTING] >= 25, winners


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


def compare_masses(seed, atoms):
    """Says whether there was a mass function to compare."""
    case, reference = solved(seed)
    if case.has_intervals or not (expected := reference.masses(atoms)):
        return False
    asked = asking(plp.parse(case.text, dialect="asp"), atoms, None)
    program = ground_answer_sets(asked, GroundingOptions(), Monitor())
    request = Request(program, Settings("credal", exact=True, condition=True))
    assert compiled.masses(request, Monitor()) == enumeration.masses(request, Monitor()) == expected, (
        case.text
    )
    found = plp.belief(
        plp.parse(case.text, dialect="asp"), *atoms, exact=True, inconsistent="condition"
    ).masses
    assert {
        frozenset(tuple(value == "true" for value in values) for values in focal): mass
        for focal, mass in found.items()
    } == expected, case.text
    return True


def test_masses():
    assert sum(compare_masses(seed, ["p(1)", "b", "q(2)"]) for seed in SEEDS[:70]) >= 30
