"""What programs mean. The expected numbers are worked out by hand, or are ProbLog's."""

import warnings

import pytest

import plp
from compile.errors import InputError
from tests.plp.dialect import close_to, plp_answers, problog_answers, random_program
from tests.plp.grounding.routes import RESOLVER, grounding_by

WELL = "0.6::p(a). 0.7::p(b). d(a). d(b). "


def warned(text, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        plp.query(plp.parse(text), **options)
    return "\n".join(str(warning.message) for warning in caught)


@pytest.mark.parametrize(
    ("rule", "default", "herbrand"),
    [
        ("w :- not p(X).", 0.4 * 0.3, 1 - 0.6 * 0.7),
        ("w :- not p(X), d(X).", 0.4 * 0.3, 1 - 0.6 * 0.7),
        ("w :- d(X), not p(X).", 1 - 0.6 * 0.7, 1 - 0.6 * 0.7),
        ("0.2::r(X,Y). w :- r(a,_).", 1 - 0.8**2, 1 - 0.8**2),
        ("0.5::w :- d(_).", 0.75, 0.75),
        ("0.5::w :- not p(_).", 0.5 * 0.4 * 0.3, 0.5 * (1 - 0.6 * 0.7)),
    ],
)
def test_the_two_readings_of_a_free_variable(rule, default, herbrand):
    text = f"{WELL}{rule} query(w)."
    assert plp_answers(text) == close_to({"w": default})
    assert plp_answers(text, herbrand=True) == close_to({"w": herbrand})


def test_a_domain_pads_the_constants():
    assert plp_answers("0.2::r(X). d(a). w :- r(X). query(w).", domain=5) == close_to({"w": 1 - 0.8**5})
    with pytest.raises(InputError, match="more than a domain of 1"):
        plp_answers(WELL + "w :- not p(X). query(w).", domain=1)


@pytest.mark.parametrize(
    ("text", "herbrand"),
    [
        ("f(X) :- p(a). query(f(_)).", {"f(a)": 0.6, "f(b)": 0.6}),
        ("0.5::t(X,Y) :- d(X), X = a. query(t(a,_)).", {"t(a,a)": 0.5, "t(a,b)": 0.5}),
        ("n(1). n(2). w :- X < Y, n(X), n(Y). query(w).", {"w": 1}),
    ],
)
def test_what_only_the_herbrand_reading_answers(text, herbrand):
    with pytest.raises(InputError, match=r"nothing binds|Move it after the goal that binds X"):
        plp_answers(WELL + text)
    assert plp_answers(WELL + text, herbrand=True) == close_to(herbrand)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (WELL + "w :- not p(X), d(X). query(w).", "X is unbound at this negation"),
        (WELL + "0.2::r(X). w :- r(_). query(w).", "ranges over the program's 2 constants"),
        ("w :- 9 @< 10. query(w).", "9 comes before 10 here"),
        ("w :- sort(['b c',a],_). query(w).", "a comes before 'b c' here"),
        ("w :- min_member([1,2],1). query(w).", "ProbLog's gives the greatest"),
        (":- unknown(fail). w :- member(a,[a]). query(w).", "would let it fail"),
    ],
)
def test_a_reading_that_may_surprise_gets_a_warning(text, words):
    assert words in warned(text)


def test_an_order_that_problog_shares_gets_none():
    assert not warned(WELL + "w :- not p(_), 1 @< 2, sort([b,f(1),a,2,[1]],_). query(w).")


def test_numbers_are_ordered_by_value():
    answers = plp_answers("q(L) :- sort([f(a),b,10,9,2.5,-1,-2,9],L). query(q(_)).")
    assert answers == {"q([-2, -1, 2.5, 9, 10, b, f(a)])": 1}


