"""cplint's programs, and the refusals of what is another system's."""

from fractions import Fraction

import pytest

import plp
from compile.monitor import Monitor
from plp.grounding.options import GroundingOptions
from plp.interchange.lpad import to_lpad
from plp.interchange.problog import to_problog
from tests.plp.dialect import close_to, plp_answers, problog_answers, random_program

FRAME = """
:- use_module(library(pita)).
:- if(current_predicate(use_rendering/1)).
:- use_rendering(c3).
:- use_rendering(table, [header(['Rule', 'Grounding'])]).
:- endif.
:- pita.
:- set_pita(epsilon_parsing, 0.001).
:- begin_lpad.
{}
:- end_lpad.
{}
/** <examples>
?- prob(q, P). % what's the probability?
*/
"""


def framed(inside, outside=""):
    return FRAME.format(inside, outside)


def answer(text, goal="q"):
    (found,) = plp.query(plp.parse(text), goal, exact=True).values()
    return found.probability


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("frame", [str, framed])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("link(a,b):0.3. link(b,c). q :- link(a,X), link(X,c).", "3/10"),
        ("a: 1/4; b : 1/2:-c. c:0.5. q :- a ; b.", "3/8"),
        ("q:1-1/4.", "3/4"),
        ("a:0.25 ; 0.5::b ; '':0.25. q :- a ; b.", "3/4"),
        ("q. \\+q:0.25.", "3/4"),
        ("red(P):P. q :- P is 3/4, red(P).", "3/4"),
        ("w(1,0.3). e(2). e(X):P :- w(X,P). q :- e(1).", "3/10"),
        ("a:P ; q:Q :- P is 1/4, Q is 1/2.", "1/2"),
        ("card(_,C):discrete(C,[1:1/4,2:3/4]). q :- card(a,C), card(b,C).", "5/8"),
        ("card(C):finite(C,[1:0.25,2:0.75]) :- true. q :- card(2).", "3/4"),
        ("pick(X):uniform(X,[a,b,c]) :- n(_). n(1). n(2). q :- pick(a).", "5/9"),
        ("pick(L,X):uniform(X,L). q :- pick([a,b,c],a).", "1/3"),
        ("a:0.5. q:0.2 :- prob(a,P), P > 0.4.", "1/5"),
        ("a:0.5. b:0.5. c :- a ; b. d:0.5. q:P :- prob(a,(c,\\+b,d),P).", "1"),
        ("prob(a,0.25). P::q :- prob(a,P).", "1/4"),
        ("q:0.5 :- db(n(1)). n(1).", "1/2"),
    ],
)
def test_labels_follow_their_heads(text, expected, frame):
    assert answer(frame(text)) == Fraction(expected)


@pytest.mark.parametrize(
    ("text", "goal"),
    [
        ("0.5::home:lit. copy:G :- home:G.", "copy:lit"),
        ("0.5::fact(lit). kb:G :- fact(G). q :- kb:lit.", "q"),
        ("0.5::fact(lit). kb:G :- fact(G). kb:dark.", "kb:lit"),
        ("kb:lit. w(1,0.5). e(2). e(X):P :- w(X,P). q :- e(1), kb:lit.", "q"),
    ],
)
def test_a_scope_is_no_label(text, goal):
    assert answer(text, goal) == Fraction(1, 2)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("roll(1,_):0.25 ; roll(2,_):0.5. q :- roll(N,first), roll(N,second).", "5/16"),
        ("size(B) ~ finite([0.25:big, 0.75:small]) := member(B,[1,2]). q :- size(1,big), size(2,_).", "1/4"),
        ("size ~ finite([0.25:big, 0.75:small]). size(big):0.5. q :- size(big).", "1/2"),
        ("u(X):uniform_dens(X,0,4). q :- u(X), X < 1.", "1/4"),
        ("u(X):uniform(X,0,4). q :- u(X), {Y = 2*X, Y > 1, Y =< 3}.", "1/4"),
        ("u(X):uniform(X,0,4). twice(Y) :- {Y =:= Z + X}, {Z = X}, u(X). q :- twice(Y), \\+ {Y > 2}.", "1/4"),
        ("n(1):0.25. next(X,Y) :- {X + 1 = Y}. q :- n(X), next(X,2.0), next(X,Y), Y == 2.", "1/4"),
    ],
)
def test_what_only_cplint_writes(text, expected):
    assert answer(framed(text)) == Fraction(expected)


def test_the_advice_on_pitaind_can_be_followed():
    text = framed(":- set_pitaind(or,exc). q:0.5.").replace("(pita)", "(pitaind)")
    with pytest.raises(plp.InputError, match="Write ':- pita"):
        answer(text.replace(":- pita.", ":- pitaind."))
    assert answer(text) == Fraction(1, 2)


def test_evidence_inside_the_frame_is_doubted():
    with pytest.warns(UserWarning, match="to cplint it is an ordinary clause"):
        assert answer(framed("q:0.5. evidence(q).")) == 1


def test_marks_decisions_and_utilities():
    assert answer(framed(":- action a/0.\nmap_query a:0.25 ; b:0.5.\nmap_query q:0.5 :- b.")) == Fraction(
        1, 4
    )
    best = plp.decide(plp.parse(framed("? :: coat. cold:0.5. ill :- cold, \\+coat. ill => -10. coat => -2.")))
    assert best.utility == -2


