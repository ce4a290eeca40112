"""Each rule and measure against its definition, on all the subsets of a small frame."""

import json
import random
from fractions import Fraction
from itertools import combinations, permutations, product
from math import prod, sqrt

import pytest

import bn
from bn.sets.combination import COMBINATIONS
from tests.bn import reference as ref
from tests.bn.generate import ordered, some_masses

VARIABLES = {"A": ["a0", "a1"], "B": ["b0", "b1"]}
WHOLE, EMPTY = ref.space(VARIABLES, "AB"), frozenset()
SUBSETS = [frozenset(points) for size in range(5) for points in combinations(ordered(WHOLE), size)]
ABC = {"X": ["a", "b", "c"]}


def some_sources(seed, count):
    """Sources on one variable or on both, each with its vacuous extension. None is dogmatic."""
    rng, sources = random.Random(seed), []
    for _ in range(count):
        names = rng.choice(["A", "B", "AB", "BA", "AB"])
        m = ref.normalised(
            {ref.space(VARIABLES, names): Fraction(1, 5)} | some_masses(rng, VARIABLES, names, 3)
        )
        stated = bn.BasicAssignment({name: VARIABLES[name] for name in names}, ref.stated(m, names))
        sources.append((stated, {ref.join(focal, WHOLE): mass for focal, mass in m.items()}))
    return zip(*sources, strict=True)


def extended(assignment):
    return {ref.join(focal, WHOLE): mass for focal, mass in ref.of(assignment).items()}


def commonality(m, event):
    return sum(mass for focal, mass in m.items() if event <= focal)


def cautious(sources):
    def weight(m, a):
        return prod(commonality(m, b) ** (1 if len(b - a) % 2 else -1) for b in SUBSETS if a <= b)

    weights = {a: min(weight(m, a) for m in sources) for a in SUBSETS[:-1]}
    q = {b: prod(w for a, w in weights.items() if not b <= a) for b in SUBSETS}
    return ref.total((a, (-1) ** len(b - a) * q[b]) for a in SUBSETS for b in SUBSETS if a <= b)


def by_definition(sources, rule):
    if rule == "cautious":
        return cautious(sources)
    pairs = []
    for draws in product(*(m.items() for m in sources)):
        sets, masses = zip(*draws, strict=True)
        common, either, mass = frozenset.intersection(*sets), frozenset.union(*sets), prod(masses)
        conflicting = {
            "dempster": [],
            "conjunctive": [(EMPTY, mass)],
            "yager": [(WHOLE, mass)],
            "dubois-prade": [(either, mass)],
            "pcr6": [(focal, mass * own / sum(masses)) for focal, own in draws],
        }
        pairs += (
            [(either, mass)] if rule == "disjunctive" else [(common, mass)] if common else conflicting[rule]
        )
    return ref.normalised(ref.total(pairs))


@pytest.mark.parametrize("rule", COMBINATIONS)
def test_each_rule_equals_its_definition(rule):
    conflicts = 0
    for seed in range(40):
        stated, sources = some_sources(seed, 1 + seed % 4)
        result = bn.combine(stated, rule)
        assert extended(result) == by_definition(sources, rule)
        assert result == bn.combine(stated[::-1], rule) == bn.loads(bn.dumps(result))
        rounded = bn.combine([stated[0].discount(0.0), *stated[1:]], rule)
        for focal, mass in result.masses.items():
            assert rounded.mass(focal) == pytest.approx(mass, rel=1e-9)
        if len(stated) > 1:
            conflict = stated[0].conflict(*stated[1:])
            assert conflict == by_definition(sources, "conjunctive").get(EMPTY, 0)
            conflicts += conflict > 0
    assert conflicts > 10


def test_zadehs_example_under_each_rule():
    first, second = (bn.BasicAssignment(ABC, {value: "99/100", "c": "1/100"}) for value in "ab")
    assert first.combine(second).mass("c") == 1
    assert first.combine(second, rule="yager").mass(...) == Fraction(9999, 10000)
    assert first.combine(second, rule="dubois-prade").mass(["a", "b"]) == Fraction(9801, 10000)
    assert first.combine(second, rule="pcr6").mass("a") == Fraction(9801, 20000) + Fraction(9801, 10**6)


def test_the_cautious_rule_counts_a_repeated_source_once():
    source = bn.BasicAssignment(ABC, {("a", "b"): "1/2", ("b", "c"): "1/3", ...: "1/6"})
    assert source.combine(source, source, rule="cautious") == source != source.combine(source)
    with pytest.raises(bn.BeliefError, match="source 2 has no mass on the whole frame"):
        source.combine(bn.BasicAssignment({"A": VARIABLES["A"]}, {"a0": 1}), rule="cautious")


