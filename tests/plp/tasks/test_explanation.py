"""`plp.explain`, against enumeration."""

import random
from fractions import Fraction
from math import prod

import networkx as nx
import pytest
from hypothesis import assume, given

import plp
from backends.planner import proving
from backends.race import Entry
from plp.tasks.explanation import explaining
from tests import oracle
from tests.generate import STRATIFIED, cases, extreme, seeded, show_atom, show_goal, source
from tests.plp.tasks import reference

pytestmark = pytest.mark.filterwarnings("ignore:.*occurs only once")


@seeded(60)
@given(cases(*STRATIFIED, evidence=False))
def test_each_derivation_is_valid_in_the_program(case):
    queries = [query for query in case.queries if len(query) == 1][-2:]
    case, instances = case._replace(queries=tuple(queries)), oracle.ground(case.clauses)
    worlds = [(outcomes, set(map(show_atom, model))) for outcomes, model in reference.worlds(instances)]
    for found in plp.explain(plp.parse(source(case)), proofs=6, exact=True).values():
        assert bool(found.proofs) == (found.probability > 0)
        for proof in found.proofs:
            assert_reads_as_a_derivation(proof, found.query)
            said = {}  # the outcomes that the steps leave, by instance
            for step in proof.steps:
                if step.origin.line is not None:
                    assert_is_an_instance(step, case.clauses[step.origin.line - 1])
                if step.origin.probability is not None:
                    number, left = outcomes_left(step, case.clauses[step.origin.line - 1], instances)
                    said[number] = said.get(number, left) & left
            # Where an instance repeats a head, a step does not tell which of those outcomes it is.
            if all(len(set(heads := instances[n].heads)) == len(heads) for n in said):
                chances = [sum(map(reference.chances(instances[n]).get, left)) for n, left in said.items()]
                if not any(step.is_case for step in proof.steps):
                    assert prod(chances) == proof.probability, source(case)
            claims = [found.query, *(step.conclusion for step in proof.steps if not step.is_case)]
            models = [model for seen, model in worlds if all(seen[n] in left for n, left in said.items())]
            if not any(step.is_case for step in proof.steps):
                assert models
                assert all(is_true(claim, model) for claim in claims for model in models), source(case)


def is_true(literal, model):
    return literal.removeprefix("\\+") not in model if literal.startswith("\\+") else literal in model


def instance_of(clause, bindings):
    heads = [tuple(bindings.get(term, term) for term in head) for head in clause.heads]
    body = [(tuple(bindings.get(term, term) for term in atom), sign) for atom, sign in clause.body]
    return clause._replace(heads=tuple(heads), body=tuple(body))


def assert_is_an_instance(step, clause):
    """An atom's premises are all its rule's goals. A negation's are opposites of some, or another head."""
    heads, body, _ = instance_of(clause, step.bindings)
    assert step.conclusion.removeprefix("\\+") in map(show_atom, heads)
    if step.conclusion.startswith("\\+") and step.origin.probability is not None:
        assert {premise.split(" ")[0] for premise in step.premises} <= set(map(show_atom, heads))
    elif step.conclusion.startswith("\\+"):
        assert set(step.premises) <= {show_goal([(atom, not sign)]) for atom, sign in body}
        assert step.premises or step.is_case
    else:
        assert step.premises == tuple(show_goal([goal]) for goal in body)


def outcomes_left(step, clause, instances):
    own = instance_of(clause, step.bindings)
    (number,) = [n for n, other in enumerate(instances) if other == own and other.chances is clause.chances]
    is_negation = step.conclusion.startswith("\\+")
    literal = step.premises[0].split(" ")[0] if is_negation and step.premises else step.conclusion
    named = {o for o, head in enumerate(own.heads) if show_atom(head) == literal.removeprefix("\\+")}
    return number, set(reference.chances(own)) - named if literal.startswith("\\+") else named