@pytest.mark.parametrize(
    ("tests", "expected"),
    [
        (("true", "true"), 1),
        (("fail", "current_predicate(n/1)"), 2),
        (("\\+ true", "current_predicate(m/1)"), 3),
    ],
)
def test_conditional_compilation(tests, expected):
    skipped = (
        ":- if(false). what{ is: this }. :- if(odd). :- else. q:0.9. :- endif. :- consult(absent). :- endif."
    )
    text = "n(1). :- if({}). q:0.1. :- elif({}). q:0.2. :- else. q:0.3. :- endif. ".format(*tests)
    for padding in ("", "n(2). " * 1_000):
        assert answer(padding + text + skipped) == Fraction(expected, 10)


@pytest.mark.filterwarnings("error")
def test_prolog_outside_the_frame_matters_only_if_it_is_called():
    text = framed(
        "q:0.5.",
        "chart(none).\nchart(C) :- prob(q,P), C = c3{data:_{rows:[q-P]}}.\nadd(V,S,S+V,Unused).\n"
        "plot(X) :- <- library(ggplot2), df <- data.frame(x=X), r_download.",
    )
    assert answer(text) == Fraction(1, 2)
    with pytest.raises(plp.InputError, match="for SWI-Prolog"):
        answer(text, "chart(_)")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (framed("a:0.5. q :- prob(a,do(a),_)."), "cplint's do"),
        (framed("q :- a.\nabducible a."), "cplint's abduction"),
        ("q :- a.\nabducible a.", "cplint's abduction"),
        (framed("q :- mc_sample(a,10,_). a:0.5."), "cplint's sampling"),
        (framed("values(c,[h,t]).\n:- set_sw(c,[0.5,0.5]).\nq :- msw(c,h)."), "PRISM"),
        ("values(c,[h,t]). q :- msw(c,h).", "PRISM"),
        (framed("q :- {3 =:= _ + 2}."), "unbound"),
        (framed("q.", ":- set_pita(single_var,true)."), "single_var"),
        (":- use_module(library(slipcover)).\n:- sc.\nq.", "cplint's learning"),
        (
            ":- use_module(library(aproblog)).\n:- use_semiring(a,b,c,d,e,true,true).\nq.",
            "aProbLog's semirings",
        ),
        (":- use_module(library(slipcover)).\nmodeh(*,p(#b)).", "cplint's learning"),
        (":- use_module(library(aproblog)).\nsemiring_zero(0). 0.5::q.", "aProbLog's semirings"),
        ("q :- &weight(2).", "plingo"),
        ("img(i). nn(digit(1,X), [0,1]) :- img(X). q :- digit(0,i,1).", "NeurASP"),
        ("q. &query(q).", "plingo"),
        ("q :- problog_exact(a,_,_).", "ProbLog 1"),
        ("q :- format(hello).", "Prolog's"),
        (
            "nn(net,[X],Y,[0,1])::digit(X,Y). q :- digit(a,_).",
            "DeepProbLog(?s:.*)plp.torch",
        ),
        ("nn(net,[X])::cat(X). q :- cat(a).", "neural predicate(?s:.*)plp.torch"),
        ("a:0.5 ; q.", "each head of a disjunction needs a probability"),
        ("a. q :- a:0.3.", "belongs on a head"),
        ('q :- fail. q:"0.3".', "not a number"),
        ("0.5::q:0.5.", "or two"),
        ("q. :- if(true).", "no ':- endif'"),
        ("q. :- endif.", "no ':- if'"),
    ],
)
def test_another_systems_construct_is_refused_by_name(text, words):
    with pytest.raises(plp.InputError, match=words) as caught:
        answer(text)
    assert "dynamic" not in caught.value.message
    assert "--dialect" not in caught.value.message


def test_plingos_theory_atoms_are_named_in_the_asp_dialect_too():
    with pytest.raises(plp.InputError, match="plingo"):
        plp.parse("a :- &weight(2).", dialect="asp")


def test_an_exported_lpad_has_cplints_frame_and_syntax():
    program = plp.parse(
        "0.2::a(X); 1/3::b(X) :- n(X), X > 1. n(2). :- dynamic c/0. evidence(\\+c). query(a(_))."
    )
    lines = to_lpad(program, GroundingOptions(), Monitor()).splitlines()
    assert lines[:3] == [":- use_module(library(pita)).", ":- pita.", ":- begin_lpad."]
    assert lines[4:9] == ["a(X):0.2 ; b(X):1/3 :- n(X), X>1.", "n(2).", "c :- fail.", "", ":- end_lpad."]
    assert lines[-1] == "% ?- prob(a(_),\\+c,Probability)."


@pytest.mark.filterwarnings("ignore::plp.PlpWarning")
@pytest.mark.parametrize("seed", range(40))
def test_an_exported_lpad_reads_back_to_the_same_answers(seed):
    text = random_program(seed)
    exported = to_lpad(plp.parse(text), GroundingOptions(), Monitor())
    assert "::" not in exported
    try:
        expected = plp_answers(text)
    except plp.ImpossibleEvidence:
        with pytest.raises(plp.ImpossibleEvidence):
            plp_answers(exported)
    else:
        assert plp_answers(exported) == close_to(expected)


def test_problog_answers_a_translated_lpad():
    program = plp.parse(framed("a:0.5. b:0.4. c :- a ; b. q:P :- prob(a,(c,c),P).", "query(q)."))
    translated = to_problog(program, GroundingOptions(), Monitor())
    assert problog_answers(translated) == close_to({"q": 0.5 / 0.7})
