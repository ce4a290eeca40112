"""Best worlds, samples, learning and explanations, for programs with one stable model in each world."""

import random
from collections import Counter
from math import log

import pytest

import plp
from compile.errors import ImpossibleEvidence
from tests.plp.asp.reference import BruteForce, Case, Draw, layered_case, random_case

pytestmark = pytest.mark.filterwarnings("ignore::plp.PlpWarning")


def asp(text):
    return plp.parse(text, dialect="asp")


def forced_case(seed):
    """Guesses that the constraints, or the other rules, mostly leave one value."""
    draw, case = Draw(seed), Case()
    draw.atoms = ["f(1)", "f(2)", "f(3)"]
    for atom in draw.atoms:
        case.written.append(f"{(tenths := draw.choice([0, 2, 3, 6, 9, 10])) / 10}::{atom}.")
        case.choose([f"{atom}."], (tenths,))
    for u, v in ("u", "v"), ("x", "y"):
        a, b = draw.sample(draw.atoms, 2)
        spellings = [
            f"{u} :- {a}, not {v}. {v} :- not {a}, not {u}, {draw.body()}.",
            f"{{ {u}; {v} }} :- {a}. :- {a}, not {u}. :- {v}, not {b}. :- {a}, {b}, not {v}.",
            f"{u} ; {v} :- {a}. {u} :- {v}. {v} :- {u}, {b}.",
            f"{u} ; {v} :- {a}. :- {u}, {b}. :- {v}, not {b}.",
            f"1 {{ {u} : {a}; {v} : not {a} }} 1.",
            f"{u} :- {a}, {b}. -{u} :- not {a}. {v} :- -{u}, {draw.body()}.",
            f"{u} :- not {u}, {a}, not {v}. {v} :- {a}.",
        ]
        case.add(draw.choice(spellings))
        draw.atoms += [u, v]
        if draw.random() < 0.3:
            case.written.append(f"0.4::{(rule := f'{v} :- {draw.body()}.')}")
            case.choose([rule], (4,))
    return case


def joint(case):
    """The weight of each model, or the number of models in a world that has not just one."""
    weights = Counter()
    for weight, models in BruteForce(case).corners[0]:
        if len(models) != 1:
            yield len(models)
        else:
            weights[models[0]] += weight
    yield weights


@pytest.mark.parametrize(
    ("make", "least"),
    [(forced_case, 25), (random_case, 1), (lambda seed: layered_case(seed, free=0), 20)],
    ids=["forced", "any", "stratified"],
)
def test_against_enumeration(make, least):
    answered = 0
    for case in (case for case in map(make, range(40)) if not case.has_intervals):
        (*amiss, weights), program = joint(case), asp(text := "\n".join(case.written))
        if amiss:
            causes = ["no stable model"] * (0 in amiss) + ["several stable models"] * (max(amiss) > 1)
            with pytest.raises(plp.InputError, match="|".join(causes)):
                plp.sample(program)
            continue
        atoms = sorted({"f(1)"}.union(*weights))
        best = plp.map(program, *atoms, exact=True)
        assert best.probability == max(weights.values()), text
        assert weights[frozenset(atom for atom in atoms if best.world[atom])] == best.probability, text
        drawn = Counter(frozenset(filter(w.get, atoms)) for w in plp.sample(program, *atoms, n=2000, seed=1))
        assert drawn.keys() <= weights.keys(), text
        assert all(abs(drawn[model] / 2000 - weight) < 0.05 for model, weight in weights.items()), text
        if not any("::" in rule and ":-" in rule for rule in case.written):
            best = plp.mpe(program, exact=True)
            assert best.probability == max(weight for weight, _ in BruteForce(case).corners[0]), text
            assert any(all(best.world[a] == (a in model) for a in best.world) for model in weights), text
        answered += 1
    assert answered >= least


def common_text(seed, label=lambda tenths: tenths):
    """A stratified program that both dialects read, in which some uncertain atoms always hold."""
    draw, lines = random.Random(seed), ["d(1). d(2)."]
    for level, name in enumerate("pqrs"):
        for _ in range(draw.randint(1, 3)):
            goals = [f"{'not ' * (draw.random() < 0.4)}{g}({draw.choice('XX12')})" for g in "pqr"[:level]]
            body = ", ".join(["d(X)", *draw.sample(goals, min(level, draw.randint(0, 2)))])
            first, second = (label(draw.randint(1, 4999) / 10_000) for _ in range(2))
            heads = [f"{first}::{name}(X)", f"{first}::{name}(X); {second}::un{name}(X)", f"{name}(X)"]
            lines.append(f"{draw.choice(heads[: 2 + (level > 0)])} :- {body}.")
        lines += [f"{name}(1)."] * (draw.random() < 0.25)
    return "\n".join(lines)


def both(text, task):
    def outcome(dialect):
        try:
            return task(plp.parse(text, dialect=dialect))
        except ImpossibleEvidence:
            return None

    return outcome("asp"), outcome("problog")


@pytest.mark.parametrize("queries", [(), ("s(1)", "r(2)")])
def test_the_best_world_is_that_of_the_problog_dialect(queries):
    for seed in range(25):
        text, evidence = common_text(seed), {"s(2)": seed % 2 == 0} if queries else {}
        found, expected = both(text, lambda p: plp.mpe(p, *queries, evidence=evidence, exact=True))  # noqa: B023
        assert (found and found.probability) == (expected and expected.probability), text
        assert not found or expected.world.items() <= found.world.items(), text