@seeded(25)
@given(cases(*STRATIFIED))
def test_importance_is_that_of_enumeration(case):
    rng = random.Random(source(case))
    case = case._replace(clauses=tuple(oracle.ground(case.clauses)), queries=case.queries[:1])
    case = extreme(case, rng) if rng.random() < 0.4 else case
    worlds = [
        (seen, prod(reference.chances(case.clauses[n])[o] for n, o in seen.items()), model)
        for seen, model in reference.worlds(case.clauses)
        if oracle.holds(case.evidence, model)
    ]
    assume(worlds)
    found = explain(source(case), proofs=0)
    for name, measures in found.importance.items():
        clause = case.clauses[number := found.origins[name].line - 1]
        own = [o for o, head in enumerate(clause.heads) if show_atom(head) == name.split(" ")[0]]
        if len(own) == 1 and 0 < clause.chances[own[0]] < 1:
            joint = dict.fromkeys([(True, True), (True, False), (False, True), (False, False)], Fraction(0))
            for seen, weight, model in worlds:
                joint[seen[number] == own[0], oracle.holds(case.queries[0], model)] += weight
            both, outcome, query, neither = joint.values()
            expected = [
                pytest.approx(float(a / (a + b)), rel=1e-7, abs=0) if a + b else None
                for a, b in [(both, query), (both, outcome), (query, neither)]
            ]
            assert list(measures) == expected, (name, source(case))


@pytest.mark.parametrize("backend", reference.BACKENDS)
@seeded(10)
@given(cases(*STRATIFIED))
def test_influence_is_the_derivative(backend, case):
    case = case._replace(clauses=tuple(oracle.ground(case.clauses)), queries=case.queries[:1])
    try:
        ((probability, _),) = oracle.marginals(case)
    except oracle.Impossible:
        assume(False)
    found = reference.solve(plp.explain, source(case), backend)[show_goal(case.queries[0])]
    assert found.probability == pytest.approx(float(probability))
    expected = {}
    for number, clause in enumerate(case.clauses):
        for index, head in enumerate(clause.heads if clause.chances else ()):
            slope = derivative(case, number, index)
            expected.setdefault((number + 1, show_atom(head)), []).extend([float(slope)] * bool(slope))
    slopes = {key: [] for key in expected}
    for name, slope in found.influence.items():
        slopes[found.origins[name].line, name.split(" ")[0]] += [slope] * (abs(slope) > 1e-12)
    assert {k: sorted(v) for k, v in slopes.items()} == {
        k: pytest.approx(sorted(v)) for k, v in expected.items()
    }
    for proof in found.proofs:
        assert_reads_as_a_derivation(proof, found.query)


def derivative(case, number, index):
    """Both terms of the answer's ratio are linear in a probability, and "no head" takes up the slack."""

    def weights(chances):
        clauses = list(case.clauses)
        clauses[number] = clauses[number]._replace(chances=chances)
        try:
            joint = reference.joint(case._replace(clauses=tuple(clauses)))
        except oracle.Impossible:
            return 0, 0
        return joint[True,], joint.total()

    own = case.clauses[number].chances
    both, seen = weights(own)
    on, off = (weights(tuple(Fraction(i == picked) for i in range(len(own)))) for picked in (index, None))
    return ((on[0] - off[0]) * seen - both * (on[1] - off[1])) / seen**2


def assert_reads_as_a_derivation(proof, query):
    """Only a negation may rest on itself, since a loop with no support is false."""
    concluded = set()
    for step in proof.steps:
        if not step.is_case and not step.conclusion.startswith("\\+"):
            assert concluded.issuperset(step.premises), proof.steps
        concluded.add(step.conclusion)
    assert query in concluded


def explain(text, **options):
    return next(iter(plp.explain(plp.parse(text), **options).values()))


