"""The junction tree on programs that are too large for the oracle, against SDDs and closed forms."""

from fractions import Fraction
from itertools import combinations, product
from math import inf
from random import Random
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import plp
from backends.jtree.backend import build, solve
from backends.jtree.network import Network
from backends.jtree.states import FALSE, Closures, Join, Kind, Levels, state_count
from backends.jtree.translation import Translator
from backends.kernels import LARGE, contraction, total
from backends.kernels import product as table_product
from backends.model import Request
from backends.protocol import Settings
from compile.errors import ImpossibleEvidence
from compile.monitor import Monitor
from plp.grounding.grounder import ground
from plp.grounding.options import GroundingOptions
from tests.generate import seeded

pytestmark = pytest.mark.filterwarnings("ignore::plp.PlpWarning")


def chance(rng):
    return rng.randint(1, 9) / 10


def literals(rng, atoms, count):
    return [rng.choice(["", "", "\\+"]) + atom for atom in rng.sample(atoms, min(count, len(atoms)))]


def rule(head, body):
    return f"{head} :- {', '.join(body)}." if body else f"{head}."


def wide_gates(rng):
    """Long bodies, many causes, and disjunctions that overlap."""
    atoms = [f"f{i}" for i in range(9)]
    lines = [f"{chance(rng)}::{atom}." for atom in atoms]
    for i in range(4):
        heads = [f"{chance(rng)}::a{i}", f"a{i}", f"0.3::a{i}; 0.5::b{i}"]
        lines += [rule(rng.choice(heads), literals(rng, atoms, rng.choice([1, 1, 2, 7]))) for _ in range(6)]
        lines.append(f"0.1::a{i}; 0.2::b{i}.")
        atoms += [f"a{i}", f"b{i}"]
    return lines, atoms


def tables(rng):
    """A Bayesian network with zeros, certain rows, and rows that are missing."""
    lines, nodes = [], []
    for i in range(6):
        parents = rng.sample(nodes, min(len(nodes), rng.randint(0, 2)))
        nodes.append([f"v{i}(s{state})" for state in range(rng.randint(2, 4))])
        lines += [f"{atom} :- fail." for atom in nodes[-1]]
        for row in product(*parents):
            heads = rng.sample(nodes[-1], rng.randint(1, len(nodes[-1])))
            weights = [rng.randint(1, 4) for _ in heads]
            scale = sum(weights) + (rng.random() < 0.1)
            lines.append(
                rule("; ".join(f"{w}/{scale}::{h}" for w, h in zip(weights, heads, strict=True)), row)
            )
    return lines, [atom for node in nodes for atom in node]


def cycles(rng):
    """Two cycles, the second reading the first. Each is undirected, directed, or has longer bodies."""
    lines, atoms = ["0.5::x. 0.4::y."], ["x", "y"]
    for name in "pq":
        own, kind = [f"{name}{i}" for i in range(5)], rng.choice(["mirrored", "shared", "directed", "joint"])
        lines += [rule(f"{chance(rng)}::{atom}", literals(rng, atoms, rng.randint(0, 1))) for atom in own[:3]]
        lines += [f"{atom} :- fail." for atom in own]
        for a, b in rng.sample(list(combinations(own, 2)), 7):
            p, outside = chance(rng), literals(rng, atoms, rng.choice([0, 0, 1]))
            extra = [rng.choice(own)] if kind == "joint" and rng.random() < 0.5 else []
            if kind == "shared":
                lines += [f"{p}::e{a}{b}.", rule(a, [b, f"e{a}{b}"]), rule(b, [a, f"e{a}{b}"])]
            else:
                back = p if kind == "mirrored" else chance(rng)
                lines += [rule(f"{p}::{a}", [b, *outside, *extra]), rule(f"{back}::{b}", [a, *outside])]
        atoms += own
    return lines, atoms


def outcome(program, queries, evidence, **options):
    try:
        return [
            answer.probability
            for answer in plp.query(program, *queries, evidence=evidence, **options).values()
        ]
    except plp.ImpossibleEvidence:
        return []


@pytest.mark.parametrize("family", [wide_gates, tables, cycles])
@seeded(12)
@given(rng=st.randoms(use_true_random=True))
def test_agrees_with_sdd(family, rng):
    lines, atoms = family(rng)
    program, queries = plp.parse("\n".join(lines)), rng.sample(atoms, rng.choice([1, 4, len(atoms)]))
    evidence = {atom: rng.random() < 0.4 for atom in rng.sample(atoms, rng.randint(0, 3))}
    expected = outcome(program, queries, evidence, backend="sdd", exact=True)
    assert outcome(program, queries, evidence, backend="jtree", exact=True) == expected
    assert outcome(program, queries, evidence, backend="jtree") == pytest.approx(expected, rel=1e-9, abs=0)


