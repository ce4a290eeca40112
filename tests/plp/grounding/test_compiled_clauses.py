"""Compiled clauses and tables of facts, against the resolver on clauses that are read one by one."""

import random
import warnings

import pytest

import plp
from compile.errors import InputError
from compile.monitor import Monitor
from plp.grounding import grounder
from plp.grounding.options import GroundingOptions
from plp.language import reader
from plp.language.loader import load_text
from tests.plp.grounding.routes import RESOLVER, grounding_by

# Each defines p/2 over the edges e/2 and the nodes n/1, which are numbers.
DEFINITIONS = [
    "p(X,Y) :- e(X,Y). p(X,Z) :- p(X,Y), p(Y,Z).",
    "p(X,Z) :- p(Y,Z), p(X,Y). 0.5::p(X,Y) :- e(X,Y). 0.5::p(3,0). p(1,1).",
    "p(X,Y) :- e(X,Y), \\+ e(Y,Y). p(X,Y) :- p(Y,X). p(X,Z) :- p(X,Y), p(Y,Z).",
    "p(X,Y) :- e(X,Y). 0.5::p(X,Z) :- p(X,Y), p(Y,Z), X < 1.",
    "p(X,Y) :- e(X,Y). p(X,Y) :- e(X,Z), p(Z,Y).",
    "p(X,Y) :- e(X,Y), X \\= Y. p(X,Y) :- p(X,Z), e(Z,Y), Z \\= Y.",
    "p(X,Y) :- e(X,Y). p(X,Y) :- e(Z,X), p(Z,Y).",
    "p(X,Y) :- e(X,Y), X < 2. p(X,Y) :- e(X,Z), X < 3, p(Z,Y).",
    "p(X,Y) :- n(C), q(C,X,Y), C > 1. q(C,X,Y) :- e(X,Y), X \\= C. q(C,X,Z) :- q(C,X,Y), q(C,Y,Z).",
    "p(X,Y) :- e(X,Y), \\+ p(Y,_).",
    "p(X,Y) :- n(X), n(Y), X > Y, e(X,Y), Z is X - 1, \\+ p(Z,Y).",
    "p(X,Y) :- n(X), n(Y), X \\== Y, e(X,Z), e(Y,Z), \\+ (e(X,Y) ; e(Y,X)).",
    "p(X,Y) :- n(X), n(Y), forall(e(X,Z), e(Z,Y)).",
    "0.3::p(X,Y); 0.6::p(Y,X) :- e(X,Y).",
    "p(X,S) :- n(X), t(X,S). t(0,0). t(X,S) :- X > 0, W is X-1, t(W,R), (e(X,Y), S is (R+Y) mod 3 ; S = R).",
    "p(X,Y) :- n(X), w(X,3,L), L = [_,Y|_]. w(X,0,[X]). w(X,N,[X|L]) :- N > 0, e(X,Y), M is N-1, w(Y,M,L).",
    "p(X,Y) :- s(at(X,to(Y))). s(at(X,to(Y))) :- e(X,Y). s(at(X,X)) :- n(X). s(off).",
    "p(X,Y) :- e(X,Z), between(Z,3,Y), H is Y / 2, H >= 0.5, -Y // 2 =\\= abs(X - 3).",
    "p(X,Y) :- n(X), v(X,Y,[X]). v(X,X,_). v(X,Y,V) :- e(X,Z), \\+ member(Z,V), v(Z,Y,[Z|V]).",
    "p(X,Y) :- e(A,B), member(X-Y, [A-B, B-A, none]).",
    "p(X,Y) :- e(X,Z), (Z > X -> Y = Z ; Z =:= X -> Y = 0 ; e(Z,Y)).",
    "p(X,X) :- n(X). p(X,Y) :- e(X,Z), p(Z,Y).",
    "0.5::p(X,Y) :- e(Y,X). 0.5::p(1,3). p(X,Y) :- n(X), (e(X,Z) ; \\+ e(X,X), Z = 0), p(Z,Y).",
    "p(X,X) :- n(X). 0.5::p(X,Y) :- e(X,Z), p(Z,Y).",
    "p(X,S) :- n(X), s([1,3],X,S). s([],A,A). s([H|T],A,S) :- (e(H,A), B=H ; \\+ e(H,_), B=A), s(T,B,S).",
    "0.3::p(X,0); 0.2::p(X,1); 0.1::p(2,X); 0.1::p(X,1); 0.1::p(3,X) :- e(X,_).",
    "0.3::p(0,0); 0.2::p(2,1); 0.1::p(2,0) :- e(X,X). 0.5::p(X,1); 0.5::p(X,2) :- p(X,0).",
    "0.5::p(0,1); 0.4::p(0,0). 0.3::p(Y,0); 0.6::p(Y,1) :- e(X,Y), p(X,0). 0.2::p(2,1); 0.1::p(2,0).",
    "p(1,2). p(1,0). 0.3::p(Y,0); 0.6::p(Y,2) :- e(X,Y), p(X,2), \\+ p(X,1).",
    "0.3::p(Y,0); 0.6::p(Y,2) :- e(X,Y), X < Y, \\+ p(X,2).",
    "p(0,0). 0.3::p(Y,S); 0.4::p(Y,X); 0.2::p(Y,1) :- e(X,Y), X < Y, p(X,S).",
    "p(X,Y) :- s(X,f(Y)). p(X,Y) :- s(X,Z), Z = g(Y). 0.3::s(X,f(Y)); 0.4::s(X,g(X)) :- e(X,Y).",
    "p(X,Y) :- e(X,Z), H is Z * 0.1 + 0.2, H =< 0.3, Y is round(H * 10).",
    "P::p(X,Y) :- e(X,Y), P is 1 / (X + 2).",
    "\\+ e(X,X) :- n(X). p(X,Y) :- e(X,Y).",
]
QUERIES = ["p(_,_)", "p(0,_)", "p(_,1)", "p(2,0)", "p(X,X)", "\\+ p(1,2)"]


