"""Every way to the minimal proofs, against their definition."""

import random
from fractions import Fraction
from itertools import islice, product
from math import comb, log, prod

import networkx as nx
import pytest
from hypothesis import given

import plp
from backends import derivations
from backends.planner.proving import best_proofs, proof_count
from backends.proofs import Proofs, Wanted, useful_picks
from backends.sdd import implicants
from compile.errors import LimitError
from compile.monitor import Monitor
from compile.passes.simplify import simplify
from plp.grounding.grounder import ground
from tests import oracle
from tests.generate import STRATIFIED, cases, extreme, seeded, source
from tests.plp.tasks import reference

pytestmark = pytest.mark.filterwarnings("ignore:.*occurs only once")

MAX_CHOICES = 6


def grounded(text):
    return simplify(ground(plp.parse(text)))


def enumerated(program):
    """Each minimal proof with its probability, from the query's truth in each total choice."""
    useful = useful_picks(program)
    chances = {c: [*program.choices[c].probabilities, program.choices[c].rest] for c in useful}
    chances = {choice: {o: p for o, p in enumerate(own) if p} for choice, own in chances.items()}
    table = []
    for picked in product(*chances.values()):
        outcomes = dict(zip(chances, picked, strict=True))
        rules = [
            (head, tuple((abs(goal), goal > 0) for goal in rule.body))
            for rule in program.rules
            for index, head in enumerate(rule.heads)
            if head and (rule.choice is None or outcomes.get(rule.choice) == index)
        ]
        table.append((outcomes, program.queries[0].atom in oracle.well_founded(rules)[0]))
    return reference.minimal_proofs(table, chances, set().union(*useful.values()))


def listed(proofs):
    picks = [[pick for n in row for pick in proofs.assumptions[n].picks] for row in proofs.rows.tuples()]
    return [(frozenset(own), proofs.probability(row)) for row, own in enumerate(picks)]


def by_each_way(program, wanted):
    yield best_proofs(program, wanted, Monitor())
    if (graph := derivations.GoalGraph(program)).is_complete:
        yield Proofs.of(program, islice(derivations.cheapest(graph, wanted, Monitor()), wanted.most))
    order = program.atom_count % len(implicants.entries(program, wanted))
    for few in (10**6, -(10**7)):  # all the conjunctions are explored, or just the promising
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(implicants, "FEW_CONJUNCTIONS", few)
            yield implicants.entries(program, wanted)[order].run(Monitor())


@seeded(40)
@given(cases(*STRATIFIED, evidence=False))
def test_the_proofs_and_their_number_are_those_of_enumeration(case):
    rng = random.Random(source(case))
    case = extreme(case, rng) if rng.random() < 0.2 else case
    programs = [grounded(source(case._replace(queries=(query,)))) for query in case.queries[-3:]]
    small = [program for program in programs if len(useful_picks(program)) <= MAX_CHOICES]
    for program in sorted(small, key=lambda program: len(useful_picks(program)))[-1:]:
        every = enumerated(program)
        assert proof_count(program, Monitor(), 10) == len(every), source(case)
        limited = Wanted(
            rng.choice([1, 2, 99]), rng.choice([None, 0, 1, 2, 3]), rng.choice([0, *every.values()])
        )
        for most, length, least in Wanted(999), limited:
            allowed = {k: p for k, p in every.items() if p >= least and (length is None or len(k) <= length)}
            for proofs in by_each_way(program, Wanted(most, length, least)):
                found = listed(proofs)
                assert proofs.is_best
                assert proofs.total in (None, len(every))
                assert len(dict(found)) == len(found)
                assert dict(found).items() <= every.items(), source(case)
                expected = sorted(allowed.values(), reverse=True)[:most]
                assert [p for _, p in found] == pytest.approx(expected, rel=1e-9, abs=0), source(case)


def voters(count, needed):
    facts = "".join(f"{Fraction(n, 100)}::yes({n}). " for n in range(1, count + 1))
    rules = "least(N,K) :- N > 0, K > 0, M is N-1, (least(M,K) ; yes(N), J is K-1, least(M,J)). least(_,0)."
    return grounded(f"{facts} {rules} query(least({count},{needed})).")


def test_proofs_are_counted_without_being_listed():
    assert proof_count(voters(80, 40), Monitor(), 10) == comb(80, 40)


def test_too_many_proofs_are_refused_with_their_number(monkeypatch):
    monkeypatch.setattr(implicants.families, "MAX_PROOFS", 100)
    with pytest.raises(LimitError, match="there are 184,756 minimal proofs"):
        best_proofs(voters(20, 10), Wanted(10**6), Monitor())


@pytest.mark.parametrize("rule", ["reach(Y) :- reach(X), road(X,Y).", "reach(Y) :- road(X,Y), reach(X)."])
def test_the_best_routes_through_an_undirected_grid_are_the_shortest_paths(rule):
    rng, grid = random.Random(1), nx.convert_node_labels_to_integers(nx.grid_2d_graph(9, 9))
    chances = {edge: Fraction(rng.choice([70, 80, 90, 99]), 100) for edge in grid.edges}
    facts = "".join(f"{chance}::link({a},{b}). " for (a, b), chance in chances.items())
    program = grounded(f"{facts} road(X,Y) :- link(X,Y) ; link(Y,X). reach(0). {rule} query(reach(80)).")
    found = best_proofs(program, Wanted(10), Monitor())
    paths = nx.shortest_simple_paths(grid, 0, 80, lambda a, b, _: -log(chances[min(a, b), max(a, b)]))
    expected = [
        prod(chances[tuple(sorted(edge))] for edge in nx.utils.pairwise(next(paths))) for _ in range(10)
    ]
    assert found.is_best
    assert [chance for _, chance in listed(found)] == expected