@seeded(6)
@given(rng=st.randoms(use_true_random=True))
def test_hubs_equal_gates(rng):
    facts = [f"f{i}" for i in range(8)]
    lines = [f"{chance(rng)}::{fact}." for fact in facts]
    for head, below in (("a", facts), ("b", [*facts, "a"])):
        lines += [
            rule(f"{chance(rng)}::{head}", literals(rng, below, rng.choice([1, 1, 2, 2, 8])))
            for _ in range(9)
        ]
    lines += [f"evidence({atom})." for atom in literals(rng, ["a", "b"], rng.randint(0, 1))]
    lines += [f"query({atom})." for atom in ("a", "b", "f0")]
    program = ground(plp.parse("\n".join(lines)))
    expected = solve(Request(program, Settings(exact=True)), Monitor())
    translate = Translator.translate
    with patch.object(Translator, "translate", lambda self, monitor, hubs: translate(self, monitor, True)):
        assert solve(Request(program, Settings(exact=True)), Monitor()) == expected


def test_a_long_disjunction_adds_little_to_the_width():
    rng = Random(0)
    edges = [(i, rng.randrange(i)) for i in range(1, 300)]
    rules = "".join(f"some :- on({a}), on({b}).\n" for a, b in edges)
    found, report = solved(f"1/20::on(I) :- between(0,299,I). {rules} query(some).")
    weights = [[Fraction(19, 20), Fraction(1, 20)] for _ in range(300)]  # of no such pair below: off, on
    for child, parent in reversed(edges):
        weights[parent] = [weights[parent][0] * sum(weights[child]), weights[parent][1] * weights[child][0]]
    assert found == pytest.approx([float(1 - sum(weights[0]))], rel=1e-9)
    assert report["width"] <= 20


def solved(text):
    """The probabilities, and what the stages reported."""
    monitor = Monitor()
    program = ground(plp.parse(text), GroundingOptions(merge=True))
    results = solve(Request(program, Settings()), monitor)
    return [float(r.probability) for r in results], {
        k: v for s in monitor.stages for k, v in s.details.items()
    }


def test_exclusive_atoms_become_one_variable():
    dice = "".join(f"{'; '.join(f'1/6::die({d},{n})' for n in range(1, 7))}.\n" for d in "ab")
    found, report = solved(dice + "sum(S) :- die(a,X), die(b,Y), S is X+Y. query(sum(7)). query(sum(_)).")
    assert report["variables"] == 3
    assert (found[0], sum(found)) == pytest.approx((1 / 6, 1))


def die(name, sides):
    return "; ".join(f"1/{sides}::{name}({n})" for n in range(sides)) + ".\n"


def test_negations_of_many_valued_atoms_make_no_large_tables():
    free = "free(N) :- between(0,59,N), \\+a(N), \\+b(N). query(free(_))."
    found, _ = solved(die("a", 60) + die("b", 60) + free)
    assert found == pytest.approx([(59 / 60) ** 2] * 60)
    found, report = solved(die("a", 60) + "lose(N) :- between(0,59,N), \\+a(N). query(lose(_)).")
    assert (found, report["variables"]) == (pytest.approx([59 / 60] * 60), 1)


def test_a_table_too_large_for_a_float_to_count_is_still_compared():
    network = Network([1, *[700] * 115], {}, [])
    assert 1e200 < network.entry_count(range(1, 116)) < inf


def test_opposed_observations_do_not_underflow():
    found, report = solved(
        """0.3::h. side(1,0.9,0.1). side(2,0.1,0.9).
        P::seen(S,I) :- side(S,P,_), between(1,700,I), h.
        P::seen(S,I) :- side(S,_,P), between(1,700,I), \\+h.
        evidence(seen(S,I)) :- side(S,_,_), between(1,700,I). query(h)."""
    )
    assert found == pytest.approx([0.3], rel=1e-9)
    assert report["numbers"] == "logarithms"


def test_probabilities_too_small_for_floats_are_not_zero():
    tiny = f"1/{10**400}"
    found, report = solved(f"0.2::h. {tiny}::e :- h. {tiny}::e :- \\+h. evidence(e). query(h).")
    assert (found, report["numbers"]) == (pytest.approx([0.2], rel=1e-12), "logarithms")