def test_explanations_are_those_of_the_problog_dialect():
    for seed in range(15):
        text = common_text(seed)
        found, expected = both(text, lambda program: plp.explain(program, "s(2)", exact=True)["s(2)"])
        assert found.probability == expected.probability, text
        assert [p.probability for p in found.proofs] == [p.probability for p in expected.proofs], text
        slopes = [sorted(filter(None, why.influence.values())) for why in (found, expected)]
        assert slopes[0] == pytest.approx(slopes[1]), text


def test_an_explanation_through_an_aggregate_names_atoms_and_lines():
    text = "0.9::up(1). 0.8::up(2). 0.1::up(3).\nquorum :- #count { X : up(X) } >= 2.\nquery(quorum)."
    proofs = plp.explain(asp(text))["quorum"].proofs
    assert [set(p.literals) for p in proofs] == [{f"up({x})" for x in xs} for xs in ("12", "13", "23")]
    last = proofs[0].steps[-1]
    assert (last.conclusion, set(last.premises), last.origin.line) == ("quorum", {"up(1)", "up(2)"}, 2)


def test_learning_is_that_of_the_problog_dialect():
    for seed in range(5):
        atoms = ["p(2)", "q(1)", "r(2)", "s(1)", "s(2)"]
        examples = plp.sample(plp.parse(common_text(seed)), *atoms, n=60, seed=seed)
        text = common_text(seed, lambda start: f"t({start})")
        found, expected = both(text, lambda p: plp.learn(p, examples, restarts=0, max_iterations=3))  # noqa: B023
        assert found.log_likelihood == pytest.approx(expected.log_likelihood), text
        assert [(p.name, p.line) for p in found.parameters] == [(p.name, p.line) for p in expected.parameters]


def test_learning_through_an_aggregate():
    program = asp("t(_)::up(1..3).\nall :- #count { X : up(X) } = 3. -all :- not all.")
    learned = plp.learn(program, [{"all": 1}] + [{"-all": 1}] * 7)
    assert [(p.name, round(p.probability, 3)) for p in learned.parameters] == [("up(1..3)", 0.5)]
    assert learned.log_likelihood == pytest.approx(log(1 / 8) + 7 * log(7 / 8))
    assert plp.query(learned.program, "all")["all"].lower == pytest.approx(1 / 8, abs=1e-3)


def test_learned_text_is_in_the_dialect():
    text = 'd(1; -2; "x"; (a,b)).\nt(0.3,X)::p(X) :- d(X), e(Y) : e(Y).\n'
    examples = [{"p(1)": True, "p(-2)": False}, {"p(1)": True, "p(-2)": True, "p((a,b))": False}]
    learned = plp.learn(asp(text), examples)
    expected = {"p(-2)": 0.5, "p(1)": 1, 'p("x")': 0.3, "p((a,b))": 0}
    for program in learned.program, asp(learned.sources[0][1]):
        found = {name: answer.upper for name, answer in plp.query(program, "p(X)").items()}
        assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0.5::a. { b } :- a. query(b).", "several stable models when a is true: one has b, and another"),
        ("0.5::a. { b }. :- a, b. :- not a, not b. { c } :- b. query(c).", "when a is false: one has c"),
        ("0.5::a. 0.5::b. :- a, not b. query(a).", "no stable model when a is true, b is false"),
        ("0.5::a. c :- a, not c. 0.5::b. query(b).", "no stable model when a is true"),
        ("[0.1, 0.2]::a. query(a).", "is an interval"),
        ("0.5::a. 0.5::b. #query(a | b)", "evidence of its own"),
        ("t(_)::a. query(a).", "use 'plp learn'"),
    ],
)
@pytest.mark.parametrize("task", [plp.mpe, plp.map, plp.sample, plp.explain])
def test_refusals_give_the_cause(task, text, cause):
    with pytest.raises(plp.InputError, match=cause):
        task(asp(text))


def test_what_no_question_reads_may_have_several_models():
    program = asp("0.7::a. { b } :- a. c ; d :- b. [0.1, 0.2]::e. query(a).")
    assert plp.mpe(program).world == {"a": True}


def test_a_best_world_needs_its_choices_outside_the_guesses():
    text = "0.5::f. { a } :- f. :- f, not a. {rule} :- b, not a. query(b).".replace
    with pytest.raises(plp.InputError, match="move the probability to a fact"):
        plp.mpe(asp(text("{rule}", "0.9::b :- a.")))
    assert plp.mpe(asp(text("{rule}", "0.9::c. b :- a, c.")), evidence={"f": True}).probability == 0.45


def test_a_recursion_that_only_a_negated_fact_ends():
    text = "0.4::stop(0). stop(3). n(0). n(X + 1) :- n(X), not stop(X). query(n(3))."
    with pytest.warns(plp.PlpWarning, match="cannot go on"):
        assert plp.mpe(asp(text), max_growth=100).world == {"stop(0)": False, "n(3)": True}


def test_sampling_stops_where_grounding_does():
    with pytest.raises(plp.LimitError, match="grounding has passed"):
        plp.sample(asp("n(0). 0.5::n(X + 1) :- n(X)."), "n(1)", max_growth=100)
