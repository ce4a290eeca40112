"""The verdicts agree with the definitions, and their guarantees hold in every world."""

import subprocess
import sys
from itertools import pairwise

import pytest
from hypothesis import given

from compile.monitor import Monitor
from plp.analysis.checking import read_off, refinements
from plp.analysis.report import theorems
from plp.grounding.options import GroundingOptions
from plp.language.loader import load_text
from tests import generate, oracle

GAME = "wins(X) :- move(X,Y), not wins(Y)."
EVEN = "even(0). even(N) :- N > 0, M is N-1, not even(M)."


def check(text, **options):
    program = load_text(text)
    first = read_off(program)
    return [first, *refinements(first, program, GroundingOptions(**options), Monitor())][-1]


def walks(edges):
    """Each (from, to, whether any step is negative, whether an odd number are) that some walk has."""
    found = {(u, v, negative, negative) for u, v, negative in edges}
    while True:
        longer = {(u, w, n or m, odd ^ m) for u, v, n, odd in found for x, w, m in edges if x == v}
        if longer <= found:
            return found
        found |= longer


def random_rules(random):
    atoms, negated = [(name,) for name in "abcde"], random.choice([0, 0.3, 0.6])
    clauses = [oracle.Clause((("coin",),), (), ("1/2",))]
    for _ in range(random.randint(1, 6)):
        body = [(atom, random.random() > negated) for atom in random.sample(atoms, random.randint(1, 2))]
        clauses.append(oracle.Clause((random.choice(atoms),), tuple(body)))
    return oracle.Case(tuple(clauses))


@generate.seeded(300)
@given(generate.st.randoms(use_true_random=True).map(random_rules))
def test_verdicts_follow_the_definitions(case):
    report = read_off(load_text(generate.source(case)))
    edges = {(c.heads[0][0], atom[0], not sign) for c in case.clauses for atom, sign in c.body}
    found = walks(edges)
    loops = {(negative, odd) for u, v, negative, odd in found if u == v}
    even, odd = ({(u, v) for u, v, _, parity in found if parity == wanted} for wanted in (False, True))
    assert {name: verdict.holds for name, verdict in report.verdicts.items()} == {
        "acyclic": not loops,
        "stratified": loops <= {(False, False)},
        "locally stratified": loops <= {(False, False)},
        "tight": (False, False) not in loops,
        "order-consistent": (True, True) not in loops,
        "strict": (True, True) not in loops and not even & odd,
    }
    for name, verdict in report.verdicts.items():
        paths = [[(s.head[0], s.goal[0], bool(s.negations)) for s in p] for p in verdict.counterexample]
        assert bool(paths) != verdict.holds
        assert all(edges >= set(path) and all(a[1] == b[0] for a, b in pairwise(path)) for path in paths)
        ends = {(path[0][0], path[-1][1]) for path in paths}
        assert len(ends) <= 1 and (len(paths) != 1 or paths[0][0][0] == paths[0][-1][1])
        if paths and name in ("strict", "order-consistent"):
            assert sum(negative for path in paths for _, _, negative in path) % 2 == 1
    if report.strata is not None:
        level = {name[:-2]: number for number, names in enumerate(report.strata) for name in names}
        assert all(level[u] == max([0, *(level[v] + n for x, v, n in edges if x == u)]) for u in level)


@generate.seeded(80)
@given(generate.cases(*generate.UNSTRATIFIED, generate.positive_cycles, evidence=False))
def test_guarantees_hold_in_every_world(case):
    verdicts = check(generate.source(case)).verdicts
    holds = {name for name, verdict in verdicts.items() if verdict.holds}
    assert all(verdict.holds is not None and verdict.scope != "questions" for verdict in verdicts.values())
    for _, rules in list(oracle.worlds(case.clauses))[::5]:
        (true, possible), models = oracle.well_founded(rules), oracle.stable_models(rules)
        assert "locally stratified" not in holds or true == possible
        assert "order-consistent" not in holds or models
        assert "strict" not in holds or (true, possible) == (set.intersection(*models), set.union(*models))