@pytest.mark.parametrize(
    ("text", "literals"),
    [
        ("0.5::a. 0.9::b. 0.8::c. q :- a, b. q :- \\+a, c.", [{"b", "c"}, {"a", "b"}, {"\\+a", "c"}]),
        ("0.5::a. q :- a. q :- \\+a.", [set()]),
        ("0.5::a; 0.5::b. 0.3::x. q :- a, x. q :- b, x.", [{"x"}]),
        ("0.5::a; 0.3::b; 0.2::c. q :- a. q :- b.", [{"a"}, {"b"}]),
        ("0.5::a; 0.3::b; 0.1::c. q :- \\+a, \\+b.", [{"\\+a", "\\+b"}]),
        ("0.5::a. 0.9::b. q :- a. q :- a, b.", [{"a"}]),
        ("0.5::a. p :- r. r :- p. r :- a. q :- \\+p.", [{"\\+a"}]),
        ("0.5::a. 0.9::q :- a. 0.2::q.", [{"a", "q :- a"}, {"q"}]),
        ("0.5::a. q :- a, \\+a.", []),
    ],
)
def test_proofs(text, literals):
    assert [set(proof.literals) for proof in explain(f"{text} query(q).").proofs] == literals


@pytest.mark.parametrize(
    ("rules", "cases"),
    [
        ("q :- a. q :- \\+a.", [("q", "a"), ("q", "\\+a")]),
        ("q :- a, b. q :- \\+a. q :- b, c.", [("q", "a", "b"), ("q", "\\+a")]),
        ("q :- b, t. t :- a. t :- \\+a. t :- c.", [("t", "a"), ("t", "\\+a"), ("q", "b", "t")]),
    ],
)
def test_a_proof_by_cases_shows_just_the_cases_that_it_needs(rules, cases):
    steps = explain(f"0.5::a. 0.9::b. 0.1::c. {rules} query(q).").proofs[0].steps
    assert [(step.conclusion, *step.premises) for step in steps if step.is_case] == cases


def test_steps_have_their_lines():
    (proof,) = explain(
        "0.2::leak.\n0.9::damp :- leak.\nmould :- damp, \\+aired.\n0.4::aired.\nquery(mould)."
    ).proofs
    assert [(step.conclusion, step.premises, *step.origin[1:]) for step in proof.steps] == [
        ("leak", (), 1, 0.2),
        ("damp", ("leak",), 2, 0.9),
        ("\\+aired", (), 4, 0.6),
        ("mould", ("damp", "\\+aired"), 3, None),
    ]


def test_steps_go_down_to_the_rows_of_a_table(tmp_path):
    (tmp_path / "isa.csv").write_text("kind,class\nsalt,mineral\nglucose,sugar\n")
    (tmp_path / "rules.plp").write_text(
        ":- load_facts(isa, 'isa.csv').\naffects(sugar,mood).\n"
        "0.3::may(X,Y) :- isa(X,Z), X \\= Z, affects(Z,Y)."
    )
    (proof,) = plp.explain(plp.load(tmp_path / "rules.plp"), "may(glucose,_)")["may(glucose,mood)"].proofs
    row, test, fact, rule = proof.steps
    assert (row.conclusion, row.origin[:2]) == ("isa(glucose,sugar)", (str(tmp_path / "isa.csv"), 3))
    assert (test.origin.line, fact.origin.line) == (None, 2)
    assert rule.premises == (row.conclusion, test.conclusion, fact.conclusion)
    assert rule.bindings == {"X": "glucose", "Y": "mood", "Z": "sugar"}
    assert [step.is_certain for step in proof.steps] == [True, True, True, False]


def test_instances_of_a_rule_are_named_by_their_goals():
    found = explain("parent(a,b). parent(a,c). 0.3::proud(X) :- parent(X,_). query(proud(a)).")
    assert list(found.influence) == ["proud(a) :- parent(a,b)", "proud(a) :- parent(a,c)"]


