"""Programs with far too many total choices to list, against their closed forms."""

import random
from fractions import Fraction
from itertools import product
from math import comb, prod
from pathlib import Path

import pytest

import plp

EXPERIMENTS = Path(__file__).parents[3] / "programs/experiments"
TENTH = Fraction(1, 10)


def sized(name, size, **options):
    program = plp.load(EXPERIMENTS / f"{name}.lp") + plp.parse(f"size({size}).", dialect="asp")
    answers = plp.query(program, exact=True, **options)
    assert answers.backend == "sdd"
    return next(iter(answers.values()))


def binomial(count, chance, values):
    return sum(comb(count, k) * chance**k * (1 - chance) ** (count - k) for k in values)


def test_a_ratio_of_counts():
    answer = sized("rota", 40)  # everyone is on call just where at most three are present
    assert (answer.lower, answer.upper) == (3 * TENTH * binomial(39, 3 * TENTH, range(3)), 3 * TENTH)


def test_maxent_over_a_ratio_of_counts():
    def share(present):
        sizes = [k for k in range(present + 1) if 10 * k >= 7 * present]
        return Fraction(sum(comb(present - 1, k - 1) for k in sizes), sum(comb(present, k) for k in sizes))

    expected = 3 * TENTH * sum(binomial(24, 3 * TENTH, [k]) * share(k + 1) for k in range(25))
    assert sized("rota", 25, semantics="maxent").probability == expected


def test_a_chain_of_head_cycles():
    answer = sized("relays", 60)
    assert (answer.lower, answer.upper) == ((1 - 9 * TENTH * TENTH) ** 60, 1)


def test_interchangeable_intervals_under_evidence():
    def posterior(own, others):
        with_it, without = (binomial(29, others, range(least, 30)) for least in (5, 6))
        return own * with_it / (own * with_it + (1 - own) * without)

    answer = sized("sensors", 30)
    assert (answer.lower, answer.upper) == (posterior(TENTH, 3 * TENTH), posterior(3 * TENTH, TENTH))


def test_monotone_intervals_need_no_search():
    causes = "".join(f"[{i}/1000, {i + 5}/1000]::cause({i})." for i in range(1, 101))
    program = plp.parse(f"{causes} damp :- cause(_). #query(cause(1) | damp).", dialect="asp")
    others = prod(1 - Fraction(i + 5, 1000) for i in range(2, 101))
    own = Fraction(1, 1000)
    assert plp.query(program, exact=True)["cause(1) | damp"].lower == own / (1 - (1 - own) * others)


