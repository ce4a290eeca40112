"""`plp.explain`, against enumeration."""

import random
from fractions import Fraction
from itertools import product
from math import log, prod

import networkx as nx
import pytest
from hypothesis import assume, given

import plp
from plp.grounding.grounder import ground
from plp.tasks.explanation import proofs
from plp.tasks.explanation.implicants import best_implicants
from plp.tasks.explanation.picks import prior, useful_picks
from tests import oracle
from tests.generate import STRATIFIED, cases, seeded, show_atom, show_goal, source
from tests.plp.tasks import reference

pytestmark = pytest.mark.filterwarnings("ignore:.*occurs only once")

MAX_CHOICES = 6


def truth_table(program, query, useful):
    """The chances of each choice's outcomes, and the query's truth in each total choice."""
    chances = {
        choice: {
            o: p
            for o, p in enumerate([*program.choices[choice].probabilities, program.choices[choice].rest])
            if p
        }
        for choice in useful
    }
    table = []
    for picked in product(*chances.values()):
        outcomes = dict(zip(chances, picked, strict=True))
        rules = [
            (head, tuple((abs(goal), goal > 0) for goal in rule.body))
            for rule in program.rules
            for index, head in enumerate(rule.heads)
            if head and (rule.choice is None or outcomes.get(rule.choice) == index)
        ]
        table.append((outcomes, query in oracle.well_founded(rules)[0]))
    return chances, table


@seeded(80)
@given(cases(*STRATIFIED, evidence=False))
def test_both_methods_find_the_best_minimal_proofs(case):
    program = ground(plp.parse(source(case)))
    for _, query in program.queries[:2]:
        useful = useful_picks(program, query)
        if len(useful) > MAX_CHOICES:
            continue
        chances, table = truth_table(program, query, useful)
        expected = reference.proof_probabilities(table, chances, set().union(*useful.values()))[:4]
        chosen = proofs.best_proofs(program, query, 4)
        assert chosen.is_best
        for found in (
            chosen.proofs,
            *(best_implicants(program, query, useful, 4, top, 10**6) for top in (True, False)),
        ):
            assert [prior(program, proof) for proof in found] == expected, source(case)
            assert len(set(found)) == len(found)
            for proof in found:
                assert reference.is_proof(table, proof)
                assert not any(reference.is_proof(table, proof - {pick}) for pick in proof)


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


@pytest.mark.parametrize("rule", ["reach(Y) :- reach(X), road(X,Y).", "reach(Y) :- road(X,Y), reach(X)."])
def test_the_best_routes_through_an_undirected_grid_are_the_shortest_paths(rule):
    rng, grid = random.Random(1), nx.convert_node_labels_to_integers(nx.grid_2d_graph(9, 9))
    chances = {edge: Fraction(rng.choice([70, 80, 90, 99]), 100) for edge in grid.edges}
    facts = "".join(f"{chance}::link({a},{b}). " for (a, b), chance in chances.items())
    program = ground(
        plp.parse(f"{facts} road(X,Y) :- link(X,Y) ; link(Y,X). reach(0). {rule} query(reach(80)).")
    )
    found = proofs.best_proofs(program, program.queries[0].atom, 10)
    paths = nx.shortest_simple_paths(grid, 0, 80, lambda a, b, _: -log(chances[min(a, b), max(a, b)]))
    expected = [
        prod(chances[tuple(sorted(edge))] for edge in nx.utils.pairwise(next(paths))) for _ in range(10)
    ]
    assert found.is_best
    assert [prior(program, proof) for proof in found.proofs] == expected


def test_only_the_most_probable_answers_are_explained():
    program = plp.parse("0.1::a(1). 0.9::a(2). 0.5::a(3). query(a(_)).")
    with pytest.warns(plp.PlpWarning, match="2 most probable of the 3"):
        assert list(plp.explain(program, answers=2)) == ["a(2)", "a(3)"]


def test_proofs_out_of_reach_are_not_passed_off_as_the_best(monkeypatch):
    monkeypatch.setattr(proofs, "_attempts", lambda _: [(True, 1)])
    with pytest.raises(plp.LimitError, match="best proofs of q") as stopped:
        explain("0.5::a. 0.9::b. 0.8::c. q :- a, b. q :- \\+a, c. query(q).")
    found = stopped.value.best["q"]
    assert not found.is_best
    assert set(found.proofs[0].literals) == {"a", "b"}


def test_answers_of_one_shape_have_influences_of_their_own():
    facts = "0.2::a(1). 0.3::b(1). 0::a(2). 1::b(2). 0.6::a(3). 0.9::b(3)."
    found = plp.explain(plp.parse(f"{facts} q(X) :- a(X), b(X). query(q(1)). query(q(2)). query(q(3))."))
    assert [why.influence for why in found.values()] == [
        {"a(1)": 0.3, "b(1)": 0.2},
        {"a(2)": 1, "b(2)": 0},
        {"a(3)": 0.9, "b(3)": 0.6},
    ]