@pytest.mark.parametrize("p", ["0.5", "0.001", "0.000000001"])
def test_cancellation_on_a_cycle_gives_no_wrong_number(p):
    ring = " ".join(f"{p}::r({i}) :- r({(i + 1) % 8}). {p}::r({(i + 1) % 8}) :- r({i})." for i in range(8))
    found, _ = solved(f"{ring} 0.5::r(0). query(r(4)).")
    assert found == pytest.approx([float(1 - (1 - Fraction(p) ** 4) ** 2) / 2], rel=1e-9, abs=0)


def test_answers_too_small_for_floats_are_fractions():
    program = ground(
        plp.parse("1.0e-110::a(I) :- between(1,3,I). all :- a(1), a(2), a(3). query(all). query(a(_)).")
    )
    found = solve(Request(program, Settings()), Monitor())[0].probability
    assert float(found * 10**330) == pytest.approx(1, rel=1e-11)


def strip(width, length, directed):
    """A long lattice of poor links, with every node asked. The far ones are all but cut off."""
    rng = Random(0)
    edges = [
        (n, n + step) for n in range(width * length) for step in (1, width) if step > 1 or (n + 1) % width
    ]
    edges += [(b, a) for a, b in edges] * directed
    links = "link(X,Y) :- e(X,Y)." + ("" if directed else " link(X,Y) :- e(Y,X).")
    facts = " ".join(f"0.00{rng.randint(1, 9)}::e({a},{b})." for a, b in edges)
    return f"{facts} {links} up(0). up(Y) :- up(X), link(X,Y). query(up(_))."


@pytest.mark.parametrize(
    ("width", "directed", "rational_cost", "numbers"),
    [
        (2, False, inf, "floats"),
        (5, False, inf, "floats"),
        (3, True, inf, "floats"),
        (3, True, 0, "long floats"),
    ],
)
def test_cancellation_costs_no_rationals(width, directed, rational_cost, numbers, monkeypatch):
    text = strip(width, 8, directed)
    exact = solve(Request(ground(plp.parse(text)), Settings(exact=True)), Monitor())
    monkeypatch.setattr("backends.jtree.fallbacks.RATIONAL_COST", rational_cost)
    monkeypatch.setattr("backends.jtree.fallbacks.UNSIGNED_ALLOWANCE", 0)
    found, report = solved(text)
    assert min(found) < 1e-16
    assert found == pytest.approx([float(answer.probability) for answer in exact], rel=1e-9, abs=0)
    assert report["numbers"] == numbers


@pytest.mark.parametrize(("directed", "last"), [(False, "residues"), (True, "long floats")])
def test_answers_of_zero_cost_no_rationals(directed, last, monkeypatch):
    text = (
        strip(3, 8, directed) + " evidence(up(12), false). evidence(up(13), false). evidence(up(14), false)."
    )
    text = text.replace("0.00", "0.") if last == "residues" else text
    exact = solve(Request(ground(plp.parse(text)), Settings(exact=True)), Monitor())
    for name in ("RATIONAL_COST", "UNSIGNED_COST", "UNSIGNED_ALLOWANCE"):
        monkeypatch.setattr(f"backends.jtree.fallbacks.{name}", 0)
    monkeypatch.setattr("backends.jtree.model.BITS_FOR_A_WEIGHT", 100)
    found, report = solved(text)
    assert found.count(0) == 15
    assert found == pytest.approx([float(answer.probability) for answer in exact], rel=1e-9, abs=0)
    assert report["numbers"] == last
    with pytest.raises(ImpossibleEvidence):
        solved(text + " evidence(up(20)).")


def test_causes_with_many_values_share_no_table():
    dice = " ".join(f"{'; '.join(f'0.05::{die}({n})' for n in range(20))}." for die in "abcd")
    found, report = solved(
        f"{dice} win :- a(1), b(2). win :- c(3), d(4). query(win). "
        + " ".join(f"query({die}(_))." for die in "abcd")
    )
    assert found[0] == pytest.approx(1 - (1 - 0.05**2) ** 2)
    assert report["entries"] < 5_000


@pytest.mark.parametrize("kind", Kind)
def test_closures_have_the_states_that_are_counted(kind):
    atoms = {Kind.SYMMETRIC: 7, Kind.LINEAR: 5, Kind.GENERAL: 4}[kind]
    join = Join(kind, atoms, tuple(range(atoms)), (0, atoms - 1), False)
    left, _, result = Closures(kind).terms(join).states
    assert len(left) == Closures(kind).term_count(join)
    assert set(result.tolist()) == set(range(Closures(kind).count(atoms)))


