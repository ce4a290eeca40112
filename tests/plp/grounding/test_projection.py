"""Bodies that are split, projected and chained, against the same bodies as they are written."""

import random
from math import comb

import numpy as np
import pytest

import plp
from backends.sample.worlds import truth_table
from compile.monitor import Monitor
from plp.grounding import grounder
from plp.grounding.datalog import chains, projection
from plp.grounding.options import Technique
from plp.language.loader import load_text
from tests.plp.dialect import close_to, plp_answers
from tests.plp.grounding.routes import ROUTES, grounding_by
from tests.plp.grounding.test_relevance import choices

pytestmark = pytest.mark.filterwarnings("ignore::plp.PlpWarning")

RELATIONS = ["<", "=<", ">", ">=", "=:=", "=\\=", "\\=", "\\=", "\\==", "==", "@<", "@>="]


def random_body(rng, given, callees):
    """Goals that bind their variables from left to right, and the variables that they bind."""
    goals, bound = [], list(given)
    for _ in range(rng.randint(2, 7)):
        new, kind = f"V{len(bound)}", rng.random()
        if kind < 0.1 and bound:
            low, high = rng.sample([rng.choice(bound), rng.choice([bound[0], "1", "4"])], 2)
            goals.append(f"between({low},{high},{new})")
            bound.append(new)
        elif kind < 0.5 or len(bound) < 2:
            name, arity = rng.choice(callees)
            args = [rng.choice([f"{new}{n}"] * 3 + bound[-3:]) for n in range(arity)]
            goals.append(f"{name}({','.join(args)})")
            bound += [arg for arg in args if arg not in bound]
        elif kind < 0.8:
            left, right = rng.sample(bound, 2)
            relation = rng.choice(RELATIONS)
            shift = rng.choice(["", "", "+1", "*0.5"]) if relation in RELATIONS[:6] else ""
            goals.append(f"{rng.choice(['', '', '', 'not'])}({left}{shift} {relation} {right})")
        elif kind < 0.9:
            goals.append(f"{new} is ({'+'.join(rng.choices(bound, k=rng.randint(2, 4)))}) mod 4")
            bound.append(new)
        else:
            inner = [f"a({bound[-1]})", f"(e(_{new},_W{new}), _W{new} {rng.choice(RELATIONS)} {bound[-1]})"]
            goals.append(f"\\+ {rng.choice(inner)}")
    return goals, bound


def interchangeable(rng):
    names = "ABCD"[: rng.randint(2, 4)]
    goal, unequal = rng.choice(["a({})", "e({},_)", "e(X,{})", "p({})"]), rng.choice(["\\=", "=\\=", "<"])
    tests = [f"{x} {unequal} {y}" for y in names for x in names if x < y and rng.random() < 0.95]
    return ", ".join(["b(X)", *map(goal.format, names), *tests, *[f"b({names[0]})"] * (rng.random() < 0.2)])


def random_program(seed):
    rng = random.Random(seed)
    facts = [f"{name}({n})" for name in "ab" for n in rng.sample(range(6), 4)]
    facts += [f"e({rng.randrange(5)},{rng.randrange(5)})" for _ in range(9)]
    lines = [f"{rng.choice(['', '0.3::', '0.5::', '0.6::'])}{fact}." for fact in facts]
    callees = [("a", 1), ("b", 1), ("e", 2)]
    for name, arity in [("p", 1), ("p", 1), ("q", 0), ("r", 2), ("r", 2)]:
        callees.append((name, arity)) if arity and rng.random() < 0.3 else None
        goals, bound = random_body(rng, [], callees)
        head = f"{name}({','.join(rng.choices(bound, k=arity))})".removesuffix("()")
        lines.append(f"{head} :- {', '.join(goals)}.")
    lines += [f"s(X) :- {interchangeable(rng)}.", f"t(X) :- {', '.join(random_body(rng, 'X', callees)[0])}."]
    lines += [
        "query(p(_)). query(q). query(r(_,_)). query(r(1,_)). query(s(_)). query(t(X)) :- between(0,5,X)."
    ]
    return "\n".join(lines)


def truths(text, worlds):
    """The worlds in which each query holds. A choice is known by the place of its fact."""
    program = grounder.ground(load_text(text))
    outcomes = np.zeros((worlds.shape[0], len(program.choices)), int)
    for rule in (rule for rule in program.rules if rule.choice is not None):
        outcomes[:, rule.choice] = worlds[:, rule.location.line]
    columns = truth_table(program, outcomes, program.targets).T
    return {
        query.name: row.tolist() for query, row in zip(program.queries, columns, strict=True) if row.any()
    }


@pytest.mark.parametrize("seed", range(150))
def test_random_bodies_hold_in_the_same_worlds_and_keep_their_choices(seed):
    text, worlds = random_program(seed), np.random.default_rng(seed).integers(2, size=(200, 20))
    with grounding_by(ROUTES["as written"]):
        expected = truths(text, worlds), choices(text)
    techniques = Technique.ALL & ~[Technique(0), Technique.CHAINS, Technique.PROJECTION][seed % 5 % 3]
    with pytest.MonkeyPatch.context() as patch, grounding_by(techniques):
        patch.setattr(projection, "FEW", [1, 1, 1, projection.FEW][seed % 4])
        patch.setattr(chains, "OVERLAP", [0, chains.OVERLAP][seed % 2])
        assert (truths(text, worlds), choices(text)) == expected, text