@pytest.mark.parametrize(
    ("limits", "chances"),
    [
        ({"proofs": None}, [0.72, 0.3, 0.1, 0.01]),
        ({"max_length": 1}, [0.3, 0.1, 0.01]),
        ({"min_probability": 0.1, "proofs": 9}, [0.72, 0.3, 0.1]),
        ({"max_length": 0}, []),
    ],
)
def test_limits_on_proofs_leave_their_count(limits, chances):
    found = explain("0.9::a. 0.8::b. 0.3::c. 0.1::d. 0.01::e. q :- a, b ; c ; d ; e. query(q).", **limits)
    assert ([proof.probability for proof in found.proofs], found.proof_count) == (chances, 4)


@pytest.mark.parametrize(
    "limits", [{"max_length": -1}, {"min_probability": 2}, {"min_probability": "1e-9999999"}]
)
def test_senseless_limits_are_refused(limits):
    with pytest.raises(plp.InputError, match=next(iter(limits))):
        explain("0.5::q. query(q).", **limits)


def test_only_the_most_probable_answers_are_explained():
    program = plp.parse("0.1::a(1). 0.9::a(2). 0.5::a(3). query(a(_)).")
    with pytest.warns(plp.PlpWarning, match="2 most probable of the 3"):
        assert list(plp.explain(program, answers=2)) == ["a(2)", "a(3)"]


def give_up(*_):
    raise plp.LimitError("no room")


def test_proofs_out_of_reach_are_not_passed_off_as_the_best(monkeypatch):
    monkeypatch.setattr(proving.implicants, "entries", lambda *_: [Entry("none", give_up)])
    with pytest.raises(plp.LimitError, match="best proofs of q") as stopped:
        explain("0.5::a. 0.9::b. 0.8::c. p :- a, b. q :- p. q :- \\+a, c. query(q).")
    found = stopped.value.best["q"]
    assert not found.is_best
    assert set(found.proofs[0].literals) == {"a", "b"}


def tangle():
    edges = nx.gnm_random_graph(60, 400, seed=1, directed=True).edges
    rules = "0.3::edge(0,59). at(0). at(Y) :- at(X), edge(X,Y). query(at(59))."
    return "".join(f"0.1::edge({a},{b}). " for a, b in edges) + rules


def test_a_limit_that_strikes_in_inference_leaves_proofs_and_bounds(monkeypatch):
    def solve(program, settings, backend, monitor):
        for _ in range(2):
            monitor.spend(1)
        left.append(monitor.parent.latest["at(59)"])
        raise KeyboardInterrupt

    left = []
    monkeypatch.setattr(explaining, "solve_ground", solve)
    with pytest.raises(KeyboardInterrupt):
        explain(tangle())
    assert (left[0].probability, left[0].proofs[0].probability) == (None, 0.3)
    assert 0.29 < left[0].lower < left[0].upper <= 1


def test_proofs_come_with_bounds_where_exact_inference_is_out_of_reach(monkeypatch):
    monkeypatch.setattr(explaining, "PATIENCE", 0.1)
    monkeypatch.setattr(explaining, "BOUNDING", 0.2)
    monkeypatch.setattr(explaining, "MORE_FOR_A_LITERAL", 0)
    with pytest.warns(plp.PlpWarning, match="with bounds") as warned:
        found = explain(tangle())
    assert "--backend sample" not in str(warned[0].message)
    assert (found.probability, found.influence, found.proofs[0].probability) == (None, {}, 0.3)
    assert 0.29 < found.lower < found.upper <= 1


def test_answers_of_one_shape_have_influences_of_their_own():
    facts = "0.2::a(1). 0.3::b(1). 0::a(2). 1::b(2). 0.6::a(3). 0.9::b(3)."
    found = plp.explain(plp.parse(f"{facts} q(X) :- a(X), b(X). query(q(1)). query(q(2)). query(q(3))."))
    assert [why.influence for why in found.values()] == [
        {"a(1)": 0.3, "b(1)": 0.2},
        {"a(2)": 1, "b(2)": 0},
        {"a(3)": 0.9, "b(3)": 0.6},
    ]