@pytest.mark.parametrize(
    ("text", "name", "scope"),
    [
        (f"0.5::move(a,b). move(b,c). {GAME}", "locally stratified", "instances"),
        ("p(1) :- not p(2). 0.5::p(2).", "locally stratified", "instances"),
        (f"{EVEN} query(even(6)).", "locally stratified", "questions"),
        (EVEN, "not stratified", "predicates"),
        # Simplification decides this cycle, and the query does not reach the next. Both still count.
        (f"move(a,b). move(b,a). move(b,c). {GAME} query(wins(a)).", "not locally stratified", "instances"),
        (f"0.5::move(a,b). move(c,c). {GAME} query(wins(a)).", "not locally stratified", "instances"),
        ("0.5::p. \\+p :- q. q :- p.", "not locally stratified", "instances"),
    ],
)
def test_local_stratification_is_claimed_only_as_far_as_it_is_known(text, name, scope):
    report = check(text)
    assert (report.program_class, report.verdicts["locally stratified"].scope) == (name, scope)


@pytest.mark.parametrize(("edges", "tight"), [("e(a,b). e(b,c).", True), ("e(a,b). e(b,a).", False)])
def test_tightness_is_a_matter_of_instances(edges, tight):
    report = check(f"{edges} r(a). r(Y) :- r(X), e(X,Y). query(r(b)).")
    assert report.verdicts["tight"][:2] == (tight, "instances")


def test_a_double_negation_is_negative_and_even():
    verdicts = check("p :- not not p.").verdicts
    assert [verdicts[name].holds for name in ("stratified", "tight", "order-consistent")] == [
        False,
        True,
        True,
    ]


def test_a_cycle_is_told_in_the_users_atoms():
    (cycle,) = check(f"0.5::move(a,b). move(b,a). {GAME}").verdicts["locally stratified"].counterexample
    assert sorted(step[:3] for step in cycle) == [("wins(a)", "wins(b)", 1), ("wins(b)", "wins(a)", 1)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.5::a. b :- a. query(b).", ["polynomial"]),
        ("0.5::a. b :- a.", ["polynomial", "#P", "#P"]),
        ("0.5::a. b :- a. query(not b).", ["#P", "#P"]),
        ("0.5::e(a,b). p(X,Y) :- e(X,Y), X \\= Y.", ["#NP", "#EXP", "#P"]),
        (f"0.5::move(a,b). {GAME}", ["#NP", "#EXP", "#P"]),
        (f"0.5::move(a,a). {GAME}", []),
        ("0.5::e(1). p(Y) :- e(X), Y is X+1.", []),
        ("0.5::e(a). p(f(X)) :- e(X).", []),
        ("0.5::e(a). p(L) :- findall(X, e(X), L).", []),
        ("0.5::a. :- a.", []),
    ],
)
def test_theorems(text, expected):
    assert [theorem.complexity for theorem in theorems(check(text))] == expected


def test_syntax():
    syntax = check("0.5::e(a,b,c). p(X) :- e(X,_,_), between(1,2,_). query(not p(d)).").syntax
    assert (syntax.clauses, syntax.predicates, syntax.constants, syntax.max_arity) == (2, 2, 4, 3)
    assert (syntax.propositional, syntax.definite, list(syntax.extensions)) == (False, True, ["arithmetic"])


def test_width_tells_a_long_rule_from_a_grid():
    facts = [f"f({n})" for n in range(40)]
    long_rule = "".join(f"0.5::{fact}. " for fact in facts) + f"q :- {', '.join(facts)}. query(q)."
    grid = "0.5::g(0,_). 0.5::g(_,0). 0.5::g(X,Y) :- X>0, Y>0, U is X-1, V is Y-1, g(U,Y), g(X,V)."
    assert check(long_rule).ground.width == 1
    assert 8 <= check(f"{grid} query(g(8,8)).").ground.width <= 13


def test_long_chains_need_no_recursion():
    report = check("0.5::a0. " + " ".join(f"a{n + 1} :- not a{n}." for n in range(1500)) + " query(a1500).")
    assert (len(report.strata), report.verdicts["strict"].holds, report.ground.rules) == (1501, True, 1501)


def test_an_obstacle_shows_its_whole_clause():
    assert check("0.5::e(1).\np(X) :- e(X),\n  X > 0.").obstacle.place[1:] == (2, "p(X) :- e(X), X > 0.")


def test_a_query_imports_neither_networkx_nor_scipy():
    script = "import plp, sys; plp.query(plp.parse('0.5::a. b :- a ; b.'), 'b'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert {"lark", "networkx", "scipy"} & set(loaded.split()) == {"lark"}
