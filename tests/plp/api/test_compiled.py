"""Asking a compiled program again gives what a fresh query of the changed program gives."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import plp
from tests.generate import STRATIFIED, UNSTRATIFIED, cases, seeded, show_atom, source
from tests.oracle import ground

pytestmark = pytest.mark.filterwarnings("ignore::plp.PlpWarning")

WET = "0.3::rain. 0.5::sprinkler. wet :- rain ; sprinkler. query(rain)."


def random_chances(random, count):
    """Half of them are 0 or 1, or leave nothing over."""
    cuts = sorted(
        Fraction(random.choice([0, 10, random.randint(1, 9), random.randint(1, 9)]), 10) for _ in range(count)
    )
    return tuple(high - low for low, high in zip([0, *cuts], cuts, strict=False))


def with_new_chances(random, case):
    clauses = (c._replace(chances=random_chances(random, len(c.chances))) for c in case.clauses)
    return case._replace(clauses=tuple(clauses))


def possible(ask):
    try:
        return dict(ask())
    except plp.ImpossibleEvidence:
        return None


@seeded(50)
@given(cases(*STRATIFIED, *UNSTRATIFIED), st.randoms(use_true_random=True))
def test_asking_again_equals_a_fresh_query(case, random):
    first = with_new_chances(random, case) if random.random() < 0.5 else case
    atoms = sorted({head for clause in ground(case.clauses) for head in clause.heads})
    observable = random.sample(atoms, min(len(atoms), 3))
    compiled = plp.compile(plp.parse(source(first)), observable=map(show_atom, observable))
    for _ in range(3):
        changed = with_new_chances(random, case) if random.random() < 0.8 else first
        seen = {atom: random.random() < 0.5 for atom in observable if random.random() < 0.4}
        kept = tuple(literal for literal in case.evidence if literal[0] not in seen)
        fresh = plp.parse(source(changed._replace(evidence=(*kept, *seen.items()))))
        expected = possible(lambda fresh=fresh: plp.query(fresh, exact=True, backend="sdd"))
        chances = {p: changed.clauses[p.line - 1].chances[p._coin[1]] for p in compiled.parameters}
        arguments = {show_atom(atom): value for atom, value in seen.items()}, chances
        assert possible(lambda a=arguments: compiled.query(*a, exact=True)) == expected, source(first)
        for query, answer in (possible(lambda a=arguments: compiled.query(*a)) or {}).items():
            assert answer.probability == pytest.approx(expected[query].probability, abs=1e-10)


def test_asking_again_compiles_nothing(monkeypatch):
    compiled = plp.compile(plp.parse(WET), observable="wet")
    monkeypatch.delattr("backends.sdd.diagram.Diagram.__init__")
    monkeypatch.delattr("plp.api.compiled.ground")
    assert compiled.query({"wet": True}, {"rain": "1/2"}, exact=True)["rain"].probability == Fraction(2, 3)
    assert float(compiled.query()["rain"]) == 0.3


def test_new_evidence_replaces_the_programs_own():
    compiled = plp.compile(plp.parse(f"{WET} evidence(wet, false)."))
    assert float(compiled.query()["rain"]) == 0
    assert compiled.query({"not wet": False}, exact=True)["rain"].probability == Fraction(6, 13)


def test_a_pattern_makes_all_its_instances_observable_and_none_a_query():
    program = plp.parse("0.5::ill. 0.8::cough(ann) :- ill. 0.2::cough(ann). person(bob).")
    compiled = plp.compile(program, "ill", observable=["cough(_)"])
    answers = compiled.query({"cough( ann )": True, "cough(bob)": False}, exact=True)
    assert {query: answer.probability for query, answer in answers.items()} == {"ill": Fraction(84, 104)}
    with pytest.raises(plp.ImpossibleEvidence, match=r"cough\(bob\) is true"):
        compiled.query({"cough(bob)": True})


def test_a_pattern_does_not_vouch_for_constants_that_the_program_lacks():
    compiled = plp.compile(plp.parse("0.5::ill(X). q :- ill(ann)."), "q", observable=["ill(_)"])
    with pytest.raises(plp.InputError, match="not observable"):
        compiled.query({"ill(zoe)": True})


def test_a_head_that_nothing_reads_can_give_up_its_share():
    compiled = plp.compile(plp.parse("0.5::heads(C); 0.5::tails(C) :- coin(C). coin(a)."), "heads(a)")
    assert [parameter.head for parameter in compiled.parameters] == ["heads(a)", "tails(a)"]
    assert float(compiled.query(probabilities={"heads(a)": 0.9, "tails(a)": 0.1})["heads(a)"]) == 0.9
    with pytest.raises(plp.InputError, match=r"more than 1, for heads\(a\)"):
        compiled.query(probabilities={"heads(a)": 0.9})


def test_a_head_with_two_probabilities_needs_its_parameter():
    compiled = plp.compile(plp.parse("0.5::a.\n0.2::a."), "a")
    with pytest.raises(plp.InputError, match="a has 2 probabilities"):
        compiled.query(probabilities={"a": 0})
    assert float(compiled.query(probabilities={p: 0 for p in compiled.parameters if p.line == 1})["a"]) == 0.2
    with pytest.raises(plp.InputError, match="another compiled program"):
        plp.compile(plp.parse(WET)).query(probabilities={compiled.parameters[0]: 0})


@pytest.mark.parametrize(
    ("evidence", "probabilities", "message"),
    [
        ({"sprinkler": True}, {}, "not observable"),
        ({"wet(X)": True}, {}, "must be ground"),
        ({"wet": None}, {}, "True or False"),
        ({"wet": True}, {"rain": 0, "sprinkler": 0}, "probability 0: it cannot be that wet is true"),
        ({}, {"wet": 0.5}, "heads no probabilistic clause"),
        ({}, {"rain": 1.5}, r"outside \[0, 1\], for rain"),
        ({}, {"rain": float("nan")}, "not a probability"),
    ],
)
def test_mistakes_are_named(evidence, probabilities, message):
    with pytest.raises(plp.InputError, match=message):
        plp.compile(plp.parse(WET), observable=["wet"]).query(evidence, probabilities)