def graph(rng):
    labels = ["", "", "1.0::", "0.25::", "0.5::", "0.7::"]
    edges = [
        f"{rng.choice(labels)}e({rng.randrange(4)},{rng.randrange(4)})." for _ in range(rng.randint(4, 8))
    ]
    return " ".join([*edges, "n(0). n(1). n(2). n(3)."])


def answers(text):
    with warnings.catch_warnings(action="ignore"):
        found = plp.query(plp.parse(text), exact=True, backend="sdd").values()
    return {a.query: (a.probability, a.undefined) for a in found if a.probability or a.undefined}


@pytest.fixture
def tiny_tables(monkeypatch):
    monkeypatch.setattr(reader, "LARGE", 0)
    monkeypatch.setattr("plp.language.bulk.MIN_ROWS", 2)


@pytest.mark.parametrize("definition", DEFINITIONS)
def test_each_way_to_ground_gives_the_same_answers(definition, monkeypatch):
    rng = random.Random(definition)
    for query in QUERIES * 2:
        text = f"{graph(rng)} {definition} query({query}). query({rng.choice(QUERIES)})."
        with monkeypatch.context() as patch:
            compiled = answers(text)
            patch.setattr(reader, "LARGE", 0)
            patch.setattr("plp.language.bulk.MIN_ROWS", 2)
            assert answers(text) == compiled, text
            with grounding_by(RESOLVER):
                assert answers(text) == compiled, text


def raw_size(text):
    monitor = Monitor()
    grounder.ground(load_text(text), monitor=monitor)
    return monitor.stages[0].details["rules"]


CHAIN = " ".join(f"0.9::e({n},{n + 1})." for n in range(40))