@pytest.mark.parametrize("seed", range(12))
def test_the_search_finds_the_best_corner_of_any_function(seed):
    draw, count = random.Random(seed), 6
    ends = [sorted(draw.sample(range(11), 2)) for _ in range(count // 2) for _ in range(2)]
    ends = [ends[0]] * count if seed % 3 == 0 else ends
    worlds = list(product([0, 1], repeat=count))
    classes = {key: draw.choice("qee-") for key in (*worlds, *range(count + 1))}
    kind = {world: classes[sum(world) if seed % 3 == 0 else world] for world in worlds}
    lines = [f"[{low}/10, {high}/10]::x({i})." for i, (low, high) in enumerate(ends)]
    for world in (world for world in worlds if kind[world] != "-"):
        lines.append(
            f"{kind[world]} :- {', '.join('not ' * (1 - x) + f'x({i})' for i, x in enumerate(world))}."
        )
    ratios = []
    for corner in product(*ends):
        weights = {w: prod(p if x else 10 - p for p, x in zip(corner, w, strict=True)) for w in worlds}
        joint, other = (sum(weights[w] for w in worlds if kind[w] == name) for name in "qe")
        ratios += [Fraction(joint, joint + other)] if joint + other else []
    program = plp.parse(f"{' '.join(lines)} e :- q. q :- e, not e. #query(q | e).", dialect="asp")
    answer = plp.query(program, exact=True, backend="sdd")["q | e"]
    assert (answer.lower, answer.upper) == (min(ratios), max(ratios))


@pytest.mark.parametrize(
    "rules",
    [
        "{ does(W,T) : task(T) } 1 :- here(W).",
        "{ does(W,T) } :- here(W), task(T). :- does(W,T), does(W,U), T < U.",
        "{ does(W,T) : here(W) } 1 :- task(T). :- here(W), #count { T : does(W,T) } > 1.",
        "{ go }. 1 { does(W,T) : here(W) } 1 :- task(T), go. :- does(W,T), does(W,U), T < U.",
    ],
)
def test_workers_for_tasks(rules):
    text = f"0.6::here(1..36). task(1..18). {rules} done(T) :- does(_,T). covered :- done(T) : task(T)."
    answer = plp.query(plp.parse(text, dialect="asp"), "covered", exact=True)["covered"]
    assert (answer.lower, answer.upper) == (0, binomial(36, 6 * TENTH, range(18, 37)))


@pytest.mark.parametrize(
    ("edge", "use", "least"),
    [
        ("0.7", "{ use(X,Y) } :- edge(X,Y).", None),
        ("0.7", "use(X,Y) ; skip(X,Y) :- edge(X,Y), at(X).", None),
        ("0.7", "use(X,Y) :- edge(X,Y), not skip(X,Y). skip(X,Y) :- edge(X,Y), not use(X,Y).", None),
        ("[0.6, 0.7]", "use(X,Y) :- edge(X,Y).", "0.6"),
    ],
)
def test_a_grid_of_optional_edges_is_as_easy_as_the_plain_one(edge, use, least):
    def reached(edge, use):
        text = f"""
            {edge}::edge(X,Y) :- X = 0..143, Y = (X + 1; X + 12), Y < 144, (X \\ 12) <= (Y \\ 12).
            {use} at(0). at(Y) :- at(X), use(X,Y).
        """
        return plp.query(plp.parse(text, dialect="asp"), "at(143)", backend="jtree")["at(143)"]

    answer, plain = reached(edge, use), "use(X,Y) :- edge(X,Y)."
    assert answer.lower == pytest.approx(reached(least, plain).lower if least else 0)
    assert answer.upper == pytest.approx(reached("0.7", plain).upper)


def test_guesses_above_a_long_observed_chain():
    chain = """
        0.5::on(0). 0.9::on(T) :- on(T - 1), T = 1..400. 0.2::on(T) :- not on(T - 1), T = 1..400.
        0.8::seen(T) :- on(T). 0.3::seen(0..400). evidence(seen(T)) :- T = 0..400, T \\ 3 = 0.
    """
    top = "{ a; b } :- on(200). :- a, b. one :- a, not b. one :- b, not a, on(400)."
    answers = plp.query(plp.parse(chain + top, dialect="asp"), "one", "on(200)")
    assert (answers["one"].lower, answers["one"].upper) == (0, pytest.approx(answers["on(200)"].upper))


def test_clasp_takes_what_is_too_wide_to_compile():
    queens = """
        0.3::blocked(2,1).
        1 { q(X,1..11) } 1 :- X = 1..11.
        :- q(X,Y), q(A,B), X < A, (B - Y) * (|A - X| - |B - Y|) = 0.
        :- q(X,Y), blocked(X,Y).
    """
    answers = plp.query(plp.parse(queens, dialect="asp"), "q(2,1)")
    assert (answers.backend, answers["q(2,1)"].lower, answers["q(2,1)"].upper) == ("clingo", 0, 0.7)


def test_maxent_in_the_problog_dialect_counts_the_models_above_the_query():
    program = plp.parse("a :- \\+ b. b :- \\+ a. c :- a, \\+ d. d :- a, \\+ c.")
    assert plp.query(program, "a", semantics="maxent", exact=True)["a"].probability == Fraction(2, 3)


def test_conditioning_in_the_problog_dialect():
    program = plp.parse("0.5::a. 0.5::b. :- a, b.")
    with pytest.warns(plp.PlpWarning, match="with probability 0.25 there is no stable model"):
        answers = plp.query(program, "a", semantics="credal", inconsistent="condition", exact=True)
    assert (answers["a"].lower, answers["a"].upper, answers.inconsistent) == (*[Fraction(1, 3)] * 2, 0.25)


@pytest.mark.filterwarnings("ignore::plp.PlpWarning")
def test_clasp_keeps_every_model_of_a_disjunctive_program():
    text = """
        p(2) :- q(2).  -a ; q(2) :- c.  a ; c ; q(2).  c :- not p(2), -a.  -a :- p(2), not p(2).
        a ; p(3) :- p(1).  a :- p(3).  p(3) :- a, not p(2).  1 { q(1..3) } 2 :- not d.
        d :- #sum { X : q(X) } = A, B = #sum { X : p(X); -1,z : q(2) }, A - B >= -A.
    """
    for backend in ("sdd", "clingo"):
        assert plp.query(plp.parse(text, dialect="asp"), "a, q(1)", backend=backend)["a, q(1)"].upper == 1