def test_thousands_of_float_sources_do_not_underflow():
    yes, no = (bn.BasicAssignment(ABC, {value: 0.9, ...: 0.1}) for value in "ab")
    assert bn.combine([yes] * 1000 + [no] * 1001).mass("b") == pytest.approx(10 / 11)


def test_mass_on_the_empty_set():
    first, second = (bn.BasicAssignment(ABC, {value: "1/2", ...: "1/2"}) for value in "ab")
    raw = first.combine(second, rule="conjunctive")
    assert (raw.mass([]), raw.belief(...), raw.plausibility(...)) == (0.25, 0.75, 0.75)
    assert raw.normalised() == first.combine(second)
    assert raw.pignistic() == raw.normalised().pignistic()
    assert [json.loads(bn.dumps(m))["version"] for m in (raw, raw.normalised())] == [2, 1]
    for use in (
        raw.compose,
        first.compose,
        bn.BeliefNetwork.from_assignment,
        lambda m: m.condition({"X": "a"}),
    ):
        with pytest.raises(bn.BeliefError, match="mass on the empty set"):
            use(raw)


@pytest.mark.parametrize("seed", range(20))
def test_discount_commonality_and_distance_equal_their_definitions(seed):
    (first, second), (m, n) = some_sources(seed, 2)
    rate = Fraction(seed, 19)
    assert extended(first.discount(rate)) == ref.total([*((a, (1 - rate) * m[a]) for a in m), (WHOLE, rate)])
    joint = bn.BasicAssignment(VARIABLES, ref.stated(m, "AB"))
    assert [joint.commonality(ref.tuples(a, "AB")) for a in SUBSETS] == [commonality(m, a) for a in SUBSETS]
    d = {a: m.get(a, 0) - n.get(a, 0) for a in SUBSETS[1:]}
    square = sum(d[a] * d[b] * Fraction(len(a & b), len(a | b)) for a in d for b in d) / 2
    assert first.distance(second) == pytest.approx(sqrt(square))


@pytest.mark.parametrize("seed", range(20))
def test_expectations_are_the_extremes_over_the_distributions_allowed(seed):
    _, [m] = some_sources(seed, 1)
    joint, rng = bn.BasicAssignment(VARIABLES, ref.stated(m, "AB")), random.Random(seed)
    worth = {point: rng.randint(-9, 9) for point in ordered(WHOLE)}
    # Each order of the points gives a vertex of the credal set, and their mean is the pignistic distribution.
    vertices = [
        sum(mass * worth[min(focal, key=order.index)] for focal, mass in m.items())
        for order in permutations(WHOLE)
    ]
    utility = {ref.tuples([point], "AB")[0]: value for point, value in worth.items()}
    expected = min(vertices), max(vertices), sum(vertices) / len(vertices)
    assert (
        joint.expected_utility(utility) == joint.expected_utility(lambda *state: utility[state]) == expected
    )


def test_the_criteria_differ_on_ellsbergs_urn():
    urn = bn.BasicAssignment(ABC, {"a": "1/3", ("b", "c"): "2/3"})
    acts = {"known": {"a": 90, "b": 0, "c": 0}, "unknown": {"a": 0, "b": 99, "c": 0}, "poor": lambda _: 1}
    best = [bn.decide(urn, acts, criterion).best for criterion in ("lower", "pignistic", "upper")]
    assert best == ["known", "unknown", "unknown"]
    assert bn.decide(urn, acts).undominated == ["known", "unknown"]
    with pytest.raises(bn.BeliefError, match=r"act half: there is no utility for \(c\)"):
        bn.decide(urn, {"half": {"a": 1, "b": 2}})


def test_a_combination_past_the_limit_is_refused():
    with pytest.raises(bn.LimitError, match="raise --limit"):
        bn.combine([bn.BasicAssignment(ABC, {"a": 0.5, "b": 0.25, ...: 0.25})] * 30, "pcr6")


def test_one_source_or_a_list_of_acts_is_refused_in_words():
    source = bn.BasicAssignment(ABC, {"a": 0.5, ...: 0.5})
    with pytest.raises(bn.BeliefError, match="expected a list of assignments"):
        bn.combine(source)
    with pytest.raises(bn.BeliefError, match="map each name to a utility"):
        bn.decide(source, [{"a": 1, "b": 2, "c": 3}])