@pytest.mark.parametrize("query", ["p(0,_)", "p(_,40)"])
@pytest.mark.parametrize("body", ["p(X,Y), p(Y,Z)", "e(X,Y), p(Y,Z)", "p(X,Y), e(Y,Z)"])
def test_a_closure_is_linear_from_the_end_that_is_known(body, query):
    assert raw_size(f"{CHAIN} p(X,Y) :- e(X,Y). p(X,Z) :- {body}. query({query}).") <= 3 * 40


def test_a_tail_recursion_takes_a_rule_for_each_call():
    total = "s([],A,A). s([H|T],A,S) :- (on(H), B is A+1 ; \\+ on(H), B = A), s(T,B,S)."
    assert raw_size(f"0.5::on(I). {total} query(s({list(range(40))},0,_)).") < 2 * 40 * 40


def test_many_calls_with_one_answer_still_share_it():
    chain = " ".join(f"0.9::e({n},{n + 1})." for n in range(1_000))
    text = f"{chain} last(1000,end). last(X,Y) :- e(X,Z), last(Z,Y). query(last(X,_)) :- e(X,_)."
    assert raw_size(text) < 20_000  # forwards from each, it would be 500,000


@pytest.mark.parametrize(("alleles", "is_as_written"), [(3, True), (40, False)])
def test_a_few_values_that_are_handed_down_stay_as_written(alleles, is_as_written):
    founder = "; ".join(f"1/{alleles}::gene(0,{n})" for n in range(alleles))
    text = f"{founder}. 0.9::heir(P,Q) :- between(1,5,P), Q is P-1. gene(P,A) :- heir(P,Q), gene(Q,A)."
    text += " query(gene(5,_))."
    assert (len(grounder.ground(load_text(text)).rules) > 5 * alleles) == is_as_written
    assert [p for p, _ in answers(text).values()] == pytest.approx([0.9**5 / alleles] * alleles)


def test_as_written_it_keeps_every_derivation():
    text = f"{CHAIN} p(X,Y) :- e(X,Y). p(X,Z) :- p(X,Y), p(Y,Z). query(p(0,_))."
    written = grounder.ground_as_written(load_text(text), GroundingOptions(), Monitor())
    assert len(written.rules) == 40 + 40 + 41 * 40 * 39 // 6


def test_no_rule_is_built_for_what_is_certain():
    edges = " ".join(f"e({a},{b})." for a in range(30) for b in range(30))
    text = f"{edges} 0.5::e(0,30). r(0). r(Y) :- r(X), e(X,Y). query(r(_))."
    assert raw_size(text) == 30 + 2  # a fact for each certain answer


def test_a_negation_inside_a_recursion_still_guards_the_goals_after_it():
    text = "even(0). even(N) :- N > 0, M is N-1, \\+ even(M), _ is 1 // (M mod 2). query(even(6))."
    assert answers(text) == {"even(6)": (1, 0)}


def test_bodies_and_layers_deeper_than_python_nests():
    body = ", ".join(f"next(X{n},X{n + 1})" for n in range(50))
    assert answers(f"0.5::next(a,a). p(X0) :- {body}. query(p(_)).") == {"p(a)": (0.5, 0)}
    layers = " ".join(f"p{n + 1}(X) :- p{n}(X)." for n in range(700))
    assert answers(f"0.5::p0(a). {layers} query(p700(_)).") == {"p700(a)": (0.5, 0)}


def test_tables_are_joined_without_a_product():
    people = " ".join(f"person({n}). knows({n},{n + 1})." for n in range(3_000))
    text = f"{people} q :- person(X), person(Y), person(Z), X \\= Z, knows(X,Y), knows(Y,Z). query(q)."
    assert answers(text) == {"q": (1, 0)}  # as written, it would try 27 billion triples


def test_integers_do_not_overflow():
    text = "f(0,1). f(N,F) :- N > 0, M is N-1, f(M,G), F is N*G. query(f(25,_))."
    assert list(answers(text)) == ["f(25,15511210043330985984000000)"]