@pytest.mark.parametrize(
    "text",
    [
        # A call's answers may depend on how far its arguments are bound, so calls cannot always share atoms.
        "0.2::u. 0.7::v. s(x,_) :- u. s(_,x) :- v. w :- s(A,B), s(A,B), A == x, B == x. query(w).",
        "0.2::u. 0.7::v. s(_) :- u. s(x) :- v. w :- s(A), nonvar(A). query(s(x)). query(w).",
        "0.2::u. 0.7::v. s(A) :- var(A), u, A = x. s(x) :- v. w :- s(_). query(s(x)). query(w).",
        "0.2::u(1). 0.7::u(2). 0.5::g(X); 0.3::h(Y) :- \\+ \\+ u(Y), X = 1, Y = 1. query(g(1)). query(h(1)).",
        "0.5::a. 0.5::a. 0.3::b; 0.3::b. query(a). query(b).",
        "0.5::a. 0.4::b. 0.5::c :- a ; b. d :- \\+ (a, b). 0.5::\\+d :- c. query(c). query(d).",
        "0.3::a(1). 0.4::a(2). query(\\+a(_)). query(\\+a(3)).",
        "P::a(N) :- between(1,3,N), P is 1/(N+1). s(0). s(T) :- T > 0, S is T-1, s(S), a(T). query(s(3)).",
        "q(X) :- X is 2**70 ; X is 7/2 ; X is -7//2 ; X is -7 mod 2 ; X is 0.1+0.2 ; X is 4/2. query(q(_)).",
        "q(X) :- X is round(2.5) ; X is integer(3.7) ; X is 5 xor 1 ; X is exp(1). query(q(_)).",
        "q(X) :- f(a,b) =.. X ; functor(f(a),X,_) ; plus(1,X,4) ; succ(X,9) ; compare(X,1,2). query(q(_)).",
        "p(b,1). p(a,2). p(b,3). q(L) :- findall(X,p(X,_),L), forall(p(_,N), N > 0). query(q(_)).",
        "member(X,[X|_]). q(X) :- member(X,[1,2]). query(q(_)).",
        "0.5::a(1). t(G,X) :- call(G,X). q :- t(a,_). query(q).",
        "q(X) :- select_weighted(i,[(1,a),(3,b),(4,c)],X,R), select_uniform(j,R,b,_). query(q(_)).",
        "q(X) :- flatten([a,[b,[]]],X) ; reverse([1,2],X) ; union([a,b],[b,c],X). query(q(_)).",
        "q(X) :- delete([a,b,a],a,X) ; list_to_set([c,a,c],X) ; permutation([1,2],X). query(q(_)).",
        "q(X) :- foldl(plus,[1,2],0,X) ; scanl(plus,[1,2],0,X) ; exclude(integer,[a,1],X). query(q(_)).",
    ],
)
def test_as_in_problog(text):
    text = f":- use_module(library(lists)). :- use_module(library(apply)). {text}"
    assert plp_answers(text) == close_to(problog_answers(text))


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("q :- burglery.", "Did you mean burglary/0?"),
        ("q :- burglary(1).", "Did you mean burglary/0?"),
        ("q :- burglary, !.", "the cut (!) is not supported"),
        ("q :- assertz(a).", "assertz/1 is not supported"),
        ("q :- cut(a).", "library(cut)"),
        ("q :- call(_).", "unbound variable"),
        ("q :- Kilos > 20.", "Kilos is unbound"),
        ("q :- X > 1, between(1,2,X).", "Move it after the goal that binds X"),
        ("q :- _ is 1/0.", "division by zero"),
        ("q :- _ is a+1.", "a is not a number"),
        ("P::q :- P is 1-1.5.", "-0.5 is outside [0, 1]"),
        ("t(_)::q.", "parameter learning"),
    ],
)
def test_a_fault_is_refused_at_its_line_and_only_if_a_query_reaches_it(rule, words):
    text = f"0.1::burglary.\n{rule}\n"
    assert plp_answers(text + "query(burglary).") == close_to({"burglary": 0.1})
    with pytest.raises(InputError) as caught:
        plp_answers(text + "query(q).")
    assert caught.value.location.line == 2
    assert words in caught.value.message


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("evidence(p(a)) :- p(b).", "body of this evidence rule is uncertain"),
        ("f(_). evidence(f(X)).", "nothing binds X"),
        ("evidence(p(a),maybe).", "true or false"),
        ("query(\\+ Anything).", "unbound variable Anything"),
    ],
)
def test_faulty_questions(text, words):
    with pytest.raises(InputError, match=words):
        plp_answers(f"{WELL}{text} query(p(a)).")


def test_a_predicate_without_clauses_may_be_declared():
    assert plp_answers(":- dynamic last/2. q :- not last([a],a). query(q).") == {"q": 1}
    assert plp_answers(":- unknown(fail). q :- not p. query(q).") == {"q": 1}


@pytest.mark.parametrize("seed", range(100, 140))
def test_compiled_clauses_and_the_resolver_ground_alike(seed):
    text = random_program(seed).replace("evidence(", "observed(")
    compiled = plp_answers(text, exact=True)
    with grounding_by(RESOLVER):
        assert plp_answers(text, exact=True) == compiled
