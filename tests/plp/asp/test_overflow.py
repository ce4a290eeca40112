"""Arithmetic that clingo would wrap round is refused, and arithmetic that fits is not."""

import random

import pytest

import plp

MOST = 2**31 - 1


def chance(text):
    answer = plp.query(plp.parse(f"0.5::a.\n{text}", dialect="asp"), "q")["q"]
    assert answer.lower == answer.upper
    return answer.lower


@pytest.mark.parametrize(
    "text",
    [
        "p(50000). q :- a, p(P), P*P > 1000.",
        "p(50000). q :- a, p(P), P*P > 1000, P*P*2 > 1000.",
        "p(50000). q :- a, p(P), P*P/P > 1000.",
        "p(50000). q :- a, p(P), not p(P*P).",
        "p(f(-50000)). q :- a, p(f(P)), P*P > 0.",
        "-p(50000). q :- a, -p(P), P*P > 0.",
        "p(2000000000). q :- a, p(P), P+P > 0.",
        "p(2000000000). q :- a, p(P), -P-P < 0.",
        "p(2000000000). r(P+200000000) :- p(P). q :- a, r(R), R > 0.",
        "p(300). q :- a, p(P), S = P*P, T = S*S, T > 0.",
        "p(31). q :- a, p(P), 2**P > 0.",
        "q :- a, 3**2000000000 > 0.",
        "q :- a, X = 49999..50000, X*X > 0.",
        "q :- a, 49998 < X < 50000, X*50000 > 0.",
        "p(50001). q :- a, p(X+1), X*50000 > 0.",
        "p(2000000000). q :- a, p(X-2000000000), X > 0.",
        "p(1;50000). q :- a, X*X > 0 : p(X).",
        "q :- a, (1;50000)*50000 < 0.",
        "#const n = 50000. q :- a, n*n > 0.",
        "#const n = 50000*50000. q :- a, n > 0.",
        "#const m = n. #const n = 50000. q :- a, m*m > 0.",
        "f(0,1). f(N+1,F*(N+1)) :- f(N,F), N < 13. q :- a, f(13,_).",
        "p(50000). 0.5::q :- p(P), P*P > 0.",
        "p(50000). 0.5::r(P*P) :- p(P). q :- r(_).",
        "p(50000). { r(P*P) : p(P) } = 1. q :- a.",
        "p(50000). evidence(r(P*P), false) :- p(P). q :- a.",
        "p(50000). #show P*P : p(P). q :- a.",
        "p(50000). q :- a, #max { P*P : p(P) } > 0.",
        "p(1..300). q :- a, N = #count { X : p(X) }, N**4 > 0.",
        "w(1..2,2000000000). q :- a, #sum { W,I : w(I,W) } = 2147483647.",
        "w(1..2,2000000000). s(S) :- S = #sum { W,I : w(I,W) }. q :- a, s(S), S > 0.",
        "w(1..2,-2000000000). s(S) :- S = #sum { W,I : w(I,W) }. q :- a, s(S), S < 0.",
        "s(S) :- S = #sum+ { 1000000000,1..3 }. q :- a, s(S), S > 0.",
        "0.5::w(1..2,2000000000). s(S) :- S = #sum { W,I : w(I,W) }. q :- s(S), S < 0.",
        "0.5::w(1..2,2000000000). q :- #sum { W,I : w(I,W) } > 2000000001.",
        "w(1..2,2000000000). 5 #sum { W,I : r(I) : w(I,W) }. q :- a.",
        "q :- a, 3000000000 > 0.",
        "q :- a, 0 < 3000000000.",
        "p(1..3000000000). q :- a.",
        "p(3000000000..3000000001). q :- a.",
        "q :- a, 0xFFFFFFFF > 0.",
        f"q :- a, 0b{'1' * 32} > 0.",
        f"q :- a, {'9' * 5000} > 0.",
    ],
    ids=lambda text: text[:80],
)
def test_what_wraps_is_refused(text):
    with pytest.raises(plp.InputError, match="32 bits"):
        chance(text)


@pytest.mark.parametrize(
    "text",
    [
        "p(46340). q :- a, p(P), P*P > 1000.",
        f"p({MOST - 1}). q :- a, p(P), P+1 = {MOST}.",
        "p(2000000000,1). p(1,2000000000). q :- a, p(X,Y), X*Y = 2000000000.",
        "p(2000000000). q :- a, p(P), P-P+1 = 1.",
        "p(2000000000;b). q :- a, p(P), P-P*1 != 1, P != b, 1**P = 1, (-1)**(P+1) = -1.",
        "p(1000000). q :- a, p(1000*X), X*X = 1000000.",
        "p(1..4). q :- a, N = #count { X : p(X) }, N = 2*K, K = 2.",
        "w(1..2,2000000000). s(I,S) :- w(I,_), S = #sum { W : w(I,W) }. q :- a, s(1,2000000000).",
        "w(1..2,2000000000). q :- a, #sum { W : w(_,W) } = 2000000000.",
        "w(1..2,2000000000). q :- a, #sum { W : w(1,W) } > 0, #sum { W,x : w(2,W) } > 0.",
        'p("99999*99999", n3000000000). q :- a, p(_,_), 0x7FFFFFFF > 0.',
        "0.50000000000::q. 1.0::r.",
    ],
)
@pytest.mark.filterwarnings("ignore:.*is undefined for some values")
def test_what_fits_is_answered(text):
    assert chance(text) == 0.5


def test_the_refusal_names_the_operation_and_its_rule():
    with pytest.raises(plp.InputError, match=r":3:1: error: 50000 \* 50000 overflows"):
        chance("p(50000).\nq :- a, p(P), P*P > 1000.")


def expression(rng, values, depth):
    """Its text, its value, and the greatest magnitude on the way."""
    if not depth:
        name = rng.choice(list(values))
        return name, values[name], abs(values[name])
    left, right = (expression(rng, values, rng.randrange(depth)) for _ in range(2))
    sign = rng.choice("+-*")
    value = {"+": left[1] + right[1], "-": left[1] - right[1], "*": left[1] * right[1]}[sign]
    return f"({left[0]}{sign}{right[0]})", value, max(left[2], right[2], abs(value))


@pytest.mark.parametrize("seed", range(60))
def test_random_terms_are_right_or_refused(seed):
    rng = random.Random(seed)
    values = {name: rng.choice([-1, 1]) * rng.randrange(2 ** rng.choice([3, 15, 16, 31])) for name in "XYk"}
    term, value, largest = expression(rng, values, 3)
    facts = "#const k = {k}. x({X}). y({Y}).".format(**values)
    text = f"{facts} v(V) :- x(X), y(Y), V = {term}. q :- a, v({max(-MOST, min(value, MOST))})."
    if largest > MOST:
        with pytest.raises(plp.InputError, match="overflows"):
            chance(text)
    else:
        assert chance(text) == 0.5


def test_a_warning_that_repeats_hides_no_later_one():
    with pytest.warns(plp.PlpWarning) as caught:
        chance("p(1..50). r(X/0) :- p(X). q :- a. s(X+b) :- p(X), not r(X). t :- missing.")
    assert all(any(word in str(warning.message) for warning in caught) for word in ("X/0", "X+b", "missing"))