def test_a_table_keeps_the_order_and_the_places_of_its_facts(tiny_tables):
    text = "a(1). b(x).\na(2) :- b(_).\n0.5::a(3). b('y z').\n% note\na(f(4, 'p,q')). a(5 + 1). a(-0.5).\n"
    tabled, plain = load_text(text), list(reader.parse_clauses(reader.Source("", text)))
    assert len(tabled.parts) < len(tabled.clauses) == len(plain)
    for row, clause in zip(tabled.clauses, plain, strict=True):
        assert (row.heads, row.labels, row.location[1:]) == (clause.heads, clause.labels, clause.location[1:])
    ordered = "c(2). c(3) :- c(1). c(1). q(L) :- findall(X, (between(1,3,X), c(X)), L). query(q(_))."
    assert list(answers(ordered)) == ["q([1, 2, 3])"]
    with pytest.raises(InputError, match=r"2:1: error: the probability 1\.5"):
        load_text("0.5::a(1). 0.5::a(2).\n1.5::a(3).")


def test_both_grounders_share_the_choice_of_a_row(tiny_tables):
    text = "0.5::a(1). 0.5::a(2). q(X) :- a(X), G = a(X), call(G). g :- a(2), a(2). r :- g, q(2)."
    assert answers(f"{text} query(q(1)). query(r). query(g).") == dict.fromkeys(["q(1)", "r", "g"], (0.5, 0))


@pytest.mark.parametrize("asked", ["query(p(0,{}))", "query(p({},60))"])
@pytest.mark.parametrize("body", ["e(X,Z), p(Z,Y)", "p(X,Z), e(Z,Y)"])
def test_ground_questions_with_one_end_in_common_share_their_paths(asked, body):
    edges = "".join(f"0.9::e({n},{n + 1}). " for n in range(60))
    questions = "".join(f"{asked.format(n)}. " for n in range(1, 60))
    text = f"{edges} p(X,Y) :- e(X,Y). p(X,Y) :- {body}. {questions}"
    assert len(grounder.ground(load_text(text)).rules) < 6 * 60  # and not one for each pair of nodes
    found = sorted(answer.probability for answer in plp.query(plp.parse(text)).values())
    assert found == pytest.approx([0.9**n for n in range(59, 0, -1)])


@pytest.mark.parametrize("asked", ["query(p(0,N)) :- node(N).", "q(N) :- node(N), p(0,N). query(q(_))."])
@pytest.mark.parametrize("body", ["e(X,Z), p(Z,Y)", "p(X,Z), e(Z,Y)", "p(X,Z), p(Z,Y)"])
def test_a_closure_that_is_called_for_each_node_shares_its_paths(asked, body):
    edges = "".join(f"0.9::e({n},{n + 1}). node({n + 1}). " for n in range(60))
    text = f"{edges} p(X,Y) :- e(X,Y). p(X,Y) :- {body}. {asked}"
    assert len(grounder.ground(load_text(text)).rules) < 6 * 60
    found = sorted(answer.probability for answer in plp.query(plp.parse(text)).values())
    assert found == pytest.approx([0.9**n for n in range(60, 0, -1)])


def test_a_call_tries_the_clauses_that_have_its_constant_and_those_that_have_none():
    rules = " ".join(f"0.5::f({n},T,a); 0.5::f({n},T,b)." for n in range(20))
    text = f"{rules} 0.5::f(K,2,a) :- K > 18. f(3,1,b)."
    text += " q(K,T) :- member(K,[3,19,25]), between(1,2,T), f(K,T,a)."
    expected = {"q(3,1)": 0.5, "q(3,2)": 0.5, "q(19,1)": 0.5, "q(19,2)": 0.75, "q(25,2)": 0.5}
    assert answers(f"{text} query(q(_,_)).") == {query: (p, 0) for query, p in expected.items()}