def size(text):
    monitor = Monitor()
    grounder.ground(load_text(text), monitor=monitor)
    return monitor.stages[0].details["rules"]


BIDS = " ".join(f"0.1::bid(b{n % 150},{n * 37 % 300}). 0.2::f({n})." for n in range(300))


@pytest.mark.parametrize(
    ("rules", "per_row"),
    [
        ("q(0) :- bid(X,_), f(Y), bid(X,_), bid(_,Y).", 6),
        ("q(B) :- bid(B,X), \\+ beaten(X). beaten(X) :- bid(_,Y), Y > X.", 6),
        ("q(B) :- bid(B,X), \\+ (bid(_,Y), X + 1 =< Y).", 6),
        ("q(B) :- bid(B,X), forall(bid(_,Y), Y =< X).", 6),
        ("q(B) :- bid(B,_), bid(C,_), C @< B.", 6),
        ("q(X) :- f(X), f(Y), X \\= Y.", 9),
        ("q(B) :- bid(B,X), \\+ (bid(C,Y), C \\= B, Y >= X).", 16),
        ("q(X) :- f(X), f(Y), X - 100 < Y, Y < X.", 10),
        ("q(X) :- f(X), W is X-1, \\+ (between(0,W,Y), f(Y)).", 6),
        ("q(X) :- f(X), forall(between(X,299,Y), f(Y)).", 6),
        ("q(X) :- call(f(X)), call(\\+ beaten(X)). beaten(X) :- f(Y), Y > X.", 7),
        ("q(0) :- f(A), f(B), A < B, f(C), B < C.", 9),
        ("q(0) :- f(A), f(B), f(C), A < B, A < C, B < C.", 9),
        ("q(0) :- f(A), f(B), f(C), f(D), A \\= B, A \\= C, A \\= D, B \\= C, B \\= D, C \\= D.", 12),
        ("q(0) :- bid(_,A), bid(_,B), A \\= B, bid(_,C), A \\= C, B \\= C.", 9),
        ("q(0) :- bid(A,_), bid(B,_), bid(C,_), A \\= B, A \\= C, B \\= C.", 9),
    ],
)
def test_a_join_grounds_in_linear_size(rules, per_row):
    text = f"{BIDS} {rules} query(q(_))."
    assert size(text) <= per_row * 300
    monitor = Monitor()
    grounder.ground_relevant(load_text(text), grounder.GroundingOptions(), monitor)
    assert monitor.stages[0].details["rules"] <= per_row * 300


def test_three_of_many():
    text = "0.1::f(X) :- between(1,40,X). q :- f(A), f(B), f(C), A \\= B, A \\= C, B \\= C. query(q)."
    fewer = sum(comb(40, k) * 0.1**k * 0.9 ** (40 - k) for k in range(3))
    assert plp_answers(text) == close_to({"q": 1 - fewer})


def test_a_sum_in_one_body_is_added_up_as_it_goes():
    dice = ", ".join(f"die({n},D{n})" for n in range(30))
    total = "+".join(f"D{n}" for n in range(30))
    text = f"0.5::die(N,0); 0.5::die(N,1). q(S) :- {dice}, S is {total}. query(q(_))."
    assert plp_answers(text) == close_to({f"q({k})": comb(30, k) / 2**30 for k in range(31)})


def test_a_sum_of_floats_is_rounded_once():
    text = "v(1,1000.1). v(2,-1000). v(3,-0.1). v(4,0). w(N,X) :- v(N,X)."
    text += " q(S) :- w(1,A), w(2,B), w(3,C), w(4,D), S is A+B+C+D. query(q(_))."
    with grounding_by(ROUTES["resolver"]):
        expected = plp_answers(text)
    assert plp_answers(text) == expected


def test_a_probabilistic_rule_keeps_a_choice_for_each_instance():
    text = "n(X) :- between(1,5,X). 0.1::q :- n(X), n(Y), X < Y, n(_). query(q)."
    assert plp_answers(text) == close_to({"q": 1 - 0.9**50})


@pytest.mark.parametrize("odd", ["f(none).", "f(1/0)."])
def test_an_error_is_worded_as_for_the_written_clause(odd):
    text = f"{BIDS} {odd}\nq(X) :- f(X),\n  f(Y), Y > X. query(q(_))."
    with grounding_by(ROUTES["as written"]), pytest.raises(plp.InputError) as expected:
        plp_answers(text)
    with pytest.raises(plp.InputError) as caught:
        plp_answers(text)
    assert str(caught.value) == str(expected.value)


def test_only_a_row_that_passes_the_comparison_reaches_the_goals_after_it():
    text = "n(X) :- between(1,50,X). 0.5::g(X). q(K) :- n(X), X < K, between(1,X,Y), g(Y), g(X). query(q(3))."
    assert size(text) < 12


def test_a_part_that_merges_nothing_is_put_back():
    text = "0.5::a(1,2). 0.5::c(3). b(X,Y) :- a(X,Y). d(X) :- c(X). q :- b(_,_), d(_). query(q)."
    assert size(text) == 5