@pytest.mark.parametrize("seen", ["", "evidence(some).", "evidence(some,false)."])
def test_many_causes_are_split(seen):
    found, _ = solved(
        f"""0.001::c(I) :- between(1,1500,I). 0.5::some :- c(I). {seen}
        0.3::g. 0.001::other :- between(1,600,I), g. query(other). query(some). query(c(_))."""
    )
    none = (1 - 0.0005) ** 1500
    cause = {"": 0.001, "evidence(some).": 0.001 * (1 - 0.5 * none / 0.9995) / (1 - none)}.get(
        seen, 0.0005 / 0.9995
    )
    some = {"": 1 - none, "evidence(some).": 1}.get(seen, 0)
    assert found == pytest.approx([0.3 * (1 - 0.999**600), some, *[cause] * 1500], rel=1e-9)


def test_a_large_wide_program_is_refused_before_any_search(monkeypatch):
    monkeypatch.setattr("backends.jtree.ordering.decompose", None)
    rng = Random(0)
    pairs = "".join(
        f"0.5::e({n}) :- a({rng.randrange(900)}), a({rng.randrange(900)}).\n" for n in range(9_000)
    )
    with pytest.raises(plp.LimitError, match=r"width \d+ or more"):
        solved(f"0.5::a(I) :- between(0,899,I). {pairs} query(e(_)).")


def test_a_long_chain_is_a_shallow_tree():
    text = """0.5::s(0). next(U,T) :- between(1,2000,T), U is T-1.
        0.9::s(T) :- next(U,T), s(U). 0.2::s(T) :- next(U,T), \\+s(U)."""
    model = build(Request(ground(plp.parse(f"{text} query(s(2000))."))), Monitor())
    assert model.plan.levels.max() < 100


def test_thousands_of_causes_and_conditions():
    facts = "".join(f"0.001::c({i}). 0.999::d({i}).\n" for i in range(1000))
    body = ", ".join(f"d({i})" for i in range(1000))
    found, report = solved(
        f"{facts} some :- c(_). all :- {body}. query(some). query(all). query(c(_)). query(d(_))."
    )
    assert found[:2] == pytest.approx([1 - 0.999**1000, 0.999**1000], rel=1e-9)
    assert report["width"] <= 10


def test_a_wide_program_is_refused_with_its_width():
    pairs = "".join(f"0.5::e({i},{j}) :- a({i}), a({j}).\n" for i, j in combinations(range(50), 2))
    with pytest.raises(plp.LimitError, match=r"width 49(.|\n)*--backend sdd"):
        solved(f"0.5::a(I) :- between(0,49,I). {pairs} query(e(_,_)).")


def canonical(levels, ordered):
    middle = [level for level in dict.fromkeys(levels) if level not in (0, FALSE)]
    names = sorted(middle) if ordered else middle
    return tuple(names.index(level) + 1 if level in names else level for level in levels)


@pytest.mark.parametrize("ordered", [True, False])
def test_levels_list_each_state_once_and_restrict_it(ordered):
    levels, atoms = Levels(Kind.LINEAR if ordered else Kind.SYMMETRIC), 4
    states = list(map(tuple, levels.values(atoms).tolist()))
    every = {canonical(state, ordered) for state in product([*range(atoms + 1), FALSE], repeat=atoms)}
    assert sorted(states) == sorted(every)
    assert len(states) == state_count(atoms, ordered)
    for kept in (kept for size in range(1, atoms) for kept in combinations(range(atoms), size)):
        found = levels.values(len(kept))[levels.restriction(atoms, kept)].tolist()
        assert list(map(tuple, found)) == [canonical([s[k] for k in kept], ordered) for s in states]


@pytest.mark.parametrize("seed", range(8))
def test_kernels_equal_numpy(seed):
    rng, numbers = Random(seed), np.random.default_rng(seed)
    shape = [rng.choice([2, 2, 3]) for _ in range(14)]
    left = numbers.random([*shape[:-1], 1])
    right = numbers.random([rng.choice([1, length]) for length in shape])
    axes = tuple(sorted(rng.sample(range(len(shape)), 5)))
    assert left.size >= LARGE
    assert np.array_equal(table_product(np.multiply, left, right), left * right)
    assert np.allclose(total(np.add, left * right, axes), (left * right).sum(axes))


@pytest.mark.parametrize("seed", range(8))
def test_a_contraction_in_blocks_equals_numpy(seed, monkeypatch):
    monkeypatch.setattr("backends.kernels.BLOCK", 4**seed)
    rng, numbers = Random(seed), np.random.default_rng(seed)
    first, *shape = (rng.choice([2, 2, 3]) for _ in range(11))
    left, right = (numbers.random([first, *(rng.choice([1, n, n]) for n in shape)]) for _ in range(2))
    assert np.allclose(contraction(np.multiply, np.add, left, right), (left * right).sum(0))
